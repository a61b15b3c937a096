import { isStop, type Step } from "./steps.ts";

/** How much of a turn, in characters of JSON, may wait for one client. */
const MAX_UNREAD = 8_000_000;

/** Below this many unread steps a client is keeping up, and gets each delta as it came. */
const KEEPING_UP = 64;

export interface StepBuffer extends AsyncIterable<Step> {
  /** Never waits, so no reader can hold up a turn. */
  push(step: Step): void;
}

const FELL_BEHIND: Step = {
  type: "failure",
  refusal: { status: 500, code: "slow_client", message: "The client fell too far behind in reading the stream." },
};

/** `next` as a part of `last`, if both are deltas of one block. */
function merge(last: Step, next: Step): Step | undefined {
  if (last.type === "subagent" && next.type === "subagent" && last.event.turnId === next.event.turnId) {
    const event = merge(last.event, next.event);
    return event && { ...last, event: event as typeof last.event };
  }
  if (!("delta" in last && "delta" in next) || last.type !== next.type || last.id !== next.id) return undefined;
  return { ...last, delta: last.delta + next.delta };
}

function sizeOf(step: Step): number {
  if (step.type === "subagent") return sizeOf(step.event);
  return "delta" in step ? step.delta.length : JSON.stringify(step).length;
}

/** Stands between a turn and its one reader. It ends after a `Stop`, or with a failure when too much is unread. */
export function createStepBuffer(most = MAX_UNREAD): StepBuffer {
  let queue: { step: Step; size: number }[] = [];
  let unread = 0;
  let open = true;
  let wake: (() => void) | undefined;

  return {
    push(pushed) {
      if (!open) return;
      const step = unread > most ? FELL_BEHIND : pushed;
      if (step === FELL_BEHIND) queue = [];
      open = !isStop(step);
      const last = queue.length > KEEPING_UP ? queue.at(-1) : undefined;
      const merged = last && merge(last.step, step);
      const size = open ? sizeOf(step) + (merged ? 0 : 100) : 0;
      if (last && merged) Object.assign(last, { step: merged, size: last.size + size });
      else queue.push({ step, size });
      unread += size;
      wake?.();
    },
    async *[Symbol.asyncIterator]() {
      try {
        while (open || queue.length) {
          const next = queue.shift();
          if (next) {
            unread -= next.size;
            yield next.step;
          } else {
            await new Promise<void>((resolve) => {
              wake = resolve;
            });
          }
        }
      } finally {
        open = false;
        queue = [];
      }
    },
  };
}
