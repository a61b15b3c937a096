import { isTaskLive, type Task } from "../core/context.ts";
import { textOf } from "../core/message.ts";
import type { ToolResult } from "../core/tool.ts";
import type { Change } from "./change.ts";
import { type Control, type OpenCall, taskOf } from "./control.ts";
import type { Fact, ResultFact, StopFact } from "./facts.ts";
import { callFingerprint } from "./fingerprint.ts";
import { answerId, interruptItem } from "./inbox.ts";
import { closeStep } from "./signals.ts";
import { describeWrites, openStepsOf, unknownWrites } from "./steps.ts";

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

/** Adds to a workflow's error what it had changed. If that is not certain, the same call will ask before it runs. */
export function withWorkflowWrites(control: Control, call: OpenCall, fact: ResultFact): ResultFact {
  const writes = call.workflow && describeWrites(control, call);
  if (!writes) return fact;
  return {
    ...fact,
    message: { ...fact.message, content: `${textOf(fact.message.content)}\n${writes}` },
    ...(unknownWrites(control, call).length > 0 && { doubt: writeFingerprint(call), failure: { kind: "uncertain" } }),
  };
}

function abandonCall(call: OpenCall, why: string): ResultFact {
  if (call.started === "write" && !call.awaits) {
    return {
      ...resultFact(call, { content: `${why} ${MAY_HAVE_HAPPENED}`, isError: true }),
      doubt: writeFingerprint(call),
      failure: { kind: "uncertain" },
    };
  }
  const mayHaveRunOutside = call.waitsFor?.request.kind === "external" || call.settledBy;
  const outcome =
    call.started || call.awaits || mayHaveRunOutside ? "This call did not finish." : "This call was not carried out.";
  return { ...resultFact(call, { content: `${why} ${outcome}`, isError: true }), failure: { kind: "stopped" } };
}

/** Withdraws the call's requests, and interrupts the child that it awaits. */
function withdrawWaits(control: Control, call: OpenCall, why: string): Change {
  const task = taskOf(control, call);
  const requests = call.waitsFor ? [call.waitsFor.request] : (task?.pending ?? []);
  const facts = requests.map(
    (request): Fact => ({ type: "answered", request, answer: { decision: "deny", reason: why } }),
  );
  if (task) facts.push({ type: "told", taskIds: [task.id] });
  return {
    facts,
    consume: requests.map(({ id }) => answerId(id)),
    send: task && isTaskLive(task) ? [{ sessionId: task.sessionId, item: interruptItem(task.id, call.id) }] : [],
  };
}

type MergedChange = Required<Omit<Change, "audit">>;

function mergeChanges(changes: Change[]): MergedChange {
  return {
    facts: changes.flatMap(({ facts = [] }) => facts),
    consume: changes.flatMap(({ consume = [] }) => consume),
    send: changes.flatMap(({ send = [] }) => send),
  };
}

/** Closes a workflow's step with no outcome. */
export function dropStep(control: Control, step: OpenCall, why: string): Change {
  const end = {
    status: "dropped",
    ...(step.started === "write" && !step.awaits && { write: "unknown" as const }),
  } as const;
  return mergeChanges([withdrawWaits(control, step, why), closeStep(control, step, end)]);
}

/** Drops the steps that a workflow call leaves open when it ends. */
export function dropOpenSteps(control: Control, call: OpenCall, why = "The workflow has ended."): Change {
  return mergeChanges(
    openStepsOf(control, call)
      .reverse()
      .map((step) => dropStep(control, step, why)),
  );
}

/** Gives every open call a result, withdraws their requests, and interrupts the children that they await. */
export function abandonCalls(control: Control, why: string): MergedChange {
  const calls = (control.turn?.calls ?? []).filter(({ step }) => !step);
  return mergeChanges(
    calls.flatMap((call) => [
      dropOpenSteps(control, call, why),
      withdrawWaits(control, call, why),
      { facts: [withWorkflowWrites(control, call, abandonCall(call, why))] },
    ]),
  );
}

export type Ending = Omit<StopFact, "type" | "text" | "usage"> & Partial<Pick<StopFact, "text" | "usage">>;

/** Stops the current turn, and tells its parent if it has one. */
export function stopTurn(control: Control, sessionId: string, ending: Ending): Change {
  const turn = control.turn!;
  const stop: StopFact = { type: "stop", text: turn.text, usage: turn.usage, ...ending };
  if (turn.sources) stop.sources = turn.sources;
  if (turn.files) stop.files = turn.files;
  const facts: Fact[] = [stop];
  const lineage = control.heritage?.lineage;
  if (!lineage) return { facts };

  const task: Task = { id: turn.id, sessionId, label: lineage.label, status: stop.status };
  const earlyStopNote =
    stop.stopReason && stop.stopReason !== "stop" ? `\n(It stopped early: ${stop.stopReason}.)` : "";
  const text = stop.error?.message ?? stop.text + earlyStopNote;
  const { doubts, remembered } = control;
  const outcome = turn.settings.run ? { learned: { doubts, remembered } } : { output: stop.output };
  const report = { task, text, ...outcome, usage: turn.usage, pending: stop.pending ?? [], files: turn.files };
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
  if (task.status === "failed") return { content: `${who} failed: ${task.text}`, isError: true };
  // A tool's text says which writes had happened.
  return { content: `${who} was interrupted.${task.isTool && task.text ? `\n${task.text}` : ""}`, isError: true };
}
