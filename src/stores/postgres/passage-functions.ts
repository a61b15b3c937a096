/**
 * The SQL functions that write passages. Each locks its collection's row, so ids rise in the order of the commits.
 * A passage is given as `[terms, length, hash, data]`.
 */
export const passageFunctions = (schema: string): string => `
-- "place" is [key, owner, agent, user, name].
CREATE OR REPLACE FUNCTION ${schema}.lock_collection(place jsonb) RETURNS bigint LANGUAGE sql AS $$
  INSERT INTO ${schema}.collections AS c (key, owner, agent, user_id, name)
  VALUES ((place->>0)::uuid, (place->>1)::uuid, place->>2, place->>3, place->>4)
  ON CONFLICT (key) DO UPDATE SET passages = c.passages RETURNING id
$$;

-- Each term starts with its collection's id, so that a search reads only that collection's part of the index.
CREATE OR REPLACE FUNCTION ${schema}.add_passages(target bigint, parent bigint, given jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  added integer := jsonb_array_length(given);
  start integer := coalesce((SELECT max(position) + 1 FROM ${schema}.passages WHERE document = parent), 0);
  before integer;
BEGIN
  UPDATE ${schema}.collections SET passages = passages + added, last_passage = last_passage + added,
    length = length + (SELECT coalesce(sum((value->>1)::integer), 0) FROM jsonb_array_elements(given))
  WHERE id = target RETURNING last_passage - added INTO before;
  INSERT INTO ${schema}.passages
  SELECT target, before + n, parent, start + n - 1, (value->>1)::integer, value->>2,
    array_to_tsvector(string_to_array(target || 'x' || replace(value->>0, ' ', ' ' || target || 'x'), ' ')), value->>3
  FROM jsonb_array_elements(given) WITH ORDINALITY AS passage(value, n);
END $$;

-- A document is given as [digest, name, version, passages].
CREATE OR REPLACE FUNCTION ${schema}.put_documents(place jsonb, given jsonb, if_session uuid) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  target bigint;
  item jsonb;
  made bigint;
  replaced bigint[];
BEGIN
  IF if_session IS NOT NULL THEN
    PERFORM FROM ${schema}.sessions WHERE key = if_session FOR KEY SHARE;
    IF NOT FOUND THEN RETURN false; END IF;
  END IF;
  target := ${schema}.lock_collection(place);
  -- The old documents go last, so that the passages which have not changed keep their vectors.
  WITH old AS (
    UPDATE ${schema}.documents SET digest = NULL
    WHERE collection = target AND digest = ANY (ARRAY(SELECT (value->>0)::uuid FROM jsonb_array_elements(given))) RETURNING id
  ) SELECT array_agg(id) INTO replaced FROM old;
  FOR item IN SELECT value FROM jsonb_array_elements(given) LOOP
    INSERT INTO ${schema}.documents (collection, digest, name, version)
    VALUES (target, (item->>0)::uuid, item->>1, item->>2) RETURNING id INTO made;
    PERFORM ${schema}.add_passages(target, made, item->3);
  END LOOP;
  DELETE FROM ${schema}.documents WHERE id = ANY (replaced);
  RETURN true;
END $$;

CREATE OR REPLACE FUNCTION ${schema}.remove_documents(wanted uuid, digests uuid[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  target bigint;
BEGIN
  SELECT id INTO target FROM ${schema}.collections WHERE key = wanted FOR NO KEY UPDATE;
  DELETE FROM ${schema}.documents WHERE collection = target AND digest = ANY (digests);
END $$;

CREATE OR REPLACE FUNCTION ${schema}.append_passages(place jsonb, wanted bigint, after integer, upto integer, given jsonb)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  session_name text;
  target bigint;
  made bigint;
BEGIN
  SELECT session_id INTO session_name FROM ${schema}.sessions WHERE id = wanted FOR KEY SHARE;
  IF NOT FOUND THEN RETURN false; END IF;
  target := ${schema}.lock_collection(place);
  IF after <> coalesce((SELECT version::integer FROM ${schema}.documents WHERE session = wanted), 0) THEN RETURN false; END IF;
  INSERT INTO ${schema}.documents (collection, name, version, session) VALUES (target, session_name, upto, wanted)
  ON CONFLICT (session) DO UPDATE SET version = upto RETURNING id INTO made;
  PERFORM ${schema}.add_passages(target, made, given);
  RETURN true;
END $$;

CREATE OR REPLACE FUNCTION ${schema}.add_vectors(target bigint, of_model text, hashes text[], all_signs bytea[], all_data bytea[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  before integer;
  added integer;
BEGIN
  SELECT last_vector INTO before FROM ${schema}.collections WHERE id = target FOR NO KEY UPDATE;
  INSERT INTO ${schema}.vectors
  SELECT target, before + row_number() OVER (), given.hash, of_model, given.signs, given.data
  FROM unnest(hashes, all_signs, all_data) AS given(hash, signs, data)
  WHERE EXISTS (SELECT FROM ${schema}.passages WHERE collection = target AND hash = given.hash OFFSET 0)
    AND NOT EXISTS (SELECT FROM ${schema}.vectors WHERE collection = target AND hash = given.hash AND model = of_model OFFSET 0);
  GET DIAGNOSTICS added = ROW_COUNT;
  UPDATE ${schema}.collections SET last_vector = before + added WHERE id = target;
END $$;
`;
