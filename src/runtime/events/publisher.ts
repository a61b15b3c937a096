import type { AgentEvent, EventBody } from "../../core/event.ts";
import { keyText, type Lease } from "../../core/store.ts";
import { isBlank } from "../../lib/text.ts";
import type { Control } from "../../session/control.ts";
import { createEventDedupe } from "../../session/event-dedupe.ts";
import { eventsOf } from "../../session/events.ts";
import type { Entry, FactOf } from "../../session/facts.ts";
import type { Runtime } from "../runtime.ts";

/** Sends a leased session's events to subscribers, watchers and the direct caller, and to those of its ancestors. */
export interface Publisher {
  live(event: EventBody): void;
  committed(entry: Entry, size: number): void;
  /** The text that listeners have seen of a reply that is not committed. */
  partialReply(): FactOf<"partial"> | undefined;
  close(): void;
}

export function createPublisher({ bus, claims, services }: Runtime, lease: Lease, control: Control): Publisher {
  const { key } = lease;
  const id = keyText(key);
  const run = services.world.unique();
  const dedupe = createEventDedupe();
  let base = lease.head;
  let n = 0;

  /** Adds the ids in place, because a copy of every delta would be costly. */
  function stamp(body: EventBody, turnId: string): AgentEvent {
    const event = body as AgentEvent;
    event.sessionId = key.sessionId;
    event.turnId = turnId;
    return event;
  }

  function emitToAncestors(childEvent: AgentEvent): void {
    // The parent's own log tells it that its child began and stopped.
    const inParentsLog =
      childEvent.type === "agent_end" || (childEvent.type === "agent_start" && childEvent.input !== undefined);
    let event = childEvent;
    for (const [index, { sessionId, turnId, label, toolCallId }] of control.heritage!.ancestors.entries()) {
      if (index === 0 && inParentsLog) return;
      const ancestorKey = { ...key, sessionId };
      const ancestorId = keyText(ancestorKey);
      event = { type: "subagent", label, toolCallId, event, sessionId, turnId };
      bus.broadcast(ancestorKey, event);
      claims.get(ancestorId, turnId)?.onEvent?.(event);
      if (bus.isWatched(ancestorId)) bus.notify(ancestorKey, ancestorId, { type: "aside", event });
    }
  }

  function emit(event: AgentEvent): void {
    bus.broadcast(key, event);
    claims.get(id, event.turnId)?.onEvent?.(event);
    if (control.heritage) emitToAncestors(event);
  }

  const turnId = () => control.turn?.id ?? "";
  const close = bus.registerLocal(id, () => ({
    type: "snapshot",
    run,
    n,
    base,
    events: dedupe.snapshot().map((body) => stamp(body, turnId())),
  }));

  return {
    close,
    partialReply() {
      const events = dedupe.snapshot();
      const attempt = events.find((event) => event.type === "model_call_start");
      const text = events.map((event) => (event.type === "text_delta" ? event.delta : "")).join("");
      return attempt && !isBlank(text) ? { type: "partial", id: attempt.id, text: text.toWellFormed() } : undefined;
    },
    live(body) {
      const event = stamp(body, turnId());
      dedupe.heard(event);
      if (bus.isWatched(id)) bus.notify(key, id, { type: "live", run, n, base, event });
      n++;
      emit(event);
    },
    committed(entry, size) {
      base = entry.seq;
      bus.notify(key, id, { type: "entry", entry, size });
      for (const body of dedupe.catchUp(eventsOf(entry, key.sessionId))) emit(stamp(body, entry.turnId));
    },
  };
}
