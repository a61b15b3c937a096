import type { Admin, AdminSessionInfo } from "../../core/admin.ts";
import type { SessionFilter, SessionRecord } from "../../core/store.ts";
import { listFeedback } from "../log/feedback-list.ts";
import type { Runtime } from "../runtime.ts";
import { sessionInfoOf } from "./sessions.ts";

const PAGE = 1000;

function infoOf(record: SessionRecord): AdminSessionInfo {
  return { userId: record.key.userId || undefined, tenant: record.tenant, ...sessionInfoOf(record) };
}

async function tenantsOf({ store, name: agent }: Runtime, userId: string): Promise<string[]> {
  const tenants = new Set<string>();
  let before: SessionFilter["before"];
  do {
    const page = await store.list({ agent, userId, parent: null, before, limit: PAGE });
    for (const { tenant } of page) if (tenant !== undefined) tenants.add(tenant);
    const last = page[PAGE - 1];
    before = last && { updatedAt: last.updatedAt, sessionId: last.key.sessionId };
  } while (before);
  if (tenants.size) return [...tenants];
  // A user who has deleted every session may still have files and memory.
  const rows = (await store.usage?.totals(agent, { userId, by: ["tenant"] })) ?? [];
  return rows.flatMap(({ tenant }) => tenant ?? []);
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
    tenantsOf: (userId) => tenantsOf(runtime, userId),
    feedback: (filter) => listFeedback(store, agent, filter),
    audit: (filter) => audit.list(agent, filter),
    addToAudit: (entry) =>
      audit.add(agent, [{ id: services.world.unique(), at: Math.floor(services.world.now()), ...entry }]),
  };
}
