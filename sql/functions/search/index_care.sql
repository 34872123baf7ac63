CREATE OR REPLACE FUNCTION reel._estimated_rows(table_name text) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    relation CONSTANT regclass := format('reel.%I', table_name);
    pages CONSTANT bigint := pg_relation_size(relation) / current_setting('block_size')::integer;
    counted bigint;
BEGIN
    -- Statistics lag behind a load or a removal, so a sample of about 2,000 pages is counted.
    EXECUTE format('SELECT round(count(*) * $1) FROM %s TABLESAMPLE SYSTEM (100 / $1) REPEATABLE (0)', relation)
    INTO counted USING greatest(1, pages / 2000.0);
    RETURN counted;
END
$$;
COMMENT ON FUNCTION reel._estimated_rows IS 'The rows of a table: exact up to 2,000 pages, then within a few percent.';

CREATE OR REPLACE FUNCTION reel.indexes(name text DEFAULT NULL)
RETURNS TABLE (
    name text, state text, index_name text, kind text, lists integer, size_bytes bigint, scans bigint,
    table_rows bigint, built_rows bigint, phase text, progress double precision)
LANGUAGE sql STABLE ROWS 2 SET search_path = pg_catalog, pg_temp AS $$
    SELECT i.name,
           CASE WHEN v.index IS NULL THEN CASE WHEN table_rows >= i.needed_from THEN 'missing' ELSE 'not needed' END
                WHEN NOT v.valid THEN CASE WHEN b.running THEN 'building' ELSE 'invalid' END
                WHEN table_rows > 2 * v.built_rows OR table_rows BETWEEN 1 AND v.built_rows / 4 THEN 'stale'
                ELSE 'ready' END,
           v.index::text, v.kind, v.lists, pg_relation_size(v.index), pg_stat_get_numscans(v.index),
           table_rows, v.built_rows, p.phase,
           coalesce(p.tuples_done::float8 / nullif(p.tuples_total, 0), p.blocks_done::float8 / nullif(p.blocks_total, 0))
    FROM reel._indexable($1) i
    CROSS JOIN reel._estimated_rows(i.table_name) table_rows
    LEFT JOIN reel._vector_indexes(i.table_name) v ON true
    LEFT JOIN pg_stat_progress_create_index p ON p.index_relid = v.index AND p.datname = current_database()
    -- Any role sees a build's lock, while its progress shows only to its own.
    CROSS JOIN LATERAL (
        SELECT EXISTS (SELECT FROM pg_locks l JOIN pg_stat_progress_create_index USING (pid)
                       WHERE l.relation = format('reel.%I', i.table_name)::regclass AND l.granted
                         AND l.mode = 'ShareUpdateExclusiveLock' AND datname = current_database())) b (running)
    WHERE i.name <> 'text'
    UNION ALL
    SELECT i.name, t.state, t.index_name, CASE WHEN t.index_name IS NOT NULL THEN 'packs' END, NULL, t.size_bytes, t.scans,
           t.table_rows, t.built_rows, NULL, NULL
    FROM reel._indexable($1) i, reel._text_index_state(i.needed_from) t WHERE i.name = 'text'
    ORDER BY 1, 3
$$;
COMMENT ON FUNCTION reel.indexes IS 'The vector indexes that searches use or could use, with their state, size and use.';

CREATE OR REPLACE FUNCTION reel.drop_index(name text) RETURNS SETOF text
LANGUAGE sql STABLE ROWS 2 SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject('the name of the index is NULL') WHERE name IS NULL;
    SELECT format('DROP INDEX CONCURRENTLY IF EXISTS %s', v.index)
    FROM reel._indexable($1) i, reel._vector_indexes(i.table_name) v WHERE $1 <> 'text'
    UNION ALL
    SELECT 'DELETE FROM reel.text_packs' WHERE $1 = 'text' AND EXISTS (SELECT FROM reel.text_packs)
$$;
COMMENT ON FUNCTION reel.drop_index IS 'The statements that drop an index without blocking, for psql to run.';

CREATE OR REPLACE FUNCTION reel.build_index(name text) RETURNS SETOF text
LANGUAGE plpgsql STABLE ROWS 6 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    drops CONSTANT text[] := ARRAY(SELECT reel.drop_index(name));
    indexed record;
    table_rows bigint;
    lists bigint;
    index_name text;
