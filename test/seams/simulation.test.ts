// BELAY_SEEDS=10000 runs more seeds, and BELAY_FIRST_SEED starts from another.
import { createHash } from "node:crypto";
import { afterEach, beforeAll, beforeEach, expect, test, vi } from "vitest";
import { startChannels } from "../../src/channels/index.ts";
import { away, createCluster, LEASE_MS, realWork, STORE_CALLS, settled, sleep } from "../durability/cluster.ts";
import { simulatedCodeMode } from "../durability/scripts.ts";
import { agentOptions, KEY, openDesk } from "./desk.mjs";
import { createOutside } from "./outside.ts";
import { createPeople } from "./people.ts";
import { comeToRest, expectPromisesKept } from "./promises.ts";

const FIRST = Number(process.env.BELAY_FIRST_SEED ?? 0);
const SEEDS = Array.from({ length: Number(process.env.BELAY_SEEDS ?? 12) }, (_, index) => FIRST + index);
const ACTIONS = 30;
const FILE_CALLS = ["files.get", "files.put", "files.list", "files.remove"];
const storeCalls = [...STORE_CALLS, ...FILE_CALLS, "list", "delete", "erase", "usage.add", "usage.totals"];
const LOADED_ON_FIRST_USE = [
  "runtime/api/channel-port",
  "runtime/api/finish-sign-in",
  "runtime/credentials/provider",
  "runtime/credentials/sign-ins",
  "runtime/credentials/tokens",
  "plugins/compaction/plan",
  "plugins/compaction/summary",
];

/** By host name: what answers the nodes' HTTP requests. */
const network = vi.hoisted(() => new Map());
vi.mock("../../src/lib/http-request.ts", async (original) => {
  const send = ({ hostname, pathname }, headers, body) => network.get(hostname)({ path: pathname, headers, body });
  return {
    ...(await original()),
    async sendRequest(url, { headers, body }) {
      return { statusCode: (await send(url, headers, body)).status, destroy() {} };
    },
    async fetchWithLimit(url, { body }) {
      const { status, json } = await send(new URL(url), {}, String(body));
      return Response.json(json, { status });
    },
  };
});
// It measures the real event loop.
vi.mock("../../src/lib/give-way.ts", async (original) => ({
  ...(await original()),
  whenIdle: (then) => queueMicrotask(() => then(true)),
}));

// The simulated clock would run on while these load, or while a sign-in's challenge is hashed in another thread.
beforeAll(async () => {
  vi.spyOn(crypto.subtle, "digest").mockImplementation(async (_, data) => createHash("sha256").update(data).digest());
  for (const module of LOADED_ON_FIRST_USE) await vi.importActual(`../../src/${module}.ts`);
  await import("standardwebhooks");
});
const toFake = ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "Date", "performance"];
beforeEach(() => void vi.useFakeTimers({ toFake }));
afterEach(() => void vi.useRealTimers());

