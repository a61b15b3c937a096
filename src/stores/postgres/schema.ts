import { BelayError } from "../../core/errors.ts";
import { FORMAT_VERSION } from "../../core/store.ts";
import { newerFormatError } from "../errors.ts";
import { type Database, READ } from "./database.ts";
import { format1 } from "./format-1.ts";
import { format2 } from "./format-2.ts";
import { functions } from "./functions.ts";
import { passageFunctions } from "./passage-functions.ts";

/** The SQL at index `n` takes a store from format `n` to the next. A new store runs all of it. */
const UPGRADES = [format1, format2];

export const queueSchema = (db: Database): string => `${db.address.schema}_queue`;
export const signalChannel = (db: Database): string => `${db.address.schema}:signal`;
export const wakeChannel = (db: Database): string => `${db.address.schema}:wake`;

/** The store's format, or 0 if it has no tables. Throws if the server is too old, the database is not UTF-8, or the schema has a newer format. */
async function readFormat({ query, schema, address }: Database): Promise<number> {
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
  if (!found) return 0;
  const [row] = await query<[number]>(`SELECT version FROM ${schema}.format`, [], READ);
  const format = row?.[0] ?? 0;
  if (format > FORMAT_VERSION) throw newerFormatError(address.name, format);
  return format;
}

/** Makes or upgrades the schema in one transaction. Of the nodes that boot at once, one does it and the others wait. */
export async function ensureSchema(db: Database): Promise<void> {
  if ((await readFormat(db)) === FORMAT_VERSION) return;
  const { schema } = db;
  const queue = `"${queueSchema(db)}"`;
  await db.transaction(async (query) => {
    // The lock ends with the transaction, and the server ends that if this node stalls.
    await query("SET LOCAL lock_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = '100s'");
    await query("SELECT pg_advisory_xact_lock(hashtext('belay'), hashtext($1))", [schema]);
    const format = await readFormat(db);
    if (format === FORMAT_VERSION) return;
    if (format === 0) {
      const { installQueue, privateTableChanges } = await import("./queue.ts");
      await installQueue(db, queueSchema(db));
      await query(`CREATE SCHEMA IF NOT EXISTS ${schema}; ${privateTableChanges(queue)}`);
    }
    for (const upgrade of UPGRADES.slice(format)) await query(upgrade(schema));
    await query(functions(schema, queue, wakeChannel(db)));
    await query(passageFunctions(schema));
    await query(`DELETE FROM ${schema}.format; INSERT INTO ${schema}.format VALUES (${FORMAT_VERSION})`);
  });
}
