import { messageOf } from "../../core/errors.ts";
import type { SessionKey } from "../../core/store.ts";
import type { Runtime } from "../runtime.ts";

const SOON_MS = 5;

/** Finds the sessions that are due: through the store's queue engine if it has one, else by asking. */
export interface Poller {
  /** Something may have become due. */
  pollSoon(): void;
  stop(): Promise<void>;
}

export interface PollerSettings {
  agent: string;
  concurrency: number;
  everyMs: number;
  /** How many more could start now. */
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
  let soon: NodeJS.Timeout | undefined;
  async function ask(): Promise<void> {
    soon = undefined;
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
    if (!stopped) soon ??= setTimeout(ask, SOON_MS).unref();
  };
  const timer = setInterval(pollSoon, settings.everyMs).unref();
  pollSoon();
  return {
    pollSoon,
    async stop() {
      stopped = true;
      clearInterval(timer);
      clearTimeout(soon);
    },
  };
}
