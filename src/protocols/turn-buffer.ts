import { HttpError } from "../http/errors.ts";
import { createEventQueue } from "../lib/event-queue.ts";
import { isStop, type TurnEvent } from "./turn-events.ts";

/** How much of a turn, in characters of JSON, may wait for one client. */
const MAX_UNREAD = 8_000_000;

/** With up to this many unread events, a client gets each delta separately. */
const MERGE_AFTER = 64;

export interface TurnBuffer extends AsyncIterable<TurnEvent> {
  push(event: TurnEvent): void;
}

function slowClientFailure(): TurnEvent {
  const error = new HttpError("slow_client", "The client fell too far behind in reading the stream.");
  return { type: "failure", error };
}

/** Holds a turn's events for one client. It ends after a `TurnStop`, or with a failure when too much is unread. */
export function createTurnBuffer(maxUnread = MAX_UNREAD): TurnBuffer {
  const overflow = { maxUnread, lastEvent: slowClientFailure };
  const queue = createEventQueue<TurnEvent>({ mergeAfter: MERGE_AFTER, overflow });
  return {
    push(event) {
      queue.push(event);
      if (isStop(event)) queue.end();
    },
    [Symbol.asyncIterator]: () => queue.iterator,
  };
}
