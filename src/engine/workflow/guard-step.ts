import { textOf } from "../../core/message.ts";
import type { OpenCall } from "../../session/control.ts";
import { guardResult } from "../tools/guard-result.ts";
import { createAttempt } from "../tools/process-call.ts";
import { errorResult, fromContent, toContent } from "../tools/results.ts";
import { completedStep, type StepOutcome, type StepScope } from "./step.ts";

/** Passes a step's value or error through `onToolResult` before it is stored, as if a tool had given it. */
export async function guardStep(scope: StepScope, call: OpenCall, outcome: StepOutcome): Promise<StepOutcome> {
  const { value, error, write } = outcome;
  if (value === undefined && !error) return outcome;
  const { attempt, end } = createAttempt(scope, call, false);
  attempt.isJson = !error && typeof value !== "string";
  const given = error ? errorResult(error.message) : { content: toContent(value) };
  const { content, isError } = await guardResult(attempt, given);
  end();
  const guarded: StepOutcome = isError
    ? { status: "failed", error: { ...error, message: textOf(content) } }
    : completedStep(call.name, fromContent(content, attempt.isJson));
  return { ...guarded, ...(write && { write }) };
}
