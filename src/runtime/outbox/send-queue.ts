import type { ChatReply, QueueWork } from "../../core/channel-port.ts";
import { messageOf } from "../../core/errors.ts";
import type { OutboxMessage, Sender, SendOutcome, SendProgress } from "../../core/outbox.ts";
import { DAY_MS } from "../../core/spend.ts";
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

/** How far the message at the front of a queue has got. It is stored as the queue's checkpoint. */
interface Front extends SendProgress {
  id: string;
  retryAt: number;
}

/** A channel's approval can be about a user of another of its agents. */
function isAboutOtherAgent({ body }: OutboxMessage, agent: string): boolean {
  const reply = body as ChatReply | null;
  return reply?.type === "approval" && reply.agent !== agent;
}

/** Rejects only if `stopped` is aborted. */
async function attempt(
  send: (signal: AbortSignal) => ReturnType<Sender>,
  timeoutMs: number,
  stopped: AbortSignal,
): Promise<SendOutcome | undefined> {
  const { controller, unlink } = linkedController(stopped);
  const timer = setTimeout(
    () => controller.abort(new Error(`no answer within ${timeoutMs / 1000} seconds`)),
    timeoutMs,
  );
  try {
    return await unlessAborted(controller.signal, send(controller.signal));
  } catch (error) {
    stopped.throwIfAborted();
    return { next: "retry", error: messageOf(error) };
  } finally {
    clearTimeout(timer);
    unlink();
  }
}

/** The work that sends a queue's messages, until one must wait. With no `send`, it only gives up those that are too old. */
export function sendQueue({ store, name, services }: Runtime, send?: Sender, timeoutMs = SEND_TIMEOUT_MS): QueueWork {
  const { world, logger } = services;
  return async (lease, stopped) => {
    const clockSkew = lease.now - world.now();
    const now = () => world.now() + clockSkew;
    const checkpoint = await store.checkpoint(lease.key);
    let front: Front | undefined = checkpoint && JSON.parse(checkpoint.data);

    /** Returns `false` if the lease is lost. */
    async function saveFront(changed: Front): Promise<boolean> {
      front = changed;
      return (await store.commit(lease, { checkpoint: { seq: 0, data: JSON.stringify(changed) } })) !== undefined;
    }

    /** Returns how long to wait before the next attempt, or `undefined` if the message is done with. */
    async function sendOne(message: OutboxMessage): Promise<number | undefined> {
      const { id, destination, at } = message;
      const { step = 0, attempts: failed = 0, retryAt = 0 } = front?.id === id ? front : {};
      // A new message wakes the queue, but does not shorten the wait.
      if (retryAt > now()) return retryAt - now();
      const isLastAttempt = now() - at >= GIVE_UP_AFTER_MS;
      // A process that has the sender gets a day more to give it up, with the real reason.
      if (!send && now() - at < GIVE_UP_AFTER_MS + DAY_MS) return 0;
      const outcome: SendOutcome | undefined = send
        ? await attempt((signal) => send(message, signal, { step, attempts: failed }), timeoutMs, stopped)
        : { next: "give up", error: "its destination is not configured" };
      if (!outcome) return undefined;
      if (outcome.next === "wait") return outcome.ms;
      if (outcome.next === "step") {
        return (await saveFront({ id, step: step + 1, attempts: 0, retryAt: 0 })) ? sendOne(message) : 0;
      }

      const attempts = failed + 1;
      const error = clip(outcome.error, 500);
      const fields = { destination, messageId: id, attempts };
      if (isLastAttempt || outcome.next === "give up") {
        // That agent's `eraseUser` would not find it here.
        if (isAboutOtherAgent(message, name)) {
          logger.error(fields, `A message to an approver was given up, and its request still waits: ${error}`);
          return undefined;
        }
        await saveUndelivered(store, name, { ...message, attempts, error, gaveUpAt: now() }, lease);
        logger.error(fields, `A message was given up, and is listed by agent.undelivered(): ${error}`);
        return undefined;
      }
      const delayMs = Math.min(outcome.afterMs ?? FIRST_RETRY_MS * 2 ** failed, LONGEST_RETRY_MS);
      await saveFront({ id, step, attempts, retryAt: now() + delayMs });
      logger[attempts === 1 ? "warn" : "info"](
        fields,
        `A message could not be sent, and will be tried again: ${error}`,
      );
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
  };
}
