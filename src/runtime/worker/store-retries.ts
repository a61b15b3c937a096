import { LRUCache } from "lru-cache";
import { MAX_DELAY_MS } from "../../lib/check.ts";

const MIN_RETRY_MS = 100;
const MAX_RETRY_MS = 1000;
const AFTER_FAILURE = { firstMs: 1000, maxMs: 60_000 };
const MAX_TRACKED_SESSIONS = 1000;

/** Times the retries of sessions whose work this process could not finish. Sessions are named by `keyText`. */
export interface Retries {
  /** Counts a failure, and returns the delay before the next try. The delay grows, because each try may cost a model call. */
  failed(id: string): number;
  succeeded(id: string): void;
  /**
   * `blocked`: the lease was free, but nothing could run here. That may last for days, so the delay grows.
   * `keepAlive`: a caller is waiting, so the timer keeps the process alive and earlier failures do not delay it.
   */
  retryLater(id: string, options: { blocked: boolean; keepAlive: boolean }, retry: () => void): void;
  /** For a process that does not poll: comes back to a session at its wake-up time. */
  wakeLater(id: string, ms: number, wake: () => void): void;
  cancel(id: string): void;
  stop(): void;
}

export function createRetries(leaseMs: number): Retries {
  const timers = new Map<string, NodeJS.Timeout>();
  const failureDelays = new LRUCache<string, number>({ max: MAX_TRACKED_SESSIONS });
  const blockedDelays = new LRUCache<string, number>({ max: MAX_TRACKED_SESSIONS });
  // Much shorter than a lease, because after a lease other workers treat a direct call as abandoned.
  const maxDelayMs = Math.min(MAX_RETRY_MS, leaseMs / 4);

  return {
    failed(id) {
      const previous = failureDelays.get(id);
      const ms = previous ? Math.min(previous * 2, AFTER_FAILURE.maxMs) : AFTER_FAILURE.firstMs;
      failureDelays.set(id, ms);
      return ms;
    },
    succeeded: (id) => void failureDelays.delete(id),
    retryLater(id, { blocked, keepAlive }, retry) {
      const previous = blocked ? blockedDelays.get(id) : undefined;
      const ms = Math.min(maxDelayMs, previous ? previous * 2 : MIN_RETRY_MS);
      blockedDelays.set(id, ms);
      const failureDelay = keepAlive ? undefined : failureDelays.get(id);
      const timer = setTimeout(() => {
        timers.delete(id);
        retry();
      }, failureDelay ?? ms);
      timers.set(id, keepAlive ? timer : timer.unref());
    },
    wakeLater(id, ms, wake) {
      timers.set(id, setTimeout(wake, Math.min(ms, MAX_DELAY_MS)).unref());
    },
    cancel(id) {
      clearTimeout(timers.get(id));
      if (timers.delete(id)) blockedDelays.delete(id);
    },
    stop() {
      for (const timer of timers.values()) clearTimeout(timer);
    },
  };
}
