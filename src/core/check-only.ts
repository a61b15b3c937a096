import type { SubmitOptions } from "./agent.ts";

/**
 * With these options, `submit` only checks the input against files' limits, quotas and guardrails, and stores nothing.
 * The protocols use it so that an edit which is refused rewinds nothing. It is kept beside the options because it is
 * not public.
 */
export const checkOnly = new WeakSet<SubmitOptions>();
