import type { ToolContext } from "../../core/context.ts";
import { hasCode, messageOf } from "../../core/errors.ts";
import { canonicalJson, copyJson } from "../../core/json.ts";
import type { InputRequest } from "../../core/permissions.ts";
import type { Effect, Tool, ToolResult } from "../../core/tool.ts";
import { linkedController, unlessAborted } from "../../lib/abort.ts";
import { nearest } from "../../lib/check.ts";
import { clip } from "../../lib/text.ts";
import type { OpenCall } from "../../session/control.ts";
import type { Target } from "../../session/facts.ts";
import { callFingerprint } from "../../session/fingerprint.ts";
import { MAY_HAVE_HAPPENED, unknownOutcomeText } from "../../session/stop.ts";
import { describeTool, type Setup } from "../context/prepare-turn.ts";
import type { Run } from "../run.ts";
import { validate } from "../schema/validate.ts";
import { authorize, effectOf } from "./authorize.ts";
import { type CallChildren, childOutcome } from "./children.ts";
import { failed, toContent } from "./results.ts";

/** One go at a call, from inside all middleware. */
export interface Attempt {
  run: Run;
  setup: Setup;
  call: OpenCall;
  ctx: ToolContext;
  children: CallChildren;
  /** An earlier call still waits, so this one may ask for approval but not run. */
  askOnly: boolean;
  announce(): void;
  /** The tool has run to its end in this process, so a middleware that runs it again knows what it does. */
  finished?: boolean;
  doubt?: string;
}

export const WAIT = Symbol("wait");
type Outcome = ToolResult | typeof WAIT;

function ask({ run, call }: Attempt, kind: InputRequest["kind"], { name, args }: Target, subject?: string): Outcome {
  const request = { id: call.asks ? `${call.id}-${call.asks + 1}` : call.id, kind, tool: name, args };
  run.journal.append({ type: "asked", callId: call.id, request, subject });
  return WAIT;
}

function answeredResult(attempt: Attempt, { kind, answer }: NonNullable<OpenCall["settledBy"]>): ToolResult {
  if ("result" in answer) return { content: toContent(answer.result) };
  const reason = "reason" in answer && answer.reason ? ` Reason: ${answer.reason}` : "";
  if (kind !== "uncertain")
    return failed(`${kind === "question" ? "The user did not answer." : "The user denied this call."}${reason}`);
  attempt.doubt = unknownOutcomeText(attempt.call);
  return failed(`The outcome of this call is unknown, and it was not run again. ${MAY_HAVE_HAPPENED}${reason}`);
}

function unknownTool(name: string, tools: Map<string, Tool>): ToolResult {
  const names = [...tools.keys()];
  const near = nearest(name, names);
  const hint = near
    ? `Did you mean ${near}?`
    : names.length
      ? `The tools are: ${clip(names.join(", "), 1000)}`
      : "There are no tools.";
  return failed(`There is no tool named ${clip(name, 100)}. ${hint}`);
}

async function wrongArguments(tool: Tool, problems: string): Promise<ToolResult> {
  const schema = JSON.stringify((await describeTool(tool)).parameters);
  return failed(`${tool.name} was not run, because of its arguments: ${problems}\nIts schema: ${clip(schema, 8000)}`);
}

const TIMED_OUT = Symbol("timed out");

/** Neither a time-out nor an abort waits for a tool that ignores its signal. */
async function withinTime<T>(
  { run, ctx }: Attempt,
  tool: Tool,
  work: (ctx: ToolContext) => T,
): Promise<Awaited<T> | typeof TIMED_OUT> {
  run.signal.throwIfAborted();
  if (tool.timeoutMs === undefined) return await work(ctx);
  const { controller, unlink } = linkedController(run.signal);
  const timer = setTimeout(
    () => controller.abort(new DOMException("The tool timed out.", "TimeoutError")),
    tool.timeoutMs,
  );
  const signal = { value: controller.signal, enumerable: true };
  try {
    const timed = Object.create(run.ctx, { ...Object.getOwnPropertyDescriptors(ctx), signal });
    return await unlessAborted(controller.signal, work(timed) as Awaited<T>);
  } catch (error) {
    if (controller.signal.aborted && !run.signal.aborted) return TIMED_OUT;
    throw error;
  } finally {
    clearTimeout(timer);
    unlink();
  }
}

