import { setImmediate } from "node:timers";

/** A request needs about ten passes of the event loop, so it meets only one or two steps of work that gives way. */
const PASSES = 8;

/** Calls `then` after several passes of the event loop. They take almost no time when there is no other work. */
export function giveWay(then: () => void, passes = PASSES): void {
  setImmediate(passes > 1 ? () => giveWay(then, passes - 1) : then);
}

/** Counted in CPU, so that a busy machine does not let a burst in faster than its work gets done. */
const MAX_IDLE_WAIT_CPU_MS = 50;

/** Calls `then` once the event loop has had nothing to do, or after `MAX_IDLE_WAIT_CPU_MS`. */
export function whenIdle(then: (wasIdle: boolean) => void): void {
  const started = process.cpuUsage();
  const idleBefore = performance.nodeTiming.idleTime;
  function check(): void {
    const { user, system } = process.cpuUsage(started);
    const wasIdle = performance.nodeTiming.idleTime > idleBefore;
    if (wasIdle || (user + system) / 1000 >= MAX_IDLE_WAIT_CPU_MS) then(wasIdle);
    else setTimeout(check, 1);
  }
  setTimeout(check, 1);
}
