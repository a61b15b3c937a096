import assert from "node:assert/strict";
import { type PassageStore, SESSIONS_COLLECTION, type TermQuery } from "../../core/passage-store.ts";
import { type Checks, entries, type Fixture, IDLE } from "./fixture.ts";

/** A passage whose hash is its first term. */
function passage(text: string) {
  const terms = text.split(" ");
  return { terms, length: terms.length, hash: terms[0]!, data: JSON.stringify(text) };
}

const document = (name: string, ...texts: string[]) => ({ name, version: "1", passages: texts.map(passage) });

/** A check that a store with no `passages` passes. */
const withPassages = (check: (passages: PassageStore, fixture: Fixture) => Promise<void>) => async (fixture: Fixture) =>
  fixture.store.passages && check(fixture.store.passages, fixture);

const keyOf = ({ agent }: Fixture, userId = "ana", name = "docs") => ({ agent, userId, name });
const vector = (hash: string) => ({ hash, signs: Uint8Array.of(1, 0, 0, 0), data: Uint8Array.of(7, 0, 255) });
const ALL = { after: 0, limit: 100 };

export const passageChecks: Checks = {
  "passages are matched by their terms within one collection, the newest first": withPassages(
    async (store, fixture) => {
      await store.put(keyOf(fixture), [
        document("a\0", "red ship 上海", "blue ship _mark", "cafe café or"),
        document("b", "ships"),
      ]);
      await store.put(keyOf(fixture, "bo"), [document("a", "red ship")]);
      const { id, ...counts } = (await store.find(keyOf(fixture)))!;
      assert.deepEqual(counts, { passages: 4, length: 10, lastPassage: 4, lastVector: 0 });
      const cases: [TermQuery, number[]][] = [
        [{ all: ["ship"] }, [2, 1]],
        [{ all: ["ship", "上海"] }, [1]],
        [{ all: ["café", "or"] }, [3]],
        [{ all: ["ship"], none: ["_mark"] }, [1]],
        [{ all: ["shi"] }, []],
        [{ all: ["shi"], prefix: true }, [4, 2]],
      ];
      const queries = cases.map(([query]) => query);
      const expected = cases.map(([, ids]) => ids);
      assert.deepEqual(await store.match(id, queries, 2), expected);
      const near = (await store.get(id, [2, 3], 1)).sort((a, b) => a.id - b.id);
      assert.deepEqual(near.at(-1), { id: 3, document: "a\0", position: 2, data: '"cafe café or"' });
      assert.equal(near.length, 3);
    },
  ),

  "a replaced document keeps the vectors of the passages that it still has": withPassages(async (store, fixture) => {
    const key = keyOf(fixture);
    await store.put(key, [document("a", "kept", "dropped"), document("b", "other")]);
    const { id } = (await store.find(key))!;
    await store.addVectors(id, "m", ["kept", "dropped", "other", "unknown"].map(vector));
    await store.addVectors(id, "m", [vector("kept")]);
    await store.put(key, [{ ...document("a", "added", "kept"), version: "2" }]);
    await store.remove(key, ["b", "missing"]);
    assert.deepEqual(await store.versions(key), [["a", "2"]]);
    assert.deepEqual(await store.find(key), { id, passages: 2, length: 2, lastPassage: 5, lastVector: 3 });
    assert.deepEqual(await store.unembedded(id, "m", ALL), [{ id: 4, hash: "added", data: '"added"' }]);
    assert.equal((await store.unembedded(id, "another", ALL)).length, 2);
    const signs = (await store.signs(id, "m", ALL)).map(({ hash, signs }) => [hash, ...signs]);
    assert.deepEqual(signs, [["kept", 1, 0, 0, 0]]);
    const vectors = (await store.vectors(id, "m", ["kept", "dropped"])).map(({ passage, data }) => [passage, ...data]);
    assert.deepEqual(vectors, [[5, 7, 0, 255]]);
  }),

  "a session's entries become passages once, and go with the session": withPassages(async (store, fixture) => {
    const { agent, key } = fixture;
    await fixture.store.create(key, { entries: entries(3), summary: IDLE });
    const [session] = await store.behind(agent);
    assert.deepEqual([session?.key, session?.indexed, await store.behind(agent, "bo")], [key, 0, []]);
    const twice = [store, (await fixture.another()).passages!].map((each) =>
      each.append(session!, 2, [passage("one")]),
    );
    assert.deepEqual((await Promise.all(twice)).sort(), [false, true]);
    await store.append((await store.behind(agent, "ana"))[0]!, 3, [passage("two")]);
    assert.deepEqual(await store.behind(agent, "ana"), []);
    const { id } = (await store.find(keyOf(fixture, "ana", SESSIONS_COLLECTION)))!;
    assert.equal((await store.get(id, [1], 1)).length, 2);
    await store.addVectors(id, "m", [vector("one")]);

    await fixture.store.delete(key);
    assert.equal(await store.put(keyOf(fixture), [document("a", "late")], key), false);
    await fixture.store.create(key, { entries: entries(3), summary: IDLE });
    assert.equal(await store.append(session!, 2, [passage("one")]), false);
    assert.deepEqual([await store.match(id, [{ all: ["one"] }], 9), await store.signs(id, "m", ALL)], [[[]], []]);
  }),

  "erase removes a user's collections, and no others": withPassages(async (store, fixture) => {
    for (const userId of ["ana", "bo", ""]) await store.put(keyOf(fixture, userId), [document("a", "ship")]);
    const { id } = (await store.find(keyOf(fixture)))!;
    await store.addVectors(id, "m", [vector("ship")]);
    await fixture.store.erase(fixture.agent, "ana");
    await store.drop(keyOf(fixture, ""));
    assert.deepEqual(await store.list(fixture.agent), [keyOf(fixture, "bo")]);
    assert.deepEqual([await store.match(id, [{ all: ["ship"] }], 9), await store.signs(id, "m", ALL)], [[[]], []]);
  }),
};
