CREATE OR REPLACE FUNCTION reel._add_judgment(
    topic text, shot_id bigint, relevant boolean, judged_by text, elapsed_s double precision, keyframe_id bigint, box integer[], step uuid
) RETURNS void
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_topic(topic), reel._check_shots(ARRAY[shot_id]), reel._check_line('judged_by', judged_by, 100);
    SELECT reel._reject(format('elapsed_s cannot be %s', elapsed_s)) WHERE NOT (elapsed_s >= 0 AND elapsed_s < 'infinity');
    SELECT reel._reject(format('keyframe %s is not in shot %s', $6, $2))
    WHERE $6 IS NOT NULL AND NOT EXISTS (SELECT FROM reel.keyframes f WHERE f.keyframe_id = $6 AND f.shot_id = $2);
    SELECT reel._reject('a box needs the keyframe_id that it was drawn on') WHERE box IS NOT NULL AND keyframe_id IS NULL;

    SELECT reel._lock_topic(topic);
    INSERT INTO reel.judgment_history (topic, shot_id, relevant, judged_by, elapsed_s, keyframe_id, box, step)
    VALUES ($1, $2, $3, $4, $5, $6, CASE WHEN $7 IS NOT NULL THEN (reel._keyframe_region($6, $7, NULL)).box END, $8)
$$;
COMMENT ON FUNCTION reel._add_judgment IS 'Check a judgment and add it to the history. A NULL verdict withdraws the searcher''s earlier one.';

CREATE OR REPLACE FUNCTION reel.judge(
    topic text,
    shot_id bigint,
    relevant boolean DEFAULT true,
    judged_by text DEFAULT current_user,
    elapsed_s double precision DEFAULT NULL,
    keyframe_id bigint DEFAULT NULL,
    box double precision[] DEFAULT NULL
) RETURNS void
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject('relevant cannot be NULL', 'Take a judgment back with reel.unjudge.') WHERE relevant IS NULL;
    SELECT reel._add_judgment(topic, shot_id, relevant, judged_by, elapsed_s, keyframe_id, reel._whole_box(box), gen_random_uuid())
$$;
COMMENT ON FUNCTION reel.judge IS 'Record whether a shot shows a topic. The latest verdict counts, and earlier ones are kept.';

