import { BelayError } from "../../core/errors.ts";
import { FORMAT_VERSION } from "../../core/store.ts";
import { newerFormat } from "../refusals.ts";
import { BULK_MS, type Database, READ } from "./database.ts";
import { explain } from "./failures.ts";
import { functions } from "./functions.ts";
import { tables } from "./tables.ts";

export const queueSchema = (db: Database): string => `${db.address.schema}_queue`;
export const wakeChannel = (db: Database): string => `${db.address.schema}:wake`;

/** Throws if the schema is not one for this Belay to write. */
async function isInstalled({ query, schema, address }: Database): Promise<boolean> {
  const [found, encoding, version] = (
    await query<[boolean, string, number]>(
      `SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'format'),
         current_setting('server_encoding'), current_setting('server_version_num')::integer`,
      [address.schema],
      READ,
    )
  )[0]!;
  if (encoding !== "UTF8" || version < 130000) {
    const fault =
      encoding === "UTF8"
        ? "needs PostgreSQL 13 or later"
        : `is in ${encoding}. Create the database with ENCODING 'UTF8'`;
    throw new BelayError("store_error", `${address.name} ${fault}.`);
  }
  if (!found) return false;
  const [[format = 0] = []] = await query<[number]>(`SELECT version FROM ${schema}.format`, [], READ);
  if (format > FORMAT_VERSION) throw newerFormat(address.name, format);
  return true;
}

/** Makes the schema if it is missing. Of the nodes that boot at once, one does it and the others wait. */
export async function ensureSchema(db: Database): Promise<void> {
  if (await isInstalled(db)) return;
  const { schema } = db;
  const queue = `"${queueSchema(db)}"`;
  const client = db.client();
  const run = (text: string, values?: unknown[]) => {
    const statement = { text, values, query_timeout: BULK_MS };
    return client.query(statement);
  };
  try {
    await client.connect();
    // The lock ends with the transaction, and the server ends that if this node stalls.
    await run("BEGIN; SET LOCAL idle_in_transaction_session_timeout = '60s'");
    await run("SELECT pg_advisory_xact_lock(hashtext('belay'), hashtext($1))", [schema]);
    if (await isInstalled(db)) return;
    await (await import("./queue.ts")).installQueue(db, queueSchema(db));
    await run(
      `CREATE SCHEMA IF NOT EXISTS ${schema};
       ${tables(schema, queue)}
       ${functions(schema, queue, wakeChannel(db))}
       CREATE TABLE ${schema}.format AS SELECT ${FORMAT_VERSION} AS version;
       COMMIT`,
    );
  } catch (error) {
    throw explain(db.address, error);
  } finally {
    await client.end();
  }
}
