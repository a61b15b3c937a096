// What it costs on SQLite to rewind the last turn of a long session, beside that of a short one.
import assert from "node:assert/strict";
import { join } from "node:path";
import { createReActAgent } from "belay-harness";
import { lookup, median, scratchFolder, wallMs } from "../kit/index.mjs";

const ROUNDS = { warmUps: 3, timed: 15 };
const STEPS_PER_TURN = 100;

let callsLeft = 0;
const calling = { text: "", toolCalls: [{ name: "lookup", arguments: '{"query":"voyage"}' }] };
const model = { id: "bench", generate: async () => (callsLeft-- > 0 ? calling : { text: "Done." }) };

function turn(agent, sessionId, steps) {
  callsLeft = steps - 1;
  return agent.call("Go.", { sessionId });
}

export default async function () {
  const store = join(scratchFolder(), "belay.db");
  const agent = await createReActAgent({
    model,
    tools: [{ ...lookup, run: () => "Friday." }],
    maxIters: STEPS_PER_TURN,
    store,
  });
  const [short, long] = [100, 10_000].map((steps) => ({ steps, sessionId: `s${steps}`, samples: [] }));
  for (const { steps, sessionId } of [short, long]) {
    for (let done = 0; done < steps; done += STEPS_PER_TURN) await turn(agent, sessionId, STEPS_PER_TURN);
  }
  for (let round = 0; round < ROUNDS.warmUps + ROUNDS.timed; round++) {
    for (const { sessionId, samples } of [short, long]) {
      const { turnId } = await turn(agent, sessionId, 2);
      const ms = await wallMs(() => agent.session({ sessionId }).rewind({ beforeTurn: turnId }));
      if (round >= ROUNDS.warmUps) samples.push(ms);
    }
  }
  assert.equal((await agent.session({ sessionId: long.sessionId }).transcript()).length, 2 * long.steps);
  await agent.close();
  const [shortMs, longMs] = [median(short.samples), median(long.samples)];
  return [
    {
      name: "Rewind of one turn, 10,000 steps against 100",
      value: longMs / shortMs,
      unit: "×",
      atMost: 2,
      detail: `${longMs.toFixed(1)} ms against ${shortMs.toFixed(1)} ms; the next turn builds its context from the log`,
    },
  ];
}
