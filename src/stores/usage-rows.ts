// What all stores share in adding up model calls.
import { DAY_MS, dayNumber, type UsageFilter, type UsageKey, type UsageRow } from "../core/spend.ts";
import { addUsage, type Usage } from "../core/usage.ts";

/** Some calls, with the keys that they share. `day` is a `dayNumber`. */
export interface Subtotal {
  user: string;
  tenant: string;
  day: number;
  model: string;
  calls: number;
  usage: Usage;
}

type Range = [from: number, to: number];

/** The latest time that a Date can hold. It is the start of a day. */
const END_OF_TIME = 8.64e15;

/**
 * Splits a time range into whole `days`, whose totals are kept, and the `edges` in milliseconds that are left over. No
 * totals are kept for a session.
 */
export function splitRange({ from = 0, to = END_OF_TIME, sessionId }: UsageFilter): { days?: Range; edges: Range[] } {
  const [firstDay, endDay] = [Math.ceil(from / DAY_MS), dayNumber(to)];
  if (firstDay >= endDay || sessionId !== undefined) return { edges: from < to ? [[from, to]] : [] };
  const edges: Range[] = [
    [from, firstDay * DAY_MS],
    [endDay * DAY_MS, to],
  ];
  return { days: [firstDay, endDay], edges: edges.filter(([start, end]) => start < end) };
}

export function toRow({ user, tenant, day, model, calls, usage }: Subtotal, by: readonly UsageKey[]): UsageRow {
  const keys: Partial<UsageRow> = {};
  if (by.includes("user") && user) keys.userId = user;
  if (by.includes("tenant") && tenant) keys.tenant = tenant;
  if (by.includes("day")) keys.day = new Date(day * DAY_MS).toISOString().slice(0, 10);
  if (by.includes("model")) keys.model = model;
  const row: UsageRow = Object.assign(keys, { calls }, usage);
  // Ten calls of $0.10 must come to $1, in whichever order they were added.
  if (row.costUsd) row.costUsd = Number(row.costUsd.toPrecision(12));
  return row;
}

/** Adds up the subtotals that agree in the keys of `by`, and sorts the sums by those keys. */
export function groupSubtotals(subtotals: Iterable<Subtotal>, by: readonly UsageKey[]): UsageRow[] {
  const groups = new Map<string, Subtotal>();
  for (const subtotal of subtotals) addToGroup(groups, JSON.stringify(by.map((key) => subtotal[key])), subtotal);

  function compare(a: Subtotal, b: Subtotal): number {
    const key = by.find((each) => a[each] !== b[each])!;
    return a[key] < b[key] ? -1 : 1;
  }
  return [...groups.values()].sort(compare).map((sum) => toRow(sum, by));
}

export function addToGroup(groups: Map<string, Subtotal>, name: string, subtotal: Subtotal): void {
  const sum = groups.get(name);
  if (sum) {
    sum.calls += subtotal.calls;
    sum.usage = addUsage(sum.usage, subtotal.usage);
  } else groups.set(name, { ...subtotal });
}
