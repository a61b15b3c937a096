import type { AuditEntry, AuditStore } from "./audit.ts";
import type { Json } from "./json.ts";
import type { PassageStore } from "./passage-store.ts";
import type { SessionKey } from "./session-key.ts";
import type { CallRecord, UsageStore } from "./spend.ts";

export type { SessionKey };

/** The format that stores write. An older store is upgraded when it is opened; a newer one is refused and left unchanged. */
export const FORMAT_VERSION = 2;

/** One text per key, for maps. */
export const keyText = (key: SessionKey): string => JSON.stringify([key.agent, key.userId, key.sessionId]);

export type SessionStateName = "idle" | "running" | "suspended";

/** What lists show of a session. The lease's holder keeps it up to date. */
export interface Summary {
  title: string;
  state: SessionStateName;
  pending: number;
  /** The parent's session, for a child. */
  parent?: string;
  /** The tenant of the latest turn that had one. */
  tenant?: string;
  /** Set while a pending request has `by`. */
  awaitsRole?: true;
  /** Set if the last turn failed. */
  failed?: true;
  /** Set while a person has the conversation. */
  handedOff?: true;
}

export interface SessionRecord extends Summary {
  key: SessionKey;
  /** The last entry; 0 if there is none. */
  head: number;
  createdAt: number;
  /** The time of the last commit that had an entry. */
  updatedAt: number;
}

/** One commit. `data` is well-formed JSON text that the store never looks into, as are the other `data` here. */
export interface StoredEntry {
  seq: number;
  data: string;
}

export interface InboxItem {
  /** Unique within the session for as long as it exists, consumed or not. */
  id: string;
  data: string;
}

export interface Delivery {
  key: SessionKey;
  /** With none, the session is only woken. */
  items: InboxItem[];
  /** The session is due this long from now, or sooner if it already was. */
  wakeInMs: number;
  /** Deliver nothing if the session does not exist. Otherwise it is made. */
  ifExists?: boolean;
}

/** The right to write one session's log. It ends when it is released, or when another takes it after it expires. */
export interface Lease {
  key: SessionKey;
  /** Never used twice, even if the session is deleted and made again. */
  token: string;
  /** Tells this session from an earlier, deleted one with the same key. */
  incarnation: string;
  head: number;
  /** How many deliveries the session has ever had. */
  arrivals: number;
  /** How many leases have expired unreleased, the one just replaced included, since the last commit with `progress`. */
  crashes: number;
  /** The store's clock, which alone judges leases and wake-ups. */
  now: number;
}

export interface Commit {
  /** Its `seq` is the head plus one. The same commit again, under the same lease, succeeds and changes nothing. */
  entry?: StoredEntry;
  /** Inbox ids that this commit has dealt with. An id that has not arrived is refused when it does. */
  consume?: string[];
  /** To other sessions, in the same transaction. A delivery with a known id is skipped. */
  send?: Delivery[];
  /** Model calls to add to `Store.usage`, in the same transaction. A store that has no `usage` ignores them. */
  calls?: CallRecord[];
  /** Entries to add to `Store.audit`, in the same transaction. A store that has no `audit` ignores them. */
  audit?: AuditEntry[];
  /** Absent when it has not changed. */
  summary?: Summary;
  /** Replaces the one before. */
  checkpoint?: StoredEntry;
  /** Sets `crashes` back to 0. */
  progress?: boolean;
  /** Must survive a power cut, and not only a killed process. */
  sync?: boolean;
}

export interface Release {
  /** The `arrivals` that the holder has handled. If more have come, the session stays due for them. */
  seen: number;
  /** Due again this long from now. With none, and no new arrivals, the session is not due. */
  wakeInMs?: number;
  /** Delete the session if there are no new arrivals. */
  remove?: boolean;
}

/** A hint that something has changed. A signal may be lost, late or repeated, which only causes a delay. */
export type Signal =
  /** The session's log or inbox has changed, its lease was released, or it was deleted. */
  | { type: "changed"; key: SessionKey }
  /** What another process published. One publisher's arrive in order, whole, whatever their size. */
  | { type: "published"; key: SessionKey; data: Json }
  /** Anything may have changed, as after a lost connection. */
  | { type: "missed" };

