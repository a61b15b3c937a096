import type { ToolContext } from "../../core/context.ts";
import { isSignInRequired, SIGN_IN_MS } from "../../core/credentials.ts";
import { hasCode, messageOf } from "../../core/errors.ts";
import { canonicalJson, copyJson } from "../../core/json.ts";
import { MidCallQuestion } from "../../core/mid-call-question.ts";
import type { Effect, Tool, ToolResult } from "../../core/tool.ts";
import { closestName } from "../../lib/check.ts";
import { clip } from "../../lib/text.ts";
import type { OpenCall } from "../../session/control.ts";
import type { Target } from "../../session/facts.ts";
import { callFingerprint } from "../../session/fingerprint.ts";
import { MAY_HAVE_HAPPENED, writeFingerprint } from "../../session/stop.ts";
import { describeTool } from "../context/prepare-turn.ts";
import { validate } from "../schema/validate.ts";
import { isApproved } from "./approval.ts";
import { type Outcome, requestInput, resultOfValue, type ToolAttempt, WAIT } from "./attempt.ts";
import { authorize, effectOf } from "./authorize.ts";
import { goesToBackground, startInBackground, tooManyInBackground } from "./background.ts";
import { awaitedChildResult } from "./children.ts";
import { holdCall, MAX_HOLD_MS, takeHeldCall } from "./held-calls.ts";
import { errorResult, failurePrefix } from "./results.ts";
import { unknownArguments } from "./review-calls.ts";
import { TIMED_OUT, withTimeout } from "./timeout.ts";
import { recoverWrite, settleUnknownStep } from "./uncertain-writes.ts";

function askInMidCall(attempt: ToolAttempt, { name }: Target, { args, state, held }: MidCallQuestion): typeof WAIT {
  if (!held) return requestInput(attempt, "question", { name, args }, { midCall: { state } });
  holdCall(attempt.run.journal.control, attempt.call, held);
  return requestInput(attempt, "question", { name, args }, { midCall: { isHeld: true }, expiresMs: MAX_HOLD_MS });
}

/** Gives a held call its answer. Returns `undefined` if the call is not held here, or its tool is gone. */
function resumeHeldCall(attempt: ToolAttempt, tool: Tool | undefined, target: Target): Promise<Outcome> | undefined {
  const { run, call } = attempt;
  const answer = call.midCall?.answer;
  const held = answer && tool && takeHeldCall(run.journal.control, call);
  if (!held) return undefined;
  const resuming: Tool = { ...tool, run: (_, ctx) => held.resume(answer, ctx) };
  return runTool(attempt, resuming, target, target.args, call.started ?? "read").catch((error) => {
    held.abandon();
    throw error;
  });
}

function resultFromAnswer(
  attempt: ToolAttempt,
  { kind, answer, byUser = true }: NonNullable<OpenCall["settledBy"]>,
): ToolResult {
  if ("result" in answer) return resultOfValue(attempt, answer.result);
  const given = "reason" in answer ? answer.reason : undefined;
  attempt.denial = given ? { reason: given } : {};
  const reason = given ? ` Reason: ${given}` : "";
  if (kind === "question") return errorResult(`The user did not answer.${reason}`);
  if (kind === "authorization") return errorResult(`The user did not sign in, so this call was not made.${reason}`);
  if (kind !== "uncertain")
    return errorResult(`${byUser ? "The user denied this call." : "This call was denied."}${reason}`);
  attempt.doubt = writeFingerprint(attempt.call);
  return errorResult(`The outcome of this call is unknown, and it was not run again. ${MAY_HAVE_HAPPENED}${reason}`);
}

function refuseCall(attempt: ToolAttempt, result: ToolResult): ToolResult {
  attempt.refused = true;
  return result;
}

function unknownToolResult(name: string, tools: Map<string, Tool>): ToolResult {
  const names = [...tools.keys()];
  const nearestName = closestName(name, names);
  let hint = "There are no tools.";
  if (nearestName) hint = `Did you mean ${nearestName}?`;
  else if (names.length) hint = `The tools are: ${clip(names.join(", "), 1000)}`;
  return errorResult(`There is no tool named ${clip(name, 100)}. ${hint}`);
}

async function wrongArgumentsResult(tool: Tool, problems: string): Promise<ToolResult> {
  const schema = JSON.stringify((await describeTool(tool)).parameters);
  return errorResult(
    `${tool.name} was not run, because of its arguments: ${problems}\nIts schema: ${clip(schema, 8000)}`,
  );
}

/** The error of a call that would fail even if it were approved. */
async function precheckFailure({ run, ctx }: ToolAttempt, tool: Tool, args: unknown): Promise<ToolResult | undefined> {
  try {
    await tool.precheck?.(args, ctx);
    return undefined;
  } catch (error) {
    run.signal.throwIfAborted();
    return errorResult(failurePrefix(tool.name) + messageOf(error));
  }
}

const REPEATED_WRITE =
  "was not run again: this reply already holds the same call, whose result is above. If it should happen once more, ask again in your next reply.";

const SLOW_TOOL_MINUTES = 10;

function warnOfSlowTool({ run, ctx }: ToolAttempt, { name }: Tool): void {
  if (run.signal.aborted) return;
  run.services.logger.warn(
    { tool: name, userId: ctx.userId, sessionId: ctx.sessionId },
    `The tool ${name} has run for ${SLOW_TOOL_MINUTES} minutes, and its turn still holds a slot. If it hangs, interrupt the turn and give the tool a timeoutMs.`,
  );
}

