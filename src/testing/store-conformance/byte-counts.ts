import assert from "node:assert/strict";
import { type Checks, IDLE } from "./fixture.ts";

/** Eight bytes in UTF-8. */
const DATA = '"上海"';

export const byteCountChecks: Checks = {
  async "userBytes, if there is one, follows inboxes, logs and files"({ store, agent, another, key, keyOf, hold }) {
    if (!store.userBytes) return;
    const reader = await another();
    async function expectBytes(queuedBytes: number, storedBytes: number, userId = key.userId) {
      assert.deepEqual(await reader.userBytes?.(agent, userId), { queuedBytes, storedBytes });
    }
    const items = (...ids: string[]) => ids.map((id) => ({ id, data: DATA }));
    await expectBytes(0, 0);
    await store.deliver({ key, items: items("a", "b", "b"), wakeInMs: 0 });
    await store.deliver({ key, items: items("a"), wakeInMs: 0 });
    await expectBytes(16, 0);

    const lease = await hold(key);
    const send = [{ key: keyOf("s", "bo"), items: items("c"), wakeInMs: 0 }];
    const commit = { entry: { seq: 1, data: DATA }, consume: ["a", "never sent"], send };
    await store.commit(lease, commit);
    await store.commit(lease, commit);
    await expectBytes(8, 8);
    await store.create(keyOf("copy"), { entries: [1, 2].map((seq) => ({ seq, data: DATA })), summary: IDLE });
    await expectBytes(8, 24);

    const scope = { agent, userId: key.userId, area: "room" };
    await store.files.put(scope, "a", new Uint8Array(1000));
    await store.files.put(scope, "a", new Uint8Array(100));
    await store.files.put(scope, "b", new Uint8Array(200));
    await expectBytes(8, 324);
    await store.files.remove(scope, "b");
    await store.delete(key);
    await expectBytes(0, 116);
    await store.erase(agent, key.userId);
    await expectBytes(0, 0);
    await expectBytes(8, 0, "bo");
  },

  async "isFull, if there is one, is false while writes succeed"({ store, key, deliver }) {
    if (!store.isFull) return;
    await deliver(key, "a");
    assert.equal(await store.isFull(), false);
  },

  async "sessionBytes, if there is one, is the size of the log"({ store, key, hold }) {
    if (!store.sessionBytes) return;
    assert.equal(await store.sessionBytes(key), 0);
    await store.create(key, { entries: [{ seq: 1, data: DATA }], summary: IDLE });
    await store.commit(await hold(key), { entry: { seq: 2, data: DATA } });
    assert.equal(await store.sessionBytes(key), 16);
  },
};
