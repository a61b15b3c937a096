import type { EventBody } from "../core/event.ts";

type BlockEvent = Extract<EventBody, { type: `${"text" | "thinking" | "tool_call" | "tool_result"}_${string}` }>;

interface Block {
  start: BlockEvent;
  text: string;
  ended: boolean;
}

/**
 * Remembers what one listener has seen of the blocks that are not committed yet. A block can reach a listener in three
 * ways: live, in a snapshot for a listener that joins late, and in its commit. This lets each part through once.
 */
export interface EventDedupe {
  /** Records a live event that the listener has been sent. */
  heard(event: EventBody): void;
  /** Takes events that give each block from its start, and returns the parts that the listener has not seen. */
  catchUp(events: EventBody[]): EventBody[];
  /** The events of the uncommitted blocks, each from its start. */
  snapshot(): EventBody[];
}

export function createEventDedupe(): EventDedupe {
  let modelCall: { id: string; model: string; attempt: number } | undefined;
  const replyBlocks = new Map<string, Block>();
  const resultBlocks = new Map<string, Block>();
  const blocksOf = (event: BlockEvent) => (event.type.startsWith("tool_result") ? resultBlocks : replyBlocks);

  function heard(event: EventBody): void {
    switch (event.type) {
      case "text_delta":
      case "thinking_delta":
      case "tool_call_delta":
      case "tool_result_delta": {
        const block = blocksOf(event).get(event.id);
        if (block) block.text += event.delta;
        break;
      }
      case "text_start":
      case "thinking_start":
      case "tool_call_start":
      case "tool_result_start":
        blocksOf(event).set(event.id, { start: event, text: "", ended: false });
        break;
      case "text_end":
      case "thinking_end": {
        const block = replyBlocks.get(event.id);
        if (block) block.ended = true;
        break;
      }
      // It comes only from a commit. In a turn that runs one tool, no `model_call_end` follows to clear it.
      case "tool_call_end":
        replyBlocks.delete(event.id);
        break;
      case "tool_result_end":
        resultBlocks.delete(event.id);
        break;
      case "model_call_start":
        modelCall = { id: event.id, model: event.model, attempt: 1 };
        replyBlocks.clear();
        break;
      case "model_retry":
        if (modelCall) modelCall = { ...modelCall, id: event.id, attempt: event.attempt };
        replyBlocks.clear();
        break;
      case "model_call_end":
        modelCall = undefined;
        replyBlocks.clear();
        break;
      case "agent_end":
        modelCall = undefined;
        replyBlocks.clear();
        resultBlocks.clear();
        break;
    }
  }

  function unseenPart(event: EventBody): EventBody | undefined {
    switch (event.type) {
      case "model_call_start":
        if (!modelCall) return event;
        if (modelCall.id === event.id) return undefined;
        return { type: "model_retry", id: event.id, attempt: modelCall.attempt + 1, reason: "the call was made again" };
      case "text_start":
      case "thinking_start":
      case "tool_call_start":
      case "tool_result_start":
        return blocksOf(event).has(event.id) ? undefined : event;
      case "text_delta":
      case "thinking_delta":
      case "tool_call_delta":
      case "tool_result_delta": {
        const block = blocksOf(event).get(event.id);
        if (!block?.text) return event;
        // Arguments are stored parsed, and a middleware may have changed the text, so the two need not agree.
        if (block.ended || event.delta.length <= block.text.length || !event.delta.startsWith(block.text))
          return undefined;
        return { ...event, delta: event.delta.slice(block.text.length) };
      }
      case "text_end":
      case "thinking_end":
        return replyBlocks.get(event.id)?.ended ? undefined : event;
      default:
        return event;
    }
  }

  function blockEvents({ start, text, ended }: Block): EventBody[] {
    const kind = start.type.slice(0, -"_start".length);
    const events: EventBody[] = [start];
    if (text) events.push({ ...start, type: `${kind}_delta`, delta: text } as EventBody);
    if (ended) events.push({ ...start, type: `${kind}_end` } as EventBody);
    return events;
  }

  return {
    heard,
    catchUp(events) {
      const unseen: EventBody[] = [];
      for (const event of events) {
        const part = unseenPart(event);
        if (!part) continue;
        heard(part);
        unseen.push(part);
      }
      return unseen;
    },
    snapshot: () => [
      ...(modelCall ? [{ type: "model_call_start", id: modelCall.id, model: modelCall.model } as const] : []),
      ...[...replyBlocks.values(), ...resultBlocks.values()].flatMap(blockEvents),
    ],
  };
}