export interface SessionFilter {
  agent: string;
  /** Absent for every user's. */
  userId?: string;
  /** That session's children; `null` for sessions that have no parent; absent for both. */
  parent?: string | null;
  /** Only those with `pending` above 0, or with `handedOff`. */
  waiting?: boolean;
  /** Only those with `failed`. */
  failed?: boolean;
  /** Only those whose `state` is `running`. */
  running?: boolean;
  /** Only those with this `tenant`. */
  tenant?: string;
  /** Only those with `awaitsRole`. */
  awaitsRole?: boolean;
  /** Those after this one in the order: `updatedAt` falling, then `sessionId` falling, then `userId` falling. */
  before?: { updatedAt: number; sessionId?: string; userId?: string };
  limit: number;
}

/** `userId` is `""` for files of no user. `area` keeps one plugin's or room's files apart from another's. */
export interface FileScope {
  agent: string;
  userId: string;
  area: string;
}

export interface StoredFile {
  path: string;
  size: number;
  modifiedAt: number;
  /** Never used twice for a path. */
  version: string;
}

export interface PutOptions {
  /** Rejects with `conflict` unless the file is at this version; `null` means that it must not exist. */
  ifVersion?: string | null;
  /** Rejects with `conflict` if this session has been deleted, even if another has taken its key. */
  ifSession?: Pick<Lease, "key" | "incarnation">;
}

export interface FileStore {
  get(
    scope: FileScope,
    path: string,
    range?: { offset: number; length: number },
  ): Promise<(StoredFile & { data: Uint8Array }) | undefined>;
  put(scope: FileScope, path: string, data: Uint8Array, options?: PutOptions): Promise<StoredFile>;
  /** Every file whose path starts with `prefix`, sorted. With `shallow`, a deeper folder's newest file may stand for all in it. */
  list(scope: FileScope, prefix: string, options?: { shallow?: boolean }): Promise<StoredFile[]>;
  remove(scope: FileScope, path: string): Promise<void>;
}

/** An index from terms to entries. Sessions are searched with it only if the store has no `passages`. */
export interface SearchIndex {
  /** The user's sessions whose head is past what has been indexed. */
  behind(agent: string, userId: string): Promise<{ key: SessionKey; indexed: number }[]>;
  /** Indexes the entries in (`from`, `to`], unless that has been done. A term is 1 to 32 letters, marks or digits. */
  add(key: SessionKey, range: { from: number; to: number }, entries: { seq: number; terms: string[] }[]): Promise<void>;
  /** The user's entries that hold every term, the most recently indexed first. */
  find(agent: string, userId: string, terms: string[], limit: number): Promise<{ key: SessionKey; seq: number }[]>;
}

export interface Dispatch {
  agent: string;
  /** The most calls of `run` at once. */
  concurrency: number;
  leaseMs: number;
  /** Never rejects. It takes the lease itself, so a needless call does no harm. */
  run(key: SessionKey): Promise<void>;
}

/**
 * Every method is one transaction, and fails with a `store_error` or `store_unavailable` that names the store.
 * A session is due when its lease has expired, or when it has none and its wake-up time has come.
 * An idle store does not keep the process alive.
 */
export interface Store {
  /** The path of its database, if that is a file on this machine. The workspace hides it from tools. */
  readonly file?: string;
  /**
   * Survives a power cut. Deliveries made one after another in a process arrive in that order, awaited or not.
   * `false`, with nothing changed, if any item's id is known or `ifExists` fails.
   */
  deliver(delivery: Delivery): Promise<boolean>;
  /**
   * The items not yet consumed, in order of arrival. They start after the item whose id is `after`, if that is still
   * there, and `maxBytes` ends them as in `read`. A store may ignore both, which only costs memory and time.
   */
  inbox(key: SessionKey, options?: { after?: string; maxBytes?: number }): Promise<InboxItem[]>;

