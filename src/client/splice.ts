import type { AgentEvent } from "../core/event.ts";

/** Joins the events of one connection after another, so that appending deltas and honouring `model_retry` is right. */
export interface Splice {
  /** Where the next connection continues. */
  readonly seq: number;
  /** A new connection begins. It sends again all that followed `seq`, and an unfinished model call from its start. */
  reconnected(): void;
  /** What the consumer gets for `event`. */
  pass(event: AgentEvent): AgentEvent[];
}

/** One kind of event about one thing, outside model calls. An event that is not a delta counts as one character. */
interface Track {
  /** The tool call that it is about, which may outlast commits. */
  tool: string | undefined;
  delivered: string;
  /** How much of it this connection has sent. */
  received: number;
}

/** Drops what was delivered before, of events that come again unchanged or not at all. */
function createRepeatFilter() {
  const tracks = new Map<string, Track>();
  const runningTools = new Set<string>();

  function unseenPart(event: AgentEvent): AgentEvent | undefined {
    const child = event.type === "subagent" ? event.event : undefined;
    // Only a child's start and end are kept, so nothing else of it can come twice.
    if (child && child.type !== "agent_start" && child.type !== "agent_end") return event;
    const id = "id" in event ? event.id : undefined;
    const key = [event.type, event.turnId, id, child?.type, child?.turnId].join(" ");
    const tool = event.type.startsWith("tool_result") ? id : undefined;
    const track = tracks.get(key) ?? { tool, delivered: "", received: 0 };
    tracks.set(key, track);
    if (event.type === "tool_result_start") runningTools.add(event.id);
    if (event.type === "tool_result_end") runningTools.delete(event.id);
    if (event.type === "agent_end" || event.type === "input_required") runningTools.clear();

    const text = "delta" in event ? event.delta : ".";
    let known = Math.min(text.length, track.delivered.length - track.received);
    // A tool's progress is not kept, so what comes after a reconnect may be new from its first character.
    if (known && !track.delivered.startsWith(text.slice(0, known), track.received)) {
      [known, track.received] = [0, track.delivered.length];
    }
    track.delivered += text.slice(known);
    track.received += text.length;
    if (!known) return event;
    return "delta" in event && known < text.length ? { ...event, delta: text.slice(known) } : undefined;
  }

  return {
    unseenPart,
    reconnected() {
      for (const track of tracks.values()) track.received = 0;
    },
    committed() {
      for (const [key, { tool }] of tracks) if (!tool || !runningTools.has(tool)) tracks.delete(key);
    },
  };
}

const OF_A_CALL = /^(model|thinking|text|tool_call)_/;

export function createSplice(after: number): Splice {
  const repeats = createRepeatFilter();
  /** Model calls that were delivered whole since `seq`. */
  const whole = new Set<string>();
  let seq = after;
  let call: { id: string; sessionId: string; turnId: string; attempt: number; repeated: boolean } | undefined;
  let retraction: AgentEvent | undefined;

  function unseen(event: AgentEvent): AgentEvent | undefined {
    if (event.type === "model_call_start" || event.type === "model_retry") {
      const { id, sessionId, turnId } = event;
      call = { id, sessionId, turnId, attempt: "attempt" in event ? event.attempt : 1, repeated: whole.has(id) };
    }
    if (event.type === "agent_end") call = undefined;
    if (!call || !OF_A_CALL.test(event.type)) return repeats.unseenPart(event);
    const { id, repeated } = call;
    if (event.type === "model_call_end") {
      whole.add(id);
      call = undefined;
    }
    return repeated ? undefined : event;
  }

  return {
    get seq() {
      return seq;
    },
    reconnected() {
      repeats.reconnected();
      // What comes again need not begin as what came before: it may be a new attempt, or the stored form of this one.
      if (call && !call.repeated) {
        const { repeated: _, attempt, ...ids } = call;
        retraction = { type: "model_retry", ...ids, attempt: attempt + 1, reason: "The connection was lost." };
      }
      call = undefined;
    },
    pass(event) {
      // The retraction waits for the first event, so that a page keeps its text until there is more to show.
      const events = [retraction, unseen(event)].filter((each) => each !== undefined);
      retraction = undefined;
      if (event.seq !== undefined) {
        seq = event.seq;
        whole.clear();
        repeats.committed();
      }
      return events;
    },
  };
}
