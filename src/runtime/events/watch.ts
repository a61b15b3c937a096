import { hasCode } from "../../core/errors.ts";
import type { AgentEvent, EventBody } from "../../core/event.ts";
import { keyText, type SessionKey } from "../../core/store.ts";
import { createEventDedupe } from "../../session/event-dedupe.ts";
import { eventsOf } from "../../session/events.ts";
import type { Entry } from "../../session/facts.ts";
import { readEntries } from "../log/read.ts";
import type { Node } from "../runtime.ts";
import type { Notice } from "./bus.ts";

/** A watcher that falls this far behind forgets what it was sent, and catches up from the log. */
const MOST_NOTICES = 2048;
/** Signals can be lost, so the log is read this often anyway. */
const RECHECK_MS = 2000;
const PAGE = 128;

export interface Notices {
  /** The next notice, or `undefined` once the listener has been stopped. */
  next(): Promise<Notice | undefined> | Notice | undefined;
  stop(): void;
}

/** Keeps the process alive until it is stopped, by `signal` or by the agent's close. */
export function listenTo(
  node: Node,
  key: SessionKey,
  signal: AbortSignal | undefined,
  wanted?: (notice: Notice) => boolean,
): Notices {
  let queue: Notice[] = [];
  let wake: (() => void) | undefined;
  let stopped = false;

  function push(notice: Notice): void {
    if (wanted && !wanted(notice)) return;
    if (queue.length >= MOST_NOTICES) queue = [{ type: "changed" }];
    else if (notice.type !== "changed" || queue.at(-1)?.type !== "changed") queue.push(notice);
    wake?.();
  }

  const unlisten = node.hub.listen(keyText(key), push);
  const timer = setInterval(push, RECHECK_MS, { type: "changed" });
  const enders = signal ? [signal, node.closed] : [node.closed];
  function stop(): void {
    stopped = true;
    unlisten();
    clearInterval(timer);
    for (const ender of enders) ender.removeEventListener("abort", stop);
    wake?.();
  }
  for (const ender of enders) ender.addEventListener("abort", stop);
  if (enders.some(({ aborted }) => aborted)) stop();

  function next(): ReturnType<Notices["next"]> {
    if (stopped) return undefined;
    if (queue.length) return queue.shift();
    return new Promise<void>((resolve) => {
      wake = resolve;
    }).then(next);
  }
  return { next, stop };
}

export interface WatchOptions {
  after: number;
  follow: boolean;
  signal?: AbortSignal;
}

/** A session's events from the log, and then as they happen, with no gap and nothing twice. */
export async function* watchSession(
  node: Node,
  key: SessionKey,
  { after, follow, signal }: WatchOptions,
): AsyncGenerator<AgentEvent> {
  const narrator = createEventDedupe();
  const notices = follow ? listenTo(node, key, signal) : undefined;
  const ended = () => signal?.aborted || node.closed.aborted;
  let seq = after;
  let feed: { run: string; n: number } | undefined;
  let askedForSnapshot = false;
  let existed = after > 0;
  let createdAt: number | undefined;

  const stamped = (bodies: EventBody[], turnId: string): AgentEvent[] =>
    bodies.map((body) => ({ ...body, sessionId: key.sessionId, turnId }));

  function tell(entry: Entry): AgentEvent[] {
    seq = entry.seq;
    existed = true;
    const events = stamped(narrator.catchUp(eventsOf(entry, key.sessionId)), entry.turnId);
    if (events.length) Object.assign(events.at(-1)!, { seq, at: entry.at });
    return events;
  }

  async function* readUpTo(to: number): AsyncGenerator<AgentEvent> {
    for (let more = true; more && seq < to && !ended(); ) {
      const entries = await readEntries(node.store, key, { after: seq, to: Math.min(to, seq + PAGE) }).catch(
        (error) => {
          if (follow && (ended() || hasCode(error, "store_unavailable"))) return [];
          throw error;
        },
      );
      more = entries.length === PAGE;
      for (const entry of entries) yield* tell(entry);
    }
  }

  async function wasDeleted(): Promise<boolean> {
    const record = await node.store.get(key).catch(() => null);
    if (!record) return existed && record === undefined;
    existed = true;
    createdAt ??= record.createdAt;
    // Deleted and made again, so `seq` means nothing in it.
    return record.createdAt !== createdAt || (seq > after && record.head < seq);
  }

  function askForSnapshot(): void {
    askedForSnapshot = true;
    node.hub.requestSnapshot(key);
  }

  function fromFeed(notice: Extract<Notice, { type: "live" | "snapshot" }>): AgentEvent[] {
    const { run, n } = notice;
    if (notice.type === "snapshot") askedForSnapshot = false;
    const follows = notice.type === "snapshot" || n === 0 || (feed?.run === run && feed.n === n);
    if (notice.base !== seq || !follows) {
      feed = undefined;
      if (!askedForSnapshot && notice.type === "live") askForSnapshot();
      return [];
    }
    if (notice.type === "snapshot") {
      feed = { run, n };
      return stamped(narrator.catchUp(notice.events), notice.events[0]?.turnId ?? "");
    }
    feed = { run, n: n + 1 };
    if (!("delta" in notice.event)) return stamped(narrator.catchUp([notice.event]), notice.event.turnId);
    narrator.heard(notice.event);
    return [notice.event];
  }

  try {
    if (notices) node.hub.requestSnapshot(key);
    yield* readUpTo(Infinity);
    if (!notices) return;
    askForSnapshot();
    for (let notice = await notices.next(); notice; notice = await notices.next()) {
      if (notice.type === "aside") yield notice.event;
      else if (notice.type === "changed") {
        const before = seq;
        yield* readUpTo(Infinity);
        if (seq === before && (await wasDeleted())) return;
        askForSnapshot();
      } else {
        const before = notice.type === "entry" ? notice.entry.seq - 1 : notice.base;
        if (before > seq) yield* readUpTo(before);
        if (notice.type !== "entry") for (const event of fromFeed(notice)) yield event;
        else if (before === seq) for (const event of tell(notice.entry)) yield event;
      }
    }
  } finally {
    notices?.stop();
  }
}
