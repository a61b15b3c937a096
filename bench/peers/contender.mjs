import assert from "node:assert/strict";
import { wordsOf } from "../kit/words.mjs";
import { newHome } from "./home.mjs";
import { startLibrary } from "./library.mjs";
import { startServer } from "./server.mjs";
import { lookup } from "./work.mjs";

/** Throws unless the caller got every answer whole, and the model every request and every result. */
async function checkWork(mock, { steps = 0, deltas = 1, tool, args }, { answers, requests }) {
  const whole = `${wordsOf(deltas - 1).join("")}bench-step-0`;
  for (const { text } of answers) assert.ok(text === whole, `the caller got another answer: ${text.slice(0, 200)}`);
  assert.equal(requests, answers.length * (steps + 1), "the model was not called once a step");
  const results = (await mock.lastRequest()).messages.filter(({ role }) => role === "tool");
  assert.equal(results.length, steps, "the last request does not hold every tool result");
  for (const [index, { content }] of results.entries()) {
    const expected = tool === "count" ? `Counted ${args.steps}.` : lookup.run({ query: `bench-step-${index + 1}` });
    assert.ok(content === expected, `a tool result was changed: ${content}`);
  }
}

/** Starts `contender` against a model that follows `plan`, for as long as `use(play, replan)` takes. */
export async function withContender({ contender, mock, plan, app, folders = newHome() }, use) {
  await mock.stats();
  await mock.replan({});
  const start = contender.served ? startServer : startLibrary;
  const running = await start({ contender, model: mock.model(plan), app, folders });
  let expected = plan;

  async function replan(changes) {
    expected = { ...plan, ...changes };
    await mock.replan(changes);
  }

  async function play(turns, { together = false } = {}) {
    const outcome = {
      ...(await running.play({ turns, together })),
      ...(await mock.stats()),
      startedAt: running.startedAt,
    };
    await checkWork(mock, expected, outcome);
    return outcome;
  }

  try {
    return await use(play, replan);
  } finally {
    await running.stop();
  }
}
