import { randomUUID } from "node:crypto";
import { type Delivery, keyText, type SessionFilter, type Store } from "../../core/store.ts";
import { decode, encode, type KeyRow, keyOf, RECORD_COLUMNS, type RecordRow, recordOf } from "../columns.ts";
import { outOfOrder } from "../errors.ts";
import { deliveryArgument, idsArgument, summaryArgument } from "./arguments.ts";
import { BULK_MS, type Database, digest, keyDigest, READ, timeoutFor } from "./database.ts";
import type { Signals } from "./signals.ts";

const BULK = { repeatable: true, timeoutMs: BULK_MS };

function listQuery(
  schema: string,
  { agent, userId, parent, waiting, before, limit }: SessionFilter,
): [string, unknown[]] {
  const values: unknown[] = [];
  const bind = (value: unknown) => `$${values.push(value)}`;
  const tests = [userId === undefined ? `agent = ${bind(encode(agent))}` : `owner = ${bind(digest(agent, userId))}`];
  if (parent === null) tests.push("parent IS NULL");
  if (typeof parent === "string") {
    const name = bind(encode(parent));
    tests.push(`parent = ${name} AND left(parent, 200) = left(${name}, 200)`);
  }
  if (waiting) tests.push("pending > 0");
  if (before) {
    const { updatedAt, sessionId = "", userId = "" } = before;
    tests.push(`updated_minute <= ${bind(Math.floor(updatedAt / 60000))}`);
    tests.push(
      `(updated_at, session_id, user_id) < (${[updatedAt, encode(sessionId), encode(userId)].map(bind).join()})`,
    );
  }
  const sql = `SELECT ${RECORD_COLUMNS} FROM ${schema}.sessions WHERE ${tests.join(" AND ")}
    ORDER BY updated_minute DESC, updated_at DESC, session_id DESC, user_id DESC
    LIMIT ${bind(Math.min(limit, Number.MAX_SAFE_INTEGER))}`;
  return [sql, values];
}

export function postgresSessions(
  { query, schema, address }: Database,
  signals: Signals,
): Pick<Store, "deliver" | "inbox" | "read" | "checkpoint" | "get" | "list" | "create" | "delete" | "erase"> & {
  delivered(): Promise<unknown>;
} {
  const session = `(SELECT id FROM ${schema}.sessions WHERE key = $1)`;
  /** Each session's latest delivery, while it is under way. Queries on different connections keep no order. */
  const latest = new Map<string, Promise<boolean>>();

  async function deliver(delivery: Delivery, before?: Promise<boolean>): Promise<boolean> {
    // Sent again after a lost answer, it finds its own mark on its items, and so tells them from another sender's.
    const text = JSON.stringify({ ...deliveryArgument(delivery), mark: randomUUID() });
    // When the database is away, those in line fail together rather than each after a time-out of its own.
    await before?.catch((error) => (error.code === "store_unavailable" ? Promise.reject(error) : undefined));
    const [row] = await query<[boolean]>(`SELECT ${schema}.deliver($1)`, [text], {
      repeatable: true,
      timeoutMs: timeoutFor(text.length),
    });
    if (row![0]) signals.changed(delivery.key);
    return row![0];
  }

  return {
    async deliver(delivery) {
      const key = keyText(delivery.key);
      const delivered = deliver(delivery, latest.get(key));
      latest.set(key, delivered);
      try {
        return await delivered;
      } finally {
        if (latest.get(key) === delivered) latest.delete(key);
      }
    },
    delivered: () => Promise.allSettled(latest.values()),

    async inbox(key) {
      const sql = `SELECT id, data FROM ${schema}.inbox WHERE session = ${session} AND data IS NOT NULL ORDER BY position`;
      return (await query<[string, string]>(sql, [keyDigest(key)], READ)).map(([id, data]) => ({
        id: decode(id),
        data,
      }));
    },

    async read(key, { after, limit }) {
      const rows = await query<[number, string]>(
        `SELECT seq, data FROM ${schema}.entries WHERE session = ${session} AND seq > $2::bigint ORDER BY seq LIMIT $3`,
        [keyDigest(key), Math.min(after, Number.MAX_SAFE_INTEGER), Math.min(limit, Number.MAX_SAFE_INTEGER)],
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
      const stray = entries.find(({ seq }, at) => seq !== at + 1);
      if (stray) throw outOfOrder(address.name, stray.seq);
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
    },
  };
}
