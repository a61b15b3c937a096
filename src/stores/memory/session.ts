import type { SessionFilter, SessionKey, SessionRecord, StoredEntry, Summary } from "../../core/store.ts";

export interface MemorySession {
  key: SessionKey;
  incarnation: string;
  summary: Summary;
  createdAt: number;
  updatedAt: number;
  /** Entry `seq` is at `seq - 1`. */
  log: string[];
  logBytes: number;
  checkpoint?: StoredEntry;
  /** Unconsumed items by id, in order of arrival. */
  inbox: Map<string, string>;
  consumed: Set<string>;
  arrivals: number;
  crashes: number;
  wakeAt?: number;
  lease?: { token: string; until: number };
  indexed: number;
}

export const dueAt = (session: MemorySession): number | undefined => session.lease?.until ?? session.wakeAt;

export const userKey = (agent: string, userId: string): string => JSON.stringify([agent, userId]);

export function copySummary({
  title,
  state,
  pending,
  parent,
  tenant,
  awaitsRole,
  failed,
  handedOff,
}: Summary): Summary {
  const copy: Summary = { title, state, pending };
  if (parent !== undefined) copy.parent = parent;
  if (tenant !== undefined) copy.tenant = tenant;
  if (awaitsRole) copy.awaitsRole = true;
  if (failed) copy.failed = true;
  if (handedOff) copy.handedOff = true;
  return copy;
}

export function recordOf({ key, summary, log, createdAt, updatedAt }: MemorySession): SessionRecord {
  return { key: { ...key }, ...summary, head: log.length, createdAt, updatedAt };
}

function compareDescending(a: string, b: string): number {
  if (a === b) return 0;
  return a < b ? 1 : -1;
}

function isAfterCursor({ updatedAt, key }: MemorySession, before: NonNullable<SessionFilter["before"]>): boolean {
  if (updatedAt !== before.updatedAt) return updatedAt < before.updatedAt;
  return (
    (compareDescending(key.sessionId, before.sessionId ?? "") || compareDescending(key.userId, before.userId ?? "")) > 0
  );
}

export function listSessions(sessions: Iterable<MemorySession>, filter: SessionFilter): SessionRecord[] {
  const { agent, userId, parent, waiting, failed, running, tenant, awaitsRole, before, limit } = filter;
  return [...sessions]
    .filter(
      (session) =>
        session.key.agent === agent &&
        (userId === undefined || session.key.userId === userId) &&
        (parent === undefined || (session.summary.parent ?? null) === parent) &&
        (!waiting || session.summary.pending > 0 || session.summary.handedOff) &&
        (!failed || session.summary.failed) &&
        (!running || session.summary.state === "running") &&
        (tenant === undefined || session.summary.tenant === tenant) &&
        (!awaitsRole || session.summary.awaitsRole) &&
        (!before || isAfterCursor(session, before)),
    )
    .sort(
      (a, b) =>
        b.updatedAt - a.updatedAt ||
        compareDescending(a.key.sessionId, b.key.sessionId) ||
        compareDescending(a.key.userId, b.key.userId),
    )
    .slice(0, limit)
    .map(recordOf);
}
