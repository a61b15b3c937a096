import { BelayError } from "../core/errors.ts";
import { FORMAT_VERSION, type StoredEntry } from "../core/store.ts";

// The errors that all stores share. `store` is the store's name in messages, such as "The store ./belay.db".

/** How long a store counts as full after a write has failed for lack of space. */
export const FULL_AFTER_FAILURE_MS = 30_000;

export function closedStoreError(store: string): BelayError {
  return new BelayError("store_error", `${store} is closed. Open it again to use it.`);
}

export function outOfOrderError(store: string, seq: number): BelayError {
  return new BelayError("store_error", `${store} refused entry ${seq}, which does not follow the log's last entry.`);
}

/** Throws unless the entries are numbered from `firstSeq`, with no gap. */
export function assertInOrder(store: string, entries: readonly StoredEntry[], firstSeq: number): void {
  const misplaced = entries.find(({ seq }, at) => seq !== firstSeq + at);
  if (misplaced) throw outOfOrderError(store, misplaced.seq);
}

export function newerFormatError(store: string, version: number): BelayError {
  return new BelayError(
    "store_error",
    `${store} has format ${version}, newer than the format ${FORMAT_VERSION} that this Belay reads, and was left untouched. Upgrade belay-harness.`,
  );
}

/** What a process of an older release is told when it writes to an upgraded store. It goes into SQL, so it has no quotes. */
export const OLDER_WRITER_MESSAGE = `this store was upgraded to format ${FORMAT_VERSION}, which this process cannot write. Upgrade belay-harness, and restart it`;

export function fileConflictError(path: string): BelayError {
  return new BelayError("conflict", `${path} was changed by someone else. Read it again, then write.`);
}
