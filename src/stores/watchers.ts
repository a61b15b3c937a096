import type { Logger } from "../core/logger.ts";
import type { Signal } from "../core/store.ts";

export interface Watchers {
  add(listener: (signal: Signal) => void): () => void;
  tell(signal: Signal): void;
  any(): boolean;
}

/** A listener that throws harms neither the others nor the change that it was told of. */
export function createWatchers(logger?: Logger): Watchers {
  const watchers = new Set<{ listener: (signal: Signal) => void }>();
  return {
    add(listener) {
      const watcher = { listener };
      watchers.add(watcher);
      return () => void watchers.delete(watcher);
    },
    tell(signal) {
      for (const { listener } of watchers) {
        try {
          listener(signal);
        } catch (err) {
          logger?.warn({ err }, "A store's watcher threw");
        }
      }
    },
    any: () => watchers.size > 0,
  };
}
