import type { OpenCall } from "../../session/control.ts";
import { isPassiveWait } from "../../session/steps.ts";
import type { Run } from "../run.ts";
import { awaitedChildResult } from "./children.ts";

/**
 * For each workflow call whose code has stopped to wait: those waits, and how many of its steps had finished. It is not
 * stored, so a process that does not know runs the code to find out.
 */
const blockedWorkflows = new WeakMap<OpenCall, { waits: OpenCall[]; finished: number }>();

const finishedSteps = ({ journal }: Run, call: OpenCall) => journal.outcomes.get(call.id)?.length ?? 0;

export function markBlocked(run: Run, call: OpenCall, waits: OpenCall[]): void {
  blockedWorkflows.set(call, { waits, finished: finishedSteps(run, call) });
}

/** Whether there is no use in running the call now. */
export function isWaiting(run: Run, call: OpenCall): boolean {
  if (call.waitsFor || isPassiveWait(call)) return true;
  if (call.awaits) return !awaitedChildResult(run, call);
  const blocked = blockedWorkflows.get(call);
  if (!blocked) return false;
  if (blocked.finished === finishedSteps(run, call) && blocked.waits.every((wait) => isWaiting(run, wait))) return true;
  blockedWorkflows.delete(call);
  return false;
}
