import type { Admin, AdminSessionInfo } from "../../core/admin.ts";
import type { SessionRecord } from "../../core/store.ts";
import { listFeedback } from "../log/feedback-list.ts";
import type { Runtime } from "../runtime.ts";
import { sessionInfoOf } from "./sessions.ts";
import { tenantsOf } from "./user-tenants.ts";

function infoOf(record: SessionRecord): AdminSessionInfo {
  return { userId: record.key.userId || undefined, tenant: record.tenant, ...sessionInfoOf(record) };
}

/** `undefined` if the store keeps no audit. */
export function createAdmin(runtime: Runtime): Admin | undefined {
  const { store, name: agent, services } = runtime;
  const { audit } = store;
  if (!audit) return undefined;
  return {
    sessions: async (filter) => (await store.list({ ...filter, agent, parent: null })).map(infoOf),
    async findSession(userId, sessionId) {
      const record = await store.get({ agent, userId, sessionId });
      return record && infoOf(record);
    },
    tenantsOf: async (userId) => (await tenantsOf(runtime, userId)) ?? [],
    feedback: (filter) => listFeedback(store, agent, filter),
    audit: (filter) => audit.list(agent, filter),
    addToAudit: (entry) =>
      audit.add(agent, [{ id: services.world.unique(), at: Math.floor(services.world.now()), ...entry }]),
  };
}
