import type { AuditEntry } from "../../core/audit.ts";
import { BelayError, hasCode } from "../../core/errors.ts";
import type { Commit, Delivery, Lease } from "../../core/store.ts";
import type { Journal } from "../../engine/run.ts";
import { inheritedNames } from "../../engine/tools/children.ts";
import type { Change } from "../../session/change.ts";
import { summaryOf } from "../../session/control.ts";
import { type Entry, encodeEntry, type Fact, isProgress } from "../../session/facts.ts";
import { foldFact } from "../../session/fold.ts";
import { encodeItem, type Item } from "../../session/inbox.ts";
import { foldContext } from "../../session/model-context.ts";
import { foldOutcomes } from "../../session/steps.ts";
import { auditOfAnswer } from "../audit.ts";
import type { Publisher } from "../events/publisher.ts";
import { deleteOrphanedImages, type Images, saveImages, separateImages } from "../log/images.ts";
import { encodeCheckpoint, rebuildContext, type SessionState } from "../log/read.ts";
import { createChatReplies } from "../outbox/chats.ts";
import { createNotices } from "../outbox/notices.ts";
import { retryStore } from "../retry-store.ts";
import type { Runtime } from "../runtime.ts";
import { createCallBuffer } from "../spend/call-buffer.ts";
import { payerOf } from "../spend/ledger.ts";
import { checkJobOrder, jobDelivery } from "./jobs.ts";

const CHECKPOINT_EVERY = 32;

/** Any process may act on these at once, even if the session that gets them is a child of a turn that runs here. */
const URGENT_ITEMS: Item["type"][] = ["interrupt", "signal", "listen", "unlisten", "handoff"];

export const leaseLostError = (): BelayError =>
  new BelayError(
    "conflict",
    "The session was deleted, or taken over while this process was silent for longer than leaseMs.",
  );

export interface JournalHooks {
  publisher: Publisher;
  /** Aborted, with the reason, once nothing more can be committed. */
  broken: AbortController;
  /** Whether the lease is still this process's, with time to spare. */
  confirmLease(): Promise<boolean>;
  /** These inbox items will be removed by the next commit. */
  consumed(ids: string[]): void;
  /** A commit is about to be sent. It will give the store's count of arrivals. */
  committing(): void;
  committed(result: { arrivals: number; sent: Delivery[]; progress: boolean }): void;
  /** How long other processes should leave a child's turn to this one. */
  childDelayMs(): number;
}

export interface SessionJournal extends Journal {
  /** Starts a commit that belongs to a new turn. The one before must have been flushed. */
  beginTurn(turnId: string): void;
  /** Flushes, but only if a model call has not been stored yet. */
  flushCalls(): Promise<void>;
  /** For a read that the turn cannot go on without. A failure of the store is handled as that of a commit is. */
  readStore<T>(read: () => Promise<T>): Promise<T>;
  /** Appends the text that listeners have seen of an unfinished reply. With `onOutput` they have seen none. */
  keepPartialReply(): Promise<void>;
  /** Builds the context from the log, if it is stale. All must have been flushed. */
  refreshContext(): Promise<void>;
  /** The lease is being given back. */
  close(): void;
}

