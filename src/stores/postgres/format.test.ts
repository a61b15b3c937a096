import { readFileSync } from "node:fs";
import { runMigrations } from "graphile-worker";
import pg from "pg";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { postgresSchema } from "../../../test/durability/samples.ts";
import { lacksPostgres, sql, startPostgres } from "../../../test/postgres.ts";
import { until } from "../../testing/store-conformance/fixture.ts";
import { open, spawnWithStore } from "../store.fixture.ts";
import { deliveryArgument, idsArgument, summaryArgument } from "./arguments.ts";
import { keyDigest } from "./database.ts";
import { FILE_FIELDS, fileFields } from "./files.ts";

const KEY = { agent: "agent", userId: "ana", sessionId: "s" };
const BYTES = { queuedBytes: 8, storedBytes: 116 };
const delivery = (id) => deliveryArgument({ key: KEY, items: [{ id, data: '"上海"' }], wakeInMs: 0 });

describe.skipIf(lacksPostgres)("a PostgreSQL store of format 1", () => {
  let server;
  beforeAll(async () => {
    server = await startPostgres();
    return server.stop;
  });

  /** A store with a session, an inbox item and a file, and the connection of the node that wrote them. */
  async function sample() {
    const url = await server.database();
    await runMigrations({ connectionString: url, schema: "belay_queue" });
    const oldNode = new pg.Client(url).on("error", () => {});
    await oldNode.connect();
    onTestFinished(() => oldNode.end());
    await oldNode.query(readFileSync(new URL("format-1.sql", import.meta.url), "utf8"));
    await oldNode.query("SELECT belay.create_session($1, $2, $3, false)", [
      idsArgument(KEY),
      JSON.stringify(['"上海"', '"上海"']),
      summaryArgument({ title: "", state: "idle", pending: 0 }),
    ]);
    await oldNode.query("SELECT belay.deliver($1)", [delivery("a")]);
    await oldNode.query(
      `INSERT INTO belay.files (${FILE_FIELDS}, modified_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 0)`,
      fileFields({ ...KEY, area: "room" }, "a", new Uint8Array(100)),
    );
    return { url, oldNode };
  }

  test("is upgraded once by nodes that boot together, to the schema of a new store", async () => {
    const { url } = await sample();
    const nodes = await Promise.all([1, 2, 3].map((node) => open(`${url}?fallback_application_name=node${node}`)));
    for (const { store } of nodes) expect(await store.userBytes("agent", "ana")).toEqual(BYTES);
    const fresh = await server.database();
    await open(fresh);
    expect(await postgresSchema(url)).toEqual(await postgresSchema(fresh));
    await nodes[0].store.erase("agent", "ana");
    expect(await sql(url, "SELECT FROM belay.user_bytes")).toEqual([]);
  });

  test("is unharmed by a kill in the middle of its upgrade", async () => {
    const { url, oldNode } = await sample();
    const before = await postgresSchema(url);
    // The upgrade's last statement waits for this lock.
    await oldNode.query("BEGIN; LOCK belay.format IN SHARE MODE");
    const { child, ended } = await spawnWithStore(url, "");
    const waiting = "SELECT FROM pg_locks WHERE relation = 'belay.format'::regclass AND NOT granted";
    await until("the upgrade to wait", async () => (await sql(url, waiting)).length);
    child.kill("SIGKILL");
    await ended;
    await oldNode.query("COMMIT");
    expect(await postgresSchema(url)).toEqual(before);
    expect(await (await open(url)).store.userBytes("agent", "ana")).toEqual(BYTES);
  });

  test("once upgraded, refuses the writes of a node that still runs the old release", async () => {
    const { url, oldNode } = await sample();
    const lease = [keyDigest(KEY), crypto.randomUUID()];
    await oldNode.query("SELECT belay.acquire($1, $2, 60000)", lease);
    const { log, inboxIds } = await open(url);
    for (const [text, values] of [
      ["SELECT belay.commit($1, $2, 3, '1', NULL, NULL, NULL, NULL, NULL, NULL)", lease],
      ["SELECT belay.acquire($1, $2, 60000)", lease],
      ["SELECT belay.deliver($1)", [delivery("b")]],
      ["SELECT belay.remove(id) FROM belay.sessions", []],
      ["DELETE FROM belay.files", []],
    ]) {
      await expect(oldNode.query(text, values)).rejects.toThrow(/format 2.*Upgrade belay-harness/);
    }
    expect([(await log(KEY)).length, await inboxIds(KEY)]).toEqual([2, ["a"]]);
  });
});