CREATE OR REPLACE FUNCTION reel.unjudge(topic text, shot_id bigint, judged_by text DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM reel._check_topic(topic), reel._check_shots(ARRAY[shot_id]), reel._lock_topic(topic);
    PERFORM reel._check_searcher(judged_by) WHERE judged_by IS NOT NULL;
    DELETE FROM reel.judgment_history h
    WHERE h.topic = $1 AND h.shot_id = $2 AND h.judged_by = coalesce($3, h.judged_by) AND reel._is_own(h.role, h.judged_by);
    IF FOUND THEN
        RETURN true;
    END IF;
    -- False would suggest that the shot is unjudged.
    PERFORM reel._refuse_others(j.judged_by) FROM reel.judgments j WHERE j.topic = $1 AND j.shot_id = $2 AND NOT j.imported AND $3 IS NULL;
    RETURN false;
END
$$;
COMMENT ON FUNCTION reel.unjudge IS 'Take back your own judgments of a shot. Returns whether there were any.';

CREATE OR REPLACE FUNCTION reel._undo_step(topic text, judged_by text, step uuid) RETURNS bigint[]
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_topic(topic), reel._check_searcher(judged_by), reel._lock_topic(topic);
    WITH gone AS (DELETE FROM reel.judgment_history h WHERE h.topic = $1 AND h.judged_by = $2 AND h.step = $3 RETURNING h.*)
    SELECT ARRAY(SELECT g.shot_id FROM gone g ORDER BY g.judgment_id)
$$;
COMMENT ON FUNCTION reel._undo_step IS 'Take back the judgments that a searcher made in one step. Returns their shots.';

CREATE OR REPLACE FUNCTION reel.undo_judgment(topic text, judged_by text DEFAULT current_user) RETURNS bigint
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_topic(topic), reel._check_searcher(judged_by), reel._lock_topic(topic);
    DELETE FROM reel.judgment_history
    WHERE judgment_id = (SELECT max(h.judgment_id) FROM reel.judgment_history h WHERE h.topic = $1 AND h.judged_by = $2)
    RETURNING shot_id
$$;
COMMENT ON FUNCTION reel.undo_judgment IS 'Take back your latest judgment of a topic, so that the earlier verdict counts again. Returns its shot_id, or NULL.';

CREATE OR REPLACE FUNCTION reel.relevance(topic text) RETURNS TABLE (shot_id bigint, relevant boolean)
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_topic(topic);
    SELECT j.shot_id, j.relevant FROM reel.judgments j
    WHERE j.topic = $1 AND j.imported = EXISTS (SELECT FROM reel.judgments i WHERE i.topic = $1 AND i.imported)
$$;
COMMENT ON FUNCTION reel.relevance IS 'What a topic is evaluated against: its imported answer key, or else its searchers'' judgments.';

CREATE OR REPLACE FUNCTION reel.search_unjudged(
    topic text,
    method text DEFAULT 'object',
    collection text DEFAULT NULL,
    k integer DEFAULT 20,
    video_ids bigint[] DEFAULT NULL,
    shot_ids bigint[] DEFAULT NULL
) RETURNS SETOF reel.hit
LANGUAGE plpgsql STABLE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    examples reel._example[] := reel._topic_examples(topic);
    judged bigint[];
    accepted bigint[];
    depth integer;
    hits reel.hit[];
BEGIN
    PERFORM reel._check_k(k);
    SELECT coalesce(array_agg(j.shot_id), '{}'), coalesce(array_agg(j.shot_id ORDER BY j.judged_at DESC) FILTER (WHERE j.relevant), '{}')
    INTO judged, accepted FROM reel.judgments j WHERE j.topic = topic AND NOT j.imported;
    depth := least(reel._fusion_depth(k)::bigint + cardinality(judged), 2147483647);

    -- Each example costs search time, so only the latest judgments are added. Beside boxed examples they need a box too.
    -- A topic of phrases gets none, since it may be searched in footage that lacks the picture method's feature.
    examples := examples || ARRAY(
        SELECT (NULL, j.keyframe_id, NULL, j.box, NULL, NOT j.relevant)::reel._example
        FROM (SELECT j.*, row_number() OVER (PARTITION BY j.relevant ORDER BY j.judged_at DESC) AS age
              FROM reel.judgments j
              WHERE j.topic = topic AND NOT j.imported AND j.keyframe_id IS NOT NULL
                AND EXISTS (SELECT FROM unnest(examples) e
                            WHERE e.phrase IS NULL AND NOT e.negative AND (j.box IS NOT NULL OR e.box IS NULL))) j
        WHERE j.age <= CASE WHEN j.relevant THEN 6 ELSE 3 END
        ORDER BY j.relevant DESC, j.age
        LIMIT greatest(0, reel._most_pictures() - cardinality(reel._examples_of(examples, 'picture'))));
    hits := ARRAY(SELECT h FROM reel._search_mixed(topic, examples, method, (collection, video_ids, shot_ids), depth) h);

    RETURN QUERY SELECT * FROM reel.fuse(
        reel._without(hits, judged),
        reel._without(ARRAY(SELECT p FROM reel.prna(accepted[:50], depth, false, false, collection, video_ids, shot_ids) p), judged),
        weights => '{1,0.25}', k => k);
END
$$;
COMMENT ON FUNCTION reel.search_unjudged IS 'The next shots to judge. Judged shots feed back as examples, and accepted ones as PRNA seeds.';

CREATE OR REPLACE FUNCTION reel._without(hits reel.hit[], shot_ids bigint[]) RETURNS reel.hit[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(
        SELECT (row_number() OVER (ORDER BY h.rank), h.score, h.shot_id, h.video_id, h.collection, h.path,
                h.start_s, h.end_s, h.keyframe_id, h.time_s, h.box)::reel.hit
        FROM unnest(hits) h WHERE h.shot_id NOT IN (SELECT unnest(shot_ids)))
$$;
COMMENT ON FUNCTION reel._without IS 'The hits without some shots, ranked from 1 again.';
