import { messageOf } from "../../core/errors.ts";
import type { Sender } from "../../core/outbox.ts";
import { DAY_MS } from "../../core/spend.ts";
import { keyText, type SessionKey } from "../../core/store.ts";
import type { Runtime } from "../runtime.ts";
import { destinationOf, listQueues, outboxAgent, userOf } from "./queues.ts";
import { GIVE_UP_AFTER_MS, sendQueue } from "./send-queue.ts";
import { eraseUndelivered, pruneUndelivered } from "./undelivered.ts";

/** Each destination has its own, so one that hangs holds up no other. */
const MAX_SENDS_PER_DESTINATION = 32;
const POLL_INTERVAL_MS = 1000;
const POLL_DELAY_MS = 5;
/** A shorter wait gets a timer of its own, because the next poll would be too late for it. */
const SHORT_WAIT_MS = 10_000;
const DRAIN_MS = 2000;
const KEEP_UNDELIVERED_MS = 30 * DAY_MS;

/** Sends what commits have put in the outbox, for the destinations that this process has a sender for. */
export interface Outbox {
  addSender(destination: string, send: Sender): void;
  /** Tells it that a message may have become due. */
  pollSoon(): void;
  /** Sends what is due, but only for a moment: a receiver that is down must not hold up `close()`. */
  drain(): Promise<void>;
  /** Call it once `runtime.closed` is aborted. */
  stop(): Promise<void>;
}

export function createOutbox(runtime: Runtime): Outbox {
  const { store, services } = runtime;
  const destinations = new Map<string, { send: Sender; sending: number }>();
  /** Destinations that have queues, and no sender here. Another process may have one. */
  const foreign = new Set<string>();
  const running = new Map<string, Promise<void>>();
  let interval: NodeJS.Timeout | undefined;
  let pollTimer: NodeJS.Timeout | undefined;
  let lastPoll = Promise.resolve();

  function warn(error: unknown): void {
    if (!runtime.closed.aborted) services.logger.warn({}, `The outbox could not use the store: ${messageOf(error)}`);
  }

  async function run(key: SessionKey, destination: { send: Sender; sending: number }): Promise<void> {
    destination.sending++;
    try {
      const waitMs = await sendQueue(runtime, key, destination.send);
      if (waitMs && waitMs <= SHORT_WAIT_MS) setTimeout(pollSoon, waitMs).unref();
      pollSoon();
    } catch (error) {
      warn(error);
    } finally {
      destination.sending--;
      running.delete(keyText(key));
    }
  }

  async function startDueQueues(): Promise<void> {
    if (runtime.closed.aborted) return;
    const full = [...destinations].flatMap(([name, { sending }]) => (sending < MAX_SENDS_PER_DESTINATION ? [] : name));
    const exceptUsers = [...full, ...foreign];
    const keys = await store.due(outboxAgent(runtime.name), { limit: MAX_SENDS_PER_DESTINATION, exceptUsers });
    const knownBefore = running.size + foreign.size;
    for (const key of keys) {
      const destination = destinations.get(destinationOf(key));
      if (!destination) foreign.add(destinationOf(key));
      else if (destination.sending < MAX_SENDS_PER_DESTINATION && !running.has(keyText(key)) && !runtime.closed.aborted)
        running.set(keyText(key), run(key, destination));
    }
    const mayBeMore = keys.length >= MAX_SENDS_PER_DESTINATION && running.size + foreign.size > knownBefore;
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

  async function sendAllDue(): Promise<void> {
    for (await poll(); running.size; await poll()) await Promise.race(running.values());
  }

  return {
    addSender(name, send) {
      destinations.set(name, { send, sending: 0 });
      foreign.delete(name);
      interval ??= setInterval(pollSoon, POLL_INTERVAL_MS).unref();
      pollSoon();
    },
    pollSoon,
    async drain() {
      if (!destinations.size) return;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, DRAIN_MS);
        void sendAllDue().then(() => {
          clearTimeout(timer);
          resolve();
        });
      });
    },
    async stop() {
      clearInterval(interval);
      clearTimeout(pollTimer);
      await lastPoll;
      await Promise.all(running.values());
    },
  };
}

/** Gives up the old messages that no process has tried, and deletes those that were given up long ago. */
export async function pruneOutbox(runtime: Runtime): Promise<void> {
  const { store, name, services } = runtime;
  const now = services.world.now();
  for await (const key of listQueues(store, name, now - GIVE_UP_AFTER_MS)) await sendQueue(runtime, key);
  await pruneUndelivered(store, name, now - KEEP_UNDELIVERED_MS);
}

export async function eraseFromOutbox({ store, name }: Runtime, userId: string): Promise<void> {
  for await (const key of listQueues(store, name)) if (userOf(key) === userId) await store.delete(key);
  await eraseUndelivered(store, name, userId);
}
