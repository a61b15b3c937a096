/**
 * The tables of format 1. Users have stores with exactly these, so a change needs a new format.
 * Times are milliseconds since 1970 by the database's clock. Text that users choose is escaped by `encode`.
 */
export const format1 = (schema: string): string => `
-- "key" is the digest of agent, user and session id. "owner" is the digest of agent and user.
CREATE TABLE ${schema}.sessions (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  key uuid NOT NULL UNIQUE,
  owner uuid NOT NULL,
  head integer NOT NULL DEFAULT 0,
  arrivals integer NOT NULL DEFAULT 0,
  crashes integer NOT NULL DEFAULT 0,
  indexed_to integer NOT NULL DEFAULT 0,
  lease uuid,
  lease_until float8,
  wake_at float8,
  created_at float8 NOT NULL,
  updated_at float8 NOT NULL,
  -- Lists use this coarse time, so that most commits change no indexed column and update the row in place.
  updated_minute float8 GENERATED ALWAYS AS (floor(updated_at / 60000)) STORED,
  state text NOT NULL DEFAULT 'idle',
  pending integer NOT NULL DEFAULT 0,
  agent text COLLATE "C" NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  session_id text COLLATE "C" NOT NULL,
  parent text COLLATE "C",
  title text NOT NULL DEFAULT ''
) WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX ON ${schema}.sessions (owner, updated_minute);
CREATE INDEX ON ${schema}.sessions (agent, updated_minute);
CREATE INDEX ON ${schema}.sessions (owner, left(parent, 200)) WHERE parent IS NOT NULL;
CREATE INDEX ON ${schema}.sessions (agent, lease_until) WHERE lease_until IS NOT NULL;
CREATE INDEX ON ${schema}.sessions (agent, wake_at) WHERE lease_until IS NULL AND wake_at IS NOT NULL;

CREATE TABLE ${schema}.entries (
  session bigint REFERENCES ${schema}.sessions ON DELETE CASCADE,
  seq integer,
  data text NOT NULL,
  PRIMARY KEY (session, seq)
);

CREATE TABLE ${schema}.checkpoints (
  session bigint PRIMARY KEY REFERENCES ${schema}.sessions ON DELETE CASCADE,
  seq integer NOT NULL,
  data text NOT NULL
);

-- A consumed item keeps only the digest of its id, and its mark: a random id of the delivery, by which a sender that
-- retries after a lost response recognises its own items.
CREATE TABLE ${schema}.inbox (
  session bigint REFERENCES ${schema}.sessions ON DELETE CASCADE,
  digest uuid,
  position bigint GENERATED ALWAYS AS IDENTITY,
  mark uuid,
  id text,
  data text,
  PRIMARY KEY (session, digest)
);
CREATE INDEX ON ${schema}.inbox (session, position) WHERE data IS NOT NULL;

-- "owner" is the digest of agent and user. "scope" adds the area to those, and "place" adds the path.
CREATE TABLE ${schema}.files (
  place uuid PRIMARY KEY,
  scope uuid NOT NULL,
  owner uuid NOT NULL,
  version bigint GENERATED ALWAYS AS IDENTITY,
  modified_at float8 NOT NULL,
  agent text NOT NULL,
  user_id text NOT NULL,
  area text NOT NULL,
  path text COLLATE "C" NOT NULL,
  data bytea NOT NULL
);
CREATE INDEX ON ${schema}.files (scope, left(path, 200));
CREATE INDEX ON ${schema}.files (owner);

CREATE TABLE ${schema}.search_entries (
  id bigint GENERATED ALWAYS AS IDENTITY,
  owner uuid,
  session bigint NOT NULL REFERENCES ${schema}.sessions ON DELETE CASCADE,
  seq integer NOT NULL,
  terms text[] COLLATE "C" NOT NULL,
  PRIMARY KEY (owner, id)
);
CREATE INDEX ON ${schema}.search_entries (session);
CREATE INDEX ON ${schema}.search_entries USING gin (terms) WITH (gin_pending_list_limit = 256);

-- What a migration has copied, with its fingerprint in the source and in this store at that time.
CREATE TABLE ${schema}.copied (key uuid PRIMARY KEY, source text NOT NULL, target text NOT NULL);

CREATE TABLE ${schema}.format (version integer PRIMARY KEY);
`;
