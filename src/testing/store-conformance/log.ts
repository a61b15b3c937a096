import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { SessionFilter, SessionRecord } from "../../core/store.ts";
import { type Checks, entries, entry, IDLE, item, ODD_TEXTS } from "./fixture.ts";

export const logChecks: Checks = {
  async "entries are read back exactly, in pages"({ store, key, hold, another }) {
    const log = [...entries(3), { seq: 4, data: `{"b": 1.0,  "a":${JSON.stringify(ODD_TEXTS)}}` }];
    log.push({ seq: 5, data: JSON.stringify("航运🚢".repeat(200_000)) });
    const lease = await hold(key);
    for (const entry of log) await store.commit(lease, { entry, sync: entry.seq === 2 });
    const reader = await another();
    assert.deepEqual(await reader.read(key, { after: 0, limit: 100 }), log);
    assert.deepEqual(await reader.read(key, { after: 1, limit: 2 }), log.slice(1, 3));
    for (const after of [5, 2 ** 40]) assert.deepEqual(await reader.read(key, { after, limit: 2 }), []);
    assert.equal((await reader.get(key))?.head, 5);
  },

  async "append and rename, if there are any, build a log under a lease and then give it its id"(fixture) {
    const { store, key, keyOf, hold, log, deliver } = fixture;
    if (!store.append || !store.rename) return;
    const [draft, taken] = [keyOf("draft"), keyOf("taken")];
    const lease = await hold(draft);
    assert.equal(await store.append(lease, entries(2)), true);
    await assert.rejects(store.append(lease, [entry(4)]));
    await assert.rejects(store.append(lease, [entry(3), entry(5)]));
    assert.deepEqual([await store.append(lease, []), await store.append(lease, [entry(3)])], [true, true]);
    await deliver(taken, "a");
    const summary = { ...IDLE, title: "Copy" };
    assert.equal(await store.rename(lease, taken.sessionId, summary), false);
    assert.equal(await store.rename(lease, key.sessionId, summary), true);
    assert.deepEqual([await store.get(draft), await log(key)], [undefined, entries(3)]);
    assert.deepEqual([(await store.get(key))?.title, (await store.get(key))?.key], ["Copy", key]);
    assert.deepEqual([await store.append(lease, [entry(4)]), await store.rename(lease, "late", IDLE)], [false, false]);
    assert.equal((await store.acquire(key, 1000))?.crashes, 0);
  },

  async "the same commit again changes nothing"({ store, key, keyOf, hold, log }) {
    const lease = await hold(key);
    const commit = { entry: entry(1), send: [{ key: keyOf("job"), items: [], wakeInMs: 0 }] };
    assert.deepEqual([await store.commit(lease, commit), await store.commit(lease, commit)], [0, 0]);
    assert.deepEqual([await log(key), (await hold(keyOf("job"))).arrivals], [entries(1), 1]);
  },

  async "an entry out of order fails whole, and alone"({ store, key, keyOf, deliver, hold, log, inboxIds }) {
    await deliver(key, "a");
    const [lease, neighbour] = [await hold(key), await hold(keyOf("neighbour"))];
    await store.commit(lease, { entry: entry(1) });
    await Promise.all([
      assert.rejects(store.commit(lease, { entry: entry(3), consume: ["a"] }), { code: "store_error" }),
      store.commit(neighbour, { entry: entry(1) }),
      assert.rejects(store.commit(lease, { entry: { seq: 1, data: "{}" } }), { code: "store_error" }),
    ]);
    assert.deepEqual([await log(key), await inboxIds(key), await log(neighbour.key)], [entries(1), ["a"], entries(1)]);
  },

  async "summary and checkpoint last until replaced, and only an entry moves updatedAt"({ store, key, hold }) {
    const lease = await hold(key);
    const made = (await store.get(key))!;
    const summary = { title: ODD_TEXTS.join(), state: "suspended", pending: 2, parent: ODD_TEXTS.at(-1)! } as const;
    await sleep(3);
    await store.commit(lease, { summary, checkpoint: entry(0) });
    assert.deepEqual(await store.get(key), { ...made, ...summary });
    await store.commit(lease, { entry: entry(1), checkpoint: entry(1) });
    await store.commit(lease, { entry: entry(2) });
    const later = (await store.get(key))!;
    assert.ok(later.updatedAt > made.updatedAt);
    assert.deepEqual(later, { ...made, ...summary, head: 2, updatedAt: later.updatedAt });
    assert.deepEqual(await store.checkpoint(key), entry(1));
  },

  async "create makes a whole session, once"({ store, key, keyOf, hold, log, dueIds }) {
    assert.equal(await store.create(key, { entries: entries(300), summary: { ...IDLE, title: "first" } }), true);
    assert.equal(await store.create(key, { entries: entries(1), summary: IDLE, wake: true }), false);
    await store.create(keyOf("woken"), { entries: [], summary: IDLE, wake: true });
    assert.deepEqual(
      [await log(key), (await store.get(key))?.title, await dueIds(true)],
      [entries(300), "first", ["woken"]],
    );
    assert.equal((await hold(key)).head, 300);
  },

  async "keys that differ at all are different sessions"({ store, agent, log }) {
    const keys = ODD_TEXTS.flatMap((text) => [
      { agent, userId: text, sessionId: text },
      { agent, userId: "", sessionId: text },
      { agent: agent + text.slice(0, 8), userId: "", sessionId: "a" },
    ]);
    for (const [at, key] of keys.entries()) {
      assert.equal(await store.create(key, { entries: [{ seq: 1, data: String(at) }], summary: IDLE }), true);
    }
    for (const [at, key] of keys.entries()) {
      assert.deepEqual([(await store.get(key))?.key, await log(key)], [key, [{ seq: 1, data: String(at) }]]);
    }
  },

  async "a list is filtered"({ store, agent, keyOf }) {
    await store.create(keyOf("root"), { entries: [], summary: IDLE });
    await store.create(keyOf("child"), { entries: [], summary: { ...IDLE, parent: "root", pending: 1 } });
    await store.create(keyOf("nobody's", ""), { entries: [], summary: IDLE });
    const cases: [Partial<SessionFilter>, string[]][] = [
      [{}, ["child", "nobody's", "root"]],
      [{ userId: "ana" }, ["child", "root"]],
      [{ userId: "" }, ["nobody's"]],
      [{ parent: null }, ["nobody's", "root"]],
      [{ parent: "root" }, ["child"]],
      [{ parent: "root", userId: "" }, []],
      [{ waiting: true }, ["child"]],
      [{ agent: `${agent}/jobs` }, []],
    ];
    for (const [filter, ids] of cases) {
      const records = await store.list({ agent, limit: 10, ...filter });
      assert.deepEqual(records.map(({ key }) => key.sessionId).sort(), ids, JSON.stringify(filter));
    }
  },

  async "a list is newest first, and its pages miss nothing"({ store, agent, keyOf }) {
    const keys = ODD_TEXTS.flatMap((text) => [keyOf(text, "ana"), keyOf(text, "bo")]);
    await Promise.all(keys.map((key) => store.deliver({ key, items: [], wakeInMs: 0 })));
    const all = await store.list({ agent, limit: 100 });
    const falling = (a: string, b: string) => (a === b ? 0 : a < b ? 1 : -1);
    const order = (a: SessionRecord, b: SessionRecord) =>
      b.updatedAt - a.updatedAt || falling(a.key.sessionId, b.key.sessionId) || falling(a.key.userId, b.key.userId);
    assert.equal(all.length, keys.length);
    assert.deepEqual(all, all.toSorted(order));
    for (const [at, { updatedAt, key }] of all.entries()) {
      const before = { updatedAt, sessionId: key.sessionId, userId: key.userId };
      assert.deepEqual(await store.list({ agent, limit: 3, before }), all.slice(at + 1, at + 4));
    }
    const { updatedAt } = all[0]!;
    const older = all.filter((record) => record.updatedAt < updatedAt);
    assert.deepEqual(await store.list({ agent, limit: 100, before: { updatedAt } }), older);
  },

  async "delete leaves nothing of the session"({ store, key, deliver, hold, log, dueIds }) {
    await deliver(key, "a", "b");
    await store.commit(await hold(key), { entry: entry(1), checkpoint: entry(1), consume: ["a"] });
    await store.delete(key);
    await store.delete(key);
    assert.deepEqual([await store.get(key), await dueIds(true)], [undefined, []]);
    assert.equal(await deliver(key, "a"), true);
    assert.deepEqual(
      [await log(key), await store.inbox(key), await store.checkpoint(key)],
      [[], [item("a")], undefined],
    );
  },

  async "erase removes one user's sessions and files under one agent"({ store, agent, key, keyOf, deliver }) {
    const keys = [key, keyOf("second"), keyOf("s", "bo"), { ...key, agent: `${agent}2` }];
    for (const each of keys) {
      await deliver(each, "a");
      await store.files.put({ ...each, area: each.sessionId }, "f", new Uint8Array(1));
    }
    await store.erase(agent, "ana");
    for (const [at, each] of keys.entries()) {
      const file = await store.files.get({ ...each, area: each.sessionId }, "f");
      assert.deepEqual([!!(await store.get(each)), !!file], [at > 1, at > 1]);
    }
  },
};
