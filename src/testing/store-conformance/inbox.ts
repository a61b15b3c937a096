import assert from "node:assert/strict";
import { type Checks, entry, HOUR, item, ODD_TEXTS } from "./fixture.ts";

export const inboxChecks: Checks = {
  async "a delivery makes its session, which is empty, idle and due"({ store, key, deliver, dueIds }) {
    assert.equal(await store.get(key), undefined);
    assert.deepEqual(await store.inbox(key), []);
    assert.equal(await deliver(key, "b", "a"), true);
    const { createdAt, updatedAt, ...record } = (await store.get(key))!;
    assert.deepEqual(record, { key, head: 0, title: "", state: "idle", pending: 0 });
    assert.ok(createdAt > 0 && updatedAt === createdAt);
    assert.deepEqual(await store.inbox(key), [item("b"), item("a")]);
    assert.deepEqual(await dueIds(), ["s"]);
  },

  async "deliveries arrive in the order that they were made, awaited or not"({ key, deliver, inboxIds }) {
    const ids = Array.from({ length: 40 }, (_, at) => String(40 - at));
    await Promise.all(ids.map((id) => deliver(key, id)));
    assert.deepEqual(await inboxIds(key), ids);
  },

  async "a delivery with a known id changes nothing"({ store, key, keyOf, deliver, hold, inboxIds, dueIds }) {
    await deliver(key, "a");
    await store.release(await hold(key), { seen: 1 });
    assert.equal(await deliver(key, "b", "a"), false);
    assert.deepEqual([await inboxIds(key), await dueIds(true), (await hold(key)).arrivals], [["a"], [], 1]);
    assert.equal(await deliver(keyOf("other"), "a"), true);
  },

  async "of deliveries that race with one id, one is taken"({ store, key, another, inboxIds }) {
    const stores = [store, await another(), await another()];
    const taken = await Promise.all(stores.map((each) => each.deliver({ key, items: [item("a")], wakeInMs: 0 })));
    assert.deepEqual([taken.filter(Boolean).length, await inboxIds(key)], [1, ["a"]]);
  },

  async "ifExists makes no session"({ store, key, deliver }) {
    const delivery = { key, items: [item("a")], wakeInMs: 0, ifExists: true };
    assert.equal(await store.deliver(delivery), false);
    assert.equal(await store.get(key), undefined);
    await deliver(key);
    assert.equal(await store.deliver(delivery), true);
  },

  async "a consumed id is refused, even if it had not arrived"({ store, key, deliver, hold, inboxIds }) {
    await deliver(key, "a", "b", "c");
    await store.commit(await hold(key), { consume: ["c", "a", "late", "a"] });
    assert.deepEqual(
      [await deliver(key, "a"), await deliver(key, "late"), await deliver(key, "d")],
      [false, false, true],
    );
    assert.deepEqual(await inboxIds(key), ["b", "d"]);
  },

  async "an id may be any text"({ store, key, deliver, hold, inboxIds }) {
    for (const id of ODD_TEXTS) assert.equal(await deliver(key, id), true);
    assert.deepEqual(await inboxIds(key), ODD_TEXTS);
    await store.commit(await hold(key), { consume: ODD_TEXTS.slice(1) });
    assert.deepEqual(await inboxIds(key), ODD_TEXTS.slice(0, 1));
  },

  async "a commit sends to other sessions and its own, and skips known ids"({ store, key, keyOf, ...fixture }) {
    const [known, fresh, absent] = [keyOf("known"), keyOf("fresh"), keyOf("absent")];
    await fixture.deliver(known, "a");
    const send = [
      { key: known, items: [item("a"), item("b")], wakeInMs: 0 },
      { key: fresh, items: [item("d")], wakeInMs: 0 },
      { key: fresh, items: [item("c")], wakeInMs: HOUR },
      { key: absent, items: [item("e")], wakeInMs: 0, ifExists: true },
      { key, items: [item("f")], wakeInMs: 0 },
    ];
    assert.equal(await store.commit(await fixture.hold(key), { entry: entry(1), send }), 1);
    assert.deepEqual(await Promise.all([known, fresh, key].map(fixture.inboxIds)), [["a"], ["d", "c"], ["f"]]);
    assert.equal(await store.get(absent), undefined);
    assert.deepEqual((await fixture.dueIds()).sort(), ["fresh", "known"]);
  },

  async "sessions that send to each other at once all get through"({ store, keyOf, hold, inboxIds }) {
    const keys = ["a", "b", "c", "d"].map((id) => keyOf(id));
    const leases = await Promise.all(keys.map((key) => hold(key)));
    for (let seq = 1; seq <= 5; seq++) {
      const commits = leases.map((lease, at) => {
        const targets = at % 2 ? keys : keys.toReversed();
        const send = targets.map((key) => ({ key, items: [item(`${at}.${seq}`)], wakeInMs: 0 }));
        return store.commit(lease, { entry: entry(seq), send });
      });
      await Promise.all([...commits, store.renew(leases, HOUR)]);
    }
    for (const key of keys) assert.equal((await inboxIds(key)).length, 20);
  },
};
