import { hasCode } from "../../core/errors.ts";
import type { SessionKey } from "../../core/store.ts";
import { activeTurn, type Control, turnIdentity } from "../../session/control.ts";
import type { Item } from "../../session/inbox.ts";
import { readProgress } from "../events/wait.ts";
import { loadControl } from "../log/read.ts";
import type { Runtime } from "../runtime.ts";
import { quotaError, type Spender } from "./quota.ts";

/** Who spends in the session's current or last turn. */
export function spenderOf({ userId }: SessionKey, control: Control): Spender {
  return { userId: userId || undefined, tenant: control.tenant, auth: turnIdentity(control).auth ?? { roles: [] } };
}

async function isKnownTurn({ store }: Runtime, key: SessionKey, turnId: string): Promise<boolean> {
  try {
    await readProgress(store, key, turnId);
    return true;
  } catch (error) {
    if (hasCode(error, "not_found")) return false;
    throw error;
  }
}

/** Throws `quota_exceeded` if `item` would start a turn now, and a quota is used up. */
export async function refuseTurnOverQuota(runtime: Runtime, key: SessionKey, item: Item): Promise<void> {
  if (item.type !== "turn" && item.type !== "steer") return;
  const { store } = runtime;
  const control = item.type === "steer" ? await loadControl(store, key) : undefined;
  if (control && activeTurn(control)) return;

  const identity = item.type === "turn" ? item.settings : (item.identity ?? turnIdentity(control!));
  const { auth = { roles: [] } } = identity;
  const tenant = auth.tenant ?? (await store.get(key))?.tenant;
  const error = await quotaError(runtime, { userId: key.userId || undefined, tenant, auth });
  // A turn that is left to a person spends nothing.
  if (!error || (await store.get(key))?.handedOff) return;
  // A request that is sent again starts nothing new.
  if (!(await isKnownTurn(runtime, key, item.id))) throw error;
}

export async function refuseCompactionOverQuota(runtime: Runtime, key: SessionKey): Promise<void> {
  const error = await quotaError(runtime, spenderOf(key, await loadControl(runtime.store, key)));
  if (error) throw error;
}
