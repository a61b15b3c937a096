import type { ApiErrorCode } from "../core/api.ts";

/** The HTTP status of each error, on every route and in every protocol. */
export const STATUS: Record<ApiErrorCode, number> = {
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
  outcome_unknown: 500,
  model_error: 502,
  output_invalid: 502,
  closed: 503,
  store_unavailable: 503,
  auth_unavailable: 503,
};

/** A store's own message names its path or host, which is for the log and not for callers. */
export const STORE_MESSAGES: Partial<Record<ApiErrorCode, string>> = {
  store_unavailable: "The server's database is out of reach. Try again shortly.",
  store_error: "The server's database cannot be used until its operator acts. The server's log has the cause.",
};
