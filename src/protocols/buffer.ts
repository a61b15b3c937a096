import { HttpError } from "../http/errors.ts";
import { createEventQueue } from "../lib/event-queue.ts";
import { isStop, type Step } from "./steps.ts";

/** How much of a turn, in characters of JSON, may wait for one client. */
const MAX_UNREAD = 8_000_000;

/** With up to this many unread events, a client gets each delta separately. */
const MERGE_AFTER = 64;

export interface StepBuffer extends AsyncIterable<Step> {
  push(step: Step): void;
}

function slowClientFailure(): Step {
  const refusal = new HttpError("slow_client", "The client fell too far behind in reading the stream.");
  return { type: "failure", refusal };
}

/** Holds a turn's events for one client. It ends after a `Stop`, or with a failure when too much is unread. */
export function createStepBuffer(maxUnread = MAX_UNREAD): StepBuffer {
  const overflow = { maxUnread, lastEvent: slowClientFailure };
  const queue = createEventQueue<Step>({ mergeAfter: MERGE_AFTER, overflow });
  return {
    push(step) {
      queue.push(step);
      if (isStop(step)) queue.end();
    },
    [Symbol.asyncIterator]: () => queue.iterator,
  };
}
