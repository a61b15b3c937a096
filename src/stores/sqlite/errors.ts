import { BelayError, messageOf } from "../../core/errors.ts";

const LOCKED = /database (table )?is locked|locking protocol/;

export const isLocked = (error: unknown): boolean => !(error instanceof BelayError) && LOCKED.test(messageOf(error));

// By message, since libsql gives a code on only some of its paths.
const CAUSES: [RegExp, string][] = [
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

export function explain(name: string, error: unknown): BelayError {
  if (error instanceof BelayError) return error;
  if (isLocked(error)) {
    const advice = "is locked by another process. Try again, or stop the program that holds a transaction open on it.";
    return new BelayError("store_unavailable", `${name} ${advice}`, { cause: error });
  }
  const said = messageOf(error);
  const advice = CAUSES.find(([pattern]) => pattern.test(said))?.[1] ?? `failed: ${said}`;
  return new BelayError("store_error", `${name} ${advice}`, { cause: error });
}

/** Short at first, since another process's transaction takes well under a millisecond. */
export const pauseAfter = (waitedMs: number): number => Math.min(25, 1 + waitedMs / 50);

/** Tries `work` until no lock is in its way, and leaves the event loop free in between. */
export async function patiently<T>(name: string, lockWaitMs: number, work: () => T): Promise<T> {
  for (let since: number | undefined; ; ) {
    try {
      return work();
    } catch (error) {
      since ??= performance.now();
      const waited = performance.now() - since;
      if (!isLocked(error) || waited >= lockWaitMs) throw explain(name, error);
      await new Promise((resolve) => setTimeout(resolve, pauseAfter(waited)));
    }
  }
}
