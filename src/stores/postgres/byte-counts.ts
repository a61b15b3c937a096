import type { Store } from "../../core/store.ts";
import { type Database, digest, keyDigest, READ } from "./database.ts";

/** Reads the counts that the triggers of format-2.ts keep. */
export function postgresByteCounts({ query, schema }: Database): Pick<Store, "userBytes" | "sessionBytes"> {
  return {
    async userBytes(agent, userId) {
      const sql = `SELECT sum(queued)::float8, sum(stored)::float8 FROM ${schema}.user_bytes WHERE owner = $1`;
      const [row] = await query<[number | null, number | null]>(sql, [digest(agent, userId)], READ);
      return { queuedBytes: row?.[0] ?? 0, storedBytes: row?.[1] ?? 0 };
    },
    async sessionBytes(key) {
      const sql = `SELECT log_bytes::float8 FROM ${schema}.sessions WHERE key = $1`;
      const [row] = await query<[number]>(sql, [keyDigest(key)], READ);
      return row?.[0] ?? 0;
    },
  };
}

/** Deletes the rows of the owner `$1` if they add up to nothing, so that an erased user leaves no trace. */
export const deleteEmptyCounts = (schema: string): string => `
  WITH locked AS MATERIALIZED (SELECT * FROM ${schema}.user_bytes WHERE owner = $1 ORDER BY slot FOR UPDATE)
  DELETE FROM ${schema}.user_bytes WHERE owner = $1 AND slot IN (SELECT slot FROM locked)
    AND (SELECT sum(queued) = 0 AND sum(stored) = 0 FROM locked)`;
