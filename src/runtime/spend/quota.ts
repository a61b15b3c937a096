import type { Auth } from "../../core/auth.ts";
import { BelayError, messageOf } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import type { Quota, QuotaSetting } from "../../core/quota.ts";
import { DAY_MS, dayNumber, type UsageRow } from "../../core/spend.ts";
import { type Check, fields, oneOf, positive, refuse } from "../../lib/check.ts";
import type { Runtime } from "../runtime.ts";

const quotaFields = fields({ per: oneOf("day", "month"), tokens: positive, costUsd: positive }, { required: ["per"] });

export const checkQuota: Check = (value, path) => {
  const problems = quotaFields(value, path);
  if (problems.length || !isRecord(value) || (value.tokens ?? value.costUsd) !== undefined) return problems;
  return [{ path, message: "limits nothing; give it tokens, costUsd or both" }];
};

/** Who is about to spend. `tenant` is the session's, which `auth` may lack. */
export interface Spender {
  userId: string | undefined;
  tenant: string | undefined;
  auth: Auth;
}

/** When the UTC day or month that holds `now` starts and ends. */
function periodOf(per: Quota["per"], now: number): { from: number; to: number } {
  if (per === "day") return { from: dayNumber(now) * DAY_MS, to: (dayNumber(now) + 1) * DAY_MS };
  const date = new Date(now);
  const [year, month] = [date.getUTCFullYear(), date.getUTCMonth()];
  return { from: Date.UTC(year, month), to: Date.UTC(year, month + 1) };
}

async function resolveQuota(
  name: string,
  setting: QuotaSetting,
  { userId, auth }: Spender,
): Promise<Quota | undefined> {
  if (typeof setting !== "function") return setting;
  let quota: Quota | undefined;
  try {
    quota = (await setting({ userId, auth: structuredClone(auth) })) ?? undefined;
  } catch (cause) {
    throw new BelayError("turn_failed", `The function quota.${name} failed: ${messageOf(cause)}`, { cause });
  }
  if (quota !== undefined) {
    refuse("turn_failed", `The function quota.${name} gave no quota`, checkQuota(quota, ["quota", name]));
  }
  return quota;
}

/** The limit that `spent` has reached, in words. */
function reachedLimit({ tokens = Infinity, costUsd = Infinity }: Quota, spent: UsageRow): string | undefined {
  if (spent.inputTokens + spent.outputTokens >= tokens) return `${tokens.toLocaleString("en-US")} tokens`;
  return (spent.costUsd ?? 0) >= costUsd ? `$${costUsd}` : undefined;
}

/** The error to refuse with, if the spender's or their tenant's quota is used up. It reads the store, so it holds across nodes. */
export async function quotaError(runtime: Runtime, spender: Spender): Promise<BelayError | undefined> {
  const { store, name: agent, quota: settings = {}, services } = runtime;
  for (const name of ["user", "tenant"] as const) {
    const setting = settings[name];
    const owner = name === "user" ? spender.userId : spender.tenant;
    if (!setting || !owner) continue;
    const quota = await resolveQuota(name, setting, spender);
    if (!quota) continue;
    const { from, to } = periodOf(quota.per, services.world.now());
    const filter = name === "user" ? { userId: owner, from, to, by: [] } : { tenant: owner, from, to, by: [] };
    const [spent] = await store.usage!.totals(agent, filter);
    const limit = spent && reachedLimit(quota, spent);
    if (!limit) continue;
    const resetAt = new Date(to).toISOString().slice(0, 10);
    return new BelayError(
      "quota_exceeded",
      `This ${name}'s quota of ${limit} a ${quota.per} is used up. It starts again on ${resetAt} at 00:00 UTC.`,
    );
  }
  return undefined;
}
