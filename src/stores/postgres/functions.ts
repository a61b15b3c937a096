/** The SQLSTATE that `commit` raises for an entry that does not follow the head. */
export const OUT_OF_ORDER = "BL001";

/**
 * Each operation of more than one statement is a SQL function, so that no lock lasts beyond one round trip, and a
 * paused node never holds one. To avoid deadlocks, sessions are locked in the order of their keys, and before any other
 * row.
 *
 * Only an upgrade replaces them, so any change needs a new format. If the arguments or the result of one change, drop
 * the old one in that format's file.
 */
export const functions = (schema: string, queue: string, wakeChannel: string): string => `
CREATE OR REPLACE FUNCTION ${schema}.clock() RETURNS float8 LANGUAGE sql AS $$
  SELECT floor(date_part('epoch', clock_timestamp()) * 1000)
$$;

-- The queue's name for an agent's jobs.
CREATE OR REPLACE FUNCTION ${schema}.task(agent text) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT 'wake_' || left(encode(sha256(convert_to(agent, 'UTF8')), 'hex'), 32)
$$;

-- A session has at most one waiting job, whose key is its id. Taking over an expired lease comes before new work.
CREATE OR REPLACE FUNCTION ${schema}.enqueue(s ${schema}.sessions) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  due float8 := least(coalesce(s.lease_until, s.wake_at), 1e14);
BEGIN
  PERFORM ${queue}.add_job(${schema}.task(s.agent), json_build_array(s.agent, s.user_id, s.session_id),
    run_at => to_timestamp(due / 1000), job_key => s.id::text, priority => CASE WHEN s.lease IS NULL THEN 0 ELSE -1 END);
  PERFORM pg_notify('${wakeChannel}', greatest(due - ${schema}.clock(), 0) || ' ' || s.agent);
END $$;

-- The queue's remove_job would also send a notification, and PostgreSQL commits such transactions one at a time.
CREATE OR REPLACE FUNCTION ${schema}.dequeue(session bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM ${queue}.complete_jobs(ARRAY[id]) FROM ${queue}.jobs WHERE key = session::text AND locked_at IS NULL;
END $$;

-- Inserts an empty session. Returns its id, or NULL if the key is taken.
CREATE OR REPLACE FUNCTION ${schema}.make(ids jsonb) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  made bigint;
  at float8 := ${schema}.clock();
BEGIN
  INSERT INTO ${schema}.sessions (key, owner, agent, user_id, session_id, created_at, updated_at)
  VALUES ((ids->>'key')::uuid, (ids->>'owner')::uuid, ids->>'agent', ids->>'userId', ids->>'sessionId', at, at)
  ON CONFLICT (key) DO NOTHING RETURNING id INTO made;
  RETURN made;
END $$;

CREATE OR REPLACE FUNCTION ${schema}.deliver(delivery jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  s ${schema}.sessions;
  target bigint;
  item jsonb;
  known uuid;
BEGIN
  LOOP
    SELECT id INTO target FROM ${schema}.sessions WHERE key = (delivery->>'key')::uuid FOR UPDATE;
    EXIT WHEN FOUND;
    IF (delivery->>'ifExists')::boolean THEN RETURN false; END IF;
    target := ${schema}.make(delivery);
    EXIT WHEN target IS NOT NULL;
  END LOOP;
  FOR item IN SELECT jsonb_array_elements(delivery->'items') LOOP
    SELECT mark INTO known FROM ${schema}.inbox WHERE session = target AND digest = (item->>'digest')::uuid;
    IF FOUND THEN RETURN coalesce(known = (delivery->>'mark')::uuid, false); END IF;
  END LOOP;
  FOR item IN SELECT jsonb_array_elements(delivery->'items') LOOP
    INSERT INTO ${schema}.inbox (session, digest, mark, id, data)
    VALUES (target, (item->>'digest')::uuid, (delivery->>'mark')::uuid, item->>'id', item->>'data') ON CONFLICT DO NOTHING;
  END LOOP;
  UPDATE ${schema}.sessions
  SET arrivals = arrivals + 1, wake_at = least(wake_at, ${schema}.clock() + (delivery->>'wakeInMs')::float8)
  WHERE id = target RETURNING * INTO s;
  -- A leased session gets its job when the lease is released, or from the sweep if the holder dies.
  IF s.lease IS NULL THEN PERFORM ${schema}.enqueue(s); END IF;
  RETURN true;
END $$;

CREATE OR REPLACE FUNCTION ${schema}.acquire(wanted uuid, token uuid, ms float8) RETURNS SETOF ${schema}.sessions LANGUAGE plpgsql AS $$
DECLARE
  s ${schema}.sessions;
BEGIN
  UPDATE ${schema}.sessions
  SET crashes = crashes + coalesce(lease <> token, false)::integer,
    wake_at = CASE WHEN lease = token THEN wake_at END, lease = token, lease_until = ${schema}.clock() + ms
  WHERE key = wanted AND (lease IS NULL OR lease = token OR lease_until <= ${schema}.clock()) RETURNING * INTO s;
  IF NOT FOUND THEN RETURN; END IF;
  PERFORM ${schema}.dequeue(s.id);
  RETURN NEXT s;
END $$;

CREATE OR REPLACE FUNCTION ${schema}.set_summary(target bigint, summary jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE ${schema}.sessions SET title = summary->>'title', state = summary->>'state',
    pending = (summary->>'pending')::integer, parent = summary->>'parent', tenant = summary->>'tenant',
    awaits_role = (summary->>'awaitsRole')::integer, failed = (summary->>'failed')::integer,
    handed_off = (summary->>'handedOff')::integer WHERE id = target;
END $$;

-- In the order of their models, so that two transactions lock the rows of the totals in the same order.
CREATE OR REPLACE FUNCTION ${schema}.add_calls(calls jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO ${schema}.model_calls
  SELECT * FROM jsonb_populate_recordset(NULL::${schema}.model_calls, calls) ORDER BY model ON CONFLICT DO NOTHING;
END $$;

CREATE OR REPLACE FUNCTION ${schema}.add_audit(entries jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO ${schema}.audit SELECT * FROM jsonb_populate_recordset(NULL::${schema}.audit, entries) ON CONFLICT DO NOTHING;
END $$;

CREATE OR REPLACE FUNCTION ${schema}.commit(held uuid, token uuid, entry_seq integer, entry text, progress boolean,
  consumed uuid[], summary jsonb, checkpoint_seq integer, checkpoint text, send jsonb, calls jsonb DEFAULT NULL,
  audited jsonb DEFAULT NULL)
RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
  s record;
  delivery jsonb;
BEGIN
  IF send IS NOT NULL THEN
    PERFORM FROM ${schema}.sessions
    WHERE key = ANY (ARRAY(SELECT (value->>'key')::uuid FROM jsonb_array_elements(send)) || held) ORDER BY key FOR UPDATE;
  END IF;
  SELECT id, head, arrivals, crashes INTO s FROM ${schema}.sessions WHERE key = held AND lease = token FOR UPDATE;
  IF NOT FOUND THEN RETURN NULL; END IF;
  IF entry_seq <> s.head + 1 THEN
    PERFORM FROM ${schema}.entries WHERE session = s.id AND seq = entry_seq AND data = entry;
    IF FOUND THEN RETURN s.arrivals; END IF;
    RAISE 'out of order' USING ERRCODE = '${OUT_OF_ORDER}';
  END IF;
  IF entry IS NOT NULL THEN
    INSERT INTO ${schema}.entries VALUES (s.id, entry_seq, entry);
    UPDATE ${schema}.sessions SET head = entry_seq, log_bytes = log_bytes + octet_length(entry), updated_at = ${schema}.clock()
    WHERE id = s.id;
  END IF;
  IF progress AND s.crashes > 0 THEN UPDATE ${schema}.sessions SET crashes = 0 WHERE id = s.id; END IF;
  IF consumed IS NOT NULL THEN
    INSERT INTO ${schema}.inbox (session, digest) SELECT DISTINCT s.id, unnest(consumed)
    ON CONFLICT (session, digest) DO UPDATE SET id = NULL, data = NULL;
  END IF;
  IF summary IS NOT NULL THEN PERFORM ${schema}.set_summary(s.id, summary); END IF;
  IF checkpoint IS NOT NULL THEN
    INSERT INTO ${schema}.checkpoints VALUES (s.id, checkpoint_seq, checkpoint)
    ON CONFLICT (session) DO UPDATE SET seq = excluded.seq, data = excluded.data;
  END IF;
  IF calls IS NOT NULL THEN PERFORM ${schema}.add_calls(calls); END IF;
  IF audited IS NOT NULL THEN PERFORM ${schema}.add_audit(audited); END IF;
  IF send IS NULL THEN RETURN s.arrivals; END IF;
  FOR delivery IN SELECT value FROM jsonb_array_elements(send) WITH ORDINALITY ORDER BY (value->>'key')::uuid, ordinality LOOP
    PERFORM ${schema}.deliver(delivery);
  END LOOP;
  RETURN (SELECT arrivals FROM ${schema}.sessions WHERE id = s.id);
END $$;

CREATE OR REPLACE FUNCTION ${schema}.remove(target bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM ${schema}.sessions WHERE id = target;
  PERFORM ${schema}.dequeue(target);
END $$;

CREATE OR REPLACE FUNCTION ${schema}.release(held uuid, token uuid, seen integer, wake_in float8, remove boolean)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  s ${schema}.sessions;
BEGIN
  UPDATE ${schema}.sessions SET lease = NULL, lease_until = NULL,
    wake_at = least(CASE WHEN arrivals > seen THEN coalesce(wake_at, ${schema}.clock()) END, ${schema}.clock() + wake_in)
  WHERE key = held AND lease = token RETURNING * INTO s;
  IF NOT FOUND THEN RETURN; END IF;
  IF remove AND s.arrivals <= seen THEN PERFORM ${schema}.remove(s.id);
  ELSIF s.wake_at IS NOT NULL THEN PERFORM ${schema}.enqueue(s);
  END IF;
END $$;

-- The size of a list of entries.
CREATE OR REPLACE FUNCTION ${schema}.bytes_of(log jsonb) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT coalesce(sum(octet_length(value)), 0) FROM jsonb_array_elements_text(log)
$$;

CREATE OR REPLACE FUNCTION ${schema}.create_session(ids jsonb, log jsonb, summary jsonb, wake boolean) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  s ${schema}.sessions;
  made bigint := ${schema}.make(ids);
BEGIN
  IF made IS NULL THEN RETURN false; END IF;
  INSERT INTO ${schema}.entries SELECT made, ordinality, value FROM jsonb_array_elements_text(log) WITH ORDINALITY;
  PERFORM ${schema}.set_summary(made, summary);
  UPDATE ${schema}.sessions SET head = jsonb_array_length(log), log_bytes = ${schema}.bytes_of(log),
    wake_at = CASE WHEN wake THEN created_at END
  WHERE id = made RETURNING * INTO s;
  IF wake THEN PERFORM ${schema}.enqueue(s); END IF;
  RETURN true;
END $$;

CREATE OR REPLACE FUNCTION ${schema}.append_entries(held uuid, token uuid, first_seq integer, log jsonb)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  s record;
BEGIN
  SELECT id, head INTO s FROM ${schema}.sessions WHERE key = held AND lease = token FOR UPDATE;
  IF NOT FOUND THEN RETURN false; END IF;
  IF first_seq <> s.head + 1 THEN RAISE 'out of order' USING ERRCODE = '${OUT_OF_ORDER}'; END IF;
  INSERT INTO ${schema}.entries SELECT s.id, s.head + ordinality, value FROM jsonb_array_elements_text(log) WITH ORDINALITY;
  UPDATE ${schema}.sessions SET head = head + jsonb_array_length(log), log_bytes = log_bytes + ${schema}.bytes_of(log)
  WHERE id = s.id;
  RETURN true;
END $$;

CREATE OR REPLACE FUNCTION ${schema}.rename_session(held uuid, token uuid, ids jsonb, summary jsonb)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  renamed bigint;
BEGIN
  UPDATE ${schema}.sessions
  SET key = (ids->>'key')::uuid, session_id = ids->>'sessionId', lease = NULL, lease_until = NULL, updated_at = ${schema}.clock()
  WHERE key = held AND lease = token RETURNING id INTO renamed;
  IF NOT FOUND THEN RETURN false; END IF;
  PERFORM ${schema}.set_summary(renamed, summary);
  RETURN true;
EXCEPTION WHEN unique_violation THEN RETURN false;
END $$;

CREATE OR REPLACE FUNCTION ${schema}.index_entries(wanted uuid, after integer, upto integer, entries jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  s record;
BEGIN
  SELECT id, owner, indexed_to INTO s FROM ${schema}.sessions
  WHERE key = wanted AND indexed_to >= after AND indexed_to < upto AND head >= upto FOR UPDATE;
  IF NOT FOUND THEN RETURN; END IF;
  INSERT INTO ${schema}.search_entries (owner, session, seq, terms)
  SELECT s.owner, s.id, (value->>0)::integer, string_to_array(value->>1, ' ') FROM jsonb_array_elements(entries)
  WHERE (value->>0)::integer > s.indexed_to;
  UPDATE ${schema}.sessions SET indexed_to = upto WHERE id = s.id;
END $$;

-- The sessions table says what is due; a job is only a hint, and can be lost when a node dies. This adds a job for each
-- due session that has none. It returns the milliseconds until the agent's next session is due.
CREATE OR REPLACE FUNCTION ${schema}.sweep(name text) RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
  s ${schema}.sessions;
  at float8 := ${schema}.clock();
  abandoned_jobs bigint[];
  dead_workers text[];
BEGIN
  FOR s IN
    SELECT * FROM ${schema}.sessions due WHERE id = ANY (
        ARRAY(SELECT id FROM ${schema}.sessions WHERE agent = name AND lease_until <= at ORDER BY lease_until LIMIT 2000) ||
        ARRAY(SELECT id FROM ${schema}.sessions WHERE agent = name AND lease_until IS NULL AND wake_at <= at ORDER BY wake_at LIMIT 200))
      AND coalesce(lease_until, wake_at) <= at
      AND NOT EXISTS (
        SELECT FROM ${queue}.jobs j WHERE j.key = due.id::text AND j.locked_at IS NULL AND j.attempts < j.max_attempts)
    FOR UPDATE SKIP LOCKED
  LOOP
    PERFORM ${schema}.enqueue(s);
  END LOOP;
  -- A live node locks a job only while it starts the turn, so an old lock is a dead node's. One node at a time deletes
  -- these.
  SELECT array_agg(id), array_agg(DISTINCT locked_by) INTO abandoned_jobs, dead_workers
  FROM ${queue}.jobs WHERE locked_at < now() - interval '10 seconds';
  IF abandoned_jobs IS NOT NULL AND pg_try_advisory_xact_lock(hashtext('belay sweep'), hashtext('${schema}')) THEN
    PERFORM ${queue}.force_unlock_workers(dead_workers);
    PERFORM ${queue}.complete_jobs(abandoned_jobs);
  END IF;
  RETURN least(
    (SELECT min(lease_until) FROM ${schema}.sessions WHERE agent = name AND lease_until IS NOT NULL),
    (SELECT min(wake_at) FROM ${schema}.sessions WHERE agent = name AND lease_until IS NULL AND wake_at IS NOT NULL)) - at;
END $$;
`;
