export type ErrorCode =
  | "invalid_config"
  | "invalid_input"
  | "model_error"
  | "output_invalid"
  | "not_found"
  | "closed"
  /** Someone else changed it first, or it exists already. */
  | "conflict"
  | "forbidden"
  /** The user's or the tenant's `quota` is used up. */
  | "quota_exceeded"
  /** The store cannot be used until a person acts: full, read-only, corrupt or of a newer format. */
  | "store_error"
  /** The store is locked or out of reach; trying again may work. */
  | "store_unavailable"
  | "sandbox_error"
  /** For a tool to throw when its write may or may not have happened, as after a lost connection. */
  | "outcome_unknown"
  /** The turn's process died again and again. */
  | "crash_loop"
  /** A middleware, plugin or option function threw. */
  | "turn_failed";

/** One wrong option or field, at a path such as `["retry", "attempts"]`. */
export interface Problem {
  path: (string | number)[];
  message: string;
}

/**
 * Every error that Belay throws. Branch on `code`: the message is for people.
 *
 * @example
 * if (error instanceof BelayError && error.code === "not_found") return undefined;
 */
export class BelayError extends Error {
  override readonly name = "BelayError";
  readonly code: ErrorCode;
  /** Every fault found, when options or input were checked. */
  readonly problems?: Problem[];

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown; problems?: Problem[] }) {
    super(message, options);
    this.code = code;
    if (options?.problems) this.problems = options.problems;
  }
}

/** An error as events and the log carry it. */
export interface ErrorInfo {
  code: ErrorCode;
  message: string;
}

/**
 * Whether `error` is a `BelayError` with this code.
 *
 * @example
 * if (hasCode(error, "conflict")) return retry();
 */
export function hasCode(error: unknown, code: ErrorCode): error is BelayError {
  try {
    return error instanceof BelayError && error.code === code;
  } catch {
    // Users' code can throw anything, such as a revoked proxy.
    return false;
  }
}

/**
 * The message of anything that was thrown. It never throws itself, even if a getter or `toString` does.
 *
 * @example
 * logger.warn({}, `The sync failed: ${errorMessage(error)}`); // its name in the kit
 */
export function messageOf(error: unknown): string {
  try {
    if (error instanceof Error) return String(error.message || error.name);
    if (typeof error !== "object" || error === null) return String(error);
    return JSON.stringify(error) ?? String(error);
  } catch {
    return "an error that cannot be printed";
  }
}
