import type { ApiErrorCode } from "../core/api.ts";
import { messageOf } from "../core/errors.ts";

/**
 * An error from the server. If the server gave no answer, `code` is `unreachable`.
 *
 * @example
 * if (error instanceof ApiError && error.code === "quota_exceeded") showUpgradePage();
 */
export class ApiError extends Error {
  override readonly name = "ApiError";
  readonly code: ApiErrorCode | "unreachable";
  readonly status: number;
  readonly retryAfterMs: number | undefined;

  constructor(
    code: ApiError["code"],
    message: string,
    more: { status?: number; retryAfterMs?: number; cause?: unknown } = {},
  ) {
    super(message, { cause: more.cause });
    this.code = code;
    this.status = more.status ?? 0;
    this.retryAfterMs = more.retryAfterMs;
  }
}

export const unreachable = (cause: unknown): ApiError =>
  new ApiError("unreachable", `The server cannot be reached: ${messageOf(cause)}`, { cause });

export async function errorOf(response: Response): Promise<ApiError> {
  const { status } = response;
  const { error } = ((await response.json().catch(() => undefined)) ?? {}) as { error?: Partial<ApiError> };
  const retryAfterMs = Number(response.headers.get("retry-after")) * 1000 || undefined;
  if (typeof error?.code === "string") return new ApiError(error.code, String(error.message), { status, retryAfterMs });
  // The body is not in Belay's error format, so a proxy sent it.
  const known: Record<number, ApiErrorCode> = {
    401: "unauthorized",
    404: "not_found",
    413: "too_large",
    429: "rate_limited",
  };
  const code = known[status] ?? (status >= 500 ? "unreachable" : "invalid_input");
  return new ApiError(code, `Something other than a Belay server answered with ${status}.`, { status, retryAfterMs });
}
