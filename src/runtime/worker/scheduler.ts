import { keyText, type SessionKey, type Signal } from "../../core/store.ts";
import type { Runtime } from "../runtime.ts";
import { type Admission, createAdmission } from "./admission.ts";
import { createExclusiveTasks } from "./exclusive-tasks.ts";
import { withoutFence } from "./fence.ts";
import { createInboxCache } from "./inbox-cache.ts";
import { INTERRUPTED, type LeasedSession, SHUT_DOWN } from "./leased-session.ts";
import { type Poller, startPoller } from "./poller.ts";
import {
  createSessionProcessor,
  type ProcessingResult,
  type SessionProcessor,
  type WorkerServices,
} from "./process-session.ts";
import { createSlots, type SlotHandle } from "./slots.ts";
import { createStateCache } from "./state-cache.ts";
import { createRetries } from "./store-retries.ts";

/** How many waiting users a worker with no free slot keeps in line, so that they can take turns. */
const LOOK_AHEAD = 16;
/** The time between polls. Without a queue engine, it is also how late a timer can fire. */
const POLL_MS = { withQueue: 250, alone: 100 };

/** Decides which sessions this process takes the lease of, and when. */
export interface Scheduler extends Pick<Admission, "own" | "abandon"> {
  start(): Promise<void>;
  /** Call it when a session has new inbox items. The session runs here if this process has a claim on it, or is a worker. */
  schedule(key: SessionKey): void;
  /**
   * Waits until the answers, values and interrupts in the inbox are committed. It does not wait for another process,
   * or for a running turn unless that is `interruptedTurnId`.
   */
  applyInbox(key: SessionKey, interruptedTurnId?: string): Promise<void>;
  /** Runs `work` under the session's lease, once no turn is running. */
  runExclusive(key: SessionKey, work: (session: LeasedSession) => Promise<void>): Promise<void>;
  /** Interrupts a turn at once if it is running in this process, and returns whether it was. */
  interruptIfRunning(key: SessionKey, turnId: string): boolean;
  /**
   * Stops this process's work on a deleted session or, without `sessionId`, on all sessions of an erased user.
   * Returns how many sessions it stopped.
   */
  forget(target: { userId: string; sessionId?: string }): number;
  onSignal(signal: Signal): void;
  /** Stops looking for work. Resolves when nothing runs here and no direct call waits. */
  drain(): Promise<void>;
  /** Call it when a claim ends, because `drain` may be waiting for that. */
  checkDrained(): void;
  /** Aborts what is still running. */
  stop(): Promise<void>;
}

interface ActiveSession {
  processor: SessionProcessor;
  done: Promise<void>;
}

/** A session that waits for a free slot, without its lease. */
interface BackloggedSession {
  slot: SlotHandle;
  /** Resolves when its processing has finished. */
  done: Promise<void>;
  resolve(done?: Promise<void>): void;
}

