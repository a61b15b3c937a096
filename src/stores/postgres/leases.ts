import { randomUUID } from "node:crypto";
import type { Store } from "../../core/store.ts";
import { auditRow } from "../audit-sql.ts";
import { encode, type KeyRow, keyOf } from "../columns.ts";
import { assertInOrder, outOfOrderError } from "../errors.ts";
import { callRow } from "../usage-sql.ts";
import { deliveryArgument, idsArgument, summaryArgument } from "./arguments.ts";
import { auditArgument } from "./audit.ts";
import { type Database, digest, keyDigest, READ, timeoutFor } from "./database.ts";
import { codeOf } from "./errors.ts";
import { OUT_OF_ORDER } from "./functions.ts";
import type { Signals } from "./signals.ts";
import { callsArgument } from "./usage.ts";

const IDEMPOTENT = { idempotent: true };

export function postgresLeases(
  { query, schema, address }: Database,
  signals: Signals,
): Pick<Store, "acquire" | "renew" | "commit" | "append" | "rename" | "release" | "due"> {
  return {
    async acquire(key, leaseMs) {
      // The token is made here, so that a retry after a lost response finds that it already holds the lease.
      const token = randomUUID();
      const [row] = await query<[string, number, number, number, number]>(
        `SELECT id, head, arrivals, crashes, lease_until - $3 FROM ${schema}.acquire($1, $2, $3::float8)`,
        [keyDigest(key), token, leaseMs],
        IDEMPOTENT,
      );
      if (!row) return undefined;
      const [incarnation, head, arrivals, crashes, now] = row;
      return { key, token, incarnation, head, arrivals, crashes, now };
    },

    async renew(leases, leaseMs) {
      if (!leases.length) return [];
      const rows = await query<[string, number]>(
        `UPDATE ${schema}.sessions SET lease_until = ${schema}.clock() + $3
         WHERE id = ANY (ARRAY(
           SELECT id FROM ${schema}.sessions WHERE id = ANY ($1) AND lease = ANY ($2) ORDER BY key FOR UPDATE))
         RETURNING lease, arrivals`,
        [leases.map((lease) => lease.incarnation), leases.map((lease) => lease.token), leaseMs],
        { idempotent: true, urgent: true },
      );
      const arrivals = new Map(rows);
      return leases.map((lease) => arrivals.get(lease.token));
    },

    // Every commit waits for the disk, with or without `sync`. Otherwise a crash of the server could undo entries that
    // running nodes already rely on.
    async commit(lease, { entry, consume, send, calls, audit, summary, checkpoint, progress }) {
      const deliveries = send?.length ? JSON.stringify(send.map(deliveryArgument)) : undefined;
      const size = (entry?.data.length ?? 0) + (checkpoint?.data.length ?? 0) + (deliveries?.length ?? 0);
      const [row] = await query<[number | null]>(
        `SELECT ${schema}.commit($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
        [
          keyDigest(lease.key),
          lease.token,
          entry?.seq,
          entry?.data,
          progress,
          consume?.length ? consume.map((id) => digest(id)) : undefined,
          summary && summaryArgument(summary),
          checkpoint?.seq,
          checkpoint?.data,
          deliveries,
          calls && callsArgument(calls.map((call) => callRow(lease.key.agent, call))),
          audit && auditArgument(audit.map((each) => auditRow(lease.key.agent, each))),
        ],
        { idempotent: true, timeoutMs: timeoutFor(size) },
      ).catch((error) => {
        throw entry && codeOf(error.cause) === OUT_OF_ORDER ? outOfOrderError(address.name, entry.seq) : error;
      });
      const arrivals = row?.[0] ?? null;
      if (arrivals === null) return undefined;
      if (entry || consume?.length) signals.changed(lease.key);
      for (const { key } of send ?? []) signals.changed(key);
      return arrivals;
    },

    async append({ key, token }, entries) {
      const first = entries[0]?.seq;
      assertInOrder(address.name, entries, first!);
      const log = JSON.stringify(entries.map(({ data }) => data));
      const [row] = await query<[boolean]>(
        `SELECT ${schema}.append_entries($1, $2, $3, $4)`,
        [keyDigest(key), token, first, log],
        { timeoutMs: timeoutFor(log.length) },
      ).catch((error) => {
        throw codeOf(error.cause) === OUT_OF_ORDER ? outOfOrderError(address.name, first!) : error;
      });
      if (row![0]) signals.changed(key);
      return row![0];
    },

    async rename(lease, sessionId, summary) {
      const key = { ...lease.key, sessionId };
      const values = [keyDigest(lease.key), lease.token, idsArgument(key), summaryArgument(summary)];
      const [row] = await query<[boolean]>(`SELECT ${schema}.rename_session($1, $2, $3, $4)`, values);
      if (row![0]) signals.changed(key);
      return row![0];
    },

    async release({ key, token }, { seen, wakeInMs, remove }) {
      await query(
        `SELECT ${schema}.release($1, $2, $3, $4, $5)`,
        [keyDigest(key), token, seen, wakeInMs, remove],
        IDEMPOTENT,
      );
      signals.changed(key);
    },

    async due(agent, { limit, early, exceptUsers = [] }) {
      const earliestBy = (column: string, condition: string) =>
        `(SELECT agent, user_id, session_id, ${column} AS at FROM ${schema}.sessions
          WHERE agent = $1 AND ${condition} AND ${column} <= (SELECT ${schema}.clock() + $3)
            AND user_id NOT IN (SELECT unnest($4::text[])) ORDER BY ${column} LIMIT $2)`;
      const rows = await query<KeyRow>(
        `${earliestBy("lease_until", "true")} UNION ALL ${earliestBy("wake_at", "lease_until IS NULL")} ORDER BY at LIMIT $2`,
        [encode(agent), Math.min(limit, Number.MAX_SAFE_INTEGER), early ? "Infinity" : 0, exceptUsers.map(encode)],
        READ,
      );
      return rows.map(keyOf);
    },
  };
}
