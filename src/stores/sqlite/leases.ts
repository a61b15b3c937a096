import type { Commit, Lease, Store } from "../../core/store.ts";
import { encode, type KeyRow, keyOf, keyRow } from "../columns.ts";
import { assertInOrder, outOfOrderError } from "../errors.ts";
import { insertAudit } from "./audit.ts";
import type { Holders } from "./holders.ts";
import { addEntries, BY_KEY, consume, deliver, findSession, removeSession, setSummary } from "./session-rows.ts";
import { insertCalls } from "./usage.ts";
import type { DatabaseAccess, Transaction } from "./writer.ts";

// A session's row id is never reused, so it serves as the incarnation. A token is `<row id>.<count of its leases>`.
const HELD = "id = ?1 AND leases = ?2 AND lease_until IS NOT NULL";

function parseToken({ token }: Lease): [session: number, count: number] {
  const dot = token.indexOf(".");
  return [Number(token.slice(0, dot)), Number(token.slice(dot + 1))];
}

const HOLDER_CHECK_MS = 250;

export function sqliteLeases(
  { db, read, write }: DatabaseAccess,
  name: string,
  holders: Holders,
): Pick<Store, "acquire" | "renew" | "commit" | "append" | "rename" | "release" | "due"> {
  const heldArrivals = (lease: Lease) =>
    db.get<[number]>(`SELECT arrivals FROM sessions WHERE ${HELD}`, ...parseToken(lease))?.[0];

  /** The leases are expired and not released, so that the next holder counts a crash. */
  function expireLeasesOf(holder: string, now: number): void {
    db.run("UPDATE sessions SET lease_until = min(lease_until, ?), holder = NULL WHERE holder = ?", now, holder);
  }

  let holdersCheckedAt = -Infinity;

  async function expireDeadHolders(): Promise<void> {
    if (performance.now() - holdersCheckedAt < HOLDER_CHECK_MS) return;
    holdersCheckedAt = performance.now();
    const all = await read(() => db.all<[string]>("SELECT DISTINCT holder FROM sessions WHERE holder IS NOT NULL"));
    for (const holder of all.flat().filter(holders.isDead)) await write(({ now }) => expireLeasesOf(holder, now));
  }

  function commit(tx: Transaction, lease: Lease, change: Commit): number | undefined {
    const { entry, summary, checkpoint, send } = change;
    const [session, count] = parseToken(lease);
    const row = db.get<[number, number, number]>(
      `SELECT arrivals, head, crashes FROM sessions WHERE ${HELD}`,
      session,
      count,
    );
    if (!row) return undefined;
    const [arrivals, head, crashes] = row;
    if (entry && entry.seq !== head + 1) {
      const sql = "SELECT 1 FROM entries WHERE id = ? << 32 | ? AND data = ?";
      const isRepeat = db.get(sql, session, entry.seq, entry.data) !== undefined;
      if (isRepeat) return arrivals;
      throw outOfOrderError(name, entry.seq);
    }
    if (entry) addEntries(db, session, [entry], tx.now);
    for (const id of change.consume ?? []) consume(db, session, id);
    if (summary) setSummary(db, session, summary);
    if (checkpoint)
      db.run("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?)", session, checkpoint.seq, checkpoint.data);
    if (change.calls) insertCalls(db, lease.key.agent, change.calls);
    if (change.audit) insertAudit(db, lease.key.agent, change.audit);
    if (change.progress && crashes) db.run("UPDATE sessions SET crashes = 0 WHERE id = ?", session);
    if (entry || change.consume?.length) tx.changed(lease.key);
    if (!send?.length) return arrivals;
    for (const delivery of send) deliver(db, tx, delivery);
    return heldArrivals(lease);
  }

  return {
    acquire: (key, leaseMs) =>
      write(({ now }) => {
        const holder = db.get<[string | null]>(`SELECT holder FROM sessions WHERE ${BY_KEY}`, ...keyRow(key))?.[0];
        if (holder && holders.isDead(holder)) expireLeasesOf(holder, now);
        const row = db.get<[number, number, number, number, number]>(
          `UPDATE sessions
           SET leases = leases + 1, holder = ?, holder_lease = leases + 1,
             crashes = crashes + (lease_until IS NOT NULL), lease_until = ?, wake_at = NULL
           WHERE ${BY_KEY} AND (lease_until IS NULL OR lease_until <= ?)
           RETURNING id, leases, head, arrivals, crashes`,
          holders.own(),
          now + leaseMs,
          ...keyRow(key),
          now,
        );
        if (!row) return undefined;
        const [session, count, head, arrivals, crashes] = row;
        return { key, token: `${session}.${count}`, incarnation: String(session), head, arrivals, crashes, now };
      }),

    renew: (leases, leaseMs) =>
      write(({ now }) => {
        const sql = `UPDATE sessions SET lease_until = ?3 WHERE ${HELD} RETURNING arrivals`;
        return leases.map((lease) => db.get<[number]>(sql, ...parseToken(lease), now + leaseMs)?.[0]);
      }),

    commit: (lease, change) => write((tx) => commit(tx, lease, change), { sync: change.sync, isRoutine: true }),

    append: (lease, entries) =>
      write((tx) => {
        const [session, count] = parseToken(lease);
        const head = db.get<[number]>(`SELECT head FROM sessions WHERE ${HELD}`, session, count)?.[0];
        if (head === undefined) return false;
        assertInOrder(name, entries, head + 1);
        addEntries(db, session, entries);
        tx.changed(lease.key);
        return true;
      }),

    rename: (lease, sessionId, summary) =>
      write(
        (tx) => {
          const key = { ...lease.key, sessionId };
          if (heldArrivals(lease) === undefined || findSession(db, key) !== undefined) return false;
          const [session] = parseToken(lease);
          db.run(
            "UPDATE sessions SET session_id = ?, lease_until = NULL, holder = NULL, updated_at = ? WHERE id = ?",
            encode(sessionId),
            tx.now,
            session,
          );
          setSummary(db, session, summary);
          tx.changed(key);
          return true;
        },
        { sync: true },
      ),

    release: (lease, { seen, wakeInMs, remove }) =>
      write((tx) => {
        const row = db.get<[number, number | null]>(
          `SELECT arrivals, wake_at FROM sessions WHERE ${HELD}`,
          ...parseToken(lease),
        );
        if (!row) return;
        const [arrivals, storedWakeAt] = row;
        const [session] = parseToken(lease);
        tx.changed(lease.key);
        const hasNewArrivals = arrivals > seen;
        if (remove && !hasNewArrivals) return removeSession(db, session);
        const wakeForArrivals = hasNewArrivals ? (storedWakeAt ?? tx.now) : Infinity;
        const wakeAt = Math.min(wakeForArrivals, tx.now + (wakeInMs ?? Infinity));
        db.run(
          "UPDATE sessions SET lease_until = NULL, holder = NULL, wake_at = ? WHERE id = ?",
          wakeAt < Infinity ? wakeAt : null,
          session,
        );
      }),

    async due(agent, { limit, early, exceptUsers = [] }) {
      await expireDeadHolders();
      return read(() =>
        db
          .all<KeyRow>(
            `SELECT agent, user_id, session_id FROM sessions INDEXED BY sessions_due
             WHERE agent = ? AND coalesce(lease_until, wake_at) <= ? AND user_id NOT IN (SELECT value FROM json_each(?))
             ORDER BY coalesce(lease_until, wake_at) LIMIT ?`,
            encode(agent),
            early ? Number.MAX_VALUE : Date.now(),
            JSON.stringify(exceptUsers.map(encode)),
            limit,
          )
          .map(keyOf),
      );
    },
  };
}