BEGIN
    SELECT * INTO indexed FROM reel._indexable(name);
    table_rows := reel._estimated_rows(indexed.table_name);
    IF table_rows = 0 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('there is nothing to index: no footage has the feature %L', name);
    END IF;
    IF name = 'text' THEN
        RETURN QUERY VALUES ('SELECT reel._pack_text(reel._unpacked_text_videos())'), ('ANALYZE reel.text_packs');
        RETURN;
    END IF;
    lists := least(2000, greatest(1, least(table_rows / 50, 0.6 * sqrt(table_rows))));
    -- The old index serves until the new one is ready, so each build takes a free name.
    SELECT n INTO index_name FROM generate_series(1, cardinality(drops) + 1) g, format('%s_%s_vector_idx', indexed.table_name, g) n
    WHERE to_regclass('reel.' || quote_ident(n)) IS NULL LIMIT 1;
    RETURN QUERY SELECT unnest(ARRAY[
        -- pgvector's k-means holds 50 samples for each list, each with its distance from every list.
        format('SET maintenance_work_mem = %L', greatest(
            pg_size_bytes(current_setting('maintenance_work_mem')) >> 20, 64 + (lists * (220 * lists + 100000) >> 20)) || 'MB'),
        format('CREATE INDEX CONCURRENTLY %I ON reel.%I USING ivfflat (%I %s.%I) WITH (lists = %s)',
               index_name, indexed.table_name, indexed.column_name,
               (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'vector'), indexed.operator_class, lists),
        -- A comment survives a dump, as the size that the table had then would not.
        format('COMMENT ON INDEX reel.%I IS %L', index_name, format('Built for %s rows.', table_rows)),
        'RESET maintenance_work_mem'] || drops);
END
$$;
COMMENT ON FUNCTION reel.build_index IS 'The statements that build or renew an index without blocking, for psql to run.';

CREATE OR REPLACE FUNCTION reel.index_recall(name text, queries integer DEFAULT 20, k integer DEFAULT 100)
RETURNS TABLE (recall double precision, worst_recall double precision, index_ms double precision, scan_ms double precision)
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    indexed record;
    sample record;
    started timestamptz;
    approximate double precision[];
    exact double precision[];
    recalls double precision[];
    seconds double precision[] := '{0,0}';
BEGIN
    IF name IS NULL OR (queries BETWEEN 1 AND 10000 AND k BETWEEN 1 AND 10000) IS NOT TRUE THEN
        PERFORM reel._reject('give the name of an index, and from 1 to 10,000 for both queries and k');
    END IF;
    SELECT * INTO indexed FROM reel._indexable(name);
    IF NOT EXISTS (SELECT FROM reel.indexes(name) i WHERE i.state IN ('ready', 'stale')) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the index %L is not built, so its searches are exact', name);
    END IF;
    FOR sample IN EXECUTE format(
        'SELECT ARRAY[%I] AS probes FROM reel.%I TABLESAMPLE BERNOULLI ($1) REPEATABLE (0) ORDER BY hashtid(ctid) LIMIT $2',
        indexed.column_name, indexed.table_name)
        USING least(100, 1000.0 * queries / greatest(1, reel._estimated_rows(indexed.table_name))), queries
    LOOP
        IF name = 'text' THEN
            SELECT recalls || r.recall, ARRAY[seconds[1] + r.index_s, seconds[2] + r.scan_s] INTO recalls, seconds
            FROM reel._text_recall(sample.probes[1]::real[], k) r;
            CONTINUE;
        END IF;
        started := clock_timestamp();
        approximate := ARRAY(SELECT n.distance FROM reel._nearest(name, sample.probes, (NULL, NULL, NULL), k) n);
        seconds[1] := seconds[1] + extract(epoch FROM clock_timestamp() - started);
        started := clock_timestamp();
        -- Adding 0 keeps the index out of it.
        EXECUTE format('SELECT ARRAY(SELECT %s + 0 FROM reel.%I ORDER BY 1 LIMIT $2)', reel._distance(name, '$1[1]'), indexed.table_name)
        INTO exact USING sample.probes, k;
        seconds[2] := seconds[2] + extract(epoch FROM clock_timestamp() - started);
        recalls := recalls || (SELECT count(*)::float8 / cardinality(exact) FROM unnest(approximate) d WHERE d <= exact[cardinality(exact)]);
    END LOOP;
    RETURN QUERY SELECT avg(r), min(r), 1000 * seconds[1] / nullif(count(*), 0), 1000 * seconds[2] / nullif(count(*), 0) FROM unnest(recalls) r;
END
$$;
COMMENT ON FUNCTION reel.index_recall IS 'The share of the k nearest rows that an index finds, for stored vectors as queries.';
