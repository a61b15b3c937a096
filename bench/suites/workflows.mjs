// What a step costs in a long workflow against a short one, and what sleeping workflows cost a worker. On SQLite.
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createReActAgent, defineWorkflow } from "belay-harness";
import { cpuMs, liveBytes, medians, scratchFolder } from "../kit/index.mjs";

const SLEEPERS = 100_000;
/** These fill the caches, so that the rest show only what grows with each sleeper. */
const FIRST_SLEEPERS = 2000;
const BATCH = 500;
const IDLE_MS = 3000;
const YEAR_MS = 365 * 86_400_000;

const workflow = (name, run) => defineWorkflow({ name, description: name, input: { type: "object" }, run });
const model = { id: "unused", generate: () => assert.fail("A run calls no model.") };
const open = (tool) => createReActAgent({ model, tools: [tool], store: join(scratchFolder(), "belay.db") });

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
  const agent = await open(workflow("nap", (_, flow) => flow.sleep(YEAR_MS)));
  let asleep = 0;
  agent.subscribe(({ type }) => {
    if (type === "step") asleep++;
  });
  const start = (n) => agent.session({ userId: `user-${n % 50}`, sessionId: `s${n}` }).run("nap");

  async function runUpTo(count) {
    while (asleep < count) {
      const target = asleep + BATCH;
      await Promise.all(Array.from({ length: BATCH }, (_, index) => start(target - BATCH + index)));
      while (asleep < target) await sleep(2);
    }
  }

  async function measure() {
    await sleep(500);
    const bytes = await liveBytes();
    await sleep(500);
    return { bytes, cpuShare: (await cpuMs(() => sleep(IDLE_MS))) / IDLE_MS };
  }

  await runUpTo(FIRST_SLEEPERS);
  const few = await measure();
  const startMs = await cpuMs(() => runUpTo(SLEEPERS));
  const many = await measure();
  await agent.close();
  const megabytes = ({ bytes }) => `${(bytes / 1e6).toFixed(1)} MB`;
  const percent = ({ cpuShare }) => `${(cpuShare * 100).toFixed(2)}%`;
  return [
    {
      name: "heap, 100,000 sleeping workflows",
      value: many.bytes / few.bytes,
      unit: "× for 2,000",
      atMost: 1.1,
      detail: `${megabytes(many)} against ${megabytes(few)}; each was started in this worker, for ${(startMs / (SLEEPERS - FIRST_SLEEPERS)).toFixed(2)} ms of CPU`,
    },
    {
      name: "idle CPU, 100,000 sleeping workflows",
      value: (many.cpuShare - few.cpuShare) * 100,
      unit: "% of a core more than for 2,000",
      atMost: 0.5,
      detail: `${percent(many)} against ${percent(few)}`,
    },
  ];
}

export default async function () {
  return [await stepRow(), ...(await sleeperRows())];
}
