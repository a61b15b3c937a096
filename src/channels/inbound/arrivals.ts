// Node accepts one connection in each pass of its event loop. If each pass also synced the disk and ran turns, the
// last webhook of a burst would wait for longer than its platform does.
import { whenIdle } from "../../lib/give-way.ts";

/** A burst is over when no message has come for this long. */
const QUIET_MS = 200;
/** Of `whenIdle`, so about a second of CPU. */
const MAX_WAITS = 20;

export interface Arrivals {
  /** Resolves, in order, when a message should be stored. Those of a burst then share one write. */
  join(): Promise<unknown>;
  /** Resolves when work that can wait would not hold up an acknowledgement. */
  giveWay(): Promise<void>;
}

export function createArrivals(): Arrivals {
  let lastAt = -Infinity;
  let waiting: Promise<boolean> | undefined;

  function nextIdle(): Promise<boolean> {
    waiting ??= new Promise((resolve) => {
      whenIdle((wasIdle) => {
        waiting = undefined;
        resolve(wasIdle);
      });
    });
    return waiting;
  }

  return {
    join() {
      lastAt = performance.now();
      return nextIdle();
    },
    async giveWay() {
      for (let waits = 0; waits < MAX_WAITS && performance.now() - lastAt < QUIET_MS; waits++) {
        if (await nextIdle()) return;
      }
    },
  };
}
