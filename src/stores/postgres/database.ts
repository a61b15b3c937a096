import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import type { SessionKey } from "../../core/store.ts";
import type { Address } from "./address.ts";
import { explain, wasCut, wasFull, wasSilent, wasUndone } from "./errors.ts";
import { createLine } from "./limiter.ts";

const CONNECT_MS = 4000;
const QUERY_MS = 8000;
const HINT_CONNECTIONS = 2;
const FULL_PAUSE_MS = 100;
/** For what takes as long as its data is large. */
export const BULK_MS = 120_000;

export interface QueryOptions {
  /** Running it twice is the same as running it once, so it is tried again when its connection was cut. */
  repeatable?: boolean;
  timeoutMs?: number;
  /** Planned afresh for its values, and not prepared. */
  replan?: boolean;
  /** Runs on `urgentPool`. A crash of the server may undo it. */
  urgent?: boolean;
}

/** One statement, and so one transaction that ends without a word from this process. Rows are arrays. */
export type Query = <Row extends unknown[]>(sql: string, values?: unknown[], options?: QueryOptions) => Promise<Row[]>;

export interface Database {
  address: Address;
  /** The quoted name of the schema. */
  schema: string;
  query: Query;
  /** For work that no running node waits on: its locks last for many round trips. */
  transaction<T>(work: (query: Query) => Promise<T>): Promise<T>;
  /** For jobs, renewals and notifications. They do not queue behind other queries, or wait for the disk. */
  urgentPool: pg.Pool;
  /** A connection outside the pools, not yet connected. */
  client(): pg.Client;
  close(): Promise<void>;
}

export const READ: QueryOptions = { repeatable: true };

/** Allows a second for each megabyte. */
export const timeoutFor = (bytes: number): number => QUERY_MS + Math.ceil(bytes / 1000);

/** Ids can be longer than an index allows, so rows are found by 128 bits of their SHA-256, kept as a uuid. */
export function digest(...parts: string[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 32);
}

export const keyDigest = (key: SessionKey): string => digest(key.agent, key.userId, key.sessionId);

// A broken connection fails its query, if it has one, and is replaced. Unheard, its event would end the process.
const ignore = () => {};

async function run(pool: pg.Pool, statement: pg.QueryConfig): Promise<unknown[]> {
  try {
    return (await pool.query(statement)).rows;
  } catch (error) {
    // This keeps its place in the line empty, so that those behind it take the connections that are already open.
    if (wasFull(error)) await sleep(FULL_PAUSE_MS);
    throw error;
  }
}

export function createDatabase(address: Address): Database {
  const config: pg.ClientConfig = {
    connectionString: address.connectionString,
    application_name: "belay",
    connectionTimeoutMillis: CONNECT_MS,
    query_timeout: QUERY_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };

  function createPool(max: number, settings: string): pg.Pool {
    // A plan that was made while a table was nearly empty, as the queue's mostly is, would scan it all through a burst.
    const onConnect = (client: pg.ClientBase) =>
      client.query(
        `SET lock_timeout = '5s'; SET idle_in_transaction_session_timeout = '30s'; SET jit = off; SET enable_seqscan = off;
         SET default_transaction_isolation = 'read committed'; ${settings}`,
      );
    return new pg.Pool({ ...config, max, allowExitOnIdle: true, idleTimeoutMillis: 30_000, onConnect })
      .on("error", ignore)
      .on("connect", (client) => client.on("error", ignore));
  }

  const pool = createPool(address.poolSize, "");
  const urgentPool = createPool(HINT_CONNECTIONS, "SET synchronous_commit = off");
  // A pool would count the wait for a free connection toward its time-out, and so fail a burst on a healthy server.
  const [poolLine, hintsLine] = [createLine(address.poolSize, wasSilent), createLine(HINT_CONNECTIONS, wasSilent)];
  const names = new Map<string, string>();

  async function query<Row>(text: string, values: unknown[] = [], options: QueryOptions = {}): Promise<Row[]> {
    if (!options.replan && !names.has(text)) names.set(text, `belay${names.size}`);
    const statement = { name: names.get(text), text, values, rowMode: "array", query_timeout: options.timeoutMs };
    const [line, from] = options.urgent ? [hintsLine, urgentPool] : [poolLine, pool];
    for (let cuts = 0, refusals = 0; ; ) {
      try {
        return (await line(() => run(from, statement))) as Row[];
      } catch (error) {
        const again = wasFull(error)
          ? ++refusals < CONNECT_MS / FULL_PAUSE_MS
          : (wasUndone(error) || (options.repeatable && wasCut(error))) && ++cuts <= address.poolSize;
        if (!again) throw explain(address, error);
      }
    }
  }

  async function transaction<T>(work: (query: Query) => Promise<T>): Promise<T> {
    const client = await pool.connect();
    const query: Query = async (text, values) => {
      const statement = { text, values, rowMode: "array", query_timeout: BULK_MS };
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
    transaction: (work) => transaction(work).catch((error) => Promise.reject(explain(address, error))),
    schema: `"${address.schema}"`,
    urgentPool,
    query,
    client: () => new pg.Client(config).on("error", ignore),
    async close() {
      await Promise.all([pool.end(), urgentPool.end()]);
    },
  };
}
