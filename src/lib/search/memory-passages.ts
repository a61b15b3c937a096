import type { Awaitable } from "../../core/json.ts";
import type {
  Collection,
  CollectionKey,
  NewPassage,
  NewVector,
  PassageStore,
  StoredPassage,
  TermQuery,
} from "../../core/passage-store.ts";
import type { SessionKey } from "../../core/store.ts";

type Passage = NewPassage & StoredPassage;

interface MemoryCollection extends Collection {
  key: CollectionKey;
  documents: Map<string, { version: string; passages: Passage[] }>;
  byId: Map<number, Passage>;
  /** Ids by term and by hash, rising. */
  byTerm: Map<string, number[]>;
  byHash: Map<string, number[]>;
  /** By model, then by hash in the order of their ids. */
  vectors: Map<string, Map<string, NewVector & { id: number }>>;
}

export interface MemoryPassages extends Omit<PassageStore, "behind" | "append"> {
  /** Adds passages at the end of a document, and sets its version. */
  extend(key: CollectionKey, name: string, version: string, passages: NewPassage[]): void;
  version(key: CollectionKey, name: string): string | undefined;
  erase(agent: string, userId: string): void;
}

function addId(lists: Map<string, number[]>, name: string, id: number): void {
  const ids = lists.get(name);
  if (ids) ids.push(id);
  else lists.set(name, [id]);
}

function removeIds(lists: Map<string, number[]>, names: string[], kept: Map<number, Passage>): void {
  for (const name of new Set(names)) {
    const ids = lists.get(name)!.filter((id) => kept.has(id));
    if (ids.length) lists.set(name, ids);
    else lists.delete(name);
  }
}

function addPassages(collection: MemoryCollection, name: string, version: string, added: NewPassage[]): void {
  const passages = collection.documents.get(name)?.passages ?? [];
  collection.documents.set(name, { version, passages });
  for (const each of added) {
    const passage = { ...each, id: ++collection.lastPassage, document: name, position: passages.length };
    passages.push(passage);
    collection.byId.set(passage.id, passage);
    collection.passages++;
    collection.length += passage.length;
    for (const term of new Set(passage.terms)) addId(collection.byTerm, term, passage.id);
    addId(collection.byHash, passage.hash, passage.id);
  }
}

/** Takes documents out of the list. Their passages stay until `removePassages`. */
function detach({ documents }: MemoryCollection, names: string[]): Passage[] {
  return names.flatMap((name) => {
    const passages = documents.get(name)?.passages ?? [];
    documents.delete(name);
    return passages;
  });
}

function removePassages(collection: MemoryCollection, passages: Passage[]): void {
  const { byId, byTerm, byHash, vectors } = collection;
  for (const { id, length } of passages) {
    byId.delete(id);
    collection.passages--;
    collection.length -= length;
  }
  const terms = passages.flatMap((passage) => passage.terms);
  const hashes = passages.map((passage) => passage.hash);
  removeIds(byTerm, terms, byId);
  removeIds(byHash, hashes, byId);
  for (const hash of hashes) if (!byHash.has(hash)) for (const ofModel of vectors.values()) ofModel.delete(hash);
}

function match({ byTerm, byId }: MemoryCollection, { all, none = [], prefix }: TermQuery, limit: number): number[] {
  function idsOf(wanted: string): number[] {
    if (!prefix) return byTerm.get(wanted) ?? [];
    const ids = [...byTerm.keys()].filter((term) => term.startsWith(wanted)).flatMap((term) => byTerm.get(term)!);
    return [...new Set(ids)].sort((a, b) => a - b);
  }
  const [rarest, ...others] = all
    .map((term) => ({ term, ids: idsOf(term) }))
    .sort((a, b) => a.ids.length - b.ids.length);
  function hasTheRest(id: number): boolean {
    if (!others.length && !none.length) return true;
    const { terms } = byId.get(id)!;
    const has = (wanted: string) => (prefix ? terms.some((term) => term.startsWith(wanted)) : terms.includes(wanted));
    return others.every(({ term }) => has(term)) && !none.some((term) => terms.includes(term));
  }
  const candidates = rarest?.ids ?? [];
  const found: number[] = [];
  for (let at = candidates.length - 1; at >= 0 && found.length < limit; at--) {
    if (hasTheRest(candidates[at]!)) found.push(candidates[at]!);
  }
  return found;
}

