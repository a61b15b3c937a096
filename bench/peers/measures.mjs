import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { clock, median } from "../kit/index.mjs";
import { newHome, withContender } from "./contender.mjs";
import { installedBytes } from "./installed.mjs";
import { LINEUP } from "./lineup.mjs";

const MB = 1e6;

/** Up to `most` results of `sample`: at least one, and no more once `seconds` have passed. */
async function repeat({ most, seconds }, sample) {
  const until = clock() + seconds * 1000;
  const values = [];
  do values.push(await sample());
  while (values.length < most && clock() < until);
  return values;
}

/** The median of `sample` in a process that has warmed up on the same work. */
async function warmMedian(sample, { warmUp, timed }) {
  await repeat(warmUp, sample);
  return median(await repeat(timed, sample));
}

async function firstRequestTokens(contender, mock) {
  await withContender({ contender, mock, plan: {} }, (play) => play(1));
  const { messages, tools } = await mock.lastRequest();
  const texts = messages.flatMap(({ content }) => (Array.isArray(content) ? content.map(({ text }) => text) : content));
  const specs = tools.map((tool) => JSON.stringify(tool.function));
  return [...texts, ...specs].reduce((sum, text) => sum + countTokens(text), 0);
}

async function prompt({ contender, mock }) {
  const baseline = LINEUP.find(({ id }) => id === "baseline");
  return { tokens: (await firstRequestTokens(contender, mock)) - (await firstRequestTokens(baseline, mock)) };
}

const steps = ({ contender, mock, sizes }) =>
  withContender({ contender, mock, plan: { steps: sizes.shortTurn } }, async (play, replan) => {
    const perStep = async () => {
      const { cpuMs, requests } = await play(1);
      return cpuMs / requests;
    };
    const shortTurn = await warmMedian(perStep, sizes);
    await replan({ steps: sizes.longTurn });
    return { shortTurn, longTurn: median(await repeat(sizes.timed, perStep)) };
  });

async function disk({ contender, mock, sizes }) {
  if (!contender.durable) return {};
  const folders = newHome();
  await withContender({ contender, mock, plan: { steps: sizes.shortTurn }, folders }, (play) => play(1));
  const files = readdirSync(folders.data).map((name) => readFileSync(join(folders.data, name)));
  const stored = Buffer.concat(files);
  assert.ok(stored.includes(`bench-step-${sizes.shortTurn}`), "the last step is not on disk");
  return { diskKb: stored.length / 1000 };
}

const deltas = ({ contender, mock, sizes }) =>
  withContender({ contender, mock, plan: { deltas: sizes.deltas } }, async (play) => {
    const perSecond = async () => (sizes.deltas / (await play(1)).cpuMs) * 1000;
    return { deltas: await warmMedian(perSecond, sizes) };
  });

const crowd = ({ contender, mock, sizes }) =>
  withContender({ contender, mock, plan: { steps: 3, deltas: 20, delayMs: 100 } }, async (play) => {
    await play(2, { together: true });
    const { cpuMs, peakBytes } = await play(sizes.sessions, { together: true });
    return { crowdCpu: cpuMs / 1000, crowdMb: peakBytes / MB };
  });

async function start({ contender, mock, sizes }) {
  const folders = newHome();
  async function once() {
    const started = clock();
    return (await withContender({ contender, mock, plan: {}, folders }, (play) => play(1))).firstAt - started;
  }
  // The first start makes the database, and brings the files into the system's cache.
  await once();
  return { startMs: median(await repeat(sizes.timed, once)) };
}

const size = ({ contender }) => ({ installedMb: installedBytes(contender) / MB });

/** Each gives some of a contender's figures. */
export const MEASURES = { prompt, steps, disk, deltas, crowd, start, size };

export const FULL = {
  shortTurn: 50,
  longTurn: 300,
  deltas: 5000,
  sessions: 200,
  warmUp: { most: 10, seconds: 4 },
  timed: { most: 9, seconds: 2 },
};

/** Enough to see that every contender works. */
export const SMALL = {
  shortTurn: 10,
  longTurn: 20,
  deltas: 500,
  sessions: 10,
  warmUp: { most: 1, seconds: 0 },
  timed: { most: 1, seconds: 0 },
};
