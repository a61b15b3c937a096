import { ModelError } from "../../core/model.ts";
import type { Definition, World } from "../run.ts";

const MAX_RETRY_AFTER_MS = 60_000;
const MAX_BACKOFF_MS = 30_000;
const RATE_LIMIT_GRACE_MS = 60_000;
const MAX_EXTRA_WAIT_MS = 1000;

/**
 * Plans the retries of one call to one model. The returned function takes each failure, and gives the time to wait
 * before the next attempt, or `undefined` if there should be none.
 */
export function createRetrySchedule(
  retry: Definition["retry"],
  world: Pick<World, "now" | "random">,
  hasOtherModels: boolean,
): (error: unknown) => number | undefined {
  const waitsOutRateLimits = retry.attemptsByDefault && !hasOtherModels;
  let attemptsUsed = 0;
  let rateLimits = 0;
  let firstRateLimitAt: number | undefined;

  function isFree({ status }: ModelError): boolean {
    if (status !== 429 || !waitsOutRateLimits) return false;
    firstRateLimitAt ??= world.now();
    return world.now() - firstRateLimitAt < RATE_LIMIT_GRACE_MS;
  }

  const backoff = (baseMs: number, failures: number) =>
    Math.min(MAX_BACKOFF_MS, baseMs * 2 ** (failures - 1)) * (0.75 + world.random() / 2);

  return (error) => {
    if (!(error instanceof ModelError) || error.kind !== "transient") return undefined;
    const { retryAfterMs } = error;
    const free = isFree(error);
    if (!free && ++attemptsUsed >= retry.attempts) return undefined;
    if (retryAfterMs) {
      if (retryAfterMs > MAX_RETRY_AFTER_MS) return undefined;
      // Calls that were refused together must not all come back together.
      return retryAfterMs + Math.min(MAX_EXTRA_WAIT_MS, retryAfterMs / 4) * world.random();
    }
    // Free attempts always back off, or a server that names no wait would be asked without pause for a minute.
    if (free) return backoff(Math.max(1, retry.baseDelayMs), ++rateLimits);
    return retryAfterMs ?? backoff(retry.baseDelayMs, attemptsUsed);
  };
}
