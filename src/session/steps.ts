import { clip } from "../lib/text.ts";
import { type Control, findOpenCall, type OpenCall, type TurnState, type WorkflowState } from "./control.ts";
import type { Fact, Stamp, StepEndFact, StepStartFact } from "./facts.ts";
import { callFingerprint } from "./fingerprint.ts";

// A workflow's step is an open call until it ends, so it waits, asks and recovers as any tool call does.

/** This many writes of a workflow are listed with their arguments. As many more are listed by name. */
const DETAILED_WRITES = 30;
const WRITE_LABEL_LENGTH = 120;
const CHANGE_LABEL_LENGTH = 1000;

/** The open steps of a workflow call, with those of the workflows that it has called. A caller comes before its steps. */
export function openStepsOf({ turn }: Control, call: OpenCall): OpenCall[] {
  if (!call.workflow) return [];
  const ids = new Set([call.id]);
  return turn!.calls.filter(({ id, step }) => step && ids.has(step.parentId) && ids.add(id));
}

/** The call that the model made: `call` itself, or the outermost workflow that it is a step of. */
export function outermostCall({ turn }: Control, call: OpenCall): OpenCall {
  return turn!.calls.find(({ id }) => id === call.step?.callId) ?? call;
}

export function workflowStateOf(call: OpenCall, seq: number): WorkflowState {
  call.workflow ??= { from: seq, writes: [], unknown: [] };
  return call.workflow;
}

/** The first entry that the open workflows need, to get their finished steps' outcomes. */
export function firstStepSeq({ turn }: Control): number {
  return (turn?.calls ?? []).reduce((first, call) => Math.min(first, call.workflow?.from ?? Infinity), Infinity);
}

/** Whether the call is a sleep or a wait for a signal. Only a fact ends it: there is nothing to run. */
export const isPassiveWait = ({ step }: OpenCall): boolean => step?.kind === "sleep" || step?.kind === "signal";

export function stepEndFact(
  call: OpenCall,
  end: Pick<StepEndFact, "status" | "value" | "error" | "write">,
): StepEndFact {
  const { callId, parentId, kind } = call.step!;
  const ids = { callId, ...(parentId !== callId && { parentId }), id: call.id };
  const changed = call.argsChanged && end.status !== "dropped" && { changedArgs: call.bound?.args };
  return { type: "step", ...ids, name: call.name, kind, ...end, ...changed };
}

function writeLabel(call: OpenCall): string {
  if (call.step!.kind !== "call") return call.name;
  const { name, args } = call.bound ?? call;
  return clip(`${name} ${JSON.stringify(args)}`, WRITE_LABEL_LENGTH);
}

function recordWrite({ writes }: WorkflowState, call: OpenCall): void {
  let label = writeLabel(call);
  const find = () => writes.find((write) => write.label === label);
  if (!find() && writes.length >= DETAILED_WRITES) label = call.name;
  if (!find() && writes.length >= 2 * DETAILED_WRITES) label = "others";
  const known = find();
  if (known) known.count++;
  else writes.push({ label, count: 1 });
}

/** The writes of a workflow call that may or may not have happened. */
export function unknownWrites(control: Control, call: OpenCall): string[] {
  const inFlight = openStepsOf(control, call).filter((step) => step.started === "write" && !step.awaits);
  return [...(call.workflow?.unknown ?? []), ...inFlight.map(writeLabel)];
}

/** Sentences for the model on what a workflow had changed before it failed or was stopped. */
export function describeWrites(control: Control, call: OpenCall): string {
  const done = (call.workflow?.writes ?? []).map(({ label, count }) =>
    count > 1 ? `${label} (${count} times)` : label,
  );
  const repeatable = openStepsOf(control, call).filter(
    (step) => step.started === "idempotent" && !step.workflow && !step.awaits,
  );
  const unknown = [...unknownWrites(control, call), ...repeatable.map(writeLabel)];
  const sentences = [
    done.length && `These writes had happened: ${done.join(", ")}.`,
    unknown.length && `These may or may not have happened, so check before you do them again: ${unknown.join(", ")}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

/** Takes the time that the turn has slept out of its running time. */
export function endSleep(turn: TurnState, at: number): void {
  if (turn.asleepSince === undefined) return;
  turn.since += at - turn.asleepSince;
  delete turn.asleepSince;
}

function isAsleep({ calls }: TurnState): boolean {
  return calls.every((call) => !call.step || call.workflow || isPassiveWait(call)) && calls.some(isPassiveWait);
}

function foldStepStart(turn: TurnState, fact: StepStartFact, seq: number): void {
  const { id, name, kind, callId, parentId = callId, args = {}, until } = fact;
  workflowStateOf(findOpenCall(turn, parentId), seq);
  const step = { kind, callId, parentId, seq };
  turn.calls.push({ id, name, args, calledAs: name, asks: 0, step, ...(until !== undefined && { until }) });
}

function foldStepEnd(control: Control, turn: TurnState, { id, callId, write, changedArgs }: StepEndFact): void {
  const call = findOpenCall(turn, id);
  const workflow = findOpenCall(turn, callId).workflow!;
  turn.calls = turn.calls.filter((open) => open !== call);
  if (changedArgs) {
    const label = clip(`${call.name} ${JSON.stringify(changedArgs)}`, CHANGE_LABEL_LENGTH);
    workflow.changed = [...(workflow.changed ?? []), label].slice(-DETAILED_WRITES);
  }
  if (write === "done") recordWrite(workflow, call);
  if (write !== "unknown") return;
  workflow.unknown.push(writeLabel(call));
  const { name, args } = call.bound ?? call;
  const doubt = callFingerprint(name, args);
  if (call.step!.kind === "call" && !control.doubts.includes(doubt)) control.doubts.push(doubt);
}

export function foldStep(control: Control, fact: StepStartFact | StepEndFact, stamp: Stamp): void {
  const turn = control.turn!;
  endSleep(turn, stamp.at);
  if (fact.status === "started") foldStepStart(turn, fact, stamp.seq);
  else foldStepEnd(control, turn, fact);
  turn.waiting = false;
  if (turn.status === "running" && isAsleep(turn)) turn.asleepSince = stamp.at;
}

/**
 * The finished steps of each open workflow call, by the call's id, in the order in which they finished. They can be many
 * and large, so they are not part of the control state.
 */
export type StepOutcomes = Map<string, StepEndFact[]>;

export function foldOutcomes(outcomes: StepOutcomes, fact: Fact): void {
  if (fact.type === "result") outcomes.delete(fact.message.toolCallId);
  if (fact.type !== "step" || fact.status === "started") return;
  outcomes.delete(fact.id);
  if (fact.status === "dropped") return;
  const parentId = fact.parentId ?? fact.callId;
  if (!outcomes.has(parentId)) outcomes.set(parentId, []);
  outcomes.get(parentId)!.push(fact);
}
