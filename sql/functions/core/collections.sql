CREATE OR REPLACE FUNCTION reel._add_collection(collection text) RETURNS void
LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF collection !~ '\S' THEN
        PERFORM reel._reject('a collection needs a name');
    END IF;
    IF NOT EXISTS (SELECT FROM reel.collections c WHERE c.name = collection) THEN
        PERFORM reel._reject('the name of a collection has at most 800 bytes') WHERE octet_length(collection) > 800;
        PERFORM reel._reject(format('collection %L would be mistaken for %L, which exists', collection, c.name),
                             'Spell it the same way to add to it, or choose another name.')
        FROM reel.collections c
        WHERE c.name <> collection AND lower(normalize(btrim(c.name))) = lower(normalize(btrim(collection)));
        INSERT INTO reel.collections (name) VALUES (collection) ON CONFLICT DO NOTHING;
        IF NOT EXISTS (SELECT FROM reel.collections c WHERE c.name = collection) THEN
            RAISE insufficient_privilege USING
                MESSAGE = format('the name %L belongs to a collection that is hidden from %s', collection, current_user),
                HINT = 'Choose another name, or ask a superuser for reel.reveal_collection.';
        END IF;
    END IF;
END
$$;
COMMENT ON FUNCTION reel._add_collection IS 'Make a collection unless it exists. Refuse another spelling of an existing name.';

CREATE OR REPLACE FUNCTION reel._remove_videos(video_ids bigint[], force boolean) RETURNS integer
LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    reference record;
    entered bigint;
    losses text[];
    runs text;
    removed integer;
BEGIN
    IF cardinality(video_ids) = 0 THEN
        RETURN 0;
    END IF;
    -- Rows that a person entered refer to footage without ON DELETE CASCADE. Users' tables in other schemas may
    -- do the same. They are never emptied here, so their foreign keys stop the removal.
    FOR reference IN
        SELECT child.relname AS what,
               format('FROM %s WHERE %I IN (SELECT %I FROM %s WHERE video_id = ANY ($1))',
                      k.conrelid::regclass, referring.attname, referred.attname, k.confrelid::regclass) AS source
        FROM pg_constraint k
        JOIN pg_class child ON child.oid = k.conrelid
        JOIN pg_attribute referring ON (referring.attrelid, referring.attnum) = (k.conrelid, k.conkey[1])
        JOIN pg_attribute referred ON (referred.attrelid, referred.attnum) = (k.confrelid, k.confkey[1])
        WHERE k.contype = 'f' AND k.confdeltype = 'a' AND k.connamespace = 'reel'::regnamespace
          AND EXISTS (SELECT FROM pg_attribute a WHERE a.attrelid = k.confrelid AND a.attname = 'video_id')
        ORDER BY 1
    LOOP
        IF force THEN
            EXECUTE 'DELETE ' || reference.source USING video_ids;
        ELSE
            EXECUTE 'SELECT count(*) ' || reference.source INTO entered USING video_ids;
            IF entered > 0 THEN
                losses := losses || format('%s row(s) of reel.%s', entered, reference.what);
            END IF;
        END IF;
    END LOOP;
    IF losses IS NOT NULL THEN
        RAISE restrict_violation USING
            MESSAGE = format('the stored footage was kept, since what people entered would go with it: %s',
                             array_to_string(losses, ', ')),
            HINT = 'To drop those too, use --force (in SQL, force => true).';
    END IF;
    SELECT string_agg(DISTINCT quote_literal(r.run), ', ') INTO runs
    FROM reel.run_results r JOIN reel.shots s USING (shot_id) WHERE s.video_id = ANY (video_ids);
    IF runs IS NOT NULL THEN
        RAISE NOTICE 'Removed shots keep their ranks in the run(s) %, where they count as unjudged.', runs;
    END IF;
    WITH gone AS (DELETE FROM reel.files f WHERE f.video_id = ANY (video_ids) RETURNING f.status)
    SELECT count(*) INTO removed FROM gone WHERE status <> 'failed';
    RETURN removed;
END
$$;
COMMENT ON FUNCTION reel._remove_videos IS 'Delete videos, and count those that had been loaded. What people entered goes only by force.';

CREATE OR REPLACE FUNCTION reel.remove_video(video_id bigint, force boolean DEFAULT false) RETURNS void
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject(format('there is no video %s', coalesce($1::text, 'NULL')))
    WHERE NOT EXISTS (SELECT FROM reel.files f WHERE f.video_id = $1);
    SELECT FROM reel._remove_videos(ARRAY[$1], force IS TRUE);
$$;
COMMENT ON FUNCTION reel.remove_video IS 'Remove a video''s rows. Without force, refuse if judgments, labels or examples refer to it.';

CREATE OR REPLACE FUNCTION reel.remove_collection(name text, force boolean DEFAULT false) RETURNS integer
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    removed integer;
BEGIN
    PERFORM reel._check_collection(coalesce(name, ''));
    PERFORM FROM reel.collections c WHERE c.name = remove_collection.name FOR UPDATE;
    removed := reel._remove_videos(ARRAY(SELECT f.video_id FROM reel.files f WHERE f.collection = name), force IS TRUE);
    DELETE FROM reel.collections c WHERE c.name = remove_collection.name AND c.hidden_from IS NULL;
    IF NOT FOUND THEN
        RAISE NOTICE 'The empty collection % stays, so that footage loaded into it is hidden too. To remove it, reveal it first.',
            quote_literal(name);
    END IF;
    RETURN removed;
END
$$;
COMMENT ON FUNCTION reel.remove_collection IS 'Remove a collection and count its videos. Without force, refuse if judgments, labels or examples refer to it.';

CREATE OR REPLACE FUNCTION reel._tables() RETURNS TABLE (schema name, name name)
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT n.nspname, c.relname
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind = 'r' AND n.nspname IN ('reel', 'reel_features')
    ORDER BY 1, 2
$$;
COMMENT ON FUNCTION reel._tables IS 'pgreel''s tables, with those of the feature sets.';

CREATE OR REPLACE FUNCTION reel._finish_load(collection text) RETURNS void
LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    grown regclass;
BEGIN
    -- Workers commit asynchronously. This write commits synchronously, which also flushes theirs.
    UPDATE reel.collections c SET loaded_at = now() WHERE c.name = collection;
    -- Analyze now, so that the first search does not have to wait for autovacuum to get a good plan.
    FOR grown IN
        SELECT c.oid FROM reel._tables() t JOIN pg_class c ON c.oid = format('%I.%I', t.schema, t.name)::regclass
        WHERE pg_relation_size(c.oid) / current_setting('block_size')::integer > 1.2 * c.relpages + 8
    LOOP
        EXECUTE format('ANALYZE (SKIP_LOCKED) %s', grown);
    END LOOP;
END
$$;
COMMENT ON FUNCTION reel._finish_load IS 'Make a load durable, and renew the statistics of the tables that it has grown.';
