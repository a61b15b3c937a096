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
INSERT INTO belay.audit VALUES
	('agent', 1704067201996, 'fsuXE02j6WL9', 'acme', '{"id":"fsuXE02j6WL9","at":1704067201996,"actor":"li","action":"approve_changed","userId":"ana","sessionId":"history","tenant":"acme","requestId":"call_KNr5yvS9pOk5","tool":"refund"}');
INSERT INTO belay.checkpoints VALUES
	(1, 47, '{"version":1,"control":{"seq":47,"title":"Tea","usage":{"inputTokens":1647,"outputTokens":18,"cachedTokens":0,"reasoningTokens":0,"costUsd":1.737},"values":{"belay:timeZone":"Asia/Shanghai","quoted":1200},"remembered":[],"doubts":["FHJy0EeDR4f76G2RwPJMRS"],"tasks":[],"attempts":0,"contextFrom":1,"userMessages":6,"tenant":"acme","valuesSince":{"belay:timeZone":2,"quoted":8},"isTitleChosen":true,"feedback":{"turn_uQNxir3nwMfA":{"score":1,"comment":"Quick."}},"rewinds":[{"from":10,"to":15}],"rewoundWrites":["book {\"what\":\"B1\"}"],"turn":{"id":"turn_L1WPjgfgOcPQ","status":"running","direct":false,"settings":{"auth":{"roles":["clerk"],"tenant":"acme"}},"iters":1,"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"text":"","calls":[{"id":"call_t4Kr5T1496s5","name":"run_code","args":{"code":"const draw = Math.random() + \" \" + Date.now();\nreturn [draw, await tools.book({ what: draw }), await tools.pay({ what: \"S2\" })].join();"},"calledAs":"run_code","asks":0,"started":"idempotent","bound":{"name":"run_code","args":{"code":"const draw = Math.random() + \" \" + Date.now();\nreturn [draw, await tools.book({ what: draw }), await tools.pay({ what: \"S2\" })].join();"}},"workflow":{"from":46,"writes":[],"unknown":[]}},{"id":"call_t4Kr5T1496s5_1GXSYLVDT1e14gC-do9fC8","name":"book","args":{"what":"0.8132554898038507 1704067202196"},"calledAs":"book","asks":0,"step":{"kind":"call","callId":"call_t4Kr5T1496s5","parentId":"call_t4Kr5T1496s5","seq":47},"started":"write","bound":{"name":"book","args":{"what":"0.8132554898038507 1704067202196"}}}],"wrongOutputs":0,"waiting":false,"ranMs":0,"since":1704067202176,"stops":0}}}'),
	(12, 0, '{"generation":0,"asks":[{"code":"9cb0d3a1","agent":"agent","userId":"bo","sessionId":"desk-407cea68ab50ce25-0","requestId":"call_H9vfRH0PZD9i"}],"owner":{"userId":"bo","personId":"1"},"chat":{"id":"1","isGroup":false},"tenant":"acme","isChinese":false}'),
	(15, 0, '{"generation":0,"asks":[],"forwarded":[{"code":"f6c6f622","agent":"agent","digest":"f6c6f6228a554ca924423e2b03990c6c"}],"owner":{"userId":"li","personId":"2"},"isChinese":false}'),
	(17, 0, '{"generation":0,"asks":[],"owner":{"userId":"desk:3","personId":"3"},"chat":{"id":"3","isGroup":false},"tenant":"acme","isChinese":false}'),
	(20, 0, '{"generation":0,"asks":[],"owner":{"userId":"desk:4","personId":"4"},"chat":{"id":"4","isGroup":false},"tenant":"acme","isChinese":false}'),
	(23, 0, '{"generation":0,"asks":[{"code":"3f2ef93d","agent":"agent","userId":"desk:5","sessionId":"desk-9963a3a0b656b0d4-0","requestId":"call_TddA1fonblkv"}],"owner":{"userId":"desk:5","personId":"5"},"chat":{"id":"5","isGroup":false},"tenant":"acme","isChinese":false}'),
	(2, 0, '{"id":"msg_sTmBklB66ip1Gapx0iWGpGKz","step":0,"attempts":3,"retryAt":1704067209272}'),
	(22, 0, '{"id":"msg_N6t5U2WC2cpyXKRh7viPUn4p","step":0,"attempts":2,"retryAt":1704067206323}'),
	(9, 0, '{"id":"msg_9SJt6osp5QbIs4VWvPcHEiUL","step":0,"attempts":3,"retryAt":1704067210255}');
INSERT INTO belay.collections OVERRIDING SYSTEM VALUE VALUES
	(1, 'a1f7c59f-672d-6821-e4ed-4ec60a03628d', 'd8994ac0-530a-2527-d727-c564d30d9a41', 19, 55, 19, 19, 'agent', 'ana', 'belay:sessions');
INSERT INTO belay.documents OVERRIDING SYSTEM VALUE VALUES
	(1, 1, NULL, 1, 'history', '42');
