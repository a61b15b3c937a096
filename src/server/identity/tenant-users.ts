import type { BelayAgent } from "../../core/agent.ts";
import { meterOf } from "../../core/meter.ts";
import { HttpError } from "../../http/errors.ts";
import type { ApiKey } from "../options.ts";
import type { Identity } from "./identity.ts";

/** Keeps a trusted key that has a tenant to that tenant's users, and to users of whom nothing is stored yet. */
export interface TenantUsers {
  /** Throws 404 if such a key names any other user. */
  check(identity: Identity): Promise<void>;
  /** Call it before a request that may store something. It notes whose user this is, for later checks. */
  beforeWrite(identity: Identity): Promise<void>;
}

/** `undefined` if there is no such key. */
export function createTenantUsers(agents: BelayAgent[], keys: ApiKey[] = []): TenantUsers | undefined {
  if (!keys.some(({ trusted, tenant }) => trusted && tenant !== undefined)) return undefined;
  const meters = agents.flatMap((agent) => meterOf(agent) ?? []);

  async function check({ userId, auth, namedByTenant }: Identity): Promise<void> {
    if (!namedByTenant || userId === undefined) return;
    const stored = await Promise.all(meters.map((meter) => meter.tenantsOf(userId)));
    const ownKeys = keys.filter(({ user }) => user === userId);
    const isNew = !ownKeys.length && stored.every((tenants) => tenants === undefined);
    const tenants = new Set([...stored.flatMap((each) => each ?? []), ...ownKeys.flatMap((key) => key.tenant ?? [])]);
    if (isNew || (tenants.size === 1 && tenants.has(auth.tenant!))) return;
    throw new HttpError(
      "not_found",
      "There is no such user in this key's tenant. User ids must differ between tenants.",
    );
  }

  return {
    check,
    async beforeWrite(identity) {
      const { userId, auth, namedByTenant } = identity;
      if (userId === undefined) return;
      // The user's own token, or a back end that serves all tenants, has the last word.
      const replace = !namedByTenant && auth.tenant !== undefined;
      await Promise.all(meters.map((meter) => meter.noteTenant(userId, auth.tenant ?? "", replace)));
      // Two tenants may have named a new user at the same time.
      await check(identity);
    },
  };
}
