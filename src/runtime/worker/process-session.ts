import { hasCode, messageOf } from "../../core/errors.ts";
import { keyText, type Lease, type SessionKey } from "../../core/store.ts";
import { abandonHeldCalls } from "../../engine/tools/held-calls.ts";
import { activeTurn } from "../../session/control.ts";
import { deleteDraft, isDraft } from "../log/drafts.ts";
import { loadState, loadStateLazily, type SessionState } from "../log/read.ts";
import type { Runtime } from "../runtime.ts";
import type { Admission } from "./admission.ts";
import type { ExclusiveTasks } from "./exclusive-tasks.ts";
import type { Fence } from "./fence.ts";
import type { InboxCache } from "./inbox-cache.ts";
import { createLeasedSession, type LeasedSession } from "./leased-session.ts";
import { type ActionHooks, runActions } from "./run-actions.ts";
import type { SlotHandle } from "./slots.ts";
import type { StateCache } from "./state-cache.ts";
import type { Retries } from "./store-retries.ts";

/** The store also signals this process's own commits, so a held session's inbox is read at most this often. */
const REREAD_MS = 25;

/** What all of a scheduler's session processors share. */
export interface WorkerServices {
  admission: Admission;
  exclusiveTasks: ExclusiveTasks;
  retries: Retries;
  stateCache: StateCache;
  inboxCache: InboxCache;
  schedule(key: SessionKey): void;
}

export interface ProcessingResult {
  /** Items arrived that were not read before the lease was released. */
  hasNewInput: boolean;
  /** A turn was ready, and no slot was free. */
  lackedSlot: boolean;
  /** The lease was acquired. */
  hadLease: boolean;
  /** How soon the session is due again, if it is. */
  wakeInMs: number | undefined;
  /** The callers of `inboxApplied` that are still waiting. */
  inboxWaiters: (() => void)[];
}

/** One attempt to take a session's lease, do the session's work, and release the lease. */
export interface SessionProcessor {
  /** Set while the lease is held. */
  readonly session: LeasedSession | undefined;
  /** Never rejects: a failure is logged, and given to the callers who wait in this process. */
  run(): Promise<void>;
  /** Call it once `run` has resolved. Frees the slot. */
  end(): ProcessingResult;
  /** The inbox may have new items. */
  noteArrival(): void;
  /** Reads the inbox again after a short delay, once for any number of calls. */
  rereadSoon(): void;
  /** Waits until the answers, values and interrupts in the inbox are committed. Does not wait for a running turn, unless it is being interrupted. */
  inboxApplied(interruptedTurnId?: string): Promise<void>;
}