/** A script runs in a real thread, so a run with scripts is slower, and may differ from one time to the next. */
async function simulate(seed, { scripts = false } = {}) {
  const cluster = createCluster(seed);
  const { random, pick, store } = cluster;
  const outside = createOutside(cluster);
  const [faultRate, slowRate] = [pick([0.002, 0.01, 0.03]), pick([0, 0.02, 0.1])];
  const killed = new Set();
  const nodes = [];
  let calm = false;
  let serial = 0;

  async function start(place) {
    const node = `n${++serial}`;
    const death = new AbortController();
    const died = new Promise((_, reject) => death.signal.addEventListener("abort", () => reject({ code: "killed" })));
    died.catch(() => {});
    let [isUp, isClosing, pausedUntil, reach] = [false, false, 0, undefined];

    function kill() {
      if (killed.has(node)) return;
      killed.add(node);
      process.kill();
      death.abort();
      if (!isClosing) void start(place);
    }

    async function at(point) {
      if (!isUp) return;
      if (point === "after model" || random() < slowRate) await sleep(random() * 100);
      const isWrite = !/ (get|read|list|inbox|checkpoint|due|renew|files.get)$/.test(point);
      if (!calm && isWrite && random() < faultRate / 2) pausedUntil = Date.now() + random() * 3 * LEASE_MS;
      if (pausedUntil > Date.now()) await sleep(pausedUntil - Date.now());
      const isEffect = /model|write|show/.test(point);
      if (calm || random() >= faultRate * (isEffect ? 5 : 1)) return;
      if (isWrite && random() < 0.4) kill();
      else if (!/model|write/.test(point)) throw away();
    }

    function optionsOf(pass) {
      reach = async (what, details) => {
        if (what === "abandon" && !killed.has(node)) return outside.handle(what, details);
        // A request to the model is on its way before anything can abort it.
        if (what !== "model" || killed.has(node)) await pass(`before ${what}`);
        const result = await outside.handle(what, details);
        await pass(`after ${what}`);
        return result;
      };
      const plugins = scripts ? [simulatedCodeMode(death.signal)] : [];
      return agentOptions(reach, { node, url: "https://outside.test", quota: outside.quota, plugins });
    }

    const process = await cluster.start({ at, storeCalls, optionsOf, concurrency: pick([2, 8]) });
    const { agent, log } = process;
    const server = { agents: [agent], logger: log, withinStoredBytes: (_user, _bytes, work) => work() };
    const doors = await openDesk(agent, reach, (channels) => startChannels(channels, server));
    function close() {
      isClosing = true;
      void start(place);
      void agent.close({ drainMs: pick([0, 100, 5000]) });
    }
    nodes[place] = { kill, close, send: (door, ...args) => Promise.race([died, doors[door](...args)]) };
    isUp = true;
  }

  network.set("outside.test", async (request) => {
    if (random() < slowRate) await sleep(random() * 100);
    return !calm && random() < faultRate * 5 ? { status: 503, json: {} } : outside.handle("http", request);
  });
  outside.auditor = (await cluster.start({ worker: false, storeCalls: [], credentials: { key: KEY } })).agent;
  await Promise.all([start(0), start(1)]);
  const people = createPeople(cluster, outside, { scripts, send: (...request) => pick(nodes).send(...request) });
  const leavesAt = Math.floor(ACTIONS * (0.5 + random() * 0.7));

  for (let done = 0; done < ACTIONS; done++) {
    people.act();
    if (done === leavesAt) people.leave();
    if (random() < 0.02) pick(nodes).kill();
    if (random() < 0.02) pick(nodes).close();
    await Promise.all(realWork);
    await vi.advanceTimersByTimeAsync(pick([0, 5, 50, 200, 400]));
  }
  calm = true;
  const run = { store, outside, people, killed };
  await settled(comeToRest(run), "Coming to rest");
  // A node that was paused may still act.
  await vi.advanceTimersByTimeAsync(3 * LEASE_MS);
  await settled(comeToRest(run), "Coming to rest");
  return { ...run, sessions: await settled(expectPromisesKept(run)) };
}

// First, because each `import()` takes real time on its first use, which would change the run of a seed.
test("the seeds reach every feature", async () => {
  const unseen = new Set([
    ...['"type":"rewound"', '"compaction":', '"kind":"sleep"', '"turnId":"followup_', '"name":"run_code"'],
    ...['"kind":"uncertain"', '"kind":"crm"', '"kind":"refund"', '"kind":"refund_later"', '"label":"helper"'],
    ...["Approved.", "quota is used up", '"erased":["', '"killed":["'],
  ]);
  for (let seed = 1; seed <= 50 && unseen.size; seed++) {
    const { sessions, outside, people, killed } = await simulate(seed, { scripts: unseen.has('"name":"run_code"') });
    const { writes, shown } = outside;
    const seen = JSON.stringify({ sessions, writes, shown, erased: people.erased, killed: [...killed] });
    for (const sign of unseen) if (seen.includes(sign)) unseen.delete(sign);
  }
  expect([...unseen]).toEqual([]);
});

test.each(SEEDS)("seed %i: every promise holds with all features at once", async (seed) => {
  await simulate(seed, { scripts: seed % 100 === 0 });
});

test("a seed gives the same run each time", async () => {
  const [first, second] = [await simulate(FIRST + 1), await simulate(FIRST + 1)];
  expect(second.people.orders).toEqual(first.people.orders);
  expect(second.outside.writes).toEqual(first.outside.writes);
});