/** Collections in this process's memory: the memory store's, and those of a store that has no `passages`. */
export function createMemoryPassages(findSession: (key: SessionKey) => Awaitable<object | undefined>): MemoryPassages {
  const byKey = new Map<string, MemoryCollection>();
  const byId = new Map<number, MemoryCollection>();
  let lastId = 0;

  const keyText = ({ agent, userId, name }: CollectionKey) => JSON.stringify([agent, userId, name]);
  const find = (key: CollectionKey) => byKey.get(keyText(key));
  const vectorsOf = (id: number, model: string) => byId.get(id)?.vectors.get(model);

  function create({ agent, userId, name }: CollectionKey): MemoryCollection {
    const collection: MemoryCollection = {
      key: { agent, userId, name },
      id: ++lastId,
      passages: 0,
      length: 0,
      lastPassage: 0,
      lastVector: 0,
      documents: new Map(),
      byId: new Map(),
      byTerm: new Map(),
      byHash: new Map(),
      vectors: new Map(),
    };
    byKey.set(keyText(collection.key), collection);
    byId.set(collection.id, collection);
    return collection;
  }

  function list(agent: string, userId?: string): CollectionKey[] {
    const keys = [...byKey.values()].map(({ key }) => ({ ...key }));
    return keys.filter((key) => key.agent === agent && (userId === undefined || key.userId === userId));
  }

  function drop(key: CollectionKey): void {
    byId.delete(find(key)?.id ?? 0);
    byKey.delete(keyText(key));
  }

  return {
    async find(key) {
      const found = find(key);
      if (!found) return undefined;
      const { id, passages, length, lastPassage, lastVector } = found;
      return { id, passages, length, lastPassage, lastVector };
    },
    list: async (agent, userId) => list(agent, userId),
    drop: async (key) => drop(key),
    erase: (agent, userId) => list(agent, userId).forEach(drop),

    version: (key, name) => find(key)?.documents.get(name)?.version,
    versions: async (key) => [...(find(key)?.documents ?? [])].map(([name, { version }]) => [name, version]),
    extend: (key, name, version, passages) => addPassages(find(key) ?? create(key), name, version, passages),
    async put(key, documents, ifSession) {
      if (ifSession && !(await findSession(ifSession))) return false;
      const collection = find(key) ?? create(key);
      const names = documents.map(({ name }) => name);
      const replaced = detach(collection, names);
      for (const { name, version, passages } of documents) addPassages(collection, name, version, passages);
      removePassages(collection, replaced);
      return true;
    },
    async remove(key, names) {
      const collection = find(key);
      if (collection) removePassages(collection, detach(collection, names));
    },

    async match(id, queries, limit) {
      const collection = byId.get(id);
      return queries.map((query) => (collection ? match(collection, query, limit) : []));
    },
    async get(id, ids, around) {
      const collection = byId.get(id);
      const near = ids.flatMap((each) => {
        const passage = collection?.byId.get(each);
        if (!passage) return [];
        const { passages } = collection!.documents.get(passage.document)!;
        return passages.slice(Math.max(0, passage.position - around), passage.position + around + 1);
      });
      return [...new Set(near)].map(({ id, document, position, data }) => ({ id, document, position, data }));
    },

    async unembedded(id, model, { after, limit }) {
      const collection = byId.get(id);
      const found = [];
      for (let next = after + 1; collection && next <= collection.lastPassage && found.length < limit; next++) {
        const passage = collection.byId.get(next);
        if (!passage || vectorsOf(id, model)?.has(passage.hash)) continue;
        found.push({ id: next, hash: passage.hash, data: passage.data });
      }
      return found;
    },
    async addVectors(id, model, vectors) {
      const collection = byId.get(id);
      if (!collection) return;
      const kept = vectorsOf(id, model) ?? new Map();
      collection.vectors.set(model, kept);
      for (const vector of vectors) {
        if (!collection.byHash.has(vector.hash) || kept.has(vector.hash)) continue;
        kept.set(vector.hash, { ...vector, id: ++collection.lastVector });
      }
    },
    async signs(id, model, { after, limit }) {
      const later = [...(vectorsOf(id, model)?.values() ?? [])].filter((vector) => vector.id > after);
      return later.slice(0, limit).map(({ id, hash, signs }) => ({ id, hash, signs }));
    },
    vectors: async (id, model, hashes) =>
      hashes.flatMap((hash) => {
        const vector = vectorsOf(id, model)?.get(hash);
        return vector ? [{ hash, passage: byId.get(id)!.byHash.get(hash)!.at(-1)!, data: vector.data }] : [];
      }),
  };
}
