import { type CallRecord, DAY_MS, dayNumber, type UsageStore } from "../../core/spend.ts";
import { encode } from "../columns.ts";
import {
  addToTotal,
  CALL_COLUMNS,
  callRow,
  type SumRow,
  totalsReader,
  USAGE_COLUMNS,
  type UsageDialect,
} from "../usage-sql.ts";
import type { Connection } from "./driver.ts";
import { sessionExists } from "./session-rows.ts";
import type { DatabaseAccess } from "./writer.ts";

const INSERT_CALL = `INSERT INTO model_calls VALUES (${CALL_COLUMNS.map(() => "?")}) ON CONFLICT DO NOTHING`;

export function insertCalls(db: Connection, agent: string, calls: CallRecord[]): void {
  for (const call of calls) db.run(INSERT_CALL, ...callRow(agent, call));
}

/** Takes the user's and the sessions' ids off their calls, and moves their totals to those of no user. */
export function anonymiseCalls(db: Connection, agent: string, userId: string): void {
  if (!userId) return;
  const user = [encode(agent), encode(userId)];
  const ofUser = "agent = ?1 AND user_id = ?2";
  db.run(`UPDATE model_calls SET user_id = '', session_id = '' WHERE ${ofUser}`, ...user);
  db.run(
    `INSERT INTO user_days SELECT agent, '', day, tenant, model, calls, ${USAGE_COLUMNS}
     FROM user_days WHERE ${ofUser} ON CONFLICT ${addToTotal("user_days")}`,
    ...user,
  );
  db.run(`DELETE FROM user_days WHERE ${ofUser}`, ...user);
}

export function sqliteUsage({ db, read, write }: DatabaseAccess): UsageStore {
  const dialect: UsageDialect = {
    table: (name) => name,
    placeholder: (n) => `?${n}`,
    equals: (column, placeholder) => `${column} = ${placeholder}`,
    all: (sql, values, isSingle) =>
      read(() => {
        if (!isSingle) return db.all<SumRow>(sql, ...values);
        // Quotas ask at every step, and the driver's `get` costs much less than its `all`.
        const row = db.get<SumRow>(sql, ...values);
        return row ? [row] : [];
      }),
  };

  function prune(agent: string, day: number): void {
    db.run("DELETE FROM model_calls WHERE agent = ? AND at < ?", agent, day * DAY_MS);
    db.run("DELETE FROM user_days WHERE agent = ? AND day < ?", agent, day);
    db.run("DELETE FROM tenant_days WHERE agent = ? AND day < ?", agent, day);
  }

  return {
    add: (agent, calls, ifSession) =>
      write(() => {
        if (ifSession && !sessionExists(db, ifSession.incarnation)) return false;
        insertCalls(db, agent, calls);
        return true;
      }),
    totals: totalsReader(dialect),
    prune: (agent, before) => write(() => prune(encode(agent), dayNumber(before)), { deletes: true }),
  };
}
