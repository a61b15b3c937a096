-- What the release of format 1 made in a new database. It stands for the stores that users have, so it never changes.
CREATE SCHEMA "belay";

CREATE TABLE "belay".sessions (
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
  updated_minute float8 GENERATED ALWAYS AS (floor(updated_at / 60000)) STORED,
  state text NOT NULL DEFAULT 'idle',
  pending integer NOT NULL DEFAULT 0,
  agent text COLLATE "C" NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  session_id text COLLATE "C" NOT NULL,
  parent text COLLATE "C",
  title text NOT NULL DEFAULT ''
) WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX ON "belay".sessions (owner, updated_minute);
CREATE INDEX ON "belay".sessions (agent, updated_minute);
CREATE INDEX ON "belay".sessions (owner, left(parent, 200)) WHERE parent IS NOT NULL;
CREATE INDEX ON "belay".sessions (agent, lease_until) WHERE lease_until IS NOT NULL;
CREATE INDEX ON "belay".sessions (agent, wake_at) WHERE lease_until IS NULL AND wake_at IS NOT NULL;

CREATE TABLE "belay".entries (
  session bigint REFERENCES "belay".sessions ON DELETE CASCADE,
  seq integer,
  data text NOT NULL,
  PRIMARY KEY (session, seq)
);

CREATE TABLE "belay".checkpoints (
  session bigint PRIMARY KEY REFERENCES "belay".sessions ON DELETE CASCADE,
  seq integer NOT NULL,
  data text NOT NULL
);

CREATE TABLE "belay".inbox (
  session bigint REFERENCES "belay".sessions ON DELETE CASCADE,
  digest uuid,
  position bigint GENERATED ALWAYS AS IDENTITY,
  mark uuid,
  id text,
  data text,
  PRIMARY KEY (session, digest)
);
CREATE INDEX ON "belay".inbox (session, position) WHERE data IS NOT NULL;

