import { spawnSync } from "node:child_process";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { folder } from "../../../test/folder.ts";
import { spawnWithStore } from "../store.fixture.ts";

// A small file system that only the test's process sees.
const PRIVATE_SHELL = ["unshare", "--map-root-user", "--mount", "sh"];
const mount = (path) => `mount -t tmpfs -o size=48m tmpfs '${path}'`;
const canMount = spawnSync(PRIVATE_SHELL[0], [...PRIVATE_SHELL.slice(1), "-c", mount(tmpdir())]).status === 0;

async function runOnSmallDisk(body, limit = mount, shell = PRIVATE_SHELL) {
  const disk = folder();
  const { ended } = await spawnWithStore(
    join(disk, "belay.db"),
    `const fs = await import("node:fs");
     const filler = ${JSON.stringify(join(disk, "filler"))};
     const key = (sessionId, userId = "ana") => ({ agent: "agent", userId, sessionId });
     const scope = { agent: "agent", userId: "ana", area: "room" };
     const create = (key, count, size) => store.create(key, {
       entries: Array.from({ length: count }, (_, at) => ({ seq: at + 1, data: "1".repeat(size) })),
       summary: { title: "", state: "idle", pending: 0 },
     });
     async function fillStore() {
       for (const count of [4000, 100, 1]) {
         try {
           while (true) await create(key(crypto.randomUUID()), count, 1000);
         } catch (error) {
           if (!/disk is full/.test(error.message)) throw error;
         }
       }
     }
     function fillDisk() {
       try {
         fs.appendFileSync(filler, Buffer.alloc(48 * 2 ** 20));
       } catch {}
     }
     await create(key("big"), 4000, 1000);
     await create(key("big", "bo"), 4, 1e6);
     await store.files.put(scope, "big", new Uint8Array(4e6));
     const seen = [await store.isFull()];
     ${body}
     await create(key("after"), 100, 1000);
     console.log(JSON.stringify([...seen, await store.isFull()]));`,
    limit(disk),
    shell,
  );
  const { stdout, stderr } = await ended;
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

describe.skipIf(!canMount)("on a full disk", () => {
  test("the server is not ready, and is again after a DELETE", async () => {
    const seen = await runOnSmallDisk(`
      const { createReActAgent } = await import("belay-harness");
      const { createServer } = await import("belay-harness/server");
      const agent = await createReActAgent({ name: "agent", model: "fake:fake", store, worker: false });
      const auth = { apiKeys: [{ key: "key", trusted: true }] };
      const server = await createServer({ agents: [agent], auth, logger: { ...console, debug() {}, info() {}, error() {} } });
      const { url } = await server.listen({ port: 0 });
      const headers = { authorization: "Bearer key", "x-user-id": "ana" };
      const ask = async (path, method) => seen.push((await fetch(url + path, { method, headers })).status);
      await ask("/readyz");
      await fillStore();
      await ask("/readyz");
      await ask("/v1/agents/agent/sessions/big", "DELETE");
      await ask("/readyz");
      await server.close();`);
    expect(seen).toEqual([false, 200, 503, 200, 200, false]);
  });

  test.each([
    ["a session", `store.delete(key("big"))`],
    ["a user", `store.erase("agent", "bo")`],
    ["a file", `store.files.remove(scope, "big")`],
    ["a user who has filled it", `store.erase("agent", "ana")`],
  ])("deleting %s works, and makes room", async (_, deletion) => {
    const seen = await runOnSmallDisk(`await fillStore(); seen.push(await store.isFull()); await ${deletion};`);
    expect(seen).toEqual([false, true, false]);
  });

  test("that another program filled, the store is full before a write fails, and until there is room", async () => {
    expect(await runOnSmallDisk("fillDisk(); seen.push(await store.isFull()); fs.rmSync(filler);")).toEqual([
      false,
      true,
      false,
    ]);
  });

  test("that another program filled, deleting works", async () => {
    const body = `fillDisk(); await fillStore(); seen.push(await store.isFull()); await store.delete(key("big"));`;
    expect(await runOnSmallDisk(body)).toEqual([false, true, false]);
  });
});

test.runIf(process.platform === "linux")("at the limit on a file's size, deleting works, and makes room", async () => {
  const body = `await fillStore(); seen.push(await store.isFull()); await store.delete(key("big"));`;
  expect(await runOnSmallDisk(body, () => "ulimit -f 40000", ["sh"])).toEqual([false, true, false]);
});
