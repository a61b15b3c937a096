import type { AgentEvent, EventBody, Reply } from "../core/event.ts";
import { addUsage, noUsage, type Usage } from "../core/usage.ts";
import { fromErrorInfo, type HttpError } from "../http/errors.ts";

/** `usage` is what was spent since this request started or continued the turn. */
export type TurnStop = { type: "reply"; reply: Reply<unknown>; usage: Usage } | { type: "failure"; error: HttpError };

/** What a protocol reads of a turn: the agent's events, and then one `TurnStop`. */
export type TurnEvent = EventBody | TurnStop;

export const isStop = (event: TurnEvent): event is TurnStop => event.type === "reply" || event.type === "failure";

export interface EventNormalizer {
  /** The events to pass on for one of the agent's. */
  read(event: AgentEvent): TurnEvent[];
  /** The last events, which end with the `TurnStop`. Call it after the agent's events have ended. */
  finish(): TurnEvent[];
}

/** Normalises any agent's events: a delta with no id gets one, and an answer that was not streamed becomes a delta. */
export function createEventNormalizer(turn: {
  sessionId: string;
  turnId: string;
  continued: boolean;
}): EventNormalizer {
  let lastText = "";
  let streamedText = false;
  let usage = noUsage;
  let reply: Reply<unknown> | undefined;
  let end: Extract<EventBody, { type: "agent_end" }> | undefined;
  let blockNumber = 0;

  function read(event: AgentEvent): TurnEvent[] {
    switch (event.type) {
      case "agent_result":
        reply = event.reply;
        return [];
      case "agent_end":
        end = event;
        return [];
      case "model_call_start":
      case "model_retry":
        lastText = "";
        blockNumber++;
        return [event];
      case "model_call_end":
        usage = addUsage(usage, { ...noUsage, ...event.usage });
        return [event];
      case "text_end":
      case "thinking_end":
        return [event.id ? event : { ...event, id: `${turn.turnId}-${blockNumber++}` }];
      case "text_delta":
      case "thinking_delta":
        if (!event.delta) return [];
        if (event.type === "text_delta") {
          lastText += event.delta;
          streamedText = true;
        }
        return [event.id ? event : { ...event, id: `${turn.turnId}-${blockNumber}` }];
      default:
        return [event];
    }
  }

  function finish(): TurnEvent[] {
    if (end?.status === "failed") {
      const error = end.error ?? { code: "turn_failed", message: "The turn failed." };
      return [{ type: "failure", error: fromErrorInfo(error) }];
    }
    const { sessionId, turnId } = turn;
    const known = { status: end?.status ?? "completed", text: lastText, usage, pending: [], sessionId, turnId };
    const fullReply = { ...known, ...reply, usage: { ...usage, ...reply?.usage } } as Reply<unknown>;
    const stop: TurnStop = { type: "reply", reply: fullReply, usage: turn.continued ? usage : fullReply.usage };
    // A continued turn that stops again still reports its earlier text, which must not be sent twice.
    if (streamedText || !fullReply.text || (turn.continued && fullReply.status !== "completed")) return [stop];
    const id = `${turnId}-answer`;
    return [{ type: "text_delta", id, delta: fullReply.text }, { type: "text_end", id }, stop];
  }

  return { read, finish };
}
