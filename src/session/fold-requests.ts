import { type Control, findOpenCall, type TurnState } from "./control.ts";
import type { FactOf, Stamp } from "./facts.ts";
import { callFingerprint } from "./fingerprint.ts";

export function foldAsked(turn: TurnState, fact: FactOf<"asked">): void {
  const call = findOpenCall(turn, fact.callId);
  call.asks++;
  // The server refused the call, so nothing has happened.
  if (fact.request.kind === "authorization") delete call.started;
  if (fact.midCall) call.midCall = { ...fact.midCall };
  else delete call.midCall;
  // The tool has returned, and has changed nothing.
  if (fact.midCall && !fact.midCall.isHeld) delete call.started;
  if (fact.request.by) call.approverRoles = fact.request.by;
  call.waitsFor = { request: fact.request, subject: fact.subject };
}

export function foldAnswer(control: Control, { request, answer, by }: FactOf<"answered">, stamp: Stamp): void {
  const { turn } = control;
  for (const task of control.tasks) {
    if (!task.pending.some(({ id }) => id === request.id)) continue;
    task.pending = task.pending.filter(({ id }) => id !== request.id);
    task.status = "running";
    task.answered = [...(task.answered ?? []), request.id];
    for (const { awaits } of turn?.calls ?? []) {
      if (awaits?.taskId !== task.id) continue;
      awaits.since = stamp.at;
      turn!.waiting = false;
    }
  }

  const call = turn?.calls.find((open) => open.waitsFor?.request.id === request.id);
  if (!turn || !call) return;
  const subject = call.waitsFor?.subject;
  delete call.waitsFor;
  turn.waiting = false;
  if (call.midCall) {
    call.midCall.answer = answer;
    return;
  }
  const approves = "decision" in answer && answer.decision === "approve";
  // Signing in approves nothing, and its `args` are not the call's.
  if (request.kind === "authorization") {
    if (!approves) call.settledBy = { kind: request.kind, answer };
    return;
  }
  call.bound = { name: request.tool, args: request.args };
  if (request.kind === "uncertain" && (approves || "result" in answer)) {
    const settled = callFingerprint(request.tool, request.args);
    control.doubts = control.doubts.filter((doubt) => doubt !== settled);
  }
  if (!approves) {
    // An approver or the clock may have answered such a request.
    const byUser = !request.by && request.expiresAt === undefined;
    call.settledBy = { kind: request.kind, answer, byUser };
    return;
  }
  call.approved = true;
  call.approver = by;
  if (answer.args) {
    call.bound = { name: request.tool, args: answer.args };
    call.argsChanged = true;
  }
  if (request.kind === "uncertain") call.mayRepeat = true;
  else if (typeof answer.remember === "string") control.remembered.push({ rule: answer.remember });
  else if (answer.remember) control.remembered.push({ tool: request.tool, subject });
}
