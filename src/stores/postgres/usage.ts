import { DAY_MS, dayNumber, type UsageStore } from "../../core/spend.ts";
import { encode } from "../columns.ts";
import {
  addToTotal,
  CALL_COLUMNS,
  type CallRow,
  callRow,
  type SumRow,
  totalsReader,
  USAGE_COLUMNS,
  type UsageDialect,
} from "../usage-sql.ts";
import { rowsArgument } from "./arguments.ts";
import { BULK, type Database, sessionExists } from "./database.ts";

/** The argument of the SQL function `add_calls`. */
export function callsArgument(rows: CallRow[]): string {
  return rowsArgument(CALL_COLUMNS, rows);
}

/** `false`, with nothing stored, if the session of this `incarnation` has been deleted. */
export async function addCallRows(
  { query, schema }: Database,
  rows: CallRow[],
  incarnation?: string,
): Promise<boolean> {
  const sql = `SELECT ${schema}.add_calls($1) WHERE ${sessionExists(schema, "$2")}`;
  return (await query(sql, [callsArgument(rows), incarnation], BULK)).length > 0;
}

/** Takes the user's and the sessions' ids off their calls, and moves their totals to those of no user. */
export async function anonymiseCalls({ query, schema }: Database, agent: string, userId: string): Promise<void> {
  if (!userId) return;
  const ofUser = "agent = $1 AND user_id = $2 AND left(user_id, 200) = left($2, 200)";
  await query(
    `WITH moved AS (
       DELETE FROM ${schema}.user_days WHERE ${ofUser} RETURNING *
     ), blanked AS (
       UPDATE ${schema}.model_calls SET user_id = '', session_id = '' WHERE ${ofUser}
     )
     INSERT INTO ${schema}.user_days
     SELECT ${schema}.total_key(agent, '', day, tenant, model), slot, agent, '', day, tenant, model, calls, ${USAGE_COLUMNS}
     FROM moved ON CONFLICT (key, slot) ${addToTotal("user_days")}`,
    [encode(agent), encode(userId)],
    BULK,
  );
}

export function postgresUsage(db: Database): UsageStore {
  const { query, schema } = db;
  const dialect: UsageDialect = {
    table: (name) => `${schema}.${name}`,
    placeholder: (n) => `$${n}`,
    equals: (column, value) => `${column} = ${value} AND left(${column}, 200) = left(${value}, 200)`,
    all: (sql, values) => query<SumRow>(sql, values, { idempotent: true }),
  };

  return {
    add: (agent, calls, ifSession) =>
      addCallRows(
        db,
        calls.map((call) => callRow(agent, call)),
        ifSession?.incarnation,
      ),
    totals: totalsReader(dialect),
    async prune(agent, before) {
      await query(
        `WITH calls AS (DELETE FROM ${schema}.model_calls WHERE agent = $1 AND at < $2::bigint * ${DAY_MS}),
           users AS (DELETE FROM ${schema}.user_days WHERE agent = $1 AND day < $2)
         DELETE FROM ${schema}.tenant_days WHERE agent = $1 AND day < $2`,
        [encode(agent), dayNumber(before)],
        BULK,
      );
    },
  };
}