export function createScheduler(runtime: Runtime): Scheduler {
  const { claims } = runtime;
  // Sessions are named by `keyText`.
  const active = new Map<string, ActiveSession>();
  const backlog = new Map<string, BackloggedSession>();
  const slots = createSlots(runtime.concurrency, runtime.concurrencyPerUser, () => poller?.pollSoon());
  const admission = createAdmission(runtime);
  const exclusiveTasks = createExclusiveTasks();
  const retries = createRetries(runtime.leaseMs);
  const worker: WorkerServices = {
    admission,
    exclusiveTasks,
    retries,
    stateCache: createStateCache(),
    inboxCache: createInboxCache(),
    schedule,
  };
  let poller: Poller | undefined;
  let onDrained: (() => void) | undefined;

  const hasLocalWork = (id: string) => exclusiveTasks.has(id) || claims.of(id).length > 0;
  const hasCaller = (id: string) => exclusiveTasks.has(id) || claims.isAwaited(id);

  /** Takes no lease until a slot is free, so that another worker can take the session first. */
  function runWhenSlotFree(key: SessionKey): Promise<void> {
    const id = keyText(key);
    const current = active.get(id);
    if (current) {
      current.processor.noteArrival();
      return Promise.resolve();
    }
    if (runtime.closing.aborted) return Promise.resolve();
    const backlogged = backlog.get(id);
    if (backlogged) return backlogged.done;

    const slot = slots.createHandle(key.userId);
    return slot.tryTake() ? startProcessing(key, id, slot).done : addToBacklog(key, id, slot);
  }

  function addToBacklog(key: SessionKey, id: string, slot: SlotHandle): Promise<void> {
    let resolve!: BackloggedSession["resolve"];
    const done = new Promise<void>((settle) => {
      resolve = settle;
    });
    backlog.set(id, { slot, done, resolve });
    void slot.take({ leased: false }).then(() => {
      if (backlog.get(id)?.slot === slot) startProcessing(key, id, slot);
    });
    return done;
  }

  function schedule(key: SessionKey): void {
    const id = keyText(key);
    if (runtime.closed.aborted) return;
    // A session with a waiting caller takes its lease at once, and waits for a slot while it holds the lease.
    if (active.has(id) || hasCaller(id)) startProcessing(key, id);
    else if (runtime.worker || hasLocalWork(id)) void runWhenSlotFree(key);
  }

  /** If the session is already being processed, only tells its processor to read the inbox again. */
  function startProcessing(key: SessionKey, id: string, takenSlot?: SlotHandle): ActiveSession {
    const current = active.get(id);
    if (current) {
      current.processor.noteArrival();
      return current;
    }

    retries.cancel(id);
    const backlogged = backlog.get(id);
    const slot = takenSlot ?? slots.createHandle(key.userId);
    if (backlogged?.slot !== slot) backlogged?.slot.release();
    const processor = createSessionProcessor(runtime, key, slot, worker);
    const done = withoutFence(() => processor.run().then(() => afterProcessing(key, id, processor.end())));
    const entry = { processor, done };
    active.set(id, entry);
    backlogged?.resolve(done);
    backlog.delete(id);
    return entry;
  }

  /** Decides whether, and when, this process comes back to the session. */
  function afterProcessing(key: SessionKey, id: string, result: ProcessingResult): void {
    const { hasNewInput, lackedSlot, hadLease, wakeInMs, inboxWaiters } = result;
    active.delete(id);
    const resolveWaiters = () => {
      for (const resolve of inboxWaiters) resolve();
    };
    if (hasNewInput && inboxWaiters.length && !runtime.closed.aborted) {
      void startProcessing(key, id).processor.inboxApplied().then(resolveWaiters);
      return;
    }

    if (hasNewInput) {
      schedule(key);
    } else if (lackedSlot) {
      void runWhenSlotFree(key);
    } else if (hasLocalWork(id) && !runtime.closed.aborted) {
      retries.retryLater(id, { blocked: hadLease, keepAlive: hasCaller(id) }, () => {
        if (hasLocalWork(id)) schedule(key);
      });
    } else if (wakeInMs !== undefined && admission.owns(key) && !runtime.closed.aborted) {
      retries.wakeLater(id, wakeInMs, () => schedule(key));
    }
    resolveWaiters();
    checkDrained();
  }

  function checkDrained(): void {
    if (onDrained && !active.size && !claims.all().some(({ awaited }) => awaited)) onDrained();
  }

  return {
    schedule,
    checkDrained,
    own: admission.own,
    abandon: admission.abandon,
    async start() {
      if (runtime.worker !== true) return;
      const { name: agent, concurrency } = runtime;
      const everyMs = Math.min(runtime.store.dispatch ? POLL_MS.withQueue : POLL_MS.alone, runtime.leaseMs / 4);
      poller = await startPoller(runtime, {
        agent,
        concurrency,
        everyMs,
        slots,
        lookAhead: LOOK_AHEAD,
        run: runWhenSlotFree,
      });
    },
    async applyInbox(key, interruptedTurnId) {
      if (!runtime.closed.aborted) await startProcessing(key, keyText(key)).processor.inboxApplied(interruptedTurnId);
    },
    async runExclusive(key, work) {
      // The caller may have been reading the store while the agent closed.
      runtime.closed.throwIfAborted();
      const done = exclusiveTasks.add(keyText(key), work);
      schedule(key);
      return done;
    },
    interruptIfRunning(key, turnId) {
      const running = active.get(keyText(key))?.processor.session?.running;
      if (running?.turnId !== turnId) return false;
      running.controller.abort(INTERRUPTED);
      return true;
    },
    forget({ userId, sessionId }) {
      let stopped = 0;
      for (const { processor } of active.values()) {
        const { session } = processor;
        if (session?.key.userId !== userId) continue;
        if (sessionId !== undefined && sessionId !== session.key.sessionId) continue;
        session.lose();
        stopped++;
      }
      return stopped;
    },
    onSignal(signal) {
      if (signal.type === "published") return;
      if (signal.type === "changed") {
        const processor = active.get(keyText(signal.key))?.processor;
        if (processor?.session) {
          processor.rereadSoon();
          return;
        }
      } else if (signal.type === "missed") {
        for (const { processor } of active.values()) processor.rereadSoon();
      }
      poller?.pollSoon();
    },
    drain() {
      for (const { slot, resolve } of backlog.values()) {
        slot.release();
        resolve();
      }
      backlog.clear();
      poller?.stop().catch(() => {});
      return new Promise((resolve) => {
        onDrained = resolve;
        checkDrained();
      });
    },
    async stop() {
      retries.stop();
      for (const { processor } of active.values()) processor.session?.running?.controller.abort(SHUT_DOWN);
      await Promise.all([...active.values()].map(({ done }) => done));
      await poller?.stop();
      exclusiveTasks.fail(runtime.closed.reason);
      worker.stateCache.clear();
    },
  };
}
