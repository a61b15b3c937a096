import { isTaskLive } from "../../core/context.ts";
import { type Delivery, keyText, type Lease, type SessionKey } from "../../core/store.ts";
import { interruptsTurn } from "../../session/inbox.ts";
import { createPublisher } from "../events/publisher.ts";
import type { SessionState } from "../log/read.ts";
import type { Runtime } from "../runtime.ts";
import { createInboxReader, type InboxReader } from "./inbox-reader.ts";
import { createJournal, leaseLostError, type SessionJournal } from "./journal.ts";

/** Why a running turn was stopped from outside. */
export const INTERRUPTED = new DOMException("The turn was interrupted.", "AbortError");
export const SHUT_DOWN = new DOMException("The agent was closed.", "AbortError");

/** A session while this process has its lease. */
export interface LeasedSession {
  readonly key: SessionKey;
  /** The `keyText` of `key`. */
  readonly id: string;
  readonly journal: SessionJournal;
  readonly inbox: InboxReader;
  /** Aborted once nothing more can be committed. */
  readonly broken: AbortSignal;
  /** How many of the session's leases have expired since it last made progress. */
  crashes: number;
  running?: { turnId: string; controller: AbortController };
  /** Waits for `other`, unless something new comes to the inbox or the lease is lost first. */
  waitForInboxOr(other: Promise<void>): Promise<void>;
  /** Calls `listener` when new items have been read from the inbox. Returns a function that stops it. */
  watchInbox(listener: () => void): () => void;
  /** Ends `waitForInboxOr` early. */
  wake(): void;
  /** The inbox may have new items. `arrivals` is the store's count of them, if it is known. */
  noteArrival(arrivals?: number): void;
  /** Makes the current turn's children run here, with its caller's variant and locals. */
  claimChildren(): void;
  /** Marks the lease as lost, which aborts the running turn. */
  lose(): void;
  close(): void;
}

export interface LeasedSessionHooks {
  /** When the lease was asked for. */
  askedAt: number;
  schedule(key: SessionKey): void;
  onCommitting(): void;
  onProgress(): void;
}

export function createLeasedSession(
  runtime: Runtime,
  lease: Lease,
  state: SessionState,
  hooks: LeasedSessionHooks,
): LeasedSession {
  const { key } = lease;
  const { control } = state;
  const { claims } = runtime;
  const id = keyText(key);
  const broken = new AbortController();
  let endWait: (() => void) | undefined;
  const inboxListeners = new Set<() => void>();
  let renewedAt = hooks.askedAt;
  const currentClaim = () => control.turn && claims.get(id, control.turn.id);
  // Deliveries to children are committed before the turn's stop, so the turn's claim still exists at that time.
  const runsChildrenHere = () => currentClaim() !== undefined || runtime.worker === "own";

  const inbox = createInboxReader(runtime.store, lease, () => {
    const { running } = session;
    if (running && interruptsTurn(inbox.items, running.turnId)) running.controller.abort(INTERRUPTED);
    for (const listener of inboxListeners) listener();
    endWait?.();
  });

  function noteArrival(arrivals?: number): void {
    inbox.markStale(arrivals);
    // Between turns, `runActions` reads the inbox. A read that fails here is repeated at the next step.
    if (inbox.stale && (session.running || endWait)) inbox.refresh().catch(() => {});
  }

  function waitForInboxOr(other: Promise<void>): Promise<void> {
    return new Promise<void>((resolve, reject) => {
      endWait = resolve;
      other.then(resolve, reject);
      if (inbox.hasNewItems || broken.signal.aborted) resolve();
      else noteArrival(0);
    }).finally(() => {
      endWait = undefined;
    });
  }

  function renewed(arrivals: number, askedAt: number): void {
    renewedAt = Math.max(renewedAt, askedAt);
    noteArrival(arrivals);
  }

  /**
   * Renews the lease if half of it has passed, and returns whether it is still held. A commit does not renew it, and a
   * tool must not start under a lease that is about to expire.
   */
  async function confirmLease(): Promise<boolean> {
    const { world } = runtime.services;
    let maxAgeMs = runtime.leaseMs / 2;
    while (world.now() - renewedAt >= maxAgeMs) {
      const askedAt = world.now();
      const [arrivals] = await runtime.store.renew([lease], runtime.leaseMs);
      if (arrivals === undefined) return false;
      renewed(arrivals, askedAt);
      // Renew again only if this renewal took so long that it has already expired.
      maxAgeMs = runtime.leaseMs;
    }
    return true;
  }

  /** With `sent`, claims only the children that it reached. The state is ahead of the log, and may list children that are not stored yet. */
  function claimChildren(sent?: Delivery[]): void {
    if (!runsChildrenHere()) return;
    const { definition = runtime.definition, locals, awaited } = currentClaim() ?? {};
    for (const task of control.tasks) {
      const child = { ...key, sessionId: task.sessionId };
      if (!isTaskLive(task) || task.status === "suspended" || claims.get(keyText(child), task.id)) continue;
      if (sent && !sent.some((delivery) => delivery.key.sessionId === task.sessionId)) continue;
      if (task.turnId !== control.turn?.id && runtime.worker !== "own") continue;
      const waitedFor = awaited && control.turn?.calls.some((call) => call.awaits?.taskId === task.id);
      claims.add({ key: child, turnId: task.id, definition, locals, awaited: waitedFor, delivered: true });
      hooks.schedule(child);
    }
  }

  function scheduleRecipients(sent: Delivery[]): void {
    claimChildren(sent);
    for (const delivery of sent) {
      if (delivery.key.agent === key.agent) hooks.schedule(delivery.key);
      else runtime.onJobScheduled();
    }
  }

  const publisher = createPublisher(runtime, lease, control);
  const journal = createJournal(runtime, lease, state, {
    publisher,
    broken,
    confirmLease,
    consumed: inbox.markConsumed,
    childDelayMs: () => (runsChildrenHere() ? runtime.leaseMs : 0),
    committing: hooks.onCommitting,
    committed({ arrivals, sent, progress }) {
      noteArrival(arrivals);
      if (sent.length) scheduleRecipients(sent);
      if (!progress || !session.crashes) return;
      session.crashes = 0;
      hooks.onProgress();
    },
  });
  broken.signal.addEventListener("abort", () => {
    session.running?.controller.abort(broken.signal.reason);
    endWait?.();
  });
  const lose = () => broken.abort(leaseLostError());
  const stopRenewing = runtime.leases.keep(lease, { lost: lose, renewed });

  const session: LeasedSession = {
    key,
    id,
    journal,
    inbox,
    broken: broken.signal,
    crashes: lease.crashes,
    noteArrival,
    waitForInboxOr,
    watchInbox(listener) {
      inboxListeners.add(listener);
      return () => void inboxListeners.delete(listener);
    },
    wake: () => endWait?.(),
    lose,
    claimChildren,
    close() {
      stopRenewing();
      journal.close();
      publisher.close();
    },
  };
  return session;
}
