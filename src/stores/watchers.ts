import type { Logger } from "../core/logger.ts";
import type { Signal } from "../core/store.ts";

export interface Watchers {
  add(listener: (signal: Signal) => void): () => void;
  emit(signal: Signal): void;
  hasListeners(): boolean;
}

/** The listeners of `Store.watch`. An error in one is logged, and affects neither the others nor the commit. */
export function createWatchers(logger?: Logger): Watchers {
  const watchers = new Set<{ listener: (signal: Signal) => void }>();
  return {
    add(listener) {
      const watcher = { listener };
      watchers.add(watcher);
      return () => void watchers.delete(watcher);
    },
    emit(signal) {
      for (const { listener } of watchers) {
        try {
          listener(signal);
        } catch (err) {
          logger?.warn({ err }, "A store's watcher threw");
        }
      }
    },
    hasListeners: () => watchers.size > 0,
  };
}
