import { isTaskLive } from "../core/context.ts";
import { noUsage } from "../core/usage.ts";
import { type Control, findOpenCall, type TurnState } from "./control.ts";
import type { FactOf, Stamp } from "./facts.ts";

const FINISHED_TASKS_KEPT = 100;

export function foldTask(
  control: Control,
  turn: TurnState,
  { task, callId, waitMs, fresh }: FactOf<"task">,
  stamp: Stamp,
): void {
  const speaker = turn.settings.channel?.speaker;
  const origin = { turnId: turn.id, ...(speaker && { speaker }) };
  if (fresh) control.tasks.push({ ...task, ...origin, usage: noUsage, pending: [], text: "", told: false });
  if (callId) findOpenCall(turn, callId).awaits = { taskId: task.id, since: stamp.at, waitMs };
}

export function foldReport(
  control: Control,
  { task, text, output, usage, pending, files, relayed }: FactOf<"report">,
): void {
  let known = control.tasks.find(({ id }) => id === task.id);
  if (!known) {
    known = { ...task, usage, pending, text, told: !!relayed, relayed };
    control.tasks.push(known);
  }
  Object.assign(
    known,
    { status: task.status, text, usage, pending },
    output !== undefined && { output },
    files && { files },
  );
  if (!isTaskLive(known)) delete known.answered;
  if (control.turn?.calls.some((call) => call.awaits?.taskId === task.id)) control.turn.waiting = false;

  const stale = control.tasks.filter((each) => each.told && !isTaskLive(each)).slice(0, -FINISHED_TASKS_KEPT);
  if (stale.length) control.tasks = control.tasks.filter((each) => !stale.includes(each));
}

export function foldLearned(control: Control, { doubts, remembered }: NonNullable<FactOf<"report">["learned"]>): void {
  control.doubts = [...new Set([...control.doubts, ...doubts])];
  const known = new Set(control.remembered.map((each) => JSON.stringify(each)));
  control.remembered.push(...remembered.filter((each) => !known.has(JSON.stringify(each))));
}
