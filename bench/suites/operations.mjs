// What usage records, quotas and `redact` add to a step, and how a month's usage query grows with the number of calls.
import assert from "node:assert/strict";
import { join } from "node:path";
import { createReActAgent } from "belay-harness";
import { redact } from "belay-harness/plugins";
import { cpuMs, lookup, medians, scratchFolder, startMock, wallMs } from "../kit/index.mjs";

const STEPS = 50;
const TURNS_A_SAMPLE = 4;
const MONTH = { from: Date.UTC(2026, 8), to: Date.UTC(2026, 9) };
const BATCH = 10_000;

/** An agent on a new SQLite store, and that store as plugins get it. */
async function openAgent(options) {
  let store;
  function start(host) {
    store = host.store;
  }
  const plugins = [{ name: "bench", start }];
  const agent = await createReActAgent({ store: join(scratchFolder(), "belay.db"), plugins, ...options });
  return { agent, store };
}

async function stepCost() {
  const mock = await startMock();
  const options = { model: mock.model({ steps: STEPS }), tools: [lookup], maxIters: STEPS + 1 };
  const [first, second] = [
    await openAgent({ ...options, worker: false }),
    await openAgent({ ...options, worker: false }),
  ];
  const withoutRecords = (lease, commit) => first.store.commit(lease, { ...commit, calls: undefined });
  const plain = await createReActAgent({ ...options, store: { ...first.store, commit: withoutRecords } });
  const quota = { user: { per: "day", tokens: 1e15 }, tenant: { per: "month", costUsd: 1e9 } };
  const full = await createReActAgent({ ...options, store: { ...second.store }, quota, middleware: [redact()] });

  const perStep = (agent) => async () => {
    const ms = await cpuMs(async () => {
      for (let turn = 0; turn < TURNS_A_SAMPLE; turn++)
        await agent.call("Go.", { userId: "ana", auth: { tenant: "acme" } });
    });
    assert.equal((await mock.stats()).requests, TURNS_A_SAMPLE * (STEPS + 1));
    return ms / (TURNS_A_SAMPLE * STEPS);
  };
  const ms = await medians({ plain: perStep(plain), full: perStep(full) }, { warmUps: 4, rounds: 11 });
  assert.deepEqual([(await plain.usage()).length, (await full.usage()).length], [0, 1]);
  for (const agent of [plain, full, first.agent, second.agent]) await agent.close();
  mock.close();
  return {
    name: "CPU per step with usage records, both quotas and redact, on SQLite",
    value: ms.full / ms.plain,
    unit: "× without",
    atMost: 1.15,
    detail: `${ms.full.toFixed(2)} ms against ${ms.plain.toFixed(2)} ms`,
  };
}

/** A month of calls by 20 tenants on two models, with a user for every hundred calls. */
async function withCalls(count) {
  const { agent, store } = await openAgent({ model: "fake:fake", worker: false });
  const usage = { inputTokens: 900, outputTokens: 80, cachedTokens: 600, reasoningTokens: 0, costUsd: 0.001 };
  function callAt(n) {
    const user = n % (count / 100);
    const at = MONTH.from + Math.floor((n / count) * (MONTH.to - MONTH.from));
    return { id: String(n), at, userId: `u${user}`, tenant: `t${user % 20}`, model: n % 7 ? "main" : "small", usage };
  }
  for (let done = 0; done < count; done += BATCH) {
    const calls = Array.from({ length: BATCH }, (_, n) => callAt(done + n));
    await store.usage.add(agent.name, calls);
  }
  async function query() {
    const rows = await agent.usage({ ...MONTH, by: ["tenant", "day"] });
    assert.deepEqual([rows.length, rows.reduce((sum, { calls }) => sum + calls, 0)], [600, count]);
  }
  return { agent, time: () => wallMs(query) };
}

async function queryGrowth() {
  const [small, large] = [await withCalls(100_000), await withCalls(1_000_000)];
  const ms = await medians({ small: small.time, large: large.time });
  await Promise.all([small.agent.close(), large.agent.close()]);
  return {
    name: "A month's usage by tenant and day, over 1,000,000 calls, on SQLite",
    value: ms.large / ms.small,
    unit: "× 100,000 calls",
    atMost: 3,
    detail: `${ms.large.toFixed(1)} ms against ${ms.small.toFixed(1)} ms`,
  };
}

export default async function () {
  return [await stepCost(), await queryGrowth()];
}
