import type { AuditEntry, AuditFilter, AuditStore } from "../../core/audit.ts";

type Position = NonNullable<AuditFilter["before"]>;

const isOlder = (a: Position, b: Position) => (a.at === b.at ? (a.id ?? "") < (b.id ?? "") : a.at < b.at);

export function createMemoryAudit(): { audit: AuditStore; addToAudit(agent: string, entries: AuditEntry[]): void } {
  const byAgent = new Map<string, Map<string, AuditEntry>>();

  function entriesOf(agent: string): Map<string, AuditEntry> {
    if (!byAgent.has(agent)) byAgent.set(agent, new Map());
    return byAgent.get(agent)!;
  }

  function addToAudit(agent: string, entries: AuditEntry[]): void {
    const stored = entriesOf(agent);
    for (const entry of entries) {
      const key = `${entry.at} ${entry.id}`;
      if (!stored.has(key)) stored.set(key, { ...entry });
    }
  }

  const audit: AuditStore = {
    add: async (agent, entries) => addToAudit(agent, entries),
    list: async (agent, { tenant, before, limit }) =>
      [...entriesOf(agent).values()]
        .filter((entry) => (tenant === undefined || entry.tenant === tenant) && (!before || isOlder(entry, before)))
        .sort((a, b) => (isOlder(a, b) ? 1 : -1))
        .slice(0, limit)
        .map((entry) => ({ ...entry })),
    async prune(agent, before) {
      const stored = entriesOf(agent);
      for (const [key, { at }] of stored) if (at < before) stored.delete(key);
    },
  };
  return { audit, addToAudit };
}
