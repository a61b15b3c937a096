import type { EventBody } from "../core/event.ts";

/** What an unread event costs beside its text, in characters. */
const EVENT_OVERHEAD = 100;
/** Read events are dropped in batches, since removing an array's first item is slow for a long array. */
const DROP_AFTER = 1024;

export interface EventQueue<T> {
  /** Never waits, so a slow reader cannot hold up the writer. */
  push(event: T): void;
  /** The reader gets the remaining events, and then `error` if there is one. */
  end(error?: unknown): void;
  iterator: AsyncIterableIterator<T>;
}

export interface EventQueueOptions<T> {
  /** With more unread events than this, deltas of one block are merged. Default 1,024. */
  mergeAfter?: number;
  /** With more than `maxUnread` characters of JSON unread, they are dropped and the queue ends with `lastEvent()`. */
  overflow?: { maxUnread: number; lastEvent(): T };
  onFirstRead?(): void;
  /** Called when the reader stops before the queue has ended. */
  onEarlyReturn?(): Promise<void>;
}

/** One event with the text of both, if they are deltas of the same block. */
function mergeDeltas<E extends EventBody>(last: E, next: EventBody): E | undefined {
  if (last.type === "subagent" && next.type === "subagent") {
    if (last.event.turnId !== next.event.turnId) return undefined;
    const event = mergeDeltas(last.event, next.event);
    return event && { ...last, event };
  }
  if (!("delta" in last && "delta" in next) || last.type !== next.type || last.id !== next.id) return undefined;
  return { ...last, delta: last.delta + next.delta };
}

function sizeOf(event: EventBody): number {
  if (event.type === "subagent") return sizeOf(event.event);
  return "delta" in event ? event.delta.length : JSON.stringify(event).length;
}

/**
 * A queue between a turn and one reader. It holds events, and may hold items of other types, which are never merged.
 * The iterator is written by hand, because an async generator costs several promises for each delta.
 */
export function createEventQueue<T extends { type: string }>(options: EventQueueOptions<T> = {}): EventQueue<T> {
  const { mergeAfter = 1024, overflow } = options;
  const done = { done: true, value: undefined } as const;
  const waitingReads: ((result: Promise<IteratorResult<T>> | IteratorResult<T>) => void)[] = [];
  let entries: { event: T; size: number }[] = [];
  let nextIndex = 0;
  let unreadSize = 0;
  let started = false;
  let ending: { error?: unknown } | undefined;

  function clear(): void {
    entries = [];
    nextIndex = 0;
    unreadSize = 0;
  }

  /** Only the first read after the end gets the error. */
  function readEnd(): Promise<IteratorResult<T>> {
    const { error } = ending!;
    ending = {};
    return error === undefined ? Promise.resolve(done) : Promise.reject(error);
  }

  function end(error?: unknown): void {
    ending ??= { error };
    for (const resolve of waitingReads.splice(0)) resolve(readEnd());
  }

  function store(event: T): void {
    const last = entries.length - nextIndex > mergeAfter ? entries.at(-1) : undefined;
    const merged = last && mergeDeltas(last.event as T & EventBody, event as T & EventBody);
    const size = overflow ? sizeOf(event as T & EventBody) : 0;
    if (last && merged) {
      last.event = merged;
      last.size += size;
      unreadSize += size;
    } else {
      entries.push({ event, size: size + EVENT_OVERHEAD });
      unreadSize += size + EVENT_OVERHEAD;
    }
  }

  function take(): T {
    const { event, size } = entries[nextIndex++]!;
    unreadSize -= size;
    if (nextIndex === entries.length || nextIndex > DROP_AFTER) {
      entries = entries.slice(nextIndex);
      nextIndex = 0;
    }
    return event;
  }

  function push(event: T): void {
    if (ending) return;
    const resolve = waitingReads.shift();
    if (resolve) {
      resolve({ done: false, value: event });
    } else if (overflow && unreadSize > overflow.maxUnread) {
      clear();
      store(overflow.lastEvent());
      end();
    } else {
      store(event);
    }
  }

  const iterator: AsyncIterableIterator<T> = {
    [Symbol.asyncIterator]: () => iterator,
    next() {
      if (!started) {
        started = true;
        options.onFirstRead?.();
      }
      if (nextIndex < entries.length) return Promise.resolve({ done: false, value: take() });
      return ending ? readEnd() : new Promise((resolve) => waitingReads.push(resolve));
    },
    async return() {
      const early = started && !ending;
      started = true;
      clear();
      end();
      if (early) await options.onEarlyReturn?.();
      return done;
    },
  };

  return { push, end, iterator };
}
