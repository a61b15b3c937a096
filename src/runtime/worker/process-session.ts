import { hasCode, messageOf } from "../../core/errors.ts";
import { keyText, type Lease, type SessionKey } from "../../core/store.ts";
import { activeTurn } from "../../session/control.ts";
import { loadState } from "../log/read.ts";
import type { Runtime } from "../runtime.ts";
import type { Admission } from "./admission.ts";
import type { ExclusiveTasks } from "./exclusive-tasks.ts";
import { createLeasedSession, type LeasedSession } from "./leased-session.ts";
import { type ActionHooks, runActions } from "./run-actions.ts";
import type { SlotHandle } from "./slots.ts";
import type { StateCache } from "./state-cache.ts";
import type { Retries } from "./store-retries.ts";

/** The store also signals this process's own commits, so a held session's inbox is read at most this often. */
const REREAD_MS = 25;

/** What all of a process's visits share. */
export interface WorkerServices {
  admission: Admission;
  exclusiveTasks: ExclusiveTasks;
  retries: Retries;
  stateCache: StateCache;
  schedule(key: SessionKey): void;
}

export interface ProcessingResult {
  /** Something came that it had no time for. */
  again: boolean;
  /** A turn was ready, and no slot was free. */
  lackedSlot: boolean;
  /** It had the lease. */
  held: boolean;
  /** Those who still wait for `tidied`. */
  inboxWaiters: (() => void)[];
}

/** One try for a session's lease, and all that is done under it. */
export interface SessionProcessor {
  readonly session: LeasedSession | undefined;
  /** Never rejects: a failure goes to those who wait here, and to the log. */
  run(): Promise<void>;
  end(): ProcessingResult;
  /** The session has something new. */
  noteArrival(): void;
  rereadSoon(): void;
  /** Resolves once all that needs no turn is applied, or at once if a turn other than `stopping` is in the way. */
  inboxApplied(stopping?: string): Promise<void>;
}

export function createSessionProcessor(
  runtime: Runtime,
  key: SessionKey,
  slot: SlotHandle,
  worker: WorkerServices,
): SessionProcessor {
  const { store, claims, services } = runtime;
  const { admission, exclusiveTasks, retries, stateCache } = worker;
  const id = keyText(key);
  const inboxWaiters: (() => void)[] = [];
  let session: LeasedSession | undefined;
  let reread: NodeJS.Timeout | undefined;
  let [again, held, lackedSlot, inExclusiveTask] = [false, false, false, false];

  function inboxApplied(): void {
    for (const resolve of inboxWaiters.splice(0)) resolve();
  }

  const hooks: ActionHooks = {
    slot,
    isAbandoned: admission.isAbandoned,
    inboxApplied,
    admit(session, claimed) {
      const refusal = admission.refusal(session, claimed);
      lackedSlot = !refusal && !slot.tryTake() && !claims.isAwaited(id);
      return lackedSlot ? { wakeInMs: 0 } : refusal;
    },
    async runExclusiveTasks(session) {
      if (!exclusiveTasks.has(id)) return;
      inExclusiveTask = true;
      inboxApplied();
      await exclusiveTasks.run(session);
      inExclusiveTask = false;
    },
  };

  function fail(error: unknown): void {
    const fields = { userId: key.userId, sessionId: key.sessionId };
    const lost = hasCode(error, "conflict");
    if (lost) services.logger.info(fields, error.message);
    else services.logger.error(fields, `A session was put aside: ${messageOf(error)}`);
    for (const claim of claims.of(id)) {
      // A lost lease breaks off only the turn that ran under it. Calls behind that one can still have their time.
      const affected = !lost || claim.turnId === session?.journal.control.turn?.id;
      if (claim.direct && claim.delivered && affected) claims.end(claim, { error });
    }
    if (!lost) exclusiveTasks.fail(error, id);
  }

  async function processLeased(lease: Lease, askedAt: number): Promise<void> {
    const cacheKey = `${lease.incarnation} ${id}`;
    let wakeInMs: number | undefined;
    try {
      const known = stateCache.take(cacheKey);
      const state = await loadState(
        store,
        key,
        known && known.control.seq <= lease.head ? known : undefined,
        lease.head,
      );
      session = createLeasedSession(runtime, lease, state, {
        askedAt,
        schedule: worker.schedule,
        progressed: () => admission.endIsolation(id),
      });
      const served = await runActions(runtime, session, hooks);
      wakeInMs = served.wakeInMs;
      // A holder reads whatever has arrived, so only what it had no time for needs another visit.
      again = session.inbox.stale;
      retries.succeeded(id);
      // A wait may last for weeks, so it holds no memory.
      if (!served.dirty && !activeTurn(state.control)) stateCache.keep(cacheKey, state);
    } catch (error) {
      again = hasCode(error, "conflict") && again;
      wakeInMs = retries.failed(id);
      fail(error);
    }
    // What was there from the start counts as seen even if it could not be read, or the session would be due at once.
    const seen = Math.max(lease.arrivals, session?.inbox.seen ?? 0);
    session?.close();
    session = undefined;
    // If this fails too, the lease expires and the session is due then.
    await store.release(lease, { seen, wakeInMs }).catch(() => {});
  }

  async function acquireAndProcess(): Promise<void> {
    const delivered = claims.of(id).filter((claim) => claim.delivered);
    const wanted = delivered.length > 0 || exclusiveTasks.has(id);
    const askedAt = services.world.now();
    const lease = await store.acquire(key, runtime.leaseMs);
    held = lease !== undefined;
    if (lease) return processLeased(lease, askedAt);
    if (!wanted || (await store.get(key))) return;
    for (const claim of delivered) claims.end(claim, { elsewhere: true });
    exclusiveTasks.skip(id);
  }

  return {
    get session() {
      return session;
    },
    run: () =>
      acquireAndProcess().catch((error) => {
        again = false;
        retries.failed(id);
        fail(error);
      }),
    end() {
      clearTimeout(reread);
      admission.endIsolation(id);
      slot.leave();
      return { again, lackedSlot, held, inboxWaiters };
    },
    noteArrival() {
      again = true;
      session?.noteArrival();
    },
    rereadSoon() {
      reread ??= setTimeout(() => {
        reread = undefined;
        session?.noteArrival();
      }, REREAD_MS);
    },
    async inboxApplied(stopping) {
      const running = session?.running;
      if (inExclusiveTask || (running && running.turnId !== stopping)) return;
      session?.wake();
      await new Promise<void>((done) => inboxWaiters.push(done));
    },
  };
}
