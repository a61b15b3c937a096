import { LRUCache } from "lru-cache";
import type { SessionState } from "../log/read.ts";

const MAX_SESSIONS = 64;
const MAX_BYTES = 40_000_000;
/** A message counts for at least this, so that at most 10,000 are kept. */
const MIN_MESSAGE_BYTES = 4000;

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
    maxSize: MAX_BYTES,
    // The cache refuses a size of 0.
    sizeCalculation: ({ context: { messages, size } }) =>
      Math.max(1, messages.length * MIN_MESSAGE_BYTES, size.text + size.images),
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