/** A write had started, and its end was never logged. `undefined` means that it did not happen. */
async function recoverWrite(attempt: Attempt, tool: Tool | undefined, target: Target): Promise<Outcome | undefined> {
  if (tool?.reconcile && !attempt.doubt) {
    try {
      const checked = await validate(tool.input, copyJson(target.args));
      const found = checked.ok
        ? await withinTime(attempt, tool, (ctx) => tool.reconcile!(checked.value, ctx))
        : TIMED_OUT;
      if (found !== TIMED_OUT) return found ? { content: toContent(found.result) } : undefined;
    } catch (error) {
      attempt.run.signal.throwIfAborted();
      attempt.run.services.logger.warn(
        { tool: tool.name },
        `${tool.name} could not be reconciled: ${messageOf(error)}`,
      );
    }
  }
  return ask(attempt, "uncertain", target);
}

async function execute(attempt: Attempt, tool: Tool, target: Target, args: unknown, effect: Effect): Promise<Outcome> {
  const { run, call } = attempt;
  if (effect !== "read") {
    const same =
      target.name === call.name &&
      (target.args === call.args || canonicalJson(target.args) === canonicalJson(call.args));
    run.journal.append({ type: "started", callId: call.id, effect, ...(!same && { target }) });
    // An idempotent call too: if a power cut took its id, it would run again under another key.
    await run.journal.flush({ sync: true });
  }
  attempt.announce();
  attempt.finished = false;
  try {
    const returned = await withinTime(attempt, tool, (ctx) => tool.run!(args, ctx));
    if (returned === TIMED_OUT) {
      if (effect === "write") attempt.doubt = unknownOutcomeText(call);
      return failed(
        `${tool.name} timed out after ${tool.timeoutMs} ms.${effect === "write" ? ` ${MAY_HAVE_HAPPENED}` : ""}`,
      );
    }
    attempt.finished = true;
    if (attempt.children.commit(returned)) return childOutcome(run, call) ?? WAIT;
    return { content: toContent(returned) };
  } catch (error) {
    run.signal.throwIfAborted();
    if (effect === "write" && hasCode(error, "outcome_unknown")) attempt.doubt = unknownOutcomeText(call);
    else attempt.finished = true;
    return failed(`${tool.name} failed: ${messageOf(error)}`);
  } finally {
    attempt.children.discard();
  }
}

/** Validates, authorizes and runs what middleware passed on, or finds out why the call must wait. */
export async function perform(attempt: Attempt, passed: Target): Promise<Outcome> {
  const { run, setup, call } = attempt;
  if (call.awaits) return childOutcome(run, call) ?? WAIT;
  if (call.settledBy) return answeredResult(attempt, call.settledBy);

  // What a person approved, or what had started before a crash, is what runs, whatever middleware says this time.
  const target = call.bound && (call.approved || !attempt.finished) ? call.bound : passed;
  const tool = setup.tools.get(target.name);
  if (call.started === "write" && !call.mayRepeat && !attempt.finished) {
    const recovered = await recoverWrite(attempt, tool, target);
    if (recovered) return recovered;
  }
  if (!tool) return unknownTool(target.name, setup.tools);
  if (call.unreadable) return wrongArguments(tool, call.unreadable);
  const checked = await validate(tool.input, copyJson(target.args));
  if (!checked.ok) return wrongArguments(tool, checked.problems);

  const verdict = await authorize(run, tool, { id: call.id, ...target }, checked.value, attempt.ctx);
  if (verdict.do === "deny") return failed(`${tool.name} was denied: ${verdict.reason}`);
  const effect = effectOf(tool, checked.value);
  const { doubts } = run.journal.control;
  if (
    effect === "write" &&
    doubts.length &&
    !call.mayRepeat &&
    doubts.includes(callFingerprint(target.name, target.args))
  ) {
    return ask(attempt, "uncertain", target);
  }
  if (verdict.do === "ask" && !call.approved) return ask(attempt, "approval", target, verdict.subject);
  if (attempt.askOnly) return WAIT;
  if (!tool.run) return ask(attempt, tool.question ? "question" : "external", target);
  return execute(attempt, tool, target, checked.value, effect);
}