  /**
   * Takes the lease, whether or not the session is due, and clears its wake-up time. `undefined` if the session is
   * missing or another lease is still valid.
   */
  acquire(key: SessionKey, leaseMs: number): Promise<Lease | undefined>;
  /** For each lease the session's `arrivals`, or `undefined` if the lease is lost. */
  renew(leases: Lease[], leaseMs: number): Promise<(number | undefined)[]>;
  /** The session's `arrivals`; or `undefined`, with nothing changed, if the lease is lost. */
  commit(lease: Lease, commit: Commit): Promise<number | undefined>;
  /** Does nothing if the lease is lost. */
  release(lease: Lease, release: Release): Promise<void>;
  /**
   * Sessions that are due, the longest waiting first; with `early`, also those held or due later. A store that ignores
   * `exceptUsers` works, but one user's many sessions then hide those of others.
   */
  due(agent: string, options: { limit: number; early?: boolean; exceptUsers?: string[] }): Promise<SessionKey[]>;

  /**
   * Entries with `seq` above `after`, in order. They end with the one that brings their `data` to `maxBytes` of UTF-8.
   * A store may ignore `maxBytes`, which only costs memory.
   */
  read(key: SessionKey, options: { after: number; limit: number; maxBytes?: number }): Promise<StoredEntry[]>;
  checkpoint(key: SessionKey): Promise<StoredEntry | undefined>;
  get(key: SessionKey): Promise<SessionRecord | undefined>;
  list(filter: SessionFilter): Promise<SessionRecord[]>;
  /** Makes a session with this log, whole or not at all. `false` if the key is taken. */
  create(key: SessionKey, log: { entries: StoredEntry[]; summary: Summary; wake?: boolean }): Promise<boolean>;
  /**
   * Adds entries that follow the head. `false`, with nothing changed, if the lease is lost. With `rename`, it lets a
   * long fork or import be stored a page at a time.
   */
  append?(lease: Lease, entries: StoredEntry[]): Promise<boolean>;
  /**
   * Gives the session another id and summary, and ends the lease. It survives a power cut. `false`, with nothing
   * changed, if the id is taken or the lease is lost.
   */
  rename?(lease: Lease, sessionId: string, summary: Summary): Promise<boolean>;
  /** Deletes the session's log, inbox, checkpoint, index and lease. */
  delete(key: SessionKey): Promise<void>;
  /** Deletes every session, file and index of a user under this agent name, and takes the user off the records in `usage`. */
  erase(agent: string, userId: string): Promise<void>;

  /**
   * The UTF-8 bytes of a user's unconsumed inbox items, and of the user's logs and files together. It is asked for each
   * input, so its cost must not grow with the data.
   */
  userBytes?(agent: string, userId: string): Promise<{ queuedBytes: number; storedBytes: number }>;
  /** The UTF-8 bytes of a session's log; 0 if the session is missing. */
  sessionBytes?(key: SessionKey): Promise<number>;
  /** Whether writes fail, or are about to, for lack of space. Deleting must still work then. */
  isFull?(): Promise<boolean>;

  readonly files: FileStore;
  readonly search: SearchIndex;
  /** Without it, sessions are ranked from fewer matches and by words alone, and other indexes are kept in memory. */
  readonly passages?: PassageStore;
  /** Without it, `agent.usage()` and `quota` are refused. */
  readonly usage?: UsageStore;
  /** Without it, no audit is kept, and the operator's routes are refused. */
  readonly audit?: AuditStore;

  /** Reports changes made through this object or any other on the same data. Returns a function that stops it. */
  watch(listener: (signal: Signal) => void): () => void;
  /** Passes live events to other processes, in a store that can. Nothing is kept. */
  publish?(key: SessionKey, data: Json): void;
  /** Hands out due sessions, in a store that has a queue engine. Without it Belay asks `due`. */
  dispatch?(dispatch: Dispatch): Promise<{ stop(): Promise<void> }>;
  /** Safe to call again. */
  close(): Promise<void>;
}
