/** The tables of format 1. Users have stores with exactly these, so a change needs a new format. */
export const FORMAT_1 = `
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
`;
