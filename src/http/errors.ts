import type { ApiErrorCode } from "../core/api.ts";
import { BelayError, type ErrorInfo } from "../core/errors.ts";
import type { Logger } from "../core/logger.ts";
import { pathText } from "../lib/check.ts";

/** The session API's codes, and those that only the protocols use. */
export type HttpErrorCode =
  | ApiErrorCode
  | "invalid_json"
  | "invalid_request"
  | "method_not_found"
  | "model_not_found"
  | "interrupted"
  | "slow_client";

/** The HTTP status of each error, on every route and in every protocol. */
const STATUS: Record<HttpErrorCode, number> = {
  invalid_input: 400,
  invalid_json: 400,
  invalid_request: 400,
  method_not_found: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  model_not_found: 404,
  method_not_allowed: 405,
  conflict: 409,
  interrupted: 409,
  // At request time it means that the agent is not set up for what was asked.
  invalid_config: 409,
  too_large: 413,
  rate_limited: 429,
  quota_exceeded: 429,
  internal: 500,
  slow_client: 500,
  turn_failed: 500,
  crash_loop: 500,
  sandbox_error: 500,
  store_error: 500,
  outcome_unknown: 500,
  model_error: 502,
  output_invalid: 502,
  closed: 503,
  store_unavailable: 503,
  auth_unavailable: 503,
};

/** A store's own message names its path or host, which is for the log and not for callers. */
const STORE_MESSAGES: Partial<Record<ApiErrorCode, string>> = {
  store_unavailable: "The server's database is out of reach. Try again shortly.",
  store_error: "The server's database cannot be used until its operator acts. The server's log has the cause.",
};

interface HttpErrorOptions {
  /** By default the usual status of the code. */
  status?: number;
  /** Such as `Retry-After` or `WWW-Authenticate`. */
  headers?: Record<string, string>;
  /** The field of the request that is wrong. */
  param?: string;
  cause?: unknown;
}

/** Why a request is not served. Its message is meant for the caller; `error-formats.ts` writes it for each protocol. */
export class HttpError extends Error {
  readonly code: HttpErrorCode;
  readonly status: number;
  readonly headers: Record<string, string>;
  readonly param: string | undefined;

  constructor(code: HttpErrorCode, message: string, options: HttpErrorOptions = {}) {
    super(message, { cause: options.cause });
    this.code = code;
    this.status = options.status ?? STATUS[code] ?? 500;
    this.headers = { ...(this.status === 503 && { "retry-after": "1" }), ...options.headers };
    this.param = options.param;
  }

  toJSON(): { code: HttpErrorCode; message: string } {
    return { code: this.code, message: this.message };
  }
}

export function fromErrorInfo({ code, message }: ErrorInfo, options?: HttpErrorOptions): HttpError {
  return new HttpError(code, STORE_MESSAGES[code] ?? message, options);
}

/** What the caller may be told of any error. When that hides the cause, `logger` gets the cause. */
export function toHttpError(error: unknown, logger?: Logger): HttpError {
  if (error instanceof HttpError) return error;
  const isOurs = error instanceof BelayError;
  if (!isOurs || STORE_MESSAGES[error.code]) logger?.error({ err: error }, "request failed");
  if (!isOurs) return new HttpError("internal", "The server failed. Its log has the cause.", { cause: error });
  const path = error.problems?.[0]?.path;
  return fromErrorInfo(error, { param: path && pathText(path), cause: error });
}

export const shuttingDown = (): HttpError => new HttpError("closed", "The server is shutting down. Try again shortly.");
