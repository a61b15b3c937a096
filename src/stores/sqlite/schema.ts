import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { BelayError } from "../../core/errors.ts";
import { FORMAT_VERSION } from "../../core/store.ts";
import { newerFormatError } from "../errors.ts";
import { type Connection, connect } from "./driver.ts";
import { retryWhileLocked } from "./errors.ts";

/** "BLAY". */
const APPLICATION_ID = 0x424c4159;

// A row of just over half a page wastes the rest, and a commit writes whole pages. With small pages a long entry
// spills into overflow pages, which are always full.
const PAGE_SIZE = 2048;

const TABLES = `
CREATE TABLE sessions (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  head INTEGER NOT NULL DEFAULT 0,
  arrivals INTEGER NOT NULL DEFAULT 0,
  crashes INTEGER NOT NULL DEFAULT 0,
  leases INTEGER NOT NULL DEFAULT 0,
  lease_until INTEGER,
  wake_at INTEGER,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  indexed_to INTEGER NOT NULL DEFAULT 0,
  state TEXT NOT NULL DEFAULT 'idle',
  pending INTEGER NOT NULL DEFAULT 0,
  agent TEXT NOT NULL,
  user_id TEXT NOT NULL,
  session_id TEXT NOT NULL,
  parent TEXT,
  title TEXT NOT NULL DEFAULT '',
  UNIQUE (agent, user_id, session_id)
);
CREATE INDEX sessions_recent ON sessions (agent, user_id, updated_at);
CREATE INDEX sessions_children ON sessions (agent, parent, user_id) WHERE parent IS NOT NULL;
CREATE INDEX sessions_due ON sessions (agent, coalesce(lease_until, wake_at))
  WHERE coalesce(lease_until, wake_at) IS NOT NULL;

-- The id is session << 32 | seq, so a session's entries are stored together and need no index.
CREATE TABLE entries (id INTEGER PRIMARY KEY, data TEXT NOT NULL);
CREATE TABLE checkpoints (session INTEGER PRIMARY KEY, seq INTEGER NOT NULL, data TEXT NOT NULL);

-- Every id that a session has seen. Until it is consumed, its item is in the inbox at that position.
CREATE TABLE inbox_ids (session INTEGER, id TEXT, position INTEGER, PRIMARY KEY (session, id)) WITHOUT ROWID;
CREATE TABLE inbox (position INTEGER PRIMARY KEY, session INTEGER NOT NULL, id TEXT NOT NULL, data TEXT NOT NULL);
CREATE INDEX inbox_order ON inbox (session);

CREATE TABLE files (
  version INTEGER PRIMARY KEY AUTOINCREMENT,
  agent TEXT NOT NULL,
  user_id TEXT NOT NULL,
  area TEXT NOT NULL,
  path TEXT NOT NULL,
  modified_at INTEGER NOT NULL,
  data BLOB NOT NULL,
  UNIQUE (agent, user_id, area, path)
);

CREATE TABLE search_entries (id INTEGER PRIMARY KEY, session INTEGER NOT NULL, seq INTEGER NOT NULL);
CREATE INDEX search_entries_session ON search_entries (session);
CREATE VIRTUAL TABLE search_terms USING fts5 (terms, content='', contentless_delete=1, detail=none, tokenize=ascii);

-- The sessions that the last few transactions changed, for other processes to read.
CREATE TABLE changes (id INTEGER PRIMARY KEY, writer INTEGER NOT NULL, keys TEXT);

PRAGMA application_id = ${APPLICATION_ID};
PRAGMA user_version = ${FORMAT_VERSION};`;

/** Whether the database is still empty. Throws if it is another program's, or has a newer format. */
function isEmpty(db: Connection, name: string): boolean {
  const [application, version, tables] = db.get<[number, number, number]>(
    "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version",
  )!;
  if (application === APPLICATION_ID) {
    if (version > FORMAT_VERSION) throw newerFormatError(name, version);
    return false;
  }
  if (application === 0 && version === 0 && tables === 0) return true;
  throw new BelayError(
    "store_error",
    `${name} is another program's database, and was left untouched. Choose another path.`,
  );
}

/**
 * Checks the file through a read-only connection, because closing a writable one would copy the WAL into the file.
 * Reading the header with `fs` is not safe: closing that descriptor drops every lock that this process has on the file.
 */
function checkWithoutWriting(path: string, name: string): void {
  let db: Connection | undefined;
  try {
    db = connect(`${pathToFileURL(path)}?${existsSync(`${path}-wal`) ? "mode=ro" : "immutable=1"}`);
    isEmpty(db, name);
  } catch (error) {
    // Any other error may be transient. If it is not, the real connection reports it.
    if (error instanceof BelayError) throw error;
  } finally {
    db?.close();
  }
}

function initialize(db: Connection, name: string): void {
  const wasEmpty = isEmpty(db, name);
  db.exec(`PRAGMA page_size = ${PAGE_SIZE}; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 4194304`);
  db.exec("PRAGMA secure_delete = ON");
  db.get("PRAGMA journal_mode = WAL");
  if (!wasEmpty) return;
  db.exec("BEGIN IMMEDIATE");
  try {
    if (isEmpty(db, name)) db.exec(TABLES);
    db.exec("COMMIT");
  } finally {
    db.rollback();
  }
}

/** Opens the store at the absolute `path`, and makes it if it is missing. */
export async function openDatabase(path: string, name: string, lockWaitMs: number): Promise<Connection> {
  const db = await retryWhileLocked(name, lockWaitMs, () => {
    if (existsSync(path)) checkWithoutWriting(path, name);
    else mkdirSync(dirname(path), { recursive: true });
    return connect(path);
  });
  try {
    await retryWhileLocked(name, lockWaitMs, () => initialize(db, name));
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}
