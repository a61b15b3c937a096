import { resolve } from "node:path";
import type { Logger } from "../../core/logger.ts";
import type { Store } from "../../core/store.ts";
import { closedStoreError } from "../errors.ts";
import { createWatchers } from "../watchers.ts";
import { sqliteAudit } from "./audit.ts";
import { sqliteByteCounts } from "./byte-counts.ts";
import { createChangeFeed } from "./change-feed.ts";
import { createDiskSpace } from "./disk-space.ts";
import { retryWhileLocked } from "./errors.ts";
import { sqliteFiles } from "./files.ts";
import { createHolders } from "./holders.ts";
import { sqliteLeases } from "./leases.ts";
import { sqlitePassages } from "./passages.ts";
import { openDatabase } from "./schema.ts";
import { sqliteSearch } from "./search.ts";
import { sqliteSessions } from "./sessions.ts";
import { sqliteUsage } from "./usage.ts";
import { createWriter, type DatabaseAccess } from "./writer.ts";

export interface SqliteOptions {
  logger?: Logger;
  /** How long an operation waits for another process's lock. */
  lockWaitMs?: number;
}

/** A store in one file, which any number of processes on one machine may share. */
export async function openSqliteStore(
  location: string,
  { logger, lockWaitMs = 5000 }: SqliteOptions = {},
): Promise<Store> {
  const path = resolve(location);
  const name = `The store ${path}`;
  const db = await openDatabase(path, name, lockWaitMs);
  const watchers = createWatchers(logger);
  const feed = createChangeFeed(db, watchers);
  const holders = createHolders(db, path, logger);
  const disk = createDiskSpace(db, path);
  const writer = createWriter({ db, name, lockWaitMs, feed, disk, watchers });
  let closing: Promise<void> | undefined;

  const access: DatabaseAccess = {
    db,
    read: (work) =>
      retryWhileLocked(name, lockWaitMs, () => {
        if (closing) throw closedStoreError(name);
        return work();
      }),
    write: (work, options) => (closing ? Promise.reject(closedStoreError(name)) : writer.write(work, options)),
  };

  async function close(): Promise<void> {
    feed.stop();
    await writer.drained();
    holders.close();
    disk.close();
    try {
      db.get("PRAGMA wal_checkpoint(TRUNCATE)");
    } catch (err) {
      // Nothing is lost: the WAL is read at the next start.
      logger?.debug({ err }, `${name} kept its WAL`);
    }
    db.close();
  }

  return {
    file: path,
    ...sqliteSessions(access, name, feed),
    ...sqliteLeases(access, name, holders),
    ...sqliteByteCounts(access),
    isFull: () => access.read(disk.isFull),
    files: sqliteFiles(access),
    search: sqliteSearch(access),
    passages: sqlitePassages(access),
    usage: sqliteUsage(access),
    audit: sqliteAudit(access),
    watch(listener) {
      const stop = watchers.add(listener);
      if (!closing) feed.follow();
      return stop;
    },
    close: () => (closing ??= close()),
  };
}