CREATE TABLE "belay".files (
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
CREATE INDEX ON "belay".files (scope, left(path, 200));
CREATE INDEX ON "belay".files (owner);

CREATE TABLE "belay".search_entries (
  id bigint GENERATED ALWAYS AS IDENTITY,
  owner uuid,
  session bigint NOT NULL REFERENCES "belay".sessions ON DELETE CASCADE,
  seq integer NOT NULL,
  terms text[] COLLATE "C" NOT NULL,
  PRIMARY KEY (owner, id)
);
CREATE INDEX ON "belay".search_entries (session);
CREATE INDEX ON "belay".search_entries USING gin (terms) WITH (gin_pending_list_limit = 256);

CREATE TABLE "belay".copied (key uuid PRIMARY KEY, source text NOT NULL, target text NOT NULL);

CREATE INDEX IF NOT EXISTS belay_locked ON "belay_queue"._private_jobs (locked_at) WHERE locked_at IS NOT NULL;
ALTER TABLE "belay_queue"._private_tasks ALTER id SET CYCLE;

CREATE FUNCTION "belay".clock() RETURNS float8 LANGUAGE sql AS $$
  SELECT floor(date_part('epoch', clock_timestamp()) * 1000)
$$;

CREATE FUNCTION "belay".task(agent text) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT 'wake_' || left(encode(sha256(convert_to(agent, 'UTF8')), 'hex'), 32)
$$;

CREATE FUNCTION "belay".enqueue(s "belay".sessions) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  due float8 := least(coalesce(s.lease_until, s.wake_at), 1e14);
BEGIN
  PERFORM "belay_queue".add_job("belay".task(s.agent), json_build_array(s.agent, s.user_id, s.session_id),
    run_at => to_timestamp(due / 1000), job_key => s.id::text, priority => CASE WHEN s.lease IS NULL THEN 0 ELSE -1 END);
  PERFORM pg_notify('belay:wake', greatest(due - "belay".clock(), 0) || ' ' || s.agent);
END $$;

CREATE FUNCTION "belay".dequeue(session bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM "belay_queue"._private_jobs WHERE key = session::text AND locked_at IS NULL;
END $$;

CREATE FUNCTION "belay".make(ids jsonb) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  made bigint;
  at float8 := "belay".clock();
BEGIN
  INSERT INTO "belay".sessions (key, owner, agent, user_id, session_id, created_at, updated_at)
  VALUES ((ids->>'key')::uuid, (ids->>'owner')::uuid, ids->>'agent', ids->>'userId', ids->>'sessionId', at, at)
  ON CONFLICT (key) DO NOTHING RETURNING id INTO made;
  RETURN made;
END $$;

CREATE FUNCTION "belay".deliver(delivery jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  s "belay".sessions;
  target bigint;
  item jsonb;
  known uuid;
BEGIN
  LOOP
    SELECT id INTO target FROM "belay".sessions WHERE key = (delivery->>'key')::uuid FOR UPDATE;
    EXIT WHEN FOUND;
    IF (delivery->>'ifExists')::boolean THEN RETURN false; END IF;
    target := "belay".make(delivery);
    EXIT WHEN target IS NOT NULL;
  END LOOP;
  FOR item IN SELECT jsonb_array_elements(delivery->'items') LOOP
    SELECT mark INTO known FROM "belay".inbox WHERE session = target AND digest = (item->>'digest')::uuid;
    IF FOUND THEN RETURN coalesce(known = (delivery->>'mark')::uuid, false); END IF;
  END LOOP;
  FOR item IN SELECT jsonb_array_elements(delivery->'items') LOOP
    INSERT INTO "belay".inbox (session, digest, mark, id, data)
    VALUES (target, (item->>'digest')::uuid, (delivery->>'mark')::uuid, item->>'id', item->>'data') ON CONFLICT DO NOTHING;
  END LOOP;
  UPDATE "belay".sessions
  SET arrivals = arrivals + 1, wake_at = least(wake_at, "belay".clock() + (delivery->>'wakeInMs')::float8)
  WHERE id = target RETURNING * INTO s;
  IF s.lease IS NULL THEN PERFORM "belay".enqueue(s); END IF;
  RETURN true;
END $$;

CREATE FUNCTION "belay".acquire(wanted uuid, token uuid, ms float8) RETURNS SETOF "belay".sessions LANGUAGE plpgsql AS $$
DECLARE
  s "belay".sessions;
BEGIN
  UPDATE "belay".sessions
  SET crashes = crashes + coalesce(lease <> token, false)::integer,
    wake_at = CASE WHEN lease = token THEN wake_at END, lease = token, lease_until = "belay".clock() + ms
  WHERE key = wanted AND (lease IS NULL OR lease = token OR lease_until <= "belay".clock()) RETURNING * INTO s;
  IF NOT FOUND THEN RETURN; END IF;
  PERFORM "belay".dequeue(s.id);
  RETURN NEXT s;
END $$;

CREATE FUNCTION "belay".set_summary(target bigint, summary jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE "belay".sessions SET title = summary->>'title', state = summary->>'state',
    pending = (summary->>'pending')::integer, parent = summary->>'parent' WHERE id = target;
END $$;

CREATE FUNCTION "belay".commit(held uuid, token uuid, entry_seq integer, entry text, progress boolean,
  consumed uuid[], summary jsonb, checkpoint_seq integer, checkpoint text, send jsonb)
RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
  s record;
  delivery jsonb;
BEGIN
  IF send IS NOT NULL THEN
    PERFORM FROM "belay".sessions
    WHERE key = ANY (ARRAY(SELECT (value->>'key')::uuid FROM jsonb_array_elements(send)) || held) ORDER BY key FOR UPDATE;
  END IF;
  SELECT id, head, arrivals, crashes INTO s FROM "belay".sessions WHERE key = held AND lease = token FOR UPDATE;
  IF NOT FOUND THEN RETURN NULL; END IF;
  IF entry_seq <> s.head + 1 THEN
    PERFORM FROM "belay".entries WHERE session = s.id AND seq = entry_seq AND data = entry;
    IF FOUND THEN RETURN s.arrivals; END IF;
    RAISE 'out of order' USING ERRCODE = 'BL001';
  END IF;
  IF entry IS NOT NULL THEN
    INSERT INTO "belay".entries VALUES (s.id, entry_seq, entry);
    UPDATE "belay".sessions SET head = entry_seq, updated_at = "belay".clock() WHERE id = s.id;
  END IF;
  IF progress AND s.crashes > 0 THEN UPDATE "belay".sessions SET crashes = 0 WHERE id = s.id; END IF;
  IF consumed IS NOT NULL THEN
    INSERT INTO "belay".inbox (session, digest) SELECT DISTINCT s.id, unnest(consumed)
    ON CONFLICT (session, digest) DO UPDATE SET id = NULL, data = NULL;
  END IF;
  IF summary IS NOT NULL THEN PERFORM "belay".set_summary(s.id, summary); END IF;
  IF checkpoint IS NOT NULL THEN
    INSERT INTO "belay".checkpoints VALUES (s.id, checkpoint_seq, checkpoint)
    ON CONFLICT (session) DO UPDATE SET seq = excluded.seq, data = excluded.data;
  END IF;
  IF send IS NULL THEN RETURN s.arrivals; END IF;
  FOR delivery IN SELECT value FROM jsonb_array_elements(send) WITH ORDINALITY ORDER BY (value->>'key')::uuid, ordinality LOOP
    PERFORM "belay".deliver(delivery);
  END LOOP;
  RETURN (SELECT arrivals FROM "belay".sessions WHERE id = s.id);
END $$;

CREATE FUNCTION "belay".remove(target bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM "belay".sessions WHERE id = target;
  PERFORM "belay".dequeue(target);
END $$;

CREATE FUNCTION "belay".release(held uuid, token uuid, seen integer, wake_in float8, remove boolean)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  s "belay".sessions;
BEGIN
  UPDATE "belay".sessions SET lease = NULL, lease_until = NULL,
    wake_at = least(CASE WHEN arrivals > seen THEN coalesce(wake_at, "belay".clock()) END, "belay".clock() + wake_in)
  WHERE key = held AND lease = token RETURNING * INTO s;
  IF NOT FOUND THEN RETURN; END IF;
  IF remove AND s.arrivals <= seen THEN PERFORM "belay".remove(s.id);
  ELSIF s.wake_at IS NOT NULL THEN PERFORM "belay".enqueue(s);
  END IF;
END $$;

CREATE FUNCTION "belay".create_session(ids jsonb, log jsonb, summary jsonb, wake boolean) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  s "belay".sessions;
  made bigint := "belay".make(ids);
BEGIN
  IF made IS NULL THEN RETURN false; END IF;
  INSERT INTO "belay".entries SELECT made, ordinality, value FROM jsonb_array_elements_text(log) WITH ORDINALITY;
  PERFORM "belay".set_summary(made, summary);
  UPDATE "belay".sessions SET head = jsonb_array_length(log), wake_at = CASE WHEN wake THEN created_at END
  WHERE id = made RETURNING * INTO s;
  IF wake THEN PERFORM "belay".enqueue(s); END IF;
  RETURN true;
END $$;

CREATE FUNCTION "belay".index_entries(wanted uuid, after integer, upto integer, entries jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  s record;
BEGIN
  SELECT id, owner, indexed_to INTO s FROM "belay".sessions
  WHERE key = wanted AND indexed_to >= after AND indexed_to < upto AND head >= upto FOR UPDATE;
  IF NOT FOUND THEN RETURN; END IF;
  INSERT INTO "belay".search_entries (owner, session, seq, terms)
  SELECT s.owner, s.id, (value->>0)::integer, string_to_array(value->>1, ' ') FROM jsonb_array_elements(entries)
  WHERE (value->>0)::integer > s.indexed_to;
  UPDATE "belay".sessions SET indexed_to = upto WHERE id = s.id;
END $$;

CREATE FUNCTION "belay".sweep(name text) RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
  s "belay".sessions;
  at float8 := "belay".clock();
BEGIN
  FOR s IN
    SELECT * FROM "belay".sessions due WHERE id = ANY (
        ARRAY(SELECT id FROM "belay".sessions WHERE agent = name AND lease_until <= at ORDER BY lease_until LIMIT 2000) ||
        ARRAY(SELECT id FROM "belay".sessions WHERE agent = name AND lease_until IS NULL AND wake_at <= at ORDER BY wake_at LIMIT 200))
      AND coalesce(lease_until, wake_at) <= at
      AND NOT EXISTS (SELECT FROM "belay_queue"._private_jobs j WHERE j.key = due.id::text AND j.is_available)
    FOR UPDATE SKIP LOCKED
  LOOP
    PERFORM "belay".enqueue(s);
  END LOOP;
  DELETE FROM "belay_queue"._private_jobs WHERE id = ANY (ARRAY(
    SELECT id FROM "belay_queue"._private_jobs WHERE locked_at < now() - interval '10 seconds' FOR UPDATE SKIP LOCKED));
  RETURN least(
    (SELECT min(lease_until) FROM "belay".sessions WHERE agent = name AND lease_until IS NOT NULL),
    (SELECT min(wake_at) FROM "belay".sessions WHERE agent = name AND lease_until IS NULL AND wake_at IS NOT NULL)) - at;
END $$;

CREATE TABLE "belay".format (version integer PRIMARY KEY);
INSERT INTO "belay".format VALUES (1);
