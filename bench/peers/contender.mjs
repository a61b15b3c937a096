import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../kit/index.mjs";
import { wordsOf } from "../kit/words.mjs";
import { lookup } from "./work.mjs";

const SILENT = {
  DO_NOT_TRACK: "1",
  LANGCHAIN_TRACING_V2: "false",
  LANGSMITH_TRACING: "false",
  MASTRA_AUTO_REFRESH_PROVIDERS: "false",
  MASTRA_OFFLINE: "true",
  MASTRA_TELEMETRY_DISABLED: "1",
  OPENAI_AGENTS_DISABLE_TRACING: "1",
};

const root = scratchFolder();
let homes = 0;

/** Empty folders for a contender's database and workspace. */
export function newHome() {
  const home = join(root, String(homes++));
  const folders = { home, data: join(home, "data"), workspace: join(home, "workspace") };
  for (const folder of Object.values(folders)) mkdirSync(folder, { recursive: true });
  return folders;
}

/** Throws unless the caller got every answer whole, and the model every request and every result. */
async function checkWork(mock, { steps = 0, deltas = 1 }, { answers, requests }) {
  const whole = `${wordsOf(deltas - 1).join("")}bench-step-0`;
  for (const { text } of answers) assert.ok(text === whole, `the caller got another answer: ${text.slice(0, 200)}`);
  assert.equal(requests, answers.length * (steps + 1), "the model was not called once a step");
  const results = (await mock.lastRequest()).messages.filter(({ role }) => role === "tool");
  assert.equal(results.length, steps, "the last request does not hold every tool result");
  for (const [index, { content }] of results.entries()) {
    assert.ok(content === lookup.run({ query: `bench-step-${index + 1}` }), `a tool result was changed: ${content}`);
  }
}

/** Starts `contender` against a model that follows `plan`, for as long as `use(play, replan)` takes. */
export async function withContender({ contender, mock, plan, folders = newHome() }, use) {
  const setup = {
    program: contender.program,
    model: mock.model(plan),
    database: contender.durable ? join(folders.data, "sessions.db") : undefined,
    workspace: contender.harness ? folders.workspace : undefined,
  };
  await mock.stats();
  await mock.replan({});
  // It gets none of the user's keys or settings.
  const env = { ...SILENT, PATH: process.env.PATH, HOME: folders.home, NODE_ENV: "production" };
  const child = fork(new URL("contender-process.mjs", import.meta.url), [JSON.stringify(setup)], {
    cwd: folders.home,
    env,
    execArgv: [],
    stdio: ["ignore", 2, 2, "ipc"],
  });
  const exited = once(child, "exit");
  let expected = plan;

  async function replan(changes) {
    expected = { ...plan, ...changes };
    await mock.replan(changes);
  }

  async function play(turns, { together = false } = {}) {
    child.send({ turns, together });
    const [cost] = await Promise.race([once(child, "message"), exited.then(() => [])]);
    assert.ok(cost, "its process ended; see the error above");
    const outcome = { ...cost, ...(await mock.stats()) };
    await checkWork(mock, expected, outcome);
    return outcome;
  }

  try {
    return await use(play, replan);
  } finally {
    if (child.connected) child.disconnect();
    await exited;
  }
}
