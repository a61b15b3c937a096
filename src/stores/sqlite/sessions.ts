import type { SessionFilter, Store } from "../../core/store.ts";
import { decode, encode, type KeyRow, keyOf, keyRow, RECORD_COLUMNS, type RecordRow, recordOf } from "../columns.ts";
import { outOfOrderError } from "../errors.ts";
import type { ChangeFeed } from "./change-feed.ts";
import type { Value } from "./driver.ts";
import { BY_KEY, deliver, findSession, insertEntry, insertSession, removeSession, setSummary } from "./session-rows.ts";
import type { DatabaseAccess } from "./writer.ts";

const SESSION = `(SELECT id FROM sessions WHERE ${BY_KEY})`;
const SYNC = { sync: true };

function listQuery({ agent, userId, parent, waiting, before, limit }: SessionFilter): [string, ...Value[]] {
  const conditions: [string, ...Value[]][] = [["agent = ?", encode(agent)]];
  if (userId !== undefined) conditions.push(["user_id = ?", encode(userId)]);
  if (parent !== undefined) conditions.push(parent === null ? ["parent IS NULL"] : ["parent = ?", encode(parent)]);
  if (waiting) conditions.push(["pending > 0"]);
  if (before) {
    const { updatedAt, sessionId = "", userId = "" } = before;
    conditions.push(["updated_at <= ?", updatedAt]);
    conditions.push(["(updated_at, session_id, user_id) < (?, ?, ?)", updatedAt, encode(sessionId), encode(userId)]);
  }
  return [
    `SELECT ${RECORD_COLUMNS} FROM sessions ${typeof parent === "string" ? "INDEXED BY sessions_children" : ""}
     WHERE ${conditions.map(([sql]) => sql).join(" AND ")} ORDER BY updated_at DESC, session_id DESC, user_id DESC LIMIT ?`,
    ...conditions.flatMap(([, ...values]) => values),
    Math.min(limit, Number.MAX_SAFE_INTEGER),
  ];
}

export function sqliteSessions(
  { db, read, write }: DatabaseAccess,
  name: string,
  feed: ChangeFeed,
): Pick<Store, "deliver" | "inbox" | "read" | "checkpoint" | "get" | "list" | "create" | "delete" | "erase"> {
  return {
    deliver: (delivery) => write((tx) => deliver(db, tx, delivery), SYNC),

    inbox: (key) =>
      read(() =>
        db
          .all<[string, string]>(
            `SELECT id, data FROM inbox WHERE session = ${SESSION} ORDER BY position`,
            ...keyRow(key),
          )
          .map(([id, data]) => ({ id: decode(id), data })),
      ),

    read: (key, { after, limit }) =>
      read(() =>
        db
          .all<[number, string]>(
            `SELECT e.id & 0xffffffff, e.data FROM sessions s CROSS JOIN entries e
             WHERE ${BY_KEY} AND e.id > s.id << 32 | min(?, s.head) AND e.id <= s.id << 32 | s.head ORDER BY e.id LIMIT ?`,
            ...keyRow(key),
            after,
            Math.min(limit, Number.MAX_SAFE_INTEGER),
          )
          .map(([seq, data]) => ({ seq, data })),
      ),

    checkpoint: (key) =>
      read(() => {
        const row = db.get<[number, string]>(
          `SELECT seq, data FROM checkpoints WHERE session = ${SESSION}`,
          ...keyRow(key),
        );
        return row && { seq: row[0], data: row[1] };
      }),

    get: (key) =>
      read(() => {
        const row = db.get<RecordRow>(`SELECT ${RECORD_COLUMNS} FROM sessions WHERE ${BY_KEY}`, ...keyRow(key));
        return row && recordOf(row);
      }),

    list: (filter) => read(() => db.all<RecordRow>(...listQuery(filter)).map(recordOf)),

    create: (key, { entries, summary, wake }) =>
      write((tx) => {
        const misplaced = entries.find(({ seq }, at) => seq !== at + 1);
        if (misplaced) throw outOfOrderError(name, misplaced.seq);
        if (findSession(db, key) !== undefined) return false;
        const session = insertSession(db, tx, key);
        for (const { seq, data } of entries) insertEntry(db, session, seq, data);
        setSummary(db, session, summary);
        db.run("UPDATE sessions SET head = ?, wake_at = ? WHERE id = ?", entries.length, wake ? tx.now : null, session);
        tx.changed(key);
        return true;
      }, SYNC),

    delete: (key) =>
      write((tx) => {
        const session = findSession(db, key);
        if (session === undefined) return;
        removeSession(db, session);
        tx.changed(key);
      }),

    erase: (agent, userId) =>
      write((tx) => {
        const user = [encode(agent), encode(userId)];
        const sql = "SELECT agent, user_id, session_id, id FROM sessions WHERE agent = ? AND user_id = ?";
        for (const row of db.all<[...KeyRow, number]>(sql, ...user)) {
          removeSession(db, row[3]);
          tx.changed(keyOf(row));
        }
        db.run("DELETE FROM files WHERE agent = ? AND user_id = ?", ...user);
        feed.eraseKeys();
      }, SYNC),
  };
}
