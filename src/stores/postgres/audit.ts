import type { AuditStore } from "../../core/audit.ts";
import { AUDIT_COLUMNS, type AuditRow, auditQuery, auditRow } from "../audit-sql.ts";
import { encode } from "../columns.ts";
import { rowsArgument } from "./arguments.ts";
import { BULK, type Database, READ } from "./database.ts";

/** The argument of the SQL function `add_audit`. */
export function auditArgument(rows: AuditRow[]): string {
  return rowsArgument(AUDIT_COLUMNS, rows);
}

export async function addAuditRows({ query, schema }: Database, rows: AuditRow[]): Promise<void> {
  await query(`SELECT ${schema}.add_audit($1)`, [auditArgument(rows)], { idempotent: true });
}

export function postgresAudit(db: Database): AuditStore {
  const table = `${db.schema}.audit`;
  return {
    async add(agent, entries) {
      const rows = entries.map((entry) => auditRow(agent, entry));
      await addAuditRows(db, rows);
    },
    async list(agent, filter) {
      const { sql, values } = auditQuery(table, "$", agent, filter);
      return (await db.query<[string]>(sql, values, READ)).map(([data]) => JSON.parse(data));
    },
    async prune(agent, before) {
      await db.query(`DELETE FROM ${table} WHERE agent = $1 AND at < $2`, [encode(agent), Math.ceil(before)], BULK);
    },
  };
}
