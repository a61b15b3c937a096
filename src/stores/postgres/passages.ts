import {
  type CollectionKey,
  type NewPassage,
  type PassageStore,
  SESSIONS_COLLECTION,
  type TermQuery,
} from "../../core/passage-store.ts";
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
import { BULK, type Database, digest, keyDigest, READ } from "./database.ts";

// These tables grow fast, and a plan that was cached while they were small would scan them.
const LOOKUP = { ...BULK, replan: true };

const collectionDigest = ({ agent, userId, name }: CollectionKey) => digest(agent, userId, name);

function placeArgument(key: CollectionKey): string {
  const { agent, userId, name } = key;
  return JSON.stringify([collectionDigest(key), digest(agent, userId), encode(agent), encode(userId), encode(name)]);
}

const passageArgument = ({ terms, length, hash, data }: NewPassage) => [terms.join(" "), length, hash, data];

/** The condition and values for the rows of one user, or of all. */
function ofUsers(agent: string, userId: string | undefined): [string, string[]] {
  return userId === undefined ? ["agent = $1", [encode(agent)]] : ["owner = $1", [digest(agent, userId)]];
}

function toTsquery(collection: number, { all, none = [], prefix }: TermQuery): string {
  const quote = (term: string) => `'${collection}x${term.replace(/['\\]/g, "\\$&")}'`;
  return [...all.map((term) => quote(term) + (prefix ? ":*" : "")), ...none.map((term) => `!${quote(term)}`)].join(
    " & ",
  );
}

/**
 * The highest $2 ids in the collection $1 that match. The planner cannot be trusted to know a rare term, and would scan
 * a whole collection that is newer than its statistics. So the index is asked first, and only a term with many matches
 * may be found by scanning from the newest passage.
 */
function newestMatches(schema: string, tsquery: string): string {
  const matching = `SELECT id FROM ${schema}.passages WHERE terms @@ ${tsquery}`;
  return `(SELECT to_json(CASE WHEN cardinality(ids) < 4 * $2::integer
      THEN ARRAY(SELECT id FROM unnest(ids) AS id ORDER BY id DESC LIMIT $2::integer)
      ELSE ARRAY(${matching} AND collection = $1 ORDER BY id DESC LIMIT $2::integer) END)
    FROM (SELECT ARRAY(${matching} LIMIT 4 * $2::integer) AS ids OFFSET 0) AS found)`;
}

