import { BelayError } from "../../core/errors.ts";
import { FORMAT_VERSION } from "../../core/store.ts";
import { newerFormatError } from "../errors.ts";
import { type Database, READ } from "./database.ts";
import { functions } from "./functions.ts";
import { tables } from "./tables.ts";

export const queueSchema = (db: Database): string => `${db.address.schema}_queue`;
export const signalChannel = (db: Database): string => `${db.address.schema}:signal`;
export const wakeChannel = (db: Database): string => `${db.address.schema}:wake`;

/** Throws if the server is too old, the database is not UTF-8, or the schema has a newer format. */
async function isInstalled({ query, schema, address }: Database): Promise<boolean> {
  const [found, encoding, version] = (
    await query<[boolean, string, number]>(
      `SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'format'),
         current_setting('server_encoding'), current_setting('server_version_num')::integer`,
      [address.schema],
      READ,
    )
  )[0]!;
  if (encoding !== "UTF8") {
    throw new BelayError("store_error", `${address.name} is in ${encoding}. Create the database with ENCODING 'UTF8'.`);
  }
  if (version < 130000) throw new BelayError("store_error", `${address.name} needs PostgreSQL 13 or later.`);
  if (!found) return false;
  const [row] = await query<[number]>(`SELECT version FROM ${schema}.format`, [], READ);
  const format = row?.[0] ?? 0;
  if (format > FORMAT_VERSION) throw newerFormatError(address.name, format);
  return true;
}

/** Makes the schema if it is missing. Of the nodes that boot at once, one does it and the others wait. */
export async function ensureSchema(db: Database): Promise<void> {
  if (await isInstalled(db)) return;
  const { schema } = db;
  const queue = `"${queueSchema(db)}"`;
  await db.transaction(async (query) => {
    // The lock ends with the transaction, and the server ends that if this node stalls.
    await query("SET LOCAL lock_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = '100s'");
    await query("SELECT pg_advisory_xact_lock(hashtext('belay'), hashtext($1))", [schema]);
    if (await isInstalled(db)) return;
    const { installQueue, privateTableChanges } = await import("./queue.ts");
    await installQueue(db, queueSchema(db));
    await query(
      `CREATE SCHEMA IF NOT EXISTS ${schema};
       ${privateTableChanges(queue)}
       ${tables(schema)}
       ${functions(schema, queue, wakeChannel(db))}
       CREATE TABLE ${schema}.format (version integer PRIMARY KEY);
       INSERT INTO ${schema}.format VALUES (${FORMAT_VERSION})`,
    );
  });
}
