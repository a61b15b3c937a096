import { type CallRecord, DAY_MS, dayNumber, type UsageFilter, type UsageStore } from "../../core/spend.ts";
import type { SessionKey } from "../../core/store.ts";
import { addToGroup, groupSubtotals, type Subtotal, splitRange } from "../usage-rows.ts";

/** One agent's calls in one UTC day, and their totals for each user, tenant and model. */
interface Day {
  calls: Map<string, CallRecord>;
  totals: Map<string, Subtotal>;
}

function subtotalOf({ userId, tenant, at, model, usage }: CallRecord): Subtotal {
  return { user: userId, tenant, day: dayNumber(at), model, calls: 1, usage };
}

const totalName = ({ user, tenant, model }: Subtotal) => JSON.stringify([user, tenant, model]);

export interface MemoryUsage {
  usage: UsageStore;
  addCalls(agent: string, calls: CallRecord[]): void;
  anonymiseCalls(agent: string, userId: string): void;
}

export function createMemoryUsage(incarnationOf: (key: SessionKey) => string | undefined): MemoryUsage {
  const agents = new Map<string, Map<number, Day>>();
  const daysOf = (agent: string) => agents.get(agent) ?? new Map<number, Day>();

  function addCalls(agent: string, calls: CallRecord[]): void {
    const days = daysOf(agent);
    agents.set(agent, days);
    for (const given of calls) {
      const call = { ...given, usage: { ...given.usage } };
      const subtotal = subtotalOf(call);
      const day: Day = days.get(subtotal.day) ?? { calls: new Map(), totals: new Map() };
      days.set(subtotal.day, day);
      const key = `${call.at} ${call.id}`;
      if (day.calls.has(key)) continue;
      day.calls.set(key, call);
      addToGroup(day.totals, totalName(subtotal), subtotal);
    }
  }

  function anonymiseCalls(agent: string, userId: string): void {
    if (!userId) return;
    for (const { calls, totals } of daysOf(agent).values()) {
      const theirs = [...totals.values()].filter(({ user }) => user === userId);
      if (!theirs.length) continue;
      for (const call of calls.values()) if (call.userId === userId) Object.assign(call, { userId: "", sessionId: "" });
      for (const total of theirs) {
        totals.delete(totalName(total));
        const anonymous = { ...total, user: "" };
        addToGroup(totals, totalName(anonymous), anonymous);
      }
    }
  }

  function* subtotalsIn(agent: string, filter: UsageFilter): Iterable<Subtotal> {
    const { days, edges } = splitRange(filter);
    const isInSession = ({ sessionId }: CallRecord) => sessionId === (filter.sessionId ?? sessionId);
    for (const [number, { calls, totals }] of daysOf(agent)) {
      if (days && number >= days[0] && number < days[1]) yield* totals.values();
      for (const [from, to] of edges) {
        if (from >= (number + 1) * DAY_MS || to <= number * DAY_MS) continue;
        for (const call of calls.values())
          if (call.at >= from && call.at < to && isInSession(call)) yield subtotalOf(call);
      }
    }
  }

  const usage: UsageStore = {
    async add(agent, calls, ifSession) {
      if (ifSession && incarnationOf(ifSession.key) !== ifSession.incarnation) return false;
      addCalls(agent, calls);
      return true;
    },
    async totals(agent, filter) {
      const matches = ({ user, tenant }: Subtotal) =>
        user === (filter.userId ?? user) && tenant === (filter.tenant ?? tenant);
      return groupSubtotals([...subtotalsIn(agent, filter)].filter(matches), filter.by);
    },
    async prune(agent, before) {
      const days = daysOf(agent);
      for (const number of days.keys()) if (number < dayNumber(before)) days.delete(number);
    },
  };
  return { usage, addCalls, anonymiseCalls };
}
