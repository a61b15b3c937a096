import assert from "node:assert/strict";
import type { AuditEntry, AuditFilter } from "../../core/audit.ts";
import type { SessionFilter } from "../../core/store.ts";
import { type Checks, entry, HOUR, IDLE, ODD_TEXTS } from "./fixture.ts";

function audited(id: string, changes: Partial<AuditEntry> = {}): AuditEntry {
  return { id, at: 1000, actor: "li", action: "approve", userId: "ana", tenant: "acme", ...changes };
}

/** What the operator's routes need. A store without `audit` passes these. */
export const auditChecks: Checks = {
  async "a commit's audit entries are stored once, only under its lease, and outlast the user"(fixture) {
    const { store, agent, key, hold } = fixture;
    if (!store.audit) return;
    const lease = await hold(key);
    const commit = { entry: entry(1), audit: [audited("a", { tool: ODD_TEXTS.join() })] };
    await store.commit(lease, commit);
    await store.commit(lease, commit);
    await store.erase(agent, key.userId);
    await store.commit(lease, { audit: [audited("late")] });
    assert.deepEqual(await store.audit.list(agent, { limit: 10 }), commit.audit);
    assert.deepEqual(await store.audit.list(`${agent}-other`, { limit: 10 }), []);
  },

  async "the audit is listed newest first, by tenant and in pages, and is pruned"({ store: { audit }, agent }) {
    if (!audit) return;
    const entries = [audited("b"), audited("a"), audited("c", { at: 2000, tenant: "a\0" }), audited("d", { at: 500 })];
    await audit.add(agent, entries);
    await audit.add(agent, entries);
    const ids = async (filter: Partial<AuditFilter>) =>
      (await audit.list(agent, { limit: 10, ...filter })).map(({ id }) => id).join("");
    assert.equal(await ids({}), "cbad");
    assert.equal(await ids({ tenant: "a\0" }), "c");
    assert.equal(await ids({ before: { at: 1000, id: "b" }, limit: 1 }), "a");
    assert.equal(await ids({ before: { at: 1000 } }), "d");
    await audit.prune(agent, 1000);
    assert.equal(await ids({}), "cba");
  },

  async "a list can be of one tenant, or of the sessions that wait for a role"({ store, agent, keyOf }) {
    if (!store.audit) return;
    const summaries = {
      none: IDLE,
      odd: { ...IDLE, tenant: "鹿\0\ud800" },
      acme: { ...IDLE, tenant: "acme" },
      waits: { ...IDLE, pending: 1, tenant: "acme", awaitsRole: true },
    } as const;
    for (const [id, summary] of Object.entries(summaries)) await store.create(keyOf(id), { entries: [], summary });
    const ids = async (filter: Partial<SessionFilter>) =>
      (await store.list({ agent, limit: 10, ...filter })).map(({ key }) => key.sessionId).sort();
    assert.deepEqual(await ids({ tenant: "acme" }), ["acme", "waits"]);
    assert.deepEqual(await ids({ tenant: summaries.odd.tenant }), ["odd"]);
    assert.deepEqual(await ids({ awaitsRole: true, parent: null }), ["waits"]);
    assert.deepEqual(await ids({ awaitsRole: true, tenant: "zenith" }), []);
    assert.equal((await store.get(keyOf("odd")))?.tenant, summaries.odd.tenant);

    const lease = await store.acquire(keyOf("waits"), HOUR);
    await store.commit(lease!, { entry: entry(1), summary: summaries.acme });
    assert.deepEqual(await ids({ awaitsRole: true }), []);
  },

  async "sessions are listed as failed, running or handed off"({ store, agent, keyOf }) {
    if (!store.audit) return;
    const summaries = {
      idle: {},
      failed: { failed: true },
      running: { state: "running" },
      handed: { handedOff: true },
    } as const;
    for (const [id, summary] of Object.entries(summaries)) {
      await store.create(keyOf(id), { entries: [], summary: { ...IDLE, ...summary } });
    }
    const listed = async (filter: Partial<SessionFilter>) =>
      (await store.list({ agent, limit: 10, ...filter })).map(({ key, failed, handedOff }) => [
        key.sessionId,
        failed,
        handedOff,
      ]);
    assert.deepEqual(await listed({ failed: true }), [["failed", true, undefined]]);
    assert.deepEqual(await listed({ running: true }), [["running", undefined, undefined]]);
    assert.deepEqual(await listed({ waiting: true }), [["handed", undefined, true]]);
  },
};
