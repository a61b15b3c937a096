import { type Context, isTaskLive, type ToolContext } from "../../core/context.ts";
import { messageOf } from "../../core/errors.ts";
import type { CallFailure, SharedFile, Source } from "../../core/event.ts";
import { copyJson, isRecord, toJson } from "../../core/json.ts";
import type { ToolCall } from "../../core/message.ts";
import type { ToolResult } from "../../core/tool.ts";
import { clip, head } from "../../lib/text.ts";
import { type OpenCall, taskOf } from "../../session/control.ts";
import type { ResultFact } from "../../session/facts.ts";
import { changeHandoff } from "../../session/handoff.ts";
import { fileFacts } from "../../session/shared-files.ts";
import { citeSources } from "../../session/sources.ts";
import { dropOpenSteps, resultFact, withWorkflowWrites, writeFingerprint } from "../../session/stop.ts";
import { hideSecrets } from "../hide-secrets.ts";
import { hasHook, runMiddleware } from "../middleware.ts";
import { checkFinalAnswer, FINAL_ANSWER } from "../model/output.ts";
import { validate } from "../schema/validate.ts";
import { withChangedArgsNote } from "./approval.ts";
import { type CallGroup, type ToolAttempt, WAIT } from "./attempt.ts";
import { authorize, isDeniedByRule } from "./authorize.ts";
import { createCallChildren } from "./children.ts";
import { executeToolCall } from "./execute.ts";
import { guardResult } from "./guard-result.ts";
import { errorResult, failurePrefix, fromContent, limitResult, MAX_RESULT_CHARS, toContent } from "./results.ts";

const MAX_HANDOFF_REASON = 2000;

/** Thrown through middleware when a call has to wait. Catching it changes nothing. Plugins read its name. */
class ToolCallWaiting extends Error {
  override readonly name = "Waiting";
  override readonly message = "The tool call waits for an answer or a child, and will come through again.";
}

function midCallAnswerOf({ midCall }: OpenCall): ToolContext["midCallAnswer"] {
  return midCall?.answer && !midCall.isHeld ? { answer: midCall.answer, state: midCall.state } : undefined;
}

/** Builds the `ctx` of a call. `end` appends its sources and the values that it set. */
export function createAttempt(group: CallGroup, call: OpenCall, askOnly: boolean) {
  const { run, setup, calls, uncommitted } = group;
  const touched = new Set<string>();
  const cited: Source[] = [];
  // Another tool that only reads starts no child, so it takes no share of the budget.
  const mayStartChild = (each: OpenCall) => each.name === call.name || setup.tools.get(each.name)?.effect !== "read";
  const children = createCallChildren(run, call, uncommitted, () => calls.filter(mayStartChild).length || 1);
  const { id, name } = call;
  let state: "new" | "announced" | "over" = "new";
  // Progress comes in pieces, which `onToolResult` cannot check.
  let progressCharsLeft = hasHook(run.definition.middleware, "onToolResult") ? 0 : MAX_RESULT_CHARS;
  const emitStart = () => {
    if (state !== "new" || call.step) return;
    state = "announced";
    run.journal.live({ type: "tool_result_start", id, name });
  };
  const base = run.ctx;
  const files: SharedFile[] = [];
  // Written out, since spreading an object with getters is slow. `workspace` and `credentials` come through the prototype.
  const fields: Omit<ToolContext, "workspace" | "credentials"> & { __proto__: Context } = {
    userId: base.userId,
    sessionId: base.sessionId,
    turnId: base.turnId,
    signal: run.signal,
    auth: base.auth,
    definitionLocked: base.definitionLocked,
    extra: base.extra,
    locals: base.locals,
    parent: base.parent,
    origin: base.origin,
    permissionMode: base.permissionMode,
    untrusted: base.untrusted,
    messages: base.messages,
    emit: base.emit,
    generate: base.generate,
    schedule: base.schedule,
    values: run.values.view(touched),
    toolCallId: id,
    workflowCallId: call.step?.parentId,
    idempotencyKey: `${base.turnId}:${id}`,
    children: children.children,
    midCallAnswer: midCallAnswerOf(call),
    handOff(given) {
      if (state === "over") return;
      const reason = given === undefined ? undefined : clip(String(given), MAX_HANDOFF_REASON);
      // The id is the same each time that this call runs, so a child's order reaches its root once.
      const item = { id: `handoff:${base.turnId}:${id}`, type: "handoff", on: true, reason } as const;
      run.journal.apply(changeHandoff(run.journal.control, item));
    },
    async mayCall(other, args) {
      const tool = setup.tools.get(other);
      const checked = tool && (await validate(tool.input, copyJson(args)));
      if (!tool || !checked?.ok) return false;
      return (await authorize(run, tool, { id, name: other, args }, checked.value, ctx)).do === "run";
    },
    isDenied(other, args, options) {
      const tool = setup.tools.get(other) ?? { name: other };
      return isDeniedByRule(run, tool, { id, name: other, args }, ctx, options);
    },
    cite: (sources) => void cited.push(...sources),
    shareFile: ({ name, path, mediaType, size }) => void files.push({ name, path, mediaType, size }),
    progress(text) {
      if (state === "over" || progressCharsLeft <= 0) return;
      if (group.progress) return group.progress(text);
      emitStart();
      const delta = head(run.secrets.hide(String(text)), progressCharsLeft);
      progressCharsLeft -= delta.length || 1;
      run.journal.live({ type: "tool_result_delta", id, name, delta });
    },
    // Last, because V8 adds each field that follows it on a slow path.
    __proto__: base,
  };
  const ctx = fields as unknown as ToolContext;
  const commitValues = () => run.values.commit(touched);
  const attempt: ToolAttempt = { group, run, setup, call, ctx, children, askOnly, emitStart, commitValues };
  const end = () => {
    state = "over";
    if (cited.length) run.journal.apply(citeSources(run.journal.control, cited));
    commitValues();
  };
  return { attempt, end, files };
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

/** How a call came out of middleware. None of it is in the log yet. */
export interface CallOutcome {
  attempt: ToolAttempt;
  /** The call waits, and `result` means nothing. */
  waits: boolean;
  result: ToolResult;
  /** The result's content before any limit or shortening. */
  wholeContent: ToolResult["content"];
  /** The tool itself gave a result that is not an error. */
  succeeded: boolean;
  /** A middleware changed the result, or answered itself. */
  rewritten: boolean;
  /** The fingerprint of the call, if it is a write whose outcome is unknown. */
  doubt?: string;
  /** Appends the values that the call set and the files that it shared, and marks its child's result as passed on. */
  end(): void;
}

export async function callThroughMiddleware(group: CallGroup, call: OpenCall, askOnly = false): Promise<CallOutcome> {
  const { run } = group;
  const { journal, definition } = run;
  const { attempt, end, files } = createAttempt(group, call, askOnly);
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
    const masked = hideSecrets(run.secrets, outcome);
    const guarded = hasHook(definition.middleware, "onToolResult") ? await guardResult(attempt, masked) : masked;
    resultBeforeMiddleware = guarded;
    return hasMiddleware ? { ...guarded } : guarded;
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
    wholeContent = isOwnResult
      ? resultBeforeMiddleware?.content
      : toContent(typeof passed === "string" ? passed : passed.content);
  } catch (error) {
    run.signal.throwIfAborted();
    result = errorResult(run.secrets.hide(failurePrefix(call.name) + messageOf(error)));
  }

  // A write that started and did not finish is uncertain, even if the error is a middleware's.
  const outcomeUnknown = call.started === "write" && result.isError && !attempt.finished && !call.settledBy;
  return {
    attempt,
    waits,
    result,
    wholeContent: wholeContent ?? result.content,
    succeeded: resultBeforeMiddleware !== undefined && !resultBeforeMiddleware.isError,
    rewritten: hasMiddleware && rewritten,
    doubt: attempt.doubt ?? (outcomeUnknown ? writeFingerprint(call) : undefined),
    end() {
      end();
      if (!waits && !result.isError) journal.apply({ facts: fileFacts(files, journal.control.turn?.files) });
      if (deliveredTaskId && !waits) journal.append({ type: "told", taskIds: [deliveredTaskId] });
    },
  };
}

