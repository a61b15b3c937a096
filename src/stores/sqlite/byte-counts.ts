import type { Store } from "../../core/store.ts";
import { encode, keyRow } from "../columns.ts";
import { BY_KEY } from "./session-rows.ts";
import type { DatabaseAccess } from "./writer.ts";

/** Reads the counts that format-2.ts adds. */
export function sqliteByteCounts({ db, read }: DatabaseAccess): Pick<Store, "userBytes" | "sessionBytes"> {
  return {
    userBytes: (agent, userId) =>
      read(() => {
        const sql = "SELECT queued, stored FROM user_bytes WHERE agent = ? AND user_id = ?";
        const [queuedBytes, storedBytes] = db.get<[number, number]>(sql, encode(agent), encode(userId)) ?? [0, 0];
        return { queuedBytes, storedBytes };
      }),
    sessionBytes: (key) =>
      read(() => db.get<[number]>(`SELECT log_bytes FROM sessions WHERE ${BY_KEY}`, ...keyRow(key))?.[0] ?? 0),
  };
}
