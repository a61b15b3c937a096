import { LRUCache } from "lru-cache";
import type { Sessions } from "../core/agent.ts";
import type { BusEvent } from "../core/event.ts";

/** A turn that moves to another process never ends here, so the store is asked about one that has gone quiet. */
const QUIET_MS = 15_000;
const MOST_TURNS = 20_000;

/** A turn that is taken over from another process goes on with no `agent_start`. */
const BEGINNINGS = ["agent_start", "model_call_start", "tool_result_start"];

interface Clocks {
  ids: Pick<BusEvent, "userId" | "sessionId" | "turnId">;
  turn: number;
  heard: number;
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
export function timeEvents(agent: Pick<Sessions, "subscribe" | "session">, listener: TimedListener) {
  const turns = new LRUCache<string, Clocks>({ maxSize: MOST_TURNS, sizeCalculation: () => 1 });
  const since = (start: number | undefined) => (start === undefined ? undefined : performance.now() - start);

  const stop = agent.subscribe((event) => {
    if (event.type.endsWith("_delta")) return;
    // A fork has the turn ids of the session it came from.
    const key = `${event.turnId} ${event.userId} ${event.sessionId}`;
    const now = performance.now();
    let clocks = event.type === "agent_start" ? undefined : turns.get(key);
    if (clocks) clocks.heard = now;
    else if (BEGINNINGS.includes(event.type)) {
      const { userId, sessionId, turnId } = event;
      clocks = {
        ids: { userId, sessionId, turnId },
        turn: now,
        heard: now,
        call: 0,
        silent: undefined,
        tools: new Map(),
      };
      turns.set(key, clocks);
    }
    switch (event.type) {
      case "agent_end":
        turns.delete(key);
        return listener.event(event, since(clocks?.turn));
      case "model_call_start":
        if (clocks) Object.assign(clocks, { call: now, silent: event.model });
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
        clocks?.tools.set(event.id, now);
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

  async function forgetIfOver(key: string, clocks: Clocks): Promise<void> {
    const { turnId, ...ids } = clocks.ids;
    clocks.heard = performance.now();
    const status = await agent.session(ids).status();
    if ((status.state !== "running" || status.turnId !== turnId) && turns.get(key) === clocks) turns.delete(key);
  }

  /** It waits for no store, which may be away: what the store says shows in the next count. */
  function running(): number {
    for (const [key, clocks] of turns) if (since(clocks.heard)! > QUIET_MS) forgetIfOver(key, clocks).catch(() => {});
    return turns.size;
  }
  return { stop, running };
}
