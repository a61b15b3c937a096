import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { type Checks, entry, HOUR, item, until } from "./fixture.ts";

export const leaseChecks: Checks = {
  async "of those who race for a lease, one gets it"({ store, key, another, deliver }) {
    assert.equal(await store.acquire(key, HOUR), undefined);
    await deliver(key, "a");
    await deliver(key);
    const stores = [store, store, await another(), await another()];
    const leases = (await Promise.all(stores.map((each) => each.acquire(key, HOUR)))).filter((lease) => !!lease);
    assert.deepEqual(
      leases.map(({ key, head, arrivals, crashes }) => ({ key, head, arrivals, crashes })),
      [{ key, head: 0, arrivals: 2, crashes: 0 }],
    );
    assert.ok(leases[0]!.now >= (await store.get(key))!.createdAt);
  },

  async "an expired lease is due, and holds until another takes it"({ store, key, hold, dueIds }) {
    const lease = await hold(key, 1);
    await until("the expiry", async () => (await dueIds()).length);
    assert.equal(await store.commit(lease, { entry: entry(1) }), 0);
    assert.deepEqual(await store.renew([lease], HOUR), [0]);
    assert.deepEqual([await dueIds(), await dueIds(true), await store.acquire(key, HOUR)], [[], ["s"], undefined]);
  },

  async "a lost lease can change nothing"({ store, key, keyOf, deliver, hold, log, inboxIds }) {
    await deliver(key, "a");
    const stale = await hold(key, 1);
    const fresh = await hold(key);
    const commit = {
      entry: entry(1),
      consume: ["a"],
      checkpoint: entry(1),
      summary: { title: "stale", state: "running", pending: 1 } as const,
      send: [{ key: keyOf("other"), items: [item("b")], wakeInMs: 0 }],
    };
    assert.equal(await store.commit(stale, commit), undefined);
    await store.release(stale, { seen: 1, remove: true });
    assert.deepEqual(await store.renew([stale, fresh], HOUR), [undefined, 1]);
    assert.deepEqual([await log(key), await inboxIds(key), (await store.get(key))?.title], [[], ["a"], ""]);
    assert.deepEqual([await store.checkpoint(key), await store.get(keyOf("other"))], [undefined, undefined]);
    await store.release(fresh, { seen: 1 });
    assert.deepEqual([await store.commit(fresh, commit), await store.renew([fresh], HOUR)], [undefined, [undefined]]);
  },

  async "a lease on a deleted session is void in the one that takes its key"({ store, key, hold }) {
    const old = await hold(key);
    await store.delete(key);
    const fresh = await hold(key);
    assert.notEqual(fresh.token, old.token);
    assert.notEqual(fresh.incarnation, old.incarnation);
    assert.equal(await store.commit(old, { entry: entry(1) }), undefined);
    await store.release(fresh, { seen: 0 });
    assert.equal((await hold(key)).incarnation, fresh.incarnation);
  },

  async "crashes count expired leases since the last progress"({ store, key, hold }) {
    await hold(key, 1);
    const second = await hold(key, 1);
    await store.commit(second, { entry: entry(1) });
    const third = await hold(key);
    await store.release(third, { seen: 0 });
    const fourth = await hold(key, 1);
    await store.commit(fourth, { progress: true });
    const counts = [second, third, fourth, await hold(key)].map(({ crashes }) => crashes);
    assert.deepEqual(counts, [1, 2, 2, 1]);
  },

  async "a holder learns of arrivals, and their wake-up outlasts its release"({ store, key, deliver, hold, dueIds }) {
    const lease = await hold(key);
    await deliver(key, "a");
    assert.deepEqual([await store.commit(lease, {}), await store.renew([lease], HOUR), await dueIds()], [1, [1], []]);
    await store.release(lease, { seen: 0, wakeInMs: HOUR, remove: true });
    assert.deepEqual(await dueIds(), ["s"]);
    await store.release(await hold(key), { seen: 0 });
    assert.deepEqual(await dueIds(), ["s"]);
    const last = await hold(key);
    await deliver(key, "b");
    await store.release(last, { seen: 2 });
    assert.deepEqual(await dueIds(true), []);
  },

  async "a release can ask for a wake-up, or remove the session"({ store, key, hold, dueIds }) {
    await store.release(await hold(key), { seen: 0, wakeInMs: HOUR });
    assert.deepEqual([await dueIds(), await dueIds(true)], [[], ["s"]]);
    const lease = await hold(key);
    await store.deliver({ key, items: [], wakeInMs: HOUR });
    await store.release(lease, { seen: 0 });
    assert.deepEqual([await dueIds(), await dueIds(true)], [[], ["s"]]);
    await store.release(await hold(key), { seen: 1, wakeInMs: 5 });
    await until("the wake-up", async () => (await dueIds()).length);
    await store.release(await hold(key), { seen: 1, remove: true });
    assert.deepEqual([await store.get(key), await dueIds(true)], [undefined, []]);
  },

  async "the earliest wake-up stands, and the longest waiting is due first"({ store, agent, keyOf, dueIds }) {
    const wakeUps = [
      ["later", HOUR],
      ["c", HOUR],
      ["b", 0],
      ["c", 0],
      ["a", 0],
      ["b", HOUR],
    ] as const;
    for (const [id, wakeInMs] of wakeUps) {
      await store.deliver({ key: keyOf(id), items: [], wakeInMs });
      await sleep(3);
    }
    assert.deepEqual(
      [await dueIds(), await dueIds(true)],
      [
        ["b", "c", "a"],
        ["b", "c", "a", "later"],
      ],
    );
    assert.deepEqual(await store.due(agent, { limit: 1 }), [keyOf("b")]);
    assert.deepEqual(await store.due(`${agent}/jobs`, { limit: 1, early: true }), []);
  },
};
