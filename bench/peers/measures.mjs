import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { clock } from "../kit/index.mjs";
import { withContender } from "./contender.mjs";
import { newHome } from "./home.mjs";
import { installedBytes } from "./installed.mjs";
import { isBelay, isPeer, LINEUP } from "./lineup.mjs";
import { startServer } from "./server.mjs";
import { recovery, trials } from "./trials/trials.mjs";

const MB = 1e6;

/**
 * The mean CPU of up to `most` turns: at least one, and no more once `seconds` have passed. A median would leave out
 * the turns that pay for a full garbage collection or a checkpoint of the write-ahead log.
 */
async function cpuPerTurn(play, { most, seconds }) {
  const until = clock() + seconds * 1000;
  let [turns, cpuMs] = [0, 0];
  do {
    cpuMs += (await play(1)).cpuMs;
    turns++;
  } while (turns < most && clock() < until);
  return cpuMs / turns;
}

/** The same, in a process that has warmed up on the same work. */
async function warmCpuPerTurn(play, { warmUp, timed }) {
  await cpuPerTurn(play, warmUp);
  return cpuPerTurn(play, timed);
}

async function firstRequestTokens(contender, mock) {
  const folders = newHome();
  await withContender({ contender, mock, plan: {}, folders }, (play) => play(1));
  const { messages, tools } = await mock.lastRequest();
  const texts = messages.flatMap(({ content }) => (Array.isArray(content) ? content.map(({ text }) => text) : content));
  const specs = tools.map((tool) => JSON.stringify(tool.function));
  return [...texts, ...specs].reduce((sum, text) => sum + countTokens(text), 0);
}

let baselineTokens;

async function prompt({ contender, mock }) {
  const baseline = LINEUP.find(({ id }) => id === "baseline");
  baselineTokens ??= await firstRequestTokens(baseline, mock);
  return { tokens: (await firstRequestTokens(contender, mock)) - baselineTokens };
}

const steps = ({ contender, mock, sizes }) =>
  withContender({ contender, mock, plan: { steps: sizes.shortTurn } }, async (play) => ({
    shortTurn: (await warmCpuPerTurn(play, contender.served ? sizes.served : sizes)) / (sizes.shortTurn + 1),
  }));

const long = ({ contender, mock, sizes }) =>
  withContender({ contender, mock, plan: { steps: sizes.shortTurn } }, async (play, replan) => {
    await cpuPerTurn(play, sizes.brief);
    await replan({ steps: sizes.longTurn });
    return { longTurn: (await cpuPerTurn(play, sizes.brief)) / (sizes.longTurn + 1) };
  });

function workflow({ contender, mock, sizes }) {
  const plan = { steps: 1, tool: "count", args: { steps: sizes.workflowSteps } };
  return withContender({ contender, mock, plan, app: "durable" }, async (play, replan) => {
    const withDefaults = await warmCpuPerTurn(play, sizes);
    await replan({ args: { ...plan.args, effect: "read" } });
    // eve has one kind of step.
    const withReads = isBelay(contender) ? await warmCpuPerTurn(play, sizes) : withDefaults;
    await replan({ args: { steps: 0 } });
    const withNone = await cpuPerTurn(play, sizes.brief);
    const perStep = (cpuMs) => (cpuMs - withNone) / sizes.workflowSteps;
    return { workflowStep: perStep(withDefaults), workflowRead: perStep(withReads) };
  });
}

/** Moves the write-ahead log into the database. Whether a store's own close does that can depend on timing. */
async function checkpoint(path) {
  const { DatabaseSync } = await import("node:sqlite");
  const database = new DatabaseSync(path);
  const { busy } = database.prepare("PRAGMA wal_checkpoint(TRUNCATE)").get();
  database.close();
  assert.equal(busy, 0, "the database is still in use");
}

async function disk({ contender, mock, sizes }) {
  const folders = newHome();
  const plan = { steps: sizes.shortTurn };
  const { answers } = await withContender({ contender, mock, plan, folders }, (play) => play(1));
  const files = () =>
    readdirSync(folders.data, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name));
  for (const path of files().filter((each) => each.endsWith(".db"))) await checkpoint(path);
  const stored = Buffer.concat(files().map((path) => readFileSync(path)));
  if (contender.served) {
    // eve's files do not hold plain text, so a new server reads the turn back.
    const server = await startServer({ contender, model: mock.model(plan), folders });
    await server.whileAlive(server.read(answers[0].session)).finally(server.stop);
    assert.equal((await mock.stats()).requests, 0, "the turn was not on disk, and ran again");
  } else {
    assert.ok(stored.includes(`bench-step-${sizes.shortTurn}`), "the last step is not on disk");
  }
  return { diskKb: stored.length / 1000 };
}

const deltas = ({ contender, mock, sizes }) =>
  withContender({ contender, mock, plan: { deltas: sizes.deltas } }, async (play) => {
    const cpuMs = await warmCpuPerTurn(play, { warmUp: sizes.brief, timed: sizes.brief });
    return { deltas: (sizes.deltas / cpuMs) * 1000 };
  });

const crowd = ({ contender, mock, sizes }) =>
  withContender({ contender, mock, plan: { steps: 3, deltas: 20, delayMs: 100 } }, async (play) => {
    await play(2, { together: true });
    const { cpuMs, peakBytes } = await play(sizes.sessions, { together: true });
    return { crowdCpu: cpuMs / 1000, crowdMb: peakBytes / MB };
  });

async function start({ contender, mock }) {
  // A first run makes the database. An older one could have background work due, such as memory extraction.
  const folders = newHome();
  await withContender({ contender, mock, plan: {}, folders }, (play) => play(1));
  const { firstAt, startedAt } = await withContender({ contender, mock, plan: {}, folders }, (play) => play(1));
  return { startMs: firstAt - startedAt };
}

const size = ({ contender }) => ({ installedMb: installedBytes(contender) / MB });

const isLibrary = ({ served }) => !served;
const claimsDurability = (contender) => contender.served || (contender.durable && isPeer(contender));

/** `take` gives one sample of some of a contender's figures. `suits` says which contenders have them, if not all. */
export const MEASURES = {
  size: { take: size },
  prompt: { take: prompt },
  start: { take: start },
  steps: { take: steps },
  workflow: { take: workflow, suits: ({ served }) => served },
  disk: { take: disk, suits: ({ durable }) => durable },
  deltas: { take: deltas },
  long: { take: long, suits: isLibrary },
  crowd: { take: crowd, suits: isLibrary },
  recovery: { take: recovery, suits: claimsDurability },
  trials: { take: trials, suits: claimsDurability },
};

export const FULL = {
  shortTurn: 50,
  longTurn: 300,
  workflowSteps: 100,
  deltas: 5000,
  sessions: 200,
  warmUp: { most: 20, seconds: 5 },
  timed: { most: 10, seconds: 1.5 },
  brief: { most: 15, seconds: 1 },
  // One of eve's turns takes seconds, and it needs about five to warm up.
  served: { warmUp: { most: 20, seconds: 9 }, timed: { most: 10, seconds: 3 } },
};

const ONE_TURN = { most: 1, seconds: 0 };

/** Enough to see that every contender works. */
export const SMALL = {
  shortTurn: 10,
  longTurn: 20,
  workflowSteps: 50,
  deltas: 500,
  sessions: 10,
  warmUp: ONE_TURN,
  timed: ONE_TURN,
  brief: ONE_TURN,
  served: { warmUp: ONE_TURN, timed: ONE_TURN },
};
