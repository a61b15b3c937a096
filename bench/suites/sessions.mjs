// What durability costs on SQLite: disk for a long turn, heap for waits, and time from submit to the model.
import assert from "node:assert/strict";
import { closeSync, fsyncSync, openSync, readdirSync, statSync, writeSync } from "node:fs";
import { join } from "node:path";
import { createReActAgent } from "belay-harness";
import { clock, liveBytes, lookup, median, percentile, scratchFolder, startMock, wallMs } from "../kit/index.mjs";

const SUSPENDED = 10_000;
const AT_ONCE = 100;
const SUBMITS = { warmUps: 50, timed: 200 };

const inProcess = (reply) => ({ id: "bench", generate: async (request) => reply(request) });
const calling = (name, query) => ({ text: "", toolCalls: [{ name, arguments: JSON.stringify({ query }) }] });
const bytesIn = (folder) => readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);

async function disk(steps) {
  const folder = scratchFolder();
  let step = 0;
  const model = inProcess(() => (step++ < steps ? calling("lookup", `voyage ${step}`) : { text: "Done." }));
  const agent = await createReActAgent({
    model,
    tools: [lookup],
    maxIters: steps + 1,
    store: join(folder, "belay.db"),
  });
  const { sessionId } = await agent.call("Go.");
  const transcript = await agent.session({ sessionId }).transcript();
  assert.equal(transcript.length, 2 * steps + 2);
  const whileOpen = bytesIn(folder);
  await agent.close();
  const [stored, own] = [bytesIn(folder), Buffer.byteLength(JSON.stringify(transcript))];
  const kb = (bytes) => `${Math.round(bytes / 1024)} KB`;
  return {
    name: `Disk, ${steps} steps`,
    value: stored / own,
    unit: "× transcript",
    atMost: 2,
    detail: `${kb(stored)} for ${kb(own)}; ${kb(whileOpen)} with the write-ahead log, before close`,
  };
}

async function heap() {
  const agent = await createReActAgent({
    model: inProcess(() => calling("lookup", "voyage")),
    tools: [{ ...lookup, approval: true }],
    store: join(scratchFolder(), "belay.db"),
  });
  async function suspendOne() {
    const session = agent.session();
    assert.equal((await session.wait((await session.submit("Go.")).turnId)).status, "suspended");
  }
  async function suspend(count) {
    for (let done = 0; done < count; done += AT_ONCE) await Promise.all(Array.from({ length: AT_ONCE }, suspendOne));
  }
  // Compiled code and bounded caches reach their size first.
  await suspend(SUSPENDED / 5);
  const before = await liveBytes();
  await suspend(SUSPENDED);
  const grown = (await liveBytes()) - before;
  await agent.close();
  return {
    name: `Heap, ${SUSPENDED} suspended sessions`,
    value: grown / SUSPENDED,
    unit: "bytes each",
    // Less than keeping each session's key would take.
    atMost: 50,
    detail: `${Math.round(grown / 1024)} KB in all`,
  };
}

async function latency() {
  const mock = await startMock();
  const agent = await createReActAgent({ model: mock.model(), store: join(scratchFolder(), "belay.db") });
  const probe = openSync(join(scratchFolder(), "probe"), "w");
  const [samples, syncs] = [[], []];
  for (let round = 0; round < SUBMITS.warmUps + SUBMITS.timed; round++) {
    const session = agent.session();
    const began = clock();
    await session.wait((await session.submit("Go.")).turnId);
    const { firstAt } = await mock.stats();
    if (round < SUBMITS.warmUps) continue;
    samples.push(firstAt - began);
    writeSync(probe, "Go.");
    syncs.push(await wallMs(() => fsyncSync(probe)));
  }
  closeSync(probe);
  await agent.close();
  mock.close();
  return {
    name: "Submit to model request, median",
    value: median(samples),
    unit: "ms",
    atMost: 10,
    detail: `95th percentile ${percentile(samples, 0.95).toFixed(1)} ms; includes one sync, and a bare one takes ${median(syncs).toFixed(1)} ms`,
  };
}

export default async function () {
  // First, or freeing the long transcripts would hide what the waits add.
  return [await heap(), await disk(300), await disk(3000), await latency()];
}
