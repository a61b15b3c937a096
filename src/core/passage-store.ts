import type { SessionKey } from "./session-key.ts";

// What a store keeps for ranked search. It only stores and looks up: the ranking is the same code for every store.

/** A collection holds documents, and a document holds passages. `userId` is `""` for a collection of no user. */
export interface CollectionKey {
  agent: string;
  userId: string;
  name: string;
}

export interface Collection {
  /** Never used twice. */
  id: number;
  passages: number;
  /** The sum of its passages' `length`. */
  length: number;
  /** The highest ids so far. Each counts from 1 within the collection, in the order of the commits. */
  lastPassage: number;
  lastVector: number;
}

export interface NewPassage {
  /** Each is 1 to 40 letters, marks, digits or `_`, with no ASCII capital. */
  terms: string[];
  length: number;
  /** Names its content, in ASCII letters and digits. Passages with one hash share their vectors. */
  hash: string;
  /** Well-formed JSON text that the store never looks into. */
  data: string;
}

export interface NewDocument {
  name: string;
  version: string;
  passages: NewPassage[];
}

export interface StoredPassage {
  id: number;
  document: string;
  /** Its place in the document, from 0. */
  position: number;
  data: string;
}

/** Passages that have every term of `all` and none of `none`. With `prefix`, `all` are the starts of terms. */
export interface TermQuery {
  all: string[];
  none?: string[];
  prefix?: boolean;
}

export interface UnindexedSession {
  key: SessionKey;
  incarnation: string;
  /** The last entry that has been indexed. */
  indexed: number;
}

export interface NewVector {
  hash: string;
  signs: Uint8Array;
  data: Uint8Array;
}

/** The collection in which each of a user's sessions is a document, named by its id. */
export const SESSIONS_COLLECTION = "belay:sessions";

/**
 * `Store.delete` removes a session's document, and `Store.erase` a user's collections. A vector is removed with the last
 * passage that has its hash. A number as `collection` is its id; one that is gone counts as empty.
 */
export interface PassageStore {
  find(key: CollectionKey): Promise<Collection | undefined>;
  /** Without `userId`, every user's. */
  list(agent: string, userId?: string): Promise<CollectionKey[]>;
  drop(key: CollectionKey): Promise<void>;

  versions(key: CollectionKey): Promise<[name: string, version: string][]>;
  /**
   * Adds or replaces documents, whose names differ, and makes the collection if need be. `false`, with nothing changed,
   * if the session `ifSession` does not exist.
   */
  put(key: CollectionKey, documents: NewDocument[], ifSession?: SessionKey): Promise<boolean>;
  remove(key: CollectionKey, names: string[]): Promise<void>;

  /** The sessions whose head is past what has been indexed, the least recently changed first. */
  behind(agent: string, userId?: string): Promise<UnindexedSession[]>;
  /** Adds the passages of the entries up to `to`. `false`, with nothing changed, unless `session` is still as given. */
  append(session: UnindexedSession, to: number, passages: NewPassage[]): Promise<boolean>;

  /** For each query, the highest `limit` ids of the passages that match, falling. */
  match(collection: number, queries: TermQuery[], limit: number): Promise<number[][]>;
  /** These passages, and those within `around` positions of them, each once and in any order. */
  get(collection: number, ids: number[], around: number): Promise<StoredPassage[]>;

  /** The passages with an id above `after` that have no vector of this model, by rising id. */
  unembedded(
    collection: number,
    model: string,
    page: { after: number; limit: number },
  ): Promise<{ id: number; hash: string; data: string }[]>;
  /** The hashes differ. One that no passage has, or that has a vector of this model, is skipped. */
  addVectors(collection: number, model: string, vectors: NewVector[]): Promise<void>;
  /** The vectors with an id above `after`, by rising id. */
  signs(
    collection: number,
    model: string,
    page: { after: number; limit: number },
  ): Promise<{ id: number; hash: string; signs: Uint8Array }[]>;
  /** The vectors of these hashes, in any order, each with the highest id of a passage that has the hash. */
  vectors(
    collection: number,
    model: string,
    hashes: string[],
  ): Promise<{ hash: string; passage: number; data: Uint8Array }[]>;
}
