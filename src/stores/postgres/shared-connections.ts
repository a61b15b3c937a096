import { closedStore } from "../errors.ts";
import type { Address } from "./address.ts";
import { createDatabase, type Database, type Query } from "./database.ts";
import { type Listener, listen } from "./listener.ts";
import { ensureSchema, signalChannel, wakeChannel } from "./schema.ts";

interface Shared {
  db: Database;
  listener: Promise<Listener>;
  stores: number;
}

// A server allows some 100 connections, so the agents of a process that name the same URL share theirs.
const byAddress = new Map<string, Shared>();

function share(address: Address): Shared {
  const db = createDatabase(address);
  return { db, listener: ensureSchema(db).then(() => listen(db, [signalChannel(db), wakeChannel(db)])), stores: 0 };
}

/** One store's use of the connections. Closing its `db` waits for its own queries, and the last to close ends them. */
export async function connect(address: Address): Promise<{ db: Database; listener: Listener }> {
  const key = JSON.stringify(address);
  const shared = byAddress.get(key) ?? share(address);
  byAddress.set(key, shared);
  const isFirst = ++shared.stores === 1;
  const underWay = new Set<Promise<unknown>>();
  let listener: Listener | undefined;
  let closed = false;

  const query: Query = async (sql, values, options) => {
    if (closed) throw closedStore(address.name);
    const rows = shared.db.query<never>(sql, values, options);
    underWay.add(rows);
    try {
      return await rows;
    } finally {
      underWay.delete(rows);
    }
  };

  async function close(): Promise<void> {
    closed = true;
    await Promise.allSettled(underWay);
    if (--shared.stores) return;
    byAddress.delete(key);
    listener?.close();
    await shared.db.close();
  }

  try {
    listener = await shared.listener;
    // It may have been upgraded or dropped since the first store looked.
    if (!isFirst) await ensureSchema(shared.db);
    return { db: { ...shared.db, query, close }, listener };
  } catch (error) {
    await close();
    throw error;
  }
}
