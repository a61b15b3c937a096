import { Logger, runMigrations, runTaskListOnce, type WorkerPool } from "graphile-worker";
import type pg from "pg";
import type { KeyRow } from "../columns.ts";
import type { Database } from "./database.ts";

// All that touches graphile-worker, which is loaded only by a node that installs the schema or runs turns.

// It would log every job. Its failures are those of its queries, which are reported where they happen.
const logger = new Logger(() => () => {});

export function installQueue(db: Database, schema: string): Promise<void> {
  return runMigrations({ pgPool: db.hints, schema, logger });
}

export interface Taker {
  task: string;
  /** Resolves when there is room for one more job; with `false` to take no more. */
  room(): Promise<boolean>;
  take(key: KeyRow): void;
}

/**
 * Gives a function that takes jobs until there are none, one at a time.
 *
 * graphile-worker's continuous mode polls once for each unit of concurrency, holds timers that keep the process alive,
 * and leaves a rejection unhandled when the database goes away. So it runs only on demand, through a client whose
 * queries do not reject.
 */
export function createDrain(db: Database, schema: string, { task, room, take }: Taker): () => Promise<void> {
  let pool: WorkerPool;
  let failure: unknown;
  let hasWorked = false;
  const underWay = new Set<Promise<unknown>>();

  const client = {
    async query(statement: pg.QueryConfig) {
      const result = db.hints.query(statement).catch((error) => {
        failure = error;
        return { rows: [] };
      });
      underWay.add(result);
      return result.finally(() => underWay.delete(result));
    },
  };

  // Awaited before each job is fetched, so a node that is full leaves the jobs to others.
  async function forbiddenFlags(): Promise<null> {
    if (!(await room())) void pool.gracefulShutdown();
    return null;
  }

  let options = { schema, logger, noHandleSignals: true, forbiddenFlags };
  const tasks = { [task]: (payload: unknown) => take(payload as KeyRow) };

  return async () => {
    failure = undefined;
    pool = runTaskListOnce(options, tasks, client as unknown as pg.PoolClient);
    await pool.promise;
    await Promise.all(underWay);
    hasWorked ||= !failure;
    // The first run looks up the task's id and keeps the answer, even an empty one, for as long as the options.
    if (!hasWorked) options = { ...options };
    if (failure) throw failure;
  };
}
