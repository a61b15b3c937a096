import assert from "node:assert/strict";
import { type Checks, ODD_TEXTS } from "./fixture.ts";

const scopeOf = (agent: string) => ({ agent, userId: "ana", area: "room" });
const bytes = (...values: number[]) => Uint8Array.from(values);

export const fileChecks: Checks = {
  async "a file is read back byte for byte, whole or in part"({ store: { files }, agent }) {
    const scope = scopeOf(agent);
    const data = Uint8Array.from({ length: 300_000 }, (_, at) => at * 31).subarray(1);
    assert.equal(await files.get(scope, "f"), undefined);
    const written = await files.put(scope, "f", data);
    const { data: read, ...file } = (await files.get(scope, "f"))!;
    assert.deepEqual([file, file.path, file.size, Buffer.compare(read, data)], [written, "f", data.length, 0]);
    for (const [offset, length] of [
      [0, 0],
      [7, 3],
      [299_997, 2 ** 40],
      [2 ** 40, 1],
    ] as const) {
      const part = (await files.get(scope, "f", { offset, length }))!;
      assert.deepEqual([[...part.data], part.size], [[...data.subarray(offset, offset + length)], data.length]);
    }
    await files.put(scope, "empty", bytes());
    assert.equal((await files.get(scope, "empty"))?.data.length, 0);
  },

  async "a write checks the version, which is never used twice"({ store: { files }, agent }) {
    const scope = scopeOf(agent);
    const conflict = { code: "conflict" };
    const first = await files.put(scope, "f", bytes(1), { ifVersion: null });
    await assert.rejects(files.put(scope, "f", bytes(2), { ifVersion: null }), conflict);
    const second = await files.put(scope, "f", bytes(1), { ifVersion: first.version });
    for (const ifVersion of [first.version, "nonsense"])
      await assert.rejects(files.put(scope, "f", bytes(2), { ifVersion }), conflict);
    assert.deepEqual([...(await files.get(scope, "f"))!.data], [1]);
    await files.remove(scope, "f");
    await files.remove(scope, "f");
    await assert.rejects(files.put(scope, "f", bytes(2), { ifVersion: second.version }), conflict);
    const later = [await files.put(scope, "f", bytes(1)), await files.put(scope, "f", bytes(1))];
    assert.equal(new Set([first, second, ...later].map(({ version }) => version)).size, 4);
  },

  async "of writers that race from one version, one wins"({ store, agent, another }) {
    const scope = scopeOf(agent);
    const stores = [store, store, await another(), await another()];
    for (let round = 0; round < 2; round++) {
      const ifVersion = (await store.files.get(scope, "f"))?.version ?? null;
      const outcomes = await Promise.allSettled(
        stores.map(({ files }, at) => files.put(scope, "f", bytes(at), { ifVersion })),
      );
      const winners = outcomes.flatMap(({ status }, at) => (status === "fulfilled" ? [at] : []));
      assert.deepEqual(winners, [...(await store.files.get(scope, "f"))!.data]);
    }
  },

  async "a shallow list has every file of the folder, and the newest of each folder in it"({
    store: { files },
    agent,
  }) {
    const scope = scopeOf(agent);
    const paths = ["🚢/a", "🚢/b.txt", "🚢/b/1", "🚢/b/2/3", "🚢/c/1", "z"];
    for (const path of paths) await files.put(scope, path, bytes(1));
    const summary = async (shallow: boolean) => {
      const newest = new Map<string, number>();
      for (const { path, modifiedAt } of await files.list(scope, "🚢/", { shallow })) {
        const entry = path.split("/")[1]!;
        newest.set(entry, Math.max(modifiedAt, newest.get(entry) ?? 0));
      }
      return [...newest];
    };
    assert.deepEqual(await summary(true), await summary(false));
  },

  async "files are listed by prefix, sorted, within their scope"({ store: { files }, agent }) {
    const scope = scopeOf(agent);
    const paths = [...ODD_TEXTS, "a/b", "a/\uffff", "a0", "%x", "🚢"].sort();
    for (const path of paths.toReversed()) await files.put(scope, path, bytes(1));
    for (const other of [{ userId: "" }, { area: "room2" }, { agent: `${agent}2` }]) {
      await files.put({ ...scope, ...other }, "a/other", bytes(1));
    }
    for (const prefix of ["", "a/", "%", "b", ...ODD_TEXTS]) {
      const listed = (await files.list(scope, prefix)).map(({ path }) => path);
      assert.deepEqual(
        listed,
        paths.filter((path) => path.startsWith(prefix)),
      );
    }
  },
};
