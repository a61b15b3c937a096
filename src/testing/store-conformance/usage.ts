import assert from "node:assert/strict";
import { type CallRecord, DAY_MS, type UsageFilter } from "../../core/spend.ts";
import { type Checks, entry, type Fixture, ODD_TEXTS } from "./fixture.ts";

const MAY_1 = Date.UTC(2026, 4, 1);
const TOKENS = { inputTokens: 100, outputTokens: 10, cachedTokens: 40, reasoningTokens: 2 };

function call(id: string, changes: Partial<CallRecord> = {}): CallRecord {
  return { id, at: MAY_1 + 1000, userId: "ana", tenant: "acme", model: "m", usage: TOKENS, ...changes };
}

/** Each row as its keys and its number of calls. */
async function counts({ store, agent }: Fixture, filter: UsageFilter): Promise<unknown[][]> {
  const rows = await store.usage!.totals(agent, filter);
  return rows.map((row) => [...filter.by.map((key) => row[key === "user" ? "userId" : key]), row.calls]);
}

/** A store without `usage` passes these. */
export const usageChecks: Checks = {
  async "a commit's model calls are counted once, and only under its lease"(fixture) {
    const { store, key, hold } = fixture;
    if (!store.usage) return;
    const lease = await hold(key);
    for (const commit of [{ entry: entry(1), calls: [call("a"), call("b")] }, { calls: [call("c")] }]) {
      await store.commit(lease, commit);
      await store.commit(lease, commit);
    }
    await store.delete(key);
    await store.commit(lease, { calls: [call("late")] });
    assert.deepEqual(await counts(fixture, { by: ["user"] }), [["ana", 3]]);
    assert.deepEqual(await store.usage.totals(`${fixture.agent}-other`, { by: [] }), []);
  },

  async "calls that need a session are stored only while that very session exists"(fixture) {
    const { store, agent, key, hold } = fixture;
    if (!store.usage) return;
    const lease = await hold(key);
    assert.equal(await store.usage.add(agent, [call("a")], lease), true);
    await store.delete(key);
    assert.equal(await store.usage.add(agent, [call("b")], lease), false);
    await hold(key);
    assert.equal(await store.usage.add(agent, [call("c")], lease), false);
    assert.equal(await store.usage.add(agent, [call("d")]), true);
    assert.deepEqual(await counts(fixture, { by: ["user"] }), [["ana", 2]]);
  },

  async "usage is added up by any keys, and has a cost only where a call had one"({ store, agent }) {
    if (!store.usage) return;
    const priced = { model: "priced", usage: { ...TOKENS, cacheWriteTokens: 5, costUsd: 0.1 } };
    await store.usage.add(agent, [call("a"), ...["b", "c", "d"].map((id) => call(id, priced))]);
    const tripled = { inputTokens: 300, outputTokens: 30, cachedTokens: 120, reasoningTokens: 6 };
    const keys = { userId: "ana", tenant: "acme", day: "2026-05-01" };
    assert.deepEqual(await store.usage.totals(agent, { by: ["user", "tenant", "day", "model"] }), [
      { ...keys, model: "m", calls: 1, ...TOKENS },
      { ...keys, model: "priced", calls: 3, ...tripled, cacheWriteTokens: 15, costUsd: 0.3 },
    ]);
    const [all] = await store.usage.totals(agent, { by: [] });
    assert.deepEqual([all?.calls, all?.inputTokens, all?.costUsd], [4, 400, 0.3]);
  },

  async "a range of usage is exact to the millisecond, and is pruned by whole days"(fixture) {
    const { store, agent } = fixture;
    if (!store.usage) return;
    const times = [-1, 0, 1, DAY_MS - 1, DAY_MS, DAY_MS + 5, 2 * DAY_MS, 3 * DAY_MS + 7].map((ms) => MAY_1 + ms);
    const calls = times.map((at) => call("a", { at }));
    await store.usage.add(agent, calls);
    for (const from of times) {
      for (const to of times) {
        const expected = times.filter((at) => at >= from && at < to).length;
        assert.deepEqual(await counts(fixture, { from, to, by: [] }), expected ? [[expected]] : []);
      }
    }
    await store.usage.prune(agent, MAY_1 + 2 * DAY_MS + 9);
    const left = [
      ["2026-05-03", 1],
      ["2026-05-04", 1],
    ];
    for (const filter of [{}, { userId: "ana" }, { from: MAY_1 + 1, to: MAY_1 + 3 * DAY_MS + 8 }]) {
      assert.deepEqual(await counts(fixture, { ...filter, by: ["day"] }), left);
    }
  },

  async "usage keeps odd users, tenants and models apart"(fixture) {
    const { store, agent } = fixture;
    if (!store.usage) return;
    const calls = ODD_TEXTS.map((text, at) => call(String(at), { userId: text, tenant: text, model: text }));
    await store.usage.add(agent, calls);
    for (const text of ODD_TEXTS) {
      assert.deepEqual(await counts(fixture, { userId: text, by: ["tenant", "model"] }), [[text, text, 1]]);
      assert.deepEqual(await counts(fixture, { tenant: text, by: ["model"] }), [[text, 1]]);
    }
  },

  async "a session's calls are added up apart from those of other sessions and users"(fixture) {
    const { store, agent } = fixture;
    if (!store.usage) return;
    const calls = ODD_TEXTS.flatMap((sessionId, at) => [
      call(`a${at}`, { sessionId }),
      call(`b${at}`, { sessionId, at: MAY_1 + DAY_MS }),
      call(`c${at}`, { sessionId, userId: "bo" }),
    ]);
    await store.usage.add(agent, [...calls, call("none")]);
    for (const sessionId of ODD_TEXTS) {
      assert.deepEqual(await counts(fixture, { userId: "ana", sessionId, by: [] }), [[2]]);
      assert.deepEqual(await counts(fixture, { userId: "ana", sessionId, from: MAY_1 + 2000, by: [] }), [[1]]);
    }
    await store.erase(agent, "ana");
    assert.deepEqual(await counts(fixture, { userId: "", sessionId: ODD_TEXTS[0], by: [] }), []);
  },

  async "erasing takes the user off their usage, and keeps the tenant's totals"(fixture) {
    const { store, agent } = fixture;
    if (!store.usage) return;
    await store.usage.add(agent, [call("a"), call("b"), call("c", { userId: "" }), call("d", { userId: "bo" })]);
    await store.erase(agent, "ana");
    for (const range of [{}, { from: MAY_1 + 1, to: MAY_1 + 2000 }]) {
      assert.deepEqual(await counts(fixture, { ...range, by: ["tenant"] }), [["acme", 4]]);
      assert.deepEqual(await counts(fixture, { ...range, by: ["user"] }), [
        [undefined, 3],
        ["bo", 1],
      ]);
    }
  },
};
