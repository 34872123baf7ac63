CREATE OR REPLACE FUNCTION reel.recipes() RETURNS TABLE (recipe text, interactive boolean, description text)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 12 SET search_path = pg_catalog, pg_temp AS $$
    VALUES ('best', false, 'Object search, with any phrase, spread within the scenes of its best hits'),
           ('paper1', true, 'Dominant color, indoors or outdoors as the example clips are'),
           ('paper2', true, 'Dominant color among the shots that PRNA finds in Advanced Dominant Color scenes'),
           ('paper3', false, 'PRNA within Advanced Dominant Color scenes'),
           ('paper4', false, 'PRNA within scenes by dominant color and color layout'),
           ('prna', false, 'PRNA through whole videos, filled up with the longest shots'),
           ('judged', true, 'The shots that searchers accepted, in the order of judging')
    UNION ALL
    SELECT m.name, false, m.description || ' search' || CASE m.input WHEN 'picture' THEN ', with any phrase' ELSE ' alone' END
    FROM reel.search_methods() m
$$;
COMMENT ON FUNCTION reel.recipes IS 'The ways in which a run can answer a topic.';

CREATE OR REPLACE FUNCTION reel._recipe(recipe text, OUT interactive boolean, OUT description text)
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject_name('recipe', $1, array_agg(r.recipe)) FROM reel.recipes() r
    HAVING bool_or(r.recipe = $1) IS NOT TRUE;
    SELECT r.interactive, r.description FROM reel.recipes() r WHERE r.recipe = $1
$$;
COMMENT ON FUNCTION reel._recipe IS 'Look up a recipe, or refuse an unknown one.';

