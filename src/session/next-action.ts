import { isTaskLive } from "../core/context.ts";
import { activeTurn, type Control, nextDeadline, type TaskState } from "./control.ts";
import { type Item, type ItemOf, interruptsTurn } from "./inbox.ts";
import { waitForSignal } from "./signals.ts";
import { startsBefore, timersIn } from "./timers.ts";

/** What the holder of a session's lease should do next. */
export type NextAction =
  /** There is nothing to do until an item arrives, or until the time `until`. */
  | { do: "rest"; until?: number }
  | { do: "observe"; item: ItemOf<"observe"> }
  | { do: "say"; item: ItemOf<"say"> }
  | { do: "start"; item: ItemOf<"turn" | "steer" | "timer"> }
  /** Starts a turn with the results of children in the background. */
  | { do: "deliver"; tasks: TaskState[] }
  | { do: "continue" }
  | { do: "resume"; item?: ItemOf<"resume"> }
  /** `orphaned`: the caller of a direct call died. `superseded`: a new direct call replaces a suspended turn. */
  | { do: "interrupt"; because: "asked" | "orphaned" | "superseded" };

/** `items` are those that `applyInboxItem` left in the inbox. */
export function nextAction(control: Control, items: readonly Item[], now: number): NextAction {
  const turn = activeTurn(control);
  const resume = items.find((item) => item.type === "resume");
  if (!turn) return resume ? { do: "resume", item: resume } : nextInQueue(control, items, now);

  if (interruptsTurn(items, turn.id)) return { do: "interrupt", because: "asked" };
  const until = nextDeadline(control);
  const rest: NextAction = { do: "rest", ...(until < Infinity && { until }) };
  if (turn.status === "suspended") {
    if (resume || !turn.waiting || until <= now) return { do: "resume", item: resume };
    const superseded = items.some((item) => item.type === "turn" && item.direct && !interruptsTurn(items, item.id));
    return superseded ? { do: "interrupt", because: "superseded" } : rest;
  }
  // A direct call keeps its lease until its turn stops. So if a new holder finds the turn running, its caller has died.
  if (turn.direct) return { do: "interrupt", because: "orphaned" };
  return !turn.waiting || until <= now ? { do: "continue" } : rest;
}

function nextInQueue(control: Control, items: readonly Item[], now: number): NextAction {
  const queued = items.find(
    (item) => item.type === "observe" || item.type === "say" || item.type === "turn" || item.type === "steer",
  );
  const [timer] = timersIn(items);
  if (timer && timer.at <= now && startsBefore(timer, queued)) return { do: "start", item: timer };
  if (queued?.type === "say") return { do: "say", item: queued };
  if (queued) return queued.type === "observe" ? { do: "observe", item: queued } : { do: "start", item: queued };
  const tasks = control.tasks.filter((task) => !task.told && !isTaskLive(task));
  return tasks.length ? { do: "deliver", tasks } : { do: "rest", ...(timer && { until: timer.at }) };
}

/**
 * Whether a queued turn has been interrupted. The log records that only when the turn reaches the head of the queue,
 * but it is already certain.
 */
export function isCancelledInQueue(control: Control, items: readonly Item[], turnId: string): boolean {
  if (control.turn?.id === turnId || !interruptsTurn(items, turnId)) return false;
  const queueIndex = items
    .filter(({ type }) => type === "turn" || type === "resume")
    .findIndex(({ id }) => id === turnId);
  // The first turn in an idle session's queue does not count: it is being logged, or has begun.
  return queueIndex >= (activeTurn(control) ? 0 : 1);
}

/** Whether the turn will run and stop again, given what waits in the inbox. */
export function isUnfinished(control: Control, items: readonly Item[], turnId: string): boolean {
  const { turn } = control;
  if (turn?.id !== turnId) return items.some((item) => item.id === turnId);
  if (turn.status === "completed") return false;
  if (turn.status === "running" || items.some((item) => item.type === "resume" && item.turnId === turnId)) return true;
  if (turn.status !== "suspended") return false;
  if (items.some((item) => item.type === "signal" && waitForSignal(control, item))) return true;
  const answered = (id: string) => items.some((item) => item.type === "answer" && item.requestId === id);
  return !turn.waiting || interruptsTurn(items, turnId) || !!turn.stop?.pending?.some(({ id }) => answered(id));
}
