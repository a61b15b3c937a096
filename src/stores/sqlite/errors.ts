import { BelayError, messageOf } from "../../core/errors.ts";

const LOCKED = /database (table )?is locked|locking protocol/;

export const isLocked = (error: unknown): boolean => !(error instanceof BelayError) && LOCKED.test(messageOf(error));

/** SQLite reports a quota, and a limit on a file's size, as an I/O error. */
export const isDiskFull = (error: unknown): boolean =>
  !(error instanceof BelayError) && /disk is full|I\/O error/.test(messageOf(error));

// Errors are recognised by their message, because libsql gives a code on only some of its paths.
const ADVICE: [RegExp, string][] = [
  [/disk is full|ENOSPC|EDQUOT/, "cannot grow, because its disk is full. Free some space; what it holds is safe."],
  [
    /readonly|EROFS|EACCES|EPERM/,
    "is read-only. Let this user write to the file and its folder, or choose another path.",
  ],
  [/not a database/, "is corrupt, or is not a SQLite database. Restore it from a backup, or choose another path."],
  [/malformed|corrupt/, "is corrupt. Restore it from a backup, or save what is left with `sqlite3 <file> .recover`."],
  [/I\/O error/, "could not be read or written. Check that its disk is not full or failing; what it holds is safe."],
  [
    /[Uu]nable to open|ENOTDIR|EEXIST/,
    "cannot be opened. Check that the path names a file in a folder that this user can write.",
  ],
];

/** Turns a driver's error into one that names the store and the fix. */
export function toStoreError(name: string, error: unknown): BelayError {
  if (error instanceof BelayError) return error;
  if (isLocked(error)) {
    const advice = "is locked by another process. Try again, or stop the program that holds a transaction open on it.";
    return new BelayError("store_unavailable", `${name} ${advice}`, { cause: error });
  }
  const message = messageOf(error);
  const advice = ADVICE.find(([pattern]) => pattern.test(message))?.[1] ?? `failed: ${message}`;
  return new BelayError("store_error", `${name} ${advice}`, { cause: error });
}

/**
 * The pause before a retry. It starts short, because another process's transaction usually takes under a millisecond.
 */
export const retryDelayMs = (waitedMs: number): number => Math.min(25, 1 + waitedMs / 50);

/** Retries `work` for up to `lockWaitMs` while the database is locked, without blocking the event loop. */
export async function retryWhileLocked<T>(name: string, lockWaitMs: number, work: () => T): Promise<T> {
  let lockedSince: number | undefined;
  while (true) {
    try {
      return work();
    } catch (error) {
      lockedSince ??= performance.now();
      const waited = performance.now() - lockedSince;
      if (!isLocked(error) || waited >= lockWaitMs) throw toStoreError(name, error);
      await new Promise((resolve) => setTimeout(resolve, retryDelayMs(waited)));
    }
  }
}
