import type { SearchIndex } from "../../core/store.ts";
import { type KeyRow, keyOf } from "../columns.ts";
import { BULK, type Database, digest, keyDigest, READ } from "./database.ts";

/**
 * Terms are kept as arrays under a GIN index, which needs no extension. Each is prefixed with part of its user's
 * digest.
 */
export function postgresSearch({ query, schema }: Database): SearchIndex {
  const withOwnerPrefix = (owner: string, terms: string[]) => terms.map((term) => owner.slice(0, 6) + term);

  return {
    async behind(agent, userId) {
      const rows = await query<[...KeyRow, number]>(
        `SELECT agent, user_id, session_id, indexed_to FROM ${schema}.sessions
         WHERE owner = $1 AND head > indexed_to ORDER BY updated_at`,
        [digest(agent, userId)],
        READ,
      );
      return rows.map((row) => ({ key: keyOf(row), indexed: row[3] }));
    },

    async add(key, { from, to }, entries) {
      const owner = digest(key.agent, key.userId);
      const rows = entries
        .filter(({ terms }) => terms.length)
        .map(({ seq, terms }) => [seq, withOwnerPrefix(owner, terms).join(" ")]);
      await query(
        `SELECT ${schema}.index_entries($1, $2, $3, $4)`,
        [keyDigest(key), from, to, JSON.stringify(rows)],
        BULK,
      );
    },

    async find(agent, userId, terms, limit) {
      if (!terms.length) return [];
      const owner = digest(agent, userId);
      // Planned each time: common terms are found fastest by scanning from the newest entry, and rare ones by the
      // index.
      const rows = await query<[...KeyRow, number]>(
        `SELECT agent, user_id, session_id, seq FROM (
           SELECT id, session, seq FROM ${schema}.search_entries WHERE owner = $1 AND terms @> $2 ORDER BY id DESC LIMIT $3
         ) hit JOIN ${schema}.sessions s ON s.id = hit.session ORDER BY hit.id DESC`,
        [owner, withOwnerPrefix(owner, terms), limit],
        { ...READ, replan: true },
      );
      return rows.map((row) => ({ key: keyOf(row), seq: row[3] }));
    },
  };
}
