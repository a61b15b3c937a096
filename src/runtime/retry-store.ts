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
  /** For how long the request is tried. */
  forMs?: number;
}

/** Sends a request to the store again while that is unavailable. The request must be safe to repeat. */
export async function retryStore<T>(request: () => Promise<T>, limits: RetryLimits): Promise<T> {
  const { now, closed, signal, forMs = RETRY_MS } = limits;
  const giveUpAt = now() + forMs;
  for (let delay = 50; ; delay = Math.min(delay * 2, 1000)) {
    try {
      return await request();
    } catch (error) {
      if (!hasCode(error, "store_unavailable") || now() >= giveUpAt || closed.aborted) throw error;
      await pause(delay, signal);
    }
  }
}