/** Terms are kept in a `tsvector` under a GIN index, and vectors as bytes, so no extension is needed. */
export function postgresPassages({ query, schema }: Database): PassageStore {
  return {
    async find(key) {
      const sql = `SELECT ${COLLECTION_COLUMNS} FROM ${schema}.collections WHERE key = $1`;
      const [row] = await query<CollectionRow>(sql, [collectionDigest(key)], READ);
      return row && collectionOf(row);
    },

    async list(agent, userId) {
      const [where, values] = ofUsers(agent, userId);
      const sql = `SELECT agent, user_id, name FROM ${schema}.collections WHERE ${where}`;
      return (await query<KeyRow>(sql, values, BULK)).map(collectionKeyOf);
    },

    async drop(key) {
      await query(`DELETE FROM ${schema}.collections WHERE key = $1`, [collectionDigest(key)], BULK);
    },

    async versions(key) {
      const rows = await query<[string, string]>(
        `SELECT name, version FROM ${schema}.documents WHERE collection = (SELECT id FROM ${schema}.collections WHERE key = $1)`,
        [collectionDigest(key)],
        BULK,
      );
      return rows.map(([name, version]) => [decode(name), decode(version)]);
    },

    async put(key, documents, ifSession) {
      const given = documents.map(({ name, version, passages }) => [
        digest(name),
        encode(name),
        encode(version),
        passages.map(passageArgument),
      ]);
      const values = [placeArgument(key), JSON.stringify(given), ifSession && keyDigest(ifSession)];
      const [row] = await query<[boolean]>(`SELECT ${schema}.put_documents($1, $2, $3)`, values, BULK);
      return row![0];
    },

    async remove(key, names) {
      const digests = names.map((name) => digest(name));
      await query(`SELECT ${schema}.remove_documents($1, $2)`, [collectionDigest(key), digests], BULK);
    },

    async behind(agent, userId) {
      const [where, values] = ofUsers(agent, userId);
      const sql = `SELECT agent, user_id, session_id, s.id, ${INDEXED_TO}
        FROM ${schema}.sessions s LEFT JOIN LATERAL (SELECT version FROM ${schema}.documents WHERE session = s.id LIMIT 1) d ON true
        WHERE ${where} AND head > ${INDEXED_TO} ORDER BY updated_at`;
      return (await query<UnindexedRow>(sql, values, BULK)).map(unindexedOf);
    },

    async append({ key, incarnation, indexed }, to, passages) {
      const place = placeArgument({ ...key, name: SESSIONS_COLLECTION });
      const values = [place, incarnation, indexed, to, JSON.stringify(passages.map(passageArgument))];
      const [row] = await query<[boolean]>(`SELECT ${schema}.append_passages($1, $2, $3, $4, $5)`, values, BULK);
      return row![0];
    },

    async match(collection, queries, limit) {
      if (!queries.length) return [];
      const columns = queries.map((_, at) => newestMatches(schema, `$${at + 3}::tsquery`));
      const values = [collection, limit, ...queries.map((each) => toTsquery(collection, each))];
      return (await query<number[][]>(`SELECT ${columns.join(", ")}`, values, LOOKUP))[0]!;
    },

    async get(collection, ids, around) {
      const rows = await query<PassageRow>(
        `SELECT DISTINCT ON (near.id) near.id, (SELECT name FROM ${schema}.documents WHERE id = hit.document), near.position, near.data
         FROM unnest($2::integer[]) AS wanted(id),
           LATERAL (SELECT document, position FROM ${schema}.passages WHERE collection = $1 AND id = wanted.id LIMIT 1) hit,
           LATERAL (SELECT id, position, data FROM ${schema}.passages
             WHERE document = hit.document AND position BETWEEN hit.position - $3 AND hit.position + $3 OFFSET 0) near`,
        [collection, ids, around],
        LOOKUP,
      );
      return rows.map(passageOf);
    },

    async unembedded(collection, model, { after, limit }) {
      const rows = await query<[number, string, string]>(
        `SELECT id, hash, data FROM ${schema}.passages p WHERE collection = $1 AND id > $3
         AND NOT EXISTS (SELECT FROM ${schema}.vectors WHERE collection = $1 AND hash = p.hash AND model = $2 OFFSET 0)
         ORDER BY id LIMIT $4`,
        [collection, encode(model), after, limit],
        LOOKUP,
      );
      return rows.map(([id, hash, data]) => ({ id, hash, data }));
    },

    async addVectors(collection, model, vectors) {
      const columns = [
        vectors.map(({ hash }) => hash),
        vectors.map(({ signs }) => Buffer.from(signs)),
        vectors.map(({ data }) => Buffer.from(data)),
      ];
      await query(`SELECT ${schema}.add_vectors($1, $2, $3, $4, $5)`, [collection, encode(model), ...columns], BULK);
    },

    async signs(collection, model, { after, limit }) {
      const rows = await query<[number, string, Uint8Array]>(
        `SELECT id, hash, signs FROM ${schema}.vectors WHERE collection = $1 AND model = $2 AND id > $3 ORDER BY id LIMIT $4`,
        [collection, encode(model), after, limit],
        LOOKUP,
      );
      return rows.map(([id, hash, signs]) => ({ id, hash, signs }));
    },

    async vectors(collection, model, hashes) {
      const rows = await query<[string, number, Uint8Array]>(
        `SELECT wanted.hash, newest.id, vector.data FROM unnest($3::text[]) AS wanted(hash),
           LATERAL (SELECT data FROM ${schema}.vectors WHERE collection = $1 AND hash = wanted.hash AND model = $2 LIMIT 1) vector,
           LATERAL (SELECT max(id + 0) AS id FROM ${schema}.passages WHERE collection = $1 AND hash = wanted.hash) newest`,
        [collection, encode(model), hashes],
        LOOKUP,
      );
      return rows.map(([hash, passage, data]) => ({ hash, passage, data }));
    },
  };
}
