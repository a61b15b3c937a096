import { messageOf } from "../../core/errors.ts";
import type { ToolResult } from "../../core/tool.ts";
import { runGuardrails } from "../guardrails.ts";
import type { ToolAttempt } from "./attempt.ts";
import { errorResult, toContent } from "./results.ts";

function isJsonText(content: ToolResult["content"]): boolean {
  try {
    JSON.parse(content as string);
    return true;
  } catch {
    return false;
  }
}

/** Passes a tool's result through `onToolResult`. A refused result is replaced by an error for the model. */
export async function guardResult(attempt: ToolAttempt, result: ToolResult): Promise<ToolResult> {
  const { run, ctx, call } = attempt;
  try {
    const { content, isError } = await runGuardrails(run.definition.middleware, "onToolResult", { ...result }, ctx);
    const guarded = { content: toContent(content), ...(isError && { isError }) };
    if (attempt.isJson && guarded.content !== result.content) attempt.isJson = isJsonText(guarded.content);
    return guarded;
  } catch (error) {
    const outcome = result.isError ? "failed" : "ran";
    return errorResult(`${call.name} ${outcome}, and its result is withheld. ${messageOf(error)}`);
  }
}
