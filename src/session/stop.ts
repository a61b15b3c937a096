import { isTaskLive, type Task } from "../core/context.ts";
import type { ToolResult } from "../core/tool.ts";
import type { Change } from "./change.ts";
import { type Control, type OpenCall, taskOf } from "./control.ts";
import type { Fact, ResultFact, StopFact } from "./facts.ts";
import { callFingerprint } from "./fingerprint.ts";
import { answerId, interruptItem } from "./inbox.ts";

export const MAY_HAVE_HAPPENED = "It may or may not have taken effect: check before you do it again.";

export function resultFact(call: OpenCall, { content, isError }: ToolResult): ResultFact {
  return {
    type: "result",
    message: { role: "tool", toolCallId: call.id, name: call.calledAs, content, ...(isError && { isError: true }) },
    ...(call.name !== call.calledAs && { tool: call.name }),
  };
}

/** Identifies an uncertain write, so that a later call with the same arguments asks first. */
export function writeFingerprint(call: OpenCall): string {
  const { name, args } = call.bound ?? call;
  return callFingerprint(name, args);
}

function abandonCall(call: OpenCall, why: string): ResultFact {
  if (call.started === "write" && !call.awaits) {
    return {
      ...resultFact(call, { content: `${why} ${MAY_HAVE_HAPPENED}`, isError: true }),
      doubt: writeFingerprint(call),
    };
  }
  const mayHaveRunOutside = call.waitsFor?.request.kind === "external" || call.settledBy;
  const outcome =
    call.started || call.awaits || mayHaveRunOutside ? "This call did not finish." : "This call was not carried out.";
  return resultFact(call, { content: `${why} ${outcome}`, isError: true });
}

/** Gives every open call a result, withdraws their requests, and interrupts the children that they await. */
export function abandonCalls(control: Control, why: string): Required<Change> {
  const change: Required<Change> = { facts: [], consume: [], send: [] };
  for (const call of control.turn?.calls ?? []) {
    const task = taskOf(control, call);
    for (const request of call.waitsFor ? [call.waitsFor.request] : (task?.pending ?? [])) {
      change.facts.push({ type: "answered", request, answer: { decision: "deny", reason: why } });
      change.consume.push(answerId(request.id));
    }
    if (task) change.facts.push({ type: "told", taskIds: [task.id] });
    if (task && isTaskLive(task))
      change.send.push({ sessionId: task.sessionId, item: interruptItem(task.id, call.id) });
    change.facts.push(abandonCall(call, why));
  }
  return change;
}

export type Ending = Omit<StopFact, "type" | "text" | "usage"> & Partial<Pick<StopFact, "text" | "usage">>;

/** Stops the current turn, and tells its parent if it has one. */
export function stopTurn(control: Control, sessionId: string, ending: Ending): Change {
  const turn = control.turn!;
  const stop: StopFact = { type: "stop", text: turn.text, usage: turn.usage, ...ending };
  const facts: Fact[] = [stop];
  const lineage = control.heritage?.lineage;
  if (!lineage) return { facts };

  const task: Task = { id: turn.id, sessionId, label: lineage.label, status: stop.status };
  const earlyStopNote =
    stop.stopReason && stop.stopReason !== "stop" ? `\n(It stopped early: ${stop.stopReason}.)` : "";
  const text = stop.error?.message ?? stop.text + earlyStopNote;
  const report = { task, text, usage: turn.usage, pending: stop.pending ?? [] };
  return {
    facts,
    send: [
      { sessionId: lineage.sessionId, item: { id: `report:${turn.id}:${turn.stops}`, type: "report", ...report } },
    ],
  };
}

/** A finished child's result, as the model reads it. */
export function taskResult(task: Task & { text: string }): ToolResult {
  const who = `${task.label} (id ${task.sessionId})`;
  if (task.status === "completed") return { content: `${who} answered:\n${task.text}` };
  return {
    content: task.status === "failed" ? `${who} failed: ${task.text}` : `${who} was interrupted.`,
    isError: true,
  };
}
