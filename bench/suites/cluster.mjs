// Workers in processes of their own, on a throwaway PostgreSQL that syncs to disk.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { createReActAgent } from "belay-harness";
import { createJiti } from "jiti";
import { clock, median, percentile, startMock, wallMs } from "../kit/index.mjs";

const { sql, startPostgres } = await createJiti(import.meta.url).import("../../test/postgres.ts");

/** Runs `work` with an API node and `count` workers, on an empty database. */
async function withCluster(server, count, settings, work) {
  const options = { ...settings, store: await server.database() };
  const api = await createReActAgent({ ...options, worker: false });
  const workers = [];
  async function addWorker() {
    const child = fork(new URL("../kit/cluster-worker.mjs", import.meta.url), [JSON.stringify(options)], {
      execArgv: [],
    });
    workers.push(child);
    await once(child, "message");
  }
  async function turn() {
    const session = api.session({ sessionId: crypto.randomUUID() });
    const { turnId } = await session.submit("Go.");
    assert.equal((await session.wait(turnId)).status, "completed");
  }
  /** Keeps `atOnce` turns under way until `total` are done, and gives the turns a second. */
  async function load(total, atOnce) {
    let left = total;
    const client = async () => {
      while (left-- > 0) await turn();
    };
    return (1000 * total) / (await wallMs(() => Promise.all(Array.from({ length: atOnce }, client))));
  }
  try {
    await Promise.all(Array.from({ length: count }, addWorker));
    return await work({ url: options.store, workers, addWorker, turn, load });
  } finally {
    for (const child of workers) child.kill("SIGKILL");
    await api.close();
  }
}

async function scaling(server, mock) {
  // Low, so that what bounds the workers is their concurrency, and not the one machine that they all share.
  const concurrency = 2;
  const rate = (count) =>
    withCluster(server, count, { model: mock.model({ delayMs: 200 }), concurrency }, async ({ load }) => {
      await load(count * concurrency * 10, count * concurrency * 2);
      return load(count * concurrency * 25, count * concurrency * 2);
    });
  const [one, four] = [await rate(1), await rate(4)];
  const detail = `${four.toFixed(1)} against ${one.toFixed(1)} turns a second, at concurrency ${concurrency}`;
  return [{ name: "Four workers' turns a second", value: four / one, unit: "× one", atLeast: 3.2, detail }];
}

function latency(server, mock) {
  return withCluster(server, 1, { model: mock.model() }, async ({ turn, load }) => {
    await load(50, 1);
    const samples = [];
    while (samples.length < 100) {
      await sleep(10);
      await mock.stats();
      const start = clock();
      await turn();
      samples.push((await mock.stats()).firstAt - start);
    }
    const detail = `95th percentile ${percentile(samples, 0.95).toFixed(1)} ms`;
    return [{ name: "Submit to model request, across nodes", value: median(samples), unit: "ms", atMost: 30, detail }];
  });
}

function takeover(server, mock) {
  const [leaseMs, turns] = [2000, 20];
  return withCluster(
    server,
    1,
    { model: mock.model({ delayMs: 3000 }), leaseMs },
    async ({ workers, addWorker, load }) => {
      async function allAsked() {
        for (let seen = 0; seen < turns; await sleep(5)) seen += (await mock.stats()).requests;
      }
      await mock.stats();
      const done = load(turns, turns);
      await allAsked();
      await addWorker();
      workers[0].kill("SIGKILL");
      const ms = await wallMs(allAsked);
      await done;
      const detail = `the last of ${turns} turns; the lease is ${leaseMs} ms`;
      return [{ name: "A killed worker's turns go on after", value: ms, unit: "ms", atMost: leaseMs + 2000, detail }];
    },
  );
}

function connections(server, mock) {
  return withCluster(server, 1, { model: mock.model({ delayMs: 200 }) }, async ({ url, load }) => {
    const count = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'belay'";
    // Connections stay open for 30 s after their last use, so this sees the most that were needed.
    const perNode = (sessions) => load(sessions, sessions).then(async () => (await sql(url, count)).length / 2);
    const [few, many] = [await perNode(100), await perNode(1000)];
    return [
      {
        name: "Connections a node, 1,000 sessions",
        value: many,
        unit: "",
        atMost: 9,
        detail: `${few} at 100 sessions`,
      },
    ];
  });
}

/** What the database does for a turn of `steps` tool calls. Only a transaction that writes or notifies takes an id. */
function cost(server, mock, steps) {
  return withCluster(server, 2, { model: mock.model({ steps }) }, async ({ url, load }) => {
    const turns = 100;
    const counters = async () =>
      (
        await sql(
          url,
          "SELECT txid_current()::float8 AS writes, (pg_current_wal_lsn() - '0/0')::float8 AS bytes, (SELECT count(*)::float8 FROM belay.entries) AS commits",
        )
      )[0];
    await load(20, 20);
    const before = await counters();
    const rate = await load(turns, 20);
    const after = await counters();
    const perTurn = (name) => (after[name] - before[name]) / turns;
    return { rate, commits: perTurn("commits"), writes: perTurn("writes"), bytes: perTurn("bytes") };
  });
}

async function costs(server, mock) {
  const steps = 20;
  const [short, long] = [await cost(server, mock, 0), await cost(server, mock, steps)];
  function row(name, of) {
    const detail = `${of("writes").toFixed(1)} write transactions in all, ${(of("bytes") / 1024).toFixed(1)} KB of WAL`;
    return { name, value: of("commits"), unit: "", detail };
  }
  return [
    row("Commits a turn, with no tool", (count) => short[count]),
    row("Commits a further step, with a read tool", (count) => (long[count] - short[count]) / steps),
    {
      name: "Steps a second, all on this machine",
      value: long.rate * (steps + 1),
      unit: "",
      detail: "a model with no delay",
    },
  ];
}

export default async function () {
  const [server, mock] = await Promise.all([startPostgres({ fsync: true }), startMock()]);
  try {
    const rows = [];
    for (const measure of [scaling, latency, takeover, connections, costs]) rows.push(...(await measure(server, mock)));
    return rows;
  } finally {
    mock.close();
    await server.stop();
  }
}