export function createSessionProcessor(
  runtime: Runtime,
  key: SessionKey,
  slot: SlotHandle,
  worker: WorkerServices,
): SessionProcessor {
  const { store, claims, services } = runtime;
  const { admission, exclusiveTasks, retries, stateCache, inboxCache } = worker;
  const id = keyText(key);
  const inboxWaiters: (() => void)[] = [];
  let session: LeasedSession | undefined;
  let rereadTimer: NodeJS.Timeout | undefined;
  /** The store has signalled a change, and no commit has begun since. A commit reports new arrivals itself. */
  let needsReread = false;
  let wakeInMs: number | undefined;
  let hasNewInput = false;
  let hadLease = false;
  let lackedSlot = false;
  let inExclusiveTask = false;

  function resolveInboxWaiters(): void {
    for (const resolve of inboxWaiters.splice(0)) resolve();
  }

  const hooks: Omit<ActionHooks, "fence"> = {
    slot,
    isAbandoned: admission.isAbandoned,
    onInboxApplied: resolveInboxWaiters,
    admit(session, claimed) {
      const refusal = admission.refusal(session, claimed);
      // A session with a waiting caller keeps its lease until a slot is free. Any other is left to other workers.
      lackedSlot = !refusal && !slot.tryTake() && !claims.isAwaited(id);
      return lackedSlot ? { wakeInMs: 0 } : refusal;
    },
    async runExclusiveTasks(session) {
      if (!exclusiveTasks.has(id)) return;
      inExclusiveTask = true;
      resolveInboxWaiters();
      await exclusiveTasks.run(session);
      inExclusiveTask = false;
    },
  };

  function reportFailure(error: unknown): void {
    const fields = { userId: key.userId, sessionId: key.sessionId };
    const lostLease = hasCode(error, "conflict");
    if (lostLease) services.logger.info(fields, error.message);
    else services.logger.error(fields, `A session was put aside: ${messageOf(error)}`);
    for (const claim of claims.of(id)) {
      // A lost lease fails only the turn that ran under it. Calls that are queued behind it can still run.
      const affected = !lostLease || claim.turnId === session?.journal.control.turn?.id;
      if (claim.direct && claim.delivered && affected) claims.end(claim, { error });
    }
    if (!lostLease) exclusiveTasks.fail(error, id);
  }

  /** Loads the session's state. If a cached state is usable, only the entries after it are read. */
  function loadLeasedState(lease: Lease, cacheKey: string): Promise<SessionState> {
    const cached = stateCache.take(cacheKey);
    const usable = cached && cached.control.seq <= lease.head ? cached : undefined;
    // A rewind would only throw the context away.
    if (!usable && exclusiveTasks.has(id)) return loadStateLazily(store, key);
    return loadState(store, key, usable, lease.head);
  }

  async function processLeased(lease: Lease, askedAt: number): Promise<void> {
    const cacheKey = `${lease.incarnation} ${id}`;
    let fence: Fence | undefined;
    try {
      const state = await loadLeasedState(lease, cacheKey);
      session = createLeasedSession(runtime, lease, state, {
        askedAt,
        schedule: worker.schedule,
        onCommitting() {
          needsReread = false;
        },
        onProgress: () => admission.endIsolation(id),
      });
      session.inbox.restore(inboxCache.take(`${lease.head} ${cacheKey}`));
      fence = runtime.fences.create(lease, session.broken, session.lose);
      const release = await runActions(runtime, session, { ...hooks, fence });
      wakeInMs = release.wakeInMs;
      // `runActions` has read every item that arrived, unless the inbox is stale again.
      hasNewInput = session.inbox.stale;
      retries.succeeded(id);
      const isSuspended = !release.dirty && state.control.turn?.status === "suspended";
      if (isSuspended) inboxCache.keep(`${state.control.seq} ${cacheKey}`, session.inbox.items);
      // A waiting turn is not cached, because the wait may last for weeks.
      if (!release.dirty && !activeTurn(state.control)) stateCache.keep(cacheKey, state);
    } catch (error) {
      hasNewInput = hasCode(error, "conflict") && hasNewInput;
      wakeInMs = retries.failed(id);
      reportFailure(error);
    }
    // Items that were there at the start count as seen even if reading failed. Otherwise the session would be due at once.
    const seen = Math.max(lease.arrivals, session?.inbox.seen ?? 0);
    if (session) abandonHeldCalls(session.journal.control);
    fence?.release();
    session?.close();
    session = undefined;
    // If this fails too, the lease expires and the session is due then.
    await store.release(lease, { seen, wakeInMs }).catch(() => {});
  }

  async function acquireAndProcess(): Promise<void> {
    const delivered = claims.of(id).filter((claim) => claim.delivered);
    const hasLocalWork = delivered.length > 0 || exclusiveTasks.has(id);
    const askedAt = services.world.now();
    const lease = await store.acquire(key, runtime.leaseMs);
    hadLease = lease !== undefined;
    if (lease && isDraft(key)) return deleteDraft(store, key);
    if (lease) return processLeased(lease, askedAt);
    if (!hasLocalWork || (await store.get(key))) return;
    // The session does not exist, so nothing should go on waiting for it.
    for (const claim of delivered) claims.end(claim, { elsewhere: true });
    exclusiveTasks.skip(id);
  }

  return {
    get session() {
      return session;
    },
    run: () =>
      acquireAndProcess().catch((error) => {
        hasNewInput = false;
        retries.failed(id);
        reportFailure(error);
      }),
    end() {
      clearTimeout(rereadTimer);
      admission.endIsolation(id);
      slot.release();
      return { hasNewInput, lackedSlot, hadLease, wakeInMs, inboxWaiters };
    },
    noteArrival() {
      hasNewInput = true;
      session?.noteArrival();
      if (exclusiveTasks.has(id)) session?.wake();
    },
    rereadSoon() {
      needsReread = true;
      rereadTimer ??= setTimeout(() => {
        rereadTimer = undefined;
        if (needsReread) session?.noteArrival();
      }, REREAD_MS);
    },
    async inboxApplied(interruptedTurnId) {
      const running = session?.running;
      const runsOtherTurn = running && running.turnId !== interruptedTurnId;
      if (inExclusiveTask || runsOtherTurn) return;
      session?.wake();
      await new Promise<void>((done) => inboxWaiters.push(done));
    },
  };
}
