import { messageOf } from "../../core/errors.ts";
import type { SessionKey } from "../../core/store.ts";
import type { Runtime } from "../runtime.ts";
import type { Slots } from "./slots.ts";

const POLL_DELAY_MS = 5;
/** A poll that skips many sessions is slow. The next one waits this many times as long as it took. */
const SLOW_POLL_FACTOR = 10;
const MAX_USERS_PER_ROUND = 1000;
/** How many sessions at the front of a queue engine's line are looked at, to see whether a user has several. */
const FRONT_OF_QUEUE = 256;

/**
 * Finds the sessions that are due: through the store's queue engine if it has one, or else by polling. Both give the
 * oldest work first, so one user's backlog would hide everyone else's. A busy worker therefore polls in rounds, and
 * each poll skips the users that the round has already found.
 */
export interface Poller {
  /** Polls after a short delay, because a session may have become due. */
  pollSoon(): void;
  stop(): Promise<void>;
}

export interface PollerSettings {
  agent: string;
  concurrency: number;
  everyMs: number;
  slots: Slots;
  /** With no slot free, it still fetches this many sessions at a time, until this many users are waiting. */
  lookAhead: number;
  run(key: SessionKey): Promise<void>;
}

export async function startPoller({ store, services, leaseMs }: Runtime, settings: PollerSettings): Promise<Poller> {
  const { agent, concurrency, everyMs, slots, lookAhead, run } = settings;
  const queue = await store.dispatch?.({ agent, concurrency, leaseMs, run });
  const foundThisRound = new Set<string>();
  let stopped = false;
  let pollTimer: NodeJS.Timeout | undefined;
  let delayMs = POLL_DELAY_MS;

  /** Polls again if there may be more users to find. */
  function advanceRound(keys: SessionKey[], limit: number): void {
    const foundBefore = foundThisRound.size;
    const mayBeMore = keys.length >= limit;
    if (mayBeMore) for (const { userId } of keys) foundThisRound.add(userId);
    const hasRoundEnded = foundThisRound.size === foundBefore || foundThisRound.size > MAX_USERS_PER_ROUND;
    if (hasRoundEnded) foundThisRound.clear();
    if (mayBeMore || foundBefore) pollSoon();
  }

  /** Whether the queue engine would serve one user several times while another waits. */
  async function isQueueUnfair(): Promise<boolean> {
    const keys = await store.due(agent, { limit: FRONT_OF_QUEUE });
    const users = new Set(keys.map(({ userId }) => userId));
    return users.size > 1 && users.size < keys.length;
  }

  async function poll(): Promise<void> {
    pollTimer = undefined;
    const free = slots.free();
    const blocked = slots.blockedUsers();
    if (stopped || (!free && blocked.length >= lookAhead)) return;
    // While nobody waits, the queue engine starts all that is due.
    if (queue && free && !blocked.length) return;
    const exceptUsers = [...blocked, ...foundThisRound];
    const askedAt = services.world.now();
    try {
      // While the engine's order is fair, more would only compete with other workers. One is enough to make a session
      // with many queued turns give way.
      const limit = queue && !free && !(await isQueueUnfair()) ? 1 : Math.max(free, lookAhead);
      const keys = await store.due(agent, { limit, exceptUsers });
      if (stopped) return;
      const tookMs = exceptUsers.length ? services.world.now() - askedAt : 0;
      delayMs = Math.max(POLL_DELAY_MS, Math.min(everyMs, tookMs * SLOW_POLL_FACTOR));
      for (const key of keys) void run(key);
      // A store may ignore `exceptUsers`.
      const skipped = new Set(exceptUsers);
      advanceRound(
        keys.filter(({ userId }) => !skipped.has(userId)),
        limit,
      );
    } catch (error) {
      if (!stopped) services.logger.warn({}, `The store could not be asked for work: ${messageOf(error)}`);
    }
  }

  function schedulePoll(): void {
    if (!stopped) pollTimer ??= setTimeout(poll, delayMs).unref();
  }

  /** Full nodes of a cluster poll only by the timer. They would otherwise all compete for the same sessions. */
  function pollSoon(): void {
    if (!queue || slots.free()) schedulePoll();
  }

  const timer = setInterval(schedulePoll, everyMs).unref();
  pollSoon();
  return {
    pollSoon,
    async stop() {
      stopped = true;
      clearInterval(timer);
      clearTimeout(pollTimer);
      await queue?.stop();
    },
  };
}
