import assert from "node:assert/strict";
import type { SessionKey } from "../../core/store.ts";
import { type Checks, entries, type Fixture, IDLE } from "./fixture.ts";

/** Makes a session with an entry for each text, and indexes the text's words. */
async function index({ store }: Fixture, key: SessionKey, ...texts: string[]): Promise<void> {
  await store.create(key, { entries: entries(texts.length), summary: IDLE });
  const terms = texts.map((text, at) => ({ seq: at + 1, terms: text.split(" ") }));
  await store.search.add(key, { from: 0, to: texts.length }, terms);
}

async function find({ store, agent }: Fixture, words: string, limit = 10): Promise<string[]> {
  const hits = await store.search.find(agent, "ana", words.split(" "), limit);
  return hits.map(({ key, seq }) => key.sessionId + seq);
}

export const searchChecks: Checks = {
  async "search finds one user's entries that hold every term, the latest indexed first"(fixture) {
    await index(fixture, fixture.keyOf("b"), "red ship 上海", "blue ship", "café हिन्दी or not");
    await index(fixture, fixture.keyOf("a"), "ship red 海", "ships cafe");
    await index(fixture, fixture.keyOf("c", "bo"), "red ship");
    await index(fixture, { ...fixture.key, agent: `${fixture.agent}2` }, "red ship");
    const cases = {
      "red ship": ["a1", "b1"],
      上海: ["b1"],
      海: ["a1"],
      café: ["b3"],
      "हिन्दी not": ["b3"],
      shi: [],
      "red blue": [],
    };
    for (const [words, hits] of Object.entries(cases)) assert.deepEqual(await find(fixture, words), hits, words);
    assert.deepEqual(await find(fixture, "ship", 2), ["a1", "b2"]);
  },

  async "an entry is indexed once, and behind says what is left"(fixture) {
    const { store, agent, key } = fixture;
    const ship = (...seqs: number[]) => seqs.map((seq) => ({ seq, terms: ["ship"] }));
    await store.create(key, { entries: entries(4), summary: IDLE });
    assert.deepEqual(await store.search.behind(agent, "ana"), [{ key, indexed: 0 }]);
    assert.deepEqual(await store.search.behind(agent, "bo"), []);
    await Promise.all(
      [store, await fixture.another()].map(({ search }) => search.add(key, { from: 0, to: 2 }, ship(1, 2))),
    );
    assert.deepEqual(await store.search.behind(agent, "ana"), [{ key, indexed: 2 }]);
    await store.search.add(key, { from: 0, to: 4 }, [...ship(1, 2, 3), { seq: 4, terms: [] }]);
    assert.deepEqual([await find(fixture, "ship"), await store.search.behind(agent, "ana")], [["s3", "s2", "s1"], []]);
  },

  async "a deleted session leaves the index"(fixture) {
    await index(fixture, fixture.keyOf("kept"), "ship");
    await index(fixture, fixture.key, "ship secret");
    await fixture.store.delete(fixture.key);
    await fixture.store.search.add(fixture.key, { from: 0, to: 1 }, [{ seq: 1, terms: ["secret"] }]);
    await index(fixture, fixture.key, "boat");
    assert.deepEqual(
      [await find(fixture, "ship"), await find(fixture, "secret"), await find(fixture, "boat")],
      [["kept1"], [], ["s1"]],
    );
  },
};
