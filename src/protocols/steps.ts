import type { AgentEvent, EventBody, Reply } from "../core/event.ts";
import { addUsage, noUsage, type Usage } from "../core/usage.ts";
import { fromErrorInfo, type HttpError } from "../http/errors.ts";

/** `usage` is what was spent since this request started or continued the turn. */
export type Stop = { type: "reply"; reply: Reply<unknown>; usage: Usage } | { type: "failure"; refusal: HttpError };

/** What a protocol reads of a turn: its events, and then one `Stop`. */
export type Step = EventBody | Stop;

export const isStop = (step: Step): step is Stop => step.type === "reply" || step.type === "failure";

export interface Steps {
  /** The steps that an event amounts to. */
  read(event: AgentEvent): Step[];
  /** The last steps, once the events have ended. */
  finish(): Step[];
}

/** Makes any agent's events regular: a delta with no id gets one, and an answer that was never streamed comes as one. */
export function createSteps(turn: { sessionId: string; turnId: string; continued: boolean }): Steps {
  let lastText = "";
  let spoke = false;
  let usage = noUsage;
  let reply: Reply<unknown> | undefined;
  let end: Extract<EventBody, { type: "agent_end" }> | undefined;
  let unnamed = 0;

  function read(event: AgentEvent): Step[] {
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
        unnamed++;
        return [event];
      case "model_call_end":
        usage = addUsage(usage, { ...noUsage, ...event.usage });
        return [event];
      case "text_end":
      case "thinking_end":
        return [event.id ? event : { ...event, id: `${turn.turnId}-${unnamed++}` }];
      case "text_delta":
      case "thinking_delta":
        if (!event.delta) return [];
        if (event.type === "text_delta") {
          lastText += event.delta;
          spoke = true;
        }
        return [event.id ? event : { ...event, id: `${turn.turnId}-${unnamed}` }];
      default:
        return [event];
    }
  }

  function finish(): Step[] {
    if (end?.status === "failed") {
      const error = end.error ?? { code: "turn_failed", message: "The turn failed." };
      return [{ type: "failure", refusal: fromErrorInfo(error) }];
    }
    const { sessionId, turnId } = turn;
    const known = { status: end?.status ?? "completed", text: lastText, usage, pending: [], sessionId, turnId };
    const whole = { ...known, ...reply, usage: { ...usage, ...reply?.usage } } as Reply<unknown>;
    const stop: Stop = { type: "reply", reply: whole, usage: turn.continued ? usage : whole.usage };
    // A turn that goes on and stops again with nothing new to say still reports its earlier text.
    if (spoke || !whole.text || (turn.continued && whole.status !== "completed")) return [stop];
    const id = `${turnId}-answer`;
    return [{ type: "text_delta", id, delta: whole.text }, { type: "text_end", id }, stop];
  }

  return { read, finish };
}
