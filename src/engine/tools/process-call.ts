import { type Context, isLive, type ToolContext } from "../../core/context.ts";
import { messageOf } from "../../core/errors.ts";
import { copyJson, isRecord, toJson } from "../../core/json.ts";
import type { ToolCall } from "../../core/message.ts";
import type { ToolResult } from "../../core/tool.ts";
import { head } from "../../lib/text.ts";
import { type OpenCall, taskOf } from "../../session/control.ts";
import type { ResultFact } from "../../session/facts.ts";
import { resultFact, unknownOutcomeText } from "../../session/stop.ts";
import type { Setup } from "../context/prepare-turn.ts";
import { hasHook, runMiddleware } from "../middleware.ts";
import { FINAL_ANSWER, judgeAnswer } from "../model/output.ts";
import type { Run } from "../run.ts";
import { validate } from "../schema/validate.ts";
import { authorize } from "./authorize.ts";
import { childOutcome, childrenOf, type Ordered } from "./children.ts";
import { type Attempt, perform, WAIT } from "./execute.ts";
import { boundResult, failed, MAX_RESULT_CHARS } from "./results.ts";

/** The calls that run together. */
export interface Group {
  run: Run;
  setup: Setup;
  calls: OpenCall[];
  ordered: Ordered;
}

/** Thrown through middleware when a call has to wait. Catching it changes nothing. */
class Waiting extends Error {
  override readonly name = "Waiting";
  override readonly message = "The tool call waits for an answer or a child, and will come through again.";
}

function createAttempt({ run, setup, calls, ordered }: Group, call: OpenCall, askOnly: boolean) {
  const touched = new Set<string>();
  // A plain read beside it starts no child, and so takes no share of the budget.
  const maySpend = (each: OpenCall) => each.name === call.name || setup.tools.get(each.name)?.effect !== "read";
  const children = childrenOf(run, call, ordered, () => calls.filter(maySpend).length || 1);
  const { id, name } = call;
  let state: "new" | "announced" | "over" = "new";
  let room = MAX_RESULT_CHARS;
  const announce = () => {
    if (state !== "new") return;
    state = "announced";
    run.journal.live({ type: "tool_result_start", id, name });
  };
  const base = run.ctx;
  // Written out, since spreading an object with getters is slow. `workspace` comes through the prototype, on first use.
  const own: Omit<ToolContext, "workspace"> & { __proto__: Context } = {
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
      if (state === "over" || room <= 0) return;
      announce();
      const delta = head(String(text), room);
      room -= delta.length || 1;
      run.journal.live({ type: "tool_result_delta", id, name, delta });
    },
  };
  const ctx = own as unknown as ToolContext;
  const attempt: Attempt = { run, setup, call, ctx, children, askOnly, announce };
  const end = () => {
    state = "over";
    run.values.commit(touched);
  };
  return { attempt, end };
}

export function isWaiting(run: Run, call: OpenCall): boolean {
  return call.waitsFor !== undefined || (call.awaits !== undefined && !childOutcome(run, call));
}

/** A cheap look at the model's own arguments, before any middleware has seen them. */
export async function wouldAsk(group: Group, call: OpenCall): Promise<boolean> {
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

/** Takes one call through middleware. Gives the way to append its outcome, so that the caller can keep the order. */
export async function settleCall(group: Group, call: OpenCall, askOnly = false): Promise<() => void> {
  const { run } = group;
  const { journal, definition } = run;
  if (call.name === FINAL_ANSWER && journal.control.turn!.settings.output) {
    const fact = await judgeAnswer(run, call);
    return () => journal.append(fact);
  }

  const { attempt, end } = createAttempt(group, call, askOnly);
  let waits = false;
  let delivered: string | undefined;
  let own: ToolResult | undefined;
  let rewritten = true;
  const hooked = hasHook(definition.middleware, "onActing");
  async function innermost(passed: ToolCall): Promise<ToolResult> {
    if (hooked && !isRecord(passed?.args)) return failed("A middleware passed on a call whose args are not an object.");
    const target = { name: passed.name, args: hooked ? (toJson(passed.args) as ToolCall["args"]) : passed.args };
    const outcome = waits ? WAIT : await perform(attempt, target);
    if (outcome === WAIT) {
      waits = true;
      throw new Waiting();
    }
    const task = taskOf(journal.control, call);
    if (task && !isLive(task)) delivered = task.id;
    own = outcome;
    return hooked ? { ...outcome } : outcome;
  }

  let result: ToolResult;
  try {
    const given = { id: call.id, name: call.name, args: hooked ? copyJson(call.args) : call.args };
    const passed = await runMiddleware(definition.middleware, "onActing", given, attempt.ctx, innermost);
    result = boundResult(passed);
    rewritten = passed.content !== own?.content || !passed.isError !== !own?.isError;
  } catch (error) {
    run.signal.throwIfAborted();
    result = failed(`${call.name} failed: ${messageOf(error)}`);
  }

  return () => {
    end();
    if (waits) return;
    const fact: ResultFact = resultFact(call, result);
    if (hooked && rewritten) fact.rewritten = true;
    // Whatever kept a started write from being settled, such as a middleware that threw, its outcome stays unknown.
    const unsettled = call.started === "write" && result.isError && !attempt.finished && !call.settledBy;
    const doubt = attempt.doubt ?? (unsettled ? unknownOutcomeText(call) : undefined);
    if (delivered) journal.append({ type: "told", taskIds: [delivered] });
    journal.append(doubt ? { ...fact, doubt } : fact);
  };
}
