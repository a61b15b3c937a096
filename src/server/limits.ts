import { LRUCache } from "lru-cache";
import { HttpError } from "../http/errors.ts";

const MAX_USERS = 100_000;

export function rateLimitError(what: string, setting: string, seconds = 1): HttpError {
  const message = `You are over the limit of ${what} (server.limits.${setting}). Try again in ${seconds} s.`;
  return new HttpError("rate_limited", message, { headers: { "retry-after": String(seconds) } });
}

/** A token bucket per user that holds one minute of requests. The returned function throws 429 when it is empty. */
export function rateLimit(perMinute: number, now: () => number = () => performance.now()): (user: string) => void {
  if (perMinute === Infinity) return () => {};
  const buckets = new LRUCache<string, { left: number; at: number }>({ maxSize: MAX_USERS, sizeCalculation: () => 1 });
  const perMs = perMinute / 60_000;

  return (user) => {
    const at = now();
    const last = buckets.get(user);
    const left = last ? Math.min(perMinute, last.left + (at - last.at) * perMs) : perMinute;
    if (left < 1) {
      throw rateLimitError(`${perMinute} requests a minute`, "requestsPerMinute", Math.ceil((1 - left) / perMs / 1000));
    }
    buckets.set(user, { left: left - 1, at });
  };
}

export interface Counters {
  of(user: string): number;
  add(user: string, change: number): void;
}

/** A counter per user. Users at zero take no memory. */
export function createCounters(): Counters {
  const byUser = new Map<string, number>();
  const of = (user: string) => byUser.get(user) ?? 0;
  return {
    of,
    add(user, change) {
      const sum = of(user) + change;
      if (sum > 0) byUser.set(user, sum);
      else byUser.delete(user);
    },
  };
}

/** The returned function counts one open stream, or throws 429. It returns a function that releases the stream. */
export function createStreamLimit(limit: number): (user: string) => () => void {
  const open = createCounters();
  return (user) => {
    if (open.of(user) >= limit) throw rateLimitError(`${limit} open streams and waits`, "streams");
    open.add(user, 1);
    return () => open.add(user, -1);
  };
}
