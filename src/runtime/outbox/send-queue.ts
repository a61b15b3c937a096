import { messageOf } from "../../core/errors.ts";
import type { OutboxMessage, Sender } from "../../core/outbox.ts";
import { DAY_MS } from "../../core/spend.ts";
import type { Lease, SessionKey } from "../../core/store.ts";
import { linkedController, unlessAborted } from "../../lib/abort.ts";
import { clip } from "../../lib/text.ts";
import type { Runtime } from "../runtime.ts";
import { saveUndelivered } from "./undelivered.ts";

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 3_600_000;
const SEND_TIMEOUT_MS = 15_000;
const PAGE_BYTES = 256 * 1024;
/** A message of this age that fails once more is given up. */
export const GIVE_UP_AFTER_MS = 3 * DAY_MS;

/** How the message at the front of a queue has failed so far. It is stored as the queue's checkpoint. */
interface Failures {
  id: string;
  attempts: number;
  retryAt: number;
}

/** Returns why the attempt failed, or `undefined` if the message was sent. Rejects only if `stopped` is aborted. */
async function attempt(send: Sender, message: OutboxMessage, stopped: AbortSignal): Promise<string | undefined> {
  const { controller, unlink } = linkedController(stopped);
  const timeOut = () => controller.abort(new Error(`no answer within ${SEND_TIMEOUT_MS / 1000} seconds`));
  const timer = setTimeout(timeOut, SEND_TIMEOUT_MS);
  try {
    await unlessAborted(controller.signal, send(message, controller.signal));
    return undefined;
  } catch (error) {
    stopped.throwIfAborted();
    return clip(messageOf(error), 500);
  } finally {
    clearTimeout(timer);
    unlink();
  }
}

/** Returns how long the queue must wait, or `undefined` if it is empty. */
async function sendInOrder(
  { store, name, services }: Runtime,
  lease: Lease,
  send: Sender | undefined,
  stopped: AbortSignal,
): Promise<number | undefined> {
  const { world, logger } = services;
  const clockSkew = lease.now - world.now();
  const now = () => world.now() + clockSkew;
  const checkpoint = await store.checkpoint(lease.key);
  const failures: Failures | undefined = checkpoint && JSON.parse(checkpoint.data);

  /** Returns how long to wait before the next attempt, or `undefined` if the message is done with. */
  async function sendOne(message: OutboxMessage): Promise<number | undefined> {
    const { id, destination, at } = message;
    const earlier = failures?.id === id ? failures : { attempts: 0, retryAt: 0 };
    // A new message wakes the queue, but does not shorten the wait.
    if (earlier.retryAt > now()) return earlier.retryAt - now();
    const isLastAttempt = now() - at >= GIVE_UP_AFTER_MS;
    // A process that has the sender gets a day more to give it up, with the real reason.
    if (!send && now() - at < GIVE_UP_AFTER_MS + DAY_MS) return 0;
    const error = send ? await attempt(send, message, stopped) : "its destination is not configured";
    if (error === undefined) return undefined;

    const attempts = earlier.attempts + 1;
    const fields = { destination, messageId: id, attempts };
    if (isLastAttempt) {
      await saveUndelivered(store, name, { ...message, attempts, error, gaveUpAt: now() }, lease);
      logger.error(fields, `A message was given up, and is listed by agent.undelivered(): ${error}`);
      return undefined;
    }
    const delayMs = Math.min(FIRST_RETRY_MS * 2 ** (attempts - 1), LONGEST_RETRY_MS);
    const data = JSON.stringify({ id, attempts, retryAt: now() + delayMs } satisfies Failures);
    await store.commit(lease, { checkpoint: { seq: 0, data } });
    logger[attempts === 1 ? "warn" : "info"](fields, `A message could not be sent, and will be tried again: ${error}`);
    return delayMs;
  }

  for (;;) {
    const items = await store.inbox(lease.key, { maxBytes: PAGE_BYTES });
    if (!items.length) return undefined;
    for (const { id, data } of items) {
      stopped.throwIfAborted();
      const waitMs = await sendOne(JSON.parse(data));
      if (waitMs !== undefined) return Math.ceil(waitMs);
      const isLeaseLost = (await store.commit(lease, { consume: [id] })) === undefined;
      if (isLeaseLost) return 0;
    }
  }
}

/**
 * Takes a queue's lease and sends its messages, until one fails. With no `send`, it only gives up those that are too
 * old. Returns how long the queue waits, if it does.
 */
export async function sendQueue(runtime: Runtime, key: SessionKey, send?: Sender): Promise<number | undefined> {
  const { store } = runtime;
  const lease = await store.acquire(key, runtime.leaseMs);
  if (!lease) return undefined;
  const { controller, unlink } = linkedController(runtime.closed);
  const stopRenewing = runtime.leases.keep(lease, { lost: () => controller.abort() });
  let wakeInMs: number | undefined = FIRST_RETRY_MS;
  try {
    wakeInMs = await sendInOrder(runtime, lease, send, controller.signal);
  } catch (error) {
    if (!controller.signal.aborted) throw error;
  } finally {
    stopRenewing();
    unlink();
    await store.release(lease, { seen: lease.arrivals, wakeInMs, remove: wakeInMs === undefined });
  }
  return wakeInMs;
}
