import { DAY_MS } from "../../core/spend.ts";
import { OLDER_WRITER_MESSAGE } from "../errors.ts";
import { addToTotal, NEW_USAGE, usageColumnTypes } from "../usage-sql.ts";

/** Adds to the counts of the user of `row`, which is NEW or OLD. */
const addBytes = (row: string, queued: string, stored: string) => `
  INSERT INTO user_bytes VALUES (${row}.agent, ${row}.user_id, ${queued}, ${stored})
  ON CONFLICT DO UPDATE SET queued = queued + excluded.queued, stored = stored + excluded.stored;`;

/** As `addBytes`, where the counts may fall to nothing. No row may then be left to name the user. */
const changeBytes = (row: string, queued: string, stored: string) => `${addBytes(row, queued, stored)}
  DELETE FROM user_bytes WHERE agent = ${row}.agent AND user_id = ${row}.user_id AND queued = 0 AND stored = 0;`;

/**
 * What format 2 adds to format 1. It runs on a new store and on an old one, so it also fills what it adds. Users have
 * stores with exactly this, so a change to it, or to the SQL that it imports, needs a new format.
 */
export const FORMAT_2 = `
-- "holder" names the lock file of the process that has the lease. "holder_lease" is "leases" at the time it was set.
ALTER TABLE sessions ADD COLUMN holder TEXT;
ALTER TABLE sessions ADD COLUMN holder_lease INTEGER;
CREATE INDEX sessions_holder ON sessions (holder) WHERE holder IS NOT NULL;

-- A process of format 1 may still have the file open. It loses its leases, and cannot take one or change a session,
-- because it does not set the new columns.
UPDATE sessions SET leases = leases + 1 WHERE lease_until IS NOT NULL;
ALTER TABLE changes ADD COLUMN format INTEGER;
CREATE TRIGGER refuse_older_change BEFORE INSERT ON changes WHEN NEW.format IS NOT 2
BEGIN SELECT RAISE(ABORT, '${OLDER_WRITER_MESSAGE}'); END;
CREATE TRIGGER refuse_older_lease BEFORE UPDATE OF leases ON sessions WHEN NEW.holder_lease IS NOT NEW.leases
BEGIN SELECT RAISE(ABORT, '${OLDER_WRITER_MESSAGE}'); END;

-- The bytes of each session and each user. "addEntries" adds to log_bytes, and triggers keep the other counts right.
ALTER TABLE sessions ADD COLUMN log_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN inbox_bytes INTEGER NOT NULL DEFAULT 0;
CREATE TABLE user_bytes (
  agent TEXT,
  user_id TEXT,
  queued INTEGER NOT NULL,
  stored INTEGER NOT NULL,
  PRIMARY KEY (agent, user_id)
) WITHOUT ROWID;

CREATE TRIGGER count_item AFTER INSERT ON inbox
BEGIN UPDATE sessions SET inbox_bytes = inbox_bytes + octet_length(NEW.data) WHERE id = NEW.session; END;
CREATE TRIGGER uncount_item AFTER DELETE ON inbox
BEGIN UPDATE sessions SET inbox_bytes = inbox_bytes - octet_length(OLD.data) WHERE id = OLD.session; END;
CREATE TRIGGER count_log AFTER UPDATE OF log_bytes ON sessions WHEN NEW.log_bytes > OLD.log_bytes
BEGIN ${addBytes("NEW", "0", "NEW.log_bytes - OLD.log_bytes")} END;
CREATE TRIGGER count_inbox AFTER UPDATE OF inbox_bytes ON sessions
BEGIN ${changeBytes("NEW", "NEW.inbox_bytes - OLD.inbox_bytes", "0")} END;
CREATE TRIGGER uncount_session AFTER DELETE ON sessions
BEGIN ${changeBytes("OLD", "-OLD.inbox_bytes", "-OLD.log_bytes")} END;
-- INSERT OR REPLACE runs no trigger for the row that it replaces, so that row is deleted here.
CREATE TRIGGER count_file BEFORE INSERT ON files
BEGIN
  DELETE FROM files WHERE agent = NEW.agent AND user_id = NEW.user_id AND area = NEW.area AND path = NEW.path;
  ${changeBytes("NEW", "0", "length(NEW.data)")}
END;
CREATE TRIGGER uncount_file AFTER DELETE ON files
BEGIN ${changeBytes("OLD", "0", "-length(OLD.data)")} END;

INSERT INTO user_bytes SELECT agent, user_id, 0, sum(length(data)) FROM files GROUP BY agent, user_id;
UPDATE sessions SET
  log_bytes = (SELECT total(octet_length(data)) FROM entries
    WHERE entries.id BETWEEN sessions.id << 32 AND sessions.id << 32 | 0xffffffff),
  inbox_bytes = (SELECT total(octet_length(data)) FROM inbox WHERE session = sessions.id);

-- Every model call, and each day's totals. Each index adds a page to a commit, so calls have only one besides their key.
CREATE TABLE model_calls (
  agent TEXT, at INTEGER, id TEXT, user_id TEXT NOT NULL, tenant TEXT NOT NULL, session_id TEXT NOT NULL,
  model TEXT NOT NULL, ${usageColumnTypes("REAL")},
  PRIMARY KEY (agent, at, id)
) WITHOUT ROWID;
CREATE INDEX model_calls_session ON model_calls (agent, user_id, session_id);
CREATE TABLE user_days (
  agent TEXT, user_id TEXT, day INTEGER, tenant TEXT, model TEXT, calls INTEGER NOT NULL,
  ${usageColumnTypes("REAL")},
  PRIMARY KEY (agent, user_id, day, tenant, model)
) WITHOUT ROWID;
CREATE TABLE tenant_days (
  agent TEXT, tenant TEXT, day INTEGER, model TEXT, calls INTEGER NOT NULL,
  ${usageColumnTypes("REAL")},
  PRIMARY KEY (agent, tenant, day, model)
) WITHOUT ROWID;
CREATE TRIGGER count_call AFTER INSERT ON model_calls
BEGIN
  INSERT INTO user_days VALUES (NEW.agent, NEW.user_id, NEW.at / ${DAY_MS}, NEW.tenant, NEW.model, 1, ${NEW_USAGE})
  ON CONFLICT ${addToTotal("user_days")};
  INSERT INTO tenant_days VALUES (NEW.agent, NEW.tenant, NEW.at / ${DAY_MS}, NEW.model, 1, ${NEW_USAGE})
  ON CONFLICT ${addToTotal("tenant_days")};
END;

ALTER TABLE sessions ADD COLUMN tenant TEXT;
ALTER TABLE sessions ADD COLUMN awaits_role INTEGER NOT NULL DEFAULT 0;
CREATE INDEX sessions_tenant ON sessions (agent, tenant, updated_at) WHERE tenant IS NOT NULL;
CREATE INDEX sessions_awaiting_role ON sessions (agent, tenant) WHERE awaits_role = 1;

-- A stored session counts as failed if its last entry is the stop of a failed turn.
ALTER TABLE sessions ADD COLUMN failed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN handed_off INTEGER NOT NULL DEFAULT 0;
UPDATE sessions SET failed = 1 WHERE state = 'idle' AND EXISTS (
  SELECT 1 FROM entries WHERE entries.id = sessions.id << 32 | sessions.head
    AND data LIKE '%"type":"stop",%"status":"failed","error":%');
CREATE INDEX sessions_failed ON sessions (agent, updated_at) WHERE failed = 1;

CREATE TABLE audit (
  agent TEXT, at INTEGER, id TEXT, tenant TEXT, data TEXT NOT NULL,
  PRIMARY KEY (agent, at, id)
) WITHOUT ROWID;
CREATE INDEX audit_tenant ON audit (agent, tenant, at, id);

-- Ranked search. The id of a passage or a vector is collection << 32 | its number in the collection.
CREATE TABLE collections (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  passages INTEGER NOT NULL DEFAULT 0,
  length INTEGER NOT NULL DEFAULT 0,
  last_passage INTEGER NOT NULL DEFAULT 0,
  last_vector INTEGER NOT NULL DEFAULT 0,
  agent TEXT NOT NULL,
  user_id TEXT NOT NULL,
  name TEXT NOT NULL,
  UNIQUE (agent, user_id, name)
);
CREATE TABLE documents (
  id INTEGER PRIMARY KEY,
  collection INTEGER NOT NULL,
  session INTEGER UNIQUE,
  name TEXT NOT NULL,
  version TEXT NOT NULL,
  UNIQUE (collection, name)
);
CREATE TABLE passages (
  id INTEGER PRIMARY KEY,
  collection INTEGER NOT NULL,
  document INTEGER NOT NULL,
  position INTEGER NOT NULL,
  length INTEGER NOT NULL,
  hash TEXT NOT NULL,
  data TEXT NOT NULL,
  UNIQUE (document, position)
);
CREATE INDEX passages_hash ON passages (collection, hash);
CREATE VIRTUAL TABLE passage_terms USING fts5 (
  terms, content='', contentless_delete=1, detail=none, tokenize="ascii tokenchars '_'"
);
CREATE TABLE vectors (
  id INTEGER PRIMARY KEY,
  collection INTEGER NOT NULL,
  hash TEXT NOT NULL,
  model TEXT NOT NULL,
  signs BLOB NOT NULL,
  data BLOB NOT NULL,
  UNIQUE (collection, hash, model)
);
`;
