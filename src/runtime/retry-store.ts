import { hasCode } from "../core/errors.ts";
import { pause } from "../lib/abort.ts";

/** How long a request is tried again while the store is unavailable, as during a database's restart. */
const RETRY_MS = 30_000;

export interface RetryLimits {
  now(): number;
  /** Once it is aborted, the next failure is the last. */
  closed: AbortSignal;
  /** Ends the wait at once, with its reason. */
  signal: AbortSignal;
}

/** Sends a request to the store again while that is unavailable. The request must be safe to repeat. */
export async function retryStore<T>(request: () => Promise<T>, { now, closed, signal }: RetryLimits): Promise<T> {
  const giveUpAt = now() + RETRY_MS;
  for (let delay = 50; ; delay = Math.min(delay * 2, 1000)) {
    try {
      return await request();
    } catch (error) {
      if (!hasCode(error, "store_unavailable") || now() >= giveUpAt || closed.aborted) throw error;
      await pause(delay, signal);
    }
  }
}
