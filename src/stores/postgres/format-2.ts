import { DAY_MS } from "../../core/spend.ts";
import { OLDER_WRITER_MESSAGE } from "../errors.ts";
import { addToTotal, NEW_USAGE, usageColumnTypes } from "../usage-sql.ts";

/** Each connection sets `belay.format`. One of format 1 does not, and may still be open. */
const refuseOlderWriters = (schema: string, table: string) => `
CREATE TRIGGER refuse_older_writer BEFORE INSERT OR UPDATE OR DELETE ON ${schema}.${table} FOR EACH STATEMENT
WHEN (current_setting('belay.format', true) IS DISTINCT FROM '2') EXECUTE FUNCTION ${schema}.refuse_older_writer();`;

/**
 * What format 2 adds to format 1. It runs on a new store and on an old one, so it also fills what it adds. Users have
 * stores with exactly this, so a change to it, or to the SQL that it imports, needs a new format.
 */
export const format2 = (schema: string): string => `
-- Waits for the writes under way, and holds back later ones until the triggers below can refuse them.
LOCK TABLE ${schema}.sessions, ${schema}.files;

CREATE FUNCTION ${schema}.refuse_older_writer() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE '${OLDER_WRITER_MESSAGE}';
END $$;
${refuseOlderWriters(schema, "sessions")}
${refuseOlderWriters(schema, "files")}

ALTER TABLE ${schema}.sessions ADD tenant text COLLATE "C", ADD awaits_role integer NOT NULL DEFAULT 0;
CREATE INDEX ON ${schema}.sessions (agent, tenant, updated_minute) WHERE tenant IS NOT NULL;
CREATE INDEX ON ${schema}.sessions (agent, tenant) WHERE awaits_role = 1;

-- A stored session counts as failed if its last entry is the stop of a failed turn.
ALTER TABLE ${schema}.sessions ADD failed integer NOT NULL DEFAULT 0, ADD handed_off integer NOT NULL DEFAULT 0;
CREATE INDEX ON ${schema}.sessions (agent) WHERE failed = 1;
UPDATE ${schema}.sessions s SET failed = 1 WHERE state = 'idle' AND EXISTS (
  SELECT FROM ${schema}.entries WHERE session = s.id AND seq = s.head
    AND data LIKE '%"type":"stop",%"status":"failed","error":%');

-- The bytes of each session and each user. A user's count is the sum of up to 16 rows, so that the commits of one user
-- on different connections seldom wait for each other. Whatever adds entries adds to log_bytes as it moves the head, and
-- triggers keep the other counts right.
ALTER TABLE ${schema}.sessions ADD log_bytes bigint NOT NULL DEFAULT 0, ADD inbox_bytes bigint NOT NULL DEFAULT 0;
CREATE TABLE ${schema}.user_bytes (
  owner uuid,
  slot integer,
  queued bigint NOT NULL,
  stored bigint NOT NULL,
  PRIMARY KEY (owner, slot)
) WITH (fillfactor = 70);

UPDATE ${schema}.sessions s SET
  log_bytes = (SELECT coalesce(sum(octet_length(data)), 0) FROM ${schema}.entries WHERE session = s.id),
  inbox_bytes = (SELECT coalesce(sum(octet_length(data)), 0) FROM ${schema}.inbox WHERE session = s.id);
INSERT INTO ${schema}.user_bytes
SELECT owner, 0, sum(inbox_bytes), sum(log_bytes) FROM (
  SELECT owner, inbox_bytes, log_bytes FROM ${schema}.sessions UNION ALL SELECT owner, 0, length(data) FROM ${schema}.files
) AS parts GROUP BY owner;

CREATE FUNCTION ${schema}.count_item() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  bytes bigint := coalesce(octet_length(NEW.data), 0) - coalesce(octet_length(OLD.data), 0);
BEGIN
  UPDATE ${schema}.sessions SET inbox_bytes = inbox_bytes + bytes WHERE id = NEW.session AND bytes <> 0;
  RETURN NULL;
END $$;
CREATE TRIGGER count_item AFTER INSERT OR UPDATE ON ${schema}.inbox FOR EACH ROW EXECUTE FUNCTION ${schema}.count_item();

CREATE FUNCTION ${schema}.count_for_user() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  more_queued bigint := 0;
  more_stored bigint;
BEGIN
  IF TG_TABLE_NAME = 'files' THEN
    more_stored := coalesce(length(NEW.data), 0) - coalesce(length(OLD.data), 0);
  ELSE
    more_queued := coalesce(NEW.inbox_bytes, 0) - OLD.inbox_bytes;
    more_stored := coalesce(NEW.log_bytes, 0) - OLD.log_bytes;
  END IF;
  INSERT INTO ${schema}.user_bytes AS counts
  VALUES (coalesce(NEW.owner, OLD.owner), pg_backend_pid() % 16, more_queued, more_stored)
  ON CONFLICT (owner, slot) DO UPDATE SET queued = counts.queued + more_queued, stored = counts.stored + more_stored;
  RETURN NULL;
END $$;
-- Deferred, so that a user's row is the last that a transaction locks.
CREATE CONSTRAINT TRIGGER count_for_user AFTER UPDATE OF log_bytes, inbox_bytes OR DELETE ON ${schema}.sessions
INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION ${schema}.count_for_user();
CREATE CONSTRAINT TRIGGER count_for_user AFTER INSERT OR UPDATE OR DELETE ON ${schema}.files
INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION ${schema}.count_for_user();

-- Every model call, and each day's totals. Like a user's bytes, a total is the sum of up to 16 rows. Its names together
-- can be longer than an index allows, so its key is their digest.
DROP FUNCTION IF EXISTS ${schema}.commit(uuid, uuid, integer, text, boolean, uuid[], jsonb, integer, text, jsonb);
CREATE TABLE ${schema}.model_calls (
  agent text, at bigint, id text, user_id text NOT NULL, tenant text NOT NULL, session_id text NOT NULL,
  model text NOT NULL, ${usageColumnTypes("float8")},
  PRIMARY KEY (agent, at, id)
);
CREATE INDEX ON ${schema}.model_calls (agent, left(user_id, 200), left(session_id, 200));
CREATE TABLE ${schema}.user_days (
  key bytea, slot integer, agent text, user_id text, day bigint, tenant text, model text, calls bigint NOT NULL,
  ${usageColumnTypes("float8")},
  PRIMARY KEY (key, slot)
) WITH (fillfactor = 70);
CREATE INDEX ON ${schema}.user_days (agent, left(user_id, 200), day);
CREATE TABLE ${schema}.tenant_days (
  key bytea, slot integer, agent text, tenant text, day bigint, model text, calls bigint NOT NULL,
  ${usageColumnTypes("float8")},
  PRIMARY KEY (key, slot)
) WITH (fillfactor = 70);
CREATE INDEX ON ${schema}.tenant_days (agent, left(tenant, 200), day);

CREATE FUNCTION ${schema}.total_key(agent text, user_id text, day bigint, tenant text, model text) RETURNS bytea
LANGUAGE sql STABLE AS $$
  SELECT sha256(convert_to(json_build_array(agent, user_id, day, tenant, model)::text, 'UTF8'))
$$;
CREATE FUNCTION ${schema}.count_call() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  call_day bigint := NEW.at / ${DAY_MS};
BEGIN
  INSERT INTO ${schema}.tenant_days
  VALUES (${schema}.total_key(NEW.agent, '', call_day, NEW.tenant, NEW.model), pg_backend_pid() % 16,
    NEW.agent, NEW.tenant, call_day, NEW.model, 1, ${NEW_USAGE})
  ON CONFLICT (key, slot) ${addToTotal("tenant_days")};
  INSERT INTO ${schema}.user_days
  VALUES (${schema}.total_key(NEW.agent, NEW.user_id, call_day, NEW.tenant, NEW.model), pg_backend_pid() % 16,
    NEW.agent, NEW.user_id, call_day, NEW.tenant, NEW.model, 1, ${NEW_USAGE})
  ON CONFLICT (key, slot) ${addToTotal("user_days")};
  RETURN NULL;
END $$;
CREATE TRIGGER count_call AFTER INSERT ON ${schema}.model_calls FOR EACH ROW EXECUTE FUNCTION ${schema}.count_call();

CREATE TABLE ${schema}.audit (
  agent text, at bigint, id text COLLATE "C", tenant text, data text NOT NULL,
  PRIMARY KEY (agent, at, id)
);
CREATE INDEX ON ${schema}.audit (agent, tenant, at, id);

-- Ranked search. "key" is the digest of agent, user and name. A document has the digest of its name, or its session.
CREATE TABLE ${schema}.collections (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  key uuid NOT NULL UNIQUE,
  owner uuid NOT NULL,
  passages integer NOT NULL DEFAULT 0,
  length bigint NOT NULL DEFAULT 0,
  last_passage integer NOT NULL DEFAULT 0,
  last_vector integer NOT NULL DEFAULT 0,
  agent text NOT NULL,
  user_id text NOT NULL,
  name text NOT NULL
) WITH (fillfactor = 70);
CREATE INDEX ON ${schema}.collections (owner);
CREATE INDEX ON ${schema}.collections (agent);
CREATE TABLE ${schema}.documents (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  collection bigint NOT NULL REFERENCES ${schema}.collections ON DELETE CASCADE,
  digest uuid,
  session bigint UNIQUE REFERENCES ${schema}.sessions ON DELETE CASCADE,
  name text NOT NULL,
  version text NOT NULL,
  UNIQUE (collection, digest)
);
CREATE TABLE ${schema}.passages (
  collection bigint,
  id integer,
  document bigint NOT NULL REFERENCES ${schema}.documents ON DELETE CASCADE,
  position integer NOT NULL,
  length integer NOT NULL,
  hash text COLLATE "C" NOT NULL,
  terms tsvector NOT NULL,
  data text NOT NULL,
  PRIMARY KEY (collection, id),
  UNIQUE (document, position)
);
-- The hash comes first in these indexes, so that the planner cannot take them for a way to scan a collection.
CREATE INDEX ON ${schema}.passages (hash, collection);
CREATE INDEX ON ${schema}.passages USING gin (terms) WITH (gin_pending_list_limit = 256);
CREATE TABLE ${schema}.vectors (
  collection bigint REFERENCES ${schema}.collections ON DELETE CASCADE,
  id integer,
  hash text COLLATE "C" NOT NULL,
  model text NOT NULL,
  signs bytea NOT NULL,
  data bytea NOT NULL,
  PRIMARY KEY (collection, id)
);
CREATE INDEX ON ${schema}.vectors (hash, collection);

-- Whichever statement removes passages, their collection's counts follow, and the vectors that only they used go.
CREATE FUNCTION ${schema}.uncount_passages() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  gone record;
BEGIN
  FOR gone IN SELECT collection, count(*) AS count, sum(length) AS total, array_agg(DISTINCT hash) AS hashes
    FROM removed GROUP BY collection ORDER BY collection LOOP
    UPDATE ${schema}.collections SET passages = passages - gone.count, length = length - gone.total WHERE id = gone.collection;
    CONTINUE WHEN NOT FOUND;
    DELETE FROM ${schema}.vectors v WHERE hash = ANY (gone.hashes) AND collection = gone.collection
      AND NOT EXISTS (SELECT FROM ${schema}.passages WHERE hash = v.hash AND collection = v.collection OFFSET 0);
  END LOOP;
  RETURN NULL;
END $$;
CREATE TRIGGER uncount_passages AFTER DELETE ON ${schema}.passages REFERENCING OLD TABLE AS removed
FOR EACH STATEMENT EXECUTE FUNCTION ${schema}.uncount_passages();
`;
