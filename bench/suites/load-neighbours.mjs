// A quiet user's time to first token, alone and beside each of four bad neighbours, in a server with a 256 MB heap.
import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { lookup, percentile, startMock } from "../kit/index.mjs";
import { startService, startUsers } from "../kit/service.mjs";

const STEPS = 20_000;
const SAMPLES = 100;
/** Sampling ends early when the server is slow, so that a miss is reported in about the same time as a pass. */
const MAX_SAMPLING_MS = 12_000;
/** How long the model takes before its first token. It is far quicker than a hosted one. */
const MODEL_MS = 20;
const NEIGHBOURS = {
  bodies: "a stream of oversized bodies",
  readers: "eight readers of a 20,000-step session",
  stuck: "200 stuck readers",
  flood: "a flood of turns",
};

/** Stores a session of `STEPS` steps, by repeating the commits of a short turn. */
async function importLongSession(agent, mock) {
  const stepsPerTurn = 10;
  await mock.replan({ steps: stepsPerTurn, delayMs: 0 });
  const { sessionId, turnId } = await agent.call("Go.", { userId: "seed" });
  await mock.replan({});
  const exported = [];
  for await (const line of agent.session({ userId: "seed", sessionId }).export()) exported.push(line);
  const [header, ...entries] = exported;
  const turns = STEPS / stepsPerTurn;
  function* lines() {
    yield JSON.stringify({ ...JSON.parse(header), entries: turns * entries.length });
    let seq = 0;
    for (let turn = 0; turn < turns; turn++) {
      for (const entry of entries) {
        yield JSON.stringify({ ...JSON.parse(entry.replaceAll(turnId, `turn_${turn}`)), seq: ++seq });
      }
    }
  }
  await agent.import(lines(), { userId: "neighbour", sessionId: "long" });
}

/** The returned function gives the most CPU, in milliseconds, that passed between two turns of the event loop. */
function watchStalls() {
  let last = { cpu: process.cpuUsage(), at: performance.now() };
  let longest = 0;
  const timer = setInterval(() => {
    const { user, system } = process.cpuUsage(last.cpu);
    // The CPU is that of all threads, so it can exceed the time that passed.
    longest = Math.max(longest, Math.min((user + system) / 1000, performance.now() - last.at));
    last = { cpu: process.cpuUsage(), at: performance.now() };
  }, 1);
  return () => {
    clearInterval(timer);
    return longest;
  };
}

export default async function () {
  const mock = await startMock();
  const users = startUsers();
  const { agent, target, close } = await startService({ model: mock.model({ delayMs: MODEL_MS }), tools: [lookup] });
  await importLongSession(agent, mock);

  async function firstTokenP95() {
    const samples = [];
    const endAt = performance.now() + MAX_SAMPLING_MS;
    while (samples.length < SAMPLES && performance.now() < endAt) {
      samples.push(await users.run("sessionApi", { target, sessionId: randomUUID() }));
    }
    return percentile(samples, 0.95);
  }

  await firstTokenP95();
  const alone = await firstTokenP95();
  const rows = [];
  for (const [name, label] of Object.entries(NEIGHBOURS)) {
    const longestStall = watchStalls();
    const settings = JSON.stringify({ name, ...target });
    const neighbour = fork(new URL("../kit/neighbours.mjs", import.meta.url), [settings], { execArgv: [] });
    neighbour.on("exit", () => neighbour.killed || process.exit(1));
    await once(neighbour, "message");
    const beside = await firstTokenP95();
    const detail = `${beside.toFixed(0)} ms against ${alone.toFixed(0)} ms, with a model that takes ${MODEL_MS} ms`;
    rows.push(
      { name: `p95 first token beside ${label}`, value: beside / alone, unit: "× alone", atMost: 3, detail },
      { name: `longest stall beside ${label}`, value: longestStall(), unit: "ms of CPU", atMost: 100 },
    );
    neighbour.kill();
    await sleep(1000);
  }
  users.close();
  await close();
  mock.close();
  return rows;
}
