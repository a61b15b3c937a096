import type { AgentEvent } from "../../core/event.ts";

/** Past this many waiting events, deltas of one block are joined, so the queue is never much larger than the turn's text. */
const JOIN_FROM = 1024;

export interface EventQueue {
  push(event: AgentEvent): void;
  /** With an error, the reader gets it after the events. */
  end(error?: unknown): void;
  iterator: AsyncIterableIterator<AgentEvent>;
}

function joined(last: AgentEvent, next: AgentEvent): AgentEvent | undefined {
  if (last.type === "subagent" && next.type === "subagent") {
    const event = joined(last.event, next.event);
    return event && { ...last, event };
  }
  if (!("delta" in last && "delta" in next) || last.type !== next.type || last.id !== next.id) return undefined;
  return { ...last, delta: last.delta + next.delta };
}

/** Written by hand, since an async generator costs several promises for each delta. `begin` runs at the first read. */
export function createEventQueue(begin: () => void, leave: () => Promise<void>): EventQueue {
  let events: AgentEvent[] = [];
  let read = 0;
  let begun = false;
  let ending: { error?: unknown } | undefined;
  const readers: ((result: Promise<IteratorResult<AgentEvent>> | IteratorResult<AgentEvent>) => void)[] = [];
  const done = { done: true, value: undefined } as const;

  function finish(): Promise<IteratorResult<AgentEvent>> {
    const { error } = ending!;
    ending = {};
    return error === undefined ? Promise.resolve(done) : Promise.reject(error);
  }

  function end(error?: unknown): void {
    ending ??= { error };
    for (const reader of readers.splice(0)) reader(finish());
  }

  const iterator: AsyncIterableIterator<AgentEvent> = {
    [Symbol.asyncIterator]: () => iterator,
    next() {
      if (!begun) {
        begun = true;
        begin();
      }
      if (read < events.length) {
        const value = events[read++]!;
        if (read === events.length || read > JOIN_FROM) [events, read] = [events.slice(read), 0];
        return Promise.resolve({ done: false, value });
      }
      return ending ? finish() : new Promise((resolve) => readers.push(resolve));
    },
    async return() {
      const running = begun && !ending;
      [begun, events, read] = [true, [], 0];
      end();
      if (running) await leave();
      return done;
    },
  };

  return {
    iterator,
    end,
    push(event) {
      if (ending) return;
      const reader = readers.shift();
      if (reader) return reader({ done: false, value: event });
      const merged = events.length - read > JOIN_FROM && joined(events.at(-1)!, event);
      if (merged) events[events.length - 1] = merged;
      else events.push(event);
    },
  };
}
