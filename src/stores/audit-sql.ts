// The SQL for the audit that SQLite and PostgreSQL share.
import type { AuditEntry, AuditFilter } from "../core/audit.ts";
import { encode } from "./columns.ts";

export const AUDIT_COLUMNS = ["agent", "at", "id", "tenant", "data"];

/** `data` is the whole entry, as JSON. */
export type AuditRow = [agent: string, at: number, id: string, tenant: string | null, data: string];

export function auditRow(agent: string, entry: AuditEntry): AuditRow {
  const tenant = entry.tenant === undefined ? null : encode(entry.tenant);
  return [encode(agent), entry.at, encode(entry.id), tenant, JSON.stringify(entry)];
}

/** Selects `data`. `mark` is what comes before the number of a placeholder. */
export function auditQuery(
  table: string,
  mark: "?" | "$",
  agent: string,
  { tenant, before, limit }: AuditFilter,
): { sql: string; values: (string | number)[] } {
  const values: (string | number)[] = [];
  const bind = (value: string | number) => mark + values.push(value);
  const conditions = [`agent = ${bind(encode(agent))}`];
  if (tenant !== undefined) conditions.push(`tenant = ${bind(encode(tenant))}`);
  if (before) conditions.push(`(at, id) < (${bind(before.at)}, ${bind(encode(before.id ?? ""))})`);
  const sql = `SELECT data FROM ${table} WHERE ${conditions.join(" AND ")} ORDER BY at DESC, id DESC LIMIT ${bind(limit)}`;
  return { sql, values };
}
