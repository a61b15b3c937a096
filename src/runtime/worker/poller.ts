import { messageOf } from "../../core/errors.ts";
import type { SessionKey } from "../../core/store.ts";
import type { Runtime } from "../runtime.ts";

const POLL_DELAY_MS = 5;

/** Finds the sessions that are due: through the store's queue engine if it has one, or else by polling. */
export interface Poller {
  /** Polls after a short delay, because a session may have become due. */
  pollSoon(): void;
  stop(): Promise<void>;
}

export interface PollerSettings {
  agent: string;
  concurrency: number;
  everyMs: number;
  /** How many more sessions could start now. */
  freeSlots(): number;
  run(key: SessionKey): Promise<void>;
}

export async function startPoller({ store, services, leaseMs }: Runtime, settings: PollerSettings): Promise<Poller> {
  const { agent, concurrency, run } = settings;
  if (store.dispatch) {
    const queue = await store.dispatch({ agent, concurrency, leaseMs, run });
    return { pollSoon() {}, stop: () => queue.stop() };
  }

  let stopped = false;
  let pollTimer: NodeJS.Timeout | undefined;
  async function poll(): Promise<void> {
    pollTimer = undefined;
    const limit = settings.freeSlots();
    if (stopped || limit <= 0) return;
    try {
      const keys = await store.due(agent, { limit });
      if (!stopped) for (const key of keys) void run(key);
    } catch (error) {
      if (!stopped) services.logger.warn({}, `The store could not be asked for work: ${messageOf(error)}`);
    }
  }
  const pollSoon = () => {
    if (!stopped) pollTimer ??= setTimeout(poll, POLL_DELAY_MS).unref();
  };
  const timer = setInterval(pollSoon, settings.everyMs).unref();
  pollSoon();
  return {
    pollSoon,
    async stop() {
      stopped = true;
      clearInterval(timer);
      clearTimeout(pollTimer);
    },
  };
}
