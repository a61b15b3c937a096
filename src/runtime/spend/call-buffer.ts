import type { CallRecord } from "../../core/spend.ts";
import type { Lease } from "../../core/store.ts";
import type { Runtime } from "../runtime.ts";

/** Holds a leased session's model calls until its next commit. A call that no commit takes is stored on its own. */
export interface CallBuffer {
  add(call: CallRecord): void;
  hasWaiting(): boolean;
  /** Whether any call is waiting, or is in a commit that has not finished. */
  hasUnstored(): boolean;
  /** The waiting calls, for a commit. Pass them to `track`. */
  take(): CallRecord[] | undefined;
  track(calls: CallRecord[], commit: Promise<void>): void;
  /** There will be no more commits. */
  close(): void;
}

export function createCallBuffer({ ledger }: Runtime, lease: Lease): CallBuffer {
  let waiting: CallRecord[] = [];
  let commitsUnderWay = 0;
  let isClosed = false;

  const storeAlone = (calls: CallRecord[]) => ledger.add(calls, lease);

  function take(): CallRecord[] | undefined {
    if (!waiting.length) return undefined;
    const taken = waiting;
    waiting = [];
    return taken;
  }

  return {
    add(call) {
      if (isClosed) void storeAlone([call]);
      else waiting.push(call);
    },
    hasWaiting: () => waiting.length > 0,
    hasUnstored: () => waiting.length > 0 || commitsUnderWay > 0,
    take,
    track(calls, commit) {
      commitsUnderWay++;
      commit.then(
        () => {
          commitsUnderWay--;
          ledger.committed(calls);
        },
        // The calls were paid for all the same. If the commit did arrive, the store skips them.
        () => storeAlone(calls),
      );
    },
    close() {
      isClosed = true;
      const left = take();
      if (left) void storeAlone(left);
    },
  };
}
