import { type Item, type ItemOf, interruptsTurn } from "./inbox.ts";

// A scheduled turn waits in its session's inbox as a `timer` item. So one commit both removes it and starts its turn.

/** The timers that have not been cancelled, soonest first. */
export function timersIn(items: readonly Item[]): ItemOf<"timer">[] {
  const interrupts = items.filter(({ type }) => type === "interrupt");
  return items
    .filter((item) => item.type === "timer")
    .filter(({ id }) => !interruptsTurn(interrupts, id))
    .sort((a, b) => a.at - b.at);
}

/** Whether a timer that is due starts before `queued`. They go in the order of their times, but a direct call goes first. */
export function startsBefore(timer: ItemOf<"timer">, queued: Item | undefined): boolean {
  if (!queued) return true;
  const isDirect = queued.type === "turn" && queued.direct;
  return !isDirect && timer.at < (queued.queuedAt ?? 0);
}

/** The timer that follows a repeating one. Its id is the first one's, a dot, and its time. */
export function repeatedTimer(timer: ItemOf<"timer">, at: number): Item {
  return { ...timer, id: `${timer.id.split(".")[0]}.${at}`, at };
}
