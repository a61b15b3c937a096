import type { AgentEvent, EventBody, Reply } from "../core/event.ts";
import { addUsage, noUsage, type Usage } from "../core/usage.ts";
import { type Refusal, refusalOfInfo } from "./refusal.ts";

/** `usage` is what was spent since this request started or continued the turn. */
export type Stop = { type: "reply"; reply: Reply<unknown>; usage: Usage } | { type: "failure"; refusal: Refusal };

/** What a protocol reads of a turn: its events, and then one `Stop`. */
export type Step = EventBody | Stop;

export const isStop = (step: Step): step is Stop => step.type === "reply" || step.type === "failure";

export interface Steps {
  /** The steps that an event amounts to. */
  read(event: AgentEvent): Step[];
  /** The last steps, once the events have ended. */
  finish(): Step[];
}

/**
 * Makes any agent's events regular. A block that comes again from its start is not repeated; a model call that another
 * process began afresh is a retry; a delta with no id gets one; an answer that was never streamed comes as one delta.
 */
export function createSteps(turn: { sessionId: string; turnId: string; continued: boolean }): Steps {
  const blocks = new Map<string, { passed: number; position: number }>();
  let attempt: string | undefined;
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
      case "model_call_start": {
        if (attempt !== undefined && attempt === event.id) return [];
        const lost = attempt;
        attempt = event.id;
        lastText = "";
        blocks.clear();
        if (lost === undefined) return [event];
        return [{ type: "model_retry", id: lost, attempt: 1, reason: "The turn moved to another process." }, event];
      }
      case "model_retry":
        attempt = undefined;
        lastText = "";
        blocks.clear();
        return [event];
      case "model_call_end":
        attempt = undefined;
        usage = addUsage(usage, { ...noUsage, ...event.usage });
        return [event];
      case "text_start":
      case "thinking_start":
      case "tool_call_start": {
        const block = blocks.get(event.type.replace("start", "delta") + event.id);
        if (block && attempt !== undefined) {
          block.position = 0;
          return [];
        }
        if (event.type === "tool_call_start") unnamed++;
        return [event];
      }
      case "text_end":
      case "thinking_end": {
        const id = event.id ?? `${turn.turnId}-${event.type.replace("_end", "")}-${unnamed++}`;
        return [{ ...event, id }];
      }
      case "text_delta":
      case "thinking_delta":
      case "tool_call_delta": {
        const id = event.id ?? `${turn.turnId}-${event.type.replace("_delta", "")}-${unnamed}`;
        const block = blocks.get(event.type + id) ?? { passed: 0, position: 0 };
        blocks.set(event.type + id, block);
        const delta = event.delta.slice(block.passed - block.position);
        block.position += event.delta.length;
        block.passed += delta.length;
        if (!delta) return [];
        if (event.type === "text_delta") {
          lastText += delta;
          spoke = true;
        }
        return [{ ...event, id, delta }];
      }
      default:
        return [event];
    }
  }

  function finish(): Step[] {
    if (end?.status === "failed") {
      const error = end.error ?? { code: "turn_failed", message: "The turn failed." };
      return [{ type: "failure", refusal: refusalOfInfo(error) }];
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
