import { LRUCache } from "lru-cache";
import type { BelayAgent, Session } from "../core/agent.ts";
import { counts, tooMany } from "./limits.ts";

const MOST_SESSIONS = 50_000;

/** The unfinished turns that this server put in one session. */
interface Tally {
  key: string;
  agent: BelayAgent;
  user: string;
  sessionId: string;
  turns: number;
  /** Deliveries on their way to the store, which a recount cannot see. */
  arriving: number;
  requestIds: Set<string>;
}

interface Order {
  agent: BelayAgent;
  session: Session;
  requestId?: string;
  /** It joins the session's current turn if there is one, as steering does. */
  joins?: boolean;
}

export interface Backlog {
  /** Runs `deliver`, which may start a turn that outlives the request, unless the user is at the limit. */
  queue<T>(order: Order, deliver: () => Promise<T>): Promise<T>;
  /** Counts a turn that lasts as long as its request, until the function it gives is called. */
  hold(user: string): Promise<() => void>;
  stop(): void;
}

const keyOf = (agent: BelayAgent, user: string, sessionId: string) => JSON.stringify([agent.name, user, sessionId]);

/**
 * Bounds each user's unfinished turns. Counting costs a request no query: turns are added as they are accepted, and
 * taken off as they end here. Those that end on another machine are found by a recount, before anyone is refused.
 */
export function createBacklog(agents: BelayAgent[], most: number): Backlog {
  if (most === Infinity) return { queue: (_, deliver) => deliver(), hold: async () => () => {}, stop() {} };
  const totals = counts();
  const tallies = new LRUCache<string, Tally>({
    maxSize: MOST_SESSIONS,
    sizeCalculation: () => 1,
    dispose: (tally) => totals.add(tally.user, -tally.turns),
  });
  const recounts = new Map<string, Promise<void>>();

  function set(tally: Tally, turns: number): void {
    if (tallies.get(tally.key) !== tally) return;
    totals.add(tally.user, Math.max(0, turns) - tally.turns);
    tally.turns = Math.max(0, turns);
    if (!tally.turns && !tally.arriving) tallies.delete(tally.key);
  }

  async function recount(user: string): Promise<void> {
    for (const tally of [...tallies.values()].filter((each) => each.user === user && !each.arriving)) {
      const before = tally.turns;
      const { state, queued } = await tally.agent
        .session({ userId: user || undefined, sessionId: tally.sessionId })
        .status();
      if (tally.turns === before && !tally.arriving) set(tally, queued + (state === "running" ? 1 : 0));
    }
  }

  function recountOnce(user: string): Promise<void> {
    const known = recounts.get(user);
    if (known) return known;
    const started = performance.now();
    const counting = recount(user).finally(() => {
      // A user who keeps knocking gets a tenth of the time for recounts, and no more.
      const restMs = Math.floor(performance.now() - started) * 10;
      if (restMs < 100) recounts.delete(user);
      else setTimeout(() => recounts.delete(user), Math.min(restMs, 5000)).unref();
    });
    recounts.set(user, counting);
    return counting;
  }

  /** Calls `take` in the same tick as the check, so that requests which arrive together cannot all pass it. */
  async function admit<T>(user: string, take: () => T): Promise<T> {
    if (totals.of(user) >= most) await recountOnce(user);
    if (totals.of(user) >= most) throw tooMany(`${most} unfinished turns`, "queuedTurns");
    return take();
  }

  function addTurn({ agent, session: { userId: user = "", sessionId } }: Order): Tally {
    const key = keyOf(agent, user, sessionId);
    const tally = tallies.get(key) ?? { key, agent, user, sessionId, turns: 0, arriving: 0, requestIds: new Set() };
    tallies.set(key, tally);
    tally.arriving++;
    set(tally, tally.turns + 1);
    return tally;
  }

  const stops = agents.map((agent) =>
    agent.subscribe((event) => {
      const tally = event.type === "agent_end" && tallies.get(keyOf(agent, event.userId ?? "", event.sessionId));
      if (tally) set(tally, tally.turns - 1);
    }),
  );

  return {
    async queue(order, deliver) {
      const { agent, session, requestId, joins } = order;
      const known = tallies.get(keyOf(agent, session.userId ?? "", session.sessionId));
      if (known && (joins || (requestId !== undefined && known.requestIds.has(requestId)))) return deliver();
      const tally = await admit(session.userId ?? "", () => addTurn(order));
      let refused = 1;
      try {
        const result = await deliver();
        refused = 0;
        if (tally.requestIds.size >= most) tally.requestIds.delete(tally.requestIds.values().next().value!);
        if (requestId !== undefined) tally.requestIds.add(requestId);
        return result;
      } finally {
        tally.arriving--;
        set(tally, tally.turns - refused);
      }
    },
    hold: (user) =>
      admit(user, () => {
        totals.add(user, 1);
        return () => totals.add(user, -1);
      }),
    stop() {
      for (const stop of stops) stop();
    },
  };
}
