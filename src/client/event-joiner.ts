import type { AgentEvent } from "../core/event.ts";

/**
 * Joins the events of successive connections, so that a consumer who appends deltas and handles `model_retry` gets
 * each piece of text once.
 */
export interface EventJoiner {
  /** Where the next connection continues. */
  readonly seq: number;
  /** A new connection begins. It sends again all that followed `seq`, and an unfinished model call from its start. */
  reconnected(): void;
  /** What the consumer gets for `event`. */
  accept(event: AgentEvent): AgentEvent[];
}

/** What was delivered of one event type for one id, outside model calls. A non-delta event counts as one character. */
interface Progress {
  /** The id of its tool call, which may span several commits. */
  tool: string | undefined;
  delivered: string;
  /** How much of it this connection has sent. */
  received: number;
}

/** Drops events, or the starts of deltas, that were already delivered before a reconnect. */
function createRepeatFilter() {
  const progressByKey = new Map<string, Progress>();
  const runningTools = new Set<string>();

  function unseenPart(event: AgentEvent): AgentEvent | undefined {
    const child = event.type === "subagent" ? event.event : undefined;
    // Only a child's start and end are stored, so its other events never come twice.
    if (child && child.type !== "agent_start" && child.type !== "agent_end") return event;
    const id = "id" in event ? event.id : undefined;
    const key = [event.type, event.turnId, id, child?.type, child?.turnId].join(" ");
    const tool = event.type.startsWith("tool_result") ? id : undefined;
    const progress = progressByKey.get(key) ?? { tool, delivered: "", received: 0 };
    progressByKey.set(key, progress);
    if (event.type === "tool_result_start") runningTools.add(event.id);
    if (event.type === "tool_result_end") runningTools.delete(event.id);
    if (event.type === "agent_end" || event.type === "input_required") runningTools.clear();

    const text = "delta" in event ? event.delta : ".";
    let known = Math.min(text.length, progress.delivered.length - progress.received);
    // A tool's progress is not kept, so what comes after a reconnect may be new from its first character.
    if (known && !progress.delivered.startsWith(text.slice(0, known), progress.received)) {
      known = 0;
      progress.received = progress.delivered.length;
    }
    progress.delivered += text.slice(known);
    progress.received += text.length;
    if (!known) return event;
    return "delta" in event && known < text.length ? { ...event, delta: text.slice(known) } : undefined;
  }

  return {
    unseenPart,
    reconnected() {
      for (const progress of progressByKey.values()) progress.received = 0;
    },
    committed() {
      for (const [key, { tool }] of progressByKey) if (!tool || !runningTools.has(tool)) progressByKey.delete(key);
    },
  };
}

const MODEL_CALL_EVENT = /^(model|thinking|text|tool_call)_/;

export function createEventJoiner(after: number): EventJoiner {
  const repeats = createRepeatFilter();
  /** Model calls that were delivered whole since `seq`. */
  const completedCalls = new Set<string>();
  let seq = after;
  let call: { id: string; sessionId: string; turnId: string; attempt: number; repeated: boolean } | undefined;
  let retraction: AgentEvent | undefined;

  function unseen(event: AgentEvent): AgentEvent | undefined {
    if (event.type === "model_call_start" || event.type === "model_retry") {
      const { id, sessionId, turnId } = event;
      call = {
        id,
        sessionId,
        turnId,
        attempt: "attempt" in event ? event.attempt : 1,
        repeated: completedCalls.has(id),
      };
    }
    if (event.type === "agent_end") call = undefined;
    if (!call || !MODEL_CALL_EVENT.test(event.type)) return repeats.unseenPart(event);
    const { id, repeated } = call;
    if (event.type === "model_call_end") {
      completedCalls.add(id);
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
      // The call may come again with other text, as a new attempt or in its stored form, so withdraw what was sent.
      if (call && !call.repeated) {
        const { repeated: _, attempt, ...ids } = call;
        retraction = { type: "model_retry", ...ids, attempt: attempt + 1, reason: "The connection was lost." };
      }
      call = undefined;
    },
    accept(event) {
      // The retraction waits for the first event, so that a page keeps its text until there is more to show.
      const events = [retraction, unseen(event)].filter((each) => each !== undefined);
      retraction = undefined;
      if (event.seq !== undefined) {
        seq = event.seq;
        completedCalls.clear();
        repeats.committed();
      }
      return events;
    },
  };
}
