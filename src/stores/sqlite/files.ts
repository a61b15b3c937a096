import type { FileStore } from "../../core/store.ts";
import { AFTER_ALL, encode, type FileRow, fileOf, scopeRow } from "../columns.ts";
import { fileConflictError } from "../errors.ts";
import { sessionExists } from "./session-rows.ts";
import type { DatabaseAccess } from "./writer.ts";

const IN_SCOPE = "agent = ? AND user_id = ? AND area = ?";
const AT_PATH = `${IN_SCOPE} AND path = ?`;
const COLUMNS = "path, length(data), modified_at, version";
const UNDER_PREFIX = `FROM files WHERE ${IN_SCOPE} AND path >= ?4 AND path < ?5`;
const AFTER_PREFIX = "substr(path, length(?4) + 1)";
/**
 * The newest file under each name directly in the folder. SQLite takes the other columns from the row that has the
 * `max`.
 */
const NEWEST_OF_EACH = `SELECT path, length(data), max(modified_at), version ${UNDER_PREFIX}
  GROUP BY substr(${AFTER_PREFIX}, 1, instr(${AFTER_PREFIX} || '/', '/')) ORDER BY path`;

export function sqliteFiles({ db, read, write }: DatabaseAccess): FileStore {
  return {
    get: (scope, path, range) =>
      read(() => {
        const row = db.get<[...FileRow, Uint8Array | null]>(
          `SELECT ${COLUMNS}, substr(data, min(?, length(data)) + 1, min(?, length(data))) FROM files WHERE ${AT_PATH}`,
          range?.offset ?? 0,
          range?.length ?? Number.MAX_SAFE_INTEGER,
          ...scopeRow(scope),
          encode(path),
        );
        return row && { ...fileOf(row), data: row[4] ?? new Uint8Array() };
      }),

    async put(scope, path, data, { ifVersion, ifSession } = {}) {
      const place = [...scopeRow(scope), encode(path)];
      const file = await write(
        ({ now }) => {
          if (ifSession && !sessionExists(db, ifSession.incarnation)) return undefined;
          const current = db.get<[string]>(`SELECT CAST(version AS TEXT) FROM files WHERE ${AT_PATH}`, ...place);
          if (ifVersion !== undefined && ifVersion !== (current?.[0] ?? null)) return undefined;
          const { lastInsertRowid } = db.run(
            "INSERT OR REPLACE INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            ...place,
            now,
            data,
          );
          return { path, size: data.length, modifiedAt: now, version: String(lastInsertRowid) };
        },
        { sync: true },
      );
      if (!file) throw fileConflictError(path);
      return file;
    },

    list: (scope, prefix, options) =>
      read(() =>
        db
          .all<FileRow>(
            options?.shallow ? NEWEST_OF_EACH : `SELECT ${COLUMNS} ${UNDER_PREFIX} ORDER BY path`,
            ...scopeRow(scope),
            encode(prefix),
            encode(prefix) + AFTER_ALL,
          )
          .map(fileOf),
      ),

    remove: (scope, path) =>
      write(() => void db.run(`DELETE FROM files WHERE ${AT_PATH}`, ...scopeRow(scope), encode(path)), {
        sync: true,
        deletes: true,
      }),
  };
}
