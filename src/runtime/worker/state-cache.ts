import { LRUCache } from "lru-cache";
import type { SessionState } from "../log/read.ts";

const MAX_SESSIONS = 64;
const MAX_MESSAGES = 10_000;

/** The states of the sessions that ran last, so that their next turn reads and serialises only what is new. */
export interface StateCache {
  /** Removes the state from the cache, because the caller will change it. */
  take(key: string): SessionState | undefined;
  keep(key: string, state: SessionState): void;
  clear(): void;
}

export function createStateCache(): StateCache {
  const states = new LRUCache<string, SessionState>({
    max: MAX_SESSIONS,
    maxSize: MAX_MESSAGES,
    // The cache refuses a size of 0.
    sizeCalculation: ({ context }) => Math.max(1, context.messages.length),
  });
  return {
    take(key) {
      const state = states.get(key);
      states.delete(key);
      return state;
    },
    keep(key, state) {
      states.set(key, state);
    },
    clear: () => states.clear(),
  };
}
