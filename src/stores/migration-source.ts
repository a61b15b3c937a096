import type { FileScope, SessionRecord, StoredEntry } from "../core/store.ts";

// What a migration reads from its source store. `fingerprint` changes whenever the session or the file does.

export interface SourceSession {
  fingerprint: string;
  record: SessionRecord;
  arrivals: number;
  /** When its lease expires, or else its wake-up time; `null` if it has neither. */
  dueAt: number | null;
  /** The log, in pages. */
  log(): Iterable<StoredEntry[]>;
  checkpoint(): StoredEntry | undefined;
  /** Consumed ids, which have no data, and then the inbox in order. */
  inbox(): { id: string; data: string | null }[];
}

export interface SourceFile {
  fingerprint: string;
  scope: FileScope;
  path: string;
  modifiedAt: number;
  data(): Uint8Array;
}
