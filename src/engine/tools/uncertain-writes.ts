import { messageOf } from "../../core/errors.ts";
import { copyJson } from "../../core/json.ts";
import type { Tool, ToolResult } from "../../core/tool.ts";
import type { Target } from "../../session/facts.ts";
import { validate } from "../schema/validate.ts";
import { type Outcome, requestInput, resultOfValue, type ToolAttempt } from "./attempt.ts";
import { TIMED_OUT, withTimeout } from "./timeout.ts";

/** What the tool's `reconcile` says of a write, or "unknown" if it has none or that fails. */
async function reconcileWrite(
  attempt: ToolAttempt,
  tool: Tool | undefined,
  target: Target,
): Promise<ToolResult | "not done" | "unknown"> {
  if (!tool?.reconcile) return "unknown";
  try {
    const checked = await validate(tool.input, copyJson(target.args));
    if (!checked.ok) return "unknown";
    const found = await withTimeout(attempt, tool, (ctx) => tool.reconcile!(checked.value, ctx));
    if (found === TIMED_OUT) return "unknown";
    return found ? resultOfValue(attempt, found.result) : "not done";
  } catch (error) {
    attempt.run.signal.throwIfAborted();
    attempt.run.services.logger.warn({ tool: tool.name }, `${tool.name} could not be reconciled: ${messageOf(error)}`);
    return "unknown";
  }
}

/**
 * Handles a write whose start was logged but whose result was not. Asks the tool's `reconcile`, or else a person.
 * Returns `undefined` if the write did not happen.
 */
export async function recoverWrite(
  attempt: ToolAttempt,
  tool: Tool | undefined,
  target: Target,
): Promise<Outcome | undefined> {
  const found = attempt.doubt ? "unknown" : await reconcileWrite(attempt, tool, target);
  if (found === "unknown") return requestInput(attempt, "uncertain", target);
  return found === "not done" ? undefined : found;
}

/**
 * Handles a workflow's write that timed out or lost its answer. Code must not catch that and go on. The write may still
 * be on its way, so "not done" is no reason to run it again.
 */
export async function settleUnknownStep(attempt: ToolAttempt, tool: Tool, target: Target): Promise<Outcome> {
  const found = await reconcileWrite(attempt, tool, target);
  if (typeof found === "string") return requestInput(attempt, "uncertain", target);
  attempt.doubt = undefined;
  attempt.finished = true;
  return found;
}
