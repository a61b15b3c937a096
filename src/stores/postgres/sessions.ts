import { randomUUID } from "node:crypto";
import { type Delivery, keyText, type SessionFilter, type Store } from "../../core/store.ts";
import { decode, encode, type KeyRow, keyOf, RECORD_COLUMNS, type RecordRow, recordOf } from "../columns.ts";
import { assertInOrder } from "../errors.ts";
import { deliveryArgument, idsArgument, summaryArgument } from "./arguments.ts";
import { deleteEmptyCounts } from "./byte-counts.ts";
import { BULK, type Database, digest, keyDigest, READ, timeoutFor } from "./database.ts";
import { codeOf } from "./errors.ts";
import type { Signals } from "./signals.ts";
import { anonymiseCalls } from "./usage.ts";

/** The bytes of `data` in the rows before this one. PostgreSQL knows a text's size without loading it. */
const bytesBefore = (order: string) => `sum(octet_length(data)) OVER (ORDER BY ${order}) - octet_length(data)`;

function listQuery(
  schema: string,
  { agent, userId, parent, waiting, failed, running, tenant, awaitsRole, before, limit }: SessionFilter,
): [string, unknown[]] {
  const values: unknown[] = [];
  /** Adds a value, and returns its placeholder. */
  function bind(value: unknown): string {
    values.push(value);
    return `$${values.length}`;
  }
  const conditions = [
    userId === undefined ? `agent = ${bind(encode(agent))}` : `owner = ${bind(digest(agent, userId))}`,
  ];
  if (parent === null) conditions.push("parent IS NULL");
  if (typeof parent === "string") {
    const name = bind(encode(parent));
    conditions.push(`parent = ${name} AND left(parent, 200) = left(${name}, 200)`);
  }
  if (waiting) conditions.push("(pending > 0 OR handed_off = 1)");
  if (failed) conditions.push("failed = 1");
  if (running) conditions.push("state = 'running'");
  if (tenant !== undefined) conditions.push(`tenant = ${bind(encode(tenant))}`);
  if (awaitsRole) conditions.push("awaits_role = 1");
  if (before) {
    const { updatedAt, sessionId = "", userId = "" } = before;
    conditions.push(`updated_minute <= ${bind(Math.floor(updatedAt / 60000))}`);
    conditions.push(
      `(updated_at, session_id, user_id) < (${[updatedAt, encode(sessionId), encode(userId)].map(bind).join()})`,
    );
  }
  const sql = `SELECT ${RECORD_COLUMNS} FROM ${schema}.sessions WHERE ${conditions.join(" AND ")}
    ORDER BY updated_minute DESC, updated_at DESC, session_id DESC, user_id DESC
    LIMIT ${bind(Math.min(limit, Number.MAX_SAFE_INTEGER))}`;
  return [sql, values];
}

