import { type Delivery, keyText, type Lease, type SessionKey, type Store } from "../../core/store.ts";
import { assertInOrder, outOfOrderError } from "../errors.ts";
import { firstPage } from "../pages.ts";
import { createWatchers } from "../watchers.ts";
import { createMemoryAudit } from "./audit.ts";
import { createByteCounts } from "./byte-counts.ts";
import { createMemoryFiles } from "./files.ts";
import { createPassages } from "./passages.ts";
import { createMemorySearch } from "./search.ts";
import { copySummary, dueAt, listSessions, type MemorySession, recordOf } from "./session.ts";
import { createMemoryUsage } from "./usage.ts";

const NAME = "The memory store";

const sizeOf = ({ data }: { data: string }) => Buffer.byteLength(data);

/** A store that lasts as long as the object. It uses no timer and no randomness, so `now` makes it deterministic. */
export function createMemoryStore({ now = Date.now }: { now?: () => number } = {}): Store {
  const sessions = new Map<string, MemorySession>();
  /** The sessions that have a lease or a wake-up time. `due` reads only these. */
  const scheduled = new Set<MemorySession>();
  const watchers = createWatchers();
  const counts = createByteCounts();
  const incarnationOf = (key: SessionKey) => find(key)?.incarnation;
  const { files, erase: eraseFiles } = createMemoryFiles(now, incarnationOf, counts);
  const { search, removeFromIndex } = createMemorySearch(sessions);
  const { passages, removeSessionPassages, erasePassages } = createPassages(sessions);
  const { usage, addCalls, anonymiseCalls } = createMemoryUsage(incarnationOf);
  const { audit, addToAudit } = createMemoryAudit();
  let serial = 0;

  const find = (key: SessionKey) => sessions.get(keyText(key));

  // The signal is sent in a microtask, so that no listener runs in the middle of a change.
  const changed = ({ key }: MemorySession) => queueMicrotask(() => watchers.emit({ type: "changed", key }));

  function findLeased(lease: Lease): MemorySession | undefined {
    const session = find(lease.key);
    return session?.lease?.token === lease.token ? session : undefined;
  }

  function insertSession({ agent, userId, sessionId }: SessionKey): MemorySession {
    const at = now();
    const session: MemorySession = {
      key: { agent, userId, sessionId },
      incarnation: String(++serial),
      summary: { title: "", state: "idle", pending: 0 },
      createdAt: at,
      updatedAt: at,
      log: [],
      logBytes: 0,
      inbox: new Map(),
      consumed: new Set(),
      arrivals: 0,
      crashes: 0,
      indexed: 0,
    };
    sessions.set(keyText(session.key), session);
    return session;
  }

  function append(session: MemorySession, data: string): void {
    const bytes = Buffer.byteLength(data);
    session.log.push(data);
    session.logBytes += bytes;
    counts.add(session.key, { stored: bytes });
  }

  function wake(session: MemorySession, inMs: number): void {
    session.wakeAt = Math.min(session.wakeAt ?? Infinity, now() + inMs);
    scheduled.add(session);
  }

  function deliver({ key, items, wakeInMs, ifExists }: Delivery): boolean {
    const existing = find(key);
    if (!existing && ifExists) return false;
    if (existing && items.some(({ id }) => existing.inbox.has(id) || existing.consumed.has(id))) return false;
    const session = existing ?? insertSession(key);
    for (const { id, data } of items) {
      if (session.inbox.has(id)) continue;
      session.inbox.set(id, data);
      counts.add(key, { queued: Buffer.byteLength(data) });
    }
    session.arrivals++;
    wake(session, wakeInMs);
    changed(session);
    return true;
  }

  function remove(session: MemorySession): void {
    sessions.delete(keyText(session.key));
    scheduled.delete(session);
    counts.add(session.key, { stored: -session.logBytes });
    for (const data of session.inbox.values()) counts.add(session.key, { queued: -Buffer.byteLength(data) });
    removeFromIndex(session);
    removeSessionPassages(session.key);
    changed(session);
  }

  return {
    deliver: async (delivery) => deliver(delivery),
    async inbox(key, { after, maxBytes } = {}) {
      const items = [...(find(key)?.inbox ?? [])].map(([id, data]) => ({ id, data }));
      return firstPage(items.slice(items.findIndex(({ id }) => id === after) + 1), sizeOf, maxBytes);
    },

    async acquire(key, leaseMs) {
      const session = find(key);
      const at = now();
      if (!session || (session.lease && session.lease.until > at)) return undefined;
      if (session.lease) session.crashes++;
      session.lease = { token: String(++serial), until: at + leaseMs };
      session.wakeAt = undefined;
      scheduled.add(session);
      const { incarnation, arrivals, crashes } = session;
      return { key, token: session.lease.token, incarnation, head: session.log.length, arrivals, crashes, now: at };
    },

    async renew(leases, leaseMs) {
      return leases.map((lease) => {
        const session = findLeased(lease);
        if (session) session.lease = { token: lease.token, until: now() + leaseMs };
        return session?.arrivals;
      });
    },

    async commit(lease, { entry, consume, send, calls, audit: audited, summary, checkpoint, progress }) {
      const session = findLeased(lease);
      if (!session) return undefined;
      if (entry && entry.seq !== session.log.length + 1) {
        if (session.log[entry.seq - 1] === entry.data) return session.arrivals;
        throw outOfOrderError(NAME, entry.seq);
      }
      if (entry) {
        append(session, entry.data);
        session.updatedAt = now();
      }
      for (const id of consume ?? []) {
        counts.add(session.key, { queued: -Buffer.byteLength(session.inbox.get(id) ?? "") });
        session.inbox.delete(id);
        session.consumed.add(id);
      }
      if (summary) session.summary = copySummary(summary);
      if (checkpoint) session.checkpoint = { ...checkpoint };
      if (progress) session.crashes = 0;
      if (calls) addCalls(lease.key.agent, calls);
      if (audited) addToAudit(lease.key.agent, audited);
      for (const delivery of send ?? []) deliver(delivery);
      if (entry || consume?.length) changed(session);
      return session.arrivals;
    },

    async append(lease, entries) {
      const session = findLeased(lease);
      if (!session) return false;
      assertInOrder(NAME, entries, session.log.length + 1);
      for (const { data } of entries) append(session, data);
      changed(session);
      return true;
    },

    async rename(lease, sessionId, summary) {
      const session = findLeased(lease);
      const key = { ...lease.key, sessionId };
      if (!session || find(key)) return false;
      sessions.delete(keyText(session.key));
      Object.assign(session, { key, summary: copySummary(summary), lease: undefined, updatedAt: now() });
      sessions.set(keyText(key), session);
      if (session.wakeAt === undefined) scheduled.delete(session);
      changed(session);
      return true;
    },

    async release(lease, release) {
      const session = findLeased(lease);
      if (!session) return;
      const hasNewArrivals = session.arrivals > release.seen;
      if (release.remove && !hasNewArrivals) return remove(session);
      session.lease = undefined;
      session.wakeAt = hasNewArrivals ? (session.wakeAt ?? now()) : undefined;
      if (release.wakeInMs !== undefined) wake(session, release.wakeInMs);
      if (session.wakeAt === undefined) scheduled.delete(session);
      changed(session);
    },

    async due(agent, { limit, early, exceptUsers }) {
      const skipped = new Set(exceptUsers);
      const until = early ? Infinity : now();
      return [...scheduled]
        .filter(
          (session) => session.key.agent === agent && dueAt(session)! <= until && !skipped.has(session.key.userId),
        )
        .sort((a, b) => dueAt(a)! - dueAt(b)!)
        .slice(0, limit)
        .map(({ key }) => ({ ...key }));
    },

    async read(key, { after, limit, maxBytes }) {
      const log = (find(key)?.log ?? []).slice(after, after + limit);
      return firstPage(
        log.map((data, at) => ({ seq: after + at + 1, data })),
        sizeOf,
        maxBytes,
      );
    },
    async checkpoint(key) {
      const checkpoint = find(key)?.checkpoint;
      return checkpoint && { ...checkpoint };
    },
    async get(key) {
      const session = find(key);
      return session && recordOf(session);
    },
    list: async (filter) => listSessions(sessions.values(), filter),

    async create(key, log) {
      assertInOrder(NAME, log.entries, 1);
      if (find(key)) return false;
      const session = insertSession(key);
      for (const { data } of log.entries) append(session, data);
      session.summary = copySummary(log.summary);
      if (log.wake) wake(session, 0);
      changed(session);
      return true;
    },
    async delete(key) {
      const session = find(key);
      if (session) remove(session);
    },
    async erase(agent, userId) {
      for (const session of sessions.values()) {
        if (session.key.agent === agent && session.key.userId === userId) remove(session);
      }
      eraseFiles(agent, userId);
      erasePassages(agent, userId);
      anonymiseCalls(agent, userId);
    },

    isFull: async () => false,
    userBytes: async (agent, userId) => counts.of({ agent, userId }),
    sessionBytes: async (key) => find(key)?.logBytes ?? 0,

    files,
    search,
    passages,
    usage,
    audit,
    watch: watchers.add,
    close: async () => {},
  };
}
