import { BelayError } from "../../core/errors.ts";
import { USAGE_KEYS, type UsageQuery, type UsageRow, type UsageStore } from "../../core/spend.ts";
import type { SessionKey, Store } from "../../core/store.ts";
import { addUsage, noUsage, type Usage } from "../../core/usage.ts";
import { anything, fields, id, listOf, oneOf } from "../../lib/check.ts";
import { parseTime } from "../../lib/times.ts";
import { assertValid } from "../api/validate.ts";
import type { Runtime } from "../runtime.ts";

const checkQuery = fields({ from: anything, to: anything, userId: id, tenant: id, by: listOf(oneOf(...USAGE_KEYS)) });

/** `feature` names what needs the records, for the error. */
export function usageStoreOf({ usage }: Store, feature: string): UsageStore {
  if (usage) return usage;
  throw new BelayError(
    "invalid_config",
    `${feature} needs a store that records model calls. Give your Store a "usage" member, or use a built-in store.`,
  );
}

function timeOf(given: UsageQuery["from"]): number | undefined {
  if (given === undefined) return undefined;
  const isDay = typeof given === "string" && /^\d{4}-\d\d-\d\d$/.test(given);
  return parseTime(isDay ? `${given}T00:00Z` : given, "UTC");
}

/** `agent.usage()`. */
export async function queryUsage({ store, name }: Runtime, query: UsageQuery): Promise<UsageRow[]> {
  assertValid(checkQuery, query, "query");
  const { userId, tenant, by = [] } = query;
  const [from, to] = [timeOf(query.from), timeOf(query.to)];
  return usageStoreOf(store, "agent.usage()").totals(name, { from, to, userId, tenant, by });
}

/** The sum of the records of a session's calls and its children's. */
export async function sessionUsage(store: Store, key: SessionKey): Promise<Usage> {
  const { agent, userId, sessionId } = key;
  const session = await store.get(key);
  if (!session) return noUsage;
  // A session that was deleted may have had the same id.
  const [row] = await store.usage!.totals(agent, { userId, sessionId, from: Math.floor(session.createdAt), by: [] });
  return addUsage(noUsage, row ?? noUsage);
}
