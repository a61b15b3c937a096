import { setImmediate } from "node:timers";

/** A request needs about ten passes of the event loop, so it meets only one or two steps of work that gives way. */
const PASSES = 8;

/** Calls `then` after several passes of the event loop. They take almost no time when there is no other work. */
export function giveWay(then: () => void, passes = PASSES): void {
  setImmediate(passes > 1 ? () => giveWay(then, passes - 1) : then);
}
