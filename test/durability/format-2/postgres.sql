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
	('agent', 1704067201947, 'hX2UmmArh7Ni', 'acme', '{"id":"hX2UmmArh7Ni","at":1704067201947,"actor":"li","action":"approve_changed","userId":"ana","sessionId":"history","tenant":"acme","requestId":"call_fS9lrrIpPjBv","tool":"refund"}');
INSERT INTO belay.checkpoints (session, seq, data) VALUES
	(1, 47, '{"version":1,"control":{"seq":47,"title":"Tea","usage":{"inputTokens":1647,"outputTokens":18,"cachedTokens":0,"reasoningTokens":0,"costUsd":1.737},"values":{"belay:timeZone":"Asia/Shanghai","quoted":1200},"remembered":[],"doubts":["FHJy0EeDR4f76G2RwPJMRS"],"tasks":[],"attempts":0,"contextFrom":1,"userMessages":6,"tenant":"acme","valuesSince":{"belay:timeZone":2,"quoted":8},"isTitleChosen":true,"feedback":{"turn_4tXrS1givN8r":{"score":1,"comment":"Quick."}},"rewinds":[{"from":10,"to":15}],"rewoundWrites":["book {\"what\":\"B1\"}"],"turn":{"id":"turn_iV1KTlEM65aK","status":"running","direct":false,"settings":{"auth":{"roles":["clerk"],"tenant":"acme"}},"iters":1,"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"text":"","calls":[{"id":"call_abt9YCuGQzOr","name":"run_code","args":{"code":"const draw = Math.random() + \" \" + Date.now();\nreturn [draw, await tools.book({ what: draw }), await tools.pay({ what: \"S2\" })].join();"},"calledAs":"run_code","asks":0,"started":"idempotent","bound":{"name":"run_code","args":{"code":"const draw = Math.random() + \" \" + Date.now();\nreturn [draw, await tools.book({ what: draw }), await tools.pay({ what: \"S2\" })].join();"}},"workflow":{"from":46,"writes":[],"unknown":[]}},{"id":"call_abt9YCuGQzOr_iH8OtHZo5yC_-U2nn3gWrR","name":"book","args":{"what":"0.9694087363313884 1704067202373"},"calledAs":"book","asks":0,"step":{"kind":"call","callId":"call_abt9YCuGQzOr","parentId":"call_abt9YCuGQzOr","seq":47},"started":"write","bound":{"name":"book","args":{"what":"0.9694087363313884 1704067202373"}}}],"wrongOutputs":0,"waiting":false,"ranMs":0,"since":1704067202335,"stops":0}}}'),
	(2, 0, '{"id":"msg_HpCPmliNMT1lFo8KHjgzGoi7","step":0,"attempts":3,"retryAt":1704067209398}'),
	(12, 0, '{"generation":0,"asks":[{"code":"26ae31fa","agent":"agent","userId":"bo","sessionId":"desk-407cea68ab50ce25-0","requestId":"call_ERyinFxmqRv0"}],"owner":{"userId":"bo","personId":"1"},"chat":{"id":"1","isGroup":false},"tenant":"acme","isChinese":false}'),
	(15, 0, '{"generation":0,"asks":[],"forwarded":[{"code":"8da2de90","agent":"agent","digest":"8da2de9027d07f82c77dad0916d4e6d2"}],"owner":{"userId":"li","personId":"2"},"isChinese":false}'),
	(17, 0, '{"generation":0,"asks":[],"owner":{"userId":"desk:3","personId":"3"},"chat":{"id":"3","isGroup":false},"tenant":"acme","isChinese":false}'),
	(20, 0, '{"generation":0,"asks":[],"owner":{"userId":"desk:4","personId":"4"},"chat":{"id":"4","isGroup":false},"tenant":"acme","isChinese":false}'),
	(23, 0, '{"generation":0,"asks":[{"code":"a0a568af","agent":"agent","userId":"desk:5","sessionId":"desk-9963a3a0b656b0d4-0","requestId":"call_4WQiNhtKEGYp"}],"owner":{"userId":"desk:5","personId":"5"},"chat":{"id":"5","isGroup":false},"tenant":"acme","isChinese":false}'),
	(22, 0, '{"id":"msg_OmwpWkvv5sRpL6ry524B7DjM","step":0,"attempts":2,"retryAt":1704067208413}'),
	(9, 0, '{"id":"msg_qe9pI0Dlr8o6yZsUfxTtP55X","step":0,"attempts":3,"retryAt":1704067211766}');
INSERT INTO belay.collections (id, key, owner, passages, length, last_passage, last_vector, agent, user_id, name) OVERRIDING SYSTEM VALUE VALUES
	(1, 'a1f7c59f-672d-6821-e4ed-4ec60a03628d', 'd8994ac0-530a-2527-d727-c564d30d9a41', 19, 55, 19, 19, 'agent', 'ana', 'belay:sessions');
INSERT INTO belay.documents (id, collection, digest, session, name, version) OVERRIDING SYSTEM VALUE VALUES
	(1, 1, NULL, 1, 'history', '42');
