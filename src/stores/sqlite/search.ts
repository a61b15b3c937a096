import type { SearchIndex } from "../../core/store.ts";
import { encode, type KeyRow, keyOf, keyRow } from "../columns.ts";
import { BY_KEY } from "./session-rows.ts";
import type { DatabaseAccess } from "./writer.ts";

/**
 * Each term is prefixed with this hash (FNV-1a) of its user, so that a search reads only that user's part of the index.
 * It is only for speed: `find` also checks the user of every hit.
 */
function userPrefix(agent: string, userId: string): string {
  let hash = 0x811c9dc5;
  for (const character of `${agent}/${userId}`) hash = Math.imul(hash ^ character.codePointAt(0)!, 0x01000193);
  return (hash >>> 0).toString(36).padStart(7, "0");
}

export function sqliteSearch({ db, read, write }: DatabaseAccess): SearchIndex {
  return {
    behind: (agent, userId) =>
      read(() =>
        db
          .all<[...KeyRow, number]>(
            `SELECT agent, user_id, session_id, indexed_to FROM sessions
             WHERE agent = ? AND user_id = ? AND head > indexed_to ORDER BY updated_at`,
            encode(agent),
            encode(userId),
          )
          .map((row) => ({ key: keyOf(row), indexed: row[3] })),
      ),

    add: (key, { from, to }, entries) =>
      write(() => {
        const row = db.get<[number, number, number]>(
          `SELECT id, indexed_to, head FROM sessions WHERE ${BY_KEY}`,
          ...keyRow(key),
        );
        if (!row) return;
        const [session, indexed, head] = row;
        if (indexed < from || indexed >= to || head < to) return;
        const prefix = userPrefix(key.agent, key.userId);
        for (const { seq, terms } of entries) {
          if (seq <= indexed || !terms.length) continue;
          db.run("INSERT INTO search_entries (session, seq) VALUES (?, ?)", session, seq);
          db.run(
            "INSERT INTO search_terms (rowid, terms) VALUES (last_insert_rowid(), ?)",
            prefix + terms.join(` ${prefix}`),
          );
        }
        db.run("UPDATE sessions SET indexed_to = ? WHERE id = ?", to, session);
      }),

    find: (agent, userId, terms, limit) =>
      read(() => {
        if (!terms.length) return [];
        const prefix = userPrefix(agent, userId);
        return db
          .all<[...KeyRow, number]>(
            `SELECT agent, user_id, session_id, seq FROM search_terms t
             CROSS JOIN search_entries e ON e.id = t.rowid CROSS JOIN sessions s ON s.id = e.session
             WHERE search_terms MATCH ? AND agent = ? AND user_id = ? ORDER BY t.rowid DESC LIMIT ?`,
            terms.map((term) => `"${prefix}${term.replaceAll('"', '""')}"`).join(" "),
            encode(agent),
            encode(userId),
            limit,
          )
          .map((row) => ({ key: keyOf(row), seq: row[3] }));
      }),
  };
}
