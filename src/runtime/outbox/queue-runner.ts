import { setMaxListeners } from "node:events";
import type { QueueWork, StopWork } from "../../core/channel-port.ts";
import { messageOf } from "../../core/errors.ts";
import { keyText, type SessionKey } from "../../core/store.ts";
import { linkedController, waitAtMost } from "../../lib/abort.ts";
import type { Runtime } from "../runtime.ts";
import { destinationOf } from "./queues.ts";
import { withLease } from "./with-lease.ts";

/** Each destination has its own, so one that hangs holds up no other. */
const MAX_QUEUES_PER_DESTINATION = 32;
const POLL_INTERVAL_MS = 1000;
const POLL_DELAY_MS = 5;
/** A shorter wait gets a timer of its own, because the next poll would be too late for it. */
const SHORT_WAIT_MS = 10_000;
/** A receiver that is down must not hold up `close()` for longer. */
const DRAIN_MS = 2000;

/** Works on the queues that are due, for the destinations that this process serves. */
export interface QueueRunner {
  add(destination: string, work: QueueWork): StopWork;
  /** Tells it that a queue may have become due. */
  pollSoon(): void;
  /** Works on what is due, but only for a moment. */
  drain(): Promise<void>;
  /** Call it once `runtime.closed` is aborted. */
  stop(): Promise<void>;
}

interface Destination {
  work: QueueWork;
  signal: AbortSignal;
  running: Set<Promise<void>>;
}

/** The queues are stored under the agent name `agent`. With `keepsEmpty`, one that is empty keeps its ids and its state. */
export function createQueueRunner(runtime: Runtime, agent: string, { keepsEmpty = false } = {}): QueueRunner {
  const { store, services } = runtime;
  const destinations = new Map<string, Destination>();
  /** Destinations that have queues, and are not served here. Another process may serve them. */
  const foreign = new Set<string>();
  const running = new Map<string, Promise<void>>();
  let interval: NodeJS.Timeout | undefined;
  let pollTimer: NodeJS.Timeout | undefined;
  let lastPoll = Promise.resolve();

  function warn(error: unknown): void {
    if (!runtime.closed.aborted) services.logger.warn({}, `A queue could not use the store: ${messageOf(error)}`);
  }

  async function run(key: SessionKey, { work, signal }: Destination): Promise<void> {
    try {
      const waitMs = await withLease(runtime, key, { signal, removesIdle: !keepsEmpty }, work);
      if (waitMs && waitMs <= SHORT_WAIT_MS) setTimeout(pollSoon, waitMs).unref();
      pollSoon();
    } catch (error) {
      warn(error);
    }
  }

  function start(key: SessionKey, destination: Destination): void {
    const done = run(key, destination).then(() => {
      destination.running.delete(done);
      running.delete(keyText(key));
    });
    destination.running.add(done);
    running.set(keyText(key), done);
  }

  const isFull = (destination: Destination) => destination.running.size >= MAX_QUEUES_PER_DESTINATION;

  async function startDueQueues(): Promise<void> {
    if (runtime.closed.aborted) return;
    const full = [...destinations].flatMap(([name, destination]) => (isFull(destination) ? name : []));
    const keys = await store.due(agent, { limit: MAX_QUEUES_PER_DESTINATION, exceptUsers: [...full, ...foreign] });
    const knownBefore = running.size + foreign.size;
    for (const key of keys) {
      const destination = destinations.get(destinationOf(key));
      if (!destination) foreign.add(destinationOf(key));
      else if (!isFull(destination) && !running.has(keyText(key)) && !runtime.closed.aborted) start(key, destination);
    }
    const mayBeMore = keys.length >= MAX_QUEUES_PER_DESTINATION && running.size + foreign.size > knownBefore;
    if (mayBeMore) pollSoon();
  }

  /** Polls run one after another. */
  function poll(): Promise<void> {
    lastPoll = lastPoll.then(() => {
      clearTimeout(pollTimer);
      pollTimer = undefined;
      return startDueQueues().catch(warn);
    });
    return lastPoll;
  }

  function pollSoon(): void {
    if (destinations.size && !runtime.closed.aborted) pollTimer ??= setTimeout(poll, POLL_DELAY_MS);
  }

  async function runAllDue(): Promise<void> {
    for (await poll(); running.size; await poll()) await Promise.race(running.values());
  }

  return {
    add(name, work) {
      const { controller, unlink } = linkedController(runtime.closed);
      setMaxListeners(0, controller.signal);
      const destination: Destination = { work, signal: controller.signal, running: new Set() };
      destinations.set(name, destination);
      foreign.delete(name);
      interval ??= setInterval(pollSoon, POLL_INTERVAL_MS).unref();
      pollSoon();
      return async (drainMs) => {
        if (destinations.get(name) === destination) destinations.delete(name);
        await waitAtMost(Math.min(drainMs, DRAIN_MS), Promise.all(destination.running));
        controller.abort();
        unlink();
        await Promise.all(destination.running);
      };
    },
    pollSoon,
    async drain() {
      if (destinations.size) await waitAtMost(DRAIN_MS, runAllDue());
    },
    async stop() {
      clearInterval(interval);
      clearTimeout(pollTimer);
      await lastPoll;
      await Promise.all(running.values());
    },
  };
}
