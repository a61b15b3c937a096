import { type PassageStore, SESSIONS_COLLECTION, type TermQuery } from "../../core/passage-store.ts";
import { decode, encode, type KeyRow } from "../columns.ts";
import {
  COLLECTION_COLUMNS,
  type CollectionRow,
  collectionKeyOf,
  collectionOf,
  INDEXED_TO,
  type PassageRow,
  passageOf,
  type UnindexedRow,
  unindexedOf,
} from "../passage-rows.ts";
import {
  addPassages,
  BY_COLLECTION_KEY,
  collectionRow,
  dropCollection,
  ensureCollection,
  findCollection,
  removeDocument,
  removePassages,
  removeUnusedVectors,
  termPrefix,
  upsertDocument,
} from "./passage-rows.ts";
import { findSession } from "./session-rows.ts";
import type { DatabaseAccess } from "./writer.ts";

const DELETES = { deletes: true };
const SESSIONS_WITH_DOCUMENTS = "sessions s LEFT JOIN documents d ON d.session = s.id";

/** The condition and values for the rows of one user, or of all. */
function ofUsers(agent: string, userId: string | undefined): [string, string[]] {
  if (userId === undefined) return ["agent = ?", [encode(agent)]];
  return ["agent = ? AND user_id = ?", [encode(agent), encode(userId)]];
}

function toMatch(collection: number, { all, none = [], prefix }: TermQuery): string {
  const quote = (term: string) => `"${termPrefix(collection)}${term.replaceAll('"', '""')}"`;
  const wanted = all.map((term) => quote(term) + (prefix ? "*" : "")).join(" AND ");
  return none.length ? `(${wanted}) NOT (${none.map(quote).join(" OR ")})` : wanted;
}