function failureOf({ call, run, denial }: ToolAttempt, doubt: string | undefined): CallFailure | undefined {
  const { control } = run.journal;
  // A background tool runs in a child, which reports its doubts.
  const isChildInDoubt = call.awaits && control.doubts.includes(writeFingerprint(call));
  if (doubt || isChildInDoubt) return { kind: "uncertain", ...denial };
  if (denial) return { kind: "denied", ...denial };
  return taskOf(control, call)?.status === "interrupted" ? { kind: "stopped" } : undefined;
}

function resultFactOf({ attempt, result, wholeContent, rewritten, doubt }: CallOutcome): ResultFact {
  const { call, run, refused = false, isJson } = attempt;
  const { control } = run.journal;
  const fact: ResultFact = {
    ...resultFact(call, withChangedArgsNote(call, result)),
    ...(rewritten && { rewritten }),
    ...(doubt && { doubt }),
  };
  if (result.isError) {
    const failure = failureOf(attempt, doubt);
    return withWorkflowWrites(control, call, { ...fact, refused, ...(failure && { failure }) });
  }
  if (!control.turn!.settings.run) return fact;
  const fits = typeof wholeContent === "string" && wholeContent.length <= MAX_RESULT_CHARS;
  return {
    ...fact,
    output: { accepted: true, value: fits ? fromContent(wholeContent, isJson) : fromContent(result.content, false) },
  };
}

/**
 * Runs one call of the model through middleware. Returns a function that appends its result, so that the caller can log
 * parallel calls in order.
 */
export async function processToolCall(group: CallGroup, call: OpenCall, { askOnly = false } = {}): Promise<() => void> {
  const { journal } = group.run;
  if (call.name === FINAL_ANSWER && journal.control.turn!.settings.output) {
    const fact = await checkFinalAnswer(group.run, call);
    return () => journal.append(fact);
  }

  const outcome = await callThroughMiddleware(group, call, askOnly);
  return () => {
    outcome.end();
    if (outcome.waits) return;
    const fact = resultFactOf(outcome);
    if (call.workflow) journal.apply(dropOpenSteps(journal.control, call));
    journal.append(fact);
  };
}
