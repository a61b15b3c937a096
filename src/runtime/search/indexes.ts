import type { Caller } from "../../core/context.ts";
import { BelayError } from "../../core/errors.ts";
import type { Index, IndexDocument, Indexes, IndexName } from "../../core/indexes.ts";
import type { Collection, CollectionKey, NewDocument } from "../../core/passage-store.ts";
import { byScore, scoreTexts } from "../../lib/search/bm25.ts";
import { meaningScores } from "../../lib/search/fusion.ts";
import { yieldToOthers } from "../log/pages.ts";
import type { Runtime } from "../runtime.ts";
import { currentFence } from "../worker/fence.ts";
import type { QueryVector } from "./embedding.ts";
import { hashOf, toStoredPassage } from "./passages.ts";
import { collectionKeyOf, ownerOf } from "./search-state.ts";

/** A write ends with the document that brings it to this many passages, so that other work is not held up for long. */
const PASSAGES_PER_WRITE = 200;

type Turn = Caller & { sessionId: string };

/** Writes documents, unless the job or the turn that does so has been deleted. */
async function putFenced(runtime: Runtime, name: IndexName, documents: NewDocument[], turn?: Turn): Promise<void> {
  const key = collectionKeyOf(runtime.name, name);
  const isShared = !name.userId && name.sessionId === undefined;
  const turnKey = turn && { agent: runtime.name, userId: turn.userId ?? "", sessionId: turn.sessionId };
  const fence = currentFence(key.userId);
  const ifSession = isShared ? undefined : (turnKey ?? fence?.lease.key);
  const put = () => runtime.search.store.put(key, documents, ifSession);
  if (await (fence ? fence.guard(put) : put())) return;
  throw new BelayError("conflict", "Nothing was indexed, because this session has been deleted.");
}

async function catchUp({ search }: Runtime, key: CollectionKey): Promise<void> {
  const collection = await search.store.find(key);
  if (collection) await search.embedding.catchUp(collection, ownerOf(key));
}

function openIndex(runtime: Runtime, name: IndexName, turn?: Turn): Index {
  const { store, embedding } = runtime.search;
  const key = collectionKeyOf(runtime.name, name);
  const pause = () => yieldToOthers(runtime.store, { ...key, sessionId: "" });

  async function put(documents: IndexDocument[]): Promise<void> {
    let batch: NewDocument[] = [];
    let size = 0;
    for (const document of new Map(documents.map((each) => [each.name, each])).values()) {
      const stored: NewDocument = { name: document.name, version: document.version, passages: [] };
      for (const passage of document.passages) {
        if (stored.passages.push(toStoredPassage(passage)) % PASSAGES_PER_WRITE === 0) await pause();
      }
      batch.push(stored);
      size += stored.passages.length + 1;
      if (size < PASSAGES_PER_WRITE) continue;
      await putFenced(runtime, name, batch, turn);
      batch = [];
      size = 0;
    }
    if (batch.length) await putFenced(runtime, name, batch, turn);
    const collection = runtime.embedder && (await store.find(key));
    if (collection) void embedding.catchUp(collection, ownerOf(key));
  }

  return {
    put,
    versions: async () => new Map(await store.versions(key)),
    async remove(names) {
      for (let at = 0; at < names.length; at += PASSAGES_PER_WRITE) {
        await store.remove(key, names.slice(at, at + PASSAGES_PER_WRITE));
      }
    },
    clear: () => store.drop(key),
    size: async () => ({ passages: (await store.find(key))?.passages ?? 0 }),
  };
}

