import type { FileScope, SessionRecord, StoredEntry } from "../core/store.ts";

// What a migration carries from one store to another. `mark` changes whenever the original does.

export interface SessionCopy {
  mark: string;
  record: SessionRecord;
  arrivals: number;
  /** When it is due, if it is held or has a wake-up. */
  dueAt: number | null;
  /** The log, in pages. */
  log(): Iterable<StoredEntry[]>;
  checkpoint(): StoredEntry | undefined;
  /** Consumed ids, which have no data, and then the inbox in order. */
  inbox(): { id: string; data: string | null }[];
}

export interface FileCopy {
  mark: string;
  scope: FileScope;
  path: string;
  modifiedAt: number;
  data(): Uint8Array;
}
