import type { SessionFilter, Store } from "../../core/store.ts";
import { decode, encode, type KeyRow, keyOf, keyRow, RECORD_COLUMNS, type RecordRow, recordOf } from "../columns.ts";
import { assertInOrder } from "../errors.ts";
import { firstPage } from "../pages.ts";
import type { ChangeFeed } from "./change-feed.ts";
import type { Connection, Value } from "./driver.ts";
import { eraseCollections } from "./passage-rows.ts";
import { addEntries, BY_KEY, deliver, findSession, insertSession, removeSession, setSummary } from "./session-rows.ts";
import { anonymiseCalls } from "./usage.ts";
import type { DatabaseAccess } from "./writer.ts";

const SESSION = `(SELECT id FROM sessions WHERE ${BY_KEY})`;
const SYNC = { sync: true };
const DELETES = { deletes: true };

/**
 * Selects a name and `data` from the first page of the rows in `from`, an ordered query from its FROM on. The sizes are
 * read first, because SQLite knows them without loading the text.
 */
function selectPage<Name>(
  db: Connection,
  name: string,
  from: string,
  values: Value[],
  { limit = Number.MAX_SAFE_INTEGER, maxBytes }: { limit?: number; maxBytes?: number },
): [Name, string][] {
  // One transaction, so that another process cannot consume an item between the two queries.
  db.run("BEGIN");
  try {
    const maxRows = Math.min(limit, Number.MAX_SAFE_INTEGER);
    const sizes = db.all<[number]>(`SELECT octet_length(data) ${from} LIMIT ?`, ...values, maxRows);
    const count = firstPage(sizes, ([size]) => size, maxBytes).length;
    return count ? db.all<[Name, string]>(`SELECT ${name}, data ${from} LIMIT ?`, ...values, count) : [];
  } finally {
    db.rollback();
  }
}

function listQuery(filter: SessionFilter): [string, ...Value[]] {
  const { agent, userId, parent, waiting, failed, running, tenant, awaitsRole, before, limit } = filter;
  const conditions: [string, ...Value[]][] = [["agent = ?", encode(agent)]];
  if (userId !== undefined) conditions.push(["user_id = ?", encode(userId)]);
  if (parent !== undefined) conditions.push(parent === null ? ["parent IS NULL"] : ["parent = ?", encode(parent)]);
  if (waiting) conditions.push(["(pending > 0 OR handed_off = 1)"]);
  if (failed) conditions.push(["failed = 1"]);
  if (running) conditions.push(["state = 'running'"]);
  if (tenant !== undefined) conditions.push(["tenant = ?", encode(tenant)]);
  if (awaitsRole) conditions.push(["awaits_role = 1"]);
  let index = "";
  if (typeof parent === "string") index = "INDEXED BY sessions_children";
  else if (awaitsRole) index = "INDEXED BY sessions_awaiting_role";
  if (before) {
    const { updatedAt, sessionId = "", userId = "" } = before;
    conditions.push(["updated_at <= ?", updatedAt]);
    conditions.push(["(updated_at, session_id, user_id) < (?, ?, ?)", updatedAt, encode(sessionId), encode(userId)]);
  }
  return [
    `SELECT ${RECORD_COLUMNS} FROM sessions ${index}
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

    inbox: (key, { after, maxBytes } = {}) =>
      read(() => {
        const from = `FROM sessions s CROSS JOIN inbox i WHERE ${BY_KEY} AND i.session = s.id
          AND i.position > coalesce((SELECT position FROM inbox_ids WHERE session = s.id AND id = ?), 0) ORDER BY i.position`;
        const values = [...keyRow(key), after === undefined ? null : encode(after)];
        return selectPage<string>(db, "i.id", from, values, { maxBytes }).map(([id, data]) => ({
          id: decode(id),
          data,
        }));
      }),

    read: (key, { after, ...page }) =>
      read(() => {
        const from = `FROM sessions s CROSS JOIN entries e
          WHERE ${BY_KEY} AND e.id > s.id << 32 | min(?, s.head) AND e.id <= s.id << 32 | s.head ORDER BY e.id`;
        const rows = selectPage<number>(db, "e.id & 0xffffffff", from, [...keyRow(key), after], page);
        return rows.map(([seq, data]) => ({ seq, data }));
      }),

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
        assertInOrder(name, entries, 1);
        if (findSession(db, key) !== undefined) return false;
        const session = insertSession(db, tx, key);
        addEntries(db, session, entries);
        setSummary(db, session, summary);
        if (wake) db.run("UPDATE sessions SET wake_at = ? WHERE id = ?", tx.now, session);
        tx.changed(key);
        return true;
      }, SYNC),

    delete: (key) =>
      write((tx) => {
        const session = findSession(db, key);
        if (session === undefined) return;
        removeSession(db, session);
        tx.changed(key);
      }, DELETES),

    erase: (agent, userId) =>
      write(
        (tx) => {
          const user = [encode(agent), encode(userId)];
          const sql = "SELECT agent, user_id, session_id, id FROM sessions WHERE agent = ? AND user_id = ?";
          for (const row of db.all<[...KeyRow, number]>(sql, ...user)) {
            removeSession(db, row[3]);
            tx.changed(keyOf(row));
          }
          db.run("DELETE FROM files WHERE agent = ? AND user_id = ?", ...user);
          eraseCollections(db, agent, userId);
          anonymiseCalls(db, agent, userId);
          feed.eraseKeys();
        },
        { ...SYNC, ...DELETES },
      ),
  };
}
