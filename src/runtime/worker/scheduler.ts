import { keyText, type SessionKey, type Signal } from "../../core/store.ts";
import type { Runtime } from "../runtime.ts";
import { type Admission, createAdmission } from "./admission.ts";
import { createExclusiveTasks } from "./exclusive-tasks.ts";
import { INTERRUPTED, type LeasedSession, SHUT_DOWN } from "./leased-session.ts";
import { type Poller, startPoller } from "./poller.ts";
import {
  createSessionProcessor,
  type ProcessingResult,
  type SessionProcessor,
  type WorkerServices,
} from "./process-session.ts";
import { createSlots } from "./slots.ts";
import { createStateCache } from "./state-cache.ts";
import { createRetries } from "./store-retries.ts";

/** Decides which sessions this process holds, and when. */
export interface Scheduler extends Pick<Admission, "own" | "abandon"> {
  start(): Promise<void>;
  /** The session has something new. It runs here if this process has a claim on it, or is a worker. */
  schedule(key: SessionKey): void;
  /**
   * Applies what needs no turn, unless a turn or another process holds the session and will. If the turn `stopping`
   * runs here, it waits for that turn's stop too.
   */
  applyInbox(key: SessionKey, stopping?: string): Promise<void>;
  /** Runs `work` under the session's lease, once no turn is running. */
  runExclusive(key: SessionKey, work: (session: LeasedSession) => Promise<void>): Promise<void>;
  /** Interrupts a turn at once if it is running here. */
  interruptIfRunning(key: SessionKey, turnId: string): boolean;
  /** Stops at once what runs here of a deleted session, or of an erased user's. */
  forget(whose: { userId: string; sessionId?: string }): void;
  onSignal(signal: Signal): void;
  /** Resolves when nothing runs here and no direct call waits. */
  drained(): Promise<void>;
  checkDrained(): void;
  /** Aborts what is left. */
  stop(): Promise<void>;
}

export function createScheduler(runtime: Runtime): Scheduler {
  const { claims } = runtime;
  const active = new Map<string, { processor: SessionProcessor; done: Promise<void> }>();
  const backlog = new Map<string, { key: SessionKey; started: ((done?: Promise<void>) => void)[] }>();
  const slots = createSlots(runtime.concurrency, () => queueMicrotask(takeBacklog));
  const [admission, exclusiveTasks, retries] = [
    createAdmission(runtime),
    createExclusiveTasks(),
    createRetries(runtime.leaseMs),
  ];
  const worker: WorkerServices = { admission, exclusiveTasks, retries, stateCache: createStateCache(), schedule };
  let poller: Poller | undefined;
  let onDrained: (() => void) | undefined;

  const isWanted = (id: string) => exclusiveTasks.has(id) || claims.of(id).length > 0;
  const hasCaller = (id: string) => exclusiveTasks.has(id) || claims.isAwaited(id);

  function takeBacklog(): void {
    for (const [id, { key }] of backlog) {
      if (!slots.free() || runtime.closing.aborted) return;
      open(key, id, true);
    }
    poller?.pollSoon();
  }

  /** Runs the session when a slot is free. It takes no lease till then, so that another worker may be quicker. */
  function offer(key: SessionKey): Promise<void> {
    const id = keyText(key);
    if (active.has(id)) open(key, id);
    if (active.has(id) || runtime.closing.aborted) return Promise.resolve();
    if (slots.free()) return open(key, id, true).done;
    if (!backlog.has(id)) backlog.set(id, { key, started: [] });
    return new Promise((resolve) => backlog.get(id)!.started.push(resolve));
  }

  function schedule(key: SessionKey): void {
    const id = keyText(key);
    if (runtime.closed.aborted) return;
    if (active.has(id) || hasCaller(id)) open(key, id);
    else if (runtime.worker || isWanted(id)) void offer(key);
  }

  function open(key: SessionKey, id: string, seated = false): { processor: SessionProcessor; done: Promise<void> } {
    const current = active.get(id);
    current?.processor.noteArrival();
    if (current) return current;

    retries.cancel(id);
    const slot = slots.slot();
    if (seated) slot.tryTake();
    const processor = createSessionProcessor(runtime, key, slot, worker);
    const opened = { processor, done: processor.run().then(() => follow(key, id, processor.end())) };
    active.set(id, opened);
    for (const started of backlog.get(id)?.started ?? []) started(opened.done);
    backlog.delete(id);
    return opened;
  }

  function follow(key: SessionKey, id: string, { again, lackedSlot, held, inboxWaiters }: ProcessingResult): void {
    active.delete(id);
    const inboxApplied = () => {
      for (const resolve of inboxWaiters) resolve();
    };
    if (again && inboxWaiters.length && !runtime.closed.aborted)
      return void open(key, id).processor.inboxApplied().then(inboxApplied);
    if (again) schedule(key);
    else if (lackedSlot) void offer(key);
    else if (isWanted(id) && !runtime.closed.aborted) {
      retries.later(id, { blocked: held, keepAlive: hasCaller(id) }, () => isWanted(id) && schedule(key));
    }
    inboxApplied();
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
      const everyMs = Math.min(250, runtime.leaseMs / 4);
      poller = await startPoller(runtime, { agent, concurrency, everyMs, freeSlots: slots.free, run: offer });
    },
    async applyInbox(key, stopping) {
      if (!runtime.closed.aborted) await open(key, keyText(key)).processor.inboxApplied(stopping);
    },
    runExclusive(key, work) {
      const done = exclusiveTasks.add(keyText(key), work);
      schedule(key);
      return done;
    },
    interruptIfRunning(key, turnId) {
      const running = active.get(keyText(key))?.processor.session?.running;
      if (running?.turnId === turnId) running.controller.abort(INTERRUPTED);
      return running?.turnId === turnId;
    },
    forget({ userId, sessionId }) {
      for (const { processor } of active.values()) {
        const { session } = processor;
        if (session?.key.userId === userId && (sessionId ?? session.key.sessionId) === session.key.sessionId)
          session.lose();
      }
    },
    onSignal(signal) {
      if (signal.type === "published") return;
      const processor = signal.type === "changed" ? active.get(keyText(signal.key))?.processor : undefined;
      if (processor?.session) return processor.rereadSoon();
      if (signal.type === "missed") for (const each of active.values()) each.processor.rereadSoon();
      poller?.pollSoon();
    },
    drained() {
      for (const { started } of backlog.values()) for (const resolve of started) resolve();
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
