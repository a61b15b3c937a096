-- A dump of a store of format 2. It stands for the stores that users have, so it never changes.
-- The schema belay_queue is made by graphile-worker (MIT licence).
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA belay;
CREATE SCHEMA belay_queue;
CREATE TYPE belay_queue.job_spec AS (
	identifier text,
	payload json,
	queue_name text,
	run_at timestamp with time zone,
	max_attempts smallint,
	job_key text,
	priority smallint,
	flags text[]
);
SET default_tablespace = '';

SET default_table_access_method = heap;
CREATE TABLE belay.sessions (
    id bigint NOT NULL,
    key uuid NOT NULL,
    owner uuid NOT NULL,
    head integer DEFAULT 0 NOT NULL,
    arrivals integer DEFAULT 0 NOT NULL,
    crashes integer DEFAULT 0 NOT NULL,
    indexed_to integer DEFAULT 0 NOT NULL,
    lease uuid,
    lease_until double precision,
    wake_at double precision,
    created_at double precision NOT NULL,
    updated_at double precision NOT NULL,
    updated_minute double precision GENERATED ALWAYS AS (floor((updated_at / (60000)::double precision))) STORED,
    state text DEFAULT 'idle'::text NOT NULL,
    pending integer DEFAULT 0 NOT NULL,
    agent text NOT NULL COLLATE pg_catalog."C",
    user_id text NOT NULL COLLATE pg_catalog."C",
    session_id text NOT NULL COLLATE pg_catalog."C",
    parent text COLLATE pg_catalog."C",
    title text DEFAULT ''::text NOT NULL,
    tenant text COLLATE pg_catalog."C",
    awaits_role integer DEFAULT 0 NOT NULL,
    failed integer DEFAULT 0 NOT NULL,
    handed_off integer DEFAULT 0 NOT NULL,
    log_bytes bigint DEFAULT 0 NOT NULL,
    inbox_bytes bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='70', autovacuum_vacuum_scale_factor='0.02');
