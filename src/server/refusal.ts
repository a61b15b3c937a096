import type { ApiErrorCode } from "../core/api.ts";
import { BelayError } from "../core/errors.ts";
import { STATUS, STORE_MESSAGES } from "../http/statuses.ts";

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