async function runTool(
  attempt: ToolAttempt,
  tool: Tool,
  target: Target,
  args: unknown,
  declaredEffect: Effect,
): Promise<Outcome> {
  const { run, call } = attempt;
  // Running a workflow again repeats nothing, since its steps have effects of their own.
  const effect = tool.workflow ? "idempotent" : declaredEffect;
  if (effect !== "read" && !(tool.workflow && call.started)) {
    const isModelsCall =
      target.name === call.name &&
      (target.args === call.args || canonicalJson(target.args) === canonicalJson(call.args));
    run.journal.append({ type: "started", callId: call.id, effect, ...(!isModelsCall && { target }) });
    // An idempotent call is synced too: if a power cut lost its id, it would run again under another key.
    await run.journal.flush({ sync: true });
  }
  attempt.emitStart();
  attempt.finished = false;
  const slowTimer = setTimeout(warnOfSlowTool, SLOW_TOOL_MINUTES * 60_000, attempt, tool).unref();
  try {
    const code = (ctx: ToolContext) => tool.run!(args, ctx);
    const work = tool.workflow ? (ctx: ToolContext) => attempt.group.runWorkflow(attempt, ctx, code) : code;
    const returned = await withTimeout(attempt, tool, work);
    if (returned === WAIT) return WAIT;
    if (returned instanceof MidCallQuestion) return askInMidCall(attempt, target, returned);
    if (returned === TIMED_OUT) {
      if (effect === "write") attempt.doubt = writeFingerprint(call);
      return errorResult(
        `${tool.name} timed out after ${tool.timeoutMs} ms.${effect === "write" ? ` ${MAY_HAVE_HAPPENED}` : ""}`,
      );
    }
    attempt.finished = true;
    if (attempt.children.commit(returned)) return awaitedChildResult(run, call) ?? WAIT;
    return resultOfValue(attempt, returned);
  } catch (error) {
    run.signal.throwIfAborted();
    if (isSignInRequired(error) && !tool.workflow)
      return requestInput(attempt, "authorization", { name: target.name, args: error.args }, { expiresMs: SIGN_IN_MS });
    if (effect === "write" && hasCode(error, "outcome_unknown")) attempt.doubt = writeFingerprint(call);
    else attempt.finished = true;
    return errorResult(failurePrefix(tool.name) + messageOf(error));
  } finally {
    clearTimeout(slowTimer);
    attempt.children.discard();
  }
}

/** Validates, authorizes and runs the call that middleware passed on. Returns `WAIT` if it must wait. */
export async function executeToolCall(attempt: ToolAttempt, passed: Target): Promise<Outcome> {
  const { run, setup, call } = attempt;
  // A middleware may try again after a refusal.
  attempt.refused = false;
  attempt.denial = undefined;
  if (call.awaits) return awaitedChildResult(run, call) ?? WAIT;
  if (call.settledBy) return resultFromAnswer(attempt, call.settledBy);

  // What a person approved, or what started before a crash, is what runs, even if middleware passes something else.
  const target = call.bound && (call.approved || !attempt.finished) ? call.bound : passed;
  const tool = setup.tools.get(target.name);
  const resumed = resumeHeldCall(attempt, tool, target);
  if (resumed) return resumed;
  if (call.started === "write" && !call.mayRepeat && !attempt.finished) {
    const recovered = await recoverWrite(attempt, tool, target);
    if (recovered) return recovered;
  }
  if (!tool) return refuseCall(attempt, unknownToolResult(target.name, setup.tools));
  if (call.unreadable) return refuseCall(attempt, await wrongArgumentsResult(tool, call.unreadable));
  if (call.isRepeat) return refuseCall(attempt, errorResult(`${tool.name} ${REPEATED_WRITE}`));
  const unknown = tool.strict ? await unknownArguments(tool, call.args, target.args) : [];
  if (unknown.length) {
    const problems = `it has no argument named ${clip(unknown.join(" or "), 300)}`;
    return refuseCall(attempt, await wrongArgumentsResult(tool, problems));
  }
  const checked = await validate(tool.input, copyJson(target.args));
  if (!checked.ok) return refuseCall(attempt, await wrongArgumentsResult(tool, checked.problems));

  const decision = await authorize(run, tool, { id: call.id, ...target }, checked.value, attempt.ctx);
  if (decision.do === "deny") {
    attempt.denial = {};
    return refuseCall(attempt, errorResult(`${tool.name} was denied: ${decision.reason}`));
  }
  const effect = effectOf(tool, checked.value);
  const { doubts } = run.journal.control;
  const repeatsUncertainWrite =
    effect !== "read" &&
    !call.workflow &&
    doubts.length > 0 &&
    doubts.includes(callFingerprint(target.name, target.args));
  if (repeatsUncertainWrite && !call.mayRepeat)
    return requestInput(attempt, "uncertain", target, { by: decision.do === "ask" ? decision.by : undefined });
  if (goesToBackground(run, call, tool)) {
    if (attempt.askOnly) return WAIT;
    const tooMany = tooManyInBackground(attempt.ctx, tool);
    if (tooMany) return refuseCall(attempt, errorResult(tooMany));
    attempt.commitValues();
    startInBackground(attempt.children, call, tool);
    return awaitedChildResult(run, call) ?? WAIT;
  }
  if (decision.do === "ask" && !isApproved(run, call, decision)) {
    const failure = await precheckFailure(attempt, tool, checked.value);
    if (!failure) return requestInput(attempt, "approval", target, decision);
    // The earlier call that still waits may make this one possible, so it is checked again in its turn.
    return attempt.askOnly ? WAIT : failure;
  }
  if (attempt.askOnly) return WAIT;
  if (!tool.run) return requestInput(attempt, tool.question ? "question" : "external", target);
  const outcome = await runTool(attempt, tool, target, checked.value, effect);
  return call.step && attempt.doubt ? settleUnknownStep(attempt, tool, target) : outcome;
}