export function sqlitePassages({ db, read, write }: DatabaseAccess): PassageStore {
  return {
    find: (key) =>
      read(() => {
        const sql = `SELECT ${COLLECTION_COLUMNS} FROM collections WHERE ${BY_COLLECTION_KEY}`;
        const row = db.get<CollectionRow>(sql, ...collectionRow(key));
        return row && collectionOf(row);
      }),

    list: (agent, userId) =>
      read(() => {
        const [where, values] = ofUsers(agent, userId);
        const sql = `SELECT agent, user_id, name FROM collections WHERE ${where}`;
        return db.all<KeyRow>(sql, ...values).map(collectionKeyOf);
      }),

    drop: (key) =>
      write(() => {
        const collection = findCollection(db, key);
        if (collection) dropCollection(db, collection);
      }, DELETES),

    versions: (key) =>
      read(() =>
        db
          .all<[string, string]>(
            "SELECT name, version FROM documents WHERE collection = ?",
            findCollection(db, key) ?? 0,
          )
          .map(([name, version]) => [decode(name), decode(version)]),
      ),

    put: (key, documents, ifSession) =>
      write(() => {
        if (ifSession && findSession(db, ifSession) === undefined) return false;
        const collection = ensureCollection(db, key);
        const ids = documents.map((document) => upsertDocument(db, collection, document));
        const replaced = ids.flatMap((id) => removePassages(db, collection, id));
        for (const [at, { passages }] of documents.entries()) addPassages(db, collection, ids[at]!, passages);
        removeUnusedVectors(db, collection, replaced);
        return true;
      }),

    remove: (key, names) =>
      write(() => {
        const collection = findCollection(db, key) ?? 0;
        for (const name of names) {
          const row = db.get<[number]>(
            "SELECT id FROM documents WHERE collection = ? AND name = ?",
            collection,
            encode(name),
          );
          if (row) removeDocument(db, collection, row[0]);
        }
      }, DELETES),

    behind: (agent, userId) =>
      read(() => {
        const [where, values] = ofUsers(agent, userId);
        const sql = `SELECT agent, user_id, session_id, s.id, ${INDEXED_TO} FROM ${SESSIONS_WITH_DOCUMENTS}
          WHERE ${where} AND head > ${INDEXED_TO} ORDER BY updated_at`;
        return db.all<UnindexedRow>(sql, ...values).map(unindexedOf);
      }),

    append: ({ key, incarnation, indexed }, to, passages) =>
      write(() => {
        const session = Number(incarnation);
        const row = db.get<[number]>(`SELECT ${INDEXED_TO} FROM ${SESSIONS_WITH_DOCUMENTS} WHERE s.id = ?`, session);
        if (row?.[0] !== indexed) return false;
        const collection = ensureCollection(db, { ...key, name: SESSIONS_COLLECTION });
        const document = upsertDocument(db, collection, { name: key.sessionId, version: String(to), session });
        addPassages(db, collection, document, passages);
        return true;
      }),

    match: (collection, queries, limit) =>
      read(() =>
        queries.map((query) => {
          // One row of JSON, because the driver is slow to hand over many rows.
          const [ids] = db.get<[string]>(
            `SELECT json_group_array(id) FROM (
               SELECT rowid & 0xffffffff AS id FROM passage_terms WHERE passage_terms MATCH ? ORDER BY rowid DESC LIMIT ?)`,
            toMatch(collection, query),
            limit,
          )!;
          return JSON.parse(ids);
        }),
      ),

    get: (collection, ids, around) =>
      read(() =>
        db
          .all<PassageRow>(
            `SELECT p.id & 0xffffffff, d.name, p.position, p.data FROM passages p CROSS JOIN documents d ON d.id = p.document
             WHERE p.id IN (
               SELECT near.id FROM json_each(?2) CROSS JOIN passages hit ON hit.id = ?1 << 32 | value
               CROSS JOIN passages near ON near.document = hit.document
                 AND near.position BETWEEN hit.position - ?3 AND hit.position + ?3)`,
            collection,
            JSON.stringify(ids),
            around,
          )
          .map(passageOf),
      ),

    unembedded: (collection, model, { after, limit }) =>
      read(() =>
        db
          .all<[number, string, string]>(
            `SELECT id & 0xffffffff, hash, data FROM passages p WHERE id > ?1 << 32 | ?3 AND id <= ?1 << 32 | 0xffffffff
             AND NOT EXISTS (SELECT 1 FROM vectors WHERE collection = ?1 AND hash = p.hash AND model = ?2)
             ORDER BY id LIMIT ?4`,
            collection,
            encode(model),
            after,
            limit,
          )
          .map(([id, hash, data]) => ({ id, hash, data })),
      ),

    addVectors: (collection, model, vectors) =>
      write(() => {
        for (const { hash, signs, data } of vectors) {
          const { changes } = db.run(
            `INSERT OR IGNORE INTO vectors SELECT id << 32 | last_vector + 1, id, ?2, ?3, ?4, ?5 FROM collections
             WHERE id = ?1 AND EXISTS (SELECT 1 FROM passages WHERE collection = ?1 AND hash = ?2)`,
            collection,
            hash,
            encode(model),
            signs,
            data,
          );
          if (changes) db.run("UPDATE collections SET last_vector = last_vector + 1 WHERE id = ?", collection);
        }
      }),

    signs: (collection, model, { after, limit }) =>
      read(() =>
        db
          .all<[number, string, ArrayBuffer]>(
            `SELECT id & 0xffffffff, hash, signs FROM vectors
             WHERE id > ?1 << 32 | ?3 AND id <= ?1 << 32 | 0xffffffff AND model = ?2 ORDER BY id LIMIT ?4`,
            collection,
            encode(model),
            after,
            limit,
          )
          .map(([id, hash, signs]) => ({ id, hash, signs: new Uint8Array(signs) })),
      ),

    vectors: (collection, model, hashes) =>
      read(() =>
        db
          .all<[string, number, ArrayBuffer]>(
            `SELECT hash, (SELECT max(id) & 0xffffffff FROM passages WHERE collection = ?1 AND hash = v.hash), data
             FROM json_each(?3) CROSS JOIN vectors v ON collection = ?1 AND hash = value AND model = ?2`,
            collection,
            encode(model),
            JSON.stringify(hashes),
          )
          .map(([hash, passage, data]) => ({ hash, passage, data: new Uint8Array(data) })),
      ),
  };
}
