import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type Libsql from "libsql";

/** A number is bound as a float, and text is cut at a NUL. */
export type Value = string | number | null | Uint8Array;

/** Synchronous. Statements are prepared once, and rows are arrays. It never waits for a lock. */
export interface Connection {
  exec(sql: string): void;
  run(sql: string, ...values: Value[]): { changes: number; lastInsertRowid: number };
  get<Row extends unknown[]>(sql: string, ...values: Value[]): Row | undefined;
  all<Row extends unknown[]>(sql: string, ...values: Value[]): Row[];
  /** Undoes the open transaction, if SQLite has not done so already. */
  rollback(): void;
  close(): void;
}

function runsOnGlibc(): boolean {
  try {
    return /\/libc(\.so\.6|-2\.\d+\.so)$/m.test(readFileSync("/proc/self/maps", "latin1"));
  } catch {
    return false;
  }
}

function loadLibsql(): typeof Libsql {
  // libsql asks for a process report to learn which C library this is. That is slow, and blocks on a DNS lookup for
  // every open socket. So the report is cut down while libsql loads.
  const report = process.report as { excludeNetwork?: boolean; getReport(): object };
  const { excludeNetwork = false, getReport } = report;
  report.excludeNetwork = true;
  if (runsOnGlibc()) report.getReport = () => ({ header: { glibcVersionRuntime: "2" } });
  try {
    // `require` loads this CommonJS package faster than `import` does.
    return createRequire(import.meta.url)("libsql");
  } finally {
    Object.assign(report, { excludeNetwork, getReport });
  }
}

let Database: typeof Libsql | undefined;

export function connect(location: string): Connection {
  Database ??= loadLibsql();
  const db = new Database(location, { timeout: 0 });
  // One cache for each way to run: libsql's `get` ignores its values on a statement that `all` or `run` last used.
  const [forRun, forGet, forAll] = [new Map(), new Map(), new Map()];

  function execute<T>(
    cache: Map<string, Libsql.Statement>,
    sql: string,
    values: Value[],
    method: "run" | "get" | "all",
  ): T {
    let statement = cache.get(sql);
    if (!statement) {
      statement = method === "run" ? db.prepare(sql) : db.prepare(sql).raw();
      cache.set(sql, statement);
    }
    try {
      return statement[method](values) as T;
    } catch (error) {
      // `iterate` resets the statement without running it. Otherwise it would keep its old values and its read lock.
      statement.iterate(values);
      throw error;
    }
  }

  return {
    exec: (sql) => void db.exec(sql),
    run: (sql, ...values) => execute(forRun, sql, values, "run"),
    get: (sql, ...values) => execute(forGet, sql, values, "get"),
    all: (sql, ...values) => execute(forAll, sql, values, "all"),
    rollback() {
      if (db.inTransaction) db.exec("ROLLBACK");
    },
    close() {
      // The file stays open until its statements have been collected.
      for (const cache of [forRun, forGet, forAll]) cache.clear();
      db.close();
    },
  };
}
