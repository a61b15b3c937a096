import { unlessAborted } from "../../kit.ts";

const RENEW_EARLY_MS = 5 * 60_000;
const FETCH_TIMEOUT_MS = 15_000;

export interface AccessToken {
  value: string;
  lifetimeSeconds: number;
}

/** Makes `call` with a token. If `isRefused` says so of its result, makes it once more with a new token. */
export type WithToken = <T>(
  signal: AbortSignal,
  call: (token: string) => Promise<T>,
  isRefused: (result: T) => boolean,
) => Promise<T>;

/** Keeps a token until shortly before it lapses. Calls that need a new one at the same time share one request. */
export function cacheAccessToken(fetchToken: (signal: AbortSignal) => Promise<AccessToken>): WithToken {
  let cached: { value: string; renewAt: number } | undefined;
  let pending: Promise<string> | undefined;

  async function renew(): Promise<string> {
    const { value, lifetimeSeconds } = await fetchToken(AbortSignal.timeout(FETCH_TIMEOUT_MS));
    cached = { value, renewAt: Date.now() + lifetimeSeconds * 1000 - RENEW_EARLY_MS };
    return value;
  }

  async function current(signal: AbortSignal): Promise<string> {
    if (cached && Date.now() < cached.renewAt) return cached.value;
    pending ??= renew().finally(() => {
      pending = undefined;
    });
    return unlessAborted(signal, pending);
  }

  return async (signal, call, isRefused) => {
    const token = await current(signal);
    const result = await call(token);
    if (!isRefused(result)) return result;
    if (cached?.value === token) cached = undefined;
    return call(await current(signal));
  };
}