CREATE FUNCTION belay.acquire(wanted uuid, token uuid, ms double precision) RETURNS SETOF belay.sessions
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION belay.add_audit(entries jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  INSERT INTO "belay".audit SELECT * FROM jsonb_populate_recordset(NULL::"belay".audit, entries) ON CONFLICT DO NOTHING;
END $$;
CREATE FUNCTION belay.add_calls(calls jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  INSERT INTO "belay".model_calls
  SELECT * FROM jsonb_populate_recordset(NULL::"belay".model_calls, calls) ORDER BY model ON CONFLICT DO NOTHING;
END $$;
CREATE FUNCTION belay.add_passages(target bigint, parent bigint, given jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  added integer := jsonb_array_length(given);
  start integer := coalesce((SELECT max(position) + 1 FROM "belay".passages WHERE document = parent), 0);
  before integer;
BEGIN
  UPDATE "belay".collections SET passages = passages + added, last_passage = last_passage + added,
    length = length + (SELECT coalesce(sum((value->>1)::integer), 0) FROM jsonb_array_elements(given))
  WHERE id = target RETURNING last_passage - added INTO before;
  INSERT INTO "belay".passages
  SELECT target, before + n, parent, start + n - 1, (value->>1)::integer, value->>2,
    array_to_tsvector(string_to_array(target || 'x' || replace(value->>0, ' ', ' ' || target || 'x'), ' ')), value->>3
  FROM jsonb_array_elements(given) WITH ORDINALITY AS passage(value, n);
END $$;
CREATE FUNCTION belay.add_vectors(target bigint, of_model text, hashes text[], all_signs bytea[], all_data bytea[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  before integer;
  added integer;
BEGIN
  SELECT last_vector INTO before FROM "belay".collections WHERE id = target FOR NO KEY UPDATE;
  INSERT INTO "belay".vectors
  SELECT target, before + row_number() OVER (), given.hash, of_model, given.signs, given.data
  FROM unnest(hashes, all_signs, all_data) AS given(hash, signs, data)
  WHERE EXISTS (SELECT FROM "belay".passages WHERE collection = target AND hash = given.hash OFFSET 0)
    AND NOT EXISTS (SELECT FROM "belay".vectors WHERE collection = target AND hash = given.hash AND model = of_model OFFSET 0);
  GET DIAGNOSTICS added = ROW_COUNT;
  UPDATE "belay".collections SET last_vector = before + added WHERE id = target;
END $$;
CREATE FUNCTION belay.append_entries(held uuid, token uuid, first_seq integer, log jsonb) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  s record;
BEGIN
  SELECT id, head INTO s FROM "belay".sessions WHERE key = held AND lease = token FOR UPDATE;
  IF NOT FOUND THEN RETURN false; END IF;
  IF first_seq <> s.head + 1 THEN RAISE 'out of order' USING ERRCODE = 'BL001'; END IF;
  INSERT INTO "belay".entries SELECT s.id, s.head + ordinality, value FROM jsonb_array_elements_text(log) WITH ORDINALITY;
  UPDATE "belay".sessions SET head = head + jsonb_array_length(log), log_bytes = log_bytes + "belay".bytes_of(log)
  WHERE id = s.id;
  RETURN true;
END $$;
CREATE FUNCTION belay.append_passages(place jsonb, wanted bigint, after integer, upto integer, given jsonb) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  session_name text;
  target bigint;
  made bigint;
BEGIN
  SELECT session_id INTO session_name FROM "belay".sessions WHERE id = wanted FOR KEY SHARE;
  IF NOT FOUND THEN RETURN false; END IF;
  target := "belay".lock_collection(place);
  IF after <> coalesce((SELECT version::integer FROM "belay".documents WHERE session = wanted), 0) THEN RETURN false; END IF;
  INSERT INTO "belay".documents (collection, name, version, session) VALUES (target, session_name, upto, wanted)
  ON CONFLICT (session) DO UPDATE SET version = upto RETURNING id INTO made;
  PERFORM "belay".add_passages(target, made, given);
  RETURN true;
END $$;
CREATE FUNCTION belay.bytes_of(log jsonb) RETURNS bigint
    LANGUAGE sql STABLE
    AS $$
  SELECT coalesce(sum(octet_length(value)), 0) FROM jsonb_array_elements_text(log)
$$;
CREATE FUNCTION belay.clock() RETURNS double precision
    LANGUAGE sql
    AS $$
  SELECT floor(date_part('epoch', clock_timestamp()) * 1000)
$$;
CREATE FUNCTION belay.commit(held uuid, token uuid, entry_seq integer, entry text, progress boolean, consumed uuid[], summary jsonb, checkpoint_seq integer, checkpoint text, send jsonb, calls jsonb DEFAULT NULL::jsonb, audited jsonb DEFAULT NULL::jsonb) RETURNS integer
    LANGUAGE plpgsql
    AS $$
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
    UPDATE "belay".sessions SET head = entry_seq, log_bytes = log_bytes + octet_length(entry), updated_at = "belay".clock()
    WHERE id = s.id;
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
  IF calls IS NOT NULL THEN PERFORM "belay".add_calls(calls); END IF;
  IF audited IS NOT NULL THEN PERFORM "belay".add_audit(audited); END IF;
  IF send IS NULL THEN RETURN s.arrivals; END IF;
  FOR delivery IN SELECT value FROM jsonb_array_elements(send) WITH ORDINALITY ORDER BY (value->>'key')::uuid, ordinality LOOP
    PERFORM "belay".deliver(delivery);
  END LOOP;
  RETURN (SELECT arrivals FROM "belay".sessions WHERE id = s.id);
END $$;
CREATE FUNCTION belay.count_call() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
  call_day bigint := NEW.at / 86400000;
BEGIN
  INSERT INTO "belay".tenant_days
  VALUES ("belay".total_key(NEW.agent, '', call_day, NEW.tenant, NEW.model), pg_backend_pid() % 16,
    NEW.agent, NEW.tenant, call_day, NEW.model, 1, NEW.input_tokens, NEW.output_tokens, NEW.cached_tokens, NEW.reasoning_tokens, NEW.cache_write_tokens, NEW.cost_usd)
  ON CONFLICT (key, slot) DO UPDATE SET
  calls = tenant_days.calls + excluded.calls, input_tokens = tenant_days.input_tokens + excluded.input_tokens, output_tokens = tenant_days.output_tokens + excluded.output_tokens, cached_tokens = tenant_days.cached_tokens + excluded.cached_tokens, reasoning_tokens = tenant_days.reasoning_tokens + excluded.reasoning_tokens, cache_write_tokens = tenant_days.cache_write_tokens + excluded.cache_write_tokens,
  cost_usd = coalesce(tenant_days.cost_usd + excluded.cost_usd, tenant_days.cost_usd, excluded.cost_usd);
  INSERT INTO "belay".user_days
  VALUES ("belay".total_key(NEW.agent, NEW.user_id, call_day, NEW.tenant, NEW.model), pg_backend_pid() % 16,
    NEW.agent, NEW.user_id, call_day, NEW.tenant, NEW.model, 1, NEW.input_tokens, NEW.output_tokens, NEW.cached_tokens, NEW.reasoning_tokens, NEW.cache_write_tokens, NEW.cost_usd)
  ON CONFLICT (key, slot) DO UPDATE SET
  calls = user_days.calls + excluded.calls, input_tokens = user_days.input_tokens + excluded.input_tokens, output_tokens = user_days.output_tokens + excluded.output_tokens, cached_tokens = user_days.cached_tokens + excluded.cached_tokens, reasoning_tokens = user_days.reasoning_tokens + excluded.reasoning_tokens, cache_write_tokens = user_days.cache_write_tokens + excluded.cache_write_tokens,
  cost_usd = coalesce(user_days.cost_usd + excluded.cost_usd, user_days.cost_usd, excluded.cost_usd);
  RETURN NULL;
END $$;
CREATE FUNCTION belay.count_for_user() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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
  INSERT INTO "belay".user_bytes AS counts
  VALUES (coalesce(NEW.owner, OLD.owner), pg_backend_pid() % 16, more_queued, more_stored)
  ON CONFLICT (owner, slot) DO UPDATE SET queued = counts.queued + more_queued, stored = counts.stored + more_stored;
  RETURN NULL;
END $$;
CREATE FUNCTION belay.count_item() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
  bytes bigint := coalesce(octet_length(NEW.data), 0) - coalesce(octet_length(OLD.data), 0);
BEGIN
  UPDATE "belay".sessions SET inbox_bytes = inbox_bytes + bytes WHERE id = NEW.session AND bytes <> 0;
  RETURN NULL;
END $$;
CREATE FUNCTION belay.create_session(ids jsonb, log jsonb, summary jsonb, wake boolean) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  s "belay".sessions;
  made bigint := "belay".make(ids);
BEGIN
  IF made IS NULL THEN RETURN false; END IF;
  INSERT INTO "belay".entries SELECT made, ordinality, value FROM jsonb_array_elements_text(log) WITH ORDINALITY;
  PERFORM "belay".set_summary(made, summary);
  UPDATE "belay".sessions SET head = jsonb_array_length(log), log_bytes = "belay".bytes_of(log),
    wake_at = CASE WHEN wake THEN created_at END
  WHERE id = made RETURNING * INTO s;
  IF wake THEN PERFORM "belay".enqueue(s); END IF;
  RETURN true;
END $$;
CREATE FUNCTION belay.deliver(delivery jsonb) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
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
  -- A leased session gets its job when the lease is released, or from the sweep if the holder dies.
  IF s.lease IS NULL THEN PERFORM "belay".enqueue(s); END IF;
  RETURN true;
END $$;
CREATE FUNCTION belay.dequeue(session bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM "belay_queue".complete_jobs(ARRAY[id]) FROM "belay_queue".jobs WHERE key = session::text AND locked_at IS NULL;
END $$;
CREATE FUNCTION belay.enqueue(s belay.sessions) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  due float8 := least(coalesce(s.lease_until, s.wake_at), 1e14);
BEGIN
  PERFORM "belay_queue".add_job("belay".task(s.agent), json_build_array(s.agent, s.user_id, s.session_id),
    run_at => to_timestamp(due / 1000), job_key => s.id::text, priority => CASE WHEN s.lease IS NULL THEN 0 ELSE -1 END);
  PERFORM pg_notify('belay:wake', greatest(due - "belay".clock(), 0) || ' ' || s.agent);
END $$;
CREATE FUNCTION belay.index_entries(wanted uuid, after integer, upto integer, entries jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION belay.lock_collection(place jsonb) RETURNS bigint
    LANGUAGE sql
    AS $$
  INSERT INTO "belay".collections AS c (key, owner, agent, user_id, name)
  VALUES ((place->>0)::uuid, (place->>1)::uuid, place->>2, place->>3, place->>4)
  ON CONFLICT (key) DO UPDATE SET passages = c.passages RETURNING id
$$;
CREATE FUNCTION belay.make(ids jsonb) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
  made bigint;
  at float8 := "belay".clock();
BEGIN
  INSERT INTO "belay".sessions (key, owner, agent, user_id, session_id, created_at, updated_at)
  VALUES ((ids->>'key')::uuid, (ids->>'owner')::uuid, ids->>'agent', ids->>'userId', ids->>'sessionId', at, at)
  ON CONFLICT (key) DO NOTHING RETURNING id INTO made;
  RETURN made;
END $$;
CREATE FUNCTION belay.put_documents(place jsonb, given jsonb, if_session uuid) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  target bigint;
  item jsonb;
  made bigint;
  replaced bigint[];
BEGIN
  IF if_session IS NOT NULL THEN
    PERFORM FROM "belay".sessions WHERE key = if_session FOR KEY SHARE;
    IF NOT FOUND THEN RETURN false; END IF;
  END IF;
  target := "belay".lock_collection(place);
  -- The old documents go last, so that the passages which have not changed keep their vectors.
  WITH old AS (
    UPDATE "belay".documents SET digest = NULL
    WHERE collection = target AND digest = ANY (ARRAY(SELECT (value->>0)::uuid FROM jsonb_array_elements(given))) RETURNING id
  ) SELECT array_agg(id) INTO replaced FROM old;
  FOR item IN SELECT value FROM jsonb_array_elements(given) LOOP
    INSERT INTO "belay".documents (collection, digest, name, version)
    VALUES (target, (item->>0)::uuid, item->>1, item->>2) RETURNING id INTO made;
    PERFORM "belay".add_passages(target, made, item->3);
  END LOOP;
  DELETE FROM "belay".documents WHERE id = ANY (replaced);
  RETURN true;
END $$;
CREATE FUNCTION belay.refuse_older_writer() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
  RAISE 'this store was upgraded to format 2, which this process cannot write. Upgrade belay-harness, and restart it';
END $$;
CREATE FUNCTION belay.release(held uuid, token uuid, seen integer, wake_in double precision, remove boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION belay.remove(target bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  DELETE FROM "belay".sessions WHERE id = target;
  PERFORM "belay".dequeue(target);
END $$;
CREATE FUNCTION belay.remove_documents(wanted uuid, digests uuid[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  target bigint;
BEGIN
  SELECT id INTO target FROM "belay".collections WHERE key = wanted FOR NO KEY UPDATE;
  DELETE FROM "belay".documents WHERE collection = target AND digest = ANY (digests);
END $$;
CREATE FUNCTION belay.rename_session(held uuid, token uuid, ids jsonb, summary jsonb) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  renamed bigint;
BEGIN
  UPDATE "belay".sessions
  SET key = (ids->>'key')::uuid, session_id = ids->>'sessionId', lease = NULL, lease_until = NULL, updated_at = "belay".clock()
  WHERE key = held AND lease = token RETURNING id INTO renamed;
  IF NOT FOUND THEN RETURN false; END IF;
  PERFORM "belay".set_summary(renamed, summary);
  RETURN true;
EXCEPTION WHEN unique_violation THEN RETURN false;
END $$;
CREATE FUNCTION belay.set_summary(target bigint, summary jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  UPDATE "belay".sessions SET title = summary->>'title', state = summary->>'state',
    pending = (summary->>'pending')::integer, parent = summary->>'parent', tenant = summary->>'tenant',
    awaits_role = (summary->>'awaitsRole')::integer, failed = (summary->>'failed')::integer,
    handed_off = (summary->>'handedOff')::integer WHERE id = target;
END $$;
CREATE FUNCTION belay.sweep(name text) RETURNS double precision
    LANGUAGE plpgsql
    AS $$
DECLARE
  s "belay".sessions;
  at float8 := "belay".clock();
  abandoned_jobs bigint[];
  dead_workers text[];
BEGIN
  FOR s IN
    SELECT * FROM "belay".sessions due WHERE id = ANY (
        ARRAY(SELECT id FROM "belay".sessions WHERE agent = name AND lease_until <= at ORDER BY lease_until LIMIT 2000) ||
        ARRAY(SELECT id FROM "belay".sessions WHERE agent = name AND lease_until IS NULL AND wake_at <= at ORDER BY wake_at LIMIT 200))
      AND coalesce(lease_until, wake_at) <= at
      AND NOT EXISTS (
        SELECT FROM "belay_queue".jobs j WHERE j.key = due.id::text AND j.locked_at IS NULL AND j.attempts < j.max_attempts)
    FOR UPDATE SKIP LOCKED
  LOOP
    PERFORM "belay".enqueue(s);
  END LOOP;
  -- A live node locks a job only while it starts the turn, so an old lock is a dead node's. One node at a time deletes
  -- these.
  SELECT array_agg(id), array_agg(DISTINCT locked_by) INTO abandoned_jobs, dead_workers
  FROM "belay_queue".jobs WHERE locked_at < now() - interval '10 seconds';
  IF abandoned_jobs IS NOT NULL AND pg_try_advisory_xact_lock(hashtext('belay sweep'), hashtext('"belay"')) THEN
    PERFORM "belay_queue".force_unlock_workers(dead_workers);
    PERFORM "belay_queue".complete_jobs(abandoned_jobs);
  END IF;
  RETURN least(
    (SELECT min(lease_until) FROM "belay".sessions WHERE agent = name AND lease_until IS NOT NULL),
    (SELECT min(wake_at) FROM "belay".sessions WHERE agent = name AND lease_until IS NULL AND wake_at IS NOT NULL)) - at;
END $$;
CREATE FUNCTION belay.task(agent text) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT 'wake_' || left(encode(sha256(convert_to(agent, 'UTF8')), 'hex'), 32)
$$;
CREATE FUNCTION belay.total_key(agent text, user_id text, day bigint, tenant text, model text) RETURNS bytea
    LANGUAGE sql STABLE
    AS $$
  SELECT sha256(convert_to(json_build_array(agent, user_id, day, tenant, model)::text, 'UTF8'))
$$;
CREATE FUNCTION belay.uncount_passages() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
  gone record;
BEGIN
  FOR gone IN SELECT collection, count(*) AS count, sum(length) AS total, array_agg(DISTINCT hash) AS hashes
    FROM removed GROUP BY collection ORDER BY collection LOOP
    UPDATE "belay".collections SET passages = passages - gone.count, length = length - gone.total WHERE id = gone.collection;
    CONTINUE WHEN NOT FOUND;
    DELETE FROM "belay".vectors v WHERE hash = ANY (gone.hashes) AND collection = gone.collection
      AND NOT EXISTS (SELECT FROM "belay".passages WHERE hash = v.hash AND collection = v.collection OFFSET 0);
  END LOOP;
  RETURN NULL;
END $$;
CREATE TABLE belay_queue._private_jobs (
    id bigint NOT NULL,
    job_queue_id integer,
    task_id integer NOT NULL,
    payload json DEFAULT '{}'::json NOT NULL,
    priority smallint DEFAULT 0 NOT NULL,
    run_at timestamp with time zone DEFAULT now() NOT NULL,
    attempts smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    last_error text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    key text,
    locked_at timestamp with time zone,
    locked_by text,
    revision integer DEFAULT 0 NOT NULL,
    flags jsonb,
    is_available boolean GENERATED ALWAYS AS (((locked_at IS NULL) AND (attempts < max_attempts))) STORED NOT NULL,
    CONSTRAINT jobs_key_check CHECK (((length(key) > 0) AND (length(key) <= 512))),
    CONSTRAINT jobs_max_attempts_check CHECK ((max_attempts >= 1))
);
CREATE FUNCTION belay_queue.add_job(identifier text, payload json DEFAULT NULL::json, queue_name text DEFAULT NULL::text, run_at timestamp with time zone DEFAULT NULL::timestamp with time zone, max_attempts integer DEFAULT NULL::integer, job_key text DEFAULT NULL::text, priority integer DEFAULT NULL::integer, flags text[] DEFAULT NULL::text[], job_key_mode text DEFAULT 'replace'::text) RETURNS belay_queue._private_jobs
    LANGUAGE plpgsql
    AS $$
declare
  v_job "belay_queue"._private_jobs;
begin
  if (job_key is null or job_key_mode is null or job_key_mode in ('replace', 'preserve_run_at')) then
    select * into v_job
    from "belay_queue".add_jobs(
      ARRAY[(
        identifier,
        payload,
        queue_name,
        run_at,
        max_attempts::smallint,
        job_key,
        priority::smallint,
        flags
      )::"belay_queue".job_spec],
      (job_key_mode = 'preserve_run_at')
    )
    limit 1;
    return v_job;
  elsif job_key_mode = 'unsafe_dedupe' then
    -- Ensure all the tasks exist
    insert into "belay_queue"._private_tasks as tasks (identifier)
    values (add_job.identifier)
    on conflict do nothing;
    -- Ensure all the queues exist
    if add_job.queue_name is not null then
      insert into "belay_queue"._private_job_queues as job_queues (queue_name)
      values (add_job.queue_name)
      on conflict do nothing;
    end if;
    -- Insert job, but if one already exists then do nothing, even if the
    -- existing job has already started (and thus represents an out-of-date
    -- world state). This is dangerous because it means that whatever state
    -- change triggered this add_job may not be acted upon (since it happened
    -- after the existing job started executing, but no further job is being
    -- scheduled), but it is useful in very rare circumstances for
    -- de-duplication. If in doubt, DO NOT USE THIS.
    insert into "belay_queue"._private_jobs as jobs (
      job_queue_id,
      task_id,
      payload,
      run_at,
      max_attempts,
      key,
      priority,
      flags
    )
      select
        job_queues.id,
        tasks.id,
        coalesce(add_job.payload, '{}'::json),
        coalesce(add_job.run_at, now()),
        coalesce(add_job.max_attempts::smallint, 25::smallint),
        add_job.job_key,
        coalesce(add_job.priority::smallint, 0::smallint),
        (
          select jsonb_object_agg(flag, true)
          from unnest(add_job.flags) as item(flag)
        )
      from "belay_queue"._private_tasks as tasks
      left join "belay_queue"._private_job_queues as job_queues
      on job_queues.queue_name = add_job.queue_name
      where tasks.identifier = add_job.identifier
    on conflict (key)
      -- Bump the updated_at so that there's something to return
      do update set
        revision = jobs.revision + 1,
        updated_at = now()
      returning *
      into v_job;
    if v_job.revision = 0 then
      perform pg_notify('jobs:insert', '{"r":' || random()::text || ',"count":1}');
    end if;
    return v_job;
  else
    raise exception 'Invalid job_key_mode value, expected ''replace'', ''preserve_run_at'' or ''unsafe_dedupe''.' using errcode = 'GWBKM';
  end if;
end;
$$;
CREATE FUNCTION belay_queue.add_jobs(specs belay_queue.job_spec[], job_key_preserve_run_at boolean DEFAULT false) RETURNS SETOF belay_queue._private_jobs
    LANGUAGE plpgsql
    AS $$
begin
  -- Ensure all the tasks exist
  insert into "belay_queue"._private_tasks as tasks (identifier)
  select distinct spec.identifier
  from unnest(specs) spec
  on conflict do nothing;
  -- Ensure all the queues exist
  insert into "belay_queue"._private_job_queues as job_queues (queue_name)
  select distinct spec.queue_name
  from unnest(specs) spec
  where spec.queue_name is not null
  on conflict do nothing;
  -- Ensure any locked jobs have their key cleared - in the case of locked
  -- existing job create a new job instead as it must have already started
  -- executing (i.e. it's world state is out of date, and the fact add_job
  -- has been called again implies there's new information that needs to be
  -- acted upon).
  update "belay_queue"._private_jobs as jobs
  set
    key = null,
    attempts = jobs.max_attempts,
    updated_at = now()
  from unnest(specs) spec
  where spec.job_key is not null
  and jobs.key = spec.job_key
  and is_available is not true;

  -- WARNING: this count is not 100% accurate; 'on conflict' clause will cause it to be an overestimate
  perform pg_notify('jobs:insert', '{"r":' || random()::text || ',"count":' || array_length(specs, 1)::text || '}');

  -- TODO: is there a risk that a conflict could occur depending on the
  -- isolation level?
  return query insert into "belay_queue"._private_jobs as jobs (
    job_queue_id,
    task_id,
    payload,
    run_at,
    max_attempts,
    key,
    priority,
    flags
  )
    select
      job_queues.id,
      tasks.id,
      coalesce(spec.payload, '{}'::json),
      coalesce(spec.run_at, now()),
      coalesce(spec.max_attempts, 25),
      spec.job_key,
      coalesce(spec.priority, 0),
      (
        select jsonb_object_agg(flag, true)
        from unnest(spec.flags) as item(flag)
      )
    from unnest(specs) spec
    inner join "belay_queue"._private_tasks as tasks
    on tasks.identifier = spec.identifier
    left join "belay_queue"._private_job_queues as job_queues
    on job_queues.queue_name = spec.queue_name
  on conflict (key) do update set
    job_queue_id = excluded.job_queue_id,
    task_id = excluded.task_id,
    payload =
      case
      when json_typeof(jobs.payload) = 'array' and json_typeof(excluded.payload) = 'array' then
        (jobs.payload::jsonb || excluded.payload::jsonb)::json
      else
        excluded.payload
      end,
    max_attempts = excluded.max_attempts,
    run_at = (case
      when job_key_preserve_run_at is true and jobs.attempts = 0 then jobs.run_at
      else excluded.run_at
    end),
    priority = excluded.priority,
    revision = jobs.revision + 1,
    flags = excluded.flags,
    -- always reset error/retry state
    attempts = 0,
    last_error = null,
    updated_at = now()
  where jobs.locked_at is null
  returning *;
end;
$$;
CREATE FUNCTION belay_queue.complete_jobs(job_ids bigint[]) RETURNS SETOF belay_queue._private_jobs
    LANGUAGE sql
    AS $$
  delete from "belay_queue"._private_jobs as jobs
    where id = any(job_ids)
    and (
      locked_at is null
    or
      locked_at < now() - interval '4 hours'
    )
    returning *;
$$;
CREATE FUNCTION belay_queue.force_unlock_workers(worker_ids text[]) RETURNS void
    LANGUAGE sql
    AS $$
update "belay_queue"._private_jobs as jobs
set locked_at = null, locked_by = null
where locked_by = any(worker_ids);
update "belay_queue"._private_job_queues as job_queues
set locked_at = null, locked_by = null
where locked_by = any(worker_ids);
$$;
CREATE FUNCTION belay_queue.permanently_fail_jobs(job_ids bigint[], error_message text DEFAULT NULL::text) RETURNS SETOF belay_queue._private_jobs
    LANGUAGE sql
    AS $$
  update "belay_queue"._private_jobs as jobs
    set
      last_error = coalesce(error_message, 'Manually marked as failed'),
      attempts = max_attempts,
      updated_at = now()
    where id = any(job_ids)
    and (
      locked_at is null
    or
      locked_at < NOW() - interval '4 hours'
    )
    returning *;
$$;
CREATE FUNCTION belay_queue.remove_job(job_key text) RETURNS belay_queue._private_jobs
    LANGUAGE plpgsql STRICT
    AS $$
declare
  v_job "belay_queue"._private_jobs;
begin
  -- Delete job if not locked
  delete from "belay_queue"._private_jobs as jobs
    where key = job_key
    and (
      locked_at is null
    or
      locked_at < NOW() - interval '4 hours'
    )
  returning * into v_job;
  if not (v_job is null) then
    perform pg_notify('jobs:insert', '{"r":' || random()::text || ',"count":-1}');
    return v_job;
  end if;
  -- Otherwise prevent job from retrying, and clear the key
  update "belay_queue"._private_jobs as jobs
  set
    key = null,
    attempts = jobs.max_attempts,
    updated_at = now()
  where key = job_key
  returning * into v_job;
  return v_job;
end;
$$;
CREATE FUNCTION belay_queue.reschedule_jobs(job_ids bigint[], run_at timestamp with time zone DEFAULT NULL::timestamp with time zone, priority integer DEFAULT NULL::integer, attempts integer DEFAULT NULL::integer, max_attempts integer DEFAULT NULL::integer) RETURNS SETOF belay_queue._private_jobs
    LANGUAGE sql
    AS $$
  update "belay_queue"._private_jobs as jobs
    set
      run_at = coalesce(reschedule_jobs.run_at, jobs.run_at),
      priority = coalesce(reschedule_jobs.priority::smallint, jobs.priority),
      attempts = coalesce(reschedule_jobs.attempts::smallint, jobs.attempts),
      max_attempts = coalesce(reschedule_jobs.max_attempts::smallint, jobs.max_attempts),
      updated_at = now()
    where id = any(job_ids)
    and (
      locked_at is null
    or
      locked_at < NOW() - interval '4 hours'
    )
    returning *;
$$;
CREATE TABLE belay.audit (
    agent text NOT NULL,
    at bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    tenant text,
    data text NOT NULL
);
CREATE TABLE belay.checkpoints (
    session bigint NOT NULL,
    seq integer NOT NULL,
    data text NOT NULL
);
CREATE TABLE belay.collections (
    id bigint NOT NULL,
    key uuid NOT NULL,
    owner uuid NOT NULL,
    passages integer DEFAULT 0 NOT NULL,
    length bigint DEFAULT 0 NOT NULL,
    last_passage integer DEFAULT 0 NOT NULL,
    last_vector integer DEFAULT 0 NOT NULL,
    agent text NOT NULL,
    user_id text NOT NULL,
    name text NOT NULL
)
WITH (fillfactor='70');
ALTER TABLE belay.collections ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME belay.collections_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE belay.copied (
    key uuid NOT NULL,
    source text NOT NULL,
    target text NOT NULL
);
CREATE TABLE belay.documents (
    id bigint NOT NULL,
    collection bigint NOT NULL,
    digest uuid,
    session bigint,
    name text NOT NULL,
    version text NOT NULL
);
ALTER TABLE belay.documents ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME belay.documents_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE belay.entries (
    session bigint NOT NULL,
    seq integer NOT NULL,
    data text NOT NULL
);
CREATE TABLE belay.files (
    place uuid NOT NULL,
    scope uuid NOT NULL,
    owner uuid NOT NULL,
    version bigint NOT NULL,
    modified_at double precision NOT NULL,
    agent text NOT NULL,
    user_id text NOT NULL,
    area text NOT NULL,
    path text NOT NULL COLLATE pg_catalog."C",
    data bytea NOT NULL
);
ALTER TABLE belay.files ALTER COLUMN version ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME belay.files_version_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE belay.format (
    version integer NOT NULL
);
CREATE TABLE belay.inbox (
    session bigint NOT NULL,
    digest uuid NOT NULL,
    "position" bigint NOT NULL,
    mark uuid,
    id text,
    data text
);
ALTER TABLE belay.inbox ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME belay.inbox_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE belay.model_calls (
    agent text NOT NULL,
    at bigint NOT NULL,
    id text NOT NULL,
    user_id text NOT NULL,
    tenant text NOT NULL,
    session_id text NOT NULL,
    model text NOT NULL,
    input_tokens double precision NOT NULL,
    output_tokens double precision NOT NULL,
    cached_tokens double precision NOT NULL,
    reasoning_tokens double precision NOT NULL,
    cache_write_tokens double precision NOT NULL,
    cost_usd double precision
);
CREATE TABLE belay.passages (
    collection bigint NOT NULL,
    id integer NOT NULL,
    document bigint NOT NULL,
    "position" integer NOT NULL,
    length integer NOT NULL,
    hash text NOT NULL COLLATE pg_catalog."C",
    terms tsvector NOT NULL,
    data text NOT NULL
);
CREATE TABLE belay.search_entries (
    id bigint NOT NULL,
    owner uuid NOT NULL,
    session bigint NOT NULL,
    seq integer NOT NULL,
    terms text[] NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE belay.search_entries ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME belay.search_entries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE belay.sessions ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME belay.sessions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE belay.tenant_days (
    key bytea NOT NULL,
    slot integer NOT NULL,
    agent text,
    tenant text,
    day bigint,
    model text,
    calls bigint NOT NULL,
    input_tokens double precision NOT NULL,
    output_tokens double precision NOT NULL,
    cached_tokens double precision NOT NULL,
    reasoning_tokens double precision NOT NULL,
    cache_write_tokens double precision NOT NULL,
    cost_usd double precision
)
WITH (fillfactor='70');
CREATE TABLE belay.user_bytes (
    owner uuid NOT NULL,
    slot integer NOT NULL,
    queued bigint NOT NULL,
    stored bigint NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE belay.user_days (
    key bytea NOT NULL,
    slot integer NOT NULL,
    agent text,
    user_id text,
    day bigint,
    tenant text,
    model text,
    calls bigint NOT NULL,
    input_tokens double precision NOT NULL,
    output_tokens double precision NOT NULL,
    cached_tokens double precision NOT NULL,
    reasoning_tokens double precision NOT NULL,
    cache_write_tokens double precision NOT NULL,
    cost_usd double precision
)
WITH (fillfactor='70');
CREATE TABLE belay.vectors (
    collection bigint NOT NULL,
    id integer NOT NULL,
    hash text NOT NULL COLLATE pg_catalog."C",
    model text NOT NULL,
    signs bytea NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE belay_queue._private_job_queues (
    id integer NOT NULL,
    queue_name text NOT NULL,
    locked_at timestamp with time zone,
    locked_by text,
    is_available boolean GENERATED ALWAYS AS ((locked_at IS NULL)) STORED NOT NULL,
    CONSTRAINT job_queues_queue_name_check CHECK ((length(queue_name) <= 128))
);
CREATE TABLE belay_queue._private_known_crontabs (
    identifier text NOT NULL,
    known_since timestamp with time zone NOT NULL,
    last_execution timestamp with time zone
);
CREATE TABLE belay_queue._private_tasks (
    id integer NOT NULL,
    identifier text NOT NULL,
    CONSTRAINT tasks_identifier_check CHECK ((length(identifier) <= 128))
);
ALTER TABLE belay_queue._private_job_queues ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME belay_queue.job_queues_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE VIEW belay_queue.jobs AS
 SELECT jobs.id,
    job_queues.queue_name,
    tasks.identifier AS task_identifier,
    jobs.priority,
    jobs.run_at,
    jobs.attempts,
    jobs.max_attempts,
    jobs.last_error,
    jobs.created_at,
    jobs.updated_at,
    jobs.key,
    jobs.locked_at,
    jobs.locked_by,
    jobs.revision,
    jobs.flags
   FROM ((belay_queue._private_jobs jobs
     JOIN belay_queue._private_tasks tasks ON ((tasks.id = jobs.task_id)))
     LEFT JOIN belay_queue._private_job_queues job_queues ON ((job_queues.id = jobs.job_queue_id)));
ALTER TABLE belay_queue._private_jobs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME belay_queue.jobs_id_seq1
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE belay_queue.migrations (
    id integer NOT NULL,
    ts timestamp with time zone DEFAULT now() NOT NULL,
    breaking boolean DEFAULT false NOT NULL
);
ALTER TABLE belay_queue._private_tasks ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME belay_queue.tasks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
    CYCLE
);
INSERT INTO belay.audit (agent, at, id, tenant, data) VALUES
	('agent', 1704067201579, 'vIRufwUz996I', 'acme', '{"id":"vIRufwUz996I","at":1704067201579,"actor":"li","action":"approve_changed","userId":"ana","sessionId":"history","tenant":"acme","requestId":"call_o40yrjmniHFg","tool":"refund"}');
INSERT INTO belay.checkpoints (session, seq, data) VALUES
	(1, 47, '{"version":1,"control":{"seq":47,"title":"Tea","usage":{"inputTokens":1647,"outputTokens":18,"cachedTokens":0,"reasoningTokens":0,"costUsd":1.737},"values":{"belay:timeZone":"Asia/Shanghai","quoted":1200},"remembered":[],"doubts":["FHJy0EeDR4f76G2RwPJMRS"],"tasks":[],"attempts":0,"contextFrom":1,"userMessages":6,"tenant":"acme","valuesSince":{"belay:timeZone":2,"quoted":8},"isTitleChosen":true,"feedback":{"turn_s8F7O4Hw34q9":{"score":1,"comment":"Quick."}},"rewinds":[{"from":10,"to":15}],"rewoundWrites":["book {\"what\":\"B1\"}"],"turn":{"id":"turn_ZIZmSshM4GkS","status":"running","direct":false,"settings":{"auth":{"roles":["clerk"],"tenant":"acme"}},"iters":1,"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"text":"","calls":[{"id":"call_Vjf0ujsLrmxj","name":"run_code","args":{"code":"const draw = Math.random() + \" \" + Date.now();\nreturn [draw, await tools.book({ what: draw }), await tools.pay({ what: \"S2\" })].join();"},"calledAs":"run_code","asks":0,"started":"idempotent","bound":{"name":"run_code","args":{"code":"const draw = Math.random() + \" \" + Date.now();\nreturn [draw, await tools.book({ what: draw }), await tools.pay({ what: \"S2\" })].join();"}},"workflow":{"from":46,"writes":[],"unknown":[]}},{"id":"call_Vjf0ujsLrmxj_MJTWoQCn8wY-F4lwsK3FFq","name":"book","args":{"what":"0.15398620534688234 1704067201815"},"calledAs":"book","asks":0,"step":{"kind":"call","callId":"call_Vjf0ujsLrmxj","parentId":"call_Vjf0ujsLrmxj","seq":47},"started":"write","bound":{"name":"book","args":{"what":"0.15398620534688234 1704067201815"}}}],"wrongOutputs":0,"waiting":false,"ranMs":0,"since":1704067201794,"stops":0}}}'),
	(12, 0, '{"generation":0,"asks":[{"code":"3018174f","agent":"agent","userId":"bo","sessionId":"desk-407cea68ab50ce25-0","requestId":"call_F3whJUxRTY6w"}],"owner":{"userId":"bo","personId":"1"},"chat":{"id":"1","isGroup":false},"tenant":"acme","isChinese":false}'),
	(9, 0, '{"id":"msg_hSvCl11jEb3pEt3CF3LWeXzT","step":0,"attempts":2,"retryAt":1704067205736}'),
	(15, 0, '{"generation":0,"asks":[],"forwarded":[{"code":"149b1545","agent":"agent","digest":"149b154539a7d8348357bcba7f8f0bbe"}],"owner":{"userId":"li","personId":"2"},"isChinese":false}'),
	(17, 0, '{"generation":0,"asks":[],"owner":{"userId":"desk:3","personId":"3"},"chat":{"id":"3","isGroup":false},"tenant":"acme","isChinese":false}'),
	(20, 0, '{"generation":0,"asks":[],"owner":{"userId":"desk:4","personId":"4"},"chat":{"id":"4","isGroup":false},"tenant":"acme","isChinese":false}'),
	(23, 0, '{"generation":0,"asks":[{"code":"410a5a5d","agent":"agent","userId":"desk:5","sessionId":"desk-9963a3a0b656b0d4-0","requestId":"call_TstpnbePGjuz"}],"owner":{"userId":"desk:5","personId":"5"},"chat":{"id":"5","isGroup":false},"tenant":"acme","isChinese":false}'),
	(2, 0, '{"id":"msg_SYtt9HuXlb26xSuYoHBrGpda","step":0,"attempts":3,"retryAt":1704067208770}'),
	(22, 0, '{"id":"msg_ZSOVhPRNeOwvDOi89qFIZIPe","step":0,"attempts":2,"retryAt":1704067205915}');
INSERT INTO belay.collections (id, key, owner, passages, length, last_passage, last_vector, agent, user_id, name) OVERRIDING SYSTEM VALUE VALUES
	(1, 'a1f7c59f-672d-6821-e4ed-4ec60a03628d', 'd8994ac0-530a-2527-d727-c564d30d9a41', 19, 55, 19, 19, 'agent', 'ana', 'belay:sessions');
INSERT INTO belay.documents (id, collection, digest, session, name, version) OVERRIDING SYSTEM VALUE VALUES
	(1, 1, NULL, 1, 'history', '42');
INSERT INTO belay.entries (session, seq, data) VALUES
	(1, 1, '{"at":1704067201177,"turnId":"turn_s8F7O4Hw34q9","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"messageId":"m1"}},{"type":"messages","as":"input","messages":[{"role":"user","content":[{"type":"text","text":"The vessel is full."},{"type":"text","text":"<attachment id=\"heagmihgla\" name=\"货单.txt\" path=\"uploads/heagmihgla/货单.txt\">\n40 boxes of tea\n</attachment>","attachment":{"id":"heagmihgla","name":"货单.txt","path":"uploads/heagmihgla/货单.txt"}},{"type":"image","url":"belay-image:7Fg9Hye770hgrjwg2ZurN9wFQAuLlt-cseaFvYFbv5o:2122"}]}]}]}'),
	(1, 2, '{"at":1704067201203,"turnId":"turn_s8F7O4Hw34q9","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(1, 3, '{"at":1704067201210,"turnId":"turn_s8F7O4Hw34q9","facts":[{"type":"reply","id":"GCcalhb2Rkjq","model":"sample","message":{"role":"assistant","content":"好的。"},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"好的。","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"completed","stopReason":"stop"}]}'),
	(1, 4, '{"at":1704067201250,"turnId":"turn_s8F7O4Hw34q9","facts":[{"type":"title","title":"Tea"}]}'),
	(1, 5, '{"at":1704067201278,"turnId":"turn_s8F7O4Hw34q9","facts":[{"type":"feedback","turnId":"turn_s8F7O4Hw34q9","feedback":{"score":1,"comment":"Quick."}}]}'),
	(1, 6, '{"at":1704067201297,"turnId":"turn_N05N624abXwp","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!quote {}"}]}]}'),
	(1, 7, '{"at":1704067201305,"turnId":"turn_N05N624abXwp","facts":[{"type":"reply","id":"YMBJZJxP6SVu","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_NlGBOHre1Td7","name":"quote","args":{}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(1, 8, '{"at":1704067201326,"turnId":"turn_N05N624abXwp","facts":[{"type":"sources","sources":[{"path":"knowledge/tariff.pdf","page":2}]},{"type":"values","values":{"quoted":1200}},{"type":"file","file":{"name":"quote.csv","path":"quote.csv","mediaType":"text/csv","size":11}},{"type":"result","message":{"role":"tool","toolCallId":"call_NlGBOHre1Td7","name":"quote","content":"Quoted."}}]}'),
	(1, 9, '{"at":1704067201330,"turnId":"turn_N05N624abXwp","facts":[{"type":"reply","id":"tBW1rNO635Dn","model":"sample","message":{"role":"assistant","content":"Result: Quoted."},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"Result: Quoted.","usage":{"inputTokens":20,"outputTokens":4,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.04},"status":"completed","stopReason":"stop","sources":[{"path":"knowledge/tariff.pdf","page":2}],"files":[{"name":"quote.csv","path":"quote.csv","mediaType":"text/csv","size":11}]}]}'),
	(1, 10, '{"at":1704067201351,"turnId":"turn_GOPjtqsxGpHs","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!book {\"what\":\"B1\"}"}]}]}'),
	(1, 11, '{"at":1704067201358,"turnId":"turn_GOPjtqsxGpHs","facts":[{"type":"reply","id":"t3d0ouv17ZgU","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_dfxkNFoGIr4P","name":"book","args":{"what":"B1"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(1, 12, '{"at":1704067201361,"turnId":"turn_GOPjtqsxGpHs","facts":[{"type":"started","callId":"call_dfxkNFoGIr4P","effect":"write"}]}'),
	(1, 13, '{"at":1704067201364,"turnId":"turn_GOPjtqsxGpHs","facts":[{"type":"result","message":{"role":"tool","toolCallId":"call_dfxkNFoGIr4P","name":"book","content":"book B1"}}]}'),
	(1, 14, '{"at":1704067201366,"turnId":"turn_GOPjtqsxGpHs","facts":[{"type":"reply","id":"pyaKnYYGzqNh","model":"sample","message":{"role":"assistant","content":"Result: book B1"},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"Result: book B1","usage":{"inputTokens":20,"outputTokens":4,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.04},"status":"completed","stopReason":"stop"}]}'),
	(1, 15, '{"at":1704067201391,"turnId":"turn_GOPjtqsxGpHs","facts":[{"type":"rewound","beforeTurn":"turn_GOPjtqsxGpHs","from":10,"contextFrom":1,"values":{},"unset":[],"userMessages":1,"taskIds":[],"writes":[{"tool":"book","args":{"what":"B1"}}]}]}'),
	(1, 16, '{"at":1704067201416,"turnId":"turn_py3wpRlvZ6gT","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!stall"}]}]}'),
	(1, 17, '{"at":1704067201420,"turnId":"turn_py3wpRlvZ6gT","facts":[{"type":"reference","message":{"role":"user","reference":"rewound","content":"<reference name=\"rewound\">\nThe user took back part of this conversation, but these calls in it did happen and were not undone:\nbook {\"what\":\"B1\"}\n</reference>"},"early":true}]}'),
	(1, 18, '{"at":1704067201432,"turnId":"turn_py3wpRlvZ6gT","facts":[{"type":"withdrawn","orderId":"withdraw:KQ2nydoveyu4"}]}'),
	(1, 19, '{"at":1704067201449,"turnId":"turn_py3wpRlvZ6gT","facts":[{"type":"usage","usage":{"inputTokens":1567,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":1.577},"ofTurn":true}]}'),
	(1, 20, '{"at":1704067201452,"turnId":"turn_py3wpRlvZ6gT","facts":[{"type":"partial","id":"N5aSgxZyXhVx","text":"Half a"},{"type":"stop","text":"Half a","usage":{"inputTokens":1567,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":1.577},"status":"interrupted"}]}'),
	(1, 21, '{"at":1704067201477,"turnId":"turn_F2RiS9oQDgQp","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"run":{"name":"track","args":{"what":"T0"}}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Run track."}]}]}'),
	(1, 22, '{"at":1704067201482,"turnId":"turn_F2RiS9oQDgQp","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_i9llXi5YMEWb","name":"track","args":{"what":"T0"}}]}]}]}'),
	(1, 23, '{"at":1704067201486,"turnId":"turn_F2RiS9oQDgQp","facts":[{"type":"started","callId":"call_i9llXi5YMEWb","effect":"idempotent"}]}'),
	(1, 25, '{"at":1704067201510,"turnId":"turn_F2RiS9oQDgQp","facts":[{"type":"step","callId":"call_i9llXi5YMEWb","id":"call_i9llXi5YMEWb_rICK8kASuypuKtn5OeCIYd","name":"callback sailed","kind":"callback","status":"completed","value":"/v1/agents/agent/callbacks/mr_hg6qHpXnES3fEXsA6uZvXAKx6sQ7ly12Y7g59dxPtpyNzl-7qS8BSTL4xiBX0pN7RjITL-dUj9eraI0_sgrUU3KwROjFs"}]}'),
	(1, 26, '{"at":1704067201514,"turnId":"turn_F2RiS9oQDgQp","facts":[{"type":"step","status":"started","callId":"call_i9llXi5YMEWb","id":"call_i9llXi5YMEWb_vvIFZVtasQ7BwltCAbYxEh","kind":"step","name":"subscribe"},{"type":"started","callId":"call_i9llXi5YMEWb_vvIFZVtasQ7BwltCAbYxEh","effect":"write"}]}'),
	(1, 27, '{"at":1704067201517,"turnId":"turn_F2RiS9oQDgQp","facts":[{"type":"step","callId":"call_i9llXi5YMEWb","id":"call_i9llXi5YMEWb_vvIFZVtasQ7BwltCAbYxEh","name":"subscribe","kind":"step","status":"completed","value":"subscribe /v1/agents/agent/callbacks/mr_hg6qHpXnES3fEXsA6uZvXAKx6sQ7ly12Y7g59dxPtpyNzl-7qS8BSTL4xiBX0pN7RjITL-dUj9eraI0_sgrUU3KwROjFs","write":"done"}]}'),
	(1, 28, '{"at":1704067201520,"turnId":"turn_F2RiS9oQDgQp","facts":[{"type":"step","status":"started","callId":"call_i9llXi5YMEWb","id":"call_i9llXi5YMEWb_8JWxxvJSe0l5D15kmkGvVs","kind":"signal","name":"sailed"}]}'),
	(1, 29, '{"at":1704067201522,"turnId":"turn_F2RiS9oQDgQp","facts":[{"type":"step","callId":"call_i9llXi5YMEWb","id":"call_i9llXi5YMEWb_8JWxxvJSe0l5D15kmkGvVs","name":"sailed","kind":"signal","status":"completed","value":"on time"}]}'),
	(1, 30, '{"at":1704067201526,"turnId":"turn_F2RiS9oQDgQp","facts":[{"type":"result","message":{"role":"tool","toolCallId":"call_i9llXi5YMEWb","name":"track","content":"T0 on time"},"output":{"accepted":true,"value":"T0 on time"}}]}'),
	(1, 31, '{"at":1704067201528,"turnId":"turn_F2RiS9oQDgQp","facts":[{"type":"stop","text":"","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"completed","stopReason":"stop","output":"T0 on time"}]}'),
	(1, 32, '{"at":1704067201545,"turnId":"turn_hF4XIa5zkYFh","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!refund {\"what\":\"R0\"}"}]}]}'),
	(1, 33, '{"at":1704067201548,"turnId":"turn_hF4XIa5zkYFh","facts":[{"type":"reply","id":"aev92cmEfNLw","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_o40yrjmniHFg","name":"refund","args":{"what":"R0"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(1, 34, '{"at":1704067201552,"turnId":"turn_hF4XIa5zkYFh","facts":[{"type":"asked","callId":"call_o40yrjmniHFg","request":{"id":"call_o40yrjmniHFg","kind":"approval","tool":"refund","args":{"what":"R0"},"by":["manager"]}},{"type":"stop","text":"","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"suspended","pending":[{"id":"call_o40yrjmniHFg","kind":"approval","tool":"refund","args":{"what":"R0"},"by":["manager"]}]}]}'),
	(1, 35, '{"at":1704067201578,"turnId":"turn_hF4XIa5zkYFh","facts":[{"type":"answered","request":{"id":"call_o40yrjmniHFg","kind":"approval","tool":"refund","args":{"what":"R0"},"by":["manager"]},"answer":{"decision":"approve","args":{"what":"R1"}},"by":{"userId":"li","roles":["manager"],"tenant":"acme"}}]}'),
	(1, 36, '{"at":1704067201582,"turnId":"turn_hF4XIa5zkYFh","facts":[{"type":"resumed"}]}'),
	(1, 37, '{"at":1704067201584,"turnId":"turn_hF4XIa5zkYFh","facts":[{"type":"started","callId":"call_o40yrjmniHFg","effect":"write","target":{"name":"refund","args":{"what":"R1"}}}]}'),
	(1, 38, '{"at":1704067201586,"turnId":"turn_hF4XIa5zkYFh","facts":[{"type":"result","message":{"role":"tool","toolCallId":"call_o40yrjmniHFg","name":"refund","content":"[The approver changed the arguments to {\"what\":\"R1\"}]\nrefund R1"}}]}'),
	(1, 39, '{"at":1704067201588,"turnId":"turn_hF4XIa5zkYFh","facts":[{"type":"reply","id":"R7ns8DJOzU1F","model":"sample","message":{"role":"assistant","content":"Result: [The approver changed the arguments to {\"what\":\"R1\"}]\nrefund R1"},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"Result: [The approver changed the arguments to {\"what\":\"R1\"}]\nrefund R1","usage":{"inputTokens":20,"outputTokens":4,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.04},"status":"completed","stopReason":"stop"}]}'),
	(1, 42, '{"at":1704067201693,"turnId":"turn_LWz9BEDw7ljg","facts":[{"type":"handoff","on":false}]}'),
	(1, 49, '{"at":1704067202195,"turnId":"turn_ZIZmSshM4GkS","facts":[{"type":"step","status":"started","callId":"call_Vjf0ujsLrmxj","id":"call_Vjf0ujsLrmxj_4qWGOK86dyP4itMMXFX1Zb","kind":"call","name":"pay","args":{"what":"S2"}},{"type":"asked","callId":"call_Vjf0ujsLrmxj_4qWGOK86dyP4itMMXFX1Zb","request":{"id":"call_Vjf0ujsLrmxj_4qWGOK86dyP4itMMXFX1Zb-49","kind":"approval","tool":"pay","args":{"what":"S2"}}}]}'),
	(1, 50, '{"at":1704067202208,"turnId":"turn_ZIZmSshM4GkS","facts":[{"type":"stop","text":"","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"suspended","pending":[{"id":"call_Vjf0ujsLrmxj_4qWGOK86dyP4itMMXFX1Zb-49","kind":"approval","tool":"pay","args":{"what":"S2"}}]}]}'),
	(3, 1, '{"at":1704067202243,"turnId":"turn_rp3zfwnp4UoY","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"run":{"name":"hold","args":{"what":"H1"}}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Run hold."}]}]}'),
	(3, 2, '{"at":1704067202252,"turnId":"turn_rp3zfwnp4UoY","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_58aGyOAtsbE8","name":"hold","args":{"what":"H1"}}]}]}]}'),
	(3, 3, '{"at":1704067202255,"turnId":"turn_rp3zfwnp4UoY","facts":[{"type":"started","callId":"call_58aGyOAtsbE8","effect":"idempotent"}]}'),
	(3, 4, '{"at":1704067202265,"turnId":"turn_rp3zfwnp4UoY","facts":[{"type":"step","status":"started","callId":"call_58aGyOAtsbE8","id":"call_58aGyOAtsbE8_9LnngBVaD_-fRpWE7cbgiJ","kind":"step","name":"hold"},{"type":"started","callId":"call_58aGyOAtsbE8_9LnngBVaD_-fRpWE7cbgiJ","effect":"write"}]}'),
	(3, 5, '{"at":1704067202268,"turnId":"turn_rp3zfwnp4UoY","facts":[{"type":"step","callId":"call_58aGyOAtsbE8","id":"call_58aGyOAtsbE8_9LnngBVaD_-fRpWE7cbgiJ","name":"hold","kind":"step","status":"completed","value":"hold H1","write":"done"}]}'),
	(1, 24, '{"at":1704067201502,"turnId":"turn_F2RiS9oQDgQp","facts":[{"type":"step","status":"started","callId":"call_i9llXi5YMEWb","id":"call_i9llXi5YMEWb_rICK8kASuypuKtn5OeCIYd","kind":"callback","name":"callback sailed"},{"type":"callback","callId":"call_i9llXi5YMEWb","name":"sailed","secret":"n1wVbT6Tf3LtRmGYNjFtIFnc"}]}'),
	(1, 40, '{"at":1704067201618,"turnId":"turn_hF4XIa5zkYFh","facts":[{"type":"handoff","on":true}]}'),
	(1, 41, '{"at":1704067201640,"turnId":"turn_LWz9BEDw7ljg","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"supplied","messages":[{"role":"assistant","content":"A person here."}]},{"type":"stop","text":"A person here.","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"completed","stopReason":"stop"}]}'),
	(1, 43, '{"at":1704067201794,"turnId":"turn_ZIZmSshM4GkS","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!run_code {\"code\":\"const draw = Math.random() + \\\" \\\" + Date.now();\\nreturn [draw, await tools.book({ what: draw }), await tools.pay({ what: \\\"S2\\\" })].join();\"}"}]}]}'),
	(1, 44, '{"at":1704067201798,"turnId":"turn_ZIZmSshM4GkS","facts":[{"type":"reply","id":"G0GljkAgRaf7","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_Vjf0ujsLrmxj","name":"run_code","args":{"code":"const draw = Math.random() + \" \" + Date.now();\nreturn [draw, await tools.book({ what: draw }), await tools.pay({ what: \"S2\" })].join();"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(1, 45, '{"at":1704067201810,"turnId":"turn_ZIZmSshM4GkS","facts":[{"type":"started","callId":"call_Vjf0ujsLrmxj","effect":"idempotent"}]}'),
	(1, 46, '{"at":1704067201813,"turnId":"turn_ZIZmSshM4GkS","facts":[{"type":"step","status":"started","callId":"call_Vjf0ujsLrmxj","id":"call_Vjf0ujsLrmxj_mCgcSrkgz4Ueu7aiu3AFpO","kind":"step","name":"start script"},{"type":"step","callId":"call_Vjf0ujsLrmxj","id":"call_Vjf0ujsLrmxj_mCgcSrkgz4Ueu7aiu3AFpO","name":"start script","kind":"step","status":"completed","value":{"now":1704067201815,"seed":[1347293035,1573063802,-1572387140,2035976175]}}]}'),
	(1, 47, '{"at":1704067202162,"turnId":"turn_ZIZmSshM4GkS","facts":[{"type":"step","status":"started","callId":"call_Vjf0ujsLrmxj","id":"call_Vjf0ujsLrmxj_MJTWoQCn8wY-F4lwsK3FFq","kind":"call","name":"book","args":{"what":"0.15398620534688234 1704067201815"}},{"type":"started","callId":"call_Vjf0ujsLrmxj_MJTWoQCn8wY-F4lwsK3FFq","effect":"write"}]}'),
	(1, 48, '{"at":1704067202173,"turnId":"turn_ZIZmSshM4GkS","facts":[{"type":"step","callId":"call_Vjf0ujsLrmxj","id":"call_Vjf0ujsLrmxj_MJTWoQCn8wY-F4lwsK3FFq","name":"book","kind":"call","status":"completed","value":"book 0.15398620534688234 1704067201815","write":"done"}]}'),
	(3, 6, '{"at":1704067202272,"turnId":"turn_rp3zfwnp4UoY","facts":[{"type":"step","status":"started","callId":"call_58aGyOAtsbE8","id":"call_58aGyOAtsbE8_xWH206Uf-cHmMrw9oAEO81","kind":"sleep","name":"sleep","until":1704067802272}]}'),
	(3, 7, '{"at":1704067202277,"turnId":"turn_rp3zfwnp4UoY","facts":[{"type":"parked"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(4, 1, '{"at":1704067202317,"turnId":"turn_2BrKYyprnlWL","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"run":{"name":"track","args":{"what":"T1"}}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Run track."}]}]}'),
	(4, 2, '{"at":1704067202321,"turnId":"turn_2BrKYyprnlWL","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_EfJC7e1X8mCn","name":"track","args":{"what":"T1"}}]}]}]}'),
	(4, 3, '{"at":1704067202332,"turnId":"turn_2BrKYyprnlWL","facts":[{"type":"started","callId":"call_EfJC7e1X8mCn","effect":"idempotent"}]}'),
	(4, 4, '{"at":1704067202343,"turnId":"turn_2BrKYyprnlWL","facts":[{"type":"step","status":"started","callId":"call_EfJC7e1X8mCn","id":"call_EfJC7e1X8mCn_GP4r_ElflQpBrAIhslNaIN","kind":"callback","name":"callback sailed"},{"type":"callback","callId":"call_EfJC7e1X8mCn","name":"sailed","secret":"BAv02yJYMGbZvqe5y77DWEc3"}]}'),
	(4, 5, '{"at":1704067202348,"turnId":"turn_2BrKYyprnlWL","facts":[{"type":"step","callId":"call_EfJC7e1X8mCn","id":"call_EfJC7e1X8mCn_GP4r_ElflQpBrAIhslNaIN","name":"callback sailed","kind":"callback","status":"completed","value":"/v1/agents/agent/callbacks/pOvGJDyERNOxWFSa1G6V9B_BNcve7oAzHeLX_RPNZLIL3nfLv9PGVSchLkPk_bMtVclEaMuiHBLfpVBzwXluyX3M3swYE-Tu"}]}'),
	(4, 6, '{"at":1704067202355,"turnId":"turn_2BrKYyprnlWL","facts":[{"type":"step","status":"started","callId":"call_EfJC7e1X8mCn","id":"call_EfJC7e1X8mCn_WvPts-SWEgSeOTvdzZuZ_j","kind":"step","name":"subscribe"},{"type":"started","callId":"call_EfJC7e1X8mCn_WvPts-SWEgSeOTvdzZuZ_j","effect":"write"}]}'),
	(4, 7, '{"at":1704067202364,"turnId":"turn_2BrKYyprnlWL","facts":[{"type":"step","callId":"call_EfJC7e1X8mCn","id":"call_EfJC7e1X8mCn_WvPts-SWEgSeOTvdzZuZ_j","name":"subscribe","kind":"step","status":"completed","value":"subscribe /v1/agents/agent/callbacks/pOvGJDyERNOxWFSa1G6V9B_BNcve7oAzHeLX_RPNZLIL3nfLv9PGVSchLkPk_bMtVclEaMuiHBLfpVBzwXluyX3M3swYE-Tu","write":"done"}]}'),
	(4, 8, '{"at":1704067202371,"turnId":"turn_2BrKYyprnlWL","facts":[{"type":"step","status":"started","callId":"call_EfJC7e1X8mCn","id":"call_EfJC7e1X8mCn_lxcXcg65No6vMTnfZOr1Ma","kind":"signal","name":"sailed"}]}'),
	(4, 9, '{"at":1704067202375,"turnId":"turn_2BrKYyprnlWL","facts":[{"type":"parked"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(5, 1, '{"at":1704067202407,"turnId":"turn_77lvrYkvZZ5p","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!watch {\"what\":\"docked\"}"}]}]}'),
	(5, 2, '{"at":1704067202410,"turnId":"turn_77lvrYkvZZ5p","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(5, 3, '{"at":1704067202416,"turnId":"turn_77lvrYkvZZ5p","facts":[{"type":"reply","id":"0vh1yvZNywfx","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_cTP9qnZpoPn0","name":"watch","args":{"what":"docked"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(5, 4, '{"at":1704067202421,"turnId":"turn_77lvrYkvZZ5p","facts":[{"type":"task","task":{"id":"turn_axB5e51vdcty","sessionId":"watch-7iQgwNTho2hS","label":"watch","status":"running","isTool":true},"callId":"call_cTP9qnZpoPn0","waitMs":0,"fresh":true},{"type":"result","message":{"role":"tool","toolCallId":"call_cTP9qnZpoPn0","name":"watch","content":"watch (id watch-7iQgwNTho2hS) is working in the background. Its result will be sent to you; do not poll."}}]}'),
	(6, 1, '{"at":1704067202443,"turnId":"","facts":[{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(6, 2, '{"at":1704067202453,"turnId":"turn_axB5e51vdcty","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"variant":{"budget":{}},"run":{"name":"watch","args":{"what":"docked"}}},"heritage":{"lineage":{"sessionId":"background","rootSessionId":"background","depth":0,"label":"watch","role":null},"ancestors":[{"sessionId":"background","turnId":"turn_77lvrYkvZZ5p","label":"watch","toolCallId":"call_cTP9qnZpoPn0"}],"remembered":[],"tenant":"acme","task":""}}]}'),
	(6, 3, '{"at":1704067202458,"turnId":"turn_axB5e51vdcty","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_Nvnod2HwQTyj","name":"watch","args":{"what":"docked"}}]}]}]}'),
	(6, 4, '{"at":1704067202462,"turnId":"turn_axB5e51vdcty","facts":[{"type":"started","callId":"call_Nvnod2HwQTyj","effect":"idempotent"}]}'),
	(6, 6, '{"at":1704067202489,"turnId":"turn_axB5e51vdcty","facts":[{"type":"parked"}]}'),
	(7, 5, '{"at":1704067202552,"turnId":"turn_4r0iJhm3UI0B","facts":[{"type":"result","message":{"role":"tool","toolCallId":"call_JApY1gSd81hb","name":"follow_up","content":"followup_0ddc399127ee runs at 2024-01-01 08:20:00 (Asia/Shanghai), then by the cron \"20 8 * * *\"."}}]}'),
	(7, 6, '{"at":1704067202555,"turnId":"turn_4r0iJhm3UI0B","facts":[{"type":"reply","id":"MZBrwRUzRS8a","model":"sample","message":{"role":"assistant","content":"Result: followup_0ddc399127ee runs at 2024-01-01 08:20:00 (Asia/Shanghai), then by the cron \"20 8 * * *\"."},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"Result: followup_0ddc399127ee runs at 2024-01-01 08:20:00 (Asia/Shanghai), then by the cron \"20 8 * * *\".","usage":{"inputTokens":20,"outputTokens":4,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.04},"status":"completed","stopReason":"stop"}]}'),
	(8, 4, '{"at":1704067202642,"turnId":"turn_09khCbn0yBQ7","facts":[{"type":"handoff","on":true}]}'),
	(10, 1, '{"at":1704067202677,"turnId":"turn_CPjaj36lKa32","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"run":{"name":"leads","args":{}}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Run leads."}]}]}'),
	(10, 2, '{"at":1704067202684,"turnId":"turn_CPjaj36lKa32","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_kN4t40pLyweV","name":"leads","args":{}}]}]}]}'),
	(10, 3, '{"at":1704067202896,"turnId":"turn_CPjaj36lKa32","facts":[{"type":"asked","callId":"call_kN4t40pLyweV","request":{"id":"call_kN4t40pLyweV","kind":"authorization","tool":"leads","args":{"url":"https://id.invalid/authorize?response_type=code&client_id=desk&code_challenge=m5aVqUS1jMJg5JgvOdiaqicESNThNI9B577N9kYeWA8&code_challenge_method=S256&redirect_uri=https%3A%2F%2Fdesk.invalid%2Fv1%2Foauth%2Fcallback&state=AbUs9JPMf73SP4EWqnc_54_Rh-UdpE3fs0jW_Y-6V7Mlf87qzf_vet3R0_iKonPpCdpBQbvxIg","server":"crm"},"expiresAt":1704070802896}},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}},{"type":"stop","text":"","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"suspended","pending":[{"id":"call_kN4t40pLyweV","kind":"authorization","tool":"leads","args":{"url":"https://id.invalid/authorize?response_type=code&client_id=desk&code_challenge=m5aVqUS1jMJg5JgvOdiaqicESNThNI9B577N9kYeWA8&code_challenge_method=S256&redirect_uri=https%3A%2F%2Fdesk.invalid%2Fv1%2Foauth%2Fcallback&state=AbUs9JPMf73SP4EWqnc_54_Rh-UdpE3fs0jW_Y-6V7Mlf87qzf_vet3R0_iKonPpCdpBQbvxIg","server":"crm"},"expiresAt":1704070802896}]}]}'),
	(11, 1, '{"at":1704067202914,"turnId":"turn_eTxFyjhh9ZHG","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"run":{"name":"leads","args":{}}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Run leads."}]}]}'),
	(11, 2, '{"at":1704067202923,"turnId":"turn_eTxFyjhh9ZHG","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_wvNGBScu1Nto","name":"leads","args":{}}]}]}]}'),
	(11, 4, '{"at":1704067203010,"turnId":"turn_eTxFyjhh9ZHG","facts":[{"type":"answered","request":{"id":"call_wvNGBScu1Nto","kind":"authorization","tool":"leads","args":{"url":"https://id.invalid/authorize?response_type=code&client_id=desk&code_challenge=_LT3HT7bQWyAvqwK3A9sgZOmNOgmlZfxRPoEiTH598A&code_challenge_method=S256&redirect_uri=https%3A%2F%2Fdesk.invalid%2Fv1%2Foauth%2Fcallback&state=AaiyxHJ6cw5xBPlIyvYjbzwK51zLpaCNHCfREhDgsmSFE021yLMsn7UH9xxq5l2KRzkIi0Ua","server":"crm"},"expiresAt":1704070802951},"answer":{"decision":"approve"}}]}'),
	(11, 5, '{"at":1704067203015,"turnId":"turn_eTxFyjhh9ZHG","facts":[{"type":"resumed"}]}'),
	(11, 6, '{"at":1704067203053,"turnId":"turn_eTxFyjhh9ZHG","facts":[{"type":"result","message":{"role":"tool","toolCallId":"call_wvNGBScu1Nto","name":"leads","content":"leads Bearer [hidden]"},"output":{"accepted":true,"value":"leads Bearer [hidden]"}},{"type":"stop","text":"","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"completed","stopReason":"stop","output":"leads Bearer [hidden]"}]}'),
	(26, 1, '{"at":1704067204502,"turnId":"turn_ZB0AdR8RKxB2","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!watch {\"what\":\"cleared\"}"}]}]}'),
	(26, 5, '{"at":1704067204554,"turnId":"turn_ZB0AdR8RKxB2","facts":[{"type":"reply","id":"QTiSSrC3Os3w","model":"sample","message":{"role":"assistant","content":"Result: watch (id watch-jHW7xiWHQZm2) is working in the background. Its result will be sent to you; do not poll."},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"Result: watch (id watch-jHW7xiWHQZm2) is working in the background. Its result will be sent to you; do not poll.","usage":{"inputTokens":20,"outputTokens":4,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.04},"status":"completed","stopReason":"stop"}]}'),
	(5, 5, '{"at":1704067202437,"turnId":"turn_77lvrYkvZZ5p","facts":[{"type":"reply","id":"f52Bps9eu6Ez","model":"sample","message":{"role":"assistant","content":"Result: watch (id watch-7iQgwNTho2hS) is working in the background. Its result will be sent to you; do not poll."},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"Result: watch (id watch-7iQgwNTho2hS) is working in the background. Its result will be sent to you; do not poll.","usage":{"inputTokens":20,"outputTokens":4,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.04},"status":"completed","stopReason":"stop"}]}'),
	(7, 1, '{"at":1704067202465,"turnId":"turn_4r0iJhm3UI0B","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!follow_up {\"input\":\"Any news?\",\"cron\":\"20 8 * * *\"}"}]}]}'),
	(6, 5, '{"at":1704067202470,"turnId":"turn_axB5e51vdcty","facts":[{"type":"step","status":"started","callId":"call_Nvnod2HwQTyj","id":"call_Nvnod2HwQTyj_hCDmoRl_XM98L83m_hecTP","kind":"signal","name":"docked"}]}'),
	(7, 2, '{"at":1704067202469,"turnId":"turn_4r0iJhm3UI0B","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(7, 3, '{"at":1704067202472,"turnId":"turn_4r0iJhm3UI0B","facts":[{"type":"reply","id":"2urEip19whUu","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_JApY1gSd81hb","name":"follow_up","args":{"input":"Any news?","cron":"20 8 * * *"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(7, 4, '{"at":1704067202480,"turnId":"turn_4r0iJhm3UI0B","facts":[{"type":"started","callId":"call_JApY1gSd81hb","effect":"idempotent"}]}'),
	(8, 1, '{"at":1704067202606,"turnId":"turn_09khCbn0yBQ7","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!fail"}]}]}'),
	(8, 2, '{"at":1704067202611,"turnId":"turn_09khCbn0yBQ7","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(8, 3, '{"at":1704067202619,"turnId":"turn_09khCbn0yBQ7","facts":[{"type":"stop","text":"","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"failed","error":{"code":"model_error","message":"sample failed: The model is down."}}]}'),
	(11, 3, '{"at":1704067202951,"turnId":"turn_eTxFyjhh9ZHG","facts":[{"type":"asked","callId":"call_wvNGBScu1Nto","request":{"id":"call_wvNGBScu1Nto","kind":"authorization","tool":"leads","args":{"url":"https://id.invalid/authorize?response_type=code&client_id=desk&code_challenge=_LT3HT7bQWyAvqwK3A9sgZOmNOgmlZfxRPoEiTH598A&code_challenge_method=S256&redirect_uri=https%3A%2F%2Fdesk.invalid%2Fv1%2Foauth%2Fcallback&state=AaiyxHJ6cw5xBPlIyvYjbzwK51zLpaCNHCfREhDgsmSFE021yLMsn7UH9xxq5l2KRzkIi0Ua","server":"crm"},"expiresAt":1704070802951}},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}},{"type":"stop","text":"","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"suspended","pending":[{"id":"call_wvNGBScu1Nto","kind":"authorization","tool":"leads","args":{"url":"https://id.invalid/authorize?response_type=code&client_id=desk&code_challenge=_LT3HT7bQWyAvqwK3A9sgZOmNOgmlZfxRPoEiTH598A&code_challenge_method=S256&redirect_uri=https%3A%2F%2Fdesk.invalid%2Fv1%2Foauth%2Fcallback&state=AaiyxHJ6cw5xBPlIyvYjbzwK51zLpaCNHCfREhDgsmSFE021yLMsn7UH9xxq5l2KRzkIi0Ua","server":"crm"},"expiresAt":1704070802951}]}]}'),
	(13, 1, '{"at":1704067203201,"turnId":"turn_D6llKN81wziOWO3nkArxOA","facts":[{"type":"turn","settings":{"auth":{"roles":[],"tenant":"acme"},"channel":{"name":"desk","chatKey":"3d099d0f13df9d0b407cea68ab50ce25","isGroup":false,"sessionId":"desk-407cea68ab50ce25-0","speaker":{"id":"1","userId":"bo"}},"extra":{"channel":{"name":"desk","isGroup":false,"chatId":"1","speaker":{"id":"1","userId":"bo"}}}}},{"type":"values","values":{"belay:untrusted":true}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!refund {\"what\":\"R2\"}"}]}]}'),
	(27, 5, '{"at":1704067204609,"turnId":"turn_7gTuutU1y2HH","facts":[{"type":"step","status":"started","callId":"call_jdXIYs5yu8NI","id":"call_jdXIYs5yu8NI_tpsipYPShyiBBND7JbQBQc","kind":"signal","name":"cleared"}]}');
INSERT INTO belay.entries (session, seq, data) VALUES
	(26, 9, '{"at":1704067204633,"turnId":"turn_oxxXw8Y5aeWy","facts":[{"type":"step","status":"started","callId":"call_zM1tMG5QHixA","id":"call_zM1tMG5QHixA_1KzqXeURN-KLqsyMyjaBys","kind":"step","name":"start script"},{"type":"step","callId":"call_zM1tMG5QHixA","id":"call_zM1tMG5QHixA_1KzqXeURN-KLqsyMyjaBys","name":"start script","kind":"step","status":"completed","value":{"now":1704067204638,"seed":[-1691689877,1929383849,1774444742,-874660884]}}]}'),
	(13, 2, '{"at":1704067203217,"turnId":"turn_D6llKN81wziOWO3nkArxOA","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(13, 3, '{"at":1704067203224,"turnId":"turn_D6llKN81wziOWO3nkArxOA","facts":[{"type":"reply","id":"TG62BICeBSMj","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_F3whJUxRTY6w","name":"refund","args":{"what":"R2"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(13, 4, '{"at":1704067203234,"turnId":"turn_D6llKN81wziOWO3nkArxOA","facts":[{"type":"asked","callId":"call_F3whJUxRTY6w","request":{"id":"call_F3whJUxRTY6w","kind":"approval","tool":"refund","args":{"what":"R2"},"by":["manager"]}},{"type":"stop","text":"","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"suspended","pending":[{"id":"call_F3whJUxRTY6w","kind":"approval","tool":"refund","args":{"what":"R2"},"by":["manager"]}]}]}'),
	(18, 1, '{"at":1704067204260,"turnId":"turn_4rR2AotKynJS2bckdy6rMP","facts":[{"type":"turn","settings":{"auth":{"roles":[],"tenant":"acme"},"channel":{"name":"desk","chatKey":"07b93c71b7261a2e15e33399358f89c3","isGroup":false,"sessionId":"desk-15e33399358f89c3-0","speaker":{"id":"3","userId":"desk:3"}},"extra":{"channel":{"name":"desk","isGroup":false,"chatId":"3","speaker":{"id":"3","userId":"desk:3"}}}}},{"type":"values","values":{"belay:untrusted":true}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Hello."}]}]}'),
	(18, 2, '{"at":1704067204264,"turnId":"turn_4rR2AotKynJS2bckdy6rMP","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(18, 3, '{"at":1704067204267,"turnId":"turn_4rR2AotKynJS2bckdy6rMP","facts":[{"type":"reply","id":"9gH9sVhWBM4h","model":"sample","message":{"role":"assistant","content":"好的。"},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"好的。","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"completed","stopReason":"stop"}]}'),
	(21, 1, '{"at":1704067204339,"turnId":"turn_7ZGetJJcC17epGYuBuNTyj","facts":[{"type":"turn","settings":{"auth":{"roles":[],"tenant":"acme"},"channel":{"name":"desk","chatKey":"be58738f3d574c2b08039fbbd3d6d1d2","isGroup":false,"sessionId":"desk-08039fbbd3d6d1d2-0","speaker":{"id":"4","userId":"desk:4"}},"extra":{"channel":{"name":"desk","isGroup":false,"chatId":"4","speaker":{"id":"4","userId":"desk:4"}}}}},{"type":"values","values":{"belay:untrusted":true}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Hello."}]}]}'),
	(21, 2, '{"at":1704067204344,"turnId":"turn_7ZGetJJcC17epGYuBuNTyj","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(21, 3, '{"at":1704067204346,"turnId":"turn_7ZGetJJcC17epGYuBuNTyj","facts":[{"type":"reply","id":"0Yd8uz9Xh7HS","model":"sample","message":{"role":"assistant","content":"好的。"},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"好的。","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"completed","stopReason":"stop"}]}'),
	(24, 1, '{"at":1704067204433,"turnId":"turn__8BR47SHF5CwpHDROauIFx","facts":[{"type":"turn","settings":{"auth":{"roles":[],"tenant":"acme"},"channel":{"name":"desk","chatKey":"b742d997cfe5003d9963a3a0b656b0d4","isGroup":false,"sessionId":"desk-9963a3a0b656b0d4-0","speaker":{"id":"5","userId":"desk:5"}},"extra":{"channel":{"name":"desk","isGroup":false,"chatId":"5","speaker":{"id":"5","userId":"desk:5"}}}}},{"type":"values","values":{"belay:untrusted":true}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!pay {\"what\":\"P1\"}"}]}]}'),
	(24, 2, '{"at":1704067204441,"turnId":"turn__8BR47SHF5CwpHDROauIFx","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(24, 3, '{"at":1704067204446,"turnId":"turn__8BR47SHF5CwpHDROauIFx","facts":[{"type":"reply","id":"xs6T1ERqnNcD","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_TstpnbePGjuz","name":"pay","args":{"what":"P1"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(24, 4, '{"at":1704067204451,"turnId":"turn__8BR47SHF5CwpHDROauIFx","facts":[{"type":"asked","callId":"call_TstpnbePGjuz","request":{"id":"call_TstpnbePGjuz","kind":"approval","tool":"pay","args":{"what":"P1"}}},{"type":"stop","text":"","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"suspended","pending":[{"id":"call_TstpnbePGjuz","kind":"approval","tool":"pay","args":{"what":"P1"}}]}]}'),
	(26, 2, '{"at":1704067204507,"turnId":"turn_ZB0AdR8RKxB2","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(26, 3, '{"at":1704067204529,"turnId":"turn_ZB0AdR8RKxB2","facts":[{"type":"reply","id":"cCM7hX5oDcoY","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_IMEvCfcTyGVB","name":"watch","args":{"what":"cleared"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(26, 4, '{"at":1704067204535,"turnId":"turn_ZB0AdR8RKxB2","facts":[{"type":"task","task":{"id":"turn_7gTuutU1y2HH","sessionId":"watch-jHW7xiWHQZm2","label":"watch","status":"running","isTool":true},"callId":"call_IMEvCfcTyGVB","waitMs":0,"fresh":true},{"type":"result","message":{"role":"tool","toolCallId":"call_IMEvCfcTyGVB","name":"watch","content":"watch (id watch-jHW7xiWHQZm2) is working in the background. Its result will be sent to you; do not poll."}}]}'),
	(27, 1, '{"at":1704067204564,"turnId":"","facts":[{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(27, 2, '{"at":1704067204586,"turnId":"turn_7gTuutU1y2HH","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"variant":{"budget":{}},"run":{"name":"watch","args":{"what":"cleared"}}},"heritage":{"lineage":{"sessionId":"killed","rootSessionId":"killed","depth":0,"label":"watch","role":null},"ancestors":[{"sessionId":"killed","turnId":"turn_ZB0AdR8RKxB2","label":"watch","toolCallId":"call_IMEvCfcTyGVB"}],"remembered":[],"tenant":"acme","task":""}}]}'),
	(27, 3, '{"at":1704067204593,"turnId":"turn_7gTuutU1y2HH","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_jdXIYs5yu8NI","name":"watch","args":{"what":"cleared"}}]}]}]}'),
	(27, 4, '{"at":1704067204599,"turnId":"turn_7gTuutU1y2HH","facts":[{"type":"started","callId":"call_jdXIYs5yu8NI","effect":"idempotent"}]}'),
	(26, 6, '{"at":1704067204603,"turnId":"turn_oxxXw8Y5aeWy","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!run_code {\"code\":\"const draw = Math.random() + \\\" \\\" + Date.now();\\nreturn [draw, await tools.book({ what: draw }), await tools.book({ what: \\\"S2\\\" })].join();\"}"}]}]}'),
	(26, 7, '{"at":1704067204610,"turnId":"turn_oxxXw8Y5aeWy","facts":[{"type":"reply","id":"BYgBz1lmgtl1","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_zM1tMG5QHixA","name":"run_code","args":{"code":"const draw = Math.random() + \" \" + Date.now();\nreturn [draw, await tools.book({ what: draw }), await tools.book({ what: \"S2\" })].join();"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(26, 8, '{"at":1704067204626,"turnId":"turn_oxxXw8Y5aeWy","facts":[{"type":"started","callId":"call_zM1tMG5QHixA","effect":"idempotent"}]}'),
	(27, 6, '{"at":1704067204626,"turnId":"turn_7gTuutU1y2HH","facts":[{"type":"parked"}]}'),
	(26, 10, '{"at":1704067204934,"turnId":"turn_oxxXw8Y5aeWy","facts":[{"type":"step","status":"started","callId":"call_zM1tMG5QHixA","id":"call_zM1tMG5QHixA_nIIAGFdgb3nN6WlZ6_J9cR","kind":"call","name":"book","args":{"what":"0.8516945838928223 1704067204638"}},{"type":"started","callId":"call_zM1tMG5QHixA_nIIAGFdgb3nN6WlZ6_J9cR","effect":"write"}]}'),
	(26, 11, '{"at":1704067204938,"turnId":"turn_oxxXw8Y5aeWy","facts":[{"type":"step","callId":"call_zM1tMG5QHixA","id":"call_zM1tMG5QHixA_nIIAGFdgb3nN6WlZ6_J9cR","name":"book","kind":"call","status":"completed","value":"book 0.8516945838928223 1704067204638","write":"done"}]}'),
	(26, 12, '{"at":1704067204969,"turnId":"turn_oxxXw8Y5aeWy","facts":[{"type":"step","status":"started","callId":"call_zM1tMG5QHixA","id":"call_zM1tMG5QHixA_-yc6sCauu7ekOF4URgiTFC","kind":"call","name":"book","args":{"what":"S2"}},{"type":"started","callId":"call_zM1tMG5QHixA_-yc6sCauu7ekOF4URgiTFC","effect":"write"}]}'),
	(27, 7, '{"at":1704067205177,"turnId":"turn_7gTuutU1y2HH","facts":[{"type":"step","callId":"call_jdXIYs5yu8NI","id":"call_jdXIYs5yu8NI_tpsipYPShyiBBND7JbQBQc","name":"cleared","kind":"signal","status":"completed","value":"by customs"}]}'),
	(27, 8, '{"at":1704067205244,"turnId":"turn_7gTuutU1y2HH","facts":[{"type":"result","message":{"role":"tool","toolCallId":"call_jdXIYs5yu8NI","name":"watch","content":"by customs"},"output":{"accepted":true,"value":"by customs"}}]}'),
	(27, 9, '{"at":1704067205248,"turnId":"turn_7gTuutU1y2HH","facts":[{"type":"stop","text":"by customs","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"completed","stopReason":"stop","output":"by customs"}]}');
INSERT INTO belay.files (place, scope, owner, version, modified_at, agent, user_id, area, path, data) OVERRIDING SYSTEM VALUE VALUES
	('ccd29a40-4924-e38a-2df2-e51c65e2a3f2', '904538d1-d9ef-abd5-677e-8fc806a99745', 'd8994ac0-530a-2527-d727-c564d30d9a41', 1, 1704067201146, 'agent', 'ana', 'room', 'uploads/heagmihgla/货单.txt', '\x343020626f786573206f6620746561'),
	('e79946e9-ca29-3351-1c6c-d83e8a920c8d', '0887e7ca-8d5f-8699-e77b-8da18ca79cc9', 'd8994ac0-530a-2527-d727-c564d30d9a41', 2, 1704067201199, 'agent', 'ana', 'belay:images', 'uzbMrscdEWFMdW6ogXAHjI/7Fg9Hye770hgrjwg2ZurN9wFQAuLlt-cseaFvYFbv5o', '\x646174613a696d6167652f706e673b6261736536342c6956424f5277304b47676f414141414e5355684555674141414145414141414243414141414141366670745641414141436b6c45515652346e474e674141414141674142534b2b6b63514141426468305256683051323974625756756441416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434253746e71554141414141456c46546b5375516d4343'),
	('17c03e9e-8da0-ee46-60fb-9dcb7852d4be', 'efab0392-6477-74a1-98fa-b93ac920fbf3', 'b1322c20-c8a9-55f5-12a4-3e64be7df630', 3, 1704067201268, 'agent', '', 'belay:feedback', 'zUWd68znToohPwD3B0X5tF/uzbMrscdEWFMdW6ogXAHjI/26GBqvclYb0Xii119C8NDo', '\x7b22757365724964223a22616e61222c2274656e616e74223a2261636d65222c2273657373696f6e4964223a22686973746f7279222c227475726e4964223a227475726e5f733846374f34487733347139222c2273636f7265223a312c22636f6d6d656e74223a22517569636b2e227d'),
	('3d85e7c0-547b-ddab-1e8d-7a93f2c3d9af', '904538d1-d9ef-abd5-677e-8fc806a99745', 'd8994ac0-530a-2527-d727-c564d30d9a41', 4, 1704067201325, 'agent', 'ana', 'room', 'quote.csv', '\xe4b88ae6b5b72c31323030'),
	('61d43293-62fb-9a7c-f53d-930173874ab7', '92200188-52e8-1dcf-5cb4-84e8cdaafa0c', 'b1322c20-c8a9-55f5-12a4-3e64be7df630', 5, 1704067201510, 'agent', '', 'belay:keys', 'links', '\x69b49cad875e4f5573aa6b1214f63eb851a3871dd2478df419a7680c30eaf505'),
	('805c9c79-2309-e7eb-e5dc-3403b815ca80', 'f613f166-da70-8281-71ec-2c01aa5bd9d0', 'd8994ac0-530a-2527-d727-c564d30d9a41', 6, 1704067202545, 'agent', 'ana', 'belay:followUps', 'ledger.json', '\x5b7b226964223a22666f6c6c6f7775705f306464633339393132376565222c2273657373696f6e4964223a2274696d657273222c227475726e4964223a227475726e5f347230694a686d3355493042227d5d'),
	('4ecbd3c2-902d-43c2-8ca2-292db1451d09', '6728b0bc-fe43-0fdf-a4ac-4cb40034de4c', '43a74e2b-14e0-c336-b430-62e2855187b1', 7, 1704067202662, 'agent/jobs', '', 'belay:credentialUsers', 'cd459debcce74e8a213f00f70745f9b4', '\x22616e6122'),
	('bb1ef65e-3f60-f1c6-9339-88b3ad9459f5', '096ec64a-4f30-21b2-07f8-bebea85bea6b', 'd8994ac0-530a-2527-d727-c564d30d9a41', 8, 1704067202664, 'agent', 'ana', 'belay:credentials', 'wiki', '\x01dbf45e049bf66b29aa5431196adb4d186312b8d2b26ae8c4779f1ec418ad6c5dac3b2e7bb87f07d45578ada42b41'),
	('0888fbbf-5c0c-544c-fb7d-62de45bfad32', '096ec64a-4f30-21b2-07f8-bebea85bea6b', 'd8994ac0-530a-2527-d727-c564d30d9a41', 9, 1704067202895, 'agent', 'ana', 'belay:credentials', '.sign-in/hghbL-ymVc_6Bg3r', '\x010f04190be0cb23b99363e6e1fda5729b4da2d1f4e063ca7e26283508311fc075dbc15a88dd789641918459de3e3075e0c82bcd993e798bde445bdb2c56763341621854f81932564336ad17f14d32370e58ea009cfbf342dce5c968fdb7fe10264aecf21b83a428243779294d81beaf430310b5e9afc8b28be61f03a519e49985699b6e47e4cfaa3a15892539c14d2787cb3c82599bc613a2d607859900bdf3091384778597dbe52d9b172a038bbfdf556e14331b9d8233d754bb3d9c7a0c10a87a972f80d6aab4f4ec1888125c1f271ee2022d7074609c009854da9f7ccf1e6fa60171f6bfb9345060ebc7a3cd41449e26a5cd17cf8d92dca14c1fe935934684f198a591867105aea2446a20d3839c75fcdffdcb32ec9ba02fd8f831048d0e60dcab341c3ad62d2698261ca5aea6897dbac49eedb3bec453588f4eb352f1766040425ee1b93e427dbc9bc6d64991b036cff093e59009096c6dbe4f518fc19b964740117bd4e570e5b7d38fbecc9d96d06c4c40caa6fc68448a9bbe1f2e1918b723b21fb798f4158a69fa3fd42386d012780954ea26ea48a5e2d489fe8fdfc01837a7033a82a87e31454224faae72ff4584ea86b86e33a6136ec3f8fccf30ae1c22c9935f934b614e5e78796f9c2937061e752983d97394b3dd778a21fe5459fb7c118c0ca1d641160ffc37414b605b028e4edbbca042f6738455c68333780db38028092b756172b0ee877667f2afa379e7ba54347d054af0a0bb8dbdc718249be2d97bf5beb627f141eca8385f569971db3a1b6c6b3ee1e56ff6db6cb49205639ec2275ea6fdadda55d1ed9e0110e716b3ee77a2d46fa95dd60cc2462b8df8f0cd35ba781b2818a0d7466a7c6b997f2f6db7064d6531df0bb5b25bfaf9ecb63c0720f4077c87bf2a6f33f48972a74228cb4625177d321b473b81bed356ea9ae42ee36eb6968119bab51a1f04d4719863763310f18f2bb121c086054e8ea59162e2324acaa1551bb25340c3510be1ae32082a8c60219151d3803a'),
	('c4e3a212-27fc-4273-b6e6-38f55c65a68e', '6728b0bc-fe43-0fdf-a4ac-4cb40034de4c', '43a74e2b-14e0-c336-b430-62e2855187b1', 10, 1704067202947, 'agent/jobs', '', 'belay:credentialUsers', 'e02eb0bdea48ccdb350ea2fcb434bd89', '\x22626f22'),
	('f1ce4e7e-a4c2-d142-9232-1780fe8351bf', '89607103-5ba4-0e27-9f4a-d53c2a776f0a', '02e016f3-29d2-5d1f-1853-e8e3fdd125e5', 13, 1704067202999, 'agent', 'bo', 'belay:credentials', 'oauth:crm', '\x01680afe0bdd0c311017ea6321a66d1de80cddae96acfab4772ef564021f28b3347be3e53cd9d1267ca28b0969ea009d176bf9f99d86c971f97c6bef3b097116548c90164ac3739b9a91feefb91a948243e1a6bcba36a09faae869ba8f4440427d248c715085d9f753e5db4e7c552cf8b7387adbed52a23b2e7da24bd34def00b94b992d8bd072809d68813193cefaf3630acebe0f1f80226753e47e7890f76b4fa96e0d3ddb5f9af6505384898431e1b360e44956a4475a636f67bf0913231722af294cf44002b9a1d47eb28e14f556f66148b865ff92a858011dfb61e5586518381a1ce222efc152b9c3ccf28ba1b64c84ae184ace4e2925b8ac05e5077df4eacb2ad2f7058e03d8132d9bd908f348705137624657e574e86a07a4ae4750b2fb11aae0ade8d43efee04500182716ef94'),
	('59c9eba0-233a-1ac2-21c2-87c003e5333c', '4f8a6e13-e455-3265-c9e7-f3ede8edb001', '4a82b158-7c91-951a-fa56-b940b5860763', 14, 1704067204305, 'agent/outbox/jobs', '', 'undelivered', '001704067204271-07b93c71b7261a2e-822b33ad87c148a0-4dd6b926159c7f9b', '\x7b226964223a226d73675f4d6d705a667a6b57335648434a46336c454c325566706a6e222c2264657374696e6174696f6e223a226368616e6e656c3a6465736b222c226174223a313730343036373230343237312c22757365724964223a226465736b3a33222c2274656e616e74223a2261636d65222c2273657373696f6e4964223a226465736b2d313565333333393933353866383963332d30222c22626f6479223a7b22636861744b6579223a223037623933633731623732363161326531356533333339393335386638396333222c2274797065223a2274657874222c2274657874223a22e5a5bde79a84e38082222c227475726e4964223a227475726e5f34725232416f744b796e4a533262636b647936724d50227d2c22617474656d707473223a312c226572726f72223a2254686520626f7420697320626c6f636b65642e222c226761766555704174223a313730343036373230343330327d'),
	('24cd27f4-e687-29ca-ae51-27c689921ebe', 'efab0392-6477-74a1-98fa-b93ac920fbf3', 'b1322c20-c8a9-55f5-12a4-3e64be7df630', 15, 1704067205091, 'agent', '', 'belay:feedback', 'zUWd68znToohPwD3B0X5tF/t4Vh3s6jwvhyHwomu4u81k/UsiQenUE1lwgN2VD9X6_O0', '\x7b22757365724964223a22616e61222c2274656e616e74223a2261636d65222c2273657373696f6e4964223a226b696c6c6564222c227475726e4964223a227475726e5f5a423041645238524b784232222c2273636f7265223a2d317d');
INSERT INTO belay.format (version) VALUES
	(2);
INSERT INTO belay.inbox (session, digest, "position", mark, id, data) OVERRIDING SYSTEM VALUE VALUES
	(1, '5d155a13-ad57-7236-2ba0-d736b09fb891', 1, 'ddb343d9-3832-45f0-a5de-2e76d1d2fb0b', NULL, NULL),
	(1, 'add2a437-13b7-f5b0-0a28-40de263df600', 3, 'f8c858bf-ce09-4a87-bb45-86e87cbd1f50', NULL, NULL),
	(1, '4eb65675-4965-c355-19c9-fa8ebf9eb386', 5, 'bbe19726-b0bb-4c43-9c9e-2c02fc041c6b', NULL, NULL),
	(1, 'b0277195-43e0-14b1-6b01-cc274be87271', 7, 'cbfeed34-7344-4e22-b5ad-01e66b302f1c', NULL, NULL),
	(1, '1bc06d4c-3919-da91-3658-0c003ac97605', 9, '2c63fb6a-3307-4be3-b15e-8806536ecf60', NULL, NULL),
	(1, '6bbf9ee0-bed5-3e65-4a51-7c65944d73ed', 11, 'ba8743de-3533-401d-8102-c2078c02e5ac', NULL, NULL),
	(1, '1932f4c8-ddf3-f479-5b74-856a93498b11', 13, '17807080-aed9-4462-aa4e-31b48dd9bc38', NULL, NULL),
	(1, '489d5b7e-1f45-ed32-89be-a24f06228a48', 14, 'a769e8cc-00a9-4404-9f16-8acb57c479fd', NULL, NULL),
	(1, 'cd5d804a-c9c4-4ee9-1af8-b9d201fc3660', 17, '16edc7be-20af-45fd-94b8-1fa84cb89edb', NULL, NULL),
	(1, '3e84a484-841f-2b64-34e9-57844639222d', 20, 'f181c7ef-c096-41be-a912-38c46837dd72', NULL, NULL),
	(1, 'fa28c5d1-7564-599f-87d3-af16bff9ff83', 19, 'a6e788ac-e5fa-4cf7-af63-1915e8049ea8', NULL, NULL),
	(1, 'ac2ea90f-9a42-4539-6856-8b508a73dcf6', 23, '3fb99294-6541-409e-8df5-f5882956e1b2', NULL, NULL),
	(1, 'cbc37b6f-7b00-925a-cf96-429fb360499b', 25, 'b5cf7b24-2974-4aed-a6a2-b688b891f6b9', NULL, NULL),
	(1, '9a609745-1019-d8f5-db69-90f225ee532d', 27, '3e17a80e-67b3-4d3b-8675-90debc982635', NULL, NULL),
	(2, '5f208141-0cb6-fe2b-d767-4444c7b7f94d', 29, NULL, 'msg_SYtt9HuXlb26xSuYoHBrGpda', '{"id":"msg_SYtt9HuXlb26xSuYoHBrGpda","destination":"webhook:desk.invalid:1f2b411c3c49","at":1704067201618,"userId":"ana","tenant":"acme","sessionId":"history","body":{"type":"handoff","agent":"agent","userId":"ana","event":{"type":"handoff","on":true,"sessionId":"history","turnId":"turn_hF4XIa5zkYFh","seq":40,"at":1704067201618}}}'),
	(1, 'fd9b3c8e-d401-1ec4-37da-739eb1c3abef', 30, 'f40797ec-8666-47eb-9d36-f286990cc438', NULL, NULL),
	(1, 'a799e9cb-e2c4-7924-e545-6e3ceb3f8b2a', 32, 'b963cfbd-ff64-45d3-85f3-dd3bc394bb1b', NULL, NULL),
	(2, '49689fb1-8cd1-196b-cb69-00c11f457c6f', 34, NULL, 'msg_LMkF0HqzprqOT4QVlPwF8Tyq', '{"id":"msg_LMkF0HqzprqOT4QVlPwF8Tyq","destination":"webhook:desk.invalid:1f2b411c3c49","at":1704067201693,"userId":"ana","tenant":"acme","sessionId":"history","body":{"type":"handoff","agent":"agent","userId":"ana","event":{"type":"handoff","on":false,"sessionId":"history","turnId":"turn_LWz9BEDw7ljg","seq":42,"at":1704067201693}}}'),
	(1, '10b7d7be-fd3a-676f-ac84-9eafcd9df6f0', 35, '56decdac-ed57-4b10-809c-210c7ef1778b', NULL, NULL),
	(3, 'd1613558-4667-190c-ad51-547ffb169643', 37, '2c8c13bc-4068-4d41-95b7-a8eb42713123', NULL, NULL),
	(4, 'cf461325-f14e-eb28-b6f6-3e7505d46158', 39, 'f065d8d9-b9d4-4772-9618-6b64657489ed', NULL, NULL),
	(5, '669b8842-155e-447b-417e-9213a7fe779b', 41, '9bd4d8b0-f32d-4365-96a7-796fb9e4082d', NULL, NULL),
	(6, 'ad7536f9-3ee0-6e46-3b19-bf8e53719f55', 44, NULL, NULL, NULL),
	(6, '0c85180e-6cfe-7740-be2d-c01bdbf22d13', 43, NULL, NULL, NULL),
	(7, '640c8df4-0bfb-c643-f5ae-e9d62550b911', 46, '6bd26870-ec72-4eb9-bbef-9804f955b526', NULL, NULL),
	(5, 'ce04ab28-f957-b155-4b9f-db90720716e4', 49, NULL, 'listen:call_Nvnod2HwQTyj_hCDmoRl_XM98L83m_hecTP:5', '{"type":"listen","name":"docked","sessionId":"watch-7iQgwNTho2hS","waitId":"call_Nvnod2HwQTyj_hCDmoRl_XM98L83m_hecTP"}'),
	(7, 'f10ed1f4-ad68-4c01-4899-2485b6db3afe', 50, '08143c65-0450-4444-90d5-97280bd37745', 'followup_0ddc399127ee', '{"type":"timer","at":1704068400000,"input":"Any news?","settings":{"auth":{"roles":[],"tenant":"acme"}},"repeat":{"cron":"20 8 * * *","timeZone":"Asia/Shanghai"},"orderedBy":"turn_4r0iJhm3UI0B","queuedAt":1704067202558}'),
	(7, '92f30ab8-08f5-a73e-2421-58da00ad9e14', 51, '02ab0d67-7858-4f6a-97d5-6c99bdc145ca', 'turn_yIKBi4CRZhtj', '{"type":"timer","at":1704068100000,"input":"Run book.","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"run":{"name":"book","args":{"what":"B2"}}},"queuedAt":1704067202573}'),
	(7, '5769a127-fbfc-f9d3-4294-b2a91f524e19', 52, '4e89c6b8-b6a0-4e0b-ac9c-cbd7bc159bed', 'turn_pvrhIimo6Cb9', '{"type":"timer","at":1735689600000,"input":"Renew?","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}},"queuedAt":1704067202584}'),
	(8, 'f1036735-1dff-80c2-16f0-858bb98886aa', 53, 'ad6fb0c1-ec0e-4ac7-97ff-6141dc27b84a', NULL, NULL),
	(8, '21b9fea6-486a-ec61-ed4a-144a4a25881a', 55, '35dd6fad-cba6-4dd6-a72b-4a20298a5a93', NULL, NULL),
	(9, '071a8d23-317a-1ad9-8283-8a43166ba3a0', 57, NULL, 'msg_hSvCl11jEb3pEt3CF3LWeXzT', '{"id":"msg_hSvCl11jEb3pEt3CF3LWeXzT","destination":"webhook:desk.invalid:1f2b411c3c49","at":1704067202642,"userId":"ana","tenant":"acme","sessionId":"failed","body":{"type":"handoff","agent":"agent","userId":"ana","event":{"type":"handoff","on":true,"sessionId":"failed","turnId":"turn_09khCbn0yBQ7","seq":4,"at":1704067202642}}}'),
	(10, '2b6e2f39-5e42-9cd2-4367-1ec5ca3c1580', 58, '51eac9c6-e53e-47d0-9ff2-52849c343d6b', NULL, NULL),
	(11, '2567a2ba-f4e5-16d0-84f4-74acae735d20', 60, '2bfe31e6-9824-4d1f-bfc6-cd9f1377cf76', NULL, NULL),
	(11, '0995b3e7-b0a3-075b-6766-d0a44b1850ac', 62, '7219c4fb-fe61-4426-96c2-e19acabe18ec', NULL, NULL),
	(12, 'c2c0b07b-aed1-a9ca-3cf9-f33197a2d0f0', 64, 'c8a955ab-97d9-4ab3-8148-32f896984e91', NULL, NULL),
	(13, '5cb4adb9-aba4-e80a-922e-044b6adfd7cb', 65, NULL, NULL, NULL),
	(12, '2c78151f-5a1a-2b2d-89ee-ebc33d2658b6', 69, '2bde64f4-193f-4e82-87fa-75cd38f2507f', NULL, NULL),
	(15, 'd0ae04c8-628e-f3ad-5062-4b21692bd0e8', 72, 'dfcd09f6-a28c-433a-b1d8-cbd3109add53', NULL, NULL),
	(17, '535cb4ef-264b-7654-16b4-c38f6817a596', 76, '395d8866-f829-44c6-9692-e2b4285cdfa1', NULL, NULL),
	(18, 'f97d662a-3cf9-9998-1552-a1ddfae8233c', 77, NULL, NULL, NULL),
	(20, 'f9848ae9-b22c-d817-01ec-69115e365aeb', 82, '30310b40-0661-4a62-af26-e8955ed88c1b', NULL, NULL),
	(21, '2bbca77a-2951-d55a-41e5-9e384546c03d', 83, NULL, NULL, NULL),
	(22, 'dc66013d-f44a-766c-51d7-7af8e0d1a6dd', 86, NULL, 'msg_ZSOVhPRNeOwvDOi89qFIZIPe', '{"id":"msg_ZSOVhPRNeOwvDOi89qFIZIPe","destination":"channel:desk","at":1704067204354,"userId":"desk:4","tenant":"acme","sessionId":"desk-08039fbbd3d6d1d2-0","body":{"chatKey":"be58738f3d574c2b08039fbbd3d6d1d2","type":"text","text":"好的。","turnId":"turn_7ZGetJJcC17epGYuBuNTyj"}}'),
	(23, '31ffd1a3-9b0d-9231-d1f1-098ccba131bf', 87, 'e7e47e41-32f7-4984-946e-a5bd7761e252', NULL, NULL),
	(24, '4ad90633-f7f7-76fd-9ffc-0f37ff1bab08', 88, NULL, NULL, NULL),
	(23, 'b903a55a-ae5b-0d06-0a08-a68d261c3976', 92, '249d306a-0734-429c-a12c-fb4b47a213a7', NULL, NULL),
	(20, 'b05e942a-10c9-0581-9d1a-85e5847ec424', 95, '878d1b17-9142-47a9-b625-29153551697a', 'message:5ade1632bb65785d8b98f2805c1327a9', '{"type":"message","at":1704067204491,"owner":{"userId":"desk:4","personId":"4"},"message":{"id":"unread","chat":{"id":"4","isGroup":false},"sender":{"id":"4"}},"text":"!book {\"what\":\"B3\"}"}'),
	(26, '9372e196-5bd7-0a65-cb60-adc64d55c083', 96, '5001ca48-0afb-4172-833d-8d3fc14fedaa', NULL, NULL),
	(27, 'ce68a607-db42-4e4a-886a-fa9854c201a1', 99, NULL, NULL, NULL),
	(27, 'a1909a60-d799-8b03-5007-10a10f5593d2', 98, NULL, NULL, NULL),
	(26, '640ce200-5fd7-6631-17ae-24de9bedaaae', 101, '130e7965-7871-4fe1-9479-0473612a6616', NULL, NULL),
	(26, 'b10101b2-26ba-4310-7ed4-e60af7feb749', 104, NULL, 'listen:call_jdXIYs5yu8NI_tpsipYPShyiBBND7JbQBQc:5', '{"type":"listen","name":"cleared","sessionId":"watch-jHW7xiWHQZm2","waitId":"call_jdXIYs5yu8NI_tpsipYPShyiBBND7JbQBQc"}'),
	(26, '17e74e64-d709-a4db-2998-c00cd955f696', 105, '7732cf90-0a56-493e-a9bc-63f939e3691b', 'title:llReqWxoNuyf', '{"type":"title","title":"Cut short"}'),
	(26, '29e062d7-0e1b-26bf-0305-0631e440290f', 106, '0c8708f5-bb28-4f56-a8e9-0623022783c0', 'feedback:lnwpTkCLiseo', '{"type":"feedback","turnId":"turn_ZB0AdR8RKxB2","feedback":{"score":-1}}'),
	(26, 'f2678846-5038-1193-b2a8-7a8398e5c018', 107, '11cf30d1-bf92-4ce6-8ae8-4537a42d7b4e', 'signal:65LFZFJU5Xmh', '{"type":"signal","name":"sailed","value":"early","queuedAt":1704067205096}'),
	(26, '180efd91-8177-b392-4d5b-08f08471d2d0', 108, 'a77c3462-b46a-4396-8fca-eeba994708d5', 'turn_olkqg18CrD0H', '{"type":"say","text":"We are on it."}'),
	(26, 'c6669f1d-40a1-0ef0-2bf1-4f3edb09710c', 109, 'c2edae9a-9a5c-4888-9d4d-66baede93f7c', 'handoff:903qJmZoBAmy', '{"type":"handoff","on":true}'),
	(26, '0d7bc9bd-6cef-fa4a-24bd-1aa858c05442', 110, '6d7f92c9-771c-4005-ba26-7cc40dcdc769', 'turn_20LS6YSbSl7W', '{"type":"turn","input":"Withdrawn.","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}},"queuedAt":1704067205118}'),
	(26, '9b05e573-c6f4-0bc5-fa25-7dd9240f5331', 111, 'adaaef9f-0a56-4ead-b56b-3675f09ff1a1', 'withdraw:4i8gRtPFOa2F', '{"type":"withdraw","itemId":"turn_20LS6YSbSl7W"}'),
	(27, '159f8d6c-301f-ecc0-0276-760955050ae6', 112, 'c0f7c29c-ee14-473c-b1a3-2b00565efc90', NULL, NULL),
	(26, 'e87a9d82-83be-4e57-5c99-6e3d394ac887', 114, NULL, 'unlisten:call_jdXIYs5yu8NI_tpsipYPShyiBBND7JbQBQc:5', '{"type":"unlisten","listenId":"listen:call_jdXIYs5yu8NI_tpsipYPShyiBBND7JbQBQc:5"}'),
	(26, 'f40cdcb8-b9b4-9860-be7f-baa53fd55500', 115, NULL, 'report:turn_7gTuutU1y2HH:0', '{"type":"report","task":{"id":"turn_7gTuutU1y2HH","sessionId":"watch-jHW7xiWHQZm2","label":"watch","status":"completed"},"text":"by customs","learned":{"doubts":[],"remembered":[]},"usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"pending":[]}');
INSERT INTO belay.model_calls (agent, at, id, user_id, tenant, session_id, model, input_tokens, output_tokens, cached_tokens, reasoning_tokens, cache_write_tokens, cost_usd) VALUES
	('agent', 1704067201209, '05uJ41Nj1Cho', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067201303, '99WteIU7QtMg', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067201330, '4RMET1RJLB5c', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067201357, '5GBYVPHqvvMA', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067201366, 'KMm6k5Y0siDE', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067201448, 'K36f0CDc98aX', 'ana', 'acme', 'history', 'sample', 1567, 2, 0, 0, 0, 1.577),
	('agent', 1704067201548, 'V4APa6Ovbxpw', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067201588, 'GsNESFMFtxar', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067201747, 'vFdoe5Ho6xt3', 'ana', 'acme', '', 'sample:meanings', 1, 0, 0, 0, 0, NULL),
	('agent', 1704067201763, 'jN8hV2c8mi6J', 'ana', 'acme', '', 'sample:meanings', 19, 0, 0, 0, 0, NULL),
	('agent', 1704067201798, 'Pm7cmXgKMz9q', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067202415, 'Om0ZP109lnUD', 'ana', 'acme', 'background', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067202437, 'BlvS727VfMQt', 'ana', 'acme', 'background', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067202472, '6H1fb9uAUnOk', 'ana', 'acme', 'timers', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067202555, 'I3d0gqYAPOx5', 'ana', 'acme', 'timers', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067202619, 'pNG6ioBHXIb0', 'ana', 'acme', 'failed', 'sample', 0, 0, 0, 0, 0, NULL),
	('agent', 1704067203224, '6dPaVU5isd63', 'bo', 'acme', 'desk-407cea68ab50ce25-0', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067204267, 'XDsLPBVbY0Kj', 'desk:3', 'acme', 'desk-15e33399358f89c3-0', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067204346, 'CxqI6c50jlwE', 'desk:4', 'acme', 'desk-08039fbbd3d6d1d2-0', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067204446, 'eFxVQ7KAYVgN', 'desk:5', 'acme', 'desk-9963a3a0b656b0d4-0', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067204528, 'IRM5NHR9SE86', 'ana', 'acme', 'killed', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067204554, 'RI5RQUZJSXyo', 'ana', 'acme', 'killed', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067204610, 'qoh7u5Nr360W', 'ana', 'acme', 'killed', 'sample', 10, 2, 0, 0, 0, 0.02);
INSERT INTO belay.passages (collection, id, document, "position", length, hash, terms, data) VALUES
	(1, 1, 1, 0, 17, '2870ab136532ddec8df0', '''1x40'' ''1x_d259aa8ef98a8b91d'' ''1x_sattach'' ''1x_sheagmihgla'' ''1x_stxt'' ''1x_s单'' ''1x_s货'' ''1x_s货单'' ''1xattach'' ''1xattachment'' ''1xbox'' ''1xboxes'' ''1xfull'' ''1xheagmihgla'' ''1xid'' ''1xis'' ''1xname'' ''1xof'' ''1xpath'' ''1xtea'' ''1xthe'' ''1xtxt'' ''1xupload'' ''1xuploads'' ''1xvessel'' ''1x单'' ''1x货'' ''1x货单''', '{"text":"The vessel is full.\n<attachment id=\"heagmihgla\" name=\"货单.txt\" path=\"uploads/heagmihgla/货单.txt\">\n40 boxes of tea\n</attachment>","meta":{"seq":1,"index":0,"at":1704067201177,"turnId":"turn_s8F7O4Hw34q9","role":"user"}}'),
	(1, 2, 1, 1, 1, '092cd95e8a64d58d136c', '''1x_d259aa8ef98a8b91d'' ''1x好'' ''1x好的'' ''1x的''', '{"text":"好的。","meta":{"seq":3,"index":0,"at":1704067201210,"turnId":"turn_s8F7O4Hw34q9","role":"assistant"}}'),
	(1, 3, 1, 2, 1, '0aab51e512e14d342a87', '''1x_d259aa8ef98a8b91d'' ''1xquot'' ''1xquote''', '{"text":"!quote {}","meta":{"seq":6,"index":0,"at":1704067201297,"turnId":"turn_N05N624abXwp","role":"user"}}'),
	(1, 4, 1, 3, 1, '405fdb731568b4adddf8', '''1x_d259aa8ef98a8b91d'' ''1xquot'' ''1xquoted''', '{"text":"Quoted.","meta":{"seq":8,"index":0,"at":1704067201326,"turnId":"turn_N05N624abXwp","role":"tool","name":"quote","tool":"quote"}}'),
	(1, 5, 1, 4, 2, '2406089d7e9323819280', '''1x_d259aa8ef98a8b91d'' ''1xquot'' ''1xquoted'' ''1xresult''', '{"text":"Result: Quoted.","meta":{"seq":9,"index":0,"at":1704067201330,"turnId":"turn_N05N624abXwp","role":"assistant"}}'),
	(1, 6, 1, 5, 2, '805ab0662a63b18669f5', '''1x_d259aa8ef98a8b91d'' ''1xb1'' ''1xbook'' ''1xwhat''', '{"text":"!book {\"what\":\"B1\"}","meta":{"seq":10,"index":0,"at":1704067201351,"turnId":"turn_GOPjtqsxGpHs","role":"user"}}'),
	(1, 7, 1, 6, 1, '5b950e77941d01cdf246', '''1x_d259aa8ef98a8b91d'' ''1xb1''', '{"text":"B1","meta":{"seq":11,"index":1,"at":1704067201358,"turnId":"turn_GOPjtqsxGpHs","role":"assistant","tool":"book"}}'),
	(1, 8, 1, 7, 2, '2900ebe16eb99a7e078c', '''1x_d259aa8ef98a8b91d'' ''1xb1'' ''1xbook''', '{"text":"book B1","meta":{"seq":13,"index":0,"at":1704067201364,"turnId":"turn_GOPjtqsxGpHs","role":"tool","name":"book","tool":"book"}}'),
	(1, 9, 1, 8, 3, 'e5d9e36dfb4aebcd5180', '''1x_d259aa8ef98a8b91d'' ''1xb1'' ''1xbook'' ''1xresult''', '{"text":"Result: book B1","meta":{"seq":14,"index":0,"at":1704067201366,"turnId":"turn_GOPjtqsxGpHs","role":"assistant"}}'),
	(1, 10, 1, 9, 1, '5004d039011ea83d5cd0', '''1x_d259aa8ef98a8b91d'' ''1xstall''', '{"text":"!stall","meta":{"seq":16,"index":0,"at":1704067201416,"turnId":"turn_py3wpRlvZ6gT","role":"user"}}'),
	(1, 11, 1, 10, 1, 'fad6abdc170bfd83b984', '''1x_d259aa8ef98a8b91d'' ''1xa'' ''1xhalf''', '{"text":"Half a","meta":{"seq":20,"index":0,"at":1704067201452,"turnId":"turn_py3wpRlvZ6gT","role":"assistant"}}'),
	(1, 12, 1, 11, 2, '2ca1271673aa64d73842', '''1x_d259aa8ef98a8b91d'' ''1xrun'' ''1xtrack''', '{"text":"Run track.","meta":{"seq":21,"index":0,"at":1704067201477,"turnId":"turn_F2RiS9oQDgQp","role":"user"}}'),
	(1, 13, 1, 12, 1, 'c9c2be9fdb0b42d17fb5', '''1x_d259aa8ef98a8b91d'' ''1xt0''', '{"text":"T0","meta":{"seq":22,"index":1,"at":1704067201482,"turnId":"turn_F2RiS9oQDgQp","role":"assistant","tool":"track"}}'),
	(1, 14, 1, 13, 2, '4632c511ba61ce354c63', '''1x_d259aa8ef98a8b91d'' ''1xon'' ''1xt0'' ''1xtime''', '{"text":"T0 on time","meta":{"seq":30,"index":0,"at":1704067201526,"turnId":"turn_F2RiS9oQDgQp","role":"tool","name":"track","tool":"track"}}'),
	(1, 15, 1, 14, 2, '6058609faf9f209d118f', '''1x_d259aa8ef98a8b91d'' ''1xr0'' ''1xrefund'' ''1xwhat''', '{"text":"!refund {\"what\":\"R0\"}","meta":{"seq":32,"index":0,"at":1704067201545,"turnId":"turn_hF4XIa5zkYFh","role":"user"}}'),
	(1, 16, 1, 15, 1, '4439e44862b85cc6d4c7', '''1x_d259aa8ef98a8b91d'' ''1xr0''', '{"text":"R0","meta":{"seq":33,"index":1,"at":1704067201548,"turnId":"turn_hF4XIa5zkYFh","role":"assistant","tool":"refund"}}'),
	(1, 17, 1, 16, 6, '5d9e51d4efa8452230ce', '''1x_d259aa8ef98a8b91d'' ''1x_sr1'' ''1x_sthe'' ''1xapprov'' ''1xapprover'' ''1xargument'' ''1xarguments'' ''1xchang'' ''1xchanged'' ''1xr1'' ''1xrefund'' ''1xthe'' ''1xto'' ''1xwhat''', '{"text":"[The approver changed the arguments to {\"what\":\"R1\"}]\nrefund R1","meta":{"seq":38,"index":0,"at":1704067201586,"turnId":"turn_hF4XIa5zkYFh","role":"tool","name":"refund","tool":"refund"}}'),
	(1, 18, 1, 17, 7, '2fb712b2b96a0610de21', '''1x_d259aa8ef98a8b91d'' ''1x_sr1'' ''1x_sthe'' ''1xapprov'' ''1xapprover'' ''1xargument'' ''1xarguments'' ''1xchang'' ''1xchanged'' ''1xr1'' ''1xrefund'' ''1xresult'' ''1xthe'' ''1xto'' ''1xwhat''', '{"text":"Result: [The approver changed the arguments to {\"what\":\"R1\"}]\nrefund R1","meta":{"seq":39,"index":0,"at":1704067201588,"turnId":"turn_hF4XIa5zkYFh","role":"assistant"}}'),
	(1, 19, 1, 18, 2, '8d7ae6706442c8fe2466', '''1x_d259aa8ef98a8b91d'' ''1xa'' ''1xhere'' ''1xperson''', '{"text":"A person here.","meta":{"seq":41,"index":0,"at":1704067201640,"turnId":"turn_LWz9BEDw7ljg","role":"assistant"}}');
INSERT INTO belay.sessions (id, key, owner, head, arrivals, crashes, indexed_to, lease, lease_until, wake_at, created_at, updated_at, state, pending, agent, user_id, session_id, parent, title, tenant, awaits_role, failed, handed_off, log_bytes, inbox_bytes) OVERRIDING SYSTEM VALUE VALUES
	(1, 'e7ab8212-3b63-06a8-55e5-9634676b9e5f', 'd8994ac0-530a-2527-d727-c564d30d9a41', 50, 17, 0, 0, NULL, NULL, NULL, 1704067201157, 1704067202213, 'suspended', 1, 'agent', 'ana', 'history', NULL, 'Tea', 'acme', 0, 0, 0, 17056, 0),
	(4, 'd39c4758-b56c-93e4-4878-1e5059bb4b88', 'd8994ac0-530a-2527-d727-c564d30d9a41', 9, 1, 0, 0, NULL, NULL, NULL, 1704067202301, 1704067202377, 'running', 0, 'agent', 'ana', 'waiting', NULL, 'Run track.', 'acme', 0, 0, 0, 2267, 0),
	(6, '24faa889-c1e8-9861-e96f-1fb35669f9c3', 'd8994ac0-530a-2527-d727-c564d30d9a41', 6, 2, 0, 0, NULL, NULL, NULL, 1704067202426, 1704067202495, 'running', 0, 'agent', 'ana', 'watch-7iQgwNTho2hS', 'background', '', 'acme', 0, 0, 0, 1212, 0),
	(5, 'a28b4842-3ffa-c593-bab3-023f056b9a61', 'd8994ac0-530a-2527-d727-c564d30d9a41', 5, 2, 0, 0, NULL, NULL, NULL, 1704067202400, 1704067202449, 'idle', 0, 'agent', 'ana', 'background', NULL, '!watch {"what":"docked"}', 'acme', 0, 0, 0, 4670, 118),
	(8, '6a92b8b3-a64f-0f6f-2de2-27cfc107f545', 'd8994ac0-530a-2527-d727-c564d30d9a41', 4, 2, 0, 0, NULL, NULL, NULL, 1704067202596, 1704067202649, 'idle', 0, 'agent', 'ana', 'failed', NULL, '!fail', 'acme', 0, 1, 1, 3518, 0),
	(2, 'c3e52e96-6e9f-9f9c-ff1d-9418664f05a3', '9fdc59cb-ba54-c50b-6646-0b76fbb311c4', 0, 2, 0, 0, NULL, NULL, 1704067208773, 1704067201624, 1704067201624, 'idle', 0, 'agent/outbox/jobs', 'webhook:desk.invalid:1f2b411c3c49', '["ana","history"]', NULL, '', NULL, 0, 0, 0, 0, 665),
	(3, 'a9580f82-c6aa-3af8-c89e-89fdfcecad38', 'd8994ac0-530a-2527-d727-c564d30d9a41', 7, 1, 0, 0, NULL, NULL, 1704067802300, 1704067202231, 1704067202280, 'running', 0, 'agent', 'ana', 'sleeping', NULL, 'Run hold.', 'acme', 0, 0, 0, 1483, 0),
	(7, '4e8a252e-5272-8b7d-c97e-591d453dd836', 'd8994ac0-530a-2527-d727-c564d30d9a41', 6, 4, 0, 0, NULL, NULL, 1704068100025, 1704067202454, 1704067202570, 'idle', 0, 'agent', 'ana', 'timers', NULL, '!follow_up {"input":"Any news?","cron":"20 8 * * *"}', 'acme', 0, 0, 0, 4663, 531),
	(10, '287f3319-10d8-1ac5-a318-24064845c191', 'd8994ac0-530a-2527-d727-c564d30d9a41', 3, 1, 0, 0, NULL, NULL, 1704070802917, 1704067202666, 1704067202898, 'suspended', 1, 'agent', 'ana', 'sign-in', NULL, 'Run leads.', 'acme', 0, 0, 0, 1602, 0),
	(11, '9cff6660-5bdc-c11f-b6a2-2fb4897edf42', '02e016f3-29d2-5d1f-1853-e8e3fdd125e5', 6, 2, 0, 0, NULL, NULL, NULL, 1704067202904, 1704067203065, 'idle', 0, 'agent', 'bo', 'sign-in', NULL, 'Run leads.', 'acme', 0, 0, 0, 2636, 0),
	(9, 'a8e46ee0-a589-39a8-4358-ca0f6d5cd68e', '9fdc59cb-ba54-c50b-6646-0b76fbb311c4', 0, 1, 0, 0, NULL, NULL, 1704067205741, 1704067202650, 1704067202650, 'idle', 0, 'agent/outbox/jobs', 'webhook:desk.invalid:1f2b411c3c49', '["ana","failed"]', NULL, '', NULL, 0, 0, 0, 0, 329),
	(26, 'c9db22dc-3df3-59f0-2eab-df715b3e2a61', 'd8994ac0-530a-2527-d727-c564d30d9a41', 12, 12, 0, 0, '881c2a25-520e-4e01-b599-7731401a21de', 1704067504597, 1704067204630, 1704067204495, 1704067204975, 'running', 0, 'agent', 'ana', 'killed', NULL, '!watch {"what":"cleared"}', 'acme', 0, 0, 0, 7033, 887),
	(27, '4f9d6620-768d-bd01-bff8-0cc4bd580b43', 'd8994ac0-530a-2527-d727-c564d30d9a41', 9, 3, 0, 0, NULL, NULL, NULL, 1704067204539, 1704067205268, 'idle', 0, 'agent', 'ana', 'watch-jHW7xiWHQZm2', 'killed', '', 'acme', 0, 0, 0, 1890, 0),
	(12, 'c01301d0-cecd-eb9a-7b1e-14d63b7c197b', '0a46269c-22f6-489b-0b6b-9402c25387b3', 0, 2, 0, 0, NULL, NULL, NULL, 1704067203169, 1704067203169, 'idle', 0, 'agent/chats/jobs', 'desk', '3d099d0f13df9d0b407cea68ab50ce25', NULL, '', NULL, 0, 0, 0, 0, 0),
	(13, '59c16fa0-6b28-5991-6dba-8c8857660c09', '02e016f3-29d2-5d1f-1853-e8e3fdd125e5', 4, 1, 0, 0, NULL, NULL, NULL, 1704067203194, 1704067203240, 'suspended', 1, 'agent', 'bo', 'desk-407cea68ab50ce25-0', NULL, '!refund {"what":"R2"}', 'acme', 1, 0, 0, 4362, 0),
	(15, 'ac854920-f573-149b-4242-b8af307c1ec8', '0a46269c-22f6-489b-0b6b-9402c25387b3', 0, 1, 0, 0, NULL, NULL, NULL, 1704067204179, 1704067204179, 'idle', 0, 'agent/chats/jobs', 'desk', '00a9e4255a5b630635e918f2537f9ba4', NULL, '', NULL, 0, 0, 0, 0, 0),
	(17, 'db28aae2-4ce2-589d-aab4-e83a2efbbd7d', '0a46269c-22f6-489b-0b6b-9402c25387b3', 0, 1, 0, 0, NULL, NULL, NULL, 1704067204231, 1704067204231, 'idle', 0, 'agent/chats/jobs', 'desk', '07b93c71b7261a2e15e33399358f89c3', NULL, '', NULL, 0, 0, 0, 0, 0),
	(23, 'dcc6f844-924f-3237-d0d7-4bd1595b714e', '0a46269c-22f6-489b-0b6b-9402c25387b3', 0, 2, 0, 0, NULL, NULL, NULL, 1704067204403, 1704067204403, 'idle', 0, 'agent/chats/jobs', 'desk', 'b742d997cfe5003d9963a3a0b656b0d4', NULL, '', NULL, 0, 0, 0, 0, 0),
	(18, '787fda7f-d1fb-7a20-3ba7-25190ff8313d', '01b84e9d-d7ef-736b-3c46-250c68b09bed', 3, 1, 0, 0, NULL, NULL, NULL, 1704067204252, 1704067204273, 'idle', 0, 'agent', 'desk:3', 'desk-15e33399358f89c3-0', NULL, 'Hello.', 'acme', 0, 0, 0, 3970, 0),
	(20, '9b0af136-71c5-6676-155d-7cc370a20d1e', '0a46269c-22f6-489b-0b6b-9402c25387b3', 0, 2, 0, 0, 'a54f5117-92e7-4f55-880b-0d215d63af85', 1704067504501, NULL, 1704067204316, 1704067204316, 'idle', 0, 'agent/chats/jobs', 'desk', 'be58738f3d574c2b08039fbbd3d6d1d2', NULL, '', NULL, 0, 0, 0, 0, 193),
	(21, '8be27eef-eeb3-e775-a51e-285cac559aa3', '84ff4618-0aba-832e-4876-85ec51accba9', 3, 1, 0, 0, NULL, NULL, NULL, 1704067204334, 1704067204355, 'idle', 0, 'agent', 'desk:4', 'desk-08039fbbd3d6d1d2-0', NULL, 'Hello.', 'acme', 0, 0, 0, 3970, 0),
	(24, 'a9103073-00d6-b462-d972-147849962b53', '06dec53e-7eed-45b9-51e6-0d043c84ee32', 4, 1, 0, 0, NULL, NULL, NULL, 1704067204425, 1704067204457, 'suspended', 1, 'agent', 'desk:5', 'desk-9963a3a0b656b0d4-0', NULL, '!pay {"what":"P1"}', 'acme', 0, 0, 0, 4324, 0),
	(22, 'e347ca73-baf8-e15c-6cc4-eff17e119707', 'd0cabc51-2f00-69e5-5203-ae4bb54a89ba', 0, 1, 0, 0, NULL, NULL, 1704067205944, 1704067204356, 1704067204356, 'idle', 0, 'agent/outbox/jobs', 'channel:desk', '["desk:4","be58738f3d574c2b08039fbbd3d6d1d2"]', NULL, '', NULL, 0, 0, 0, 0, 283);
INSERT INTO belay.tenant_days (key, slot, agent, tenant, day, model, calls, input_tokens, output_tokens, cached_tokens, reasoning_tokens, cache_write_tokens, cost_usd) VALUES
	('\x0fbdd5bbb0c36900859006f2109dcff2b22f8897fef479775505681864ecbbcd', 13, 'agent', 'acme', 19723, 'sample:meanings', 2, 20, 0, 0, 0, 0, NULL),
	('\x49e7188528b4fdc39b1174374e4ba01dae94203c0da50a68d5a1206a5c1143ba', 15, 'agent', 'acme', 19723, 'sample', 9, 1637, 16, 0, 0, 0, 1.717),
	('\x49e7188528b4fdc39b1174374e4ba01dae94203c0da50a68d5a1206a5c1143ba', 3, 'agent', 'acme', 19723, 'sample', 1, 10, 2, 0, 0, 0, 0.02),
	('\x49e7188528b4fdc39b1174374e4ba01dae94203c0da50a68d5a1206a5c1143ba', 13, 'agent', 'acme', 19723, 'sample', 6, 60, 12, 0, 0, 0, 0.12000000000000001),
	('\x49e7188528b4fdc39b1174374e4ba01dae94203c0da50a68d5a1206a5c1143ba', 2, 'agent', 'acme', 19723, 'sample', 4, 40, 8, 0, 0, 0, 0.08),
	('\x49e7188528b4fdc39b1174374e4ba01dae94203c0da50a68d5a1206a5c1143ba', 10, 'agent', 'acme', 19723, 'sample', 1, 10, 2, 0, 0, 0, 0.02);
INSERT INTO belay.user_bytes (owner, slot, queued, stored) VALUES
	('02e016f3-29d2-5d1f-1853-e8e3fdd125e5', 13, 0, 1824),
	('b1322c20-c8a9-55f5-12a4-3e64be7df630', 13, 0, 112),
	('02e016f3-29d2-5d1f-1853-e8e3fdd125e5', 2, 0, 4362),
	('01b84e9d-d7ef-736b-3c46-250c68b09bed', 2, 0, 3970),
	('4a82b158-7c91-951a-fa56-b940b5860763', 2, 0, 351),
	('0a46269c-22f6-489b-0b6b-9402c25387b3', 2, 391, 0),
	('84ff4618-0aba-832e-4876-85ec51accba9', 2, 0, 3970),
	('d0cabc51-2f00-69e5-5203-ae4bb54a89ba', 2, 651, 0),
	('0a46269c-22f6-489b-0b6b-9402c25387b3', 13, -182, 0),
	('b1322c20-c8a9-55f5-12a4-3e64be7df630', 15, 0, 32),
	('d8994ac0-530a-2527-d727-c564d30d9a41', 2, 555, 662),
	('d8994ac0-530a-2527-d727-c564d30d9a41', 14, 237, 848),
	('d8994ac0-530a-2527-d727-c564d30d9a41', 15, -320, 23066),
	('d8994ac0-530a-2527-d727-c564d30d9a41', 13, 578, 22129),
	('9fdc59cb-ba54-c50b-6646-0b76fbb311c4', 13, 661, 0),
	('43a74e2b-14e0-c336-b430-62e2855187b1', 13, 0, 5),
	('9fdc59cb-ba54-c50b-6646-0b76fbb311c4', 15, 333, 0),
	('43a74e2b-14e0-c336-b430-62e2855187b1', 14, 0, 4),
	('02e016f3-29d2-5d1f-1853-e8e3fdd125e5', 14, 0, 1117),
	('d0cabc51-2f00-69e5-5203-ae4bb54a89ba', 14, -382, 0),
	('0a46269c-22f6-489b-0b6b-9402c25387b3', 14, -172, 0),
	('06dec53e-7eed-45b9-51e6-0d043c84ee32', 3, 0, 4324),
	('0a46269c-22f6-489b-0b6b-9402c25387b3', 3, 300, 0),
	('d0cabc51-2f00-69e5-5203-ae4bb54a89ba', 3, 14, 0),
	('0a46269c-22f6-489b-0b6b-9402c25387b3', 10, -144, 0),
	('d8994ac0-530a-2527-d727-c564d30d9a41', 10, -282, 1010),
	('b1322c20-c8a9-55f5-12a4-3e64be7df630', 5, 0, 93),
	('d8994ac0-530a-2527-d727-c564d30d9a41', 8, 182, 0),
	('d8994ac0-530a-2527-d727-c564d30d9a41', 5, 230, 0),
	('d8994ac0-530a-2527-d727-c564d30d9a41', 9, 356, 687);
INSERT INTO belay.user_days (key, slot, agent, user_id, day, tenant, model, calls, input_tokens, output_tokens, cached_tokens, reasoning_tokens, cache_write_tokens, cost_usd) VALUES
	('\x9e9899dd74144d2a05cdfd9a302403b4d8005a94ffa2704c454dcd9a7ccde0b1', 13, 'agent', 'ana', 19723, 'acme', 'sample:meanings', 2, 20, 0, 0, 0, 0, NULL),
	('\xd4e3b4e601e7e72e034084eb56ac4b023f0487256d504a60b5fee317711e724a', 15, 'agent', 'ana', 19723, 'acme', 'sample', 9, 1637, 16, 0, 0, 0, 1.717),
	('\x9ce1ac1667ba147efdc27a5645198ffa43b9ffc8a166eef4df562ca45a745979', 2, 'agent', 'bo', 19723, 'acme', 'sample', 1, 10, 2, 0, 0, 0, 0.02),
	('\x9b4ea0e953a28ec08e91800e9e3b49f35b74be4b50826e82dcd8e5ac5f8d9fdd', 2, 'agent', 'desk:3', 19723, 'acme', 'sample', 1, 10, 2, 0, 0, 0, 0.02),
	('\x1a1d3c8340c9b46d79d9d10fab95f4bee06267c4be15d8d5daeea3318779b06c', 2, 'agent', 'desk:4', 19723, 'acme', 'sample', 1, 10, 2, 0, 0, 0, 0.02),
	('\x071c855f40eba3dccb73969fede731c2f689a325a16591cfb26a8b554c1200bb', 3, 'agent', 'desk:5', 19723, 'acme', 'sample', 1, 10, 2, 0, 0, 0, 0.02),
	('\xd4e3b4e601e7e72e034084eb56ac4b023f0487256d504a60b5fee317711e724a', 13, 'agent', 'ana', 19723, 'acme', 'sample', 6, 60, 12, 0, 0, 0, 0.12000000000000001),
	('\xd4e3b4e601e7e72e034084eb56ac4b023f0487256d504a60b5fee317711e724a', 2, 'agent', 'ana', 19723, 'acme', 'sample', 1, 10, 2, 0, 0, 0, 0.02),
	('\xd4e3b4e601e7e72e034084eb56ac4b023f0487256d504a60b5fee317711e724a', 10, 'agent', 'ana', 19723, 'acme', 'sample', 1, 10, 2, 0, 0, 0, 0.02);
INSERT INTO belay.vectors (collection, id, hash, model, signs, data) VALUES
	(1, 1, '2870ab136532ddec8df0', 'meanings', '\x05000000', '\x7fe07f'),
	(1, 2, '092cd95e8a64d58d136c', 'meanings', '\x04000000', '\xe0e07f'),
	(1, 3, '0aab51e512e14d342a87', 'meanings', '\x04000000', '\xe0e07f'),
	(1, 4, '405fdb731568b4adddf8', 'meanings', '\x04000000', '\xe0e07f'),
	(1, 5, '2406089d7e9323819280', 'meanings', '\x04000000', '\xe0e07f'),
	(1, 6, '805ab0662a63b18669f5', 'meanings', '\x04000000', '\xe0e07f'),
	(1, 7, '5b950e77941d01cdf246', 'meanings', '\x04000000', '\xe0e07f'),
	(1, 8, '2900ebe16eb99a7e078c', 'meanings', '\x04000000', '\xe0e07f'),
	(1, 9, 'e5d9e36dfb4aebcd5180', 'meanings', '\x04000000', '\xe0e07f'),
	(1, 10, '5004d039011ea83d5cd0', 'meanings', '\x04000000', '\xe0e07f'),
	(1, 11, 'fad6abdc170bfd83b984', 'meanings', '\x04000000', '\xe0e07f'),
	(1, 12, '2ca1271673aa64d73842', 'meanings', '\x04000000', '\xe0e07f'),
	(1, 13, 'c9c2be9fdb0b42d17fb5', 'meanings', '\x04000000', '\xe0e07f'),
	(1, 14, '4632c511ba61ce354c63', 'meanings', '\x04000000', '\xe0e07f'),
	(1, 15, '6058609faf9f209d118f', 'meanings', '\x04000000', '\xe0e07f'),
	(1, 16, '4439e44862b85cc6d4c7', 'meanings', '\x04000000', '\xe0e07f'),
	(1, 17, '5d9e51d4efa8452230ce', 'meanings', '\x04000000', '\xe0e07f'),
	(1, 18, '2fb712b2b96a0610de21', 'meanings', '\x04000000', '\xe0e07f'),
	(1, 19, '8d7ae6706442c8fe2466', 'meanings', '\x04000000', '\xe0e07f');
INSERT INTO belay_queue._private_jobs (id, job_queue_id, task_id, payload, priority, run_at, attempts, max_attempts, last_error, created_at, updated_at, key, locked_at, locked_by, revision, flags) OVERRIDING SYSTEM VALUE VALUES
	(65, NULL, 13, '["agent/outbox/jobs", "webhook:desk.invalid:1f2b411c3c49", "[\"ana\",\"failed\"]"]', 0, '2024-01-01 00:00:05.741+00', 0, 25, NULL, '2026-12-31 05:59:23.796946+00', '2026-12-31 05:59:23.796946+00', '9', NULL, NULL, 0, NULL),
	(104, NULL, 13, '["agent/outbox/jobs", "webhook:desk.invalid:1f2b411c3c49", "[\"ana\",\"history\"]"]', 0, '2024-01-01 00:00:08.773+00', 0, 25, NULL, '2026-12-31 05:59:24.829391+00', '2026-12-31 05:59:24.829391+00', '2', NULL, NULL, 0, NULL),
	(105, NULL, 13, '["agent/outbox/jobs", "channel:desk", "[\"desk:4\",\"be58738f3d574c2b08039fbbd3d6d1d2\"]"]', 0, '2024-01-01 00:00:05.944+00', 0, 25, NULL, '2026-12-31 05:59:25.000384+00', '2026-12-31 05:59:25.000384+00', '22', NULL, NULL, 0, NULL),
	(107, NULL, 1, '["agent", "ana", "sleeping"]', 0, '2024-01-01 00:10:02.3+00', 0, 25, NULL, '2026-12-31 05:59:25.285468+00', '2026-12-31 05:59:25.285468+00', '3', NULL, NULL, 0, NULL),
	(108, NULL, 1, '["agent", "ana", "timers"]', 0, '2024-01-01 00:15:00.025+00', 0, 25, NULL, '2026-12-31 05:59:25.321096+00', '2026-12-31 05:59:25.321096+00', '7', NULL, NULL, 0, NULL),
	(109, NULL, 1, '["agent", "ana", "sign-in"]', 0, '2024-01-01 01:00:02.917+00', 0, 25, NULL, '2026-12-31 05:59:25.324614+00', '2026-12-31 05:59:25.324614+00', '10', NULL, NULL, 0, NULL);
INSERT INTO belay_queue._private_tasks (id, identifier) OVERRIDING SYSTEM VALUE VALUES
	(1, 'wake_d4f0bc5a29de06b510f9aa428f1eedba'),
	(13, 'wake_5c85c6b296b4f9a909443f9d75616f43'),
	(59, 'wake_66ca9fdc4260999262a4a6ccb655bc26');
INSERT INTO belay_queue.migrations (id, ts, breaking) VALUES
	(1, '2026-12-31 05:59:20.243008+00', true),
	(2, '2026-12-31 05:59:20.260031+00', false),
	(3, '2026-12-31 05:59:20.268266+00', true),
	(4, '2026-12-31 05:59:20.273268+00', false),
	(5, '2026-12-31 05:59:20.276888+00', false),
	(6, '2026-12-31 05:59:20.280609+00', false),
	(7, '2026-12-31 05:59:20.283701+00', false),
	(8, '2026-12-31 05:59:20.286652+00', false),
	(9, '2026-12-31 05:59:20.292299+00', false),
	(10, '2026-12-31 05:59:20.294549+00', false),
	(11, '2026-12-31 05:59:20.295801+00', true),
	(12, '2026-12-31 05:59:20.319617+00', false),
	(13, '2026-12-31 05:59:20.321607+00', true),
	(14, '2026-12-31 05:59:20.324812+00', true),
	(15, '2026-12-31 05:59:20.327591+00', false),
	(16, '2026-12-31 05:59:20.329834+00', true),
	(17, '2026-12-31 05:59:20.334456+00', false),
	(18, '2026-12-31 05:59:20.337491+00', false),
	(19, '2026-12-31 05:59:20.340743+00', true);
SELECT pg_catalog.setval('belay.collections_id_seq', 1, true);
SELECT pg_catalog.setval('belay.documents_id_seq', 1, true);
SELECT pg_catalog.setval('belay.files_version_seq', 15, true);
SELECT pg_catalog.setval('belay.inbox_position_seq', 115, true);
SELECT pg_catalog.setval('belay.search_entries_id_seq', 1, false);
SELECT pg_catalog.setval('belay.sessions_id_seq', 27, true);
SELECT pg_catalog.setval('belay_queue.job_queues_id_seq', 1, false);
SELECT pg_catalog.setval('belay_queue.jobs_id_seq1', 109, true);
SELECT pg_catalog.setval('belay_queue.tasks_id_seq', 111, true);
ALTER TABLE ONLY belay.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (agent, at, id);
ALTER TABLE ONLY belay.checkpoints
    ADD CONSTRAINT checkpoints_pkey PRIMARY KEY (session);
ALTER TABLE ONLY belay.collections
    ADD CONSTRAINT collections_key_key UNIQUE (key);
ALTER TABLE ONLY belay.collections
    ADD CONSTRAINT collections_pkey PRIMARY KEY (id);
ALTER TABLE ONLY belay.copied
    ADD CONSTRAINT copied_pkey PRIMARY KEY (key);
ALTER TABLE ONLY belay.documents
    ADD CONSTRAINT documents_collection_digest_key UNIQUE (collection, digest);
ALTER TABLE ONLY belay.documents
    ADD CONSTRAINT documents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY belay.documents
    ADD CONSTRAINT documents_session_key UNIQUE (session);
ALTER TABLE ONLY belay.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (session, seq);
ALTER TABLE ONLY belay.files
    ADD CONSTRAINT files_pkey PRIMARY KEY (place);
ALTER TABLE ONLY belay.format
    ADD CONSTRAINT format_pkey PRIMARY KEY (version);
ALTER TABLE ONLY belay.inbox
    ADD CONSTRAINT inbox_pkey PRIMARY KEY (session, digest);
ALTER TABLE ONLY belay.model_calls
    ADD CONSTRAINT model_calls_pkey PRIMARY KEY (agent, at, id);
ALTER TABLE ONLY belay.passages
    ADD CONSTRAINT passages_document_position_key UNIQUE (document, "position");
ALTER TABLE ONLY belay.passages
    ADD CONSTRAINT passages_pkey PRIMARY KEY (collection, id);
ALTER TABLE ONLY belay.search_entries
    ADD CONSTRAINT search_entries_pkey PRIMARY KEY (owner, id);
ALTER TABLE ONLY belay.sessions
    ADD CONSTRAINT sessions_key_key UNIQUE (key);
ALTER TABLE ONLY belay.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY belay.tenant_days
    ADD CONSTRAINT tenant_days_pkey PRIMARY KEY (key, slot);
ALTER TABLE ONLY belay.user_bytes
    ADD CONSTRAINT user_bytes_pkey PRIMARY KEY (owner, slot);
ALTER TABLE ONLY belay.user_days
    ADD CONSTRAINT user_days_pkey PRIMARY KEY (key, slot);
ALTER TABLE ONLY belay.vectors
    ADD CONSTRAINT vectors_pkey PRIMARY KEY (collection, id);
ALTER TABLE ONLY belay_queue._private_job_queues
    ADD CONSTRAINT job_queues_pkey1 PRIMARY KEY (id);
ALTER TABLE ONLY belay_queue._private_job_queues
    ADD CONSTRAINT job_queues_queue_name_key UNIQUE (queue_name);
ALTER TABLE ONLY belay_queue._private_jobs
    ADD CONSTRAINT jobs_key_key1 UNIQUE (key);
ALTER TABLE ONLY belay_queue._private_jobs
    ADD CONSTRAINT jobs_pkey1 PRIMARY KEY (id);
ALTER TABLE ONLY belay_queue._private_known_crontabs
    ADD CONSTRAINT known_crontabs_pkey PRIMARY KEY (identifier);
ALTER TABLE ONLY belay_queue.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY belay_queue._private_tasks
    ADD CONSTRAINT tasks_identifier_key UNIQUE (identifier);
ALTER TABLE ONLY belay_queue._private_tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
CREATE INDEX audit_agent_tenant_at_id_idx ON belay.audit USING btree (agent, tenant, at, id);
CREATE INDEX collections_agent_idx ON belay.collections USING btree (agent);
CREATE INDEX collections_owner_idx ON belay.collections USING btree (owner);
CREATE INDEX files_owner_idx ON belay.files USING btree (owner);
CREATE INDEX files_scope_left_idx ON belay.files USING btree (scope, "left"(path, 200));
CREATE INDEX inbox_session_position_idx ON belay.inbox USING btree (session, "position") WHERE (data IS NOT NULL);
CREATE INDEX model_calls_agent_left_left1_idx ON belay.model_calls USING btree (agent, "left"(user_id, 200), "left"(session_id, 200));
CREATE INDEX passages_hash_collection_idx ON belay.passages USING btree (hash, collection);
CREATE INDEX passages_terms_idx ON belay.passages USING gin (terms) WITH (gin_pending_list_limit='256');
CREATE INDEX search_entries_session_idx ON belay.search_entries USING btree (session);
CREATE INDEX search_entries_terms_idx ON belay.search_entries USING gin (terms) WITH (gin_pending_list_limit='256');
CREATE INDEX sessions_agent_idx ON belay.sessions USING btree (agent) WHERE (failed = 1);
CREATE INDEX sessions_agent_lease_until_idx ON belay.sessions USING btree (agent, lease_until) WHERE (lease_until IS NOT NULL);
CREATE INDEX sessions_agent_tenant_idx ON belay.sessions USING btree (agent, tenant) WHERE (awaits_role = 1);
CREATE INDEX sessions_agent_tenant_updated_minute_idx ON belay.sessions USING btree (agent, tenant, updated_minute) WHERE (tenant IS NOT NULL);
CREATE INDEX sessions_agent_updated_minute_idx ON belay.sessions USING btree (agent, updated_minute);
CREATE INDEX sessions_agent_wake_at_idx ON belay.sessions USING btree (agent, wake_at) WHERE ((lease_until IS NULL) AND (wake_at IS NOT NULL));
CREATE INDEX sessions_owner_left_idx ON belay.sessions USING btree (owner, "left"(parent, 200)) WHERE (parent IS NOT NULL);
CREATE INDEX sessions_owner_updated_minute_idx ON belay.sessions USING btree (owner, updated_minute);
CREATE INDEX tenant_days_agent_left_day_idx ON belay.tenant_days USING btree (agent, "left"(tenant, 200), day);
CREATE INDEX user_days_agent_left_day_idx ON belay.user_days USING btree (agent, "left"(user_id, 200), day);
CREATE INDEX vectors_hash_collection_idx ON belay.vectors USING btree (hash, collection);
CREATE INDEX belay_locked ON belay_queue._private_jobs USING btree (locked_at) WHERE (locked_at IS NOT NULL);
CREATE INDEX jobs_main_index ON belay_queue._private_jobs USING btree (priority, run_at) INCLUDE (id, task_id, job_queue_id) WHERE (is_available = true);
CREATE INDEX jobs_no_queue_index ON belay_queue._private_jobs USING btree (priority, run_at) INCLUDE (id, task_id) WHERE ((is_available = true) AND (job_queue_id IS NULL));
CREATE TRIGGER count_call AFTER INSERT ON belay.model_calls FOR EACH ROW EXECUTE FUNCTION belay.count_call();
CREATE CONSTRAINT TRIGGER count_for_user AFTER INSERT OR DELETE OR UPDATE ON belay.files DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION belay.count_for_user();
CREATE CONSTRAINT TRIGGER count_for_user AFTER DELETE OR UPDATE OF log_bytes, inbox_bytes ON belay.sessions DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION belay.count_for_user();
CREATE TRIGGER count_item AFTER INSERT OR UPDATE ON belay.inbox FOR EACH ROW EXECUTE FUNCTION belay.count_item();
CREATE TRIGGER refuse_older_writer BEFORE INSERT OR DELETE OR UPDATE ON belay.files FOR EACH STATEMENT WHEN ((current_setting('belay.format'::text, true) IS DISTINCT FROM '2'::text)) EXECUTE FUNCTION belay.refuse_older_writer();
CREATE TRIGGER refuse_older_writer BEFORE INSERT OR DELETE OR UPDATE ON belay.sessions FOR EACH STATEMENT WHEN ((current_setting('belay.format'::text, true) IS DISTINCT FROM '2'::text)) EXECUTE FUNCTION belay.refuse_older_writer();
CREATE TRIGGER uncount_passages AFTER DELETE ON belay.passages REFERENCING OLD TABLE AS removed FOR EACH STATEMENT EXECUTE FUNCTION belay.uncount_passages();
ALTER TABLE ONLY belay.checkpoints
    ADD CONSTRAINT checkpoints_session_fkey FOREIGN KEY (session) REFERENCES belay.sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY belay.documents
    ADD CONSTRAINT documents_collection_fkey FOREIGN KEY (collection) REFERENCES belay.collections(id) ON DELETE CASCADE;
ALTER TABLE ONLY belay.documents
    ADD CONSTRAINT documents_session_fkey FOREIGN KEY (session) REFERENCES belay.sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY belay.entries
    ADD CONSTRAINT entries_session_fkey FOREIGN KEY (session) REFERENCES belay.sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY belay.inbox
    ADD CONSTRAINT inbox_session_fkey FOREIGN KEY (session) REFERENCES belay.sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY belay.passages
    ADD CONSTRAINT passages_document_fkey FOREIGN KEY (document) REFERENCES belay.documents(id) ON DELETE CASCADE;
ALTER TABLE ONLY belay.search_entries
    ADD CONSTRAINT search_entries_session_fkey FOREIGN KEY (session) REFERENCES belay.sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY belay.vectors
    ADD CONSTRAINT vectors_collection_fkey FOREIGN KEY (collection) REFERENCES belay.collections(id) ON DELETE CASCADE;
ALTER TABLE belay_queue._private_job_queues ENABLE ROW LEVEL SECURITY;
ALTER TABLE belay_queue._private_jobs ENABLE ROW LEVEL SECURITY;
ALTER TABLE belay_queue._private_known_crontabs ENABLE ROW LEVEL SECURITY;
ALTER TABLE belay_queue._private_tasks ENABLE ROW LEVEL SECURITY;
