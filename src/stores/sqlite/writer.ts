import { keyText, type SessionKey } from "../../core/store.ts";
import type { Watchers } from "../watchers.ts";
import type { ChangeFeed } from "./change-feed.ts";
import type { DiskSpace } from "./disk-space.ts";
import type { Connection } from "./driver.ts";
import { isDiskFull, isLocked, retryDelayMs, toStoreError } from "./errors.ts";

/** Reading the store's size costs as much as a small write, so routine writes do it only this often. */
const FILL_RESERVE_EVERY = 16;

/** What an operation gets from the transaction that it shares with the rest of its batch. */
export interface Transaction {
  now: number;
  changed(key: SessionKey): void;
}

/**
 * How the parts of the store reach the database. `work` may run more than once, so it must change nothing outside the
 * database.
 */
export interface DatabaseAccess {
  db: Connection;
  read<T>(work: () => T): Promise<T>;
  write<T>(work: (tx: Transaction) => T, options?: WriteOptions): Promise<T>;
}

interface WriteOptions {
  sync?: boolean;
  /** It may use the disk space that is kept in reserve. */
  deletes?: boolean;
  /** It happens at every step, or is small. By default, any write that is not synced and deletes nothing. */
  isRoutine?: boolean;
}

interface Operation extends WriteOptions {
  work(tx: Transaction): unknown;
  lockedSince?: number;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

interface WriterParts {
  db: Connection;
  name: string;
  lockWaitMs: number;
  feed: ChangeFeed;
  disk: DiskSpace;
  watchers: Watchers;
}

/** Group commit: the writes of one turn of the event loop share a transaction and at most one fsync, in order. */
export function createWriter({ db, name, lockWaitMs, feed, disk, watchers }: WriterParts): {
  write: DatabaseAccess["write"];
  drained(): Promise<void>;
} {
  let queue: Operation[] = [];
  let scheduled = false;
  let isSyncOn = false;
  let routineWrites = 0;
  let onDrained: (() => void) | undefined;

  function runTransaction(batch: Operation[]): void {
    const sync = batch.some((operation) => operation.sync);
    if (sync !== isSyncOn) db.exec(`PRAGMA synchronous = ${sync ? "FULL" : "NORMAL"}`);
    isSyncOn = sync;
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
    for (const key of keys.values()) watchers.emit({ type: "changed", key });
  }

  function runWithRoom(batch: Operation[]): void {
    try {
      runTransaction(batch);
    } catch (error) {
      if (!isDiskFull(error) || batch.length > 1) throw error;
      disk.noteFailure();
      if (!batch[0]!.deletes) throw error;
      disk.retryDeletion(() => runTransaction(batch));
    }
    const areRoutine = batch.every(({ isRoutine, sync, deletes }) => isRoutine ?? !(sync || deletes));
    if (!areRoutine || routineWrites++ % FILL_RESERVE_EVERY === 0) disk.fillReserve();
  }

  /**
   * Commits a batch, and returns the operations that must wait for a lock. A batch that fails is split in two and
   * retried, until the operation that fails is alone.
   */
  function commitBatch(batch: Operation[]): Operation[] {
    try {
      runWithRoom(batch);
      return [];
    } catch (error) {
      if (isLocked(error)) return batch.filter((operation) => keepWaitingOrReject(operation, error));
      if (batch.length === 1) {
        batch[0]!.reject(toStoreError(name, error));
        return [];
      }
      const middle = Math.floor(batch.length / 2);
      const waiting = commitBatch(batch.slice(0, middle));
      const secondHalf = batch.slice(middle);
      // The second half must not overtake operations that are still waiting.
      return waiting.length ? [...waiting, ...secondHalf] : commitBatch(secondHalf);
    }
  }

  /** Rejects an operation that has waited `lockWaitMs` for a lock. Returns whether it may go on waiting. */
  function keepWaitingOrReject(operation: Operation, error: unknown): boolean {
    operation.lockedSince ??= performance.now();
    if (performance.now() - operation.lockedSince < lockWaitMs) return true;
    operation.reject(toStoreError(name, error));
    return false;
  }

  function flush(): void {
    const batch = queue;
    queue = [];
    const waiting = commitBatch(batch);
    queue = waiting.concat(queue);
    scheduled = queue.length > 0;
    if (waiting.length) setTimeout(flush, retryDelayMs(performance.now() - waiting[0]!.lockedSince!));
    else if (scheduled) setImmediate(flush);
    else onDrained?.();
  }

  return {
    write: (work, { sync, deletes, isRoutine } = {}) =>
      new Promise((resolve, reject) => {
        queue.push({ work, sync, deletes, isRoutine, resolve, reject });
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