/** Collects facts, applies them to `state` at once, and writes them as one commit at each `flush`. */
export function createJournal(
  runtime: Runtime,
  lease: Lease,
  state: SessionState,
  hooks: JournalHooks,
): SessionJournal {
  const { store, services } = runtime;
  const { control, context, outcomes } = state;
  // Times in the log follow the store's clock, which all processes share.
  const clockSkew = lease.now - services.world.now();
  const now = () => services.world.now() + clockSkew;
  const inherited = inheritedNames(runtime.definition);
  const calls = createCallBuffer(runtime, lease);
  const noticesOf = createNotices(runtime, lease.key, control);
  const chatRepliesOf = createChatReplies(runtime, lease.key, control);
  let entry: Entry | undefined;
  let consume: string[] = [];
  let send: Delivery[] = [];
  const audit: AuditEntry[] = [];
  let lastSummary = "";
  let lastWrite: Promise<void> = Promise.resolve();

  function openEntry(turnId = control.turn?.id ?? ""): Entry {
    entry ??= { seq: control.seq + 1, at: now(), turnId, facts: [] };
    return entry;
  }

  function append(fact: Fact): void {
    const current = openEntry();
    foldFact(control, fact, current);
    foldContext(context, fact);
    foldOutcomes(outcomes, fact);
    current.facts.push(fact);
    if (fact.type === "values" && control.tasks.length) sendValuesToChildren(fact.values);
  }

  function sendValuesToChildren(changed: Extract<Fact, { type: "values" }>["values"]): void {
    const values = Object.fromEntries(Object.entries(changed).filter(([name]) => inherited.includes(name)));
    if (!Object.keys(values).length) return;
    const children = new Set(control.tasks.flatMap((task) => (task.relayed ? [] : [task.sessionId])));
    const item = { id: `values:${services.world.unique()}`, type: "values", values } as const;
    apply({ send: [...children].map((sessionId) => ({ sessionId, item })) });
  }

  function apply(change: Change): void {
    for (const fact of change.facts ?? []) append(fact);
    for (const fact of change.audit ?? []) {
      const audited = auditOfAnswer(fact, lease.key, control);
      if (audited) audit.push({ id: services.world.unique(), at: Math.floor(now()), ...audited });
    }
    if (change.consume?.length) {
      consume.push(...change.consume);
      hooks.consumed(change.consume);
    }
    for (const { sessionId, item } of change.send ?? []) {
      const toChild = sessionId !== control.heritage?.lineage.sessionId;
      send.push({
        key: { ...lease.key, sessionId },
        items: [encodeItem(item)],
        wakeInMs: toChild && !URGENT_ITEMS.includes(item.type) ? hooks.childDelayMs() : 0,
        ifExists: item.type !== "turn",
      });
    }
  }

  /** Builds a commit from what has been collected. It is synchronous, so that the checkpoint and the summary match the entry. */
  function takeCommit(sync: boolean | undefined): { commit: Commit; images?: Images } {
    const commit: Commit = { sync, calls: calls.take() };
    if (entry) send.push(...noticesOf(entry), ...chatRepliesOf(entry));
    if (audit.length) commit.audit = audit.splice(0);
    if (consume.length) {
      commit.consume = consume;
      consume = [];
    }
    if (send.length) {
      commit.send = send;
      send = [];
    }
    if (!entry?.facts.length) return { commit };

    control.seq = entry.seq;
    const { entry: stored, images } = separateImages(entry);
    commit.entry = encodeEntry(stored);
    commit.progress = entry.facts.some(isProgress);
    const summary = summaryOf(control);
    const summaryText = JSON.stringify(summary);
    if (summaryText !== lastSummary) {
      commit.summary = summary;
      lastSummary = summaryText;
    }
    const compactedSinceCheckpoint = control.contextFrom > state.checkpointSeq + 1;
    const isRewind = control.rewinds?.at(-1)?.to === entry.seq;
    if (entry.seq - state.checkpointSeq >= CHECKPOINT_EVERY || compactedSinceCheckpoint || isRewind) {
      commit.checkpoint = { seq: entry.seq, data: encodeCheckpoint(control) };
      state.checkpointSeq = entry.seq;
    }
    return { commit, images };
  }

  function retryWhileUnavailable<T>(request: () => Promise<T>): Promise<T> {
    return retryStore(request, { now, closed: runtime.closed, signal: hooks.broken.signal });
  }

  async function write(commit: Commit, committed: Entry | undefined, images?: Images): Promise<void> {
    hooks.broken.signal.throwIfAborted();
    let arrivals: number | undefined;
    try {
      if (images) await retryWhileUnavailable(() => saveImages(store, lease.key, images, { ifSession: lease }));
      hooks.committing();
      arrivals = await retryWhileUnavailable(() => store.commit(lease, commit));
      if (arrivals === undefined) throw leaseLostError();
      // A tool starts after a synced commit. The process may have been paused since the store accepted it.
      if (commit.sync && !(await retryWhileUnavailable(hooks.confirmLease))) throw leaseLostError();
    } catch (error) {
      hooks.broken.abort(error);
      if (images) await deleteOrphanedImages(store, lease.key);
      throw error;
    }
    if (committed) {
      let size = commit.entry!.data.length;
      for (const url of images?.values() ?? []) size += url.length;
      hooks.publisher.committed(committed, size);
    }
    hooks.committed({ arrivals, sent: commit.send ?? [], progress: !!commit.progress });
  }

  function flush({ sync }: { sync?: boolean } = {}): Promise<void> {
    if (!entry && !consume.length && !send.length && !calls.hasWaiting()) return lastWrite;
    const committed = entry?.facts.length ? entry : undefined;
    const { commit, images } = takeCommit(sync);
    entry = undefined;
    lastWrite = lastWrite.then(() => write(commit, committed, images));
    if (commit.calls) calls.track(commit.calls, lastWrite);
    return lastWrite;
  }

  return {
    control,
    context,
    outcomes,
    now,
    append,
    apply,
    live: hooks.publisher.live,
    beginTurn: (turnId) => void openEntry(turnId),
    schedule(order) {
      checkJobOrder(runtime, order);
      send.push(jobDelivery(runtime.name, lease.key.userId, order));
    },
    countCall(model, usage) {
      calls.add(runtime.ledger.newRecord(payerOf(lease.key, control), model, usage, now()));
    },
    flush,
    async flushCalls() {
      if (calls.hasUnstored()) await flush();
    },
    readStore: (read) =>
      retryWhileUnavailable(read).catch((error) => {
        if (hasCode(error, "store_unavailable") || hasCode(error, "store_error")) hooks.broken.abort(error);
        throw error;
      }),
    async keepPartialReply() {
      if (!hooks.publisher.partialReply()) return;
      // The whole reply may have been appended already.
      await flush();
      const partial = hooks.publisher.partialReply();
      if (partial) append(partial);
    },
    refreshContext: () => rebuildContext(store, lease.key, state),
    close: calls.close,
  };
}
