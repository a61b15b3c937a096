import { hasCode } from "../../core/errors.ts";
import type { AgentEvent, EventBody } from "../../core/event.ts";
import type { SessionKey } from "../../core/store.ts";
import { createEventDedupe } from "../../session/event-dedupe.ts";
import { eventsOf } from "../../session/events.ts";
import type { Entry } from "../../session/facts.ts";
import { loadImages, messagesWithParts } from "../log/images.ts";
import { logPages, yieldToOthers } from "../log/pages.ts";
import { decodeStored } from "../log/read.ts";
import type { Runtime } from "../runtime.ts";
import type { SessionUpdate } from "./bus.ts";
import { listenTo } from "./listen.ts";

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
  /** The live event that is expected next. Any other means that some were missed. */
  let nextLive: { run: string; n: number } | undefined;
  let askedForSnapshot = false;
  let existed = after > 0;
  let createdAt: number | undefined;

  const withIds = (bodies: EventBody[], turnId: string): AgentEvent[] =>
    bodies.map((body) => ({ ...body, sessionId: key.sessionId, turnId }));

  /** Moves past the entry, and returns those of its events that were not already given live. */
  function advanceTo(entry: Entry): AgentEvent[] {
    seq = entry.seq;
    existed = true;
    const events = withIds(dedupe.catchUp(eventsOf(entry, key.sessionId)), entry.turnId);
    if (events.length) Object.assign(events.at(-1)!, { seq, at: entry.at });
    return events;
  }

  /** A reader that stops here holds one page of the log, and the images of one entry. */
  async function* readUpTo(to: number): AsyncGenerator<AgentEvent> {
    if (ended()) return;
    try {
      for await (const page of logPages(runtime.store, key, { after: seq, to })) {
        for (const stored of page) {
          const entry = decodeStored(key, stored);
          // No event holds a compaction's messages.
          const shown = entry.facts.filter(({ type }) => type !== "context");
          await loadImages(runtime.store, key, shown.flatMap(messagesWithParts));
          yield* advanceTo(entry);
        }
        if (ended()) return;
      }
    } catch (error) {
      // A follower reads again at its next update.
      if (!follow || !(ended() || hasCode(error, "store_unavailable"))) throw error;
    }
  }

  async function wasDeleted(): Promise<boolean> {
    const record = await runtime.store.get(key).catch(() => "unreadable" as const);
    if (record === "unreadable") return false;
    if (!record) return existed;
    existed = true;
    createdAt ??= record.createdAt;
    // A session that was deleted and created again counts as deleted, because `seq` is a place in the old log.
    return record.createdAt !== createdAt || (seq > after && record.head < seq);
  }

  function askForSnapshot(): void {
    askedForSnapshot = true;
    runtime.bus.requestSnapshot(key);
  }

  /** After a gap, returns nothing and asks for a snapshot. */
  function liveEventsOf(update: Extract<SessionUpdate, { type: "live" | "snapshot" }>): AgentEvent[] {
    const { run, n } = update;
    if (update.type === "snapshot") askedForSnapshot = false;
    const isNext = update.type === "snapshot" || n === 0 || (nextLive?.run === run && nextLive.n === n);
    if (update.base !== seq || !isNext) {
      nextLive = undefined;
      if (!askedForSnapshot && update.type === "live") askForSnapshot();
      return [];
    }
    if (update.type === "snapshot") {
      nextLive = { run, n };
      return withIds(dedupe.catchUp(update.events), update.events[0]?.turnId ?? "");
    }
    nextLive = { run, n: n + 1 };
    if (!("delta" in update.event)) return withIds(dedupe.catchUp([update.event]), update.event.turnId);
    dedupe.heard(update.event);
    return [update.event];
  }

  try {
    if (updates) runtime.bus.requestSnapshot(key);
    // Many readers may start at once, as after a lost connection.
    await yieldToOthers(runtime.store, key);
    yield* readUpTo(Infinity);
    if (!updates) return;
    askForSnapshot();
    for (let update = await updates.next(); update; update = await updates.next()) {
      if (update.type === "aside") {
        yield update.event;
      } else if (update.type === "changed") {
        const seqBefore = seq;
        yield* readUpTo(Infinity);
        if (seq === seqBefore && (await wasDeleted())) return;
        askForSnapshot();
      } else if (update.type === "entry") {
        const previousSeq = update.entry.seq - 1;
        if (previousSeq > seq) yield* readUpTo(previousSeq);
        if (previousSeq !== seq) continue;
        for (const event of advanceTo(update.entry)) yield event;
      } else {
        if (update.base > seq) yield* readUpTo(update.base);
        for (const event of liveEventsOf(update)) yield event;
      }
    }
  } finally {
    updates?.stop();
  }
}