export function postgresSessions(
  db: Database,
  signals: Signals,
): Pick<Store, "deliver" | "inbox" | "read" | "checkpoint" | "get" | "list" | "create" | "delete" | "erase"> & {
  /** Waits for the deliveries that have started. */
  deliveriesSettled(): Promise<unknown>;
} {
  const { query, schema, address } = db;
  const session = `(SELECT id FROM ${schema}.sessions WHERE key = $1)`;
  /**
   * Each session's last unfinished delivery. The next waits for it, because queries on different connections have no
   * order.
   */
  const lastDeliveries = new Map<string, Promise<boolean>>();

  async function deliver(delivery: Delivery, previous?: Promise<boolean>): Promise<boolean> {
    // By the mark, a retry after a lost response tells its own items from another sender's items with the same ids.
    const text = JSON.stringify({ ...deliveryArgument(delivery), mark: randomUUID() });
    try {
      await previous;
    } catch (error) {
      // When the database is unavailable, waiting deliveries fail together, and not each after a time-out of its own.
      if (codeOf(error) === "store_unavailable") throw error;
    }
    const [row] = await query<[boolean]>(`SELECT ${schema}.deliver($1)`, [text], {
      idempotent: true,
      timeoutMs: timeoutFor(text.length),
    });
    if (row![0]) signals.changed(delivery.key);
    return row![0];
  }

  return {
    async deliver(delivery) {
      const key = keyText(delivery.key);
      const delivered = deliver(delivery, lastDeliveries.get(key));
      lastDeliveries.set(key, delivered);
      try {
        return await delivered;
      } finally {
        if (lastDeliveries.get(key) === delivered) lastDeliveries.delete(key);
      }
    },
    deliveriesSettled: () => Promise.allSettled(lastDeliveries.values()),

    async inbox(key, { after, maxBytes = Number.MAX_SAFE_INTEGER } = {}) {
      const waiting = `FROM ${schema}.inbox WHERE session = ${session} AND data IS NOT NULL`;
      const rows = await query<[string, string]>(
        `SELECT id, data FROM (
           SELECT position, id, data, ${bytesBefore("position")} AS before ${waiting}
           AND position > coalesce((SELECT position ${waiting} AND digest = $2), 0)) AS page
         WHERE before < $3 ORDER BY position`,
        [keyDigest(key), after === undefined ? null : digest(after), maxBytes],
        READ,
      );
      return rows.map(([id, data]) => ({ id: decode(id), data }));
    },

    async read(key, { after, limit, maxBytes = Number.MAX_SAFE_INTEGER }) {
      const rows = await query<[number, string]>(
        `SELECT seq, data FROM (
           SELECT seq, data, ${bytesBefore("seq")} AS before FROM (
             SELECT seq, data FROM ${schema}.entries WHERE session = ${session} AND seq > $2::bigint ORDER BY seq LIMIT $3
           ) AS next) AS page
         WHERE before < $4 ORDER BY seq`,
        [keyDigest(key), Math.min(after, Number.MAX_SAFE_INTEGER), Math.min(limit, Number.MAX_SAFE_INTEGER), maxBytes],
        READ,
      );
      return rows.map(([seq, data]) => ({ seq, data }));
    },

    async checkpoint(key) {
      const sql = `SELECT seq, data FROM ${schema}.checkpoints WHERE session = ${session}`;
      const [row] = await query<[number, string]>(sql, [keyDigest(key)], READ);
      return row && { seq: row[0], data: row[1] };
    },

    async get(key) {
      const sql = `SELECT ${RECORD_COLUMNS} FROM ${schema}.sessions WHERE key = $1`;
      const [row] = await query<RecordRow>(sql, [keyDigest(key)], READ);
      return row && recordOf(row);
    },

    list: async (filter) =>
      (await query<RecordRow>(...listQuery(schema, filter), { ...READ, replan: true })).map(recordOf),

    async create(key, { entries, summary, wake }) {
      assertInOrder(address.name, entries, 1);
      const log = JSON.stringify(entries.map(({ data }) => data));
      const [row] = await query<[boolean]>(
        `SELECT ${schema}.create_session($1, $2, $3, $4)`,
        [idsArgument(key), log, summaryArgument(summary), wake],
        { timeoutMs: timeoutFor(log.length) },
      );
      if (row![0]) signals.changed(key);
      return row![0];
    },

    async delete(key) {
      await query(`SELECT ${schema}.remove(id) FROM ${schema}.sessions WHERE key = $1`, [keyDigest(key)], BULK);
      signals.changed(key);
    },

    async erase(agent, userId) {
      const rows = await query<KeyRow>(
        `WITH files AS (DELETE FROM ${schema}.files WHERE owner = $1),
           locked AS MATERIALIZED (SELECT * FROM ${schema}.sessions WHERE owner = $1 ORDER BY key FOR UPDATE),
           removed AS MATERIALIZED (SELECT agent, user_id, session_id, ${schema}.remove(id) FROM locked)
         SELECT agent, user_id, session_id FROM removed`,
        [digest(agent, userId)],
        BULK,
      );
      for (const row of rows) signals.changed(keyOf(row));
      await query(`DELETE FROM ${schema}.collections WHERE owner = $1`, [digest(agent, userId)], BULK);
      await anonymiseCalls(db, agent, userId);
      await query(deleteEmptyCounts(schema), [digest(agent, userId)], BULK);
    },
  };
}
