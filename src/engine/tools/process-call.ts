import { type Context, isTaskLive, type ToolContext } from "../../core/context.ts";
import { messageOf } from "../../core/errors.ts";
import { copyJson, isRecord, toJson } from "../../core/json.ts";
import type { ToolCall } from "../../core/message.ts";
import type { ToolResult } from "../../core/tool.ts";
import { head } from "../../lib/text.ts";
import { type OpenCall, taskOf } from "../../session/control.ts";
import type { ResultFact } from "../../session/facts.ts";
import { resultFact, writeFingerprint } from "../../session/stop.ts";
import type { TurnSetup } from "../context/prepare-turn.ts";
import { hasHook, runMiddleware } from "../middleware.ts";
import { checkFinalAnswer, FINAL_ANSWER } from "../model/output.ts";
import type { Run } from "../run.ts";
import { validate } from "../schema/validate.ts";
import { authorize } from "./authorize.ts";
import { awaitedChildResult, createCallChildren, type UncommittedTasks } from "./children.ts";
import { executeToolCall, type ToolAttempt, WAIT } from "./execute.ts";
import { errorResult, fromContent, limitResult, MAX_RESULT_CHARS } from "./results.ts";

/** The calls that run together. */
export interface CallGroup {
  run: Run;
  setup: TurnSetup;
  calls: OpenCall[];
  uncommitted: UncommittedTasks;
}

/** Thrown through middleware when a call has to wait. Catching it changes nothing. Plugins read its name. */
class ToolCallWaiting extends Error {
  override readonly name = "Waiting";
  override readonly message = "The tool call waits for an answer or a child, and will come through again.";
}

function createAttempt({ run, setup, calls, uncommitted }: CallGroup, call: OpenCall, askOnly: boolean) {
  const touched = new Set<string>();
  // Another tool that only reads starts no child, so it takes no share of the budget.
  const mayStartChild = (each: OpenCall) => each.name === call.name || setup.tools.get(each.name)?.effect !== "read";
  const children = createCallChildren(run, call, uncommitted, () => calls.filter(mayStartChild).length || 1);
  const { id, name } = call;
  let state: "new" | "announced" | "over" = "new";
  let progressCharsLeft = MAX_RESULT_CHARS;
  const emitStart = () => {
    if (state !== "new") return;
    state = "announced";
    run.journal.live({ type: "tool_result_start", id, name });
  };
  const base = run.ctx;
  // Written out, since spreading an object with getters is slow. `workspace` comes through the prototype, on first use.
  const fields: Omit<ToolContext, "workspace"> & { __proto__: Context } = {
    __proto__: base,
    userId: base.userId,
    sessionId: base.sessionId,
    turnId: base.turnId,
    signal: base.signal,
    extra: base.extra,
    locals: base.locals,
    parent: base.parent,
    permissionMode: base.permissionMode,
    untrusted: base.untrusted,
    messages: base.messages,
    emit: base.emit,
    generate: base.generate,
    schedule: base.schedule,
    values: run.values.view(touched),
    toolCallId: id,
    idempotencyKey: `${base.turnId}:${id}`,
    children: children.children,
    progress(text) {
      if (state === "over" || progressCharsLeft <= 0) return;
      emitStart();
      const delta = head(String(text), progressCharsLeft);
      progressCharsLeft -= delta.length || 1;
      run.journal.live({ type: "tool_result_delta", id, name, delta });
    },
  };
  const ctx = fields as unknown as ToolContext;
  const attempt: ToolAttempt = { run, setup, call, ctx, children, askOnly, emitStart };
  const end = () => {
    state = "over";
    run.values.commit(touched);
  };
  return { attempt, end };
}

export function isWaiting(run: Run, call: OpenCall): boolean {
  return call.waitsFor !== undefined || (call.awaits !== undefined && !awaitedChildResult(run, call));
}

/** Whether the call would need approval with the model's own arguments. No middleware runs. */
export async function needsApproval(group: CallGroup, call: OpenCall): Promise<boolean> {
  const tool = group.setup.tools.get(call.name);
  if (!tool || call.unreadable) return false;
  try {
    const checked = await validate(tool.input, copyJson(call.args));
    const { ctx } = createAttempt(group, call, true).attempt;
    return checked.ok && (await authorize(group.run, tool, call, checked.value, ctx)).do === "ask";
  } catch {
    return false;
  }
}

/**
 * Runs one call through middleware. Returns a function that appends its result, so that the caller can log parallel
 * calls in order.
 */
export async function processToolCall(group: CallGroup, call: OpenCall, { askOnly = false } = {}): Promise<() => void> {
  const { run } = group;
  const { journal, definition } = run;
  if (call.name === FINAL_ANSWER && journal.control.turn!.settings.output) {
    const fact = await checkFinalAnswer(run, call);
    return () => journal.append(fact);
  }

  const { attempt, end } = createAttempt(group, call, askOnly);
  let waits = false;
  let deliveredTaskId: string | undefined;
  let resultBeforeMiddleware: ToolResult | undefined;
  let rewritten = true;
  let wholeContent: ToolResult["content"] | undefined;
  const hasMiddleware = hasHook(definition.middleware, "onActing");
  async function execute(passed: ToolCall): Promise<ToolResult> {
    if (hasMiddleware && !isRecord(passed?.args))
      return errorResult("A middleware passed on a call whose args are not an object.");
    const target = { name: passed.name, args: hasMiddleware ? (toJson(passed.args) as ToolCall["args"]) : passed.args };
    const outcome = waits ? WAIT : await executeToolCall(attempt, target);
    if (outcome === WAIT) {
      waits = true;
      throw new ToolCallWaiting();
    }
    const task = taskOf(journal.control, call);
    if (task && !isTaskLive(task)) deliveredTaskId = task.id;
    resultBeforeMiddleware = outcome;
    return hasMiddleware ? { ...outcome } : outcome;
  }

  let result: ToolResult;
  try {
    const given = { id: call.id, name: call.name, args: hasMiddleware ? copyJson(call.args) : call.args };
    const passed = await runMiddleware(definition.middleware, "onActing", given, attempt.ctx, execute);
    result = limitResult(passed);
    rewritten =
      passed.content !== resultBeforeMiddleware?.content ||
      Boolean(passed.isError) !== Boolean(resultBeforeMiddleware?.isError);
    const isOwnResult = !rewritten || (passed.shortened !== undefined && passed.shortened === passed.content);
    if (isOwnResult) wholeContent = resultBeforeMiddleware?.content;
  } catch (error) {
    run.signal.throwIfAborted();
    result = errorResult(`${call.name} failed: ${messageOf(error)}`);
  }

  return () => {
    end();
    if (waits) return;
    const fact: ResultFact = resultFact(call, result);
    if (hasMiddleware && rewritten) fact.rewritten = true;
    if (result.isError) fact.refused = attempt.refused ?? false;
    else if (journal.control.turn!.settings.run) {
      const fits = typeof wholeContent === "string" && wholeContent.length <= MAX_RESULT_CHARS;
      const value = fits ? fromContent(wholeContent!, attempt.isJson) : fromContent(result.content, false);
      fact.output = { accepted: true, value };
    }
    // A write that started and did not finish is uncertain, even if the error is a middleware's.
    // example.
    const outcomeUnknown = call.started === "write" && result.isError && !attempt.finished && !call.settledBy;
    const doubt = attempt.doubt ?? (outcomeUnknown ? writeFingerprint(call) : undefined);
    if (deliveredTaskId) journal.append({ type: "told", taskIds: [deliveredTaskId] });
    journal.append(doubt ? { ...fact, doubt } : fact);
  };
}
