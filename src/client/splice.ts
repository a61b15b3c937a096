import type { AgentEvent } from "../core/event.ts";

/** Joins the events of one connection after another into what a single connection would have given. */
export interface Splice {
  /** Where the next connection continues. */
  readonly seq: number;
  /** A new connection begins, which sends again all that followed `seq`, and every block that was still open. */
  reconnected(): void;
  /** What the consumer has not yet had of `event`. */
  pass(event: AgentEvent): AgentEvent[];
}

/** One kind of event about one thing: a block's deltas, say. Any other event counts as one character. */
interface Track {
  /** The block, call or attempt that it is about. */
  id: string | undefined;
  delivered: string;
  /** How much of it this connection has sent. */
  received: number;
}

type Attempt = Extract<AgentEvent, { type: "model_call_start" }>;

export function createSplice(after: number): Splice {
  let seq = after;
  const tracks = new Map<string, Track>();
  const runningTools = new Set<string>();
  /** The model call that the consumer is in the middle of, and whether this connection has named it. */
  let attempt: { start: Attempt; confirmed: boolean } | undefined;

  function unseenPart(event: AgentEvent): AgentEvent | undefined {
    const { seq: _seq, at: _at, ...body } = event;
    const id = "id" in body ? body.id : undefined;
    // Not the whole event, whose fields may come from the log in another order.
    const key = `${body.type} ${body.turnId} ${id ?? (body.type === "subagent" ? JSON.stringify(body.event) : "")}`;
    const track = tracks.get(key) ?? { id, delivered: "", received: 0 };
    tracks.set(key, track);
    const text = "delta" in event ? event.delta : ".";
    let known = Math.min(text.length, track.delivered.length - track.received);
    // A tool's progress is not kept, so what comes after a reconnect may be new from its first character.
    if (
      known &&
      event.type === "tool_result_delta" &&
      !track.delivered.startsWith(text.slice(0, known), track.received)
    ) {
      [known, track.received] = [0, track.delivered.length];
    }
    track.delivered += text.slice(known);
    track.received += text.length;
    if (!known) return event;
    return "delta" in event && known < text.length ? { ...event, delta: text.slice(known) } : undefined;
  }

  /** The server has gone on without the attempt that was cut, so what the consumer has of it must go. */
  function retraction(event: AgentEvent): AgentEvent[] {
    if (!attempt || attempt.confirmed) return [];
    const { id, sessionId, turnId } = attempt.start;
    const startsAnother = event.type === "model_call_start" && event.id !== id;
    if (!startsAnother && event.type !== "agent_result" && event.type !== "agent_end") return [];
    attempt = undefined;
    return [{ type: "model_retry", id, attempt: 1, reason: "The connection was lost.", sessionId, turnId }];
  }

  function follow(event: AgentEvent): void {
    if (event.type === "model_call_start") attempt = { start: event, confirmed: true };
    if (event.type === "model_call_end" || event.type === "model_retry" || event.type === "agent_end")
      attempt = undefined;
    if (event.type === "tool_result_start") runningTools.add(event.id);
    if (event.type === "tool_result_end") runningTools.delete(event.id);
    if (event.type === "agent_end") runningTools.clear();
    if (event.seq === undefined) return;
    seq = event.seq;
    for (const [key, { id }] of tracks) {
      const open = id !== undefined && (key.startsWith("tool_result") ? runningTools.has(id) : attempt);
      if (!open) tracks.delete(key);
    }
  }

  return {
    get seq() {
      return seq;
    },
    reconnected() {
      for (const track of tracks.values()) track.received = 0;
      if (attempt) attempt.confirmed = false;
    },
    pass(event) {
      const events = retraction(event);
      const unseen = unseenPart(event);
      follow(event);
      return unseen ? [...events, unseen] : events;
    },
  };
}
