// How late a scheduled turn reaches the model, on SQLite, in a worker other than the agent that stored it.
import { join } from "node:path";
import { createReActAgent } from "belay-harness";
import { median, scratchFolder } from "../kit/index.mjs";

const TIMERS = 40;
const FIRST_IN_MS = 1500;
/** It shares no factor with the time between polls, so the timers fall all over that interval. */
const APART_MS = 47;

export default async function () {
  const lateMs = [];
  const model = {
    id: "bench",
    async generate({ messages }) {
      lateMs.push(Date.now() - Number(messages.at(-1).content));
      return { text: "ok" };
    },
  };
  const store = join(scratchFolder(), "belay.db");
  const worker = await createReActAgent({ model, store });
  const submitter = await createReActAgent({ model, store, worker: false });
  try {
    const first = Date.now() + FIRST_IN_MS;
    const turns = [];
    for (let index = 0; index < TIMERS; index++) {
      const [at, sessionId] = [first + index * APART_MS, `s${index}`];
      turns.push({ sessionId, ...(await submitter.session({ sessionId }).submit(String(at), { at })) });
    }
    for (const { sessionId, turnId } of turns) await worker.session({ sessionId }).wait(turnId);
  } finally {
    await submitter.close();
    await worker.close();
  }
  return [
    {
      name: "A timer's time to its model request, median",
      value: median(lateMs),
      unit: "ms",
      atMost: 100,
      detail: `${TIMERS} timers, from ${Math.min(...lateMs)} to ${Math.max(...lateMs)} ms late`,
    },
  ];
}
