import { randomUUID } from "node:crypto";
import { closeSync, ftruncateSync, openSync, readFileSync, statfsSync, unlinkSync, writeSync } from "node:fs";
import { FULL_AFTER_FAILURE_MS } from "../errors.ts";
import type { Connection } from "./driver.ts";
import { isDiskFull } from "./errors.ts";

const MB = 2 ** 20;
/** With less room than this, the store is full. */
const MIN_ROOM = MB;
const MAX_RESERVE = 16 * MB;

/** A deletion is first written to the WAL, so it needs disk space too. This keeps some in reserve for it. */
export interface DiskSpace {
  /** Makes the reserve as large as the store, up to a limit, if the disk has room to spare. */
  fillReserve(): void;
  /** Call it when a write has failed for lack of space. */
  noteFailure(): void;
  /** Runs a deletion that has failed for lack of space again, with the reserve. */
  retryDeletion(transaction: () => void): void;
  isFull(): boolean;
  close(): void;
}

/** The limit of `ulimit -f` in bytes, where the system shows it. */
function fileSizeLimit(): number | undefined {
  try {
    return Number(/^Max file size +(\d+)/m.exec(readFileSync("/proc/self/limits", "latin1"))?.[1]) || undefined;
  } catch {
    return undefined;
  }
}

export function createDiskSpace(db: Connection, path: string): DiskSpace {
  let reserve: number | undefined;
  let reservedBytes = 0;
  let failure: { at: number; room: number } | undefined;

  const pragma = (name: string) => db.get<[number]>(`PRAGMA ${name}`)![0];
  const pageSize = pragma("page_size");
  // Otherwise the WAL would fill with pages that the file can never take, and leave no room for a deletion.
  const sizeLimit = fileSizeLimit();
  if (sizeLimit) pragma(`max_page_count = ${Math.floor(sizeLimit / pageSize)}`);

  function freeOnDisk(): number {
    try {
      const { bavail, bsize, blocks } = statfsSync(path);
      // Some file systems report no size.
      return blocks ? bavail * bsize : Infinity;
    } catch {
      return Infinity;
    }
  }

  const room = () => freeOnDisk() + pragma("freelist_count") * pageSize;

  function fillReserve(): void {
    try {
      const wanted = Math.min(MAX_RESERVE, Math.ceil((pragma("page_count") * pageSize) / MB) * MB);
      if (reservedBytes >= wanted || freeOnDisk() < 2 * (wanted - reservedBytes) + MIN_ROOM) return;
      if (reserve === undefined) {
        // A file with no name is freed when the process ends, however it ends.
        const file = `${path}-${randomUUID()}`;
        reserve = openSync(file, "wx");
        unlinkSync(file);
      }
      reservedBytes += writeSync(
        reserve,
        Buffer.alloc(wanted - reservedBytes),
        0,
        wanted - reservedBytes,
        reservedBytes,
      );
    } catch {
      // The store works without a reserve.
    }
  }

  function checkpoint(mode: "RESTART" | "TRUNCATE"): void {
    try {
      db.get(`PRAGMA wal_checkpoint(${mode})`);
    } catch {
      // The file cannot grow. The pages stay in the WAL.
    }
  }

  function retryDeletion(transaction: () => void): void {
    checkpoint("RESTART");
    if (reserve !== undefined) ftruncateSync(reserve);
    reservedBytes = 0;
    try {
      transaction();
    } catch (error) {
      if (!isDiskFull(error)) throw error;
      // Overwriting the deleted pages takes as much space as they do.
      db.exec("PRAGMA secure_delete = FAST");
      try {
        transaction();
      } finally {
        db.exec("PRAGMA secure_delete = ON");
      }
    }
    checkpoint("TRUNCATE");
  }

  return {
    fillReserve,
    noteFailure() {
      try {
        failure = { at: performance.now(), room: room() };
      } catch {
        // The database cannot be read either, which the next read reports.
      }
    },
    retryDeletion,
    isFull() {
      const roomNow = room();
      // A quota or a limit on the file's size shows only as a failed write.
      const hasJustFailed = failure && performance.now() - failure.at < FULL_AFTER_FAILURE_MS;
      return roomNow < MIN_ROOM + (hasJustFailed ? failure!.room : 0);
    },
    close() {
      if (reserve !== undefined) closeSync(reserve);
    },
  };
}
