import { LRUCache } from "lru-cache";
import type { Sessions } from "../core/agent.ts";
import type { BusEvent } from "../core/event.ts";

/** A turn that moves to another process sends no `agent_end` here. After this much silence, the store is asked. */
const QUIET_MS = 15_000;
const MAX_TURNS = 20_000;

/** A turn that is taken over from another process goes on with no `agent_start`. */
const START_EVENTS = ["agent_start", "model_call_start", "tool_result_start"];

interface TurnTimes {
  ids: Pick<BusEvent, "userId" | "sessionId" | "turnId">;
  turnStart: number;
  lastEventAt: number;
  callStart: number;
  /** The name of the model that has been called and has not sent its first token. */
  awaitedModel: string | undefined;
  tools: Map<string, number>;
}

export interface TimedListener {
  /**
   * Gets every event except deltas and the starts and ends of blocks. `ms` is set when a turn, model call or tool
   * ends.
   */
  event(event: BusEvent, ms?: number): void;
  firstToken?(model: string, ms: number): void;
}

export interface Timings {
  listen(listener: TimedListener): void;
  /** Counts the turns that run in this process. */
  running(): number;
  stop(): void;
}

/** Times an agent's turns, model calls and tools, once for all listeners. */
export function timeEvents(agent: Pick<Sessions, "subscribe" | "session">): Timings {
  const listeners: TimedListener[] = [];
  const turns = new LRUCache<string, TurnTimes>({ maxSize: MAX_TURNS, sizeCalculation: () => 1 });
  const since = (start: number | undefined) => (start === undefined ? undefined : performance.now() - start);

  function tell(event: BusEvent, ms?: number): void {
    for (const listener of listeners) listener.event(event, ms);
  }

  const stop = agent.subscribe((event) => {
    if (event.type.endsWith("_delta")) return;
    // A fork has the turn ids of the session it came from.
    const key = `${event.turnId} ${event.userId} ${event.sessionId}`;
    const now = performance.now();
    let times = event.type === "agent_start" ? undefined : turns.get(key);
    if (times) times.lastEventAt = now;
    else if (START_EVENTS.includes(event.type)) {
      const { userId, sessionId, turnId } = event;
      times = {
        ids: { userId, sessionId, turnId },
        turnStart: now,
        lastEventAt: now,
        callStart: 0,
        awaitedModel: undefined,
        tools: new Map(),
      };
      turns.set(key, times);
    }
    switch (event.type) {
      case "agent_end":
        turns.delete(key);
        return tell(event, since(times?.turnStart));
      case "model_call_start":
        if (times) Object.assign(times, { callStart: now, awaitedModel: event.model });
        return tell(event);
      case "text_start":
      case "thinking_start":
      case "tool_call_start":
        if (times?.awaitedModel === undefined) return;
        for (const listener of listeners) listener.firstToken?.(times.awaitedModel, since(times.callStart)!);
        times.awaitedModel = undefined;
        return;
      case "text_end":
      case "thinking_end":
        return;
      case "model_call_end":
        return tell(event, since(times?.callStart || undefined));
      case "tool_result_start":
        times?.tools.set(event.id, now);
        return;
      case "tool_result_end": {
        const ms = since(times?.tools.get(event.id));
        times?.tools.delete(event.id);
        return tell(event, ms);
      }
      default:
        return tell(event);
    }
  });

  async function forgetIfOver(key: string, times: TurnTimes): Promise<void> {
    const { turnId, ...ids } = times.ids;
    times.lastEventAt = performance.now();
    const status = await agent.session(ids).status();
    if ((status.state !== "running" || status.turnId !== turnId) && turns.get(key) === times) turns.delete(key);
  }

  /** Does not wait for the store, which may be down. A turn found to be over is left out of the next count. */
  function running(): number {
    for (const [key, times] of turns)
      if (since(times.lastEventAt)! > QUIET_MS) forgetIfOver(key, times).catch(() => {});
    return turns.size;
  }
  return { listen: (listener) => void listeners.push(listener), running, stop };
}
