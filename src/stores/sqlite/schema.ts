import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { BelayError } from "../../core/errors.ts";
import { FORMAT_VERSION } from "../../core/store.ts";
import { newerFormatError } from "../errors.ts";
import { type Connection, connect } from "./driver.ts";
import { retryWhileLocked } from "./errors.ts";
import { FORMAT_1 } from "./format-1.ts";
import { FORMAT_2 } from "./format-2.ts";

/** "BLAY". */
const APPLICATION_ID = 0x424c4159;

// A row of just over half a page wastes the rest, and a commit writes whole pages. With small pages a long entry
// spills into overflow pages, which are always full.
const PAGE_SIZE = 2048;

/** When the WAL is this large, it is copied into the file, which costs two fsyncs. SQLite's default counts pages. */
const WAL_BYTES = 4 * 2 ** 20;

/** The SQL at index `n` takes a store from format `n` to the next. A new store runs all of it. */
const UPGRADES = [FORMAT_1, FORMAT_2];

/** The store's format, or 0 if the database is empty. Throws if it is another program's, or has a newer format. */
function readFormat(db: Connection, name: string): number {
  const [application, version, tables] = db.get<[number, number, number]>(
    "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version",
  )!;
  if (application === APPLICATION_ID) {
    if (version > FORMAT_VERSION) throw newerFormatError(name, version);
    return version;
  }
  if (application === 0 && version === 0 && tables === 0) return 0;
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
    readFormat(db, name);
  } catch (error) {
    // Any other error may be transient. If it is not, the real connection reports it.
    if (error instanceof BelayError) throw error;
  } finally {
    db?.close();
  }
}

function initialize(db: Connection, name: string): void {
  const format = readFormat(db, name);
  db.exec(`PRAGMA page_size = ${PAGE_SIZE}; PRAGMA synchronous = NORMAL`);
  db.exec(`PRAGMA wal_autocheckpoint = ${WAL_BYTES / PAGE_SIZE}; PRAGMA journal_size_limit = ${2 * WAL_BYTES}`);
  db.exec("PRAGMA secure_delete = ON");
  db.get("PRAGMA journal_mode = WAL");
  if (format === FORMAT_VERSION) return;
  db.exec("BEGIN IMMEDIATE");
  try {
    // Another process may have upgraded it before this one got the lock.
    for (const upgrade of UPGRADES.slice(readFormat(db, name))) db.exec(upgrade);
    db.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${FORMAT_VERSION}`);
    db.exec("COMMIT");
  } finally {
    db.rollback();
  }
}

/** Opens the store at the absolute `path`, and makes or upgrades it in one transaction. */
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
