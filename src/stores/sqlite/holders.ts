import { randomUUID } from "node:crypto";
import { readdirSync, realpathSync, rmSync } from "node:fs";
import { basename, dirname } from "node:path";
import { pathToFileURL } from "node:url";
import type { Logger } from "../../core/logger.ts";
import { type Connection, connect } from "./driver.ts";

/**
 * Tells whether the process that holds a lease is dead. Each holder locks an empty file of its own, and the system
 * ends that lock only when the process ends. So a stopped process is alive, and pids and host names play no part.
 */
export interface Holders {
  /**
   * This store's name as a holder, or `null` if it could not lock a file. Call it inside a write transaction: no other
   * process can then take the new file for a dead one's, in the moment before it is locked.
   */
  own(): string | null;
  /** A holder whose file is missing or unreadable is not known to be dead. */
  isDead(holder: string): boolean;
  close(): void;
}

const HOLDER_NAME = /^[\da-f-]{36}$/;

export function createHolders(db: Connection, path: string, logger?: Logger): Holders {
  // Not in a folder of their own, because backup scripts expect only files beside the store.
  const prefix = `${realpathSync(path)}-holder-`;
  const folder = dirname(prefix);
  let name: string | null | undefined;
  let lock: Connection | undefined;

  // Node has no file locks, so these are SQLite's. A connection that only runs `exec` closes at once.
  function isDead(holder: string): boolean {
    if (holder === name) return false;
    let probe: Connection | undefined;
    try {
      probe = connect(`${pathToFileURL(prefix + holder)}?mode=ro`);
      probe.exec("SELECT 1 FROM sqlite_schema");
      return true;
    } catch {
      return false;
    } finally {
      probe?.close();
    }
  }

  function removeUnusedFiles(): void {
    const start = basename(prefix);
    for (const file of readdirSync(folder)) {
      const holder = file.slice(start.length);
      if (!file.startsWith(start) || !HOLDER_NAME.test(holder)) continue;
      const hasLease = db.get("SELECT 1 FROM sessions WHERE holder = ?", holder) !== undefined;
      if (!hasLease && isDead(holder)) rmSync(prefix + holder, { force: true });
    }
  }

  function lockNewFile(): string | null {
    try {
      removeUnusedFiles();
      const holder = randomUUID();
      lock = connect(prefix + holder);
      lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
      return holder;
    } catch (err) {
      logger?.warn(
        { err },
        `No file could be locked in ${folder}. If this process is killed, its turns wait for leaseMs.`,
      );
      return null;
    }
  }

  return {
    own() {
      if (name === undefined) name = lockNewFile();
      return name;
    },
    isDead,
    close() {
      lock?.close();
      try {
        if (name) rmSync(prefix + name, { force: true });
      } catch {
        // The next holder removes it.
      }
    },
  };
}
