import { remember } from "./state-cache.ts";

const SOONEST_MS = 100;
const SLOWEST_MS = 1000;
const AFTER_FAILURE = { firstMs: 1000, mostMs: 60_000 };

/** When this process comes back to a session that it could not finish with. Sessions are named by `keyText`. */
export interface Retries {
  /** Counts a failure, and gives how long to leave the session alone: each try may cost a call of the model. */
  failed(id: string): number;
  succeeded(id: string): void;
  /** `blocked`: it was free but had nothing to run here, which may last for days, so the tries slow down. */
  later(id: string, options: { blocked: boolean; keepAlive: boolean }, retry: () => void): void;
  cancel(id: string): void;
  stop(): void;
}

export function createRetries(leaseMs: number): Retries {
  const timers = new Map<string, NodeJS.Timeout>();
  const afterFailure = new Map<string, number>();
  const whileBlocked = new Map<string, number>();
  // Well within a lease, after which others take a direct call for abandoned.
  const slowestMs = Math.min(SLOWEST_MS, leaseMs / 4);

  return {
    failed(id) {
      const before = afterFailure.get(id);
      const ms = before ? Math.min(before * 2, AFTER_FAILURE.mostMs) : AFTER_FAILURE.firstMs;
      remember(afterFailure, id, ms);
      return ms;
    },
    succeeded: (id) => void afterFailure.delete(id),
    later(id, { blocked, keepAlive }, retry) {
      const ms = Math.min(slowestMs, (blocked && (whileBlocked.get(id) ?? 0) * 2) || SOONEST_MS);
      remember(whileBlocked, id, ms);
      const timer = setTimeout(
        () => {
          timers.delete(id);
          retry();
        },
        (!keepAlive && afterFailure.get(id)) || ms,
      );
      timers.set(id, keepAlive ? timer : timer.unref());
    },
    cancel(id) {
      clearTimeout(timers.get(id));
      if (timers.delete(id)) whileBlocked.delete(id);
    },
    stop() {
      for (const timer of timers.values()) clearTimeout(timer);
    },
  };
}
