import { Logger, runMigrations, runTaskListOnce, type WorkerPool } from "graphile-worker";
import type pg from "pg";
import type { KeyRow } from "../columns.ts";
import type { Database } from "./database.ts";

// The queue is graphile-worker's. This file is loaded only by a node that installs the schema or runs turns.
//
// Belay uses its public interface: `runMigrations` and `runTaskListOnce` here, and `add_job`, `complete_jobs`,
// `force_unlock_workers` and the `jobs` view in functions.ts. Three things cannot be done that way in 0.17.3. They are
// all in this file, and they are why package.json pins that version.
//
// 1. Outliving a database outage. With a real pool or client, it does not await the query that completes a job, so a
//    failure is an unhandled rejection. It also retries a server that is starting up 100 times, up to minutes apart,
//    which nothing can cancel. So it gets a stand-in client whose queries never reject (`createQueueRunner`).
// 2. Finding old locks quickly. Every run looks for them, and would read every job to do so. So Belay adds an index to
//    its private table of jobs (`privateTableChanges`).
// 3. Adding more than 2^31 jobs. Every `add_job` uses up one number of the 32-bit counter of its private table of
//    tasks. So Belay lets that counter wrap around (`privateTableChanges`).

// It would log every job. It fails only when a query does, and Belay reports that itself.
const logger = new Logger(() => () => {});

/** Creates the queue's own schema, if it is missing. */
export function installQueue(db: Database, schema: string): Promise<void> {
  return runMigrations({ pgPool: db.urgentPool, schema, logger });
}

/** SQL to run once after `installQueue`. `queue` is the quoted name of the queue's schema. */
export const privateTableChanges = (queue: string): string => `
CREATE INDEX IF NOT EXISTS belay_locked ON ${queue}._private_jobs (locked_at) WHERE locked_at IS NOT NULL;
ALTER TABLE ${queue}._private_tasks ALTER id SET CYCLE;
`;

export interface JobHandler {
  /** The queue's name for this agent's jobs. */
  task: string;
  /** Resolves with `true` when a slot is free, or with `false` to stop taking jobs. */
  waitForSlot(): Promise<boolean>;
  onJob(key: KeyRow): void;
}

/**
 * Returns a function that takes jobs, one at a time, until none is due. It rejects if any query failed.
 *
 * The queue runs only on demand, because its continuous mode polls once for each slot and keeps the process alive.
 */
export function createQueueRunner(
  db: Database,
  schema: string,
  { task, waitForSlot, onJob }: JobHandler,
): () => Promise<void> {
  let workerPool: WorkerPool;
  let failure: unknown;
  let hasSucceeded = false;
  const pendingQueries = new Set<Promise<unknown>>();

  const standInClient = {
    async query(statement: pg.QueryConfig) {
      const result = db.urgentPool.query(statement).catch((error) => {
        failure = error;
        return { rows: [] };
      });
      pendingQueries.add(result);
      return result.finally(() => pendingQueries.delete(result));
    },
  };

  // The queue awaits this before it fetches each job, so a node with no free slot leaves the jobs to other nodes.
  async function forbiddenFlags(): Promise<null> {
    if (!(await waitForSlot())) void workerPool.gracefulShutdown();
    return null;
  }

  let options = { schema, logger, noHandleSignals: true, forbiddenFlags };
  const tasks = { [task]: (payload: unknown) => onJob(payload as KeyRow) };

  return async () => {
    failure = undefined;
    workerPool = runTaskListOnce(options, tasks, standInClient as unknown as pg.PoolClient);
    await workerPool.promise;
    await Promise.all(pendingQueries);
    if (!failure) {
      hasSucceeded = true;
      return;
    }
    // The queue caches the task's id for each options object, even when the lookup failed. A new object clears that.
    if (!hasSucceeded) options = { ...options };
    throw failure;
  };
}
