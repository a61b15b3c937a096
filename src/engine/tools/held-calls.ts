import type { HeldCall } from "../../core/mid-call-question.ts";
import { applyAnswer } from "../../session/apply-inbox.ts";
import type { Change } from "../../session/change.ts";
import type { Control, OpenCall } from "../../session/control.ts";
import { answerId } from "../../session/inbox.ts";

/** How long the question of a held call may wait. Its session keeps its lease and its memory for that long. */
export const MAX_HOLD_MS = 3_600_000;

/** They are not stored, and last only as long as the lease under which the control state was loaded. */
const heldBySession = new WeakMap<Control, Map<OpenCall, HeldCall>>();

export function holdCall(control: Control, call: OpenCall, held: HeldCall): void {
  heldBySession.set(control, (heldBySession.get(control) ?? new Map()).set(call, held));
}

/** The held call, which the caller must resume; `undefined` if this process does not hold it. */
export function takeHeldCall(control: Control, call: OpenCall): HeldCall | undefined {
  const held = heldBySession.get(control)?.get(call);
  heldBySession.get(control)?.delete(call);
  return held;
}

export const holdsCalls = (control: Control): boolean => Boolean(heldBySession.get(control)?.size);

/** Abandons the held calls, except those in `keep`. */
export function abandonHeldCalls(control: Control, keep: readonly OpenCall[] = []): void {
  for (const call of heldBySession.get(control)?.keys() ?? []) {
    if (!keep.includes(call)) takeHeldCall(control, call)!.abandon();
  }
}

/** Withdraws the questions of calls that another process held, since no answer can reach them. */
export function withdrawLostQuestions(control: Control): Change[] {
  const answer = { decision: "deny", reason: "The process that held the call has stopped." } as const;
  return (control.turn?.calls ?? [])
    .filter((call) => call.waitsFor && call.midCall?.isHeld && !heldBySession.get(control)?.has(call))
    .map((call) => call.waitsFor!.request.id)
    .map((requestId) => ({ ...applyAnswer(control, { requestId, answer }), consume: [answerId(requestId)] }));
}
