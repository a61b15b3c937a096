import assert from "node:assert/strict";
import type { Json } from "../../core/json.ts";
import { keyText, type SessionKey } from "../../core/store.ts";
import { type Checks, entry, HOUR, IDLE, item, ODD_TEXTS, until } from "./fixture.ts";

export const signalChecks: Checks = {
  async "a watcher hears of every kind of change"({ store, keyOf, another, deliver, hold }) {
    const heard = new Set<string>();
    const stop = (await another()).watch((signal) => heard.add(signal.type === "missed" ? "*" : keyText(signal.key)));
    const hear = (key: SessionKey) =>
      until(`a signal for ${keyText(key)}`, () => heard.delete(keyText(key)) || heard.delete("*"));
    const key = keyOf(ODD_TEXTS.join("").slice(0, 60));
    await store.create(key, { entries: [], summary: IDLE });
    await hear(key);
    const lease = await hold(key);
    const changes = [
      () => deliver(key, "a"),
      () => store.commit(lease, { entry: entry(1) }),
      async () => store.commit(await hold(keyOf("sender")), { send: [{ key, items: [item("b")], wakeInMs: 0 }] }),
      () => store.release(lease, { seen: 2 }),
      () => store.delete(key),
    ];
    for (const change of changes) {
      await change();
      await hear(key);
    }
    stop();
  },

  async "a watcher hears its own store's changes until it stops"({ store, key, deliver }) {
    let [stopped, kept] = [0, 0];
    store.watch(() => stopped++)();
    store.watch(() => kept++);
    await deliver(key, "a");
    await until("a signal", () => kept);
    assert.equal(stopped, 0);
  },

  async "what is published, where a store can, reaches others whole and in order"({ store, key, another }) {
    const other = await another();
    if (!store.publish || other === store) return;
    const [heard, echoed]: [Json[], Json[]] = [[], []];
    other.watch((signal) => signal.type === "published" && signal.key.agent === key.agent && heard.push(signal.data));
    store.watch((signal) => signal.type === "published" && signal.key.agent === key.agent && echoed.push(signal.data));
    const sent = ["same", "same", "航🚢".repeat(20_000), "x".repeat(40_000), ODD_TEXTS, ...Array(200).keys(), null];
    for (const data of sent) store.publish(key, data);
    await until("all that was published", () => heard.length >= sent.length);
    assert.deepEqual([heard, echoed], [sent, []]);
  },

  async "dispatch, where a store has it, runs what is due, within its concurrency"({
    store,
    agent,
    keyOf,
    ...fixture
  }) {
    if (!store.dispatch) return;
    await fixture.hold(keyOf("expired"), 1);
    await fixture.deliver(keyOf("before"));
    await store.deliver({ key: keyOf("later"), items: [], wakeInMs: HOUR });
    const ran = new Set<string>();
    let [running, most] = [0, 0];
    async function run(key: SessionKey): Promise<void> {
      most = Math.max(most, ++running);
      const lease = await store.acquire(key, HOUR);
      if (lease) await store.release(lease, { seen: lease.arrivals });
      ran.add(key.sessionId);
      running--;
    }
    const dispatcher = await store.dispatch({ agent, concurrency: 2, leaseMs: HOUR, run });
    await store.deliver({ key: keyOf("soon"), items: [], wakeInMs: 30 });
    await store.release(await fixture.hold(keyOf("released")), { seen: 0, wakeInMs: 0 });
    await Promise.all(ODD_TEXTS.map((id) => fixture.deliver(keyOf(id))));
    const expected = new Set(["expired", "before", "soon", "released", ...ODD_TEXTS]);
    await until("every session to run", () => ran.size >= expected.size);
    await dispatcher.stop();
    await until("the last run to end", () => running === 0);
    assert.deepEqual([ran, most <= 2], [expected, true]);
  },

  async "close can be called twice"({ store }) {
    await Promise.all([assert.doesNotReject(store.close()), assert.doesNotReject(store.close())]);
  },
};
