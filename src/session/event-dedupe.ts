import type { EventBody } from "../core/event.ts";

type BlockEvent = Extract<EventBody, { type: `${"text" | "thinking" | "tool_call" | "tool_result"}_${string}` }>;

interface Block {
  start: BlockEvent;
  text: string;
  ended: boolean;
}

/**
 * Remembers what one listener has been shown of the blocks that are not committed yet. A block can reach a listener
 * three ways: live, in a snapshot for a latecomer, and in its commit. The narrator lets each part through once.
 */
export interface EventDedupe {
  /** Notes an event that directly follows those before it. */
  heard(event: EventBody): void;
  /** Of events whose blocks begin at their start, those that are news. */
  catchUp(events: EventBody[]): EventBody[];
  /** The unfinished blocks from their start. */
  snapshot(): EventBody[];
}

export function createEventDedupe(): EventDedupe {
  let call: { id: string; model: string; attempt: number } | undefined;
  const said = new Map<string, Block>();
  const running = new Map<string, Block>();
  const blocksOf = (event: BlockEvent) => (event.type.startsWith("tool_result") ? running : said);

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
      case "thinking_end":
      case "tool_call_end": {
        const block = said.get(event.id);
        if (block) block.ended = true;
        break;
      }
      case "tool_result_end":
        running.delete(event.id);
        break;
      case "model_call_start":
        call = { id: event.id, model: event.model, attempt: 1 };
        said.clear();
        break;
      case "model_retry":
        if (call) call = { ...call, id: event.id, attempt: event.attempt };
        said.clear();
        break;
      case "model_call_end":
        call = undefined;
        said.clear();
        break;
      case "agent_end":
        call = undefined;
        said.clear();
        running.clear();
        break;
    }
  }

  function newsIn(event: EventBody): EventBody | undefined {
    switch (event.type) {
      case "model_call_start":
        if (!call) return event;
        if (call.id === event.id) return undefined;
        return { type: "model_retry", id: event.id, attempt: call.attempt + 1, reason: "the call was made again" };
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
        return said.get(event.id)?.ended ? undefined : event;
      default:
        return event;
    }
  }

  function retell({ start, text, ended }: Block): EventBody[] {
    const kind = start.type.slice(0, -"_start".length);
    const events = [
      start,
      text && { ...start, type: `${kind}_delta`, delta: text },
      ended && { ...start, type: `${kind}_end` },
    ];
    return events.filter(Boolean) as EventBody[];
  }

  return {
    heard,
    catchUp(events) {
      const news: EventBody[] = [];
      for (const event of events) {
        const fresh = newsIn(event);
        if (!fresh) continue;
        heard(fresh);
        news.push(fresh);
      }
      return news;
    },
    snapshot: () => [
      ...(call ? [{ type: "model_call_start", id: call.id, model: call.model } as const] : []),
      ...[...said.values(), ...running.values()].flatMap(retell),
    ],
  };
}
