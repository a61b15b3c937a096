import { encode } from "../columns.ts";
import type { FileCopy, SessionCopy } from "../migration-source.ts";
import { idsArgument, summaryArgument } from "./arguments.ts";
import { type Database, digest, keyDigest, type Query, READ } from "./database.ts";
import { FILE_FIELDS, fileFields, placeOf } from "./files.ts";

export type Outcome = "copied" | "unchanged" | "conflict";

interface Copy {
  key: string;
  mark: string;
  /** Locks the row whose key is `$1`, and gives a text that changes whenever it does. */
  standing: string;
  replace(query: Query): Promise<void>;
}

/**
 * Copies unless that has been done, or would overwrite what was not put there by a copy. The record of it outlives the
 * row, so running again does not bring back what was deleted here.
 */
async function copy(db: Database, { key, mark, standing, replace }: Copy): Promise<Outcome> {
  const past = async (query: Query) =>
    (await query<[string, string]>(`SELECT source, target FROM ${db.schema}.copied WHERE key = $1`, [key], READ))[0] ??
    [];
  if ((await past(db.query))[0] === mark) return "unchanged";
  return db.transaction(async (query) => {
    const present = async () => (await query<[string]>(standing, [key]))[0]?.[0];
    await query("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", [key]);
    const [source, target] = await past(query);
    if (source === mark) return "unchanged";
    if ((await present()) !== target) return "conflict";
    await replace(query);
    await query(
      `INSERT INTO ${db.schema}.copied VALUES ($1, $2, $3) ON CONFLICT (key) DO UPDATE SET source = $2, target = $3`,
      [key, mark, await present()],
    );
    return "copied";
  });
}

export function copySession(db: Database, session: SessionCopy): Promise<Outcome> {
  const { schema } = db;
  const { record } = session;
  const key = keyDigest(record.key);
  return copy(db, {
    key,
    mark: session.mark,
    standing: `SELECT concat_ws(',', id, head, arrivals, lease) FROM ${schema}.sessions WHERE key = $1 FOR UPDATE`,
    async replace(query) {
      await query(`SELECT ${schema}.remove(id) FROM ${schema}.sessions WHERE key = $1`, [key]);
      const [id] = (await query<[string]>(`SELECT ${schema}.make($1)`, [idsArgument(record.key)]))[0]!;
      for (const page of session.log()) {
        await query(
          `INSERT INTO ${schema}.entries SELECT $1, seq, data FROM jsonb_to_recordset($2) AS page (seq integer, data text)`,
          [id, JSON.stringify(page)],
        );
      }
      const checkpoint = session.checkpoint();
      if (checkpoint)
        await query(`INSERT INTO ${schema}.checkpoints VALUES ($1, $2, $3)`, [id, checkpoint.seq, checkpoint.data]);
      const inbox = session
        .inbox()
        .map(({ id, data }) => ({ digest: digest(id), id: data === null ? null : encode(id), data }));
      await query(
        `INSERT INTO ${schema}.inbox (session, digest, id, data)
         SELECT $1, * FROM jsonb_to_recordset($2) AS inbox (digest uuid, id text, data text)`,
        [id, JSON.stringify(inbox)],
      );
      await query(`SELECT ${schema}.set_summary($1, $2)`, [id, summaryArgument(record)]);
      await query(
        `UPDATE ${schema}.sessions SET head = $2, arrivals = $3, created_at = $4, updated_at = $5, wake_at = $6 WHERE id = $1`,
        [id, record.head, session.arrivals, record.createdAt, record.updatedAt, session.dueAt],
      );
      await query(`SELECT ${schema}.enqueue(s) FROM ${schema}.sessions s WHERE id = $1 AND wake_at IS NOT NULL`, [id]);
    },
  });
}

export function copyFile(db: Database, { mark, scope, path, modifiedAt, data }: FileCopy): Promise<Outcome> {
  const files = `${db.schema}.files`;
  const key = placeOf(scope, path);
  return copy(db, {
    key,
    mark,
    standing: `SELECT version::text FROM ${files} WHERE place = $1 FOR UPDATE`,
    async replace(query) {
      await query(`DELETE FROM ${files} WHERE place = $1`, [key]);
      const sql = `INSERT INTO ${files} (${FILE_FIELDS}, modified_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`;
      await query(sql, [...fileFields(scope, path, data()), modifiedAt]);
    },
  });
}
