import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createReActAgent } from "belay-harness";
import { scriptedModel } from "belay-harness/testing";
import { expect, onTestFinished, test } from "vitest";
import { connectTo, copyOfSample, sqliteSchema } from "../../../test/durability/samples.ts";
import { folder } from "../../../test/folder.ts";
import { lacksPostgres, startPostgres } from "../../../test/postgres.ts";
import { textOf } from "../../core/message.ts";
import { migrateStore } from "../migrate.ts";
import { open, spawnWithStore } from "../store.fixture.ts";

// format-1.db stands for the stores that users have, so it is never written again. It holds a file, and a session
// with a finished turn, a turn that waits for an approval, and a queued one.
const sample = () => copyOfSample(new URL("format-1.db", import.meta.url));

async function expectToGoOn(location) {
  const { store } = await open(location);
  const file = await store.files.get({ agent: "agent", userId: "ana", area: "sample" }, "notes/船.md");
  expect(Buffer.from(file.data).toString()).toBe("Prefers 40-foot containers.");

  const book = {
    name: "book",
    description: "Book.",
    input: { type: "object" },
    approval: true,
    run: ({ ref }) => `booked ${ref}`,
  };
  const agent = await createReActAgent({ store, tools: [book], model: scriptedModel(["Booked.", "You are welcome."]) });
  onTestFinished(() => agent.close());
  expect(await agent.search("aurora", { userId: "ana" })).toMatchObject([{ text: "Where is MSC AURORA?" }]);
  const session = agent.session({ userId: "ana", sessionId: "s\0\ud800" });
  expect(await session.status()).toMatchObject({ state: "suspended", queued: 1 });
  const { turnId } = await session.submit("The same request again.", { requestId: "r1" });
  await session.respond((await session.pending())[0].id, { decision: "approve" });
  await session.wait(turnId);
  expect((await session.transcript()).map(({ content }) => textOf(content)).filter(Boolean)).toEqual([
    "Where is MSC AURORA?",
    "V-2609A 上海→鹿特丹",
    "It sails from 上海.",
    "Book it.",
    "booked B1",
    "Booked.",
    "Thanks.",
    "You are welcome.",
  ]);
}

test("a store of format 1 opens, and its turns go on", () => expectToGoOn(sample()));

test.skipIf(lacksPostgres)("a store of format 1 migrates to PostgreSQL, and its turns go on there", async () => {
  const server = await startPostgres();
  onTestFinished(server.stop);
  await migrateStore({ from: sample(), to: server.url });
  await expectToGoOn(server.url);
});

test("processes that boot together upgrade it once, to the schema of a new store, and count its bytes", async () => {
  const path = sample();
  const nodes = await Promise.all([1, 2, 3].map(() => spawnWithStore(path, "")));
  for (const { ended } of nodes) expect(await ended).toEqual({ code: 0, stdout: "", stderr: "" });
  const { store: fresh } = await open(join(folder(), "belay.db"));
  expect(sqliteSchema(path)).toEqual(sqliteSchema(fresh.file));

  const { store, log, keyOf } = await open(path);
  const key = keyOf("s\0\ud800");
  const bytes = (rows) => Buffer.byteLength(rows.map(({ data }) => data).join(""));
  expect(await store.userBytes("agent", "ana")).toEqual({
    queuedBytes: bytes(await store.inbox(key)),
    storedBytes: bytes(await log(key)) + "Prefers 40-foot containers.".length,
  });
});

test("a kill just before the upgrade commits leaves format 1 whole", async () => {
  const path = sample();
  const before = sqliteSchema(path);
  const killer = join(folder(), "killer.cjs");
  writeFileSync(
    killer,
    `const { prototype } = require(${JSON.stringify(createRequire(import.meta.url).resolve("libsql"))});
     const { exec } = prototype;
     prototype.exec = function (sql) {
       if (sql === "COMMIT") process.kill(process.pid, "SIGKILL");
       return exec.call(this, sql);
     };`,
  );
  const { child, ended } = await spawnWithStore(path, "", `export NODE_OPTIONS='--require ${killer}'`);
  await ended;
  expect([child.signalCode, sqliteSchema(path)]).toEqual(["SIGKILL", before]);
  await expectToGoOn(path);
});

test("a process of the old release loses its lease, and cannot take one or change a session", async () => {
  const path = sample();
  const oldProcess = connectTo(path);
  const acquire = "UPDATE sessions SET leases = leases + 1, lease_until = 1 RETURNING id, leases";
  const lease = oldProcess.get(acquire);
  await open(path);
  expect(oldProcess.get("SELECT 1 FROM sessions WHERE id = ? AND leases = ?", ...lease)).toBeUndefined();
  // Every transaction that changes a session ends with the second statement.
  for (const sql of [acquire, "INSERT INTO changes (writer, keys) VALUES (1, '[]')"]) {
    expect(() => oldProcess.exec(sql)).toThrow(/format 2.*Upgrade belay-harness/);
  }
});
