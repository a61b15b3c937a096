// Opening a session and searching must not grow with the length of the past.
import assert from "node:assert/strict";
import { join } from "node:path";
import { createHarnessAgent } from "belay-harness";
import { medians, scratchFolder, wallMs } from "../kit/index.mjs";

const STEPS_A_TURN = 50;
const ana = { userId: "ana", sessionId: "s1" };
const answering = (reply) => ({ id: "bench", generate: async () => reply() });
const ok = answering(() => ({ text: "ok" }));
const home = () => ({ store: join(scratchFolder(), "belay.db"), workspace: scratchFolder(), memory: false });
const ratio = (name, large, small, atMost) => ({
  name,
  value: large / small,
  unit: "×",
  atMost,
  detail: `${large.toFixed(2)} ms against ${small.toFixed(2)} ms`,
});

async function compactedSession(steps) {
  const options = home();
  let step = 0;
  const model = answering(() =>
    ++step % STEPS_A_TURN
      ? { text: "", toolCalls: [{ name: "look", arguments: `{"step":${step}}` }] }
      : { text: "Done." },
  );
  const run = (args) => `${args.step}: ${"The vessel waits at the berth. ".repeat(10)}`;
  const tools = [{ name: "look", description: "Look.", input: { type: "object" }, effect: "read", run }];
  const agent = await createHarnessAgent({ ...options, model, tools, compaction: { model: ok } });
  while (step < steps) await agent.call("Go.", ana);
  await agent.session(ana).compact();
  await agent.close();
  return options;
}

async function opening() {
  // A new agent each time, so that nothing of the session is in memory.
  const open = (options) => async () => {
    const agent = await createHarnessAgent({ ...options, model: ok });
    const ms = await wallMs(async () => assert.ok((await agent.session(ana).state()).messages.length > 10));
    await agent.close();
    return ms;
  };
  const [small, large] = [await compactedSession(100), await compactedSession(10_000)];
  const ms = await medians({ small: open(small), large: open(large) }, { rounds: 21 });
  return ratio("Opening a compacted session, 10,000 steps against 100", ms.large, ms.small, 2);
}

const PORTS = ["上海", "宁波", "青岛", "Rotterdam", "Hamburg", "Santos", "Busan"];
const QUERIES = ["上海", "reefer Hamburg", "B7001", "宁波 B42", "nowhere"];

async function archive(messages) {
  const agent = await createHarnessAgent({ ...home(), model: ok });
  const message = (n) => ({
    role: n % 2 ? "assistant" : "user",
    content: `Booking B${n} of a ${n % 5 ? "dry" : "reefer"} container 从${PORTS[n % PORTS.length]}出发, week ${n % 52}.`,
  });
  for (let from = 0; from < messages; from += 4) {
    const batch = [0, 1, 2, 3].map((n) => message(from + n));
    await agent.observe(batch, { userId: "ana", sessionId: `s${Math.floor(from / 200)}` });
  }
  // The first search builds the index.
  const indexMs = await wallMs(async () => assert.equal((await agent.search("B7001", { userId: "ana" })).length, 1));
  const search = () =>
    wallMs(async () => {
      for (const query of QUERIES) await agent.search(query, { userId: "ana", limit: 20 });
    });
  return { agent, search, indexMs };
}

async function searching() {
  const [small, large] = [await archive(10_000), await archive(100_000)];
  const ms = await medians({ small: small.search, large: large.search }, { rounds: 21 });
  await Promise.all([small.agent.close(), large.agent.close()]);
  return [
    ratio("Five searches, 100,000 messages against 10,000", ms.large, ms.small, 3),
    ratio("The first search, which indexes them", large.indexMs, small.indexMs),
  ];
}

export default async function () {
  return [await opening(), ...(await searching())];
}
