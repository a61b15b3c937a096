import type { FileScope, FileStore, PutOptions, StoredFile } from "../../core/store.ts";
import { AFTER_ALL, encode, type FileRow, fileOf, scopeRow } from "../columns.ts";
import { fileConflictError } from "../errors.ts";
import { BULK_TIMEOUT_MS, type Database, digest, READ, sessionExists, timeoutFor } from "./database.ts";

const COLUMNS = "path, length(data), modified_at, version";
/** The most bytes in a `bytea`. */
const MAX_BYTES = 2 ** 30 - 1;

/**
 * `$3` bytes from the offset `$2`. It never asks for bytes past the end: for a compressed value, PostgreSQL 13 allocates
 * all that is asked for, and fails at 1 GB.
 */
const SLICE = `substring(data FROM least($2::integer, length(data)) + 1
  FOR least($3::integer, greatest(length(data) - $2::integer, 0)))`;

export const FILE_FIELDS = "place, scope, owner, agent, user_id, area, path, data";

export const fileDigest = (scope: FileScope, path: string): string =>
  digest(scope.agent, scope.userId, scope.area, path);

/** The values of `FILE_FIELDS`. */
export function fileFields(scope: FileScope, path: string, data: Uint8Array): unknown[] {
  const { agent, userId, area } = scope;
  return [
    fileDigest(scope, path),
    digest(agent, userId, area),
    digest(agent, userId),
    ...scopeRow(scope),
    encode(path),
    data,
  ];
}

export function postgresFiles({ query, schema }: Database): FileStore {
  const files = `${schema}.files`;
  const insert = `INSERT INTO ${files} (${FILE_FIELDS}, modified_at) SELECT $1, $2, $3, $4, $5, $6, $7, $8, ${schema}.clock()`;
  const replace = (data: string) => `SET data = ${data}, modified_at = ${schema}.clock(), version = DEFAULT`;

  function writeStatement(
    scope: FileScope,
    path: string,
    data: Uint8Array,
    { ifVersion, ifSession }: PutOptions,
  ): [string, unknown[]] {
    if (typeof ifVersion === "string") {
      const sql = `UPDATE ${files} ${replace("$2")} WHERE place = $1 AND version::text = $3 AND ${sessionExists(schema, "$4")}`;
      return [sql, [fileDigest(scope, path), data, encode(ifVersion), ifSession?.incarnation]];
    }
    const onConflict = ifVersion === null ? "NOTHING" : `UPDATE ${replace("excluded.data")}`;
    const sql = `${insert} WHERE ${sessionExists(schema, "$9")} ON CONFLICT (place) DO ${onConflict}`;
    return [sql, [...fileFields(scope, path, data), ifSession?.incarnation]];
  }

  return {
    async get(scope, path, range) {
      const [row] = await query<[...FileRow, Uint8Array]>(
        `SELECT ${COLUMNS}, ${SLICE} FROM ${files} WHERE place = $1`,
        [
          fileDigest(scope, path),
          Math.min(range?.offset ?? 0, MAX_BYTES),
          Math.min(range?.length ?? MAX_BYTES, MAX_BYTES),
        ],
        { ...READ, timeoutMs: BULK_TIMEOUT_MS / 4 },
      );
      return row && { ...fileOf(row), data: row[4] };
    },

    async put(scope, path, data, conditions = {}): Promise<StoredFile> {
      const [sql, values] = writeStatement(scope, path, data, conditions);
      const options = { idempotent: conditions.ifVersion === undefined, timeoutMs: timeoutFor(data.length) };
      const [row] = await query<FileRow>(`${sql} RETURNING ${COLUMNS}`, values, options);
      if (!row) throw fileConflictError(path);
      return fileOf(row);
    },

    async list({ agent, userId, area }, prefix, options) {
      const underPrefix = `FROM ${files} WHERE scope = $1 AND starts_with(path, $2)
         AND left(path, 200) BETWEEN left($2, 200) AND left($2, 200) || $3`;
      const childName = "substring(substr(path, length($2) + 1) from '^[^/]*/?')";
      const newest = `SELECT DISTINCT ON (${childName}) ${COLUMNS} ${underPrefix} ORDER BY ${childName}, modified_at DESC`;
      const rows = await query<FileRow>(
        options?.shallow
          ? `SELECT * FROM (${newest}) AS newest ORDER BY path`
          : `SELECT ${COLUMNS} ${underPrefix} ORDER BY path`,
        [digest(agent, userId, area), encode(prefix), AFTER_ALL],
        READ,
      );
      return rows.map(fileOf);
    },

    async remove(scope, path) {
      await query(`DELETE FROM ${files} WHERE place = $1`, [fileDigest(scope, path)], { idempotent: true });
    },
  };
}
