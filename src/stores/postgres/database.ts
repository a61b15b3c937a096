import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { FORMAT_VERSION, type SessionKey } from "../../core/store.ts";
import { FULL_AFTER_FAILURE_MS } from "../errors.ts";
import type { Address } from "./address.ts";
import { isConnectionLost, isDiskFull, isRolledBack, isTimeout, isTooManyConnections, toStoreError } from "./errors.ts";
import { createLimiter } from "./limiter.ts";

const CONNECT_TIMEOUT_MS = 4000;
const QUERY_TIMEOUT_MS = 8000;
const URGENT_CONNECTIONS = 2;
const REFUSAL_PAUSE_MS = 100;
/** The time-out of queries whose time grows with their data. */
export const BULK_TIMEOUT_MS = 120_000;

export interface QueryOptions {
  /** Running it twice is the same as running it once, so it is retried when its connection is lost. */
  idempotent?: boolean;
  timeoutMs?: number;
  /** Not prepared, so that the server plans it for its values each time. */
  replan?: boolean;
  /** Runs on `urgentPool`. A crash of the server may undo it. */
  urgent?: boolean;
}

/** Runs one statement as its own transaction, which the server ends even if this process stalls. Rows are arrays. */
export type Query = <Row extends unknown[]>(sql: string, values?: unknown[], options?: QueryOptions) => Promise<Row[]>;

export interface Database {
  address: Address;
  /** The quoted name of the schema. */
  schema: string;
  query: Query;
  /** Its locks last for many round trips, so use it only for work that no running node waits for. */
  transaction<T>(work: (query: Query) => Promise<T>): Promise<T>;
  /** For jobs, renewals and notifications. They do not queue behind other queries, or wait for the disk. */
  urgentPool: pg.Pool;
  /** A connection outside the pools, not yet connected. */
  client(): pg.Client;
  /** Whether a query has just failed for lack of disk space. The server has no way to ask how much is left. */
  isFull(): boolean;
  close(): Promise<void>;
}

export const READ: QueryOptions = { idempotent: true };
export const BULK: QueryOptions = { idempotent: true, timeoutMs: BULK_TIMEOUT_MS };

/** The usual time-out, plus a second for each megabyte. */
export const timeoutFor = (bytes: number): number => QUERY_TIMEOUT_MS + Math.ceil(bytes / 1000);

/** Ids can be longer than an index allows, so rows are found by 128 bits of their SHA-256, kept as a uuid. */
export function digest(...parts: string[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 32);
}

export const keyDigest = (key: SessionKey): string => digest(key.agent, key.userId, key.sessionId);

/**
 * SQL that holds if the placeholder `id` is null or a session's id. The lock makes a deletion of the session wait until
 * this write has committed.
 */
export const sessionExists = (schema: string, id: string): string =>
  `(${id}::bigint IS NULL OR EXISTS (SELECT FROM ${schema}.sessions WHERE id = ${id} FOR KEY SHARE))`;

// An "error" event with no listener ends the process. A broken connection already fails its query, and is replaced.
const ignore = () => {};

async function run(pool: pg.Pool, statement: pg.QueryConfig): Promise<unknown[]> {
  try {
    return (await pool.query(statement)).rows;
  } catch (error) {
    // The pause keeps this place in the limiter taken, so that waiting queries reuse the connections that are open.
    if (isTooManyConnections(error)) await sleep(REFUSAL_PAUSE_MS);
    throw error;
  }
}

export function createDatabase(address: Address): Database {
  const config: pg.ClientConfig = {
    connectionString: address.connectionString,
    application_name: "belay",
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: QUERY_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };

  function createPool(max: number, settings: string): pg.Pool {
    // Sequential scans are off: the queue's table is usually almost empty, and a plan cached then would scan it in a
    // burst.
    const onConnect = (client: pg.ClientBase) =>
      client.query(
        `SET lock_timeout = '5s'; SET idle_in_transaction_session_timeout = '30s'; SET jit = off; SET enable_seqscan = off;
         SET default_transaction_isolation = 'read committed'; SET belay.format = ${FORMAT_VERSION}; ${settings}`,
      );
    return new pg.Pool({ ...config, max, allowExitOnIdle: true, idleTimeoutMillis: 30_000, onConnect })
      .on("error", ignore)
      .on("connect", (client) => client.on("error", ignore));
  }

  const pool = createPool(address.poolSize, "");
  const urgentPool = createPool(URGENT_CONNECTIONS, "SET synchronous_commit = off");
  // A pool counts the wait for a free connection toward its time-out, which would fail a burst on a healthy server.
  // So queries wait in a limiter instead.
  const limit = createLimiter(address.poolSize, isTimeout);
  const limitUrgent = createLimiter(URGENT_CONNECTIONS, isTimeout);
  /** The name of each prepared statement, by its SQL. */
  const statementNames = new Map<string, string>();
  let fullUntil = 0;

  async function query<Row>(text: string, values: unknown[] = [], options: QueryOptions = {}): Promise<Row[]> {
    if (!options.replan && !statementNames.has(text)) statementNames.set(text, `belay${statementNames.size}`);
    const name = statementNames.get(text);
    const statement = { name, text, values, rowMode: "array", query_timeout: options.timeoutMs };
    let refusals = 0;
    let retries = 0;

    function shouldRetry(error: unknown): boolean {
      if (isTooManyConnections(error)) {
        refusals++;
        return refusals * REFUSAL_PAUSE_MS < CONNECT_TIMEOUT_MS;
      }
      const isSafe = isRolledBack(error) || (options.idempotent && isConnectionLost(error));
      if (!isSafe) return false;
      // Every connection in the pool may be broken, so there is one retry for each.
      retries++;
      return retries <= address.poolSize;
    }

    while (true) {
      try {
        const rows = options.urgent ? limitUrgent(() => run(urgentPool, statement)) : limit(() => run(pool, statement));
        return (await rows) as Row[];
      } catch (error) {
        if (isDiskFull(error)) fullUntil = performance.now() + FULL_AFTER_FAILURE_MS;
        if (!shouldRetry(error)) throw toStoreError(address, error);
      }
    }
  }

  async function transaction<T>(work: (query: Query) => Promise<T>): Promise<T> {
    const client = await pool.connect();
    const query: Query = async (text, values) => {
      const statement = { text, values, rowMode: "array", query_timeout: BULK_TIMEOUT_MS };
      return (await client.query(statement)).rows;
    };
    try {
      await query("BEGIN");
      const result = await work(query);
      await query("COMMIT");
      client.release();
      return result;
    } catch (error) {
      // Ending the connection rolls back.
      client.release(true);
      throw error;
    }
  }

  return {
    address,
    transaction: (work) => transaction(work).catch((error) => Promise.reject(toStoreError(address, error))),
    schema: `"${address.schema}"`,
    urgentPool,
    query,
    isFull: () => performance.now() < fullUntil,
    client: () => new pg.Client(config).on("error", ignore),
    async close() {
      await Promise.all([pool.end(), urgentPool.end()]);
    },
  };
}
