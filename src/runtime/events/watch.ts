import { hasCode } from "../../core/errors.ts";
import type { AgentEvent, EventBody } from "../../core/event.ts";
import { keyText, type SessionKey } from "../../core/store.ts";
import { createEventDedupe } from "../../session/event-dedupe.ts";
import { eventsOf } from "../../session/events.ts";
import type { Entry } from "../../session/facts.ts";
import { readEntries } from "../log/read.ts";
import type { Runtime } from "../runtime.ts";
import type { SessionUpdate } from "./bus.ts";

/** A watcher that falls this far behind forgets what it was sent, and catches up from the log. */
const MAX_QUEUED_UPDATES = 2048;
/** Signals can be lost, so the log is read this often anyway. */
const RECHECK_MS = 2000;
const PAGE_SIZE = 128;

export interface UpdateListener {
  /** The next notice, or `undefined` once the listener has been stopped. */
  next(): Promise<SessionUpdate | undefined> | SessionUpdate | undefined;
  stop(): void;
}

/** Keeps the process alive until it is stopped, by `signal` or by the agent's close. */
export function listenTo(
  runtime: Runtime,
  key: SessionKey,
  signal: AbortSignal | undefined,
  wanted?: (update: SessionUpdate) => boolean,
): UpdateListener {
  let queue: SessionUpdate[] = [];
  let wake: (() => void) | undefined;
  let stopped = false;

  function push(update: SessionUpdate): void {
    if (wanted && !wanted(update)) return;
    if (queue.length >= MAX_QUEUED_UPDATES) queue = [{ type: "changed" }];
    else if (update.type !== "changed" || queue.at(-1)?.type !== "changed") queue.push(update);
    wake?.();
  }

  const unlisten = runtime.bus.listen(keyText(key), push);
  const timer = setInterval(push, RECHECK_MS, { type: "changed" });
  const enders = signal ? [signal, runtime.closed] : [runtime.closed];
  function stop(): void {
    stopped = true;
    unlisten();
    clearInterval(timer);
    for (const ender of enders) ender.removeEventListener("abort", stop);
    wake?.();
  }
  for (const ender of enders) ender.addEventListener("abort", stop);
  if (enders.some(({ aborted }) => aborted)) stop();

  function next(): ReturnType<UpdateListener["next"]> {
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
  runtime: Runtime,
  key: SessionKey,
  { after, follow, signal }: WatchOptions,
): AsyncGenerator<AgentEvent> {
  const dedupe = createEventDedupe();
  const updates = follow ? listenTo(runtime, key, signal) : undefined;
  const ended = () => signal?.aborted || runtime.closed.aborted;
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
    const events = stamped(dedupe.catchUp(eventsOf(entry, key.sessionId)), entry.turnId);
    if (events.length) Object.assign(events.at(-1)!, { seq, at: entry.at });
    return events;
  }

  async function* readUpTo(to: number): AsyncGenerator<AgentEvent> {
    for (let more = true; more && seq < to && !ended(); ) {
      const entries = await readEntries(runtime.store, key, { after: seq, to: Math.min(to, seq + PAGE_SIZE) }).catch(
        (error) => {
          if (follow && (ended() || hasCode(error, "store_unavailable"))) return [];
          throw error;
        },
      );
      more = entries.length === PAGE_SIZE;
      for (const entry of entries) yield* tell(entry);
    }
  }

  async function wasDeleted(): Promise<boolean> {
    const record = await runtime.store.get(key).catch(() => null);
    if (!record) return existed && record === undefined;
    existed = true;
    createdAt ??= record.createdAt;
    // Deleted and made again, so `seq` means nothing in it.
    return record.createdAt !== createdAt || (seq > after && record.head < seq);
  }

  function askForSnapshot(): void {
    askedForSnapshot = true;
    runtime.bus.requestSnapshot(key);
  }

  function fromFeed(update: Extract<SessionUpdate, { type: "live" | "snapshot" }>): AgentEvent[] {
    const { run, n } = update;
    if (update.type === "snapshot") askedForSnapshot = false;
    const follows = update.type === "snapshot" || n === 0 || (feed?.run === run && feed.n === n);
    if (update.base !== seq || !follows) {
      feed = undefined;
      if (!askedForSnapshot && update.type === "live") askForSnapshot();
      return [];
    }
    if (update.type === "snapshot") {
      feed = { run, n };
      return stamped(dedupe.catchUp(update.events), update.events[0]?.turnId ?? "");
    }
    feed = { run, n: n + 1 };
    if (!("delta" in update.event)) return stamped(dedupe.catchUp([update.event]), update.event.turnId);
    dedupe.heard(update.event);
    return [update.event];
  }

  try {
    if (updates) runtime.bus.requestSnapshot(key);
    yield* readUpTo(Infinity);
    if (!updates) return;
    askForSnapshot();
    for (let update = await updates.next(); update; update = await updates.next()) {
      if (update.type === "aside") yield update.event;
      else if (update.type === "changed") {
        const before = seq;
        yield* readUpTo(Infinity);
        if (seq === before && (await wasDeleted())) return;
        askForSnapshot();
      } else {
        const before = update.type === "entry" ? update.entry.seq - 1 : update.base;
        if (before > seq) yield* readUpTo(before);
        if (update.type !== "entry") for (const event of fromFeed(update)) yield event;
        else if (before === seq) for (const event of tell(update.entry)) yield event;
      }
    }
  } finally {
    updates?.stop();
  }
}
