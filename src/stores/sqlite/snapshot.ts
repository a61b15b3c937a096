import { AUDIT_COLUMNS, type AuditRow } from "../audit-sql.ts";
import { decode, RECORD_COLUMNS, type RecordRow, recordOf } from "../columns.ts";
import type { SourceFile, SourceSession } from "../migration-source.ts";
import { CALL_COLUMNS, type CallRow } from "../usage-sql.ts";
import type { Value } from "./driver.ts";
import { toStoreError } from "./errors.ts";
import { openDatabase } from "./schema.ts";

export interface Snapshot {
  /** Every name under which a session or a job is stored. */
  agents(): string[];
  sessions(): Iterable<SourceSession>;
  files(): Iterable<SourceFile>;
  /** The records of model calls, in pages. */
  calls(): Iterable<CallRow[]>;
  /** The audit, in pages. */
  audit(): Iterable<AuditRow[]>;
  close(): void;
}

const PAGE_ROWS = 200;

/** Reads the store at the absolute `path` in one transaction, so later writes by other processes are not seen. */
export async function openSnapshot(path: string): Promise<Snapshot> {
  const name = `The store ${path}`;
  const db = await openDatabase(path, name, 5000);
  db.exec("BEGIN");

  function all<Row extends unknown[]>(sql: string, ...values: Value[]): Row[] {
    try {
      return db.all<Row>(sql, ...values);
    } catch (error) {
      throw toStoreError(name, error);
    }
  }

  /** `sql` must order its rows by their first column, and select those above its first parameter. */
  function* pages<Row extends [number, ...unknown[]]>(sql: string, ...values: number[]): Iterable<Row[]> {
    let after = 0;
    while (true) {
      const page = all<Row>(`${sql} LIMIT ${PAGE_ROWS}`, after, ...values);
      if (!page.length) return;
      yield page;
      after = page.at(-1)![0];
    }
  }

  /** The rows of a table whose key is its first three columns: `agent`, `at` and `id`. */
  function* pagesByTime<Row extends CallRow>(table: string, columns: string[]): Iterable<Row[]> {
    const sql = `SELECT ${columns} FROM ${table} WHERE (agent, at, id) > (?, ?, ?) ORDER BY agent, at, id LIMIT ${PAGE_ROWS}`;
    for (let page = all<Row>(sql, "", 0, ""); page.length; page = all(sql, ...page.at(-1)!.slice(0, 3))) yield page;
  }

  function sessionOf([id, arrivals, dueAt, ...row]: [number, number, number | null, ...RecordRow]): SourceSession {
    const record = recordOf(row);
    return {
      fingerprint: [record.createdAt, record.head, arrivals].join(),
      record,
      arrivals,
      dueAt,
      *log() {
        const sql =
          "SELECT id & 0xffffffff, data FROM entries WHERE id > ?2 << 32 | ?1 AND id < ?2 + 1 << 32 ORDER BY id";
        for (const page of pages<[number, string]>(sql, id)) yield page.map(([seq, data]) => ({ seq, data }));
      },
      checkpoint() {
        const [row] = all<[number, string]>("SELECT seq, data FROM checkpoints WHERE session = ?", id);
        return row && { seq: row[0], data: row[1] };
      },
      inbox: () =>
        all<[string, string | null]>(
          "SELECT i.id, data FROM inbox_ids i LEFT JOIN inbox USING (position) WHERE i.session = ? ORDER BY position",
          id,
        ).map(([id, data]) => ({ id: decode(id), data })),
    };
  }

  function fileOf([version, modifiedAt, ...place]: [number, number, ...string[]]): SourceFile {
    const [agent = "", userId = "", area = "", path = ""] = place.map(decode);
    const data = () => Buffer.from(all<[ArrayBuffer]>("SELECT data FROM files WHERE version = ?", version)[0]![0]);
    return { fingerprint: [modifiedAt, version].join(), scope: { agent, userId, area }, path, modifiedAt, data };
  }

  return {
    agents: () => all<[string]>("SELECT DISTINCT agent FROM sessions ORDER BY agent").map(([name]) => decode(name)),
    *sessions() {
      const sql = `SELECT id, arrivals, coalesce(lease_until, wake_at), ${RECORD_COLUMNS} FROM sessions WHERE id > ? ORDER BY id`;
      for (const page of pages<Parameters<typeof sessionOf>[0]>(sql)) yield* page.map(sessionOf);
    },
    *files() {
      const sql =
        "SELECT version, modified_at, agent, user_id, area, path FROM files WHERE version > ? ORDER BY version";
      for (const page of pages<Parameters<typeof fileOf>[0]>(sql)) yield* page.map(fileOf);
    },
    calls: () => pagesByTime("model_calls", CALL_COLUMNS),
    audit: () => pagesByTime<AuditRow>("audit", AUDIT_COLUMNS),
    close() {
      db.rollback();
      db.close();
    },
  };
}
