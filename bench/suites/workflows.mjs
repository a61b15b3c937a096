// What a step costs in a long workflow against a short one, and what sleeping workflows cost a worker. On SQLite.
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createReActAgent, defineWorkflow } from "belay-harness";
import { cpuMs, liveBytes, medians, scratchFolder } from "../kit/index.mjs";

const SLEEPERS = 100_000;
/** These fill the caches, so that the rest show only what grows with each sleeper. */
const FIRST_SLEEPERS = 2000;
/** Running all of them would take minutes. Past this many, a sleeper is a copy of the first one's log and wake-up time. */
const SLEEPERS_RUN = 3000;
const BATCH = 500;
const IDLE_MS = 3000;
const YEAR_MS = 365 * 86_400_000;
const HOW = `${SLEEPERS_RUN.toLocaleString("en")} ran in this worker; the others are copies of one's log and timer, put in its store`;

const workflow = (name, run) => defineWorkflow({ name, description: name, input: { type: "object" }, run });
const model = { id: "unused", generate: () => assert.fail("A run calls no model.") };
const open = (tool, plugins) =>
  createReActAgent({ model, tools: [tool], plugins, store: join(scratchFolder(), "belay.db") });

async function stepRow() {
  const agent = await open(
    workflow("count", async ({ steps }, flow) => {
      let sum = 0;
      for (let done = 0; done < steps; done++) sum += await flow.step("one", () => 1, { effect: "read" });
      return sum;
    }),
  );
  const perStep = (steps) => async () => {
    const session = agent.session({});
    const ms = await cpuMs(async () => {
      const { turnId } = await session.run("count", { steps });
      assert.equal((await session.wait(turnId)).output, steps);
    });
    return ms / steps;
  };
  await perStep(3000)();
  const { short, long } = await medians({ short: perStep(1000), long: perStep(10_000) }, { rounds: 2, warmUps: 0 });
  await agent.close();
  const detail = `${long.toFixed(3)} ms against ${short.toFixed(3)} ms`;
  return { name: "CPU per step, 10,000 steps", value: long / short, unit: "× for 1,000", atMost: 1.5, detail };
}

async function sleeperRows() {
  let store;
  const storeReader = {
    name: "store-reader",
    start(host) {
      store = host.store;
    },
  };
  const agent = await open(
    workflow("nap", (_, flow) => flow.sleep(YEAR_MS)),
    [storeReader],
  );
  const keyOf = (n) => ({ agent: agent.name, userId: `user-${n % 50}`, sessionId: `s${n}` });
  let asleep = 0;
  agent.subscribe(({ type }) => {
    if (type === "step") asleep++;
  });
  const nextBatch = () => Array.from({ length: BATCH }, (_, index) => keyOf(asleep + index));

  async function runUpTo(count) {
    while (asleep < count) {
      const target = asleep + BATCH;
      await Promise.all(nextBatch().map(({ userId, sessionId }) => agent.session({ userId, sessionId }).run("nap")));
      while (asleep < target) await sleep(2);
    }
  }

  async function copyUpTo(count) {
    const entries = await store.read(keyOf(0), { after: 0, limit: 100 });
    const { title, state, pending } = await store.get(keyOf(0));
    assert.equal(state, "running");
    async function copyTo(key) {
      assert.ok(await store.create(key, { entries, summary: { title, state, pending } }));
      await store.deliver({ key, items: [], wakeInMs: YEAR_MS });
    }
    for (; asleep < count; asleep += BATCH) await Promise.all(nextBatch().map(copyTo));
  }

  async function measure() {
    await sleep(500);
    const bytes = await liveBytes();
    await sleep(500);
    return { bytes, cpuShare: (await cpuMs(() => sleep(IDLE_MS))) / IDLE_MS };
  }

  await runUpTo(FIRST_SLEEPERS);
  const few = await measure();
  await runUpTo(SLEEPERS_RUN);
  await copyUpTo(SLEEPERS);
  const many = await measure();
  await agent.close();
  const megabytes = ({ bytes }) => `${(bytes / 1e6).toFixed(1)} MB`;
  const percent = ({ cpuShare }) => `${(cpuShare * 100).toFixed(2)}%`;
  return [
    {
      name: "heap, 100,000 sleeping workflows in the store",
      value: many.bytes / few.bytes,
      unit: "× for 2,000",
      atMost: 1.1,
      detail: `${megabytes(many)} against ${megabytes(few)}; ${HOW}`,
    },
    {
      name: "idle CPU, 100,000 sleeping workflows in the store",
      value: (many.cpuShare - few.cpuShare) * 100,
      unit: "% of a core more than for 2,000",
      atMost: 0.5,
      detail: `${percent(many)} against ${percent(few)}; ${HOW}`,
    },
  ];
}

export default async function () {
  return [await stepRow(), ...(await sleeperRows())];
}
