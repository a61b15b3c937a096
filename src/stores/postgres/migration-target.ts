import { encode } from "../columns.ts";
import type { SourceFile, SourceSession } from "../migration-source.ts";
import { idsArgument, summaryArgument } from "./arguments.ts";
import { type Database, digest, keyDigest, type Query, READ } from "./database.ts";
import { FILE_FIELDS, fileDigest, fileFields } from "./files.ts";

export type CopyOutcome = "copied" | "unchanged" | "conflict";

interface Copy {
  key: string;
  sourceFingerprint: string;
  /** Locks the target's row whose key is `$1`, and selects a text that changes whenever the row does. */
  targetFingerprintSql: string;
  replace(query: Query): Promise<void>;
}

/**
 * Copies one session or file, unless the source is unchanged since the last copy, or the target has changed. The record
 * in the `copied` table outlives the row, so a later run does not bring back what was deleted from the target.
 */
async function copy(
  db: Database,
  { key, sourceFingerprint, targetFingerprintSql, replace }: Copy,
): Promise<CopyOutcome> {
  async function readLastCopy(query: Query): Promise<{ source?: string; target?: string }> {
    const sql = `SELECT source, target FROM ${db.schema}.copied WHERE key = $1`;
    const [row] = await query<[string, string]>(sql, [key], READ);
    return { source: row?.[0], target: row?.[1] };
  }

  async function readTargetFingerprint(query: Query): Promise<string | undefined> {
    const [row] = await query<[string]>(targetFingerprintSql, [key]);
    return row?.[0];
  }

  // Checked first without a transaction, because most rows of a second run are unchanged.
  if ((await readLastCopy(db.query)).source === sourceFingerprint) return "unchanged";
  return db.transaction(async (query) => {
    await query("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", [key]);
    const lastCopy = await readLastCopy(query);
    if (lastCopy.source === sourceFingerprint) return "unchanged";
    if ((await readTargetFingerprint(query)) !== lastCopy.target) return "conflict";
    await replace(query);
    await query(
      `INSERT INTO ${db.schema}.copied VALUES ($1, $2, $3) ON CONFLICT (key) DO UPDATE SET source = $2, target = $3`,
      [key, sourceFingerprint, await readTargetFingerprint(query)],
    );
    return "copied";
  });
}

export function copySession(db: Database, session: SourceSession): Promise<CopyOutcome> {
  const { schema } = db;
  const { record } = session;
  const key = keyDigest(record.key);
  return copy(db, {
    key,
    sourceFingerprint: session.fingerprint,
    targetFingerprintSql: `SELECT concat_ws(',', id, head, arrivals, lease) FROM ${schema}.sessions WHERE key = $1 FOR UPDATE`,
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
        `UPDATE ${schema}.sessions SET head = $2, arrivals = $3, created_at = $4, updated_at = $5, wake_at = $6,
           log_bytes = (SELECT coalesce(sum(octet_length(data)), 0) FROM ${schema}.entries WHERE session = $1)
         WHERE id = $1`,
        [id, record.head, session.arrivals, record.createdAt, record.updatedAt, session.dueAt],
      );
      await query(`SELECT ${schema}.enqueue(s) FROM ${schema}.sessions s WHERE id = $1 AND wake_at IS NOT NULL`, [id]);
    },
  });
}

export function copyFile(
  db: Database,
  { fingerprint, scope, path, modifiedAt, data }: SourceFile,
): Promise<CopyOutcome> {
  const files = `${db.schema}.files`;
  const key = fileDigest(scope, path);
  return copy(db, {
    key,
    sourceFingerprint: fingerprint,
    targetFingerprintSql: `SELECT version::text FROM ${files} WHERE place = $1 FOR UPDATE`,
    async replace(query) {
      await query(`DELETE FROM ${files} WHERE place = $1`, [key]);
      const sql = `INSERT INTO ${files} (${FILE_FIELDS}, modified_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`;
      await query(sql, [...fileFields(scope, path, data()), modifiedAt]);
    },
  });
}
