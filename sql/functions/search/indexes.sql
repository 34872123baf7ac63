CREATE OR REPLACE FUNCTION reel._scope_condition(scope reel._scope, whole_videos boolean DEFAULT false) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT concat_ws(' AND ', 'true',
        CASE WHEN (scope).collection IS NOT NULL
             THEN 'video_id IN (SELECT f.video_id FROM reel.files f WHERE f.collection = ($1).collection)' END,
        CASE WHEN (scope).video_ids IS NOT NULL THEN 'video_id = ANY (($1).video_ids)' END,
        CASE WHEN (scope).shot_ids IS NULL THEN NULL
             WHEN whole_videos THEN 'video_id IN (SELECT s.video_id FROM reel.shots s WHERE s.shot_id = ANY (($1).shot_ids))'
             ELSE 'shot_id = ANY (($1).shot_ids)' END)
$$;
COMMENT ON FUNCTION reel._scope_condition IS 'A condition on video_id and shot_id, or on video_id alone, for a statement whose first parameter is the scope.';

CREATE OR REPLACE FUNCTION reel._indexable(wanted text DEFAULT NULL)
RETURNS TABLE (
    name text, table_name text, column_name text, operator_class text, operator text,
    needed_from bigint, probes integer, probed_rows integer)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 2 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT * FROM (VALUES ('object', 'object_regions', 'code', 'bit_hamming_ops', '<~>', 48000::bigint, 48, 200000),
                          ('text', 'text_descriptors', 'embedding', NULL, NULL, 20000, NULL, NULL)) i (name)
    WHERE wanted IS NULL OR i.name = wanted;
    IF NOT FOUND THEN
        PERFORM reel._reject_name('index', wanted, ARRAY(SELECT i.name FROM reel._indexable() i));
    END IF;
END
$$;
COMMENT ON FUNCTION reel._indexable IS 'The vector columns that searches can use an index on: from how many rows, and how many lists and rows of an IVFFlat index a look-up reads.';

CREATE OR REPLACE FUNCTION reel._vector_indexes(table_name text)
RETURNS TABLE (index regclass, kind text, valid boolean, lists integer, built_rows bigint)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
    SELECT c.oid::regclass, m.amname::text, i.indisvalid,
           CASE WHEN m.amname = 'ivfflat' THEN coalesce(substring(c.reloptions::text, 'lists=([0-9]+)')::integer, 100) END,
           substring(obj_description(c.oid, 'pg_class'), '^Built for ([0-9]{1,18}) rows')::bigint
    FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_am m ON m.oid = c.relam
    WHERE i.indrelid = to_regclass('reel.' || quote_ident(table_name)) AND m.amname IN ('ivfflat', 'hnsw')
$$;
COMMENT ON FUNCTION reel._vector_indexes IS 'The pgvector indexes that a table has.';

CREATE OR REPLACE FUNCTION reel._uses_index(name text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT NOT coalesce(nullif(current_setting('pgreel.exact', true), '')::boolean, false)
           AND CASE WHEN $1 = 'text' THEN EXISTS (SELECT FROM reel.text_packs)
                    ELSE EXISTS (SELECT FROM reel._indexable($1) i, reel._vector_indexes(i.table_name) v WHERE v.valid) END
$$;
COMMENT ON FUNCTION reel._uses_index IS 'Whether a search has an index to use, and the setting pgreel.exact lets it.';

CREATE OR REPLACE FUNCTION reel._distance(name text, other text) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('(%I OPERATOR(%s.%s) %s)', i.column_name, e.extnamespace::regnamespace, i.operator, other)
    FROM reel._indexable($1) i, pg_extension e WHERE e.extname = 'vector'
$$;
COMMENT ON FUNCTION reel._distance IS 'The expression that an index orders its table by.';

CREATE OR REPLACE FUNCTION reel._nearest(name text, probes anyarray, scope reel._scope, n bigint, effort double precision DEFAULT 1)
RETURNS TABLE (probe integer, shot_id bigint, keyframe_id bigint, distance double precision)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET jit = off SET enable_sort = off AS $$
DECLARE
    indexed record;
    settings CONSTANT text[] := '{ivfflat.probes, ivfflat.max_probes, ivfflat.iterative_scan, hnsw.iterative_scan}';
    earlier text[];
    lists integer;
BEGIN
    SELECT * INTO indexed FROM reel._indexable(name);
    -- pgvector sorts every row of the lists that it reads, so of long lists fewer are read, down to half as many.
    SELECT greatest(1, least(8192, round(effort * least(indexed.probes, greatest(
               indexed.probes / 2, indexed.probed_rows::float8 * max(v.lists) / greatest(1, max(c.reltuples))))))) INTO lists
    FROM reel._vector_indexes(indexed.table_name) v JOIN pg_class c ON c.oid = v.index WHERE v.valid;
    -- The first use of an operator loads pgvector, and with it these settings.
    PERFORM B'0' OPERATOR(@extschema:vector@.<~>) B'0';
    earlier := ARRAY(SELECT current_setting(s) FROM unnest(settings) s);
    PERFORM set_config(s, v, true)
    FROM unnest(settings, ARRAY[lists::text, (4 * lists)::text, 'relaxed_order', 'relaxed_order']) u (s, v);
    RETURN QUERY EXECUTE format(
        'SELECT p.number::integer, n.* FROM unnest($2) WITH ORDINALITY p (probe, number), LATERAL (
             SELECT shot_id, keyframe_id, %s FROM reel.%I WHERE %s ORDER BY 3 LIMIT $3) n',
        reel._distance(name, 'p.probe'), indexed.table_name, reel._scope_condition(scope))
    USING scope, probes, n;
    PERFORM set_config(s, v, true) FROM unnest(settings, earlier) u (s, v);
END
$$;
COMMENT ON FUNCTION reel._nearest IS 'Up to n rows in the scope that an index finds near each probe. Effort scales the number of lists read.';
