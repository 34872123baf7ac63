CREATE OR REPLACE FUNCTION reel._check_run(run text) RETURNS void
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject_name('run', run, ARRAY(SELECT r.name FROM reel.runs r ORDER BY 1))
    WHERE NOT EXISTS (SELECT FROM reel.runs r WHERE r.name = run)
$$;
COMMENT ON FUNCTION reel._check_run IS 'Refuse an unknown run.';

CREATE OR REPLACE FUNCTION reel.shot_name(shot_id bigint) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT s.name FROM reel._shot_names s WHERE s.shot_id = $1
$$;
COMMENT ON FUNCTION reel.shot_name IS 'A shot''s name in TRECVID files: the one it was loaded with, or shot<video_id>_<number>.';

CREATE OR REPLACE FUNCTION reel._shots_named(name text, collection text) RETURNS bigint[]
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(
        SELECT s.shot_id
        FROM (SELECT s.shot_id, s.video_id FROM reel.shots s WHERE s.name IN ($1, lower($1))
              UNION ALL
              SELECT s.shot_id, s.video_id
              FROM regexp_match($1, '^shot([0-9]{1,18})_([0-9]{1,9})$', 'i') part
              JOIN reel.shots s ON s.video_id = part[1]::bigint AND s.number = part[2]::integer AND s.name IS NULL) s
        JOIN reel.files f USING (video_id)
        WHERE $2 IS NULL OR f.collection = $2)
$$;
COMMENT ON FUNCTION reel._shots_named IS 'The shots that reel.shot_name gives this name.';

CREATE OR REPLACE FUNCTION reel._trec_order(hits reel.hit[]) RETURNS TABLE (rank integer, shot_id bigint, score double precision)
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject(format('a hit needs a shot_id and a finite score; got %s', h))
    FROM unnest(hits) h WHERE (h.shot_id IS NOT NULL AND abs(h.score) < 'infinity') IS NOT TRUE;
    SELECT row_number() OVER (ORDER BY h.score DESC, s.name COLLATE "C" DESC, h.shot_id)::integer, h.*
    FROM (SELECT h.shot_id, max(h.score) AS score FROM unnest(hits) h GROUP BY 1) h
    LEFT JOIN reel._shot_names s USING (shot_id)
$$;
COMMENT ON FUNCTION reel._trec_order IS 'Rank as trec_eval 10 does: by score, and ties by falling shot name.';

CREATE OR REPLACE FUNCTION reel.add_to_run(
    run text, topic text, hits reel.hit[], elapsed_s double precision DEFAULT 0, searcher text DEFAULT NULL
) RETURNS void
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_line('a run''s name', run, 100), reel._check_topic(topic),
           reel._check_shots(ARRAY(SELECT h.shot_id FROM unnest(hits) h));
    SELECT reel._reject(format('elapsed_s cannot be %s', coalesce(elapsed_s::text, 'NULL')))
    WHERE (elapsed_s >= 0 AND elapsed_s < 'infinity') IS NOT TRUE;
    INSERT INTO reel.runs (name) VALUES ($1) ON CONFLICT DO NOTHING;
    DELETE FROM reel.run_topics t WHERE t.run = $1 AND t.topic = $2;
    INSERT INTO reel.run_topics (run, topic, elapsed_s, searcher) VALUES ($1, $2, $4, $5);
    INSERT INTO reel.run_results (run, topic, rank, shot_id, score) SELECT $1, $2, r.* FROM reel._trec_order(hits) r
$$;
COMMENT ON FUNCTION reel.add_to_run IS 'Store any result set as a run''s answer to a topic. The run is made if it is new.';

CREATE OR REPLACE FUNCTION reel.run_hits(run text, topic text) RETURNS SETOF reel.hit
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_run(run);
    SELECT reel._reject(format('run %L did not answer topic %L', run, topic))
    WHERE NOT EXISTS (SELECT FROM reel.run_topics t WHERE t.run = $1 AND t.topic = $2);
    SELECT r.rank, r.score, h.shot_id, h.video_id, h.collection, h.path, h.start_s, h.end_s, h.keyframe_id, h.time_s, h.box
    FROM reel.as_hits(ARRAY(SELECT r.shot_id FROM reel.run_results r WHERE r.run = $1 AND r.topic = $2)) h
    JOIN reel.run_results r ON r.run = $1 AND r.topic = $2 AND r.shot_id = h.shot_id
    ORDER BY 1
