import type { ApiErrorCode } from "../core/api.ts";
import { BelayError } from "../core/errors.ts";

const STATUS: Record<ApiErrorCode, number> = {
  invalid_input: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  method_not_allowed: 405,
  conflict: 409,
  // At request time it means that the agent is not set up for what was asked.
  invalid_config: 409,
  too_large: 413,
  rate_limited: 429,
  internal: 500,
  turn_failed: 500,
  crash_loop: 500,
  sandbox_error: 500,
  store_error: 500,
  model_error: 502,
  output_invalid: 502,
  closed: 503,
  store_unavailable: 503,
  auth_unavailable: 503,
};

/** An error whose message is meant for the caller. */
export class Refusal extends Error {
  readonly code: ApiErrorCode;
  readonly status: number;
  readonly headers: Record<string, string>;

  constructor(
    code: ApiErrorCode,
    message: string,
    more: { status?: number; headers?: Record<string, string>; cause?: unknown } = {},
  ) {
    super(message, { cause: more.cause });
    this.code = code;
    this.status = more.status ?? STATUS[code] ?? 500;
    this.headers = { ...(this.status === 503 && { "retry-after": "1" }), ...more.headers };
  }
}

/** A store's own message names its path or host, which is for the log and not for callers. */
const STORE_MESSAGES: Partial<Record<ApiErrorCode, string>> = {
  store_unavailable: "The server's database is out of reach. Try again shortly.",
  store_error: "The server's database cannot be used until its operator acts. The server's log has the cause.",
};

export function refusalOf(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof BelayError) {
    return new Refusal(error.code, STORE_MESSAGES[error.code] ?? error.message, { cause: error });
  }
  return new Refusal("internal", "The server failed. Its log has the cause.", { cause: error });
}

export function errorResponse({ code, message, status, headers }: Refusal): Response {
  return Response.json({ error: { code, message } }, { status, headers });
}

export const shuttingDown = (): Refusal => new Refusal("closed", "The server is shutting down. Try again shortly.");
