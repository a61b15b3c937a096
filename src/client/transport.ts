import { pause } from "../lib/abort.ts";
import { ApiError, errorOf, unreachable } from "./api-error.ts";

export interface ClientOptions {
  /** The server's address, with any prefix before `/v1`. In a browser it may be relative. */
  url: string;
  /** An API key or a JWT; a function is asked before each request, so it can refresh one. */
  token?: string | (() => string | undefined | Promise<string | undefined>);
  /** The user that a trusted key acts for. */
  userId?: string;
  headers?: Record<string, string>;
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** For a request that is safe to repeat. Event streams and waits go on trying until their signal aborts. */
  retry?: { attempts?: number; baseDelayMs?: number; maxDelayMs?: number };
  /** How long an event stream may be silent, heartbeats included, before it is opened again. Default 45,000. */
  idleTimeoutMs?: number;
}

export interface RequestOptions {
  method?: string;
  query?: Record<string, string | number | boolean | undefined>;
  headers?: Record<string, string>;
  json?: unknown;
  bytes?: RequestInit["body"];
  signal?: AbortSignal;
  /**
   * `"safe"` retries even if the request may have been carried out, and is the default for GET. `"always"` never gives
   * up.
   */
  repeat?: "safe" | "always";
}

export interface Transport {
  /** Makes one attempt. Throws unless the response is successful. */
  open(path: string, request: RequestOptions): Promise<Response>;
  send<T>(path: string, request: RequestOptions, read: (response: Response) => Promise<T>): Promise<T>;
  json<T>(path: string, request?: RequestOptions): Promise<T>;
  /** Waits before another attempt, or throws `error` if it is not temporary. */
  backOff(error: unknown, failures: number, signal: AbortSignal | undefined): Promise<void>;
}

const TEMPORARY_CODES = ["unreachable", "closed", "store_unavailable", "auth_unavailable", "rate_limited"];
/** Errors that prove that the server did nothing, so any request may be retried. */
const NOTHING_DONE_CODES = ["closed", "auth_unavailable", "rate_limited"];

/** A header holds bytes, and the server reads them as UTF-8. */
const asHeader = (text: string) => String.fromCharCode(...new TextEncoder().encode(text));

export function createTransport(options: ClientOptions): Transport {
  const base = options.url.replace(/\/+$/, "");
  const { attempts = 6, baseDelayMs = 250, maxDelayMs = 5000 } = options.retry ?? {};

  async function open(
    path: string,
    { method, query = {}, json, bytes, signal, ...request }: RequestOptions,
  ): Promise<Response> {
    const token = typeof options.token === "function" ? await options.token() : options.token;
    if (token && /[^\x21-\x7e]/.test(token.trim())) {
      throw new ApiError("unauthorized", "The token has a character that no key or token has.");
    }
    const headers = {
      ...options.headers,
      ...(token && { authorization: `Bearer ${token.trim()}` }),
      ...(options.userId !== undefined && { "x-user-id": asHeader(options.userId) }),
      ...(json !== undefined && { "content-type": "application/json" }),
      ...request.headers,
    };
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const search = given.map(([name, value]) => `${name}=${encodeURIComponent(value!)}`).join("&");
    const init = { method, headers, body: json === undefined ? bytes : JSON.stringify(json), signal };
    const response = await (options.fetch ?? fetch)(base + path + (search && `?${search}`), init).catch((error) => {
      throw unreachable(error);
    });
    if (!response.ok) throw await errorOf(response);
    return response;
  }

  async function backOff(error: unknown, failures: number, signal: AbortSignal | undefined): Promise<void> {
    signal?.throwIfAborted();
    if (!(error instanceof ApiError) || !TEMPORARY_CODES.includes(error.code)) throw error;
    // Jitter, so that a restarted server is not hit by all its clients at once.
    const backoff = Math.min(maxDelayMs, baseDelayMs * 2 ** (failures - 1)) * (0.5 + Math.random() / 2);
    const ms = error.code === "rate_limited" ? Math.max(backoff, error.retryAfterMs ?? 0) : backoff;
    await pause(ms, signal ?? new AbortController().signal);
  }

  async function send<T>(path: string, request: RequestOptions, read: (response: Response) => Promise<T>): Promise<T> {
    const { repeat = request.method ? undefined : "safe", signal } = request;
    for (let failures = 1; ; failures++) {
      try {
        return await read(await open(path, request)).catch((error) => {
          throw error instanceof ApiError ? error : unreachable(error);
        });
      } catch (error) {
        signal?.throwIfAborted();
        const nothingDone = error instanceof ApiError && NOTHING_DONE_CODES.includes(error.code);
        const mayRetry = repeat === "always" || (failures < attempts && (repeat === "safe" || nothingDone));
        if (!mayRetry) throw error;
        await backOff(error, failures, signal);
      }
    }
  }

  return {
    open,
    send,
    backOff,
    json: <T>(path: string, request: RequestOptions = {}) =>
      send(path, request, (response) => response.json() as Promise<T>),
  };
}

/** One segment of a URL's path. */
export function segment(name: string): string {
  if (/^\.{0,2}$/.test(name))
    throw new ApiError("invalid_input", `"${name}" cannot be part of a URL. Use another name.`);
  return encodeURIComponent(name);
}