$$;
COMMENT ON FUNCTION reel.run_hits IS 'A run''s stored answer to a topic, as hits.';

CREATE OR REPLACE FUNCTION reel.remove_run(run text) RETURNS void
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_run(run);
    DELETE FROM reel.runs r WHERE r.name = run
$$;
COMMENT ON FUNCTION reel.remove_run IS 'Remove a run and its results.';

CREATE OR REPLACE FUNCTION reel._start_run(run text, recipe text, collection text, interactive boolean, description text, replace boolean)
RETURNS void
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_line('a run''s name', run, 100), reel._check_collection(collection);
    DELETE FROM reel.runs r WHERE r.name = run AND $6;
    SELECT reel._reject(format('there is already a run named %L', run), 'Choose another name, or replace it (--replace).')
    FROM reel.runs r WHERE r.name = run;
    INSERT INTO reel.runs (name, recipe, collection, interactive, description) VALUES ($1, $2, $3, $4, $5)
$$;
COMMENT ON FUNCTION reel._start_run IS 'Make an empty run.';

CREATE OR REPLACE FUNCTION reel.create_run(
    run text,
    recipe text DEFAULT 'best',
    collection text DEFAULT NULL,
    k integer DEFAULT 1000,
    video_ids bigint[] DEFAULT NULL,
    topics text[] DEFAULT NULL,
    replace boolean DEFAULT false
) RETURNS TABLE (topic text, results integer, elapsed_s double precision)
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    chosen CONSTANT record := reel._recipe(recipe);
    started timestamptz;
    hits reel.hit[];
    searcher text;
BEGIN
    PERFORM reel._start_run(run, recipe, collection, chosen.interactive, chosen.description, replace);
    PERFORM reel._check_topic(t) FROM unnest(topics) t;
    FOR topic IN
        SELECT t.name FROM reel.topics t
        WHERE t.name = ANY (topics)
           OR topics IS NULL AND CASE recipe
                WHEN 'judged' THEN EXISTS (SELECT FROM reel.judgments j WHERE j.topic = t.name AND NOT j.imported)
                ELSE EXISTS (SELECT FROM reel.examples e WHERE e.topic = t.name AND NOT e.negative) END
        ORDER BY 1
    LOOP
        started := clock_timestamp();
        hits := ARRAY(SELECT h FROM reel.search_recipe(topic, recipe, collection, k, video_ids) h);
        results := cardinality(hits);
        elapsed_s := extract(epoch FROM clock_timestamp() - started);
        IF recipe = 'judged' THEN
            SELECT coalesce(max(j.elapsed_s), extract(epoch FROM max(j.judged_at) - min(j.judged_at)), 0),
                   mode() WITHIN GROUP (ORDER BY j.judged_by)
            INTO elapsed_s, searcher FROM reel.judgments j WHERE j.topic = create_run.topic AND NOT j.imported;
        END IF;
        PERFORM reel.add_to_run(run, topic, hits, elapsed_s, searcher);
        RETURN NEXT;
    END LOOP;
    IF NOT FOUND AND recipe = 'judged' THEN
        PERFORM reel._reject('no topic has been judged', 'Judge shots with reel.judge, or in pgreel review.');
    ELSIF NOT FOUND THEN
        PERFORM reel._reject('there is no topic with an example to answer', 'Add one with pgreel topics add, or import.');
    END IF;
END
$$;
COMMENT ON FUNCTION reel.create_run IS 'Answer all topics, or the named ones, with a recipe, and store the results.';

CREATE OR REPLACE FUNCTION reel._keep_ranks() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO reel.removed_results (run, topic, removed_shot_id, shot_name, collection, rank, score)
    SELECT r.run, r.topic, r.shot_id, reel.shot_name(r.shot_id), OLD.collection, r.rank, r.score
    FROM reel.shots s JOIN reel.run_results r USING (shot_id) WHERE s.video_id = OLD.video_id
    ON CONFLICT DO NOTHING;
    RETURN OLD;
END
$$;
COMMENT ON FUNCTION reel._keep_ranks IS 'Before a video is deleted, keep its places in stored runs, so that the other results do not move up.';
