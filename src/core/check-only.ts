import type { Session, SubmitOptions } from "./agent.ts";
import type { InputWithFiles } from "./message.ts";

/**
 * With these options, `submit` only checks the input against files' limits, quotas and guardrails, and stores nothing.
 * It is kept beside the options because it is not public.
 */
export const checkOnly = new WeakSet<SubmitOptions>();

/** Throws if a turn with this input would be refused. An edit calls it first, so that a refusal rewinds nothing. */
export async function checkInput(session: Session, input: InputWithFiles, given: SubmitOptions = {}): Promise<void> {
  const options = { ...given };
  checkOnly.add(options);
  await session.submit(input, options);
}
