import { messageOf } from "../../core/errors.ts";
import type { SessionKey } from "../../core/store.ts";
import type { Node } from "../runtime.ts";

const SOON_MS = 5;

/** Finds the sessions that are due: through the store's queue engine if it has one, else by asking. */
export interface Finder {
  /** Something may have become due. */
  look(): void;
  stop(): Promise<void>;
}

export interface FinderSettings {
  agent: string;
  concurrency: number;
  everyMs: number;
  /** How many more could start now. */
  room(): number;
  run(key: SessionKey): Promise<void>;
}

export async function startFinder({ store, services, leaseMs }: Node, settings: FinderSettings): Promise<Finder> {
  const { agent, concurrency, run } = settings;
  if (store.dispatch) {
    const queue = await store.dispatch({ agent, concurrency, leaseMs, run });
    return { look() {}, stop: () => queue.stop() };
  }

  let stopped = false;
  let soon: NodeJS.Timeout | undefined;
  async function ask(): Promise<void> {
    soon = undefined;
    const limit = settings.room();
    if (stopped || limit <= 0) return;
    try {
      const keys = await store.due(agent, { limit });
      if (!stopped) for (const key of keys) void run(key);
    } catch (error) {
      if (!stopped) services.logger.warn({}, `The store could not be asked for work: ${messageOf(error)}`);
    }
  }
  const look = () => {
    if (!stopped) soon ??= setTimeout(ask, SOON_MS).unref();
  };
  const timer = setInterval(look, settings.everyMs).unref();
  look();
  return {
    look,
    async stop() {
      stopped = true;
      clearInterval(timer);
      clearTimeout(soon);
    },
  };
}
