import { messageOf } from "../../core/errors.ts";
import type { StepContext, StepOptions } from "../../core/workflow.ts";
import { pause } from "../../lib/abort.ts";
import type { OpenCall } from "../../session/control.ts";
import { hasHook } from "../middleware.ts";
import { requestInput, WAIT } from "../tools/attempt.ts";
import { guardStep } from "./guard-step.ts";
import { completedStep, failedStep, type StepOutcome, type StepScope, workflowName } from "./step.ts";

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 10_000;

export interface StepFunction extends StepOptions {
  run(step: StepContext): unknown;
}

/** Belay's own code, and those with which sockets, `fetch` and axios give up waiting for an answer. */
const UNKNOWN_OUTCOME_CODES: unknown[] = [
  "outcome_unknown",
  "ETIMEDOUT",
  "ECONNABORTED",
  "UND_ERR_HEADERS_TIMEOUT",
  "UND_ERR_BODY_TIMEOUT",
];
const MAX_CAUSES = 8;

/** Clients wrap a time-out in errors of their own, so causes count too. */
function leavesOutcomeUnknown(error: unknown, depth = 0): boolean {
  if (!error || depth > MAX_CAUSES) return false;
  try {
    const { name, code, cause } = Object(error);
    return name === "TimeoutError" || UNKNOWN_OUTCOME_CODES.includes(code) || leavesOutcomeUnknown(cause, depth + 1);
  } catch {
    // Users' code can throw anything, such as an error whose getters throw.
    return false;
  }
}

/** What the step's `reconcile` says, or "unknown" if it has none or that throws. */
async function reconcile(
  { run }: StepScope,
  call: OpenCall,
  fn: StepFunction,
  context: StepContext,
): Promise<{ result: unknown } | "not done" | "unknown"> {
  if (!fn.reconcile) return "unknown";
  try {
    return (await fn.reconcile(context)) || "not done";
  } catch (error) {
    run.signal.throwIfAborted();
    run.services.logger.warn({ step: call.name }, `The step ${call.name} could not be reconciled: ${messageOf(error)}`);
    return "unknown";
  }
}

function hideSecretsInStep({ run: { secrets } }: StepScope, outcome: StepOutcome): StepOutcome {
  const { value, error } = outcome;
  if (error) return { ...outcome, error: { ...error, message: secrets.hide(error.message) } };
  return value === undefined ? outcome : { ...outcome, value: secrets.hideIn(value) };
}

/** Runs the function of a `flow.step`, and passes its outcome through `onToolResult`. */
export async function runStepFunction(
  scope: StepScope,
  call: OpenCall,
  fn: StepFunction,
): Promise<StepOutcome | typeof WAIT> {
  const outcome = await runOrRecover(scope, call, fn);
  if (outcome === WAIT) return outcome;
  const masked = hideSecretsInStep(scope, outcome);
  return hasHook(scope.run.definition.middleware, "onToolResult") ? guardStep(scope, call, masked) : masked;
}

/** After a crash, this treats the step as a tool of the same effect is treated. */
async function runOrRecover(scope: StepScope, call: OpenCall, fn: StepFunction): Promise<StepOutcome | typeof WAIT> {
  const { journal, signal, ctx } = scope.run;
  const { effect = "write", retries = 0 } = fn;
  const context: StepContext = { idempotencyKey: `${ctx.turnId}:${call.id}`, signal };
  const completed = (result: unknown): StepOutcome => ({
    ...completedStep(call.name, result),
    ...(effect !== "read" && { write: "done" }),
  });
  const askPerson = (): typeof WAIT =>
    requestInput({ run: scope.run, call }, "uncertain", { name: workflowName(scope), args: { step: call.name } });

  if (call.settledBy) {
    const { answer } = call.settledBy;
    if ("result" in answer) return completed(answer.result);
    const reason = "reason" in answer && answer.reason ? ` Reason: ${answer.reason}` : "";
    return { ...failedStep(`It was not run again.${reason}`), write: "unknown" };
  }
  if (call.started === "write" && !call.mayRepeat) {
    const found = await reconcile(scope, call, fn, context);
    if (found === "unknown") return askPerson();
    if (found !== "not done") return completed(found.result);
  }
  if (effect !== "read") {
    journal.append({ type: "started", callId: call.id, effect });
    await journal.flush({ sync: true });
  }

  for (let attempt = 0; ; attempt++) {
    signal.throwIfAborted();
    try {
      return completed(await fn.run(context));
    } catch (error) {
      signal.throwIfAborted();
      if (effect === "write" && leavesOutcomeUnknown(error)) {
        // The write may still be on its way, so "not done" is no reason to run it again.
        const found = await reconcile(scope, call, fn, context);
        return typeof found === "string" ? askPerson() : completed(found.result);
      }
      if (attempt >= retries) return failedStep(error);
    }
    await pause(Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** attempt), signal);
  }
}
