import { textOf } from "../../core/message.ts";
import type { OpenCall } from "../../session/control.ts";
import { requestInput, WAIT } from "../tools/attempt.ts";
import { callThroughMiddleware } from "../tools/process-call.ts";
import { fromContent } from "../tools/results.ts";
import { completedStep, failedStep, type StepOutcome, type StepScope } from "./step.ts";

/** Runs a `flow.call`, in the same way as a call of the model. */
export async function callTool(scope: StepScope, call: OpenCall): Promise<StepOutcome | typeof WAIT> {
  const { result, wholeContent, waits, doubt, attempt, succeeded, end } = await callThroughMiddleware(scope, call);
  scope.run.signal.throwIfAborted();
  end();
  if (waits) return WAIT;

  const failure = () => failedStep(textOf(result.content));
  if (doubt && call.settledBy) return { ...failure(), write: "unknown" };
  if (doubt) return requestInput(attempt, "uncertain", call.bound ?? call);

  const tool = scope.setup.tools.get((call.bound ?? call).name);
  const changesThings = tool?.run
    ? call.started !== undefined && !tool.workflow
    : !tool?.question && tool?.effect !== "read";
  return {
    ...(result.isError ? failure() : completedStep(call.name, fromContent(wholeContent, attempt.isJson))),
    ...(succeeded && changesThings && { write: "done" }),
  };
}
