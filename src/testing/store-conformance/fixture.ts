import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { InboxItem, Lease, SessionKey, Store, StoredEntry, Summary } from "../../core/store.ts";

/** Longer than any check. */
export const HOUR = 3_600_000;

export const IDLE: Summary = { title: "", state: "idle", pending: 0 };

/** Texts that databases cut, replace, treat as equal or read as syntax. */
export const ODD_TEXTS: string[] = [
  "a",
  "A",
  "a ",
  "a\0",
  "a\0b",
  "a\x010000",
  "\ud800",
  "\udc00",
  "\ufffd",
  "\ud7ffd800",
  "é",
  "e\u0301",
  "1",
  "1.0",
  "%_\\'\"; --",
  String.fromCodePoint(...Array.from({ length: 256 }, (_, at) => 0x4e00 + ((at * 7919) % 20000))),
  String.fromCodePoint(...Array.from({ length: 256 }, (_, at) => 0x20000 + ((at * 7919) % 40000))),
];

export const item = (id: string): InboxItem => ({ id, data: JSON.stringify({ id }) });
export const entry = (seq: number): StoredEntry => ({ seq, data: JSON.stringify({ seq }) });
export const entries = (count: number): StoredEntry[] => Array.from({ length: count }, (_, at) => entry(at + 1));

export async function until<T>(what: string, probe: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (const deadline = performance.now() + 30_000; performance.now() < deadline; await sleep(5)) {
    const value = await probe();
    if (value) return value;
  }
  assert.fail(`Gave up waiting for ${what}`);
}

/** What each check gets: a store, an agent name of its own, and helpers for both. */
export interface Fixture {
  store: Store;
  agent: string;
  /** Opens another store on the same data. Without `shared`, it returns `store` itself. */
  another(): Promise<Store>;
  /** The session that most checks use. */
  key: SessionKey;
  keyOf(sessionId: string, userId?: string): SessionKey;
  deliver(key: SessionKey, ...ids: string[]): Promise<boolean>;
  /** Makes the session if it is missing, and takes its lease as soon as that is free. */
  hold(key: SessionKey, leaseMs?: number): Promise<Lease>;
  inboxIds(key: SessionKey): Promise<string[]>;
  dueIds(early?: boolean): Promise<string[]>;
  log(key: SessionKey): Promise<StoredEntry[]>;
}

export type Checks = Record<string, (fixture: Fixture) => Promise<void>>;

export function createFixture(store: Store, agent: string, another: Fixture["another"]): Fixture {
  const keyOf = (sessionId: string, userId = "ana") => ({ agent, userId, sessionId });
  return {
    store,
    agent,
    another,
    key: keyOf("s"),
    keyOf,
    deliver: (key, ...ids) => store.deliver({ key, items: ids.map(item), wakeInMs: 0 }),
    async hold(key, leaseMs = HOUR) {
      await store.create(key, { entries: [], summary: IDLE });
      return until("the lease", () => store.acquire(key, leaseMs));
    },
    inboxIds: async (key) => (await store.inbox(key)).map(({ id }) => id),
    dueIds: async (early) => (await store.due(agent, { limit: 100, early })).map(({ sessionId }) => sessionId),
    log: (key) => store.read(key, { after: 0, limit: 1000 }),
  };
}
