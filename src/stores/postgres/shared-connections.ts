import { closedStoreError } from "../errors.ts";
import type { Address } from "./address.ts";
import { createDatabase, type Database, type Query } from "./database.ts";
import { type Listener, listen } from "./listener.ts";
import { ensureSchema, signalChannel, wakeChannel } from "./schema.ts";

interface SharedConnections {
  db: Database;
  listener: Promise<Listener>;
  openStores: number;
}

// A server allows about 100 connections, so the stores of a process that have the same URL share their connections.
const byAddress = new Map<string, SharedConnections>();

function openShared(address: Address): SharedConnections {
  const db = createDatabase(address);
  const listener = ensureSchema(db).then(() => listen(db, [signalChannel(db), wakeChannel(db)]));
  return { db, listener, openStores: 0 };
}

/**
 * Connects one store. Closing its `db` waits for that store's queries. The last store to close ends the connections.
 */
export async function connect(address: Address): Promise<{ db: Database; listener: Listener }> {
  const key = JSON.stringify(address);
  const shared = byAddress.get(key) ?? openShared(address);
  byAddress.set(key, shared);
  const isFirst = shared.openStores === 0;
  shared.openStores++;
  const pendingQueries = new Set<Promise<unknown>>();
  let listener: Listener | undefined;
  let closed = false;

  const query: Query = async (sql, values, options) => {
    if (closed) throw closedStoreError(address.name);
    const rows = shared.db.query<never>(sql, values, options);
    pendingQueries.add(rows);
    try {
      return await rows;
    } finally {
      pendingQueries.delete(rows);
    }
  };

  async function close(): Promise<void> {
    closed = true;
    await Promise.allSettled(pendingQueries);
    shared.openStores--;
    if (shared.openStores > 0) return;
    byAddress.delete(key);
    listener?.close();
    await shared.db.close();
  }

  try {
    listener = await shared.listener;
    // The schema may have been upgraded or dropped since the first store checked it.
    if (!isFirst) await ensureSchema(shared.db);
    return { db: { ...shared.db, query, close }, listener };
  } catch (error) {
    await close();
    throw error;
  }
}