INSERT INTO belay.entries VALUES
	(1, 1, '{"at":1704067201473,"turnId":"turn_uQNxir3nwMfA","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"messageId":"m1"}},{"type":"messages","as":"input","messages":[{"role":"user","content":[{"type":"text","text":"The vessel is full."},{"type":"text","text":"<attachment id=\"heagmihgla\" name=\"货单.txt\" path=\"uploads/heagmihgla/货单.txt\">\n40 boxes of tea\n</attachment>"},{"type":"image","url":"belay-image:7Fg9Hye770hgrjwg2ZurN9wFQAuLlt-cseaFvYFbv5o:2122"}]}]}]}'),
	(1, 2, '{"at":1704067201506,"turnId":"turn_uQNxir3nwMfA","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(1, 3, '{"at":1704067201515,"turnId":"turn_uQNxir3nwMfA","facts":[{"type":"reply","id":"Ckh9hL7dnK8v","model":"sample","message":{"role":"assistant","content":"好的。"},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"好的。","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"completed","stopReason":"stop"}]}'),
	(1, 4, '{"at":1704067201556,"turnId":"turn_uQNxir3nwMfA","facts":[{"type":"title","title":"Tea"}]}'),
	(1, 5, '{"at":1704067201594,"turnId":"turn_uQNxir3nwMfA","facts":[{"type":"feedback","turnId":"turn_uQNxir3nwMfA","feedback":{"score":1,"comment":"Quick."}}]}'),
	(1, 6, '{"at":1704067201621,"turnId":"turn_RHVQ6Zsm115E","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!quote {}"}]}]}'),
	(1, 7, '{"at":1704067201626,"turnId":"turn_RHVQ6Zsm115E","facts":[{"type":"reply","id":"Ave3r82ewOJz","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_4UYFWi9jgEuU","name":"quote","args":{}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(1, 8, '{"at":1704067201669,"turnId":"turn_RHVQ6Zsm115E","facts":[{"type":"sources","sources":[{"path":"knowledge/tariff.pdf","page":2}]},{"type":"values","values":{"quoted":1200}},{"type":"file","file":{"name":"quote.csv","path":"quote.csv","mediaType":"text/csv","size":11}},{"type":"result","message":{"role":"tool","toolCallId":"call_4UYFWi9jgEuU","name":"quote","content":"Quoted."}}]}'),
	(1, 9, '{"at":1704067201673,"turnId":"turn_RHVQ6Zsm115E","facts":[{"type":"reply","id":"WedrcRhxOMOy","model":"sample","message":{"role":"assistant","content":"Result: Quoted."},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"Result: Quoted.","usage":{"inputTokens":20,"outputTokens":4,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.04},"status":"completed","stopReason":"stop","sources":[{"path":"knowledge/tariff.pdf","page":2}],"files":[{"name":"quote.csv","path":"quote.csv","mediaType":"text/csv","size":11}]}]}'),
	(1, 10, '{"at":1704067201718,"turnId":"turn_1xA9R5bDIKF2","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!book {\"what\":\"B1\"}"}]}]}'),
	(1, 11, '{"at":1704067201722,"turnId":"turn_1xA9R5bDIKF2","facts":[{"type":"reply","id":"x8T0atdh4Lg4","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_632p6atOehfg","name":"book","args":{"what":"B1"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(1, 12, '{"at":1704067201727,"turnId":"turn_1xA9R5bDIKF2","facts":[{"type":"started","callId":"call_632p6atOehfg","effect":"write"}]}'),
	(1, 13, '{"at":1704067201730,"turnId":"turn_1xA9R5bDIKF2","facts":[{"type":"result","message":{"role":"tool","toolCallId":"call_632p6atOehfg","name":"book","content":"book B1"}}]}'),
	(1, 14, '{"at":1704067201734,"turnId":"turn_1xA9R5bDIKF2","facts":[{"type":"reply","id":"6vzhJocY9mdX","model":"sample","message":{"role":"assistant","content":"Result: book B1"},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"Result: book B1","usage":{"inputTokens":20,"outputTokens":4,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.04},"status":"completed","stopReason":"stop"}]}'),
	(1, 15, '{"at":1704067201776,"turnId":"turn_1xA9R5bDIKF2","facts":[{"type":"rewound","beforeTurn":"turn_1xA9R5bDIKF2","from":10,"contextFrom":1,"values":{},"unset":[],"userMessages":1,"taskIds":[],"writes":[{"tool":"book","args":{"what":"B1"}}]}]}'),
	(1, 16, '{"at":1704067201814,"turnId":"turn_jbN5Ji0ZFAlp","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!stall"}]}]}'),
	(1, 17, '{"at":1704067201818,"turnId":"turn_jbN5Ji0ZFAlp","facts":[{"type":"reference","message":{"role":"user","reference":"rewound","content":"<reference name=\"rewound\">\nThe user took back part of this conversation, but these calls in it did happen and were not undone:\nbook {\"what\":\"B1\"}\n</reference>"},"early":true}]}'),
	(1, 18, '{"at":1704067201842,"turnId":"turn_jbN5Ji0ZFAlp","facts":[{"type":"withdrawn","orderId":"withdraw:rtycJ3bfPNqY"}]}'),
	(1, 19, '{"at":1704067201875,"turnId":"turn_jbN5Ji0ZFAlp","facts":[{"type":"usage","usage":{"inputTokens":1567,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":1.577},"ofTurn":true}]}'),
	(1, 20, '{"at":1704067201880,"turnId":"turn_jbN5Ji0ZFAlp","facts":[{"type":"partial","id":"P4ZwIPcZSn1D","text":"Half a"},{"type":"stop","text":"Half a","usage":{"inputTokens":1567,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":1.577},"status":"interrupted"}]}'),
	(1, 21, '{"at":1704067201920,"turnId":"turn_XneMZ47Vv7Il","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"run":{"name":"track","args":{"what":"T0"}}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Run track."}]}]}'),
	(1, 22, '{"at":1704067201926,"turnId":"turn_XneMZ47Vv7Il","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_RjF661474Ymj","name":"track","args":{"what":"T0"}}]}]}]}'),
	(1, 23, '{"at":1704067201933,"turnId":"turn_XneMZ47Vv7Il","facts":[{"type":"started","callId":"call_RjF661474Ymj","effect":"idempotent"}]}'),
	(1, 25, '{"at":1704067201946,"turnId":"turn_XneMZ47Vv7Il","facts":[{"type":"step","callId":"call_RjF661474Ymj","id":"call_RjF661474Ymj_5kL5w4RFdQOGHidtnWF3ZA","name":"callback sailed","kind":"callback","status":"completed","value":"/v1/agents/agent/callbacks/XgmbvLKm862pflAZy_5G0b2vlNcs03DQJC75kOJP8kXotKbLTz-V-gzLAfy0-Lh5UyOnpmnDuJvrOkmn4kyeQrSehkC-h4y2"}]}'),
	(1, 26, '{"at":1704067201948,"turnId":"turn_XneMZ47Vv7Il","facts":[{"type":"step","status":"started","callId":"call_RjF661474Ymj","id":"call_RjF661474Ymj_5lwIqWpe-KYHmBBvqdtbuM","kind":"step","name":"subscribe"},{"type":"started","callId":"call_RjF661474Ymj_5lwIqWpe-KYHmBBvqdtbuM","effect":"write"}]}'),
	(1, 27, '{"at":1704067201950,"turnId":"turn_XneMZ47Vv7Il","facts":[{"type":"step","callId":"call_RjF661474Ymj","id":"call_RjF661474Ymj_5lwIqWpe-KYHmBBvqdtbuM","name":"subscribe","kind":"step","status":"completed","value":"subscribe /v1/agents/agent/callbacks/XgmbvLKm862pflAZy_5G0b2vlNcs03DQJC75kOJP8kXotKbLTz-V-gzLAfy0-Lh5UyOnpmnDuJvrOkmn4kyeQrSehkC-h4y2","write":"done"}]}'),
	(1, 28, '{"at":1704067201952,"turnId":"turn_XneMZ47Vv7Il","facts":[{"type":"step","status":"started","callId":"call_RjF661474Ymj","id":"call_RjF661474Ymj_g_VL-e6QOjAbNg20ZTJeQ6","kind":"signal","name":"sailed"}]}'),
	(1, 29, '{"at":1704067201953,"turnId":"turn_XneMZ47Vv7Il","facts":[{"type":"step","callId":"call_RjF661474Ymj","id":"call_RjF661474Ymj_g_VL-e6QOjAbNg20ZTJeQ6","name":"sailed","kind":"signal","status":"completed","value":"on time"}]}'),
	(1, 30, '{"at":1704067201955,"turnId":"turn_XneMZ47Vv7Il","facts":[{"type":"result","message":{"role":"tool","toolCallId":"call_RjF661474Ymj","name":"track","content":"T0 on time"},"output":{"accepted":true,"value":"T0 on time"}}]}'),
	(1, 31, '{"at":1704067201960,"turnId":"turn_XneMZ47Vv7Il","facts":[{"type":"stop","text":"","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"completed","stopReason":"stop","output":"T0 on time"}]}'),
	(1, 35, '{"at":1704067201996,"turnId":"turn_DMZ9y4u1KZLh","facts":[{"type":"answered","request":{"id":"call_KNr5yvS9pOk5","kind":"approval","tool":"refund","args":{"what":"R0"},"by":["manager"]},"answer":{"decision":"approve","args":{"what":"R1"}},"by":{"userId":"li","roles":["manager"],"tenant":"acme"}}]}'),
	(1, 36, '{"at":1704067201999,"turnId":"turn_DMZ9y4u1KZLh","facts":[{"type":"resumed"}]}'),
	(1, 37, '{"at":1704067202000,"turnId":"turn_DMZ9y4u1KZLh","facts":[{"type":"started","callId":"call_KNr5yvS9pOk5","effect":"write","target":{"name":"refund","args":{"what":"R1"}}}]}'),
	(1, 38, '{"at":1704067202001,"turnId":"turn_DMZ9y4u1KZLh","facts":[{"type":"result","message":{"role":"tool","toolCallId":"call_KNr5yvS9pOk5","name":"refund","content":"[The approver changed the arguments to {\"what\":\"R1\"}]\nrefund R1"}}]}'),
	(1, 39, '{"at":1704067202003,"turnId":"turn_DMZ9y4u1KZLh","facts":[{"type":"reply","id":"l8ZlkyPNhPEb","model":"sample","message":{"role":"assistant","content":"Result: [The approver changed the arguments to {\"what\":\"R1\"}]\nrefund R1"},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"Result: [The approver changed the arguments to {\"what\":\"R1\"}]\nrefund R1","usage":{"inputTokens":20,"outputTokens":4,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.04},"status":"completed","stopReason":"stop"}]}'),
	(1, 40, '{"at":1704067202040,"turnId":"turn_DMZ9y4u1KZLh","facts":[{"type":"handoff","on":true}]}'),
	(1, 43, '{"at":1704067202176,"turnId":"turn_L1WPjgfgOcPQ","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!run_code {\"code\":\"const draw = Math.random() + \\\" \\\" + Date.now();\\nreturn [draw, await tools.book({ what: draw }), await tools.pay({ what: \\\"S2\\\" })].join();\"}"}]}]}'),
	(1, 44, '{"at":1704067202179,"turnId":"turn_L1WPjgfgOcPQ","facts":[{"type":"reply","id":"8rlo3c97soPH","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_t4Kr5T1496s5","name":"run_code","args":{"code":"const draw = Math.random() + \" \" + Date.now();\nreturn [draw, await tools.book({ what: draw }), await tools.pay({ what: \"S2\" })].join();"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(1, 45, '{"at":1704067202187,"turnId":"turn_L1WPjgfgOcPQ","facts":[{"type":"started","callId":"call_t4Kr5T1496s5","effect":"idempotent"}]}'),
	(1, 46, '{"at":1704067202193,"turnId":"turn_L1WPjgfgOcPQ","facts":[{"type":"step","status":"started","callId":"call_t4Kr5T1496s5","id":"call_t4Kr5T1496s5_oa8_BEOJYIb-e_pr9Me7U_","kind":"step","name":"start script"},{"type":"step","callId":"call_t4Kr5T1496s5","id":"call_t4Kr5T1496s5_oa8_BEOJYIb-e_pr9Me7U_","name":"start script","kind":"step","status":"completed","value":{"now":1704067202196,"seed":[337668802,-322457048,1242196286,-817273318]}}]}'),
	(1, 47, '{"at":1704067202489,"turnId":"turn_L1WPjgfgOcPQ","facts":[{"type":"step","status":"started","callId":"call_t4Kr5T1496s5","id":"call_t4Kr5T1496s5_1GXSYLVDT1e14gC-do9fC8","kind":"call","name":"book","args":{"what":"0.8132554898038507 1704067202196"}},{"type":"started","callId":"call_t4Kr5T1496s5_1GXSYLVDT1e14gC-do9fC8","effect":"write"}]}'),
	(1, 48, '{"at":1704067202493,"turnId":"turn_L1WPjgfgOcPQ","facts":[{"type":"step","callId":"call_t4Kr5T1496s5","id":"call_t4Kr5T1496s5_1GXSYLVDT1e14gC-do9fC8","name":"book","kind":"call","status":"completed","value":"book 0.8132554898038507 1704067202196","write":"done"}]}'),
	(1, 49, '{"at":1704067202525,"turnId":"turn_L1WPjgfgOcPQ","facts":[{"type":"step","status":"started","callId":"call_t4Kr5T1496s5","id":"call_t4Kr5T1496s5_lC5KPc8arAPpmi6oGR1aQs","kind":"call","name":"pay","args":{"what":"S2"}},{"type":"asked","callId":"call_t4Kr5T1496s5_lC5KPc8arAPpmi6oGR1aQs","request":{"id":"call_t4Kr5T1496s5_lC5KPc8arAPpmi6oGR1aQs-49","kind":"approval","tool":"pay","args":{"what":"S2"}}}]}'),
	(1, 50, '{"at":1704067202549,"turnId":"turn_L1WPjgfgOcPQ","facts":[{"type":"stop","text":"","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"suspended","pending":[{"id":"call_t4Kr5T1496s5_lC5KPc8arAPpmi6oGR1aQs-49","kind":"approval","tool":"pay","args":{"what":"S2"}}]}]}'),
	(3, 1, '{"at":1704067202602,"turnId":"turn_ZYItGPsJgPif","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"run":{"name":"hold","args":{"what":"H1"}}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Run hold."}]}]}'),
	(3, 2, '{"at":1704067202611,"turnId":"turn_ZYItGPsJgPif","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_4CfBUZqvVCvt","name":"hold","args":{"what":"H1"}}]}]}]}'),
	(1, 24, '{"at":1704067201938,"turnId":"turn_XneMZ47Vv7Il","facts":[{"type":"step","status":"started","callId":"call_RjF661474Ymj","id":"call_RjF661474Ymj_5kL5w4RFdQOGHidtnWF3ZA","kind":"callback","name":"callback sailed"},{"type":"callback","callId":"call_RjF661474Ymj","name":"sailed","secret":"cqBvYaWIkOO5wJVdNJ6ldDQl"}]}'),
	(1, 32, '{"at":1704067201973,"turnId":"turn_DMZ9y4u1KZLh","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!refund {\"what\":\"R0\"}"}]}]}'),
	(1, 33, '{"at":1704067201977,"turnId":"turn_DMZ9y4u1KZLh","facts":[{"type":"reply","id":"m3vfAlbsXIGx","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_KNr5yvS9pOk5","name":"refund","args":{"what":"R0"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(1, 34, '{"at":1704067201980,"turnId":"turn_DMZ9y4u1KZLh","facts":[{"type":"asked","callId":"call_KNr5yvS9pOk5","request":{"id":"call_KNr5yvS9pOk5","kind":"approval","tool":"refund","args":{"what":"R0"},"by":["manager"]}},{"type":"stop","text":"","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"suspended","pending":[{"id":"call_KNr5yvS9pOk5","kind":"approval","tool":"refund","args":{"what":"R0"},"by":["manager"]}]}]}'),
	(1, 42, '{"at":1704067202106,"turnId":"turn_ov5MrW1aSrKX","facts":[{"type":"handoff","on":false}]}'),
	(4, 4, '{"at":1704067202725,"turnId":"turn_pI63Opx0ySA6","facts":[{"type":"step","status":"started","callId":"call_znE8dNXv6oSd","id":"call_znE8dNXv6oSd_DtYqWk_WrOYL70IL_3pvZn","kind":"callback","name":"callback sailed"},{"type":"callback","callId":"call_znE8dNXv6oSd","name":"sailed","secret":"YgA2373Z4s18BNfWYvKtAmFQ"}]}'),
	(4, 5, '{"at":1704067202746,"turnId":"turn_pI63Opx0ySA6","facts":[{"type":"step","callId":"call_znE8dNXv6oSd","id":"call_znE8dNXv6oSd_DtYqWk_WrOYL70IL_3pvZn","name":"callback sailed","kind":"callback","status":"completed","value":"/v1/agents/agent/callbacks/NyaZWVWUFPTzhXnBzJlVWxaRlQvF7nL4fM4fiw4O2qHaR36y8mTLcDUSxGmF61nlXiXdd-hjyo1ZMgxQfFSs7Aef5Qypynlt"}]}'),
	(4, 6, '{"at":1704067202747,"turnId":"turn_pI63Opx0ySA6","facts":[{"type":"step","status":"started","callId":"call_znE8dNXv6oSd","id":"call_znE8dNXv6oSd_61X4J1kNe0cuFsi1SVQ5Zg","kind":"step","name":"subscribe"},{"type":"started","callId":"call_znE8dNXv6oSd_61X4J1kNe0cuFsi1SVQ5Zg","effect":"write"}]}'),
	(4, 7, '{"at":1704067202753,"turnId":"turn_pI63Opx0ySA6","facts":[{"type":"step","callId":"call_znE8dNXv6oSd","id":"call_znE8dNXv6oSd_61X4J1kNe0cuFsi1SVQ5Zg","name":"subscribe","kind":"step","status":"completed","value":"subscribe /v1/agents/agent/callbacks/NyaZWVWUFPTzhXnBzJlVWxaRlQvF7nL4fM4fiw4O2qHaR36y8mTLcDUSxGmF61nlXiXdd-hjyo1ZMgxQfFSs7Aef5Qypynlt","write":"done"}]}'),
	(4, 8, '{"at":1704067202758,"turnId":"turn_pI63Opx0ySA6","facts":[{"type":"step","status":"started","callId":"call_znE8dNXv6oSd","id":"call_znE8dNXv6oSd_NP35gAkf5rAkgtmR9yMRVN","kind":"signal","name":"sailed"}]}'),
	(4, 9, '{"at":1704067202759,"turnId":"turn_pI63Opx0ySA6","facts":[{"type":"parked"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(5, 1, '{"at":1704067202802,"turnId":"turn_Pjd0s9Uo26tE","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!watch {\"what\":\"docked\"}"}]}]}'),
	(5, 2, '{"at":1704067202805,"turnId":"turn_Pjd0s9Uo26tE","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(5, 3, '{"at":1704067202808,"turnId":"turn_Pjd0s9Uo26tE","facts":[{"type":"reply","id":"LCOA5zUPiU7T","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_MMIpQWkSp7Ga","name":"watch","args":{"what":"docked"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(5, 4, '{"at":1704067202815,"turnId":"turn_Pjd0s9Uo26tE","facts":[{"type":"task","task":{"id":"turn_T3qGgkVm8W3X","sessionId":"watch-zhBRMo4qmdLV","label":"watch","status":"running","isTool":true},"callId":"call_MMIpQWkSp7Ga","waitMs":0,"fresh":true},{"type":"result","message":{"role":"tool","toolCallId":"call_MMIpQWkSp7Ga","name":"watch","content":"watch (id watch-zhBRMo4qmdLV) is working in the background. Its result will be sent to you; do not poll."}}]}'),
	(6, 1, '{"at":1704067202833,"turnId":"","facts":[{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(6, 2, '{"at":1704067202846,"turnId":"turn_T3qGgkVm8W3X","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"variant":{"budget":{}},"run":{"name":"watch","args":{"what":"docked"}}},"heritage":{"lineage":{"sessionId":"background","rootSessionId":"background","depth":0,"label":"watch","role":null},"ancestors":[{"sessionId":"background","turnId":"turn_Pjd0s9Uo26tE","label":"watch","toolCallId":"call_MMIpQWkSp7Ga"}],"remembered":[],"tenant":"acme","task":""}}]}'),
	(6, 3, '{"at":1704067202851,"turnId":"turn_T3qGgkVm8W3X","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_qyEkdifJ04sh","name":"watch","args":{"what":"docked"}}]}]}]}'),
	(6, 4, '{"at":1704067202853,"turnId":"turn_T3qGgkVm8W3X","facts":[{"type":"started","callId":"call_qyEkdifJ04sh","effect":"idempotent"}]}'),
	(7, 5, '{"at":1704067202930,"turnId":"turn_MgHQqQW8g5K2","facts":[{"type":"result","message":{"role":"tool","toolCallId":"call_gBoMLtZi5ZgH","name":"follow_up","content":"followup_47b9b2c7df4c runs at 2024-01-01 08:20:00 (Asia/Shanghai), then by the cron \"20 8 * * *\"."}}]}'),
	(26, 1, '{"at":1704067204956,"turnId":"turn_50AjwJzvCcBq","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!watch {\"what\":\"cleared\"}"}]}]}'),
	(1, 41, '{"at":1704067202060,"turnId":"turn_ov5MrW1aSrKX","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"supplied","messages":[{"role":"assistant","content":"A person here."}]},{"type":"stop","text":"A person here.","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"completed","stopReason":"stop"}]}'),
	(5, 5, '{"at":1704067202827,"turnId":"turn_Pjd0s9Uo26tE","facts":[{"type":"reply","id":"GmXI0c81VNTh","model":"sample","message":{"role":"assistant","content":"Result: watch (id watch-zhBRMo4qmdLV) is working in the background. Its result will be sent to you; do not poll."},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"Result: watch (id watch-zhBRMo4qmdLV) is working in the background. Its result will be sent to you; do not poll.","usage":{"inputTokens":20,"outputTokens":4,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.04},"status":"completed","stopReason":"stop"}]}'),
	(7, 1, '{"at":1704067202859,"turnId":"turn_MgHQqQW8g5K2","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!follow_up {\"input\":\"Any news?\",\"cron\":\"20 8 * * *\"}"}]}]}'),
	(7, 2, '{"at":1704067202864,"turnId":"turn_MgHQqQW8g5K2","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(7, 3, '{"at":1704067202874,"turnId":"turn_MgHQqQW8g5K2","facts":[{"type":"reply","id":"p8ix0heyAROh","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_gBoMLtZi5ZgH","name":"follow_up","args":{"input":"Any news?","cron":"20 8 * * *"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(7, 4, '{"at":1704067202880,"turnId":"turn_MgHQqQW8g5K2","facts":[{"type":"started","callId":"call_gBoMLtZi5ZgH","effect":"idempotent"}]}'),
	(26, 5, '{"at":1704067205020,"turnId":"turn_50AjwJzvCcBq","facts":[{"type":"reply","id":"YWREdLjAJq5S","model":"sample","message":{"role":"assistant","content":"Result: watch (id watch-SpoiO5HYthIp) is working in the background. Its result will be sent to you; do not poll."},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"Result: watch (id watch-SpoiO5HYthIp) is working in the background. Its result will be sent to you; do not poll.","usage":{"inputTokens":20,"outputTokens":4,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.04},"status":"completed","stopReason":"stop"}]}'),
	(26, 9, '{"at":1704067205116,"turnId":"turn_DsWBVDtycsNs","facts":[{"type":"step","status":"started","callId":"call_9jl26uMSCo2J","id":"call_9jl26uMSCo2J_NzrGLqWsnZEhB-6nUTLCux","kind":"step","name":"start script"},{"type":"step","callId":"call_9jl26uMSCo2J","id":"call_9jl26uMSCo2J_NzrGLqWsnZEhB-6nUTLCux","name":"start script","kind":"step","status":"completed","value":{"now":1704067205118,"seed":[-1885894221,-1526074979,-1182702759,-1501538002]}}]}'),
	(27, 6, '{"at":1704067205227,"turnId":"turn_N3xdXioz4OKr","facts":[{"type":"parked"}]}'),
	(26, 10, '{"at":1704067205736,"turnId":"turn_DsWBVDtycsNs","facts":[{"type":"step","status":"started","callId":"call_9jl26uMSCo2J","id":"call_9jl26uMSCo2J_Yn_xKs1K8Oj5St03XjEsIE","kind":"call","name":"book","args":{"what":"0.855984955560416 1704067205118"}},{"type":"started","callId":"call_9jl26uMSCo2J_Yn_xKs1K8Oj5St03XjEsIE","effect":"write"}]}'),
	(3, 3, '{"at":1704067202614,"turnId":"turn_ZYItGPsJgPif","facts":[{"type":"started","callId":"call_4CfBUZqvVCvt","effect":"idempotent"}]}'),
	(3, 4, '{"at":1704067202624,"turnId":"turn_ZYItGPsJgPif","facts":[{"type":"step","status":"started","callId":"call_4CfBUZqvVCvt","id":"call_4CfBUZqvVCvt_CRAe6uHKyhWeadQrzw3bjR","kind":"step","name":"hold"},{"type":"started","callId":"call_4CfBUZqvVCvt_CRAe6uHKyhWeadQrzw3bjR","effect":"write"}]}'),
	(3, 5, '{"at":1704067202627,"turnId":"turn_ZYItGPsJgPif","facts":[{"type":"step","callId":"call_4CfBUZqvVCvt","id":"call_4CfBUZqvVCvt_CRAe6uHKyhWeadQrzw3bjR","name":"hold","kind":"step","status":"completed","value":"hold H1","write":"done"}]}'),
	(3, 6, '{"at":1704067202647,"turnId":"turn_ZYItGPsJgPif","facts":[{"type":"step","status":"started","callId":"call_4CfBUZqvVCvt","id":"call_4CfBUZqvVCvt_HO64GijPb2EUn2Lj2dCrGm","kind":"sleep","name":"sleep","until":1704067802641}]}'),
	(3, 7, '{"at":1704067202649,"turnId":"turn_ZYItGPsJgPif","facts":[{"type":"parked"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(4, 1, '{"at":1704067202701,"turnId":"turn_pI63Opx0ySA6","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"run":{"name":"track","args":{"what":"T1"}}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Run track."}]}]}'),
	(4, 2, '{"at":1704067202711,"turnId":"turn_pI63Opx0ySA6","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_znE8dNXv6oSd","name":"track","args":{"what":"T1"}}]}]}]}'),
	(4, 3, '{"at":1704067202715,"turnId":"turn_pI63Opx0ySA6","facts":[{"type":"started","callId":"call_znE8dNXv6oSd","effect":"idempotent"}]}'),
	(6, 5, '{"at":1704067202861,"turnId":"turn_T3qGgkVm8W3X","facts":[{"type":"step","status":"started","callId":"call_qyEkdifJ04sh","id":"call_qyEkdifJ04sh_8Cyje_ij0E4EiHdZ28n1MA","kind":"signal","name":"docked"}]}'),
	(6, 6, '{"at":1704067202879,"turnId":"turn_T3qGgkVm8W3X","facts":[{"type":"parked"}]}'),
	(8, 1, '{"at":1704067202972,"turnId":"turn_l07pSuvhOKYg","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!fail"}]}]}'),
	(8, 2, '{"at":1704067202978,"turnId":"turn_l07pSuvhOKYg","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(8, 3, '{"at":1704067202984,"turnId":"turn_l07pSuvhOKYg","facts":[{"type":"stop","text":"","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"failed","error":{"code":"model_error","message":"sample failed: The model is down."}}]}'),
	(8, 4, '{"at":1704067203015,"turnId":"turn_l07pSuvhOKYg","facts":[{"type":"handoff","on":true}]}'),
	(10, 1, '{"at":1704067203055,"turnId":"turn_mWppRv9KEuX7","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"run":{"name":"leads","args":{}}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Run leads."}]}]}'),
	(10, 2, '{"at":1704067203057,"turnId":"turn_mWppRv9KEuX7","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_9zZWcq85g6x0","name":"leads","args":{}}]}]}]}'),
	(13, 1, '{"at":1704067203561,"turnId":"turn_D6llKN81wziOWO3nkArxOA","facts":[{"type":"turn","settings":{"auth":{"roles":[],"tenant":"acme"},"channel":{"name":"desk","chatKey":"3d099d0f13df9d0b407cea68ab50ce25","isGroup":false,"sessionId":"desk-407cea68ab50ce25-0","speaker":{"id":"1","userId":"bo"}},"extra":{"channel":{"name":"desk","isGroup":false,"chatId":"1","speaker":{"id":"1","userId":"bo"}}}}},{"type":"values","values":{"belay:untrusted":true}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!refund {\"what\":\"R2\"}"}]}]}'),
	(13, 2, '{"at":1704067203565,"turnId":"turn_D6llKN81wziOWO3nkArxOA","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(13, 3, '{"at":1704067203567,"turnId":"turn_D6llKN81wziOWO3nkArxOA","facts":[{"type":"reply","id":"bDb5uJu17OaZ","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_H9vfRH0PZD9i","name":"refund","args":{"what":"R2"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(13, 4, '{"at":1704067203575,"turnId":"turn_D6llKN81wziOWO3nkArxOA","facts":[{"type":"asked","callId":"call_H9vfRH0PZD9i","request":{"id":"call_H9vfRH0PZD9i","kind":"approval","tool":"refund","args":{"what":"R2"},"by":["manager"]}},{"type":"stop","text":"","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"suspended","pending":[{"id":"call_H9vfRH0PZD9i","kind":"approval","tool":"refund","args":{"what":"R2"},"by":["manager"]}]}]}'),
	(7, 6, '{"at":1704067202933,"turnId":"turn_MgHQqQW8g5K2","facts":[{"type":"reply","id":"YTESMRhN117G","model":"sample","message":{"role":"assistant","content":"Result: followup_47b9b2c7df4c runs at 2024-01-01 08:20:00 (Asia/Shanghai), then by the cron \"20 8 * * *\"."},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"Result: followup_47b9b2c7df4c runs at 2024-01-01 08:20:00 (Asia/Shanghai), then by the cron \"20 8 * * *\".","usage":{"inputTokens":20,"outputTokens":4,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.04},"status":"completed","stopReason":"stop"}]}'),
	(10, 3, '{"at":1704067203213,"turnId":"turn_mWppRv9KEuX7","facts":[{"type":"asked","callId":"call_9zZWcq85g6x0","request":{"id":"call_9zZWcq85g6x0","kind":"authorization","tool":"leads","args":{"url":"https://id.invalid/authorize?response_type=code&client_id=desk&code_challenge=WxZQOMz-N8gIkqXqUse8vOzlHVXLzAirO9itBVyEwbg&code_challenge_method=S256&redirect_uri=https%3A%2F%2Fdesk.invalid%2Fv1%2Foauth%2Fcallback&state=AQzVHGN_DCbke8oQfBzaE-83DpK6WVgp4-OpmnG1cN1H7xezxK6TvRekSyqYVXjJIMqu8LJF_g","server":"crm"},"expiresAt":1704070803213}},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}},{"type":"stop","text":"","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"suspended","pending":[{"id":"call_9zZWcq85g6x0","kind":"authorization","tool":"leads","args":{"url":"https://id.invalid/authorize?response_type=code&client_id=desk&code_challenge=WxZQOMz-N8gIkqXqUse8vOzlHVXLzAirO9itBVyEwbg&code_challenge_method=S256&redirect_uri=https%3A%2F%2Fdesk.invalid%2Fv1%2Foauth%2Fcallback&state=AQzVHGN_DCbke8oQfBzaE-83DpK6WVgp4-OpmnG1cN1H7xezxK6TvRekSyqYVXjJIMqu8LJF_g","server":"crm"},"expiresAt":1704070803213}]}]}'),
	(11, 1, '{"at":1704067203225,"turnId":"turn_uAkBcElZyP47","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"run":{"name":"leads","args":{}}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Run leads."}]}]}');
INSERT INTO belay.entries VALUES
	(11, 2, '{"at":1704067203229,"turnId":"turn_uAkBcElZyP47","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_qaDujUHF3SFn","name":"leads","args":{}}]}]}]}'),
	(11, 3, '{"at":1704067203263,"turnId":"turn_uAkBcElZyP47","facts":[{"type":"asked","callId":"call_qaDujUHF3SFn","request":{"id":"call_qaDujUHF3SFn","kind":"authorization","tool":"leads","args":{"url":"https://id.invalid/authorize?response_type=code&client_id=desk&code_challenge=_QzqMfwKQd2QVk80DiL4h5t1527bzWjd4iXJSP-Hg_M&code_challenge_method=S256&redirect_uri=https%3A%2F%2Fdesk.invalid%2Fv1%2Foauth%2Fcallback&state=AWX6AuEGPnS2F2NAEhhqHXQsBG9EShHNh55P9s41zmOdyPWfB5zumz0H_j8ZTOtggY4dhgCx","server":"crm"},"expiresAt":1704070803263}},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}},{"type":"stop","text":"","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"suspended","pending":[{"id":"call_qaDujUHF3SFn","kind":"authorization","tool":"leads","args":{"url":"https://id.invalid/authorize?response_type=code&client_id=desk&code_challenge=_QzqMfwKQd2QVk80DiL4h5t1527bzWjd4iXJSP-Hg_M&code_challenge_method=S256&redirect_uri=https%3A%2F%2Fdesk.invalid%2Fv1%2Foauth%2Fcallback&state=AWX6AuEGPnS2F2NAEhhqHXQsBG9EShHNh55P9s41zmOdyPWfB5zumz0H_j8ZTOtggY4dhgCx","server":"crm"},"expiresAt":1704070803263}]}]}'),
	(11, 4, '{"at":1704067203344,"turnId":"turn_uAkBcElZyP47","facts":[{"type":"answered","request":{"id":"call_qaDujUHF3SFn","kind":"authorization","tool":"leads","args":{"url":"https://id.invalid/authorize?response_type=code&client_id=desk&code_challenge=_QzqMfwKQd2QVk80DiL4h5t1527bzWjd4iXJSP-Hg_M&code_challenge_method=S256&redirect_uri=https%3A%2F%2Fdesk.invalid%2Fv1%2Foauth%2Fcallback&state=AWX6AuEGPnS2F2NAEhhqHXQsBG9EShHNh55P9s41zmOdyPWfB5zumz0H_j8ZTOtggY4dhgCx","server":"crm"},"expiresAt":1704070803263},"answer":{"decision":"approve"}}]}'),
	(11, 5, '{"at":1704067203353,"turnId":"turn_uAkBcElZyP47","facts":[{"type":"resumed"}]}'),
	(11, 6, '{"at":1704067203379,"turnId":"turn_uAkBcElZyP47","facts":[{"type":"result","message":{"role":"tool","toolCallId":"call_qaDujUHF3SFn","name":"leads","content":"leads Bearer [hidden]"},"output":{"accepted":true,"value":"leads Bearer [hidden]"}},{"type":"stop","text":"","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"completed","stopReason":"stop","output":"leads Bearer [hidden]"}]}'),
	(18, 1, '{"at":1704067204641,"turnId":"turn_4rR2AotKynJS2bckdy6rMP","facts":[{"type":"turn","settings":{"auth":{"roles":[],"tenant":"acme"},"channel":{"name":"desk","chatKey":"07b93c71b7261a2e15e33399358f89c3","isGroup":false,"sessionId":"desk-15e33399358f89c3-0","speaker":{"id":"3","userId":"desk:3"}},"extra":{"channel":{"name":"desk","isGroup":false,"chatId":"3","speaker":{"id":"3","userId":"desk:3"}}}}},{"type":"values","values":{"belay:untrusted":true}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Hello."}]}]}'),
	(18, 2, '{"at":1704067204645,"turnId":"turn_4rR2AotKynJS2bckdy6rMP","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(18, 3, '{"at":1704067204654,"turnId":"turn_4rR2AotKynJS2bckdy6rMP","facts":[{"type":"reply","id":"dNFE6Y7EifSV","model":"sample","message":{"role":"assistant","content":"好的。"},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"好的。","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"completed","stopReason":"stop"}]}'),
	(21, 1, '{"at":1704067204745,"turnId":"turn_7ZGetJJcC17epGYuBuNTyj","facts":[{"type":"turn","settings":{"auth":{"roles":[],"tenant":"acme"},"channel":{"name":"desk","chatKey":"be58738f3d574c2b08039fbbd3d6d1d2","isGroup":false,"sessionId":"desk-08039fbbd3d6d1d2-0","speaker":{"id":"4","userId":"desk:4"}},"extra":{"channel":{"name":"desk","isGroup":false,"chatId":"4","speaker":{"id":"4","userId":"desk:4"}}}}},{"type":"values","values":{"belay:untrusted":true}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Hello."}]}]}'),
	(21, 2, '{"at":1704067204755,"turnId":"turn_7ZGetJJcC17epGYuBuNTyj","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(21, 3, '{"at":1704067204762,"turnId":"turn_7ZGetJJcC17epGYuBuNTyj","facts":[{"type":"reply","id":"5kmGiALdhnvN","model":"sample","message":{"role":"assistant","content":"好的。"},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"好的。","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"completed","stopReason":"stop"}]}'),
	(24, 1, '{"at":1704067204832,"turnId":"turn__8BR47SHF5CwpHDROauIFx","facts":[{"type":"turn","settings":{"auth":{"roles":[],"tenant":"acme"},"channel":{"name":"desk","chatKey":"b742d997cfe5003d9963a3a0b656b0d4","isGroup":false,"sessionId":"desk-9963a3a0b656b0d4-0","speaker":{"id":"5","userId":"desk:5"}},"extra":{"channel":{"name":"desk","isGroup":false,"chatId":"5","speaker":{"id":"5","userId":"desk:5"}}}}},{"type":"values","values":{"belay:untrusted":true}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!pay {\"what\":\"P1\"}"}]}]}'),
	(24, 2, '{"at":1704067204841,"turnId":"turn__8BR47SHF5CwpHDROauIFx","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(24, 3, '{"at":1704067204857,"turnId":"turn__8BR47SHF5CwpHDROauIFx","facts":[{"type":"reply","id":"I2SmXxNXj2cU","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_TddA1fonblkv","name":"pay","args":{"what":"P1"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(24, 4, '{"at":1704067204865,"turnId":"turn__8BR47SHF5CwpHDROauIFx","facts":[{"type":"asked","callId":"call_TddA1fonblkv","request":{"id":"call_TddA1fonblkv","kind":"approval","tool":"pay","args":{"what":"P1"}}},{"type":"stop","text":"","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"suspended","pending":[{"id":"call_TddA1fonblkv","kind":"approval","tool":"pay","args":{"what":"P1"}}]}]}'),
	(26, 2, '{"at":1704067204983,"turnId":"turn_50AjwJzvCcBq","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(26, 3, '{"at":1704067204990,"turnId":"turn_50AjwJzvCcBq","facts":[{"type":"reply","id":"vTgerhbB4cx8","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_ED5ipq3xXq5R","name":"watch","args":{"what":"cleared"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(26, 4, '{"at":1704067204994,"turnId":"turn_50AjwJzvCcBq","facts":[{"type":"task","task":{"id":"turn_N3xdXioz4OKr","sessionId":"watch-SpoiO5HYthIp","label":"watch","status":"running","isTool":true},"callId":"call_ED5ipq3xXq5R","waitMs":0,"fresh":true},{"type":"result","message":{"role":"tool","toolCallId":"call_ED5ipq3xXq5R","name":"watch","content":"watch (id watch-SpoiO5HYthIp) is working in the background. Its result will be sent to you; do not poll."}}]}'),
	(27, 1, '{"at":1704067205027,"turnId":"","facts":[{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(26, 6, '{"at":1704067205055,"turnId":"turn_DsWBVDtycsNs","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!run_code {\"code\":\"const draw = Math.random() + \\\" \\\" + Date.now();\\nreturn [draw, await tools.book({ what: draw }), await tools.book({ what: \\\"S2\\\" })].join();\"}"}]}]}'),
	(26, 7, '{"at":1704067205080,"turnId":"turn_DsWBVDtycsNs","facts":[{"type":"reply","id":"tlSysis8zzM4","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_9jl26uMSCo2J","name":"run_code","args":{"code":"const draw = Math.random() + \" \" + Date.now();\nreturn [draw, await tools.book({ what: draw }), await tools.book({ what: \"S2\" })].join();"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(26, 8, '{"at":1704067205093,"turnId":"turn_DsWBVDtycsNs","facts":[{"type":"started","callId":"call_9jl26uMSCo2J","effect":"idempotent"}]}'),
	(27, 2, '{"at":1704067205100,"turnId":"turn_N3xdXioz4OKr","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"variant":{"budget":{}},"run":{"name":"watch","args":{"what":"cleared"}}},"heritage":{"lineage":{"sessionId":"killed","rootSessionId":"killed","depth":0,"label":"watch","role":null},"ancestors":[{"sessionId":"killed","turnId":"turn_50AjwJzvCcBq","label":"watch","toolCallId":"call_ED5ipq3xXq5R"}],"remembered":[],"tenant":"acme","task":""}}]}'),
	(27, 3, '{"at":1704067205126,"turnId":"turn_N3xdXioz4OKr","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_ukijLc8iJggR","name":"watch","args":{"what":"cleared"}}]}]}]}'),
	(27, 4, '{"at":1704067205147,"turnId":"turn_N3xdXioz4OKr","facts":[{"type":"started","callId":"call_ukijLc8iJggR","effect":"idempotent"}]}'),
	(27, 5, '{"at":1704067205168,"turnId":"turn_N3xdXioz4OKr","facts":[{"type":"step","status":"started","callId":"call_ukijLc8iJggR","id":"call_ukijLc8iJggR_8RfvkzW3lpyBXGj48j0fbY","kind":"signal","name":"cleared"}]}'),
	(26, 11, '{"at":1704067205752,"turnId":"turn_DsWBVDtycsNs","facts":[{"type":"step","callId":"call_9jl26uMSCo2J","id":"call_9jl26uMSCo2J_Yn_xKs1K8Oj5St03XjEsIE","name":"book","kind":"call","status":"completed","value":"book 0.855984955560416 1704067205118","write":"done"}]}'),
	(26, 12, '{"at":1704067205761,"turnId":"turn_DsWBVDtycsNs","facts":[{"type":"step","status":"started","callId":"call_9jl26uMSCo2J","id":"call_9jl26uMSCo2J_RAdlVTKYAdrQ1Yfrl75fJx","kind":"call","name":"book","args":{"what":"S2"}},{"type":"started","callId":"call_9jl26uMSCo2J_RAdlVTKYAdrQ1Yfrl75fJx","effect":"write"}]}'),
	(27, 7, '{"at":1704067206061,"turnId":"turn_N3xdXioz4OKr","facts":[{"type":"step","callId":"call_ukijLc8iJggR","id":"call_ukijLc8iJggR_8RfvkzW3lpyBXGj48j0fbY","name":"cleared","kind":"signal","status":"completed","value":"by customs"}]}'),
	(27, 8, '{"at":1704067206162,"turnId":"turn_N3xdXioz4OKr","facts":[{"type":"result","message":{"role":"tool","toolCallId":"call_ukijLc8iJggR","name":"watch","content":"by customs"},"output":{"accepted":true,"value":"by customs"}}]}'),
	(27, 9, '{"at":1704067206168,"turnId":"turn_N3xdXioz4OKr","facts":[{"type":"stop","text":"by customs","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"completed","stopReason":"stop","output":"by customs"}]}');
INSERT INTO belay.files OVERRIDING SYSTEM VALUE VALUES
	('ccd29a40-4924-e38a-2df2-e51c65e2a3f2', '904538d1-d9ef-abd5-677e-8fc806a99745', 'd8994ac0-530a-2527-d727-c564d30d9a41', 1, 1704067201396, 'agent', 'ana', 'room', 'uploads/heagmihgla/货单.txt', '\x343020626f786573206f6620746561'),
	('e79946e9-ca29-3351-1c6c-d83e8a920c8d', '0887e7ca-8d5f-8699-e77b-8da18ca79cc9', 'd8994ac0-530a-2527-d727-c564d30d9a41', 2, 1704067201498, 'agent', 'ana', 'belay:images', 'uzbMrscdEWFMdW6ogXAHjI/7Fg9Hye770hgrjwg2ZurN9wFQAuLlt-cseaFvYFbv5o', '\x646174613a696d6167652f706e673b6261736536342c6956424f5277304b47676f414141414e5355684555674141414145414141414243414141414141366670745641414141436b6c45515652346e474e674141414141674142534b2b6b63514141426468305256683051323974625756756441416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434253746e71554141414141456c46546b5375516d4343'),
	('dc0bd38c-f045-7685-a3cf-f2c8f1e3f01b', 'efab0392-6477-74a1-98fa-b93ac920fbf3', 'b1322c20-c8a9-55f5-12a4-3e64be7df630', 3, 1704067201581, 'agent', '', 'belay:feedback', 'zUWd68znToohPwD3B0X5tF/uzbMrscdEWFMdW6ogXAHjI/WIdIivJWoYRuBu70ph76ky', '\x7b22757365724964223a22616e61222c2274656e616e74223a2261636d65222c2273657373696f6e4964223a22686973746f7279222c227475726e4964223a227475726e5f75514e786972336e774d6641222c2273636f7265223a312c22636f6d6d656e74223a22517569636b2e227d'),
	('3d85e7c0-547b-ddab-1e8d-7a93f2c3d9af', '904538d1-d9ef-abd5-677e-8fc806a99745', 'd8994ac0-530a-2527-d727-c564d30d9a41', 4, 1704067201668, 'agent', 'ana', 'room', 'quote.csv', '\xe4b88ae6b5b72c31323030'),
	('61d43293-62fb-9a7c-f53d-930173874ab7', '92200188-52e8-1dcf-5cb4-84e8cdaafa0c', 'b1322c20-c8a9-55f5-12a4-3e64be7df630', 5, 1704067201945, 'agent', '', 'belay:keys', 'links', '\x016026078cab867e9973fb4eb227500c2fba5f6a348ec41f539e998510eac999'),
	('805c9c79-2309-e7eb-e5dc-3403b815ca80', 'f613f166-da70-8281-71ec-2c01aa5bd9d0', 'd8994ac0-530a-2527-d727-c564d30d9a41', 6, 1704067202925, 'agent', 'ana', 'belay:followUps', 'ledger.json', '\x5b7b226964223a22666f6c6c6f7775705f343762396232633764663463222c2273657373696f6e4964223a2274696d657273222c227475726e4964223a227475726e5f4d6748517151573867354b32227d5d'),
	('4ecbd3c2-902d-43c2-8ca2-292db1451d09', '6728b0bc-fe43-0fdf-a4ac-4cb40034de4c', '43a74e2b-14e0-c336-b430-62e2855187b1', 7, 1704067203033, 'agent/jobs', '', 'belay:credentialUsers', 'cd459debcce74e8a213f00f70745f9b4', '\x22616e6122'),
	('bb1ef65e-3f60-f1c6-9339-88b3ad9459f5', '096ec64a-4f30-21b2-07f8-bebea85bea6b', 'd8994ac0-530a-2527-d727-c564d30d9a41', 8, 1704067203037, 'agent', 'ana', 'belay:credentials', 'wiki', '\x0184f7feed5160838815806be61a964e4e6b2489e55a26a9e0ea610449f8063a4f8bcd33c452d0bdb5d04e33601ca5'),
	('1e19594a-df3a-9f7b-f08b-0d94c6008e7f', '096ec64a-4f30-21b2-07f8-bebea85bea6b', 'd8994ac0-530a-2527-d727-c564d30d9a41', 9, 1704067203213, 'agent', 'ana', 'belay:credentials', '.sign-in/512x9KKwLyQC7pcm', '\x015800b65b2911720ef0255c7ad0292a6515696a8eac29ec26036e2bbcafd880d286af510d911366ee74165104c3bc58040ff952cc26f7958762f7922348ec981e67cf20b35d0ea749f4a1dc44e23c98d75b06b4705e1cb5b3b7f7e49ee48ac94d7baf76e460b8a6ee4fdfdf3fb0f42fbd95b7275ec52dc4188415e639b8758037c57dad0d16e723f6d8ca35675b9320c37a34da253985648fe2dab96d770a1338ae93d2dc1f9d1cab6e23bffb1a9d20b5a70b13dc09a0ee1fff9a23d2c69dfb8fcd1faa17bc1321e8ae0ef08bc50283239fbdff478329a5b89ae0426b772e848a70c5c50497933bbcc78aad5dc1435c9f9125e34a61f3bd9811e9a1d9e9a6cce84a86b792e5802d6ead9348dbd786463746cdb8b593466f5320360bd1e173fcbd1da872d67b09321e62cfe8197e470f68c89962f7ee2e6ff178aa432c92c24eb2fba2cd0e1e7097105f66d3f54c79a9335dfd368f5994df2d15e539c72cd93cb37c314a3e1592dd6356d31c79c917173850f575709938d8f0d11c942d78344d1d99aa564326788f4603ba67050b5aa3086e0b301a0431606c33ff6f5a801a13a50bbb984cb0961d4d6fa9dc6ca4e14d21b126d065778eed1007e47eab6fd78631c0860e762d392b6a3a7c65ab375760ed0c729ea5a98aa8e196f81f3b46af218ce290a017e1150b8512b7e69bdc40a095d245f485c9799165f7e7ef2c09259b3707737bb35698e44090f51867f8df75a1df4d259c3393714a4dea4b3d3273b5a550157f012a177c0d2a06fc3a34e3dc3c96ebfdeee6170ab5c9f2486a4b7523201cfdae566b09410202ee1aae260814fe421a053bb2bc3a20f3c8c6800c45a0e014e26fc22794a1e9ca9e911e2e550bf15950682a7692258d2563a4eeb9ff33b71c5161fc8fb33aed9f6b0b051e37e893ddd480963a193f93e5f81f2f080e1e1cc53bbf1a8aad3c601b804f2735afdcc75c20e7abfc6f9584cab4ef33e8ee02911b3c9ca991afac021053d0023adc83b7db0cab05a000fab3559c'),
	('c4e3a212-27fc-4273-b6e6-38f55c65a68e', '6728b0bc-fe43-0fdf-a4ac-4cb40034de4c', '43a74e2b-14e0-c336-b430-62e2855187b1', 10, 1704067203262, 'agent/jobs', '', 'belay:credentialUsers', 'e02eb0bdea48ccdb350ea2fcb434bd89', '\x22626f22'),
	('f1ce4e7e-a4c2-d142-9232-1780fe8351bf', '89607103-5ba4-0e27-9f4a-d53c2a776f0a', '02e016f3-29d2-5d1f-1853-e8e3fdd125e5', 13, 1704067203313, 'agent', 'bo', 'belay:credentials', 'oauth:crm', '\x01cde3985da98970464787f1084771bddb77ad08f71bb1a1edccc109bee3175622870af95312a21703696336e193235658449c53c3fba6ebd133b8ac086629eba3f6725642780d644eb6b6ab6848c7838708ab94c0480392f5bdb16a5d535221c4b83d1c87416e97228d692734a748fc28f1989da083669e6aa3f55917917a7923d8e6b304675d4b3054ac178d3670228fbb9f488d28d36c5b5730fa35205079cd834b05db9c7d162e2a453410a3d306f8d4acb055f8532b37b31c8f547400728ce3384dcde8db2002cf5d16cfc786af3e08b8d503ce19a0b70c5779548ba1eb4b06eb26fc721587c5f26fdfea53782a9734fb3f38fd2c6a227ca190e25c92ad5e49dddbd9efc5760f6f6d0955c8cf54e51fe9d7279bffe0657a766475793d25c9eb4a4da883373a02213b0c5077844452'),
	('c74c632c-e88a-9437-b587-355bba39711e', '4f8a6e13-e455-3265-c9e7-f3ede8edb001', '4a82b158-7c91-951a-fa56-b940b5860763', 14, 1704067204690, 'agent/outbox/jobs', '', 'undelivered', '001704067204660-07b93c71b7261a2e-822b33ad87c148a0-23f868a6b11cc075', '\x7b226964223a226d73675f4e54505357595756396d6454364333467a3066486e493437222c2264657374696e6174696f6e223a226368616e6e656c3a6465736b222c226174223a313730343036373230343636302c22757365724964223a226465736b3a33222c2274656e616e74223a2261636d65222c2273657373696f6e4964223a226465736b2d313565333333393933353866383963332d30222c22626f6479223a7b22636861744b6579223a223037623933633731623732363161326531356533333339393335386638396333222c2274797065223a2274657874222c2274657874223a22e5a5bde79a84e38082222c227475726e4964223a227475726e5f34725232416f744b796e4a533262636b647936724d50227d2c22617474656d707473223a312c226572726f72223a2254686520626f7420697320626c6f636b65642e222c226761766555704174223a313730343036373230343638387d'),
	('0b5b9db3-b914-8c79-d9c3-1b80a02efa5d', 'efab0392-6477-74a1-98fa-b93ac920fbf3', 'b1322c20-c8a9-55f5-12a4-3e64be7df630', 15, 1704067205956, 'agent', '', 'belay:feedback', 'zUWd68znToohPwD3B0X5tF/t4Vh3s6jwvhyHwomu4u81k/YGZ0sFQAcnx9rJMgCrjqkI', '\x7b22757365724964223a22616e61222c2274656e616e74223a2261636d65222c2273657373696f6e4964223a226b696c6c6564222c227475726e4964223a227475726e5f3530416a774a7a7643634271222c2273636f7265223a2d317d');
INSERT INTO belay.format VALUES
	(2);
INSERT INTO belay.inbox OVERRIDING SYSTEM VALUE VALUES
	(1, '048ede80-08e0-0de8-92de-19f8da993d18', 1, '9e286b33-3075-4c30-87ee-8457b402dbd8', NULL, NULL),
	(1, '22b7d64e-d378-ffa4-76bc-b1a5290de45a', 3, 'd9fe681e-18eb-4900-aaf2-624788ed85db', NULL, NULL),
	(1, 'b95c4d28-77e2-372f-ba49-5c7b1056a92e', 5, '420f5cb9-d257-4778-b2b1-165b4ee8d478', NULL, NULL),
	(1, 'c5bcf1ce-ebc6-fc12-8583-27dbb2d521f1', 7, 'a8e488eb-95e5-404e-b19f-fc99107ed1b0', NULL, NULL),
	(1, '3e0fb89f-ed2b-4d27-f837-f8e2a3bc6884', 9, '0612ffb2-d58c-49b6-b8e6-2639ee332c63', NULL, NULL),
	(1, '41cbe379-0110-35cd-0965-bd74921b1928', 11, 'ec0b437f-5320-404a-a6a7-483da983ec54', NULL, NULL),
	(1, '51add25f-c2f3-3273-4f86-d76849c43b1b', 13, '480e577b-0313-433d-b233-5006458e40ec', NULL, NULL),
	(1, 'ce7d3545-02b6-a478-e5ad-fee6cf4cebbb', 14, '870f5336-6051-4c51-8c04-f004619b058d', NULL, NULL),
	(1, 'e0444a4b-f6c9-11a3-e9bc-4a50a585eef2', 17, '13cdfdd6-9ee7-4ae5-9b35-e846afb9dc9c', NULL, NULL),
	(1, '3a2d2119-46e0-d700-32d1-b5dccec4ead2', 20, '70351cf0-712f-48c0-a476-29e057f7725b', NULL, NULL),
	(1, 'bfd41cd7-9087-ab5f-b3b4-dce2195428a7', 19, '72c4d8f7-db5f-414f-aa96-e4af5c93331d', NULL, NULL),
	(1, 'fd4ad6fe-e404-c5a2-8b62-ff38d7c5c162', 23, 'fb0824f1-b6bb-4e81-aa14-58a56b924836', NULL, NULL),
	(1, 'f1a8a081-a308-38a3-ed96-86727c9ef3fe', 25, '8fac9164-785f-4437-844f-2d310bac6096', NULL, NULL),
	(1, '34ccccf4-5f19-89a0-f9e0-6275dcf3feda', 27, '8270d18c-53e8-416b-8904-7a4f687f5693', NULL, NULL),
	(2, '238116a9-ce14-8a60-cd3d-91a147ab3486', 29, NULL, 'msg_sTmBklB66ip1Gapx0iWGpGKz', '{"id":"msg_sTmBklB66ip1Gapx0iWGpGKz","destination":"webhook:desk.invalid:1f2b411c3c49","at":1704067202040,"userId":"ana","tenant":"acme","sessionId":"history","body":{"type":"handoff","agent":"agent","userId":"ana","event":{"type":"handoff","on":true,"sessionId":"history","turnId":"turn_DMZ9y4u1KZLh","seq":40,"at":1704067202040}}}'),
	(1, '1eecd85b-1d8d-13cb-ea15-c860f73daa05', 30, '8de00f8f-b780-423a-988c-d1d964458557', NULL, NULL),
	(1, '02105fee-fe46-5208-f43c-b34815f6b8b0', 32, 'da5d0a09-52e7-4b22-bd40-ecd4ae240c17', NULL, NULL),
	(2, '22b83a13-c1f3-4d0c-1b37-eab9e3a339d1', 34, NULL, 'msg_NB7ZgFHGHePLr6iKZYFZmZhl', '{"id":"msg_NB7ZgFHGHePLr6iKZYFZmZhl","destination":"webhook:desk.invalid:1f2b411c3c49","at":1704067202106,"userId":"ana","tenant":"acme","sessionId":"history","body":{"type":"handoff","agent":"agent","userId":"ana","event":{"type":"handoff","on":false,"sessionId":"history","turnId":"turn_ov5MrW1aSrKX","seq":42,"at":1704067202106}}}'),
	(1, '84fcfe24-f4fb-ee1a-957d-cda57a221b35', 35, '7befe0d9-b4e8-46f3-83af-424cf5d18b38', NULL, NULL),
	(3, '22f6fc89-a498-69ed-5e17-980909391b2f', 37, 'de332417-3771-4484-920a-fe328da20e12', NULL, NULL),
	(4, '6fa89aec-7d95-e496-7129-a1916c20556d', 39, '72e56f9d-673a-42ed-a839-35a29fbcff88', NULL, NULL),
	(5, '9740432c-e454-5e6d-af6c-20bc890d572c', 41, 'fe30fb3a-066e-4798-970e-4695fe53b151', NULL, NULL),
	(6, '08aa26d8-9b2d-8189-c0c3-38106afe72d2', 44, NULL, NULL, NULL),
	(6, 'd537ec76-084d-3889-3c2f-04b5eab14dd7', 43, NULL, NULL, NULL),
	(7, 'fe89630e-4e55-0703-823c-e295e75f82be', 46, 'f90dd688-678f-4f86-aa4d-ce3ede5db7b1', NULL, NULL),
	(5, '42632404-7199-6555-e8d2-a6b23914975f', 49, NULL, 'listen:call_qyEkdifJ04sh_8Cyje_ij0E4EiHdZ28n1MA:5', '{"type":"listen","name":"docked","sessionId":"watch-zhBRMo4qmdLV","waitId":"call_qyEkdifJ04sh_8Cyje_ij0E4EiHdZ28n1MA"}'),
	(7, 'abf64b72-748c-869c-60fb-fe8eaa62f65a', 50, '467a2d01-e2be-4434-8b98-1642b7513268', 'followup_47b9b2c7df4c', '{"type":"timer","at":1704068400000,"input":"Any news?","settings":{"auth":{"roles":[],"tenant":"acme"}},"repeat":{"cron":"20 8 * * *","timeZone":"Asia/Shanghai"},"orderedBy":"turn_MgHQqQW8g5K2","queuedAt":1704067202931}'),
	(7, '61949b0f-7372-9a76-43d1-cf7b9451ca65', 51, '864657d5-7a60-4367-99be-0c736d7e9b47', 'turn_4etdY9av9J6h', '{"type":"timer","at":1704068100000,"input":"Run book.","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"run":{"name":"book","args":{"what":"B2"}}},"queuedAt":1704067202945}'),
	(7, 'bea64a85-5603-f5b5-d6b1-2b3a80870c54', 52, '0fdfe0da-66be-43f3-aafb-1fad17217653', 'turn_YH300xwxts46', '{"type":"timer","at":1735689600000,"input":"Renew?","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}},"queuedAt":1704067202958}'),
	(8, '30e3c3d1-671a-312f-ab4f-84cc59a2c966', 53, '84c14c97-8bbc-44ea-8863-dfa1f08c3ff2', NULL, NULL),
	(8, '173d7f7f-bfe6-3409-fa4c-cc7ad8c2c42a', 55, '20c72bd5-f3a0-4603-b2a9-d293927bad12', NULL, NULL),
	(9, '3a388cff-42b0-0187-0c4d-a50f577dfa10', 57, NULL, 'msg_9SJt6osp5QbIs4VWvPcHEiUL', '{"id":"msg_9SJt6osp5QbIs4VWvPcHEiUL","destination":"webhook:desk.invalid:1f2b411c3c49","at":1704067203015,"userId":"ana","tenant":"acme","sessionId":"failed","body":{"type":"handoff","agent":"agent","userId":"ana","event":{"type":"handoff","on":true,"sessionId":"failed","turnId":"turn_l07pSuvhOKYg","seq":4,"at":1704067203015}}}'),
	(10, 'ae2ba3ad-55d4-800b-dabf-7efba29f1fdb', 58, 'd073dad5-3b88-49f6-8f01-925f398dbd1e', NULL, NULL),
	(11, 'a01c45ad-d7c2-8985-aec3-ecf1a8850a3f', 60, '3fc2b89f-91f4-4712-baee-5093463a18e3', NULL, NULL),
	(11, '7e0495a1-4f67-a619-ee31-e79a540b6c7d', 62, 'ff117485-b7a0-4007-9933-a7ac89b97356', NULL, NULL),
	(12, 'c2c0b07b-aed1-a9ca-3cf9-f33197a2d0f0', 64, '1513c384-43d0-4a48-8691-a7996ba13a70', NULL, NULL),
	(13, '5cb4adb9-aba4-e80a-922e-044b6adfd7cb', 65, NULL, NULL, NULL),
	(12, 'f952ffbd-c0a2-0745-5b14-367b9a066d8a', 69, '1c570b99-49a7-4f53-85da-47078f273b71', NULL, NULL),
	(15, 'ec3e7826-942e-1ef8-4d1a-812808580061', 72, '512bd6c7-743e-4f1f-8075-2e9a99afe11b', NULL, NULL),
	(18, 'f97d662a-3cf9-9998-1552-a1ddfae8233c', 77, NULL, NULL, NULL),
	(17, '535cb4ef-264b-7654-16b4-c38f6817a596', 76, '65627ce5-34a9-4861-92e8-04d0c9ffe120', NULL, NULL),
	(20, 'f9848ae9-b22c-d817-01ec-69115e365aeb', 82, 'c797faa7-92c5-47e5-81f2-b388c8c47922', NULL, NULL),
	(21, '2bbca77a-2951-d55a-41e5-9e384546c03d', 83, NULL, NULL, NULL),
	(22, '36b80278-3d1a-d2a6-aa22-73653e0c636a', 86, NULL, 'msg_N6t5U2WC2cpyXKRh7viPUn4p', '{"id":"msg_N6t5U2WC2cpyXKRh7viPUn4p","destination":"channel:desk","at":1704067204770,"userId":"desk:4","tenant":"acme","sessionId":"desk-08039fbbd3d6d1d2-0","body":{"chatKey":"be58738f3d574c2b08039fbbd3d6d1d2","type":"text","text":"好的。","turnId":"turn_7ZGetJJcC17epGYuBuNTyj"}}'),
	(23, '31ffd1a3-9b0d-9231-d1f1-098ccba131bf', 87, '38f95b46-cccc-482b-a235-0242ed556daf', NULL, NULL),
	(24, '4ad90633-f7f7-76fd-9ffc-0f37ff1bab08', 88, NULL, NULL, NULL),
	(23, 'b19a8e60-6bed-e69f-d491-3b89c4eafff3', 92, '1c02c9a7-12d0-4139-a8ec-347e6f0e25f9', NULL, NULL),
	(20, 'b05e942a-10c9-0581-9d1a-85e5847ec424', 95, '806dff2b-455b-4346-8ae6-d5dc812ee71f', 'message:5ade1632bb65785d8b98f2805c1327a9', '{"type":"message","at":1704067204908,"owner":{"userId":"desk:4","personId":"4"},"message":{"id":"unread","chat":{"id":"4","isGroup":false},"sender":{"id":"4"}},"text":"!book {\"what\":\"B3\"}"}'),
	(26, 'cea5743f-25f5-67df-7e95-9bfd9aad7712', 96, '8f3d1e61-1e88-4525-8312-cf870f55ad33', NULL, NULL),
	(27, 'ec496327-53a0-14b1-cf22-1474949a2f75', 99, NULL, NULL, NULL),
	(26, 'fa09f9b1-ff42-5a2a-bc95-96eb55c6225f', 100, 'e7d9b82c-f419-4b13-9c33-97762e03c0d3', NULL, NULL),
	(27, 'f65a02f6-6aff-3a1c-8ec0-0e43064f814a', 98, NULL, NULL, NULL),
	(26, 'da361e6a-6644-48b9-6863-92d71902dbfe', 104, NULL, 'listen:call_ukijLc8iJggR_8RfvkzW3lpyBXGj48j0fbY:5', '{"type":"listen","name":"cleared","sessionId":"watch-SpoiO5HYthIp","waitId":"call_ukijLc8iJggR_8RfvkzW3lpyBXGj48j0fbY"}'),
	(26, 'c4aa5307-820b-862a-feb1-33d5d6136546', 105, 'd736353b-a02d-4a97-a4b1-ebd80458dbe0', 'title:IkUu4zRCt4Nb', '{"type":"title","title":"Cut short"}'),
	(26, '482d4c63-2da9-96c6-5bba-1c0fc79157e7', 106, 'c5533e8e-9d70-4dce-bbc6-9e53ea4eb828', 'feedback:3xphkubQsZQt', '{"type":"feedback","turnId":"turn_50AjwJzvCcBq","feedback":{"score":-1}}'),
	(26, '79fca1e8-15c1-1281-6f48-e1f6eed36bd4', 107, '26b20390-2ae7-4790-8f8e-2d0bbcf574b5', 'signal:eAqt6EbQ4irN', '{"type":"signal","name":"sailed","value":"early","queuedAt":1704067205969}'),
	(26, '18c4dfcc-dc92-5eba-425c-656d44b23f8d', 108, '2d08808d-3a13-4ad8-a052-16a93cdca2c8', 'turn_ej8dV24GkmDE', '{"type":"say","text":"We are on it."}'),
	(26, '7f971509-bcb7-7c6b-5626-21a11684bea0', 109, 'f7cdefc0-c5b7-478e-b23d-fdbd7c63e186', 'handoff:ZkPxxwLHjSXl', '{"type":"handoff","on":true}'),
	(26, 'a65ad270-9796-6763-49a1-9c6f5c20affd', 110, '8881c594-8546-4a00-9b4e-c4872b001f40', 'turn_yrof8sLPe7n6', '{"type":"turn","input":"Withdrawn.","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}},"queuedAt":1704067206024}'),
	(26, '8090b7c5-a3b3-62c8-ae69-6e6c45c54309', 111, '3e37dc6b-f149-484e-bdbe-ec66cc7f96e9', 'withdraw:ANWroxW27eWg', '{"type":"withdraw","itemId":"turn_yrof8sLPe7n6"}'),
	(27, 'f227b171-5a42-a20b-ce53-eaff3bea0a70', 112, '4e3399da-b69e-4bc0-a3c0-f1a25ae4329f', NULL, NULL),
	(26, '051faf4a-dd90-c427-5e8d-1c4d0816da3a', 114, NULL, 'unlisten:call_ukijLc8iJggR_8RfvkzW3lpyBXGj48j0fbY:5', '{"type":"unlisten","listenId":"listen:call_ukijLc8iJggR_8RfvkzW3lpyBXGj48j0fbY:5"}'),
	(26, 'b27055b5-71a1-e62d-3f7d-95f2ac91431a', 115, NULL, 'report:turn_N3xdXioz4OKr:0', '{"type":"report","task":{"id":"turn_N3xdXioz4OKr","sessionId":"watch-SpoiO5HYthIp","label":"watch","status":"completed"},"text":"by customs","learned":{"doubts":[],"remembered":[]},"usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"pending":[]}');
INSERT INTO belay.model_calls VALUES
	('agent', 1704067201515, 'KFPXB48icP5f', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067201625, 'nJG4RmERzysS', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067201673, 'Bal7IFTQcOkF', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067201721, 'fOXbbox2gwj4', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067201734, 'Sp0UmtC3ukxe', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067201875, 'eT1mHTHcC5Xl', 'ana', 'acme', 'history', 'sample', 1567, 2, 0, 0, 0, 1.577),
	('agent', 1704067201977, 'bFQxdntdmiGV', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067202003, 'O24vcairZZ91', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067202150, 'FfhB4m91eGQW', 'ana', 'acme', '', 'sample:meanings', 1, 0, 0, 0, 0, NULL),
	('agent', 1704067202157, 'YOgIlRoHC12n', 'ana', 'acme', '', 'sample:meanings', 19, 0, 0, 0, 0, NULL),
	('agent', 1704067202179, 'F0HRUz6bV0FK', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067202808, 'uP2HjZzh5vMq', 'ana', 'acme', 'background', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067202827, 'hRn8t5Hf7PVC', 'ana', 'acme', 'background', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067202874, 'GCjznAvoSyBT', 'ana', 'acme', 'timers', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067202933, 'ycxCoOYbltFn', 'ana', 'acme', 'timers', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067202983, 'tOOnwwh9NVyJ', 'ana', 'acme', 'failed', 'sample', 0, 0, 0, 0, 0, NULL),
	('agent', 1704067203567, 'afr0yalSVRRs', 'bo', 'acme', 'desk-407cea68ab50ce25-0', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067204654, 'pAWE7It6dIWw', 'desk:3', 'acme', 'desk-15e33399358f89c3-0', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067204762, 'bce5PC0lacxI', 'desk:4', 'acme', 'desk-08039fbbd3d6d1d2-0', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067204857, 'k0l7xFxHGOGi', 'desk:5', 'acme', 'desk-9963a3a0b656b0d4-0', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067204989, 'TV9CQmX9xejh', 'ana', 'acme', 'killed', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067205020, 'TSNYWIlREZr4', 'ana', 'acme', 'killed', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067205080, 'kEK1bOpnouQ5', 'ana', 'acme', 'killed', 'sample', 10, 2, 0, 0, 0, 0.02);
INSERT INTO belay.passages VALUES
	(1, 1, 1, 0, 17, '2870ab136532ddec8df0', '''1x40'' ''1x_d259aa8ef98a8b91d'' ''1x_sattach'' ''1x_sheagmihgla'' ''1x_stxt'' ''1x_s单'' ''1x_s货'' ''1x_s货单'' ''1xattach'' ''1xattachment'' ''1xbox'' ''1xboxes'' ''1xfull'' ''1xheagmihgla'' ''1xid'' ''1xis'' ''1xname'' ''1xof'' ''1xpath'' ''1xtea'' ''1xthe'' ''1xtxt'' ''1xupload'' ''1xuploads'' ''1xvessel'' ''1x单'' ''1x货'' ''1x货单''', '{"text":"The vessel is full.\n<attachment id=\"heagmihgla\" name=\"货单.txt\" path=\"uploads/heagmihgla/货单.txt\">\n40 boxes of tea\n</attachment>","meta":{"seq":1,"index":0,"at":1704067201473,"turnId":"turn_uQNxir3nwMfA","role":"user"}}'),
	(1, 2, 1, 1, 1, '092cd95e8a64d58d136c', '''1x_d259aa8ef98a8b91d'' ''1x好'' ''1x好的'' ''1x的''', '{"text":"好的。","meta":{"seq":3,"index":0,"at":1704067201515,"turnId":"turn_uQNxir3nwMfA","role":"assistant"}}'),
	(1, 3, 1, 2, 1, '0aab51e512e14d342a87', '''1x_d259aa8ef98a8b91d'' ''1xquot'' ''1xquote''', '{"text":"!quote {}","meta":{"seq":6,"index":0,"at":1704067201621,"turnId":"turn_RHVQ6Zsm115E","role":"user"}}'),
	(1, 4, 1, 3, 1, '405fdb731568b4adddf8', '''1x_d259aa8ef98a8b91d'' ''1xquot'' ''1xquoted''', '{"text":"Quoted.","meta":{"seq":8,"index":0,"at":1704067201669,"turnId":"turn_RHVQ6Zsm115E","role":"tool","name":"quote","tool":"quote"}}'),
	(1, 5, 1, 4, 2, '2406089d7e9323819280', '''1x_d259aa8ef98a8b91d'' ''1xquot'' ''1xquoted'' ''1xresult''', '{"text":"Result: Quoted.","meta":{"seq":9,"index":0,"at":1704067201673,"turnId":"turn_RHVQ6Zsm115E","role":"assistant"}}'),
	(1, 6, 1, 5, 2, '805ab0662a63b18669f5', '''1x_d259aa8ef98a8b91d'' ''1xb1'' ''1xbook'' ''1xwhat''', '{"text":"!book {\"what\":\"B1\"}","meta":{"seq":10,"index":0,"at":1704067201718,"turnId":"turn_1xA9R5bDIKF2","role":"user"}}'),
	(1, 7, 1, 6, 1, '5b950e77941d01cdf246', '''1x_d259aa8ef98a8b91d'' ''1xb1''', '{"text":"B1","meta":{"seq":11,"index":1,"at":1704067201722,"turnId":"turn_1xA9R5bDIKF2","role":"assistant","tool":"book"}}'),
	(1, 8, 1, 7, 2, '2900ebe16eb99a7e078c', '''1x_d259aa8ef98a8b91d'' ''1xb1'' ''1xbook''', '{"text":"book B1","meta":{"seq":13,"index":0,"at":1704067201730,"turnId":"turn_1xA9R5bDIKF2","role":"tool","name":"book","tool":"book"}}'),
	(1, 9, 1, 8, 3, 'e5d9e36dfb4aebcd5180', '''1x_d259aa8ef98a8b91d'' ''1xb1'' ''1xbook'' ''1xresult''', '{"text":"Result: book B1","meta":{"seq":14,"index":0,"at":1704067201734,"turnId":"turn_1xA9R5bDIKF2","role":"assistant"}}'),
	(1, 10, 1, 9, 1, '5004d039011ea83d5cd0', '''1x_d259aa8ef98a8b91d'' ''1xstall''', '{"text":"!stall","meta":{"seq":16,"index":0,"at":1704067201814,"turnId":"turn_jbN5Ji0ZFAlp","role":"user"}}'),
	(1, 11, 1, 10, 1, 'fad6abdc170bfd83b984', '''1x_d259aa8ef98a8b91d'' ''1xa'' ''1xhalf''', '{"text":"Half a","meta":{"seq":20,"index":0,"at":1704067201880,"turnId":"turn_jbN5Ji0ZFAlp","role":"assistant"}}'),
	(1, 12, 1, 11, 2, '2ca1271673aa64d73842', '''1x_d259aa8ef98a8b91d'' ''1xrun'' ''1xtrack''', '{"text":"Run track.","meta":{"seq":21,"index":0,"at":1704067201920,"turnId":"turn_XneMZ47Vv7Il","role":"user"}}'),
	(1, 13, 1, 12, 1, 'c9c2be9fdb0b42d17fb5', '''1x_d259aa8ef98a8b91d'' ''1xt0''', '{"text":"T0","meta":{"seq":22,"index":1,"at":1704067201926,"turnId":"turn_XneMZ47Vv7Il","role":"assistant","tool":"track"}}'),
	(1, 14, 1, 13, 2, '4632c511ba61ce354c63', '''1x_d259aa8ef98a8b91d'' ''1xon'' ''1xt0'' ''1xtime''', '{"text":"T0 on time","meta":{"seq":30,"index":0,"at":1704067201955,"turnId":"turn_XneMZ47Vv7Il","role":"tool","name":"track","tool":"track"}}'),
	(1, 15, 1, 14, 2, '6058609faf9f209d118f', '''1x_d259aa8ef98a8b91d'' ''1xr0'' ''1xrefund'' ''1xwhat''', '{"text":"!refund {\"what\":\"R0\"}","meta":{"seq":32,"index":0,"at":1704067201973,"turnId":"turn_DMZ9y4u1KZLh","role":"user"}}'),
	(1, 16, 1, 15, 1, '4439e44862b85cc6d4c7', '''1x_d259aa8ef98a8b91d'' ''1xr0''', '{"text":"R0","meta":{"seq":33,"index":1,"at":1704067201977,"turnId":"turn_DMZ9y4u1KZLh","role":"assistant","tool":"refund"}}'),
	(1, 17, 1, 16, 6, '5d9e51d4efa8452230ce', '''1x_d259aa8ef98a8b91d'' ''1x_sr1'' ''1x_sthe'' ''1xapprov'' ''1xapprover'' ''1xargument'' ''1xarguments'' ''1xchang'' ''1xchanged'' ''1xr1'' ''1xrefund'' ''1xthe'' ''1xto'' ''1xwhat''', '{"text":"[The approver changed the arguments to {\"what\":\"R1\"}]\nrefund R1","meta":{"seq":38,"index":0,"at":1704067202001,"turnId":"turn_DMZ9y4u1KZLh","role":"tool","name":"refund","tool":"refund"}}'),
	(1, 18, 1, 17, 7, '2fb712b2b96a0610de21', '''1x_d259aa8ef98a8b91d'' ''1x_sr1'' ''1x_sthe'' ''1xapprov'' ''1xapprover'' ''1xargument'' ''1xarguments'' ''1xchang'' ''1xchanged'' ''1xr1'' ''1xrefund'' ''1xresult'' ''1xthe'' ''1xto'' ''1xwhat''', '{"text":"Result: [The approver changed the arguments to {\"what\":\"R1\"}]\nrefund R1","meta":{"seq":39,"index":0,"at":1704067202003,"turnId":"turn_DMZ9y4u1KZLh","role":"assistant"}}'),
	(1, 19, 1, 18, 2, '8d7ae6706442c8fe2466', '''1x_d259aa8ef98a8b91d'' ''1xa'' ''1xhere'' ''1xperson''', '{"text":"A person here.","meta":{"seq":41,"index":0,"at":1704067202060,"turnId":"turn_ov5MrW1aSrKX","role":"assistant"}}');
INSERT INTO belay.sessions OVERRIDING SYSTEM VALUE VALUES
	(5, 'a28b4842-3ffa-c593-bab3-023f056b9a61', 'd8994ac0-530a-2527-d727-c564d30d9a41', 5, 2, 0, 0, NULL, NULL, NULL, 1704067202793, 1704067202834, DEFAULT, 'idle', 0, 'agent', 'ana', 'background', NULL, '!watch {"what":"docked"}', 'acme', 0, 0, 0, 4670, 118),
	(1, 'e7ab8212-3b63-06a8-55e5-9634676b9e5f', 'd8994ac0-530a-2527-d727-c564d30d9a41', 50, 17, 0, 0, NULL, NULL, NULL, 1704067201413, 1704067202553, DEFAULT, 'suspended', 1, 'agent', 'ana', 'history', NULL, 'Tea', 'acme', 0, 0, 0, 16960, 0),
	(6, '15e3121a-a6b7-3e60-95f6-728d9a7d06dd', 'd8994ac0-530a-2527-d727-c564d30d9a41', 6, 2, 0, 0, NULL, NULL, NULL, 1704067202820, 1704067202884, DEFAULT, 'running', 0, 'agent', 'ana', 'watch-zhBRMo4qmdLV', 'background', '', 'acme', 0, 0, 0, 1212, 0),
	(4, 'd39c4758-b56c-93e4-4878-1e5059bb4b88', 'd8994ac0-530a-2527-d727-c564d30d9a41', 9, 1, 0, 0, NULL, NULL, NULL, 1704067202681, 1704067202762, DEFAULT, 'running', 0, 'agent', 'ana', 'waiting', NULL, 'Run track.', 'acme', 0, 0, 0, 2267, 0),
	(8, '6a92b8b3-a64f-0f6f-2de2-27cfc107f545', 'd8994ac0-530a-2527-d727-c564d30d9a41', 4, 2, 0, 0, NULL, NULL, NULL, 1704067202966, 1704067203022, DEFAULT, 'idle', 0, 'agent', 'ana', 'failed', NULL, '!fail', 'acme', 0, 1, 1, 3518, 0),
	(11, '9cff6660-5bdc-c11f-b6a2-2fb4897edf42', '02e016f3-29d2-5d1f-1853-e8e3fdd125e5', 6, 2, 0, 0, NULL, NULL, NULL, 1704067203221, 1704067203415, DEFAULT, 'idle', 0, 'agent', 'bo', 'sign-in', NULL, 'Run leads.', 'acme', 0, 0, 0, 2636, 0),
	(13, '59c16fa0-6b28-5991-6dba-8c8857660c09', '02e016f3-29d2-5d1f-1853-e8e3fdd125e5', 4, 1, 0, 0, NULL, NULL, NULL, 1704067203556, 1704067203577, DEFAULT, 'suspended', 1, 'agent', 'bo', 'desk-407cea68ab50ce25-0', NULL, '!refund {"what":"R2"}', 'acme', 1, 0, 0, 4362, 0),
	(12, 'c01301d0-cecd-eb9a-7b1e-14d63b7c197b', '0a46269c-22f6-489b-0b6b-9402c25387b3', 0, 2, 0, 0, NULL, NULL, NULL, 1704067203532, 1704067203532, DEFAULT, 'idle', 0, 'agent/chats/jobs', 'desk', '3d099d0f13df9d0b407cea68ab50ce25', NULL, '', NULL, 0, 0, 0, 0, 0),
	(15, 'ac854920-f573-149b-4242-b8af307c1ec8', '0a46269c-22f6-489b-0b6b-9402c25387b3', 0, 1, 0, 0, NULL, NULL, NULL, 1704067204545, 1704067204545, DEFAULT, 'idle', 0, 'agent/chats/jobs', 'desk', '00a9e4255a5b630635e918f2537f9ba4', NULL, '', NULL, 0, 0, 0, 0, 0),
	(21, '8be27eef-eeb3-e775-a51e-285cac559aa3', '84ff4618-0aba-832e-4876-85ec51accba9', 3, 1, 0, 0, NULL, NULL, NULL, 1704067204724, 1704067204773, DEFAULT, 'idle', 0, 'agent', 'desk:4', 'desk-08039fbbd3d6d1d2-0', NULL, 'Hello.', 'acme', 0, 0, 0, 3970, 0),
	(24, 'a9103073-00d6-b462-d972-147849962b53', '06dec53e-7eed-45b9-51e6-0d043c84ee32', 4, 1, 0, 0, NULL, NULL, NULL, 1704067204825, 1704067204877, DEFAULT, 'suspended', 1, 'agent', 'desk:5', 'desk-9963a3a0b656b0d4-0', NULL, '!pay {"what":"P1"}', 'acme', 0, 0, 0, 4324, 0),
	(20, '9b0af136-71c5-6676-155d-7cc370a20d1e', '0a46269c-22f6-489b-0b6b-9402c25387b3', 0, 2, 0, 0, 'c4f522fd-9914-4fdf-87fd-6560f1d1c244', 1704067504952, NULL, 1704067204708, 1704067204708, DEFAULT, 'idle', 0, 'agent/chats/jobs', 'desk', 'be58738f3d574c2b08039fbbd3d6d1d2', NULL, '', NULL, 0, 0, 0, 0, 193),
	(23, 'dcc6f844-924f-3237-d0d7-4bd1595b714e', '0a46269c-22f6-489b-0b6b-9402c25387b3', 0, 2, 0, 0, NULL, NULL, NULL, 1704067204798, 1704067204798, DEFAULT, 'idle', 0, 'agent/chats/jobs', 'desk', 'b742d997cfe5003d9963a3a0b656b0d4', NULL, '', NULL, 0, 0, 0, 0, 0),
	(2, 'c3e52e96-6e9f-9f9c-ff1d-9418664f05a3', '9fdc59cb-ba54-c50b-6646-0b76fbb311c4', 0, 2, 0, 0, NULL, NULL, 1704067209303, 1704067202044, 1704067202044, DEFAULT, 'idle', 0, 'agent/outbox/jobs', 'webhook:desk.invalid:1f2b411c3c49', '["ana","history"]', NULL, '', NULL, 0, 0, 0, 0, 665),
	(7, '4e8a252e-5272-8b7d-c97e-591d453dd836', 'd8994ac0-530a-2527-d727-c564d30d9a41', 6, 4, 0, 0, NULL, NULL, 1704068100034, 1704067202840, 1704067202941, DEFAULT, 'idle', 0, 'agent', 'ana', 'timers', NULL, '!follow_up {"input":"Any news?","cron":"20 8 * * *"}', 'acme', 0, 0, 0, 4663, 531),
	(3, 'a9580f82-c6aa-3af8-c89e-89fdfcecad38', 'd8994ac0-530a-2527-d727-c564d30d9a41', 7, 1, 0, 0, NULL, NULL, 1704067802688, 1704067202588, 1704067202651, DEFAULT, 'running', 0, 'agent', 'ana', 'sleeping', NULL, 'Run hold.', 'acme', 0, 0, 0, 1483, 0),
	(27, '57dd22c7-c044-7f2f-a089-e0bf017c757d', 'd8994ac0-530a-2527-d727-c564d30d9a41', 9, 3, 0, 0, NULL, NULL, NULL, 1704067204999, 1704067206193, DEFAULT, 'idle', 0, 'agent', 'ana', 'watch-SpoiO5HYthIp', 'killed', '', 'acme', 0, 0, 0, 1890, 0),
	(10, '287f3319-10d8-1ac5-a318-24064845c191', 'd8994ac0-530a-2527-d727-c564d30d9a41', 3, 1, 0, 0, NULL, NULL, 1704070803221, 1704067203044, 1704067203215, DEFAULT, 'suspended', 1, 'agent', 'ana', 'sign-in', NULL, 'Run leads.', 'acme', 0, 0, 0, 1602, 0),
	(9, 'a8e46ee0-a589-39a8-4358-ca0f6d5cd68e', '9fdc59cb-ba54-c50b-6646-0b76fbb311c4', 0, 1, 0, 0, NULL, NULL, 1704067210262, 1704067203023, 1704067203023, DEFAULT, 'idle', 0, 'agent/outbox/jobs', 'webhook:desk.invalid:1f2b411c3c49', '["ana","failed"]', NULL, '', NULL, 0, 0, 0, 0, 329),
	(26, 'c9db22dc-3df3-59f0-2eab-df715b3e2a61', 'd8994ac0-530a-2527-d727-c564d30d9a41', 12, 12, 0, 0, '3cc50e63-91e8-4a60-9cb7-669cdd9913f2', 1704067505047, 1704067205211, 1704067204942, 1704067205768, DEFAULT, 'running', 0, 'agent', 'ana', 'killed', NULL, '!watch {"what":"cleared"}', 'acme', 0, 0, 0, 7034, 887),
	(17, 'db28aae2-4ce2-589d-aab4-e83a2efbbd7d', '0a46269c-22f6-489b-0b6b-9402c25387b3', 0, 1, 0, 0, NULL, NULL, NULL, 1704067204600, 1704067204600, DEFAULT, 'idle', 0, 'agent/chats/jobs', 'desk', '07b93c71b7261a2e15e33399358f89c3', NULL, '', NULL, 0, 0, 0, 0, 0),
	(18, '787fda7f-d1fb-7a20-3ba7-25190ff8313d', '01b84e9d-d7ef-736b-3c46-250c68b09bed', 3, 1, 0, 0, NULL, NULL, NULL, 1704067204636, 1704067204660, DEFAULT, 'idle', 0, 'agent', 'desk:3', 'desk-15e33399358f89c3-0', NULL, 'Hello.', 'acme', 0, 0, 0, 3970, 0),
	(22, 'e347ca73-baf8-e15c-6cc4-eff17e119707', 'd0cabc51-2f00-69e5-5203-ae4bb54a89ba', 0, 1, 0, 0, NULL, NULL, 1704067206328, 1704067204774, 1704067204774, DEFAULT, 'idle', 0, 'agent/outbox/jobs', 'channel:desk', '["desk:4","be58738f3d574c2b08039fbbd3d6d1d2"]', NULL, '', NULL, 0, 0, 0, 0, 283);
INSERT INTO belay.tenant_days VALUES
	('\x0fbdd5bbb0c36900859006f2109dcff2b22f8897fef479775505681864ecbbcd', 14, 'agent', 'acme', 19723, 'sample:meanings', 2, 20, 0, 0, 0, 0, NULL),
	('\x49e7188528b4fdc39b1174374e4ba01dae94203c0da50a68d5a1206a5c1143ba', 14, 'agent', 'acme', 19723, 'sample', 3, 20, 4, 0, 0, 0, 0.04),
	('\x49e7188528b4fdc39b1174374e4ba01dae94203c0da50a68d5a1206a5c1143ba', 6, 'agent', 'acme', 19723, 'sample', 1, 10, 2, 0, 0, 0, 0.02),
	('\x49e7188528b4fdc39b1174374e4ba01dae94203c0da50a68d5a1206a5c1143ba', 2, 'agent', 'acme', 19723, 'sample', 3, 30, 6, 0, 0, 0, 0.06),
	('\x49e7188528b4fdc39b1174374e4ba01dae94203c0da50a68d5a1206a5c1143ba', 15, 'agent', 'acme', 19723, 'sample', 9, 1647, 18, 0, 0, 0, 1.737),
	('\x49e7188528b4fdc39b1174374e4ba01dae94203c0da50a68d5a1206a5c1143ba', 13, 'agent', 'acme', 19723, 'sample', 5, 50, 10, 0, 0, 0, 0.1);
INSERT INTO belay.user_bytes VALUES
	('43a74e2b-14e0-c336-b430-62e2855187b1', 13, 0, 4),
	('b1322c20-c8a9-55f5-12a4-3e64be7df630', 13, 0, 112),
	('d8994ac0-530a-2527-d727-c564d30d9a41', 15, 437, 16844),
	('02e016f3-29d2-5d1f-1853-e8e3fdd125e5', 13, 0, 3699),
	('d8994ac0-530a-2527-d727-c564d30d9a41', 14, 255, 12876),
	('02e016f3-29d2-5d1f-1853-e8e3fdd125e5', 6, 0, 3604),
	('d0cabc51-2f00-69e5-5203-ae4bb54a89ba', 6, 0, 0),
	('0a46269c-22f6-489b-0b6b-9402c25387b3', 15, -327, 0),
	('d0cabc51-2f00-69e5-5203-ae4bb54a89ba', 15, 382, 0),
	('d8994ac0-530a-2527-d727-c564d30d9a41', 13, 1096, 17588),
	('0a46269c-22f6-489b-0b6b-9402c25387b3', 6, 155, 0),
	('01b84e9d-d7ef-736b-3c46-250c68b09bed', 2, 0, 3970),
	('4a82b158-7c91-951a-fa56-b940b5860763', 14, 0, 351),
	('d0cabc51-2f00-69e5-5203-ae4bb54a89ba', 14, -283, 0),
	('84ff4618-0aba-832e-4876-85ec51accba9', 14, 419, 0),
	('0a46269c-22f6-489b-0b6b-9402c25387b3', 14, 0, 0),
	('b1322c20-c8a9-55f5-12a4-3e64be7df630', 14, 0, 32),
	('84ff4618-0aba-832e-4876-85ec51accba9', 2, -419, 3970),
	('d8994ac0-530a-2527-d727-c564d30d9a41', 6, 0, 77),
	('06dec53e-7eed-45b9-51e6-0d043c84ee32', 13, 435, 0),
	('06dec53e-7eed-45b9-51e6-0d043c84ee32', 2, -435, 4324),
	('d0cabc51-2f00-69e5-5203-ae4bb54a89ba', 2, 184, 0),
	('0a46269c-22f6-489b-0b6b-9402c25387b3', 2, 172, 0),
	('0a46269c-22f6-489b-0b6b-9402c25387b3', 13, 193, 0),
	('9fdc59cb-ba54-c50b-6646-0b76fbb311c4', 14, 661, 0),
	('43a74e2b-14e0-c336-b430-62e2855187b1', 14, 0, 5),
	('9fdc59cb-ba54-c50b-6646-0b76fbb311c4', 13, 333, 0),
	('d8994ac0-530a-2527-d727-c564d30d9a41', 3, -482, 922),
	('b1322c20-c8a9-55f5-12a4-3e64be7df630', 10, 0, 93),
	('d8994ac0-530a-2527-d727-c564d30d9a41', 10, 230, 0);
INSERT INTO belay.user_days VALUES
	('\x9e9899dd74144d2a05cdfd9a302403b4d8005a94ffa2704c454dcd9a7ccde0b1', 14, 'agent', 'ana', 19723, 'acme', 'sample:meanings', 2, 20, 0, 0, 0, 0, NULL),
	('\xd4e3b4e601e7e72e034084eb56ac4b023f0487256d504a60b5fee317711e724a', 14, 'agent', 'ana', 19723, 'acme', 'sample', 3, 20, 4, 0, 0, 0, 0.04),
	('\x9ce1ac1667ba147efdc27a5645198ffa43b9ffc8a166eef4df562ca45a745979', 6, 'agent', 'bo', 19723, 'acme', 'sample', 1, 10, 2, 0, 0, 0, 0.02),
	('\x9b4ea0e953a28ec08e91800e9e3b49f35b74be4b50826e82dcd8e5ac5f8d9fdd', 2, 'agent', 'desk:3', 19723, 'acme', 'sample', 1, 10, 2, 0, 0, 0, 0.02),
	('\x1a1d3c8340c9b46d79d9d10fab95f4bee06267c4be15d8d5daeea3318779b06c', 2, 'agent', 'desk:4', 19723, 'acme', 'sample', 1, 10, 2, 0, 0, 0, 0.02),
	('\x071c855f40eba3dccb73969fede731c2f689a325a16591cfb26a8b554c1200bb', 2, 'agent', 'desk:5', 19723, 'acme', 'sample', 1, 10, 2, 0, 0, 0, 0.02),
	('\xd4e3b4e601e7e72e034084eb56ac4b023f0487256d504a60b5fee317711e724a', 15, 'agent', 'ana', 19723, 'acme', 'sample', 9, 1647, 18, 0, 0, 0, 1.737),
	('\xd4e3b4e601e7e72e034084eb56ac4b023f0487256d504a60b5fee317711e724a', 13, 'agent', 'ana', 19723, 'acme', 'sample', 5, 50, 10, 0, 0, 0, 0.1);
INSERT INTO belay.vectors VALUES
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
INSERT INTO belay_queue._private_jobs OVERRIDING SYSTEM VALUE VALUES
	(106, NULL, 12, '["agent/outbox/jobs", "webhook:desk.invalid:1f2b411c3c49", "[\"ana\",\"history\"]"]', 0, '2024-01-01 00:00:09.303+00', 0, 25, NULL, '2026-12-30 10:31:49.810385+00', '2026-12-30 10:31:49.810385+00', '2', NULL, NULL, 0, NULL, DEFAULT),
	(107, NULL, 12, '["agent/outbox/jobs", "channel:desk", "[\"desk:4\",\"be58738f3d574c2b08039fbbd3d6d1d2\"]"]', 0, '2024-01-01 00:00:06.328+00', 0, 25, NULL, '2026-12-30 10:31:49.835107+00', '2026-12-30 10:31:49.835107+00', '22', NULL, NULL, 0, NULL, DEFAULT),
	(109, NULL, 1, '["agent", "ana", "timers"]', 0, '2024-01-01 00:15:00.034+00', 0, 25, NULL, '2026-12-30 10:31:50.651854+00', '2026-12-30 10:31:50.651854+00', '7', NULL, NULL, 0, NULL, DEFAULT),
	(110, NULL, 1, '["agent", "ana", "sleeping"]', 0, '2024-01-01 00:10:02.688+00', 0, 25, NULL, '2026-12-30 10:31:50.675106+00', '2026-12-30 10:31:50.675106+00', '3', NULL, NULL, 0, NULL, DEFAULT),
	(111, NULL, 1, '["agent", "ana", "sign-in"]', 0, '2024-01-01 01:00:03.221+00', 0, 25, NULL, '2026-12-30 10:31:50.732665+00', '2026-12-30 10:31:50.732665+00', '10', NULL, NULL, 0, NULL, DEFAULT),
	(112, NULL, 12, '["agent/outbox/jobs", "webhook:desk.invalid:1f2b411c3c49", "[\"ana\",\"failed\"]"]', 0, '2024-01-01 00:00:10.262+00', 0, 25, NULL, '2026-12-30 10:31:50.768726+00', '2026-12-30 10:31:50.768726+00', '9', NULL, NULL, 0, NULL, DEFAULT);
INSERT INTO belay_queue._private_tasks OVERRIDING SYSTEM VALUE VALUES
	(1, 'wake_d4f0bc5a29de06b510f9aa428f1eedba'),
	(12, 'wake_5c85c6b296b4f9a909443f9d75616f43'),
	(62, 'wake_66ca9fdc4260999262a4a6ccb655bc26');
INSERT INTO belay_queue.migrations VALUES
	(1, '2026-12-30 10:31:44.763363+00', true),
	(2, '2026-12-30 10:31:44.784263+00', false),
	(3, '2026-12-30 10:31:44.794645+00', true),
	(4, '2026-12-30 10:31:44.803138+00', false),
	(5, '2026-12-30 10:31:44.810591+00', false),
	(6, '2026-12-30 10:31:44.813405+00', false),
	(7, '2026-12-30 10:31:44.819085+00', false),
	(8, '2026-12-30 10:31:44.821036+00', false),
	(9, '2026-12-30 10:31:44.827379+00', false),
	(10, '2026-12-30 10:31:44.828903+00', false),
	(11, '2026-12-30 10:31:44.829699+00', true),
	(12, '2026-12-30 10:31:44.847858+00', false),
	(13, '2026-12-30 10:31:44.849541+00', true),
	(14, '2026-12-30 10:31:44.859896+00', true),
	(15, '2026-12-30 10:31:44.862928+00', false),
	(16, '2026-12-30 10:31:44.863943+00', true),
	(17, '2026-12-30 10:31:44.866375+00', false),
	(18, '2026-12-30 10:31:44.868002+00', false),
	(19, '2026-12-30 10:31:44.869618+00', true);
SELECT pg_catalog.setval('belay.collections_id_seq', 1, true);
SELECT pg_catalog.setval('belay.documents_id_seq', 1, true);
SELECT pg_catalog.setval('belay.files_version_seq', 15, true);
SELECT pg_catalog.setval('belay.inbox_position_seq', 115, true);
SELECT pg_catalog.setval('belay.search_entries_id_seq', 1, false);
SELECT pg_catalog.setval('belay.sessions_id_seq', 27, true);
SELECT pg_catalog.setval('belay_queue.job_queues_id_seq', 1, false);
SELECT pg_catalog.setval('belay_queue.jobs_id_seq1', 112, true);
SELECT pg_catalog.setval('belay_queue.tasks_id_seq', 114, true);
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
