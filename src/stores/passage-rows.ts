import type { Collection, CollectionKey, StoredPassage, UnindexedSession } from "../core/passage-store.ts";
import { decode, type KeyRow, keyOf } from "./columns.ts";

// How both SQL stores read the rows of their passage tables. PostgreSQL gives a `bigint` as text.

type Integer = number | string;

export const COLLECTION_COLUMNS = "id, passages, length, last_passage, last_vector";
export type CollectionRow = [Integer, Integer, Integer, Integer, Integer];

export function collectionOf([id, passages, length, lastPassage, lastVector]: CollectionRow): Collection {
  return {
    id: Number(id),
    passages: Number(passages),
    length: Number(length),
    lastPassage: Number(lastPassage),
    lastVector: Number(lastVector),
  };
}

export function collectionKeyOf([agent, userId, name]: KeyRow): CollectionKey {
  return { agent: decode(agent), userId: decode(userId), name: decode(name) };
}

export type PassageRow = [id: number, document: string, position: number, data: string];

export function passageOf([id, document, position, data]: PassageRow): StoredPassage {
  return { id, document: decode(document), position, data };
}

/** A session's document has its last indexed entry as its version. */
export const INDEXED_TO = "coalesce(CAST(d.version AS integer), 0)";
export type UnindexedRow = [...KeyRow, id: Integer, indexed: number];

export function unindexedOf(row: UnindexedRow): UnindexedSession {
  return { key: keyOf(row), incarnation: String(row[3]), indexed: row[4] };
}
