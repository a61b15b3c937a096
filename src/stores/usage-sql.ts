// The SQL for model calls that SQLite and PostgreSQL share. `model_calls` has a row for each call. A trigger adds it to
// `user_days` and `tenant_days`, which hold each day's totals for each model.
import { type CallRecord, DAY_MS, type UsageFilter, type UsageKey, type UsageStore } from "../core/spend.ts";
import type { Usage } from "../core/usage.ts";
import { decode, encode } from "./columns.ts";
import { groupSubtotals, type Subtotal, splitRange, toRow } from "./usage-rows.ts";

const TOKEN_COLUMNS = ["input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens", "cache_write_tokens"];

/** The columns that hold a `Usage`. `cost_usd` is NULL where no model had a price. */
export const USAGE_COLUMNS = [...TOKEN_COLUMNS, "cost_usd"];

/** The columns of `model_calls`, in the order of a `CallRow`. */
export const CALL_COLUMNS = ["agent", "at", "id", "user_id", "tenant", "session_id", "model", ...USAGE_COLUMNS];

/** The usage of the call that a trigger runs for. */
export const NEW_USAGE = USAGE_COLUMNS.map((column) => `NEW.${column}`).join(", ");

export const usageColumnTypes = (type: string): string =>
  `${TOKEN_COLUMNS.map((column) => `${column} ${type} NOT NULL`).join(", ")}, cost_usd ${type}`;

/** Follows ON CONFLICT, to add the new row to the one that `table` has. */
export const addToTotal = (table: string): string => `DO UPDATE SET
  ${["calls", ...TOKEN_COLUMNS].map((column) => `${column} = ${table}.${column} + excluded.${column}`).join(", ")},
  cost_usd = coalesce(${table}.cost_usd + excluded.cost_usd, ${table}.cost_usd, excluded.cost_usd)`;

export type CallRow = [agent: string, at: number, id: string, ...(string | number | null)[]];

export function callRow(agent: string, call: CallRecord): CallRow {
  const { at, id, userId, tenant, sessionId = "", model, usage } = call;
  const { inputTokens, outputTokens, cachedTokens, reasoningTokens, cacheWriteTokens = 0, costUsd = null } = usage;
  const amounts = [inputTokens, outputTokens, cachedTokens, reasoningTokens, cacheWriteTokens, costUsd];
  return [encode(agent), at, encode(id), encode(userId), encode(tenant), encode(sessionId), encode(model), ...amounts];
}

/** PostgreSQL gives `day` and `calls` as text. */
export type SumRow = [
  user: string,
  tenant: string,
  day: number | string,
  model: string,
  calls: number | string,
  ...tokens: [number, number, number, number, number],
  costUsd: number | null,
];

function subtotalOf([user, tenant, day, model, calls, ...amounts]: SumRow): Subtotal {
  const [inputTokens, outputTokens, cachedTokens, reasoningTokens, cacheWriteTokens, costUsd] = amounts;
  const usage: Usage = { inputTokens, outputTokens, cachedTokens, reasoningTokens };
  if (cacheWriteTokens) usage.cacheWriteTokens = cacheWriteTokens;
  if (costUsd !== null) usage.costUsd = costUsd;
  return {
    user: decode(user),
    tenant: decode(tenant),
    day: Number(day),
    model: decode(model),
    calls: Number(calls),
    usage,
  };
}

export interface UsageDialect {
  table(name: string): string;
  /** The placeholder of the nth value, from 1. */
  placeholder(n: number): string;
  /** A comparison of text that can use the tables' indexes. */
  equals(column: string, placeholder: string): string;
  /** `isSingle`: there is at most one row. */
  all(sql: string, values: (string | number)[], isSingle: boolean): Promise<SumRow[]>;
}

/** Where sums are read from: a table, and its SQL for each thing that the tables keep differently. */
interface Source {
  table: string;
  time: string;
  day: string;
  calls: string;
}

const SUMS = USAGE_COLUMNS.map((column) => `sum(${column})`).join(", ");
const CALLS: Source = { table: "model_calls", time: "at", day: `at / ${DAY_MS}`, calls: "count(*)" };
const USER_DAYS: Source = { table: "user_days", time: "day", day: "day", calls: "sum(calls)" };
const TENANT_DAYS: Source = { ...USER_DAYS, table: "tenant_days" };

/** The query for one shape of filter. Its values are the agent, the start, the end, and any user, tenant and session. */
function sumsQuery(dialect: UsageDialect, source: Source, { by, userId, tenant, sessionId }: UsageFilter): string {
  let count = 0;
  const next = () => dialect.placeholder(++count);
  const conditions = [`agent = ${next()}`, `${source.time} >= ${next()}`, `${source.time} < ${next()}`];
  if (userId !== undefined) conditions.push(dialect.equals("user_id", next()));
  if (tenant !== undefined) conditions.push(dialect.equals("tenant", next()));
  if (sessionId !== undefined) conditions.push(dialect.equals("session_id", next()));

  const columns: Record<UsageKey, string> = { user: "user_id", tenant: "tenant", day: source.day, model: "model" };
  const keys = Object.entries(columns).map(([key, column]) => (by.includes(key as UsageKey) ? column : "''"));
  const grouped = keys.filter((column) => column !== "''");
  return `SELECT ${keys}, ${source.calls}, ${SUMS}
    FROM ${dialect.table(source.table)} WHERE ${conditions.join(" AND ")} GROUP BY ${["agent", ...grouped]}`;
}

/** Reads whole days from their totals, and only sessions and parts of days from the calls themselves. */
export function totalsReader(dialect: UsageDialect): UsageStore["totals"] {
  // Quotas ask at every step, so the text of each query is built once. Filters have only a few shapes.
  const queries = new Map<string, string>();

  function select(agent: string, filter: UsageFilter, source: Source, [from, to]: [number, number]): Promise<SumRow[]> {
    const { by, userId, tenant, sessionId } = filter;
    const shape = `${source.table} ${userId !== undefined} ${tenant !== undefined} ${sessionId !== undefined} ${[...new Set(by)]}`;
    if (!queries.has(shape)) queries.set(shape, sumsQuery(dialect, source, filter));
    const values = [encode(agent), Math.ceil(from), Math.ceil(to)];
    if (userId !== undefined) values.push(encode(userId));
    if (tenant !== undefined) values.push(encode(tenant));
    if (sessionId !== undefined) values.push(encode(sessionId));
    return dialect.all(queries.get(shape)!, values, !by.length);
  }

  return async (agent, filter) => {
    const { days, edges } = splitRange(filter);
    const needsUsers = filter.userId !== undefined || filter.by.includes("user");
    const parts = edges.map((edge) => select(agent, filter, CALLS, edge));
    if (days) parts.push(select(agent, filter, needsUsers ? USER_DAYS : TENANT_DAYS, days));
    const rows = parts.length === 1 ? await parts[0]! : (await Promise.all(parts)).flat();
    if (rows.length === 1) return [toRow(subtotalOf(rows[0]!), filter.by)];
    return groupSubtotals(rows.map(subtotalOf), filter.by);
  };
}
