// Not the global one, which a user's test with fake timers would hold up for ever.
import { setImmediate } from "node:timers";
import type { InboxItem, SessionFilter, SessionKey, SessionRecord, Store, StoredEntry } from "../../core/store.ts";
import { giveWay } from "../../lib/give-way.ts";

/** A page ends with the entry or item that brings it to this size. */
export const PAGE_BYTES = 128 * 1024;
const PAGE_ENTRIES = 64;

/** The entries after `after`, up to and including `to`. */
export interface LogRange {
  after?: number;
  to?: number;
}

/** For each store, the waiting readers of each user. The user who is next comes first. */
const waitingReaders = new WeakMap<Store, Map<string, (() => void)[]>>();

/**
 * Lets other work run. Long reads of one store take turns, one in each pass of the event loop, so that many of them
 * delay timers no more than one does. Users go in rotation, so nobody waits behind all of another user's readers.
 * A user who has several waiting gives way for longer.
 */
export function yieldToOthers(store: Store, { userId }: SessionKey): Promise<void> {
  const byUser = waitingReaders.get(store) ?? new Map<string, (() => void)[]>();
  waitingReaders.set(store, byUser);
  function wakeNext(): void {
    const [user, readers] = byUser.entries().next().value!;
    byUser.delete(user);
    readers.shift()!();
    if (readers.length) byUser.set(user, readers);
    if (byUser.size) (readers.length ? giveWay : setImmediate)(wakeNext);
  }
  return new Promise((resolve) => {
    if (!byUser.size) setImmediate(wakeNext);
    const readers = byUser.get(userId) ?? [];
    readers.push(resolve);
    byUser.set(userId, readers);
  });
}

const isFull = (page: { data: string }[]) =>
  page.reduce((bytes, { data }) => bytes + Buffer.byteLength(data), 0) >= PAGE_BYTES;

/** Reads the log a page at a time. The next page is read only when it is asked for. */
export async function* logPages(
  store: Store,
  key: SessionKey,
  { after = 0, to = Infinity }: LogRange,
): AsyncGenerator<StoredEntry[]> {
  for (let seq = after; seq < to; ) {
    if (seq > after) await yieldToOthers(store, key);
    const limit = Math.min(PAGE_ENTRIES, to - seq);
    const page = await store.read(key, { after: seq, limit, maxBytes: PAGE_BYTES });
    if (!page.length) return;
    seq = page.at(-1)!.seq;
    const isLast = page.length < limit && !isFull(page);
    yield page;
    if (isLast) return;
  }
}

/** Reads the inbox a page at a time, from the item that follows `after`. Earlier items may come too, or come again. */
export async function* inboxPages(store: Store, key: SessionKey, after?: string): AsyncGenerator<InboxItem[]> {
  for (let cursor = after; ; ) {
    const page = await store.inbox(key, { after: cursor, maxBytes: PAGE_BYTES });
    const lastId = page.at(-1)?.id;
    // A store that ignores the options gives the whole inbox each time, so its second page ends where the first did.
    const isLast = lastId === cursor || !isFull(page);
    yield page;
    if (isLast) return;
    cursor = lastId;
    await yieldToOthers(store, key);
  }
}

/** Every session that passes the filter, read `limit` at a time. */
export async function* listSessions(store: Store, filter: SessionFilter): AsyncGenerator<SessionRecord> {
  for (let { before } = filter; ; ) {
    const page = await store.list({ ...filter, before });
    yield* page;
    const last = page[filter.limit - 1];
    if (!last) return;
    before = { updatedAt: last.updatedAt, sessionId: last.key.sessionId, userId: last.key.userId };
  }
}
