import type { AuditEntry, AuditStore } from "../../core/audit.ts";
import { auditQuery, auditRow } from "../audit-sql.ts";
import { encode } from "../columns.ts";
import type { Connection } from "./driver.ts";
import type { DatabaseAccess } from "./writer.ts";

export function insertAudit(db: Connection, agent: string, entries: AuditEntry[]): void {
  for (const entry of entries) db.run("INSERT OR IGNORE INTO audit VALUES (?, ?, ?, ?, ?)", ...auditRow(agent, entry));
}

export function sqliteAudit({ db, read, write }: DatabaseAccess): AuditStore {
  return {
    // It may use the disk's reserve, because an operator must be able to erase a user when the disk is full.
    add: (agent, entries) => write(() => insertAudit(db, agent, entries), { sync: true, deletes: true }),
    list(agent, filter) {
      const { sql, values } = auditQuery("audit", "?", agent, filter);
      return read(() => db.all<[string]>(sql, ...values).map(([data]) => JSON.parse(data)));
    },
    async prune(agent, before) {
      const sql = "DELETE FROM audit WHERE agent = ? AND at < ?";
      await write(() => db.run(sql, encode(agent), before), { deletes: true });
    },
  };
}