CREATE OR REPLACE FUNCTION reel.topic_seeds(topic text, collection text DEFAULT NULL) RETURNS bigint[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_topic(topic), reel._check_collection(collection);
    WITH example AS (
        SELECT e.example_id, e.image,
               coalesce(f.shot_id, (SELECT named[1] FROM reel._shots_named(e.source_shot, $2) named WHERE cardinality(named) = 1)) AS shot_id
        FROM reel.examples e LEFT JOIN reel.keyframes f USING (keyframe_id)
        WHERE e.topic = $1 AND NOT e.negative
    ),
    untraced AS (
        SELECT array_agg(e.example_id) AS ids, array_agg(e.image) AS images
        FROM example e WHERE e.shot_id IS NULL AND e.image IS NOT NULL HAVING count(*) > 0
    )
    SELECT ARRAY(
        SELECT s.shot_id
        FROM (SELECT e.example_id, e.shot_id FROM example e
              UNION ALL
              SELECT u.ids[t.number], t.shot_id FROM untraced u, reel.trace_frames(u.images, $2) t) s
        WHERE s.shot_id IS NOT NULL GROUP BY 1 ORDER BY min(s.example_id), 1)
$$;
COMMENT ON FUNCTION reel.topic_seeds IS 'The shots that a topic''s positive examples were taken from, where they can be traced.';

CREATE OR REPLACE FUNCTION reel.topic_is_indoor(topic text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_topic(topic);
    SELECT bool_and(indoor) FROM reel.examples e, reel.is_indoor(e.sound) indoor
    WHERE e.topic = $1 AND NOT e.negative HAVING bool_and(indoor) = bool_or(indoor)
$$;
COMMENT ON FUNCTION reel.topic_is_indoor IS 'Whether a topic''s clips sound indoor. NULL if they differ, or without sound or a model.';

CREATE OR REPLACE FUNCTION reel._search_colors(topic text, scope reel._scope, k integer) RETURNS SETOF reel.hit
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH picture AS (SELECT e FROM unnest(reel._topic_examples(topic)) e WHERE e.phrase IS NULL)
    SELECT h.*
    FROM (SELECT array_agg(e) FROM picture HAVING bool_or(NOT (e).negative)) given (examples),
         reel._search(given.examples, 'color', scope, k) h
$$;
COMMENT ON FUNCTION reel._search_colors IS 'The paper''s search by dominant color, which has no answer to a topic of words alone.';

CREATE OR REPLACE FUNCTION reel._prna_in_scenes(topic text, grouping_method text, collection text, video_ids bigint[], k integer)
RETURNS SETOF reel.hit
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH seed AS (
        SELECT s.shot_id, s.video_id, u.place
        FROM unnest(reel.topic_seeds($1, $3)) WITH ORDINALITY u (shot_id, place)
        JOIN reel.shots s USING (shot_id) JOIN reel.files f USING (video_id)
        WHERE ($3 IS NULL OR f.collection = $3) AND ($4 IS NULL OR s.video_id = ANY ($4))
    ),
    grouped AS (SELECT v.video_id, g.* FROM (SELECT DISTINCT video_id FROM seed) v, reel.group_shots(v.video_id, $2) g)
    SELECT * FROM reel.prna(
        ARRAY(SELECT shot_id FROM seed ORDER BY place), k, false, NOT EXISTS (SELECT FROM seed), $3, $4,
        (SELECT array_agg(g.shot_id) FROM grouped g
         WHERE (g.video_id, g.scene) IN (SELECT own.video_id, own.scene FROM grouped own JOIN seed USING (shot_id))))
$$;
COMMENT ON FUNCTION reel._prna_in_scenes IS 'PRNA within the scenes that a grouping gives a topic''s seeds; without a seed, the longest shots.';

CREATE OR REPLACE FUNCTION reel.search_recipe(
    topic text,
    recipe text DEFAULT 'best',
    collection text DEFAULT NULL,
    k integer DEFAULT 20,
    video_ids bigint[] DEFAULT NULL
) RETURNS SETOF reel.hit
LANGUAGE plpgsql VOLATILE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
BEGIN
    PERFORM reel._recipe(recipe), reel._check_topic(topic), reel._check_collection(collection), reel._check_k(k);
    CASE recipe
    WHEN 'best' THEN
        RETURN QUERY SELECT * FROM reel.spread(
            ARRAY(SELECT h FROM reel.search_topic(topic, 'object', collection, reel._fusion_depth(k), video_ids) h),
            k, within_scene => true, video_ids => video_ids);
    WHEN 'paper1' THEN
        RETURN QUERY SELECT * FROM reel._search_colors(topic, (collection, video_ids, (
            SELECT reel.indoor_shots(indoor, collection) FROM reel.topic_is_indoor(topic) indoor WHERE indoor IS NOT NULL)), k);
    WHEN 'paper2' THEN
        RETURN QUERY SELECT * FROM reel._search_colors(topic, (collection, video_ids, ARRAY(
            SELECT p.shot_id FROM reel._prna_in_scenes(topic, 'advanced_color', collection, video_ids, greatest(k, 1000)) p)), k);
    WHEN 'paper3' THEN
        RETURN QUERY SELECT * FROM reel._prna_in_scenes(topic, 'advanced_color', collection, video_ids, k);
    WHEN 'paper4' THEN
        RETURN QUERY SELECT * FROM reel._prna_in_scenes(topic, 'color', collection, video_ids, k);
    WHEN 'prna' THEN
        RETURN QUERY SELECT * FROM reel.prna(reel.topic_seeds(topic, collection), k, false, true, collection, video_ids);
    WHEN 'judged' THEN
        RETURN QUERY SELECT * FROM reel.as_hits(ARRAY(
            SELECT j.shot_id
            FROM reel.judgments j JOIN reel.shots s USING (shot_id) JOIN reel.files f USING (video_id)
            WHERE j.topic = topic AND j.relevant AND NOT j.imported
              AND (collection IS NULL OR f.collection = collection) AND (video_ids IS NULL OR f.video_id = ANY (video_ids))
            ORDER BY j.judged_at, j.shot_id LIMIT k));
    ELSE
        RETURN QUERY SELECT * FROM reel.search_topic(topic, recipe, collection, k, video_ids);
    END CASE;
END
$$;
COMMENT ON FUNCTION reel.search_recipe IS 'Answer one topic as a run with this recipe would, without storing anything.';
