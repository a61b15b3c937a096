// CPU for one step of a long turn with 2 KB tool results, against the hand-written loop.
import assert from "node:assert/strict";
import { join } from "node:path";
import { createReActAgent } from "belay-harness";
import { baselineTurn, cpuMs, lookup, medians, scratchFolder, startMock } from "../kit/index.mjs";

const STEPS_A_SAMPLE = 300;

async function measure(mock, steps, warmUps) {
  const model = mock.model({ steps });
  const turns = STEPS_A_SAMPLE / steps;
  const open = (store) => createReActAgent({ model, tools: [lookup], maxIters: steps + 1, store });
  const [memory, sqlite] = [await open("memory"), await open(join(scratchFolder(), "belay.db"))];
  const perStep = (turn) => async () => {
    const ms = await cpuMs(async () => {
      for (let done = 0; done < turns; done++) await turn();
    });
    assert.equal((await mock.stats()).requests, turns * (steps + 1));
    return ms / STEPS_A_SAMPLE;
  };
  const contenders = {
    baseline: perStep(() => baselineTurn(model, [{ role: "user", content: "Go." }], { tools: [lookup] })),
    memory: perStep(() => memory.call("Go.")),
    sqlite: perStep(() => sqlite.call("Go.")),
  };
  const ms = await medians(contenders, { warmUps });
  await Promise.all([memory.close(), sqlite.close()]);
  const row = (where, own, atMost) => ({
    name: `CPU per step, ${steps} steps, ${where}`,
    value: own / ms.baseline,
    unit: "× baseline",
    atMost,
    detail: `${own.toFixed(2)} ms against ${ms.baseline.toFixed(2)} ms`,
  });
  return [row("in memory", ms.memory, 0.6), row("on SQLite", ms.sqlite, 1)];
}

export default async function () {
  const mock = await startMock();
  // The first warms the code up for both.
  const rows = [...(await measure(mock, 50, 4)), ...(await measure(mock, 300, 0))];
  mock.close();
  return rows;
}
