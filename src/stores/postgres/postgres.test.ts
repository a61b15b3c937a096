import { once } from "node:events";
import { createRequire } from "node:module";
import { connect, createServer } from "node:net";
import { inspect } from "node:util";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { freePort } from "../../../test/free-port.ts";
import { lacksPostgres, PASSWORD, sql, startPostgres } from "../../../test/postgres.ts";
import { entry, HOUR, until } from "../../testing/store-conformance/fixture.ts";
import { openStore } from "../open.ts";
import { open, spawnWithStore } from "../store.fixture.ts";
import { readAddress } from "./address.ts";
import { createDatabase } from "./database.ts";

test("the queue engine is pinned, since queue.ts changes its private tables", () => {
  const { devDependencies } = createRequire(import.meta.url)("../../../package.json");
  expect(devDependencies["graphile-worker"]).toMatch(/^\d+\.\d+\.\d+$/);
});

describe.skipIf(lacksPostgres)("the PostgreSQL store", () => {
  let server;
  beforeAll(async () => {
    server = await startPostgres();
    return server.stop;
  });

  const jobs = (url) => sql(url, "SELECT key FROM belay_queue.jobs");
  const connectionsTo = async (url) =>
    (await sql(url, "SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'belay'"))
      .length;
  /** Stores share connections only when their URLs are the same. */
  const apart = (url, node) => `${url}?fallback_application_name=node${node}`;

  /** Takes and releases each session that it is given, and lists them. */
  async function work({ store, agent }, concurrency = 256) {
    const ran = [];
    async function run(key) {
      const lease = await store.acquire(key, HOUR).catch(() => undefined);
      if (!lease) return;
      await store.release(lease, { seen: lease.arrivals });
      ran.push(key.sessionId);
    }
    await store.dispatch({ agent, concurrency, leaseMs: HOUR, run });
    return ran;
  }

  /** A URL that reaches the server through `join`, which is given each connection and one to the server. */
  async function relay(url, join) {
    const sockets = [];
    const proxy = createServer((socket) => {
      const pair = [socket, connect(server.port, "127.0.0.1")].map((each) => each.on("error", () => {}));
      sockets.push(...pair);
      join(...pair);
    }).listen(0, "127.0.0.1");
    onTestFinished(() => {
      for (const socket of sockets) socket.destroy();
      proxy.close();
    });
    await once(proxy, "listening");
    return url.replace(`:${server.port}`, `:${proxy.address().port}`);
  }

  test("ten nodes boot at once on an empty database", async () => {
    const url = await server.database();
    const nodes = await Promise.all(Array.from({ length: 10 }, (_, at) => open(apart(url, at))));
    await Promise.all(nodes.map(({ deliver, key }, at) => deliver(key, String(at))));
    expect(await nodes[0].inboxIds(nodes[0].key)).toHaveLength(10);
  });

  test("schemas keep stores apart, and one of a newer format is refused", async () => {
    const url = await server.database();
    const [first, second] = [await open(url), await open(`${url}?schema=select&pool_size=2`)];
    await second.deliver(second.key, "a");
    expect([await first.dueIds(), await second.dueIds()]).toEqual([[], ["s"]]);
    await sql(url, "UPDATE belay.format SET version = 99");
    await expect(openStore(url, {})).rejects.toMatchObject({
      code: "store_error",
      message: expect.stringContaining("format 99"),
    });
  });

  test("a wrong address gives the cause and the fix, and never the password", async () => {
    await sql(server.url, "CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
    const cases = [
      [server.url.replace("belay:", "belay:wrong"), "store_error", /Check the user and the password/],
      [server.url.replace(/postgres$/, "missing"), "store_error", /Create the database/],
      [server.url.replace(/postgres$/, "latin"), "store_error", /ENCODING 'UTF8'/],
      [server.url.replace(`:${server.port}`, `:${await freePort()}`), "store_unavailable", /ECONNREFUSED.*running/],
    ];
    for (const [url, code, words] of cases) {
      const error = await openStore(url, {}).catch((error) => error);
      expect(error).toMatchObject({ code, message: expect.stringMatching(words) });
      expect(error.message).toContain("postgres://belay@127.0.0.1");
      expect(inspect(error, { depth: 10 })).not.toContain(PASSWORD.slice(0, 7));
    }
  });

  test("the server's report of a full disk makes the store full, and deleting still works", async () => {
    const url = await server.database();
    const { store, key, deliver } = await open(url);
    await deliver(key, "a");
    await sql(
      url,
      `CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
       CREATE TRIGGER refuse BEFORE INSERT ON belay.inbox EXECUTE FUNCTION refuse()`,
    );
    await expect(deliver(key, "b")).rejects.toThrow("disk is full");
    expect(await store.isFull()).toBe(true);
    await store.delete(key);
    expect(await store.get(key)).toBeUndefined();
  });

  test("a wake-up is one job, made with the input and gone with the lease", async () => {
    const url = await server.database();
    const { store, key, deliver, hold } = await open(url);
    await deliver(key, "a");
    await deliver(key, "b");
    expect(await jobs(url)).toHaveLength(1);
    const lease = await hold(key);
    await deliver(key, "c");
    expect(await jobs(url)).toHaveLength(0);
    await store.release(lease, { seen: 2 });
    expect(await jobs(url)).toHaveLength(1);
    await store.delete(key);
    expect(await jobs(url)).toHaveLength(0);
  });

  test("a job that a dead node had locked is replaced and cleared away", async () => {
    const url = await server.database();
    const node = await open(url);
    await node.deliver(node.key, "a");
    await sql(url, "UPDATE belay_queue._private_jobs SET locked_by = 'dead', locked_at = now() - interval '1 minute'");
    const ran = await work(node);
    await until("the session to run", () => ran.length);
    await until("the jobs to go", async () => !(await jobs(url)).length);
    expect(ran).toEqual(["s"]);
  });

  test("none of Belay's SQL functions touches the queue's private tables", async () => {
    const url = await server.database();
    await open(url);
    const functions = await sql(url, "SELECT prosrc FROM pg_proc WHERE pronamespace = 'belay'::regnamespace");
    expect(JSON.stringify(functions)).toContain("add_job");
    expect(JSON.stringify(functions)).not.toContain("_private");
  });

  test("the queue's task counter wraps around", async () => {
    const url = await server.database();
    const node = await open(url);
    await sql(url, "SELECT setval(pg_get_serial_sequence('belay_queue._private_tasks', 'id'), 2147483646)");
    for (const id of "abc") await node.deliver(node.keyOf(id));
    expect(await jobs(url)).toHaveLength(3);
  });

  test("two nodes share 300 sessions on a few connections", async () => {
    const url = await server.database();
    const nodes = [await open(apart(url, 1)), await open(apart(url, 2))];
    const [first, second] = await Promise.all(nodes.map((node) => work(node)));
    await Promise.all(Array.from({ length: 300 }, (_, at) => nodes[0].deliver(nodes[0].keyOf(`s${at}`))));
    await until("every session to run", () => new Set([...first, ...second]).size === 300);
    expect(await connectionsTo(url)).toBeLessThanOrEqual(2 * 9);
  });

  test("thirty stores in a process share its connections, until the last one closes", async () => {
    const url = await server.database();
    const [last, ...others] = await Promise.all(Array.from({ length: 30 }, () => open(url)));
    await Promise.all(others.flatMap(({ deliver, keyOf }, at) => [..."abcdef"].map((id) => deliver(keyOf(id + at)))));
    expect(await connectionsTo(url)).toBeLessThanOrEqual(9);
    await Promise.all(others.map(({ store }) => store.close()));
    await expect(others[0].store.get(last.key)).rejects.toThrow("is closed");
    const ran = await work(last);
    await until("every session to run", () => new Set(ran).size === 29 * 6);
    await last.store.close();
    await until("the connections to end", async () => !(await connectionsTo(url)));
  });

  test("a server with no connection to spare slows a burst and does not fail it", async () => {
    await sql(server.url, "CREATE USER few PASSWORD 'few'");
    await sql(server.url, "CREATE DATABASE few OWNER few");
    await sql(server.url, "ALTER USER few CONNECTION LIMIT 5");
    const { deliver, keyOf } = await open(`postgres://few:few@127.0.0.1:${server.port}/few`);
    const outcomes = await Promise.all(Array.from({ length: 100 }, (_, at) => deliver(keyOf(`s${at}`), "a")));
    expect(outcomes).toEqual(Array(100).fill(true));
  });

  test("a delivery whose answer is lost is made once, and known as one's own", async () => {
    let cuts = 0;
    const url = await relay(await server.database(), (socket, upstream) => {
      let doomed = false;
      socket.on("data", (bytes) => {
        doomed ||= bytes.includes("the-item") && ++cuts === 1;
        upstream.write(bytes);
      });
      upstream.on("data", (bytes) => {
        if (!doomed) socket.write(bytes);
        // The server is ready for the next query, so it has committed.
        else if (bytes.includes("Z\0\0\0\x05")) socket.destroy();
      });
    });
    const { key, deliver, inboxIds } = await open(url);
    expect([await deliver(key, "the-item"), cuts]).toEqual([true, 2]);
    expect([await deliver(key, "the-item"), await inboxIds(key)]).toEqual([false, ["the-item"]]);
  });

  test("queries may wait for a free connection longer than the time-out to connect", async () => {
    const db = createDatabase(readAddress(`${server.url}?pool_size=2`));
    onTestFinished(() => db.close());
    const rows = await Promise.all(
      Array.from({ length: 20 }, (_, at) => db.query("SELECT $1::int FROM pg_sleep(0.5)", [at])),
    );
    expect(rows.flat(2)).toEqual([...Array(20).keys()]);
  });

  test("after a crash of the server, watchers are told and work goes on", async () => {
    const node = await open(await server.database());
    const { store, key } = node;
    const lease = await node.hold(key);
    await store.commit(lease, { entry: entry(1) });
    const ran = await work(node);
    const heard = [];
    store.watch(({ type }) => heard.push(type));
    await server.crash();
    await expect(node.deliver(key, "a")).rejects.toMatchObject({ code: "store_unavailable" });
    const lateRan = work({ store, agent: "late" }).catch(({ code }) => code);
    expect(await lateRan).toBe("store_unavailable");
    await server.start();
    await until("a signal", () => heard.includes("missed"));
    expect(await store.commit(lease, { entry: entry(2) })).toBe(0);
    await node.deliver(node.keyOf("after"));
    await until("the session to run", () => ran.includes("after"));
  });

  test("commits go through while connections are dropped", async () => {
    const { store, key, hold, log } = await open(await server.database());
    const lease = await hold(key);
    for (let seq = 1; seq <= 10; seq++) {
      await Promise.all([server.dropConnections(), store.commit(lease, { entry: entry(seq) })]);
    }
    expect(await log(key)).toHaveLength(10);
  });

  test("a server that falls silent is unavailable, and the store still closes", async () => {
    const sockets = [];
    let silent = false;
    const url = await relay(server.url, (socket, upstream) => {
      sockets.push(socket, upstream);
      if (!silent) socket.pipe(upstream).pipe(socket);
    });
    const { store, key, deliver } = await open(url);
    silent = true;
    for (const socket of sockets) socket.unpipe();
    const outcomes = await Promise.allSettled([store.get(key), ..."abcdefgh".split("").map((id) => deliver(key, id))]);
    expect(outcomes.map(({ reason }) => reason.code)).toEqual(Array(9).fill("store_unavailable"));
    await store.close();
  });

  test("an idle node exits, and has no signal handlers", async () => {
    const { ended } = await spawnWithStore(
      await server.database(),
      `store.watch(() => {});
       const key = { agent: "agent", userId: "", sessionId: "s" };
       const alive = setInterval(() => {}, 1000);
       async function run() {
         await store.release(await store.acquire(key, 1000), { seen: 1 });
         console.log(process.listenerCount("SIGTERM") + process.listenerCount("SIGINT"));
         clearInterval(alive);
       }
       for (const agent of ["agent", "agent/jobs"]) await store.dispatch({ agent, concurrency: 256, leaseMs: 1000, run });
       await store.deliver({ key, items: [], wakeInMs: 50 });`,
    );
    expect(await ended).toEqual({ code: 0, stdout: "0\n", stderr: "" });
  });
});
