import { LRUCache } from "lru-cache";
import { HttpError } from "../http/errors.ts";

const MOST_USERS = 100_000;

export function tooMany(what: string, setting: string, seconds = 1): HttpError {
  const message = `You are over the limit of ${what} (server.limits.${setting}). Try again in ${seconds} s.`;
  return new HttpError("rate_limited", message, { headers: { "retry-after": String(seconds) } });
}

/** A token bucket per user, which holds a minute's worth. The function it gives throws when the bucket is empty. */
export function rateLimit(perMinute: number, now: () => number = () => performance.now()): (user: string) => void {
  if (perMinute === Infinity) return () => {};
  const buckets = new LRUCache<string, { left: number; at: number }>({ maxSize: MOST_USERS, sizeCalculation: () => 1 });
  const perMs = perMinute / 60_000;

  return (user) => {
    const at = now();
    const last = buckets.get(user);
    const left = last ? Math.min(perMinute, last.left + (at - last.at) * perMs) : perMinute;
    if (left < 1) {
      throw tooMany(`${perMinute} requests a minute`, "requestsPerMinute", Math.ceil((1 - left) / perMs / 1000));
    }
    buckets.set(user, { left: left - 1, at });
  };
}

export interface Counts {
  of(user: string): number;
  add(user: string, change: number): void;
}

/** A number per user, which takes no room at zero. */
export function counts(): Counts {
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

/** The function it gives takes one of the user's places or throws, and gives the way to free it. */
export function streamLimit(most: number): (user: string) => () => void {
  const open = counts();
  return (user) => {
    if (open.of(user) >= most) throw tooMany(`${most} open streams and waits`, "streams");
    open.add(user, 1);
    return () => open.add(user, -1);
  };
}