INSERT INTO belay.entries (session, seq, data) VALUES
	(1, 1, '{"at":1704067201276,"turnId":"turn_4tXrS1givN8r","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"messageId":"m1"}},{"type":"messages","as":"input","messages":[{"role":"user","content":[{"type":"text","text":"The vessel is full."},{"type":"text","text":"<attachment id=\"heagmihgla\" name=\"货单.txt\" path=\"uploads/heagmihgla/货单.txt\">\n40 boxes of tea\n</attachment>"},{"type":"image","url":"belay-image:7Fg9Hye770hgrjwg2ZurN9wFQAuLlt-cseaFvYFbv5o:2122"}]}]}]}'),
	(1, 2, '{"at":1704067201330,"turnId":"turn_4tXrS1givN8r","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(1, 3, '{"at":1704067201344,"turnId":"turn_4tXrS1givN8r","facts":[{"type":"reply","id":"5CWRGN3iNov6","model":"sample","message":{"role":"assistant","content":"好的。"},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"好的。","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"completed","stopReason":"stop"}]}'),
	(1, 4, '{"at":1704067201423,"turnId":"turn_4tXrS1givN8r","facts":[{"type":"title","title":"Tea"}]}'),
	(1, 5, '{"at":1704067201479,"turnId":"turn_4tXrS1givN8r","facts":[{"type":"feedback","turnId":"turn_4tXrS1givN8r","feedback":{"score":1,"comment":"Quick."}}]}'),
	(1, 6, '{"at":1704067201506,"turnId":"turn_FmsBMnw35XAQ","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!quote {}"}]}]}'),
	(1, 7, '{"at":1704067201513,"turnId":"turn_FmsBMnw35XAQ","facts":[{"type":"reply","id":"q2lWLj2mPotC","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_Hos6xoU1bA3p","name":"quote","args":{}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(1, 8, '{"at":1704067201540,"turnId":"turn_FmsBMnw35XAQ","facts":[{"type":"sources","sources":[{"path":"knowledge/tariff.pdf","page":2}]},{"type":"values","values":{"quoted":1200}},{"type":"file","file":{"name":"quote.csv","path":"quote.csv","mediaType":"text/csv","size":11}},{"type":"result","message":{"role":"tool","toolCallId":"call_Hos6xoU1bA3p","name":"quote","content":"Quoted."}}]}'),
	(1, 9, '{"at":1704067201545,"turnId":"turn_FmsBMnw35XAQ","facts":[{"type":"reply","id":"OIOEbsVVEdNb","model":"sample","message":{"role":"assistant","content":"Result: Quoted."},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"Result: Quoted.","usage":{"inputTokens":20,"outputTokens":4,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.04},"status":"completed","stopReason":"stop","sources":[{"path":"knowledge/tariff.pdf","page":2}],"files":[{"name":"quote.csv","path":"quote.csv","mediaType":"text/csv","size":11}]}]}'),
	(1, 10, '{"at":1704067201576,"turnId":"turn_Czjpj1SgOUru","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!book {\"what\":\"B1\"}"}]}]}'),
	(1, 11, '{"at":1704067201586,"turnId":"turn_Czjpj1SgOUru","facts":[{"type":"reply","id":"fwm4ptEZO1Vx","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_IrxTJYARSMiN","name":"book","args":{"what":"B1"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(1, 12, '{"at":1704067201595,"turnId":"turn_Czjpj1SgOUru","facts":[{"type":"started","callId":"call_IrxTJYARSMiN","effect":"write"}]}'),
	(1, 13, '{"at":1704067201597,"turnId":"turn_Czjpj1SgOUru","facts":[{"type":"result","message":{"role":"tool","toolCallId":"call_IrxTJYARSMiN","name":"book","content":"book B1"}}]}'),
	(1, 14, '{"at":1704067201602,"turnId":"turn_Czjpj1SgOUru","facts":[{"type":"reply","id":"wmWj64cAGUe0","model":"sample","message":{"role":"assistant","content":"Result: book B1"},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"Result: book B1","usage":{"inputTokens":20,"outputTokens":4,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.04},"status":"completed","stopReason":"stop"}]}'),
	(1, 15, '{"at":1704067201637,"turnId":"turn_Czjpj1SgOUru","facts":[{"type":"rewound","beforeTurn":"turn_Czjpj1SgOUru","from":10,"contextFrom":1,"values":{},"unset":[],"userMessages":1,"taskIds":[],"writes":[{"tool":"book","args":{"what":"B1"}}]}]}'),
	(1, 16, '{"at":1704067201675,"turnId":"turn_RFyqXpjJOvtr","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!stall"}]}]}'),
	(1, 17, '{"at":1704067201680,"turnId":"turn_RFyqXpjJOvtr","facts":[{"type":"reference","message":{"role":"user","reference":"rewound","content":"<reference name=\"rewound\">\nThe user took back part of this conversation, but these calls in it did happen and were not undone:\nbook {\"what\":\"B1\"}\n</reference>"},"early":true}]}'),
	(1, 18, '{"at":1704067201700,"turnId":"turn_RFyqXpjJOvtr","facts":[{"type":"withdrawn","orderId":"withdraw:eBW8UK1gY3kW"}]}'),
	(1, 19, '{"at":1704067201722,"turnId":"turn_RFyqXpjJOvtr","facts":[{"type":"usage","usage":{"inputTokens":1567,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":1.577},"ofTurn":true}]}'),
	(1, 20, '{"at":1704067201728,"turnId":"turn_RFyqXpjJOvtr","facts":[{"type":"partial","id":"8FESE3Syc7Fn","text":"Half a"},{"type":"stop","text":"Half a","usage":{"inputTokens":1567,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":1.577},"status":"interrupted"}]}'),
	(1, 21, '{"at":1704067201764,"turnId":"turn_EHBsaFqquA64","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"run":{"name":"track","args":{"what":"T0"}}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Run track."}]}]}'),
	(1, 42, '{"at":1704067202171,"turnId":"turn_HpJFyjoz0LSi","facts":[{"type":"handoff","on":false}]}'),
	(1, 22, '{"at":1704067201771,"turnId":"turn_EHBsaFqquA64","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_3A7GYPzP0D63","name":"track","args":{"what":"T0"}}]}]}]}'),
	(1, 23, '{"at":1704067201785,"turnId":"turn_EHBsaFqquA64","facts":[{"type":"started","callId":"call_3A7GYPzP0D63","effect":"idempotent"}]}'),
	(1, 24, '{"at":1704067201802,"turnId":"turn_EHBsaFqquA64","facts":[{"type":"step","status":"started","callId":"call_3A7GYPzP0D63","id":"call_3A7GYPzP0D63_rdsQo5CyfuTJa7J0lAQGLW","kind":"callback","name":"callback sailed"},{"type":"callback","callId":"call_3A7GYPzP0D63","name":"sailed","secret":"2hamuALCZRgLZohgCs5zz0IB"}]}'),
	(1, 25, '{"at":1704067201817,"turnId":"turn_EHBsaFqquA64","facts":[{"type":"step","callId":"call_3A7GYPzP0D63","id":"call_3A7GYPzP0D63_rdsQo5CyfuTJa7J0lAQGLW","name":"callback sailed","kind":"callback","status":"completed","value":"/v1/agents/agent/callbacks/AGFiEpCV1p5jF2EglRcNWNxC_Afi_PoEz10dnxJFmbfvJoF8idMA2Py3GLTJ-ixcG9Wl3ZP1zdnwwyDLCuKcgHKAD0W1O3oC"}]}'),
	(1, 26, '{"at":1704067201821,"turnId":"turn_EHBsaFqquA64","facts":[{"type":"step","status":"started","callId":"call_3A7GYPzP0D63","id":"call_3A7GYPzP0D63_FodDI_BtnBlP6Az-XXOYCK","kind":"step","name":"subscribe"},{"type":"started","callId":"call_3A7GYPzP0D63_FodDI_BtnBlP6Az-XXOYCK","effect":"write"}]}'),
	(1, 27, '{"at":1704067201824,"turnId":"turn_EHBsaFqquA64","facts":[{"type":"step","callId":"call_3A7GYPzP0D63","id":"call_3A7GYPzP0D63_FodDI_BtnBlP6Az-XXOYCK","name":"subscribe","kind":"step","status":"completed","value":"subscribe /v1/agents/agent/callbacks/AGFiEpCV1p5jF2EglRcNWNxC_Afi_PoEz10dnxJFmbfvJoF8idMA2Py3GLTJ-ixcG9Wl3ZP1zdnwwyDLCuKcgHKAD0W1O3oC","write":"done"}]}'),
	(1, 28, '{"at":1704067201827,"turnId":"turn_EHBsaFqquA64","facts":[{"type":"step","status":"started","callId":"call_3A7GYPzP0D63","id":"call_3A7GYPzP0D63_KHWwZq8iJKn4FJ1V-VwXcq","kind":"signal","name":"sailed"}]}'),
	(1, 29, '{"at":1704067201843,"turnId":"turn_EHBsaFqquA64","facts":[{"type":"step","callId":"call_3A7GYPzP0D63","id":"call_3A7GYPzP0D63_KHWwZq8iJKn4FJ1V-VwXcq","name":"sailed","kind":"signal","status":"completed","value":"on time"}]}'),
	(1, 30, '{"at":1704067201852,"turnId":"turn_EHBsaFqquA64","facts":[{"type":"result","message":{"role":"tool","toolCallId":"call_3A7GYPzP0D63","name":"track","content":"T0 on time"},"output":{"accepted":true,"value":"T0 on time"}}]}'),
	(1, 31, '{"at":1704067201854,"turnId":"turn_EHBsaFqquA64","facts":[{"type":"stop","text":"","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"completed","stopReason":"stop","output":"T0 on time"}]}'),
	(1, 32, '{"at":1704067201880,"turnId":"turn_cMA0ecpjBnUK","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!refund {\"what\":\"R0\"}"}]}]}'),
	(1, 33, '{"at":1704067201887,"turnId":"turn_cMA0ecpjBnUK","facts":[{"type":"reply","id":"kJiM5Dytn6ib","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_fS9lrrIpPjBv","name":"refund","args":{"what":"R0"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(1, 34, '{"at":1704067201892,"turnId":"turn_cMA0ecpjBnUK","facts":[{"type":"asked","callId":"call_fS9lrrIpPjBv","request":{"id":"call_fS9lrrIpPjBv","kind":"approval","tool":"refund","args":{"what":"R0"},"by":["manager"]}},{"type":"stop","text":"","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"suspended","pending":[{"id":"call_fS9lrrIpPjBv","kind":"approval","tool":"refund","args":{"what":"R0"},"by":["manager"]}]}]}'),
	(1, 35, '{"at":1704067201947,"turnId":"turn_cMA0ecpjBnUK","facts":[{"type":"answered","request":{"id":"call_fS9lrrIpPjBv","kind":"approval","tool":"refund","args":{"what":"R0"},"by":["manager"]},"answer":{"decision":"approve","args":{"what":"R1"}},"by":{"userId":"li","roles":["manager"],"tenant":"acme"}}]}'),
	(1, 36, '{"at":1704067201954,"turnId":"turn_cMA0ecpjBnUK","facts":[{"type":"resumed"}]}'),
	(1, 37, '{"at":1704067201961,"turnId":"turn_cMA0ecpjBnUK","facts":[{"type":"started","callId":"call_fS9lrrIpPjBv","effect":"write","target":{"name":"refund","args":{"what":"R1"}}}]}'),
	(1, 38, '{"at":1704067201964,"turnId":"turn_cMA0ecpjBnUK","facts":[{"type":"result","message":{"role":"tool","toolCallId":"call_fS9lrrIpPjBv","name":"refund","content":"[The approver changed the arguments to {\"what\":\"R1\"}]\nrefund R1"}}]}'),
	(1, 39, '{"at":1704067201968,"turnId":"turn_cMA0ecpjBnUK","facts":[{"type":"reply","id":"icjFksaVPqQM","model":"sample","message":{"role":"assistant","content":"Result: [The approver changed the arguments to {\"what\":\"R1\"}]\nrefund R1"},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"Result: [The approver changed the arguments to {\"what\":\"R1\"}]\nrefund R1","usage":{"inputTokens":20,"outputTokens":4,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.04},"status":"completed","stopReason":"stop"}]}'),
	(1, 40, '{"at":1704067202049,"turnId":"turn_cMA0ecpjBnUK","facts":[{"type":"handoff","on":true}]}'),
	(1, 41, '{"at":1704067202081,"turnId":"turn_HpJFyjoz0LSi","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"supplied","messages":[{"role":"assistant","content":"A person here."}]},{"type":"stop","text":"A person here.","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"completed","stopReason":"stop"}]}'),
	(1, 45, '{"at":1704067202364,"turnId":"turn_iV1KTlEM65aK","facts":[{"type":"started","callId":"call_abt9YCuGQzOr","effect":"idempotent"}]}'),
	(1, 46, '{"at":1704067202372,"turnId":"turn_iV1KTlEM65aK","facts":[{"type":"step","status":"started","callId":"call_abt9YCuGQzOr","id":"call_abt9YCuGQzOr_tu717cxeCE-dnBaC5SwGhb","kind":"step","name":"start script"},{"type":"step","callId":"call_abt9YCuGQzOr","id":"call_abt9YCuGQzOr_tu717cxeCE-dnBaC5SwGhb","name":"start script","kind":"step","status":"completed","value":{"now":1704067202373,"seed":[-1076005874,50796595,-1817282018,893820802]}}]}'),
	(1, 47, '{"at":1704067203014,"turnId":"turn_iV1KTlEM65aK","facts":[{"type":"step","status":"started","callId":"call_abt9YCuGQzOr","id":"call_abt9YCuGQzOr_iH8OtHZo5yC_-U2nn3gWrR","kind":"call","name":"book","args":{"what":"0.9694087363313884 1704067202373"}},{"type":"started","callId":"call_abt9YCuGQzOr_iH8OtHZo5yC_-U2nn3gWrR","effect":"write"}]}'),
	(1, 48, '{"at":1704067203029,"turnId":"turn_iV1KTlEM65aK","facts":[{"type":"step","callId":"call_abt9YCuGQzOr","id":"call_abt9YCuGQzOr_iH8OtHZo5yC_-U2nn3gWrR","name":"book","kind":"call","status":"completed","value":"book 0.9694087363313884 1704067202373","write":"done"}]}'),
	(6, 6, '{"at":1704067204027,"turnId":"turn_eSck1SVyagee","facts":[{"type":"parked"}]}'),
	(27, 5, '{"at":1704067207406,"turnId":"turn_bscTosr73HKV","facts":[{"type":"step","status":"started","callId":"call_dNwk1NXdge58","id":"call_dNwk1NXdge58_V7fbbtL3GAu24aOipvTB0X","kind":"signal","name":"cleared"}]}'),
	(1, 43, '{"at":1704067202335,"turnId":"turn_iV1KTlEM65aK","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!run_code {\"code\":\"const draw = Math.random() + \\\" \\\" + Date.now();\\nreturn [draw, await tools.book({ what: draw }), await tools.pay({ what: \\\"S2\\\" })].join();\"}"}]}]}'),
	(1, 44, '{"at":1704067202346,"turnId":"turn_iV1KTlEM65aK","facts":[{"type":"reply","id":"0EMK6wZHxdJ9","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_abt9YCuGQzOr","name":"run_code","args":{"code":"const draw = Math.random() + \" \" + Date.now();\nreturn [draw, await tools.book({ what: draw }), await tools.pay({ what: \"S2\" })].join();"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(3, 4, '{"at":1704067203414,"turnId":"turn_G8oMNPVA852t","facts":[{"type":"step","status":"started","callId":"call_o537rq0mo73Z","id":"call_o537rq0mo73Z_Zqim9Emu9mzGJKpSPf7CgT","kind":"step","name":"hold"},{"type":"started","callId":"call_o537rq0mo73Z_Zqim9Emu9mzGJKpSPf7CgT","effect":"write"}]}'),
	(3, 5, '{"at":1704067203418,"turnId":"turn_G8oMNPVA852t","facts":[{"type":"step","callId":"call_o537rq0mo73Z","id":"call_o537rq0mo73Z_Zqim9Emu9mzGJKpSPf7CgT","name":"hold","kind":"step","status":"completed","value":"hold H1","write":"done"}]}'),
	(3, 6, '{"at":1704067203428,"turnId":"turn_G8oMNPVA852t","facts":[{"type":"step","status":"started","callId":"call_o537rq0mo73Z","id":"call_o537rq0mo73Z_6fSjQtq1GXSKFv5xU8AO42","kind":"sleep","name":"sleep","until":1704067803427}]}'),
	(3, 7, '{"at":1704067203432,"turnId":"turn_G8oMNPVA852t","facts":[{"type":"parked"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(4, 6, '{"at":1704067203621,"turnId":"turn_BHQfL9dziZ7K","facts":[{"type":"step","status":"started","callId":"call_WlkRrRsWS2OP","id":"call_WlkRrRsWS2OP_qsKX3CaLpAvFCRlAcT0zKI","kind":"step","name":"subscribe"},{"type":"started","callId":"call_WlkRrRsWS2OP_qsKX3CaLpAvFCRlAcT0zKI","effect":"write"}]}'),
	(4, 7, '{"at":1704067203623,"turnId":"turn_BHQfL9dziZ7K","facts":[{"type":"step","callId":"call_WlkRrRsWS2OP","id":"call_WlkRrRsWS2OP_qsKX3CaLpAvFCRlAcT0zKI","name":"subscribe","kind":"step","status":"completed","value":"subscribe /v1/agents/agent/callbacks/RVncp8sRBPqJEOCWXbwynyozND0ERHA9XBPBN9lLGrnrVfT6tGNr-TBRTRSkoNYpki2FKrMhDDmPsAiKgPY78k9gapXINUPC","write":"done"}]}'),
	(4, 8, '{"at":1704067203634,"turnId":"turn_BHQfL9dziZ7K","facts":[{"type":"step","status":"started","callId":"call_WlkRrRsWS2OP","id":"call_WlkRrRsWS2OP_5DJUcKCBzdxTX0uTrwUQEH","kind":"signal","name":"sailed"}]}'),
	(4, 9, '{"at":1704067203647,"turnId":"turn_BHQfL9dziZ7K","facts":[{"type":"parked"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(5, 1, '{"at":1704067203706,"turnId":"turn_4ph8Kdg82oL4","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!watch {\"what\":\"docked\"}"}]}]}'),
	(5, 2, '{"at":1704067203726,"turnId":"turn_4ph8Kdg82oL4","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(5, 3, '{"at":1704067203747,"turnId":"turn_4ph8Kdg82oL4","facts":[{"type":"reply","id":"PP6CzJvkoi51","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_luVzRODfN1K1","name":"watch","args":{"what":"docked"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(5, 4, '{"at":1704067203759,"turnId":"turn_4ph8Kdg82oL4","facts":[{"type":"task","task":{"id":"turn_eSck1SVyagee","sessionId":"watch-t2E0DMEhI3XS","label":"watch","status":"running","isTool":true},"callId":"call_luVzRODfN1K1","waitMs":0,"fresh":true},{"type":"result","message":{"role":"tool","toolCallId":"call_luVzRODfN1K1","name":"watch","content":"watch (id watch-t2E0DMEhI3XS) is working in the background. Its result will be sent to you; do not poll."}}]}'),
	(10, 3, '{"at":1704067204829,"turnId":"turn_gjsdr6UrgmGt","facts":[{"type":"asked","callId":"call_z7XX0EHZihOv","request":{"id":"call_z7XX0EHZihOv","kind":"authorization","tool":"leads","args":{"url":"https://id.invalid/authorize?response_type=code&client_id=desk&code_challenge=f1N_vfyrBPdyj-Mqmgl1VMxTiFHJkC0gq2ix1Ygx__M&code_challenge_method=S256&redirect_uri=https%3A%2F%2Fdesk.invalid%2Fv1%2Foauth%2Fcallback&state=AYJYdsHbLzzs5BCm8l8mLVGngd1u4OX6rdm74JMLF-si45nth6TubPvNLA7_QpCZj597I6pfsQ","server":"crm"},"expiresAt":1704070804829}},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}},{"type":"stop","text":"","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"suspended","pending":[{"id":"call_z7XX0EHZihOv","kind":"authorization","tool":"leads","args":{"url":"https://id.invalid/authorize?response_type=code&client_id=desk&code_challenge=f1N_vfyrBPdyj-Mqmgl1VMxTiFHJkC0gq2ix1Ygx__M&code_challenge_method=S256&redirect_uri=https%3A%2F%2Fdesk.invalid%2Fv1%2Foauth%2Fcallback&state=AYJYdsHbLzzs5BCm8l8mLVGngd1u4OX6rdm74JMLF-si45nth6TubPvNLA7_QpCZj597I6pfsQ","server":"crm"},"expiresAt":1704070804829}]}]}'),
	(11, 1, '{"at":1704067204863,"turnId":"turn_hY6AeOLOJ7P2","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"run":{"name":"leads","args":{}}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Run leads."}]}]}'),
	(11, 2, '{"at":1704067204868,"turnId":"turn_hY6AeOLOJ7P2","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_2ybELbbSLIoz","name":"leads","args":{}}]}]}]}'),
	(11, 4, '{"at":1704067205053,"turnId":"turn_hY6AeOLOJ7P2","facts":[{"type":"answered","request":{"id":"call_2ybELbbSLIoz","kind":"authorization","tool":"leads","args":{"url":"https://id.invalid/authorize?response_type=code&client_id=desk&code_challenge=ZI8tOALSkXbVFAdyZsVwdP9VblHdJqE5uyfy7xr2kr8&code_challenge_method=S256&redirect_uri=https%3A%2F%2Fdesk.invalid%2Fv1%2Foauth%2Fcallback&state=AYMXg0xPk-AjSnjMoOwM3W7HfVZVN1BrfQ7ZqD5Utl79nsp2tvPq93S581UTz0tm_oPzAfRn","server":"crm"},"expiresAt":1704070804915},"answer":{"decision":"approve"}}]}'),
	(1, 49, '{"at":1704067203121,"turnId":"turn_iV1KTlEM65aK","facts":[{"type":"step","status":"started","callId":"call_abt9YCuGQzOr","id":"call_abt9YCuGQzOr_aebo6kkB-dxsA6CvG2CIfS","kind":"call","name":"pay","args":{"what":"S2"}},{"type":"asked","callId":"call_abt9YCuGQzOr_aebo6kkB-dxsA6CvG2CIfS","request":{"id":"call_abt9YCuGQzOr_aebo6kkB-dxsA6CvG2CIfS-49","kind":"approval","tool":"pay","args":{"what":"S2"}}}]}'),
	(1, 50, '{"at":1704067203188,"turnId":"turn_iV1KTlEM65aK","facts":[{"type":"stop","text":"","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"suspended","pending":[{"id":"call_abt9YCuGQzOr_aebo6kkB-dxsA6CvG2CIfS-49","kind":"approval","tool":"pay","args":{"what":"S2"}}]}]}'),
	(3, 1, '{"at":1704067203354,"turnId":"turn_G8oMNPVA852t","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"run":{"name":"hold","args":{"what":"H1"}}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Run hold."}]}]}'),
	(3, 2, '{"at":1704067203370,"turnId":"turn_G8oMNPVA852t","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_o537rq0mo73Z","name":"hold","args":{"what":"H1"}}]}]}]}'),
	(3, 3, '{"at":1704067203395,"turnId":"turn_G8oMNPVA852t","facts":[{"type":"started","callId":"call_o537rq0mo73Z","effect":"idempotent"}]}'),
	(4, 1, '{"at":1704067203534,"turnId":"turn_BHQfL9dziZ7K","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"run":{"name":"track","args":{"what":"T1"}}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Run track."}]}]}'),
	(4, 2, '{"at":1704067203542,"turnId":"turn_BHQfL9dziZ7K","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_WlkRrRsWS2OP","name":"track","args":{"what":"T1"}}]}]}]}'),
	(4, 3, '{"at":1704067203556,"turnId":"turn_BHQfL9dziZ7K","facts":[{"type":"started","callId":"call_WlkRrRsWS2OP","effect":"idempotent"}]}'),
	(4, 4, '{"at":1704067203577,"turnId":"turn_BHQfL9dziZ7K","facts":[{"type":"step","status":"started","callId":"call_WlkRrRsWS2OP","id":"call_WlkRrRsWS2OP_7Jp2RHd1am4ELDeq_XezrJ","kind":"callback","name":"callback sailed"},{"type":"callback","callId":"call_WlkRrRsWS2OP","name":"sailed","secret":"PCszQ34TcDpmU7bqTOLltDe1"}]}'),
	(4, 5, '{"at":1704067203597,"turnId":"turn_BHQfL9dziZ7K","facts":[{"type":"step","callId":"call_WlkRrRsWS2OP","id":"call_WlkRrRsWS2OP_7Jp2RHd1am4ELDeq_XezrJ","name":"callback sailed","kind":"callback","status":"completed","value":"/v1/agents/agent/callbacks/RVncp8sRBPqJEOCWXbwynyozND0ERHA9XBPBN9lLGrnrVfT6tGNr-TBRTRSkoNYpki2FKrMhDDmPsAiKgPY78k9gapXINUPC"}]}'),
	(5, 5, '{"at":1704067203789,"turnId":"turn_4ph8Kdg82oL4","facts":[{"type":"reply","id":"Tsy9CCAjaV2n","model":"sample","message":{"role":"assistant","content":"Result: watch (id watch-t2E0DMEhI3XS) is working in the background. Its result will be sent to you; do not poll."},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"Result: watch (id watch-t2E0DMEhI3XS) is working in the background. Its result will be sent to you; do not poll.","usage":{"inputTokens":20,"outputTokens":4,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.04},"status":"completed","stopReason":"stop"}]}'),
	(6, 1, '{"at":1704067203824,"turnId":"","facts":[{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(6, 2, '{"at":1704067203870,"turnId":"turn_eSck1SVyagee","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"variant":{"budget":{}},"run":{"name":"watch","args":{"what":"docked"}}},"heritage":{"lineage":{"sessionId":"background","rootSessionId":"background","depth":0,"label":"watch","role":null},"ancestors":[{"sessionId":"background","turnId":"turn_4ph8Kdg82oL4","label":"watch","toolCallId":"call_luVzRODfN1K1"}],"remembered":[],"tenant":"acme","task":""}}]}'),
	(6, 3, '{"at":1704067203891,"turnId":"turn_eSck1SVyagee","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_LDAr3q5azE9a","name":"watch","args":{"what":"docked"}}]}]}]}'),
	(7, 1, '{"at":1704067203902,"turnId":"turn_EZbBtEAUefuz","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!follow_up {\"input\":\"Any news?\",\"cron\":\"20 8 * * *\"}"}]}]}'),
	(6, 4, '{"at":1704067203922,"turnId":"turn_eSck1SVyagee","facts":[{"type":"started","callId":"call_LDAr3q5azE9a","effect":"idempotent"}]}'),
	(7, 2, '{"at":1704067203934,"turnId":"turn_EZbBtEAUefuz","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(7, 3, '{"at":1704067203944,"turnId":"turn_EZbBtEAUefuz","facts":[{"type":"reply","id":"vYU6kDGXmNA6","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_8GKpKhNDx8JE","name":"follow_up","args":{"input":"Any news?","cron":"20 8 * * *"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(6, 5, '{"at":1704067203958,"turnId":"turn_eSck1SVyagee","facts":[{"type":"step","status":"started","callId":"call_LDAr3q5azE9a","id":"call_LDAr3q5azE9a_hgVA8E7tXtnTcECdJyTxEh","kind":"signal","name":"docked"}]}'),
	(7, 4, '{"at":1704067204015,"turnId":"turn_EZbBtEAUefuz","facts":[{"type":"started","callId":"call_8GKpKhNDx8JE","effect":"idempotent"}]}'),
	(7, 5, '{"at":1704067204142,"turnId":"turn_EZbBtEAUefuz","facts":[{"type":"result","message":{"role":"tool","toolCallId":"call_8GKpKhNDx8JE","name":"follow_up","content":"followup_c0160c5b8f59 runs at 2024-01-01 08:20:00 (Asia/Shanghai), then by the cron \"20 8 * * *\"."}}]}'),
	(11, 5, '{"at":1704067205083,"turnId":"turn_hY6AeOLOJ7P2","facts":[{"type":"resumed"}]}'),
	(7, 6, '{"at":1704067204231,"turnId":"turn_EZbBtEAUefuz","facts":[{"type":"reply","id":"uUgk6n1SQkb0","model":"sample","message":{"role":"assistant","content":"Result: followup_c0160c5b8f59 runs at 2024-01-01 08:20:00 (Asia/Shanghai), then by the cron \"20 8 * * *\"."},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"Result: followup_c0160c5b8f59 runs at 2024-01-01 08:20:00 (Asia/Shanghai), then by the cron \"20 8 * * *\".","usage":{"inputTokens":20,"outputTokens":4,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.04},"status":"completed","stopReason":"stop"}]}'),
	(8, 1, '{"at":1704067204336,"turnId":"turn_HMfIn1yiRSb6","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!fail"}]}]}'),
	(8, 2, '{"at":1704067204353,"turnId":"turn_HMfIn1yiRSb6","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(8, 3, '{"at":1704067204365,"turnId":"turn_HMfIn1yiRSb6","facts":[{"type":"stop","text":"","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"failed","error":{"code":"model_error","message":"sample failed: The model is down."}}]}'),
	(8, 4, '{"at":1704067204425,"turnId":"turn_HMfIn1yiRSb6","facts":[{"type":"handoff","on":true}]}'),
	(10, 1, '{"at":1704067204496,"turnId":"turn_gjsdr6UrgmGt","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"run":{"name":"leads","args":{}}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Run leads."}]}]}'),
	(10, 2, '{"at":1704067204503,"turnId":"turn_gjsdr6UrgmGt","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_z7XX0EHZihOv","name":"leads","args":{}}]}]}]}'),
	(21, 1, '{"at":1704067206682,"turnId":"turn_7ZGetJJcC17epGYuBuNTyj","facts":[{"type":"turn","settings":{"auth":{"roles":[],"tenant":"acme"},"channel":{"name":"desk","chatKey":"be58738f3d574c2b08039fbbd3d6d1d2","isGroup":false,"sessionId":"desk-08039fbbd3d6d1d2-0","speaker":{"id":"4","userId":"desk:4"}},"extra":{"channel":{"name":"desk","isGroup":false,"chatId":"4","speaker":{"id":"4","userId":"desk:4"}}}}},{"type":"values","values":{"belay:untrusted":true}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Hello."}]}]}'),
	(21, 2, '{"at":1704067206688,"turnId":"turn_7ZGetJJcC17epGYuBuNTyj","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(21, 3, '{"at":1704067206691,"turnId":"turn_7ZGetJJcC17epGYuBuNTyj","facts":[{"type":"reply","id":"NQd2pmOIAfIX","model":"sample","message":{"role":"assistant","content":"好的。"},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"好的。","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"completed","stopReason":"stop"}]}'),
	(11, 3, '{"at":1704067204915,"turnId":"turn_hY6AeOLOJ7P2","facts":[{"type":"asked","callId":"call_2ybELbbSLIoz","request":{"id":"call_2ybELbbSLIoz","kind":"authorization","tool":"leads","args":{"url":"https://id.invalid/authorize?response_type=code&client_id=desk&code_challenge=ZI8tOALSkXbVFAdyZsVwdP9VblHdJqE5uyfy7xr2kr8&code_challenge_method=S256&redirect_uri=https%3A%2F%2Fdesk.invalid%2Fv1%2Foauth%2Fcallback&state=AYMXg0xPk-AjSnjMoOwM3W7HfVZVN1BrfQ7ZqD5Utl79nsp2tvPq93S581UTz0tm_oPzAfRn","server":"crm"},"expiresAt":1704070804915}},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}},{"type":"stop","text":"","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"suspended","pending":[{"id":"call_2ybELbbSLIoz","kind":"authorization","tool":"leads","args":{"url":"https://id.invalid/authorize?response_type=code&client_id=desk&code_challenge=ZI8tOALSkXbVFAdyZsVwdP9VblHdJqE5uyfy7xr2kr8&code_challenge_method=S256&redirect_uri=https%3A%2F%2Fdesk.invalid%2Fv1%2Foauth%2Fcallback&state=AYMXg0xPk-AjSnjMoOwM3W7HfVZVN1BrfQ7ZqD5Utl79nsp2tvPq93S581UTz0tm_oPzAfRn","server":"crm"},"expiresAt":1704070804915}]}]}'),
	(26, 10, '{"at":1704067208261,"turnId":"turn_kQV8xLV6M3n6","facts":[{"type":"step","status":"started","callId":"call_oOw1A4fNycx0","id":"call_oOw1A4fNycx0_skZ6kwwAWZ4zn_121ov-fG","kind":"call","name":"book","args":{"what":"0.18558374023996294 1704067207380"}},{"type":"started","callId":"call_oOw1A4fNycx0_skZ6kwwAWZ4zn_121ov-fG","effect":"write"}]}');
INSERT INTO belay.entries (session, seq, data) VALUES
	(11, 6, '{"at":1704067205147,"turnId":"turn_hY6AeOLOJ7P2","facts":[{"type":"result","message":{"role":"tool","toolCallId":"call_2ybELbbSLIoz","name":"leads","content":"leads Bearer [hidden]"},"output":{"accepted":true,"value":"leads Bearer [hidden]"}},{"type":"stop","text":"","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"completed","stopReason":"stop","output":"leads Bearer [hidden]"}]}'),
	(13, 1, '{"at":1704067205477,"turnId":"turn_D6llKN81wziOWO3nkArxOA","facts":[{"type":"turn","settings":{"auth":{"roles":[],"tenant":"acme"},"channel":{"name":"desk","chatKey":"3d099d0f13df9d0b407cea68ab50ce25","isGroup":false,"sessionId":"desk-407cea68ab50ce25-0","speaker":{"id":"1","userId":"bo"}},"extra":{"channel":{"name":"desk","isGroup":false,"chatId":"1","speaker":{"id":"1","userId":"bo"}}}}},{"type":"values","values":{"belay:untrusted":true}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!refund {\"what\":\"R2\"}"}]}]}'),
	(13, 2, '{"at":1704067205510,"turnId":"turn_D6llKN81wziOWO3nkArxOA","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(13, 3, '{"at":1704067205532,"turnId":"turn_D6llKN81wziOWO3nkArxOA","facts":[{"type":"reply","id":"wk3GBCNwTVtj","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_ERyinFxmqRv0","name":"refund","args":{"what":"R2"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(13, 4, '{"at":1704067205547,"turnId":"turn_D6llKN81wziOWO3nkArxOA","facts":[{"type":"asked","callId":"call_ERyinFxmqRv0","request":{"id":"call_ERyinFxmqRv0","kind":"approval","tool":"refund","args":{"what":"R2"},"by":["manager"]}},{"type":"stop","text":"","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"suspended","pending":[{"id":"call_ERyinFxmqRv0","kind":"approval","tool":"refund","args":{"what":"R2"},"by":["manager"]}]}]}'),
	(18, 1, '{"at":1704067206504,"turnId":"turn_4rR2AotKynJS2bckdy6rMP","facts":[{"type":"turn","settings":{"auth":{"roles":[],"tenant":"acme"},"channel":{"name":"desk","chatKey":"07b93c71b7261a2e15e33399358f89c3","isGroup":false,"sessionId":"desk-15e33399358f89c3-0","speaker":{"id":"3","userId":"desk:3"}},"extra":{"channel":{"name":"desk","isGroup":false,"chatId":"3","speaker":{"id":"3","userId":"desk:3"}}}}},{"type":"values","values":{"belay:untrusted":true}},{"type":"messages","as":"input","messages":[{"role":"user","content":"Hello."}]}]}'),
	(18, 2, '{"at":1704067206518,"turnId":"turn_4rR2AotKynJS2bckdy6rMP","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(18, 3, '{"at":1704067206531,"turnId":"turn_4rR2AotKynJS2bckdy6rMP","facts":[{"type":"reply","id":"5v0yizAoXlGd","model":"sample","message":{"role":"assistant","content":"好的。"},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"好的。","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"completed","stopReason":"stop"}]}'),
	(26, 1, '{"at":1704067207231,"turnId":"turn_pFrHvLsTLxwR","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!watch {\"what\":\"cleared\"}"}]}]}'),
	(26, 2, '{"at":1704067207238,"turnId":"turn_pFrHvLsTLxwR","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(26, 3, '{"at":1704067207246,"turnId":"turn_pFrHvLsTLxwR","facts":[{"type":"reply","id":"GW4luZOSI3Tb","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_MDdsYNwDRfbZ","name":"watch","args":{"what":"cleared"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(24, 1, '{"at":1704067207021,"turnId":"turn__8BR47SHF5CwpHDROauIFx","facts":[{"type":"turn","settings":{"auth":{"roles":[],"tenant":"acme"},"channel":{"name":"desk","chatKey":"b742d997cfe5003d9963a3a0b656b0d4","isGroup":false,"sessionId":"desk-9963a3a0b656b0d4-0","speaker":{"id":"5","userId":"desk:5"}},"extra":{"channel":{"name":"desk","isGroup":false,"chatId":"5","speaker":{"id":"5","userId":"desk:5"}}}}},{"type":"values","values":{"belay:untrusted":true}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!pay {\"what\":\"P1\"}"}]}]}'),
	(24, 2, '{"at":1704067207028,"turnId":"turn__8BR47SHF5CwpHDROauIFx","facts":[{"type":"reference","message":{"role":"user","reference":"clock","content":"<reference name=\"clock\">\nToday is Monday, 2024-01-01 (Asia/Shanghai).\n</reference>"},"early":true},{"type":"epoch","system":"","tools":[{"name":"book","description":"The book tool.","parameters":{"type":"object","properties":{}}},{"name":"pay","description":"The pay tool.","parameters":{"type":"object","properties":{}}},{"name":"refund","description":"The refund tool.","parameters":{"type":"object","properties":{}}},{"name":"quote","description":"The quote tool.","parameters":{"type":"object","properties":{}}},{"name":"leads","description":"The leads tool.","parameters":{"type":"object","properties":{}}},{"name":"hold","description":"The hold tool.","parameters":{"type":"object","properties":{}}},{"name":"track","description":"The track tool.","parameters":{"type":"object","properties":{}}},{"name":"watch","description":"The watch tool.","parameters":{"type":"object","properties":{}}},{"name":"follow_up","description":"Order a later turn of this conversation, once (at) or repeating (cron). You will be sent input then.","parameters":{"type":"object","properties":{"input":{"type":"string","description":"What to do then."},"at":{"type":"string","description":"A local time such as 2030-01-31T09:00, or a delay: +90s, +10m, +2h, +3d."},"cron":{"type":"string","description":"In local time, such as 0 9 * * 1-5."}},"required":["input"]}},{"name":"follow_up_list","description":"List this conversation''s follow-ups.","parameters":{"type":"object","properties":{}}},{"name":"follow_up_cancel","description":"Cancel a follow-up.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"task_output","description":"Wait for a subagent or tool in the background and get its result. timeout_seconds 0 does not wait.","parameters":{"type":"object","properties":{"id":{"type":"string"},"timeout_seconds":{"type":"number"}},"required":["id"]}},{"name":"task_list","description":"List your subagents and background tools, each with its id and status.","parameters":{"type":"object","properties":{}}},{"name":"task_cancel","description":"Stop a subagent or tool that is working in the background.","parameters":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},{"name":"run_code","description":"Run the body of an async JavaScript function, to make many tool calls or filter large results in one step. `await tools.<name>(args)` calls any tool, one from find_tools too, and throws its error. It gives JSON as a value, and text as a string, even text that holds JSON. You see only what it returns or passes to console.log. It has no imports, network or timers.","parameters":{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}}],"model":"sample","release":"0.2.0"},{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(24, 3, '{"at":1704067207046,"turnId":"turn__8BR47SHF5CwpHDROauIFx","facts":[{"type":"reply","id":"79nuVbZwePpJ","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_4WQiNhtKEGYp","name":"pay","args":{"what":"P1"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(24, 4, '{"at":1704067207061,"turnId":"turn__8BR47SHF5CwpHDROauIFx","facts":[{"type":"asked","callId":"call_4WQiNhtKEGYp","request":{"id":"call_4WQiNhtKEGYp","kind":"approval","tool":"pay","args":{"what":"P1"}}},{"type":"stop","text":"","usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"status":"suspended","pending":[{"id":"call_4WQiNhtKEGYp","kind":"approval","tool":"pay","args":{"what":"P1"}}]}]}'),
	(27, 1, '{"at":1704067207273,"turnId":"","facts":[{"type":"values","values":{"belay:timeZone":"Asia/Shanghai"}}]}'),
	(27, 2, '{"at":1704067207355,"turnId":"turn_bscTosr73HKV","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"variant":{"budget":{}},"run":{"name":"watch","args":{"what":"cleared"}}},"heritage":{"lineage":{"sessionId":"killed","rootSessionId":"killed","depth":0,"label":"watch","role":null},"ancestors":[{"sessionId":"killed","turnId":"turn_pFrHvLsTLxwR","label":"watch","toolCallId":"call_MDdsYNwDRfbZ"}],"remembered":[],"tenant":"acme","task":""}}]}'),
	(27, 3, '{"at":1704067207365,"turnId":"turn_bscTosr73HKV","facts":[{"type":"messages","as":"run","messages":[{"role":"assistant","content":"","toolCalls":[{"id":"call_dNwk1NXdge58","name":"watch","args":{"what":"cleared"}}]}]}]}'),
	(27, 4, '{"at":1704067207368,"turnId":"turn_bscTosr73HKV","facts":[{"type":"started","callId":"call_dNwk1NXdge58","effect":"idempotent"}]}'),
	(26, 11, '{"at":1704067208269,"turnId":"turn_kQV8xLV6M3n6","facts":[{"type":"step","callId":"call_oOw1A4fNycx0","id":"call_oOw1A4fNycx0_skZ6kwwAWZ4zn_121ov-fG","name":"book","kind":"call","status":"completed","value":"book 0.18558374023996294 1704067207380","write":"done"}]}'),
	(26, 12, '{"at":1704067208337,"turnId":"turn_kQV8xLV6M3n6","facts":[{"type":"step","status":"started","callId":"call_oOw1A4fNycx0","id":"call_oOw1A4fNycx0_AYTGO9AURljT3gGPAA6xFh","kind":"call","name":"book","args":{"what":"S2"}},{"type":"started","callId":"call_oOw1A4fNycx0_AYTGO9AURljT3gGPAA6xFh","effect":"write"}]}'),
	(26, 4, '{"at":1704067207250,"turnId":"turn_pFrHvLsTLxwR","facts":[{"type":"task","task":{"id":"turn_bscTosr73HKV","sessionId":"watch-JL58iig9gSoW","label":"watch","status":"running","isTool":true},"callId":"call_MDdsYNwDRfbZ","waitMs":0,"fresh":true},{"type":"result","message":{"role":"tool","toolCallId":"call_MDdsYNwDRfbZ","name":"watch","content":"watch (id watch-JL58iig9gSoW) is working in the background. Its result will be sent to you; do not poll."}}]}'),
	(26, 5, '{"at":1704067207277,"turnId":"turn_pFrHvLsTLxwR","facts":[{"type":"reply","id":"6kaXLHP8vlYD","model":"sample","message":{"role":"assistant","content":"Result: watch (id watch-JL58iig9gSoW) is working in the background. Its result will be sent to you; do not poll."},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"stop"},{"type":"stop","text":"Result: watch (id watch-JL58iig9gSoW) is working in the background. Its result will be sent to you; do not poll.","usage":{"inputTokens":20,"outputTokens":4,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.04},"status":"completed","stopReason":"stop"}]}'),
	(26, 6, '{"at":1704067207338,"turnId":"turn_kQV8xLV6M3n6","facts":[{"type":"turn","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}}},{"type":"messages","as":"input","messages":[{"role":"user","content":"!run_code {\"code\":\"const draw = Math.random() + \\\" \\\" + Date.now();\\nreturn [draw, await tools.book({ what: draw }), await tools.book({ what: \\\"S2\\\" })].join();\"}"}]}]}'),
	(26, 7, '{"at":1704067207345,"turnId":"turn_kQV8xLV6M3n6","facts":[{"type":"reply","id":"rDMZkY3GSnk1","model":"sample","message":{"role":"assistant","content":"","toolCalls":[{"id":"call_oOw1A4fNycx0","name":"run_code","args":{"code":"const draw = Math.random() + \" \" + Date.now();\nreturn [draw, await tools.book({ what: draw }), await tools.book({ what: \"S2\" })].join();"}}]},"usage":{"inputTokens":10,"outputTokens":2,"cachedTokens":0,"reasoningTokens":0,"costUsd":0.02},"finishReason":"tool_calls"}]}'),
	(26, 8, '{"at":1704067207357,"turnId":"turn_kQV8xLV6M3n6","facts":[{"type":"started","callId":"call_oOw1A4fNycx0","effect":"idempotent"}]}'),
	(26, 9, '{"at":1704067207367,"turnId":"turn_kQV8xLV6M3n6","facts":[{"type":"step","status":"started","callId":"call_oOw1A4fNycx0","id":"call_oOw1A4fNycx0_hgvo_RXqSzbAhvQ1UqcbD2","kind":"step","name":"start script"},{"type":"step","callId":"call_oOw1A4fNycx0","id":"call_oOw1A4fNycx0_hgvo_RXqSzbAhvQ1UqcbD2","name":"start script","kind":"step","status":"completed","value":{"now":1704067207380,"seed":[575024248,-1027577563,448972557,1249629410]}}]}'),
	(27, 6, '{"at":1704067207455,"turnId":"turn_bscTosr73HKV","facts":[{"type":"parked"}]}'),
	(27, 7, '{"at":1704067208793,"turnId":"turn_bscTosr73HKV","facts":[{"type":"step","callId":"call_dNwk1NXdge58","id":"call_dNwk1NXdge58_V7fbbtL3GAu24aOipvTB0X","name":"cleared","kind":"signal","status":"completed","value":"by customs"}]}'),
	(27, 8, '{"at":1704067208881,"turnId":"turn_bscTosr73HKV","facts":[{"type":"result","message":{"role":"tool","toolCallId":"call_dNwk1NXdge58","name":"watch","content":"by customs"},"output":{"accepted":true,"value":"by customs"}}]}'),
	(27, 9, '{"at":1704067208905,"turnId":"turn_bscTosr73HKV","facts":[{"type":"stop","text":"by customs","usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"status":"completed","stopReason":"stop","output":"by customs"}]}');
INSERT INTO belay.files (place, scope, owner, version, modified_at, agent, user_id, area, path, data) OVERRIDING SYSTEM VALUE VALUES
	('ccd29a40-4924-e38a-2df2-e51c65e2a3f2', '904538d1-d9ef-abd5-677e-8fc806a99745', 'd8994ac0-530a-2527-d727-c564d30d9a41', 1, 1704067201202, 'agent', 'ana', 'room', 'uploads/heagmihgla/货单.txt', '\x343020626f786573206f6620746561'),
	('e79946e9-ca29-3351-1c6c-d83e8a920c8d', '0887e7ca-8d5f-8699-e77b-8da18ca79cc9', 'd8994ac0-530a-2527-d727-c564d30d9a41', 2, 1704067201311, 'agent', 'ana', 'belay:images', 'uzbMrscdEWFMdW6ogXAHjI/7Fg9Hye770hgrjwg2ZurN9wFQAuLlt-cseaFvYFbv5o', '\x646174613a696d6167652f706e673b6261736536342c6956424f5277304b47676f414141414e5355684555674141414145414141414243414141414141366670745641414141436b6c45515652346e474e674141414141674142534b2b6b63514141426468305256683051323974625756756441416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434167494341674943416749434253746e71554141414141456c46546b5375516d4343'),
	('56dc2cbb-18e0-f891-4838-2c09f09987eb', 'efab0392-6477-74a1-98fa-b93ac920fbf3', 'b1322c20-c8a9-55f5-12a4-3e64be7df630', 3, 1704067201457, 'agent', '', 'belay:feedback', 'zUWd68znToohPwD3B0X5tF/uzbMrscdEWFMdW6ogXAHjI/w32QBSf-iv9j_o4HX-34Zu', '\x7b22757365724964223a22616e61222c2274656e616e74223a2261636d65222c2273657373696f6e4964223a22686973746f7279222c227475726e4964223a227475726e5f3474587253316769764e3872222c2273636f7265223a312c22636f6d6d656e74223a22517569636b2e227d'),
	('3d85e7c0-547b-ddab-1e8d-7a93f2c3d9af', '904538d1-d9ef-abd5-677e-8fc806a99745', 'd8994ac0-530a-2527-d727-c564d30d9a41', 4, 1704067201539, 'agent', 'ana', 'room', 'quote.csv', '\xe4b88ae6b5b72c31323030'),
	('61d43293-62fb-9a7c-f53d-930173874ab7', '92200188-52e8-1dcf-5cb4-84e8cdaafa0c', 'b1322c20-c8a9-55f5-12a4-3e64be7df630', 5, 1704067201810, 'agent', '', 'belay:keys', 'links', '\x1add24ac46fc08af28c3d5a50e87327fd521fee0a2800688d96d525c470001cb'),
	('805c9c79-2309-e7eb-e5dc-3403b815ca80', 'f613f166-da70-8281-71ec-2c01aa5bd9d0', 'd8994ac0-530a-2527-d727-c564d30d9a41', 6, 1704067204131, 'agent', 'ana', 'belay:followUps', 'ledger.json', '\x5b7b226964223a22666f6c6c6f7775705f633031363063356238663539222c2273657373696f6e4964223a2274696d657273222c227475726e4964223a227475726e5f455a6242744541556566757a227d5d'),
	('4ecbd3c2-902d-43c2-8ca2-292db1451d09', '6728b0bc-fe43-0fdf-a4ac-4cb40034de4c', '43a74e2b-14e0-c336-b430-62e2855187b1', 7, 1704067204460, 'agent/jobs', '', 'belay:credentialUsers', 'cd459debcce74e8a213f00f70745f9b4', '\x22616e6122'),
	('bb1ef65e-3f60-f1c6-9339-88b3ad9459f5', '096ec64a-4f30-21b2-07f8-bebea85bea6b', 'd8994ac0-530a-2527-d727-c564d30d9a41', 8, 1704067204462, 'agent', 'ana', 'belay:credentials', 'wiki', '\x01e691a05ef8342066122fb2604698472ecbbb39414f9fd25c81eb935be867ce07403ec8e8c8bb883ac12c8b2004d1'),
	('fe2645b4-7bd8-6bfd-f9cf-48451f32b888', '096ec64a-4f30-21b2-07f8-bebea85bea6b', 'd8994ac0-530a-2527-d727-c564d30d9a41', 9, 1704067204833, 'agent', 'ana', 'belay:credentials', '.sign-in/Ryhqq3DNc3-i1-d8', '\x016ee4fb237be829b5aa995bda9c3bfe4767c0403b974ffb25ef331ace697dbc3be36aa3cfcda516c664ace3c2990960e228065f62fd8af146da6e90306808a950276a37e2c0f263cc6ae4d563cc3fc6adef59387a2bed953725a75a9e304994b96f7ca24b07e7bb885a2302b7200b33ed2606dcec272715e07e218f097333173a7f04ebcc835b5380c8e61b62eea58fd9198f6750563f5f6c2cb61444c06c1ef30f5ed2b11df3cedbb44f53713eac5ae1b854de1997756213398a1fb31a96b2a0dbc01d91d6aa56df1b41e0d6a901b2bf4d7e182afb48e2ebe1d0ba6e19d367c8bb85892c4ca96f53b41d2d498b4915a6f08d90d7bdc1324fafb594e452c51872ddf738117f841b50ea6126ed5b67b89bc4230bb0b785e160f026b78bdda644f98cb08bab6a27c20fd384482c905a39d17140ec8006657f3a9cb2db550238aa05de1e665de0efdb3f76ca2cbea9a4e3f85c5c2e5f2a5540d117fe5ffc1df298d35d24bf60d3afcb8b4aee56e7b52c17ce437c62cf0606bf2941e8ef68af8e1d1b9487ea38cce6488cec01f04611820a858d62b7078f663d14ede2680d61e53a8b815bd3ec23a7c24f2146748a4ce20eb70d4c54db8c8f294b156c17dc1abe311e8fbe0f20ff818bfbd078e1f3951bdc0bcb1be6e12ac1216f4b0facf4ee62635e43b6309353932f6a528667cf3b83041148b68a47cc04da6cb738e995200972f689f99e7346658f04d3f4252cc1472f6c8f1e0eaa97e658cffa20e83e01763edc8b6c3ff2310eb0dff815a7b35b71b2b6dc378f5f3b895d29bf3c6d4f6247810d574efb1cf936ffe01a791f27908e271051f24a33eb09801dc82eaaab31e35995d3602568cc4c4039776549a818681addafdd67c46ad5f0af7a1d89e3b50b2dc58c0771bc7e7255f5295449adfc1f2501c93e1840f42d128235caf0c8d15d0e9a7b8c6a4d6dc6c7c851cca33f87340282e6e643aca91506aac5fb71daccdac53eb100142c7ff93c550c2a66761119622529cd484fb57be6bf97dc'),
	('c4e3a212-27fc-4273-b6e6-38f55c65a68e', '6728b0bc-fe43-0fdf-a4ac-4cb40034de4c', '43a74e2b-14e0-c336-b430-62e2855187b1', 10, 1704067204923, 'agent/jobs', '', 'belay:credentialUsers', 'e02eb0bdea48ccdb350ea2fcb434bd89', '\x22626f22'),
	('f1ce4e7e-a4c2-d142-9232-1780fe8351bf', '89607103-5ba4-0e27-9f4a-d53c2a776f0a', '02e016f3-29d2-5d1f-1853-e8e3fdd125e5', 13, 1704067204994, 'agent', 'bo', 'belay:credentials', 'oauth:crm', '\x01663ab63457a1609cfd040f13b21f7f48f7b9a38858e60b6308341e2c07da0173e733f58f7da45841c17d383643b11def3728a20e67e149fb2ec7c703ce3cb0ba431b46a350af6654574860af9a7e535793851fc228613c1c41a8be35f6478f15bd6815506d8d208d0c479884d58c2fea2f8b76664ae2cc488210a3d9227b9463debfc96cc36615d3b63a82453ef5a2526162762e6d76626164197a92c8eed13052aab11f922c77a0a250a19c4e9ddd7fbac1011846437c40f8377300fe87d72768298b9011914db769b811925217c5610448b94807bbdf3e7a4afc3f9f15f49243f8bfefae09d164b56165a58b679d068caf877fbe63caa8d00359b9b024ab8033dff5a1ed1358418bfbe6ea8bbb334637aa3dac69c9392df2ed921d7d5a5e4fb9295bf62d03b460a3a13909444074a6'),
	('440c6d93-f8d8-c4c2-7190-5b48ae47d857', '4f8a6e13-e455-3265-c9e7-f3ede8edb001', '4a82b158-7c91-951a-fa56-b940b5860763', 14, 1704067206639, 'agent/outbox/jobs', '', 'undelivered', '001704067206574-07b93c71b7261a2e-822b33ad87c148a0-f4177964748c8c3f', '\x7b226964223a226d73675f787a6a68324b65706249356c67613947346474645a467879222c2264657374696e6174696f6e223a226368616e6e656c3a6465736b222c226174223a313730343036373230363537342c22757365724964223a226465736b3a33222c2274656e616e74223a2261636d65222c2273657373696f6e4964223a226465736b2d313565333333393933353866383963332d30222c22626f6479223a7b22636861744b6579223a223037623933633731623732363161326531356533333339393335386638396333222c2274797065223a2274657874222c2274657874223a22e5a5bde79a84e38082222c227475726e4964223a227475726e5f34725232416f744b796e4a533262636b647936724d50227d2c22617474656d707473223a312c226572726f72223a2254686520626f7420697320626c6f636b65642e222c226761766555704174223a313730343036373230363632377d'),
	('80c3bf47-194d-8df7-997e-ed8575b7c976', 'efab0392-6477-74a1-98fa-b93ac920fbf3', 'b1322c20-c8a9-55f5-12a4-3e64be7df630', 15, 1704067208640, 'agent', '', 'belay:feedback', 'zUWd68znToohPwD3B0X5tF/t4Vh3s6jwvhyHwomu4u81k/MsTKECoF72Ub2kZuQdvL-x', '\x7b22757365724964223a22616e61222c2274656e616e74223a2261636d65222c2273657373696f6e4964223a226b696c6c6564222c227475726e4964223a227475726e5f70467248764c73544c787752222c2273636f7265223a2d317d');
INSERT INTO belay.format (version) VALUES
	(2);
INSERT INTO belay.inbox (session, digest, "position", mark, id, data) OVERRIDING SYSTEM VALUE VALUES
	(1, '079f1890-aa3b-a004-302d-52a73001499d', 1, '23eb84cf-673d-4a09-a21f-16e70242890e', NULL, NULL),
	(1, '9c174dea-bf5d-01c7-b341-f04db122cad4', 3, '4e96d732-3e13-4b61-bbeb-d62f3073d2e7', NULL, NULL),
	(1, '49a6b758-7692-09bc-1eaf-1d8c432a0441', 5, '18ef5558-061b-46a3-b5ae-60a83cbece7e', NULL, NULL),
	(1, '9fec4825-4366-e3a2-0350-134282b1d32f', 7, 'e066a3aa-36ba-45ae-8acc-0b90431dc727', NULL, NULL),
	(1, '0cccf4bf-de92-34c5-b423-2ebabaea6927', 9, '80fd11dc-d7bb-4aba-bcf7-2be1b3a03fa6', NULL, NULL),
	(1, '89adcf08-f30d-ad50-a8f6-8af4a2d3eb31', 11, '3f81e40e-a064-4659-9303-045df842386a', NULL, NULL),
	(1, '44e786d4-bb5f-3def-913a-c53523666604', 14, 'ebc77434-095e-4118-98e8-9489c252b2c9', NULL, NULL),
	(1, 'eeda28b9-70fc-7c48-4149-ebd6e555a8a0', 13, '527701f5-772d-445c-b94f-35d1fd3854ae', NULL, NULL),
	(1, 'f517ae66-b236-9528-e329-cb80d96e5f43', 17, 'f87d179f-0415-4710-9ff7-d3f2e6c369e6', NULL, NULL),
	(1, 'd06b9942-8f30-d47e-954b-639174c191ae', 20, '26e59947-aeae-4980-887c-c06c587557e5', NULL, NULL),
	(1, 'eb510d29-dfeb-72f6-dec3-16535ed8a5e7', 19, '0b60a38f-247f-4d07-a733-809cf0d8b1c4', NULL, NULL),
	(1, 'fc323186-7dcc-77ef-beef-cbf61fdfb7d0', 23, 'b9921453-9e4c-4243-ba9a-c7d7992290e6', NULL, NULL),
	(1, '3f359e49-64f6-b531-4248-084f5bce3161', 25, '150f7e88-b2bb-4ce7-a1cc-2e6cce1dcad1', NULL, NULL),
	(1, 'c3a76aff-6132-d150-3a5f-cd6572118fbf', 27, '63ec7f1c-c937-4455-ba4a-e4f3a26a6e1f', NULL, NULL),
	(2, 'b1ddea4f-bd37-e974-b0f0-e3606f680370', 29, NULL, 'msg_HpCPmliNMT1lFo8KHjgzGoi7', '{"id":"msg_HpCPmliNMT1lFo8KHjgzGoi7","destination":"webhook:desk.invalid:1f2b411c3c49","at":1704067202049,"userId":"ana","tenant":"acme","sessionId":"history","body":{"type":"handoff","agent":"agent","userId":"ana","event":{"type":"handoff","on":true,"sessionId":"history","turnId":"turn_cMA0ecpjBnUK","seq":40,"at":1704067202049}}}'),
	(1, 'e633e118-656a-cc3b-6dbe-056f4d0e3c5c', 30, '895362bf-a803-47ca-b892-af8400db6491', NULL, NULL),
	(1, 'a15fe469-7b27-410f-3f5e-b05b08d5a21d', 32, '996d75a5-8fca-48fd-94ee-d18b2d2f7399', NULL, NULL),
	(2, '7b8893d6-5ff6-c062-4568-fa4dd322fd87', 34, NULL, 'msg_INytGhlIFx0BncjuZXIrvNqc', '{"id":"msg_INytGhlIFx0BncjuZXIrvNqc","destination":"webhook:desk.invalid:1f2b411c3c49","at":1704067202171,"userId":"ana","tenant":"acme","sessionId":"history","body":{"type":"handoff","agent":"agent","userId":"ana","event":{"type":"handoff","on":false,"sessionId":"history","turnId":"turn_HpJFyjoz0LSi","seq":42,"at":1704067202171}}}'),
	(1, '2d4736fa-eed2-ef84-2a42-00cd712f365f', 35, 'b218f6b8-9c7d-4254-a0da-9b5b3d26c688', NULL, NULL),
	(3, 'd4635c23-cd76-fec9-6c0c-aff5c39ae929', 37, 'e621165b-e7fe-430c-9a9a-ac9eae3e9fc8', NULL, NULL),
	(4, 'a1f95440-f539-a80c-7c21-e504c8d1bb56', 39, '09ada78a-774b-4718-aff2-2f2bd0dfe1e6', NULL, NULL),
	(5, 'c3cb220e-f5cb-351b-b1fd-17bfdc00ab82', 41, 'fd5cbd55-090e-43c0-9b53-6d497d8eccba', NULL, NULL),
	(6, '3324264b-5361-0232-115a-6574d2c2a70c', 44, NULL, NULL, NULL),
	(6, '20bb36bc-b070-b1ce-fd10-9895b5bcfcd3', 43, NULL, NULL, NULL),
	(7, '71b56695-42a8-bc98-f184-bf81e66b5855', 46, '96b016f4-d1ea-4e6b-be6a-a3cd41ae1429', NULL, NULL),
	(5, '982e9f7d-1f9c-d371-e706-a5702dcab780', 49, NULL, 'listen:call_LDAr3q5azE9a_hgVA8E7tXtnTcECdJyTxEh:5', '{"type":"listen","name":"docked","sessionId":"watch-t2E0DMEhI3XS","waitId":"call_LDAr3q5azE9a_hgVA8E7tXtnTcECdJyTxEh"}'),
	(7, 'c5252829-d5b2-264d-39b7-468a7cb3a152', 50, '601e31d5-1356-4e23-888f-4d8f724646c6', 'followup_c0160c5b8f59', '{"type":"timer","at":1704068400000,"input":"Any news?","settings":{"auth":{"roles":[],"tenant":"acme"}},"repeat":{"cron":"20 8 * * *","timeZone":"Asia/Shanghai"},"orderedBy":"turn_EZbBtEAUefuz","queuedAt":1704067204146}'),
	(7, '75bde0d3-2a6d-13bb-9969-ebe72bc2d016', 51, '16104370-e133-43e1-9be8-2a5273997924', 'turn_aaSBSNB3zrj9', '{"type":"timer","at":1704068100000,"input":"Run book.","settings":{"auth":{"roles":["clerk"],"tenant":"acme"},"run":{"name":"book","args":{"what":"B2"}}},"queuedAt":1704067204262}'),
	(7, '9116b41d-f52b-5727-f35b-085faffa3ae3', 52, '767fd391-e630-4d2d-b09c-b4bbdbaa33ae', 'turn_12q6sNHJM4mE', '{"type":"timer","at":1735689600000,"input":"Renew?","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}},"queuedAt":1704067204290}'),
	(8, '35aed847-8ccb-c259-e223-8b5ce8ccf24a', 53, '3b6ecf8c-0342-48f6-b60b-e3390e3c8b7f', NULL, NULL),
	(8, '20768838-3ec8-1aeb-8e67-3906fde23f79', 55, '188052f0-a2e1-4469-a589-e41d2e4c5e01', NULL, NULL),
	(9, 'dac5ffa9-e0ef-ca91-277a-692c5429cba4', 57, NULL, 'msg_qe9pI0Dlr8o6yZsUfxTtP55X', '{"id":"msg_qe9pI0Dlr8o6yZsUfxTtP55X","destination":"webhook:desk.invalid:1f2b411c3c49","at":1704067204425,"userId":"ana","tenant":"acme","sessionId":"failed","body":{"type":"handoff","agent":"agent","userId":"ana","event":{"type":"handoff","on":true,"sessionId":"failed","turnId":"turn_HMfIn1yiRSb6","seq":4,"at":1704067204425}}}'),
	(10, '3217d0e3-a4cf-5d6e-69b2-aa1605dc85c6', 58, '84a698e9-90dd-4e2f-9c90-a0cc3c380b1e', NULL, NULL),
	(11, 'c8054971-4f97-602e-e2ce-5c64cb9407ec', 60, '3072c644-5fbb-4101-a373-f6f157625094', NULL, NULL),
	(11, 'c3242360-e208-8b88-9327-d05853697f72', 62, '21e76cfa-4559-4f1c-a19d-d4e33ef33870', NULL, NULL),
	(12, 'c2c0b07b-aed1-a9ca-3cf9-f33197a2d0f0', 64, 'af96dc95-cfdf-43b9-bae6-cd0c6e7bd37c', NULL, NULL),
	(13, '5cb4adb9-aba4-e80a-922e-044b6adfd7cb', 65, NULL, NULL, NULL),
	(12, 'cc743f29-6f06-68ba-df09-1b8517b9b017', 69, '59fcd293-b31f-46b5-85ae-2ce8d9d942db', NULL, NULL),
	(15, '17d8a38c-0531-41f2-5989-bc518ab6a6f9', 72, '2d9cc5cd-2c65-45a2-a1f4-3e6357dee7dd', NULL, NULL),
	(17, '535cb4ef-264b-7654-16b4-c38f6817a596', 76, 'd30721d8-e2b5-4a5a-ace3-35be1a499b88', NULL, NULL),
	(18, 'f97d662a-3cf9-9998-1552-a1ddfae8233c', 77, NULL, NULL, NULL),
	(20, 'f9848ae9-b22c-d817-01ec-69115e365aeb', 82, '42fddb73-df16-48ad-b307-239ee1ba6c7c', NULL, NULL),
	(21, '2bbca77a-2951-d55a-41e5-9e384546c03d', 83, NULL, NULL, NULL),
	(22, '56e7c281-458e-1484-77d9-146f60094ac6', 86, NULL, 'msg_OmwpWkvv5sRpL6ry524B7DjM', '{"id":"msg_OmwpWkvv5sRpL6ry524B7DjM","destination":"channel:desk","at":1704067206702,"userId":"desk:4","tenant":"acme","sessionId":"desk-08039fbbd3d6d1d2-0","body":{"chatKey":"be58738f3d574c2b08039fbbd3d6d1d2","type":"text","text":"好的。","turnId":"turn_7ZGetJJcC17epGYuBuNTyj"}}'),
	(24, '4ad90633-f7f7-76fd-9ffc-0f37ff1bab08', 88, NULL, NULL, NULL),
	(23, '31ffd1a3-9b0d-9231-d1f1-098ccba131bf', 87, '5af1daa1-7e83-4e43-8075-c47fe68d64aa', NULL, NULL),
	(20, 'b05e942a-10c9-0581-9d1a-85e5847ec424', 94, '65d6dddc-7cfe-4f75-9834-086fafb03b90', 'message:5ade1632bb65785d8b98f2805c1327a9', '{"type":"message","at":1704067207195,"owner":{"userId":"desk:4","personId":"4"},"message":{"id":"unread","chat":{"id":"4","isGroup":false},"sender":{"id":"4"}},"text":"!book {\"what\":\"B3\"}"}'),
	(23, 'b7e2f56d-43eb-4b17-3b26-17d0f00995d3', 92, '64893ebe-0efe-4e0d-8cbc-2b905fbfe9fe', NULL, NULL),
	(26, '33288d93-6036-a924-fe6b-d20a14765cc6', 96, '7a9a593a-5b70-4de9-aa87-3c4082a29704', NULL, NULL),
	(27, '8e06741d-07f8-cf89-0220-1c41c18407a2', 99, NULL, NULL, NULL),
	(26, '8a0c6d2e-d2b1-714c-4bf0-adab709b2d21', 101, '5352d1ef-4031-4936-88af-0209583ce7d5', NULL, NULL),
	(27, '4a5e88a7-6b86-8f00-6fad-64c013bb9f9b', 98, NULL, NULL, NULL),
	(26, '16cdc05f-2853-2aaa-dfc8-84f1a4eba4f9', 104, NULL, 'listen:call_dNwk1NXdge58_V7fbbtL3GAu24aOipvTB0X:5', '{"type":"listen","name":"cleared","sessionId":"watch-JL58iig9gSoW","waitId":"call_dNwk1NXdge58_V7fbbtL3GAu24aOipvTB0X"}'),
	(26, 'b2555faf-b82f-31af-b879-ae5a2cda835e', 105, '6feacb4a-8dfb-4bcf-b17c-227eda1118fa', 'title:gWKMVxBX5jRR', '{"type":"title","title":"Cut short"}'),
	(26, 'ac48d884-1d1c-e245-073c-d749e48bf364', 106, 'b8a98d33-1735-447c-ac3d-d569b9cef42f', 'feedback:drxAPenUJrMy', '{"type":"feedback","turnId":"turn_pFrHvLsTLxwR","feedback":{"score":-1}}'),
	(26, 'e6b3b8e7-9173-cd40-0186-94d50c976632', 107, 'be25e89f-ed35-4435-99e5-cd1482abfb46', 'signal:MJ2ybObFBaN1', '{"type":"signal","name":"sailed","value":"early","queuedAt":1704067208654}'),
	(26, '0d0fb299-06b5-7711-6f15-b9531cce7f97', 108, 'a25ab00b-2597-455d-b04e-2a395991dd56', 'turn_4kRS8jEFhBDY', '{"type":"say","text":"We are on it."}'),
	(26, 'e03181e0-61c3-0331-75f8-8bbc17245f21', 109, '735ff0d2-7a85-4e2c-8a9c-2aff22ad7c23', 'handoff:OsyBx1y09PFL', '{"type":"handoff","on":true}'),
	(26, 'ac08488a-129e-bb00-2ce9-e5df4c1b3bed', 110, '0758bc8b-f3d6-4500-b04a-5a80135349d3', 'turn_IGFhI1CH2x8P', '{"type":"turn","input":"Withdrawn.","settings":{"auth":{"roles":["clerk"],"tenant":"acme"}},"queuedAt":1704067208690}'),
	(26, '8d4d219c-305a-0f47-bd2f-32997056b8e7', 111, 'f4738d4a-e432-4c7c-8473-c86131b8e5a0', 'withdraw:8RAh6MPYXtxs', '{"type":"withdraw","itemId":"turn_IGFhI1CH2x8P"}'),
	(27, '8cd028a8-d597-7ab0-4210-8d6b9861f638', 112, '4b297872-2cbc-4653-a9ac-ab6bc8f37fbd', NULL, NULL),
	(26, 'b79d4bdd-18f4-edf2-7f52-eb25a8ef6d5a', 114, NULL, 'unlisten:call_dNwk1NXdge58_V7fbbtL3GAu24aOipvTB0X:5', '{"type":"unlisten","listenId":"listen:call_dNwk1NXdge58_V7fbbtL3GAu24aOipvTB0X:5"}'),
	(26, 'a13709df-a647-6d81-25d2-73cfb990eb31', 115, NULL, 'report:turn_bscTosr73HKV:0', '{"type":"report","task":{"id":"turn_bscTosr73HKV","sessionId":"watch-JL58iig9gSoW","label":"watch","status":"completed"},"text":"by customs","learned":{"doubts":[],"remembered":[]},"usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"reasoningTokens":0},"pending":[]}');
INSERT INTO belay.model_calls (agent, at, id, user_id, tenant, session_id, model, input_tokens, output_tokens, cached_tokens, reasoning_tokens, cache_write_tokens, cost_usd) VALUES
	('agent', 1704067201344, 'pGLQg7eUfkeX', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067201510, 'dnVOs6Y0e84j', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067201545, 'kTWS1Gmh1iu8', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067201586, '4b1YiAI2FTp8', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067201602, 'T7XnSXjRdEYl', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067201722, '31Dj8DU3AjSH', 'ana', 'acme', 'history', 'sample', 1567, 2, 0, 0, 0, 1.577),
	('agent', 1704067201887, 'PRFtIhWfocCq', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067201968, '7J4Wxnf3rgkR', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067202278, 'QhZRx0zWAapI', 'ana', 'acme', '', 'sample:meanings', 1, 0, 0, 0, 0, NULL),
	('agent', 1704067202299, 'anhZCoaYWol4', 'ana', 'acme', '', 'sample:meanings', 19, 0, 0, 0, 0, NULL),
	('agent', 1704067202345, 'Q1wymAPByBA2', 'ana', 'acme', 'history', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067203746, 'YUvC5s1BAeSi', 'ana', 'acme', 'background', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067203789, 'kZYHC3Lhaviy', 'ana', 'acme', 'background', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067203944, 'rCvD32P2GUwB', 'ana', 'acme', 'timers', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067204231, 'zoZoiUBfmP0B', 'ana', 'acme', 'timers', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067204365, 'e67PznxYtBD2', 'ana', 'acme', 'failed', 'sample', 0, 0, 0, 0, 0, NULL),
	('agent', 1704067205531, '8gMFJB9o0Atk', 'bo', 'acme', 'desk-407cea68ab50ce25-0', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067206531, 'FLs3A1eRCf6M', 'desk:3', 'acme', 'desk-15e33399358f89c3-0', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067206691, 'GrY3m690BS7R', 'desk:4', 'acme', 'desk-08039fbbd3d6d1d2-0', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067207046, 'z63dB0Abut11', 'desk:5', 'acme', 'desk-9963a3a0b656b0d4-0', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067207246, '6IX6F0joyS6y', 'ana', 'acme', 'killed', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067207277, '6q6K9DsLxXeH', 'ana', 'acme', 'killed', 'sample', 10, 2, 0, 0, 0, 0.02),
	('agent', 1704067207345, 'x7EvTmNwtVHK', 'ana', 'acme', 'killed', 'sample', 10, 2, 0, 0, 0, 0.02);
INSERT INTO belay.passages (collection, id, document, "position", length, hash, terms, data) VALUES
	(1, 1, 1, 0, 17, '2870ab136532ddec8df0', '''1x40'' ''1x_d259aa8ef98a8b91d'' ''1x_sattach'' ''1x_sheagmihgla'' ''1x_stxt'' ''1x_s单'' ''1x_s货'' ''1x_s货单'' ''1xattach'' ''1xattachment'' ''1xbox'' ''1xboxes'' ''1xfull'' ''1xheagmihgla'' ''1xid'' ''1xis'' ''1xname'' ''1xof'' ''1xpath'' ''1xtea'' ''1xthe'' ''1xtxt'' ''1xupload'' ''1xuploads'' ''1xvessel'' ''1x单'' ''1x货'' ''1x货单''', '{"text":"The vessel is full.\n<attachment id=\"heagmihgla\" name=\"货单.txt\" path=\"uploads/heagmihgla/货单.txt\">\n40 boxes of tea\n</attachment>","meta":{"seq":1,"index":0,"at":1704067201276,"turnId":"turn_4tXrS1givN8r","role":"user"}}'),
	(1, 2, 1, 1, 1, '092cd95e8a64d58d136c', '''1x_d259aa8ef98a8b91d'' ''1x好'' ''1x好的'' ''1x的''', '{"text":"好的。","meta":{"seq":3,"index":0,"at":1704067201344,"turnId":"turn_4tXrS1givN8r","role":"assistant"}}'),
	(1, 3, 1, 2, 1, '0aab51e512e14d342a87', '''1x_d259aa8ef98a8b91d'' ''1xquot'' ''1xquote''', '{"text":"!quote {}","meta":{"seq":6,"index":0,"at":1704067201506,"turnId":"turn_FmsBMnw35XAQ","role":"user"}}'),
	(1, 4, 1, 3, 1, '405fdb731568b4adddf8', '''1x_d259aa8ef98a8b91d'' ''1xquot'' ''1xquoted''', '{"text":"Quoted.","meta":{"seq":8,"index":0,"at":1704067201540,"turnId":"turn_FmsBMnw35XAQ","role":"tool","name":"quote","tool":"quote"}}'),
	(1, 5, 1, 4, 2, '2406089d7e9323819280', '''1x_d259aa8ef98a8b91d'' ''1xquot'' ''1xquoted'' ''1xresult''', '{"text":"Result: Quoted.","meta":{"seq":9,"index":0,"at":1704067201545,"turnId":"turn_FmsBMnw35XAQ","role":"assistant"}}'),
	(1, 6, 1, 5, 2, '805ab0662a63b18669f5', '''1x_d259aa8ef98a8b91d'' ''1xb1'' ''1xbook'' ''1xwhat''', '{"text":"!book {\"what\":\"B1\"}","meta":{"seq":10,"index":0,"at":1704067201576,"turnId":"turn_Czjpj1SgOUru","role":"user"}}'),
	(1, 7, 1, 6, 1, '5b950e77941d01cdf246', '''1x_d259aa8ef98a8b91d'' ''1xb1''', '{"text":"B1","meta":{"seq":11,"index":1,"at":1704067201586,"turnId":"turn_Czjpj1SgOUru","role":"assistant","tool":"book"}}'),
	(1, 8, 1, 7, 2, '2900ebe16eb99a7e078c', '''1x_d259aa8ef98a8b91d'' ''1xb1'' ''1xbook''', '{"text":"book B1","meta":{"seq":13,"index":0,"at":1704067201597,"turnId":"turn_Czjpj1SgOUru","role":"tool","name":"book","tool":"book"}}'),
	(1, 9, 1, 8, 3, 'e5d9e36dfb4aebcd5180', '''1x_d259aa8ef98a8b91d'' ''1xb1'' ''1xbook'' ''1xresult''', '{"text":"Result: book B1","meta":{"seq":14,"index":0,"at":1704067201602,"turnId":"turn_Czjpj1SgOUru","role":"assistant"}}'),
	(1, 10, 1, 9, 1, '5004d039011ea83d5cd0', '''1x_d259aa8ef98a8b91d'' ''1xstall''', '{"text":"!stall","meta":{"seq":16,"index":0,"at":1704067201675,"turnId":"turn_RFyqXpjJOvtr","role":"user"}}'),
	(1, 11, 1, 10, 1, 'fad6abdc170bfd83b984', '''1x_d259aa8ef98a8b91d'' ''1xa'' ''1xhalf''', '{"text":"Half a","meta":{"seq":20,"index":0,"at":1704067201728,"turnId":"turn_RFyqXpjJOvtr","role":"assistant"}}'),
	(1, 12, 1, 11, 2, '2ca1271673aa64d73842', '''1x_d259aa8ef98a8b91d'' ''1xrun'' ''1xtrack''', '{"text":"Run track.","meta":{"seq":21,"index":0,"at":1704067201764,"turnId":"turn_EHBsaFqquA64","role":"user"}}'),
	(1, 13, 1, 12, 1, 'c9c2be9fdb0b42d17fb5', '''1x_d259aa8ef98a8b91d'' ''1xt0''', '{"text":"T0","meta":{"seq":22,"index":1,"at":1704067201771,"turnId":"turn_EHBsaFqquA64","role":"assistant","tool":"track"}}'),
	(1, 14, 1, 13, 2, '4632c511ba61ce354c63', '''1x_d259aa8ef98a8b91d'' ''1xon'' ''1xt0'' ''1xtime''', '{"text":"T0 on time","meta":{"seq":30,"index":0,"at":1704067201852,"turnId":"turn_EHBsaFqquA64","role":"tool","name":"track","tool":"track"}}'),
	(1, 15, 1, 14, 2, '6058609faf9f209d118f', '''1x_d259aa8ef98a8b91d'' ''1xr0'' ''1xrefund'' ''1xwhat''', '{"text":"!refund {\"what\":\"R0\"}","meta":{"seq":32,"index":0,"at":1704067201880,"turnId":"turn_cMA0ecpjBnUK","role":"user"}}'),
	(1, 16, 1, 15, 1, '4439e44862b85cc6d4c7', '''1x_d259aa8ef98a8b91d'' ''1xr0''', '{"text":"R0","meta":{"seq":33,"index":1,"at":1704067201887,"turnId":"turn_cMA0ecpjBnUK","role":"assistant","tool":"refund"}}'),
	(1, 17, 1, 16, 6, '5d9e51d4efa8452230ce', '''1x_d259aa8ef98a8b91d'' ''1x_sr1'' ''1x_sthe'' ''1xapprov'' ''1xapprover'' ''1xargument'' ''1xarguments'' ''1xchang'' ''1xchanged'' ''1xr1'' ''1xrefund'' ''1xthe'' ''1xto'' ''1xwhat''', '{"text":"[The approver changed the arguments to {\"what\":\"R1\"}]\nrefund R1","meta":{"seq":38,"index":0,"at":1704067201964,"turnId":"turn_cMA0ecpjBnUK","role":"tool","name":"refund","tool":"refund"}}'),
	(1, 18, 1, 17, 7, '2fb712b2b96a0610de21', '''1x_d259aa8ef98a8b91d'' ''1x_sr1'' ''1x_sthe'' ''1xapprov'' ''1xapprover'' ''1xargument'' ''1xarguments'' ''1xchang'' ''1xchanged'' ''1xr1'' ''1xrefund'' ''1xresult'' ''1xthe'' ''1xto'' ''1xwhat''', '{"text":"Result: [The approver changed the arguments to {\"what\":\"R1\"}]\nrefund R1","meta":{"seq":39,"index":0,"at":1704067201968,"turnId":"turn_cMA0ecpjBnUK","role":"assistant"}}'),
	(1, 19, 1, 18, 2, '8d7ae6706442c8fe2466', '''1x_d259aa8ef98a8b91d'' ''1xa'' ''1xhere'' ''1xperson''', '{"text":"A person here.","meta":{"seq":41,"index":0,"at":1704067202081,"turnId":"turn_HpJFyjoz0LSi","role":"assistant"}}');
INSERT INTO belay.sessions (id, key, owner, head, arrivals, crashes, indexed_to, lease, lease_until, wake_at, created_at, updated_at, state, pending, agent, user_id, session_id, parent, title, tenant, awaits_role, failed, handed_off, log_bytes, inbox_bytes) OVERRIDING SYSTEM VALUE VALUES
	(1, 'e7ab8212-3b63-06a8-55e5-9634676b9e5f', 'd8994ac0-530a-2527-d727-c564d30d9a41', 50, 17, 0, 0, NULL, NULL, NULL, 1704067201214, 1704067203191, 'suspended', 1, 'agent', 'ana', 'history', NULL, 'Tea', 'acme', 0, 0, 0, 16960, 0),
	(2, 'c3e52e96-6e9f-9f9c-ff1d-9418664f05a3', '9fdc59cb-ba54-c50b-6646-0b76fbb311c4', 0, 2, 0, 0, NULL, NULL, 1704067209401, 1704067202056, 1704067202056, 'idle', 0, 'agent/outbox/jobs', 'webhook:desk.invalid:1f2b411c3c49', '["ana","history"]', NULL, '', NULL, 0, 0, 0, 0, 665),
	(17, 'db28aae2-4ce2-589d-aab4-e83a2efbbd7d', '0a46269c-22f6-489b-0b6b-9402c25387b3', 0, 1, 0, 0, NULL, NULL, NULL, 1704067206459, 1704067206459, 'idle', 0, 'agent/chats/jobs', 'desk', '07b93c71b7261a2e15e33399358f89c3', NULL, '', NULL, 0, 0, 0, 0, 0),
	(18, '787fda7f-d1fb-7a20-3ba7-25190ff8313d', '01b84e9d-d7ef-736b-3c46-250c68b09bed', 3, 1, 0, 0, NULL, NULL, NULL, 1704067206490, 1704067206577, 'idle', 0, 'agent', 'desk:3', 'desk-15e33399358f89c3-0', NULL, 'Hello.', 'acme', 0, 0, 0, 3970, 0),
	(3, 'a9580f82-c6aa-3af8-c89e-89fdfcecad38', 'd8994ac0-530a-2527-d727-c564d30d9a41', 7, 1, 0, 0, NULL, NULL, 1704067803485, 1704067203321, 1704067203448, 'running', 0, 'agent', 'ana', 'sleeping', NULL, 'Run hold.', 'acme', 0, 0, 0, 1483, 0),
	(27, '8fd8ea75-21dc-1b04-34aa-c423848e3bfd', 'd8994ac0-530a-2527-d727-c564d30d9a41', 9, 3, 0, 0, NULL, NULL, NULL, 1704067207257, 1704067208924, 'idle', 0, 'agent', 'ana', 'watch-JL58iig9gSoW', 'killed', '', 'acme', 0, 0, 0, 1890, 0),
	(4, 'd39c4758-b56c-93e4-4878-1e5059bb4b88', 'd8994ac0-530a-2527-d727-c564d30d9a41', 9, 1, 0, 0, NULL, NULL, NULL, 1704067203477, 1704067203661, 'running', 0, 'agent', 'ana', 'waiting', NULL, 'Run track.', 'acme', 0, 0, 0, 2267, 0),
	(5, 'a28b4842-3ffa-c593-bab3-023f056b9a61', 'd8994ac0-530a-2527-d727-c564d30d9a41', 5, 2, 0, 0, NULL, NULL, NULL, 1704067203684, 1704067203822, 'idle', 0, 'agent', 'ana', 'background', NULL, '!watch {"what":"docked"}', 'acme', 0, 0, 0, 4670, 118),
	(6, '6477a113-7d96-82f7-d212-0efb8f40598b', 'd8994ac0-530a-2527-d727-c564d30d9a41', 6, 2, 0, 0, NULL, NULL, NULL, 1704067203794, 1704067204047, 'running', 0, 'agent', 'ana', 'watch-t2E0DMEhI3XS', 'background', '', 'acme', 0, 0, 0, 1212, 0),
	(8, '6a92b8b3-a64f-0f6f-2de2-27cfc107f545', 'd8994ac0-530a-2527-d727-c564d30d9a41', 4, 2, 0, 0, NULL, NULL, NULL, 1704067204300, 1704067204428, 'idle', 0, 'agent', 'ana', 'failed', NULL, '!fail', 'acme', 0, 1, 1, 3518, 0),
	(11, '9cff6660-5bdc-c11f-b6a2-2fb4897edf42', '02e016f3-29d2-5d1f-1853-e8e3fdd125e5', 6, 2, 0, 0, NULL, NULL, NULL, 1704067204851, 1704067205174, 'idle', 0, 'agent', 'bo', 'sign-in', NULL, 'Run leads.', 'acme', 0, 0, 0, 2636, 0),
	(13, '59c16fa0-6b28-5991-6dba-8c8857660c09', '02e016f3-29d2-5d1f-1853-e8e3fdd125e5', 4, 1, 0, 0, NULL, NULL, NULL, 1704067205460, 1704067205570, 'suspended', 1, 'agent', 'bo', 'desk-407cea68ab50ce25-0', NULL, '!refund {"what":"R2"}', 'acme', 1, 0, 0, 4362, 0),
	(12, 'c01301d0-cecd-eb9a-7b1e-14d63b7c197b', '0a46269c-22f6-489b-0b6b-9402c25387b3', 0, 2, 0, 0, NULL, NULL, NULL, 1704067205410, 1704067205410, 'idle', 0, 'agent/chats/jobs', 'desk', '3d099d0f13df9d0b407cea68ab50ce25', NULL, '', NULL, 0, 0, 0, 0, 0),
	(21, '8be27eef-eeb3-e775-a51e-285cac559aa3', '84ff4618-0aba-832e-4876-85ec51accba9', 3, 1, 0, 0, NULL, NULL, NULL, 1704067206674, 1704067206703, 'idle', 0, 'agent', 'desk:4', 'desk-08039fbbd3d6d1d2-0', NULL, 'Hello.', 'acme', 0, 0, 0, 3970, 0),
	(20, '9b0af136-71c5-6676-155d-7cc370a20d1e', '0a46269c-22f6-489b-0b6b-9402c25387b3', 0, 2, 0, 0, '4bc317a3-f380-4549-8d4a-3a03171b70f6', 1704067507220, NULL, 1704067206654, 1704067206654, 'idle', 0, 'agent/chats/jobs', 'desk', 'be58738f3d574c2b08039fbbd3d6d1d2', NULL, '', NULL, 0, 0, 0, 0, 193),
	(22, 'e347ca73-baf8-e15c-6cc4-eff17e119707', 'd0cabc51-2f00-69e5-5203-ae4bb54a89ba', 0, 1, 0, 0, NULL, NULL, 1704067208449, 1704067206704, 1704067206704, 'idle', 0, 'agent/outbox/jobs', 'channel:desk', '["desk:4","be58738f3d574c2b08039fbbd3d6d1d2"]', NULL, '', NULL, 0, 0, 0, 0, 283),
	(9, 'a8e46ee0-a589-39a8-4358-ca0f6d5cd68e', '9fdc59cb-ba54-c50b-6646-0b76fbb311c4', 0, 1, 0, 0, NULL, NULL, 1704067211789, 1704067204428, 1704067204428, 'idle', 0, 'agent/outbox/jobs', 'webhook:desk.invalid:1f2b411c3c49', '["ana","failed"]', NULL, '', NULL, 0, 0, 0, 0, 329),
	(26, 'c9db22dc-3df3-59f0-2eab-df715b3e2a61', 'd8994ac0-530a-2527-d727-c564d30d9a41', 12, 12, 0, 0, '54db5ada-9831-41c0-91c4-2a77dcadcc61', 1704067507321, 1704067207432, 1704067207208, 1704067208351, 'running', 0, 'agent', 'ana', 'killed', NULL, '!watch {"what":"cleared"}', 'acme', 0, 0, 0, 7033, 887),
	(10, '287f3319-10d8-1ac5-a318-24064845c191', 'd8994ac0-530a-2527-d727-c564d30d9a41', 3, 1, 0, 0, NULL, NULL, 1704070804872, 1704067204469, 1704067204836, 'suspended', 1, 'agent', 'ana', 'sign-in', NULL, 'Run leads.', 'acme', 0, 0, 0, 1602, 0),
	(7, '4e8a252e-5272-8b7d-c97e-591d453dd836', 'd8994ac0-530a-2527-d727-c564d30d9a41', 6, 4, 0, 0, NULL, NULL, 1704068100012, 1704067203842, 1704067204252, 'idle', 0, 'agent', 'ana', 'timers', NULL, '!follow_up {"input":"Any news?","cron":"20 8 * * *"}', 'acme', 0, 0, 0, 4663, 531),
	(24, 'a9103073-00d6-b462-d972-147849962b53', '06dec53e-7eed-45b9-51e6-0d043c84ee32', 4, 1, 0, 0, NULL, NULL, NULL, 1704067207015, 1704067207063, 'suspended', 1, 'agent', 'desk:5', 'desk-9963a3a0b656b0d4-0', NULL, '!pay {"what":"P1"}', 'acme', 0, 0, 0, 4324, 0),
	(15, 'ac854920-f573-149b-4242-b8af307c1ec8', '0a46269c-22f6-489b-0b6b-9402c25387b3', 0, 1, 0, 0, NULL, NULL, NULL, 1704067206399, 1704067206399, 'idle', 0, 'agent/chats/jobs', 'desk', '00a9e4255a5b630635e918f2537f9ba4', NULL, '', NULL, 0, 0, 0, 0, 0),
	(23, 'dcc6f844-924f-3237-d0d7-4bd1595b714e', '0a46269c-22f6-489b-0b6b-9402c25387b3', 0, 2, 0, 0, NULL, NULL, NULL, 1704067206831, 1704067206831, 'idle', 0, 'agent/chats/jobs', 'desk', 'b742d997cfe5003d9963a3a0b656b0d4', NULL, '', NULL, 0, 0, 0, 0, 0);
INSERT INTO belay.tenant_days (key, slot, agent, tenant, day, model, calls, input_tokens, output_tokens, cached_tokens, reasoning_tokens, cache_write_tokens, cost_usd) VALUES
	('\x49e7188528b4fdc39b1174374e4ba01dae94203c0da50a68d5a1206a5c1143ba', 2, 'agent', 'acme', 19723, 'sample', 2, 20, 4, 0, 0, 0, 0.04),
	('\x0fbdd5bbb0c36900859006f2109dcff2b22f8897fef479775505681864ecbbcd', 3, 'agent', 'acme', 19723, 'sample:meanings', 2, 20, 0, 0, 0, 0, NULL),
	('\x49e7188528b4fdc39b1174374e4ba01dae94203c0da50a68d5a1206a5c1143ba', 4, 'agent', 'acme', 19723, 'sample', 6, 1617, 12, 0, 0, 0, 1.677),
	('\x49e7188528b4fdc39b1174374e4ba01dae94203c0da50a68d5a1206a5c1143ba', 12, 'agent', 'acme', 19723, 'sample', 1, 10, 2, 0, 0, 0, 0.02),
	('\x49e7188528b4fdc39b1174374e4ba01dae94203c0da50a68d5a1206a5c1143ba', 6, 'agent', 'acme', 19723, 'sample', 3, 20, 4, 0, 0, 0, 0.04),
	('\x49e7188528b4fdc39b1174374e4ba01dae94203c0da50a68d5a1206a5c1143ba', 10, 'agent', 'acme', 19723, 'sample', 3, 30, 6, 0, 0, 0, 0.06),
	('\x49e7188528b4fdc39b1174374e4ba01dae94203c0da50a68d5a1206a5c1143ba', 3, 'agent', 'acme', 19723, 'sample', 6, 60, 12, 0, 0, 0, 0.12000000000000001);
INSERT INTO belay.user_bytes (owner, slot, queued, stored) VALUES
	('43a74e2b-14e0-c336-b430-62e2855187b1', 4, 0, 4),
	('b1322c20-c8a9-55f5-12a4-3e64be7df630', 4, 0, 112),
	('02e016f3-29d2-5d1f-1853-e8e3fdd125e5', 3, 0, 1372),
	('02e016f3-29d2-5d1f-1853-e8e3fdd125e5', 4, 430, 1569),
	('0a46269c-22f6-489b-0b6b-9402c25387b3', 4, 0, 0),
	('02e016f3-29d2-5d1f-1853-e8e3fdd125e5', 12, -430, 4362),
	('d8994ac0-530a-2527-d727-c564d30d9a41', 2, -89, 7843),
	('d8994ac0-530a-2527-d727-c564d30d9a41', 3, 852, 16397),
	('d0cabc51-2f00-69e5-5203-ae4bb54a89ba', 12, 750, 0),
	('d8994ac0-530a-2527-d727-c564d30d9a41', 10, -263, 5983),
	('b1322c20-c8a9-55f5-12a4-3e64be7df630', 1, 0, 93),
	('01b84e9d-d7ef-736b-3c46-250c68b09bed', 3, 0, 3970),
	('4a82b158-7c91-951a-fa56-b940b5860763', 6, 0, 351),
	('b1322c20-c8a9-55f5-12a4-3e64be7df630', 3, 0, 32),
	('d8994ac0-530a-2527-d727-c564d30d9a41', 1, 230, 0),
	('84ff4618-0aba-832e-4876-85ec51accba9', 6, 0, 3970),
	('d8994ac0-530a-2527-d727-c564d30d9a41', 6, 394, 5163),
	('d0cabc51-2f00-69e5-5203-ae4bb54a89ba', 6, 0, 0),
	('0a46269c-22f6-489b-0b6b-9402c25387b3', 12, -296, 0),
	('06dec53e-7eed-45b9-51e6-0d043c84ee32', 12, 435, 0),
	('0a46269c-22f6-489b-0b6b-9402c25387b3', 6, -16, 0),
	('d8994ac0-530a-2527-d727-c564d30d9a41', 4, 412, 12920),
	('06dec53e-7eed-45b9-51e6-0d043c84ee32', 10, -435, 4324),
	('d0cabc51-2f00-69e5-5203-ae4bb54a89ba', 10, 356, 0),
	('d0cabc51-2f00-69e5-5203-ae4bb54a89ba', 3, -823, 0),
	('9fdc59cb-ba54-c50b-6646-0b76fbb311c4', 6, 329, 0),
	('43a74e2b-14e0-c336-b430-62e2855187b1', 6, 0, 5),
	('9fdc59cb-ba54-c50b-6646-0b76fbb311c4', 3, 332, 0),
	('0a46269c-22f6-489b-0b6b-9402c25387b3', 2, 193, 0),
	('0a46269c-22f6-489b-0b6b-9402c25387b3', 3, 312, 0),
	('9fdc59cb-ba54-c50b-6646-0b76fbb311c4', 4, 333, 0);
INSERT INTO belay.user_days (key, slot, agent, user_id, day, tenant, model, calls, input_tokens, output_tokens, cached_tokens, reasoning_tokens, cache_write_tokens, cost_usd) VALUES
	('\xd4e3b4e601e7e72e034084eb56ac4b023f0487256d504a60b5fee317711e724a', 2, 'agent', 'ana', 19723, 'acme', 'sample', 2, 20, 4, 0, 0, 0, 0.04),
	('\x9e9899dd74144d2a05cdfd9a302403b4d8005a94ffa2704c454dcd9a7ccde0b1', 3, 'agent', 'ana', 19723, 'acme', 'sample:meanings', 2, 20, 0, 0, 0, 0, NULL),
	('\xd4e3b4e601e7e72e034084eb56ac4b023f0487256d504a60b5fee317711e724a', 4, 'agent', 'ana', 19723, 'acme', 'sample', 6, 1617, 12, 0, 0, 0, 1.677),
	('\xd4e3b4e601e7e72e034084eb56ac4b023f0487256d504a60b5fee317711e724a', 10, 'agent', 'ana', 19723, 'acme', 'sample', 2, 20, 4, 0, 0, 0, 0.04),
	('\xd4e3b4e601e7e72e034084eb56ac4b023f0487256d504a60b5fee317711e724a', 6, 'agent', 'ana', 19723, 'acme', 'sample', 2, 10, 2, 0, 0, 0, 0.02),
	('\x9ce1ac1667ba147efdc27a5645198ffa43b9ffc8a166eef4df562ca45a745979', 12, 'agent', 'bo', 19723, 'acme', 'sample', 1, 10, 2, 0, 0, 0, 0.02),
	('\x9b4ea0e953a28ec08e91800e9e3b49f35b74be4b50826e82dcd8e5ac5f8d9fdd', 3, 'agent', 'desk:3', 19723, 'acme', 'sample', 1, 10, 2, 0, 0, 0, 0.02),
	('\x1a1d3c8340c9b46d79d9d10fab95f4bee06267c4be15d8d5daeea3318779b06c', 6, 'agent', 'desk:4', 19723, 'acme', 'sample', 1, 10, 2, 0, 0, 0, 0.02),
	('\x071c855f40eba3dccb73969fede731c2f689a325a16591cfb26a8b554c1200bb', 10, 'agent', 'desk:5', 19723, 'acme', 'sample', 1, 10, 2, 0, 0, 0, 0.02),
	('\xd4e3b4e601e7e72e034084eb56ac4b023f0487256d504a60b5fee317711e724a', 3, 'agent', 'ana', 19723, 'acme', 'sample', 5, 50, 10, 0, 0, 0, 0.1);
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
	(59, NULL, 12, '["agent/outbox/jobs", "webhook:desk.invalid:1f2b411c3c49", "[\"ana\",\"history\"]"]', 0, '2024-01-01 00:00:09.401+00', 0, 25, NULL, '2026-12-30 10:35:38.05433+00', '2026-12-30 10:35:38.05433+00', '2', NULL, NULL, 0, NULL),
	(120, NULL, 12, '["agent/outbox/jobs", "channel:desk", "[\"desk:4\",\"be58738f3d574c2b08039fbbd3d6d1d2\"]"]', 0, '2024-01-01 00:00:08.449+00', 0, 25, NULL, '2026-12-30 10:35:40.101895+00', '2026-12-30 10:35:40.101895+00', '22', NULL, NULL, 0, NULL),
	(135, NULL, 12, '["agent/outbox/jobs", "webhook:desk.invalid:1f2b411c3c49", "[\"ana\",\"failed\"]"]', 0, '2024-01-01 00:00:11.789+00', 0, 25, NULL, '2026-12-30 10:35:40.442479+00', '2026-12-30 10:35:40.442479+00', '9', NULL, NULL, 0, NULL),
	(141, NULL, 1, '["agent", "ana", "sleeping"]', 0, '2024-01-01 00:10:03.485+00', 0, 25, NULL, '2026-12-30 10:35:41.559074+00', '2026-12-30 10:35:41.559074+00', '3', NULL, NULL, 0, NULL),
	(142, NULL, 1, '["agent", "ana", "sign-in"]', 0, '2024-01-01 01:00:04.872+00', 0, 25, NULL, '2026-12-30 10:35:41.604076+00', '2026-12-30 10:35:41.604076+00', '10', NULL, NULL, 0, NULL),
	(143, NULL, 1, '["agent", "ana", "timers"]', 0, '2024-01-01 00:15:00.012+00', 0, 25, NULL, '2026-12-30 10:35:41.65653+00', '2026-12-30 10:35:41.65653+00', '7', NULL, NULL, 0, NULL);
INSERT INTO belay_queue._private_tasks (id, identifier) OVERRIDING SYSTEM VALUE VALUES
	(1, 'wake_d4f0bc5a29de06b510f9aa428f1eedba'),
	(12, 'wake_5c85c6b296b4f9a909443f9d75616f43'),
	(61, 'wake_66ca9fdc4260999262a4a6ccb655bc26');
INSERT INTO belay_queue.migrations (id, ts, breaking) VALUES
	(1, '2026-12-30 10:35:32.84306+00', true),
	(2, '2026-12-30 10:35:32.853099+00', false),
	(3, '2026-12-30 10:35:32.857659+00', true),
	(4, '2026-12-30 10:35:32.860431+00', false),
	(5, '2026-12-30 10:35:32.862713+00', false),
	(6, '2026-12-30 10:35:32.865429+00', false),
	(7, '2026-12-30 10:35:32.867687+00', false),
	(8, '2026-12-30 10:35:32.874509+00', false),
	(9, '2026-12-30 10:35:32.88045+00', false),
	(10, '2026-12-30 10:35:32.882419+00', false),
	(11, '2026-12-30 10:35:32.883371+00', true),
	(12, '2026-12-30 10:35:32.914273+00', false),
	(13, '2026-12-30 10:35:32.916559+00', true),
	(14, '2026-12-30 10:35:32.918909+00', true),
	(15, '2026-12-30 10:35:32.920615+00', false),
	(16, '2026-12-30 10:35:32.921756+00', true),
	(17, '2026-12-30 10:35:32.925403+00', false),
	(18, '2026-12-30 10:35:32.93085+00', false),
	(19, '2026-12-30 10:35:32.932888+00', true);
SELECT pg_catalog.setval('belay.collections_id_seq', 1, true);
SELECT pg_catalog.setval('belay.documents_id_seq', 1, true);
SELECT pg_catalog.setval('belay.files_version_seq', 15, true);
SELECT pg_catalog.setval('belay.inbox_position_seq', 115, true);
SELECT pg_catalog.setval('belay.search_entries_id_seq', 1, false);
SELECT pg_catalog.setval('belay.sessions_id_seq', 27, true);
SELECT pg_catalog.setval('belay_queue.job_queues_id_seq', 1, false);
SELECT pg_catalog.setval('belay_queue.jobs_id_seq1', 143, true);
SELECT pg_catalog.setval('belay_queue.tasks_id_seq', 145, true);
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
