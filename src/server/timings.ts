import type { Sessions } from "../core/agent.ts";
import type { BusEvent } from "../core/event.ts";
import { keepRecent } from "./recent.ts";

/** A turn that loses its lease may never end here. */
const MOST_TURNS = 20_000;

interface Clocks {
  turn: number;
  call: number;
  /** The model that has been called and has sent nothing yet. */
  silent: string | undefined;
  tools: Map<string, number>;
}

export interface TimedListener {
  /** Every event but deltas and the edges of blocks. One that ends a turn, a model call or a tool has its duration. */
  event(event: BusEvent, ms?: number): void;
  firstToken?(model: string, ms: number): void;
}

/** Gives the way to stop, and how many turns are running in this process. */
export function timeEvents(agent: Pick<Sessions, "subscribe">, listener: TimedListener) {
  const turns = new Map<string, Clocks>();
  const since = (start: number | undefined) => (start === undefined ? undefined : performance.now() - start);

  const stop = agent.subscribe((event) => {
    if (event.type.endsWith("_delta")) return;
    // A fork has the turn ids of the session it came from.
    const key = `${event.turnId} ${event.userId} ${event.sessionId}`;
    const clocks = turns.get(key);
    switch (event.type) {
      case "agent_start":
        keepRecent(turns, key, { turn: performance.now(), call: 0, silent: undefined, tools: new Map() }, MOST_TURNS);
        return listener.event(event);
      case "agent_end":
        turns.delete(key);
        return listener.event(event, since(clocks?.turn));
      case "model_call_start":
        if (clocks) Object.assign(clocks, { call: performance.now(), silent: event.model });
        return listener.event(event);
      case "text_start":
      case "thinking_start":
      case "tool_call_start":
        if (clocks?.silent === undefined) return;
        listener.firstToken?.(clocks.silent, since(clocks.call)!);
        clocks.silent = undefined;
        return;
      case "text_end":
      case "thinking_end":
        return;
      case "model_call_end":
        return listener.event(event, since(clocks?.call || undefined));
      case "tool_result_start":
        clocks?.tools.set(event.id, performance.now());
        return;
      case "tool_result_end": {
        const ms = since(clocks?.tools.get(event.id));
        clocks?.tools.delete(event.id);
        return listener.event(event, ms);
      }
      default:
        return listener.event(event);
    }
  });
  return { stop, running: () => turns.size };
}
