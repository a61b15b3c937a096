import type { CollectionKey, NewPassage } from "../../core/passage-store.ts";
import { encode } from "../columns.ts";
import type { Connection } from "./driver.ts";

// The steps that several operations on passages share. Each runs inside its caller's transaction.

export const BY_COLLECTION_KEY = "agent = ? AND user_id = ? AND name = ?";

export const collectionRow = ({ agent, userId, name }: CollectionKey): string[] => [agent, userId, name].map(encode);

/** Each term starts with its collection's id, so that a search reads only that collection's part of the index. */
export const termPrefix = (collection: number): string => `${collection}x`;

export function findCollection(db: Connection, key: CollectionKey): number | undefined {
  return db.get<[number]>(`SELECT id FROM collections WHERE ${BY_COLLECTION_KEY}`, ...collectionRow(key))?.[0];
}

export function ensureCollection(db: Connection, key: CollectionKey): number {
  const sql = "INSERT INTO collections (agent, user_id, name) VALUES (?, ?, ?)";
  return findCollection(db, key) ?? db.run(sql, ...collectionRow(key)).lastInsertRowid;
}

/** Adds a document, or sets its version. Returns its id. */
export function upsertDocument(
  db: Connection,
  collection: number,
  document: { name: string; version: string; session?: number },
): number {
  return db.get<[number]>(
    `INSERT INTO documents (collection, name, version, session) VALUES (?, ?, ?, ?)
     ON CONFLICT (collection, name) DO UPDATE SET version = excluded.version RETURNING id`,
    collection,
    encode(document.name),
    encode(document.version),
    document.session ?? null,
  )![0];
}

/** Adds passages at the end of a document. */
export function addPassages(db: Connection, collection: number, document: number, passages: NewPassage[]): void {
  const [start] = db.get<[number]>("SELECT coalesce(max(position) + 1, 0) FROM passages WHERE document = ?", document)!;
  const [before] = db.get<[number]>(
    `UPDATE collections SET passages = passages + ?1, length = length + ?2, last_passage = last_passage + ?1
     WHERE id = ?3 RETURNING last_passage - ?1`,
    passages.length,
    passages.reduce((total, { length }) => total + length, 0),
    collection,
  )!;
  const prefix = termPrefix(collection);
  for (const [at, { terms, length, hash, data }] of passages.entries()) {
    const id = [collection, before + at + 1];
    db.run(
      "INSERT INTO passages VALUES (?1 << 32 | ?2, ?1, ?3, ?4, ?5, ?6, ?7)",
      ...id,
      document,
      start + at,
      length,
      hash,
      data,
    );
    const text = terms.map((term) => prefix + term).join(" ");
    db.run("INSERT INTO passage_terms (rowid, terms) VALUES (? << 32 | ?, ?)", ...id, text);
  }
}

/** Removes a document's passages, and returns their hashes for `removeUnusedVectors`. */
export function removePassages(db: Connection, collection: number, document: number): string[] {
  const rows = db.all<[string, number]>("SELECT hash, length FROM passages WHERE document = ?", document);
  if (!rows.length) return [];
  db.run("DELETE FROM passage_terms WHERE rowid IN (SELECT id FROM passages WHERE document = ?)", document);
  db.run("DELETE FROM passages WHERE document = ?", document);
  const length = rows.reduce((total, [, each]) => total + each, 0);
  db.run(
    "UPDATE collections SET passages = passages - ?, length = length - ? WHERE id = ?",
    rows.length,
    length,
    collection,
  );
  return rows.map(([hash]) => hash);
}

export function removeUnusedVectors(db: Connection, collection: number, hashes: string[]): void {
  if (!hashes.length) return;
  db.run(
    `DELETE FROM vectors WHERE collection = ?1 AND hash IN (SELECT value FROM json_each(?2))
     AND NOT EXISTS (SELECT 1 FROM passages WHERE collection = ?1 AND hash = vectors.hash)`,
    collection,
    JSON.stringify(hashes),
  );
}

export function removeDocument(db: Connection, collection: number, document: number): void {
  removeUnusedVectors(db, collection, removePassages(db, collection, document));
  db.run("DELETE FROM documents WHERE id = ?", document);
}

export function removeSessionDocument(db: Connection, session: number): void {
  const row = db.get<[number, number]>("SELECT collection, id FROM documents WHERE session = ?", session);
  if (row) removeDocument(db, ...row);
}

export function dropCollection(db: Connection, collection: number): void {
  db.run("DELETE FROM passage_terms WHERE rowid IN (SELECT id FROM passages WHERE collection = ?)", collection);
  for (const table of ["passages", "documents", "vectors"]) {
    db.run(`DELETE FROM ${table} WHERE collection = ?`, collection);
  }
  db.run("DELETE FROM collections WHERE id = ?", collection);
}

export function eraseCollections(db: Connection, agent: string, userId: string): void {
  const sql = "SELECT id FROM collections WHERE agent = ? AND user_id = ?";
  for (const [id] of db.all<[number]>(sql, encode(agent), encode(userId))) dropCollection(db, id);
}