/** The cosines of texts, by their hashes. The texts are kept in `cache`, each as a document that is named by its hash. */
async function cosinesIn(
  runtime: Runtime,
  vector: QueryVector,
  texts: string[],
  { cache, prune, caller }: { cache: IndexName; prune?: boolean; caller: Turn },
): Promise<Map<string, number>> {
  const index = openIndex(runtime, cache, caller);
  const hashes = texts.map((text) => hashOf({ text }));
  const listed = new Set(hashes);
  const kept = await index.versions();
  const documents = texts.map((text, at) => ({ name: hashes[at]!, version: "", passages: [{ text }] }));
  await index.put(documents.filter(({ name }) => !kept.has(name)));
  if (prune) await index.remove([...kept.keys()].filter((hash) => !listed.has(hash)));

  const key = collectionKeyOf(runtime.name, cache);
  const collection = await runtime.search.store.find(key);
  const near = collection ? await runtime.search.meaning.near(collection, ownerOf(key), vector, [...listed]) : [];
  return new Map(near.map(({ hash, cosine }) => [hash, cosine]));
}

/** The cosine of each text that has a vector. `caches` names the index that keeps each. */
async function cosinesOf(
  runtime: Runtime,
  vector: QueryVector,
  texts: string[],
  { caches, prune, caller }: { caches: IndexName[]; prune?: boolean; caller: Turn },
): Promise<(number | undefined)[]> {
  const keys = caches.map(({ name, userId, sessionId }) => JSON.stringify([name, userId, sessionId]));
  const cosinesByKey = new Map<string, Map<string, number>>();
  for (const key of new Set(keys)) {
    const cache = caches[keys.indexOf(key)]!;
    const inCache = texts.filter((_, at) => keys[at] === key);
    cosinesByKey.set(key, await cosinesIn(runtime, vector, inCache, { cache, prune, caller }));
  }
  return texts.map((text, at) => cosinesByKey.get(keys[at]!)!.get(hashOf({ text })));
}

/** `host.indexes`. */
export function createIndexes(runtime: Runtime): Indexes {
  const { search } = runtime;
  return {
    open: (name, turn) => openIndex(runtime, name, turn),

    async search(query, names, { limit = 10, caller = {} } = {}) {
      const sources: { scope: IndexName; collection: Collection; owner: Caller }[] = [];
      for (const scope of names) {
        const key = collectionKeyOf(runtime.name, scope);
        const collection = await search.store.find(key);
        const isListed = sources.some((source) => source.collection.id === collection?.id);
        if (collection?.passages && !isListed) sources.push({ scope, collection, owner: ownerOf(key) });
      }
      if (!sources.length) return [];
      const scopes = new Map(sources.map(({ collection, scope }) => [collection, scope]));
      const vector = await search.embedding.ofQuery(query, caller);
      const { rankPassages } = await import("./rank-passages.ts");
      const ranked = await rankPassages(search, sources, { query, vector, limit });
      return ranked.slice(0, limit).map(({ collection, id: _id, matches: _matches, ...hit }) => ({
        ...hit,
        scope: scopes.get(collection)!,
      }));
    },

    async rank(query, items, options) {
      const fields = items.map(options.fields);
      const byWords = scoreTexts(query, fields);
      const vector = items.length ? await search.embedding.ofQuery(query, options.caller) : undefined;
      if (!vector) return byScore(items, byWords);
      const texts = fields.map((each) => each.join("\n").trim());
      const { cache } = options;
      const caches = items.map((item) => (typeof cache === "function" ? cache(item) : cache));
      const byMeaning = meaningScores(byWords, await cosinesOf(runtime, vector, texts, { ...options, caches }));
      const top = byWords.reduce((most, score) => Math.max(most, score), 0) || 1;
      const scores = byWords.map((score, at) => score / top + byMeaning[at]!);
      return byScore(items, scores);
    },

    async searchSessions(query, { limit = 20, ...options }) {
      const { rankSessions } = await import("../log/search.ts");
      return rankSessions(runtime, query, { ...options, limit, withNeighbours: true });
    },
  };
}

/** Indexes every user's sessions, and gives a vector to every passage that has none. */
export async function maintainIndexes(runtime: Runtime): Promise<void> {
  const { indexSessions } = await import("../log/search.ts");
  await indexSessions(runtime);
  if (!runtime.embedder) return;
  runtime.search.embedding.resume();
  for (const key of await runtime.search.store.list(runtime.name)) await catchUp(runtime, key);
}
