import { keyText, type SessionKey } from "../../core/store.ts";
import type { Watchers } from "../watchers.ts";
import type { ChangeFeed } from "./change-feed.ts";
import type { Connection } from "./driver.ts";
import { explain, isLocked, pauseAfter } from "./errors.ts";

/** What an operation gets from the transaction that it shares with its neighbours. */
export interface Transaction {
  now: number;
  changed(key: SessionKey): void;
}

/** How the parts of the store reach the database. `work` may run more than once, so it must change nothing else. */
export interface Access {
  db: Connection;
  read<T>(work: () => T): Promise<T>;
  write<T>(work: (tx: Transaction) => T, options?: { sync?: boolean }): Promise<T>;
}

interface Operation {
  work(tx: Transaction): unknown;
  sync: boolean;
  lockedSince?: number;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

interface WriterParts {
  db: Connection;
  name: string;
  lockWaitMs: number;
  feed: ChangeFeed;
  watchers: Watchers;
}

/** Group commit: the writes of one turn of the event loop share a transaction and at most one fsync, in order. */
export function createWriter({ db, name, lockWaitMs, feed, watchers }: WriterParts): {
  write: Access["write"];
  drained(): Promise<void>;
} {
  let queue: Operation[] = [];
  let scheduled = false;
  let syncing = false;
  let onDrained: (() => void) | undefined;

  function transact(batch: Operation[]): void {
    const sync = batch.some((operation) => operation.sync);
    if (sync !== syncing) db.exec(`PRAGMA synchronous = ${sync ? "FULL" : "NORMAL"}`);
    syncing = sync;
    db.exec("BEGIN IMMEDIATE");
    const keys = new Map<string, SessionKey>();
    const tx: Transaction = { now: Date.now(), changed: (key) => void keys.set(keyText(key), key) };
    let results: unknown[];
    try {
      results = batch.map((operation) => operation.work(tx));
      if (keys.size) feed.record([...keys.values()]);
      db.exec("COMMIT");
    } catch (error) {
      db.rollback();
      throw error;
    }
    for (const [at, operation] of batch.entries()) operation.resolve(results[at]);
    for (const key of keys.values()) watchers.tell({ type: "changed", key });
  }

  /** Gives back those that a lock kept out. A batch that fails is halved, until what fails is alone. */
  function settle(batch: Operation[]): Operation[] {
    try {
      transact(batch);
      return [];
    } catch (error) {
      if (isLocked(error)) return batch.filter((operation) => canWait(operation, error));
      if (batch.length === 1) {
        batch[0]!.reject(explain(name, error));
        return [];
      }
      const second = batch.splice(batch.length >> 1);
      const waiting = settle(batch);
      return waiting.length ? [...waiting, ...second] : settle(second);
    }
  }

  function canWait(operation: Operation, error: unknown): boolean {
    operation.lockedSince ??= performance.now();
    if (performance.now() - operation.lockedSince < lockWaitMs) return true;
    operation.reject(explain(name, error));
    return false;
  }

  function flush(): void {
    const batch = queue;
    queue = [];
    const waiting = settle(batch);
    queue = waiting.concat(queue);
    scheduled = queue.length > 0;
    if (waiting.length) setTimeout(flush, pauseAfter(performance.now() - waiting[0]!.lockedSince!));
    else if (scheduled) setImmediate(flush);
    else onDrained?.();
  }

  return {
    write: (work, options) =>
      new Promise((resolve, reject) => {
        queue.push({ work, sync: options?.sync ?? false, resolve, reject });
        if (!scheduled) setImmediate(flush);
        scheduled = true;
      }),
    async drained() {
      if (!scheduled) return;
      await new Promise<void>((resolve) => {
        onDrained = resolve;
      });
    },
  };
}
