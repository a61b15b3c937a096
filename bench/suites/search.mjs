// A search must not grow with the index. With BENCH_STORE set to a postgres:// URL, it runs there and not on SQLite.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { createReActAgent } from "belay-harness";
import { medians, scratchFolder, wallMs } from "../kit/index.mjs";

const VOCABULARY = 20_000;
const DIMENSIONS = 384;
const INDEX = { userId: "ana", name: "articles" };

function seeded(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

const word = (rank) => [...rank.toString(26)].map((digit) => String.fromCharCode(97 + parseInt(digit, 26))).join("");
/** As in real text, a word's frequency falls with its rank. */
const wordsOf = (random, count) => Array.from({ length: count }, () => `z${word(Math.floor(VOCABULARY ** random()))}k`);
const passageText = (n) => wordsOf(seeded(Math.imul(n + 1, 2654435761)), 30).join(" ");

async function embedding(texts) {
  return texts.map((text) => {
    const random = seeded([...text].reduce((hash, character) => Math.imul(hash, 31) + character.charCodeAt(0), 7));
    return Array.from({ length: DIMENSIONS }, () => random() - 0.5);
  });
}

async function open(options) {
  let indexes;
  const plugin = {
    name: "bench",
    start(host) {
      indexes = host.indexes;
    },
  };
  const agent = await createReActAgent({ model: "fake:fake", plugins: [plugin], ...options });
  return { agent, indexes };
}

async function library(passages) {
  const place = { name: `bench-${randomUUID()}`, store: process.env.BENCH_STORE ?? join(scratchFolder(), "belay.db") };
  const [byWords, byMeaning] = [await open(place), await open({ ...place, embedding })];
  for (let from = 0; from < passages; from += 1000) {
    const documents = Array.from({ length: 100 }, (_, n) => ({
      name: String(from + 10 * n),
      version: "1",
      passages: Array.from({ length: 10 }, (_, at) => ({ text: passageText(from + 10 * n + at) })),
    }));
    await byWords.indexes.open(INDEX).put(documents);
  }
  await byMeaning.agent.maintain();
  const random = seeded(1);
  const search = ({ indexes }) =>
    wallMs(async () => {
      const text = passageText(Math.floor(random() * passages));
      await indexes.search(wordsOf(random, 2).join(" "), [INDEX]);
      const hits = await indexes.search(text.split(" ").slice(0, 8).join(" "), [INDEX]);
      assert.ok(hits.some((hit) => hit.text === text));
    });
  async function close() {
    await byWords.agent.eraseUser(INDEX.userId);
    await Promise.all([byWords.agent.close(), byMeaning.agent.close()]);
  }
  return { words: () => search(byWords), meaning: () => search(byMeaning), close };
}

export default async function () {
  const [small, large] = [await library(10_000), await library(100_000)];
  const rows = [];
  for (const way of ["words", "meaning"]) {
    const ms = await medians({ small: small[way], large: large[way] }, { rounds: 21 });
    rows.push({
      name: `Two searches by ${way}, 100,000 passages against 10,000`,
      value: ms.large / ms.small,
      unit: "×",
      atMost: 3,
      detail: `${ms.large.toFixed(1)} ms against ${ms.small.toFixed(1)} ms`,
    });
  }
  await Promise.all([small.close(), large.close()]);
  return rows;
}
