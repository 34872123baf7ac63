CREATE OR REPLACE FUNCTION reel._staged_score(query bytea, image bytea, area integer[], box integer[], mask bytea)
RETURNS double precision
LANGUAGE plpython3u STABLE COST 1000000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.objects import staged_score
return None if query is None else call(staged_score, query, image, area, box, mask)
$$;
COMMENT ON FUNCTION reel._staged_score IS 'What a query scores in a frame of clutter where one of its examples is small.';

CREATE OR REPLACE FUNCTION reel._title_score(query bytea) RETURNS double precision
LANGUAGE plpython3u STABLE STRICT COST 1000000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.objects import title_score
return call(title_score, query)
$$;
COMMENT ON FUNCTION reel._title_score IS 'The most that a query scores on title cards with unrelated words.';

CREATE OR REPLACE FUNCTION reel._appearance_threshold(topic text, query bytea) RETURNS double precision
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    -- Unrelated frames seldom score above 0.22, unless the object is lettering and they show some.
    WITH expected AS (
        SELECT greatest(0.25, reel._title_score(query) + 0.04,
                        0.75 * avg(reel._staged_score(query, e.image, e.area, e.box, e.mask))) AS threshold
        FROM (SELECT * FROM reel._pictured_examples(reel._topic_examples(topic), 'object') WHERE NOT negative LIMIT 4) e
    ), judged AS (
        SELECT r.relevant, max(reel._object_score(query, d.patches, d.grid_columns)) AS score
        FROM reel.relevance(topic) r JOIN reel.object_descriptors d USING (shot_id)
        GROUP BY shot_id, r.relevant
    ), gaps AS (
        -- A threshold between these two scores misses the relevant shots up to the first, and lets in the later others.
        SELECT score AS low, lead(score, 1, 2::float8) OVER rising AS high,
               count(*) FILTER (WHERE relevant) OVER rising - count(*) FILTER (WHERE NOT relevant) OVER rising AS errors
        FROM (SELECT * FROM judged UNION ALL VALUES (NULL::boolean, 0.21::float8)) j
        WINDOW rising AS (ORDER BY score)
    )
    SELECT chosen
    FROM gaps, expected, least(0.02, (high - low) / 2) margin, least(greatest(threshold, low + margin), high - margin) chosen
    WHERE low >= 0.21 AND high > low
    ORDER BY errors, abs(chosen - threshold) LIMIT 1
$$;
COMMENT ON FUNCTION reel._appearance_threshold IS 'Of the thresholds that agree with most judgments, the nearest to what the examples suggest.';

CREATE OR REPLACE FUNCTION reel.appearance_threshold(topic text) RETURNS double precision
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._appearance_threshold(topic, reel._object_query(reel._topic_examples(topic)))
$$;
COMMENT ON FUNCTION reel.appearance_threshold IS 'The default min_score of reel.appearances, from a topic''s examples and judgments.';

CREATE OR REPLACE FUNCTION reel._fit_stencils(topic text, query bytea, keyframe_ids bigint[]) RETURNS SETOF bigint
LANGUAGE plpython3u STABLE STRICT COST 1000000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.confirming import confirmed
return call(confirmed, topic, query, keyframe_ids)
$$;
COMMENT ON FUNCTION reel._fit_stencils IS 'Those of some keyframes that repeat the outlines of one of a topic''s examples.';

CREATE OR REPLACE FUNCTION reel._follow_stencils(topic text, query bytea, keyframe_ids bigint[], barred bigint[])
RETURNS SETOF bigint
LANGUAGE plpython3u STABLE STRICT COST 1000000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.confirming import followed
return call(followed, topic, query, keyframe_ids, barred)
$$;
COMMENT ON FUNCTION reel._follow_stencils IS 'The keyframes next to some that show a topic, while they repeat its outlines in the same place.';

CREATE OR REPLACE FUNCTION reel._confirmed(topic text, query bytea, doubtful reel._match[]) RETURNS bigint[]
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    -- A look-alike with the same outlines, once it is rejected, rules out whatever scores no more than it.
    WITH rejected AS MATERIALIZED (
        SELECT d.keyframe_id, reel._object_score(query, d.patches, d.grid_columns) AS score
        FROM reel.relevance(topic) r JOIN reel.object_descriptors d USING (shot_id)
        WHERE NOT r.relevant
    ), bar AS (
        SELECT coalesce(max(score) + 0.02, 0) AS score FROM rejected
        WHERE keyframe_id IN (SELECT reel._fit_stencils(topic, query, array_agg(keyframe_id)) FROM rejected
                              WHERE score > (SELECT min(d.score) - 0.02 FROM unnest(doubtful) d))
    )
    SELECT ARRAY(SELECT reel._fit_stencils(topic, query, array_agg(d.keyframe_id))
                 FROM unnest(doubtful) d, bar WHERE d.score > bar.score)
$$;
COMMENT ON FUNCTION reel._confirmed IS 'The keyframes that score too little, but whose pictures show the topic all the same.';

CREATE OR REPLACE FUNCTION reel._stretches(matches reel._match[], sure bigint[])
RETURNS TABLE (video_id bigint, start_s double precision, end_s double precision, score double precision)
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    -- A keyframe stands for the part of its shot that is nearer to it than to another.
    WITH spans AS (
        SELECT s.video_id, f.keyframe_id,
               coalesce((lag(f.time_s) OVER in_shot + f.time_s) / 2, s.start_s) AS start_s,
               coalesce((f.time_s + lead(f.time_s) OVER in_shot) / 2, s.end_s) AS end_s
        FROM reel.shots s JOIN reel.keyframes f USING (shot_id)
        WHERE s.shot_id IN (SELECT shot_id FROM unnest(matches))
        WINDOW in_shot AS (PARTITION BY s.shot_id ORDER BY f.time_s)
    ), seen AS (
        SELECT p.*, m.score, p.start_s > lag(p.end_s) OVER (PARTITION BY p.video_id ORDER BY p.start_s, p.end_s) + 1e-6 AS begins
        FROM spans p JOIN unnest(matches) m USING (keyframe_id)
    )
    SELECT video_id, min(start_s), max(end_s), max(score)
    FROM (SELECT *, count(*) FILTER (WHERE begins) OVER (PARTITION BY video_id ORDER BY start_s, end_s) AS stretch FROM seen) s
    GROUP BY video_id, stretch
    HAVING bool_or(keyframe_id IN (SELECT unnest(sure)))
$$;
COMMENT ON FUNCTION reel._stretches IS 'Scored keyframes merged into the unbroken stretches that hold one of the sure ones.';

CREATE OR REPLACE FUNCTION reel.appearances(
    topic text,
    min_score double precision DEFAULT NULL,
    collection text DEFAULT NULL,
    video_ids bigint[] DEFAULT NULL
) RETURNS TABLE (video_id bigint, path text, start_s double precision, end_s double precision, score double precision)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    scope CONSTANT reel._scope := (collection, video_ids, NULL);
    examples CONSTANT reel._example[] := reel._topic_examples(topic);
    doubtful_from CONSTANT double precision := CASE WHEN min_score IS NULL THEN 0.2 END;
    rejected CONSTANT bigint[] := ARRAY(
        SELECT f.keyframe_id FROM reel.judgments j JOIN reel.keyframes f USING (shot_id)
        WHERE j.topic = topic AND NOT j.relevant AND NOT j.imported);
    query bytea;
    threshold double precision;
    scored reel._match[];
    sure bigint[];
    unread bigint;
BEGIN
    IF min_score NOT BETWEEN 0 AND 1 THEN
        PERFORM reel._reject(format('min_score lies between 0 and 1; got %s', min_score));
    END IF;
    PERFORM reel._check_collection(collection);
    SELECT count(*) INTO unread FROM reel.files f
    WHERE f.status <> 'loaded' AND (collection IS NULL OR f.collection = collection)
      AND (video_ids IS NULL OR f.video_id = ANY (video_ids));
    IF unread > 0 THEN
        RAISE WARNING '% file(s) failed to load or loaded in part, so appearances may be missing; see status in reel.videos', unread;
    END IF;
    PERFORM reel._check_feature('object', scope);
    IF NOT reel._check_network('object', reel._object_network(), scope) THEN
        RETURN;
    END IF;
    query := reel._object_query(examples);
    threshold := coalesce(min_score, reel._appearance_threshold(topic, query));
    scored := ARRAY(
        SELECT (k.shot_id, k.score, k.keyframe_id, NULL, NULL)::reel._match FROM reel._object_scores(query, scope, rejected) k
        WHERE k.score >= least(0.85 * threshold, doubtful_from));
    sure := ARRAY(SELECT m.keyframe_id FROM unnest(scored) m WHERE m.score >= threshold) || reel._confirmed(
        topic, query, (SELECT array_agg(m) FROM unnest(scored) m WHERE m.score >= doubtful_from AND m.score < threshold));
    IF min_score IS NULL AND cardinality(sure) > 0 THEN
        sure := sure || ARRAY(SELECT reel._follow_stencils(topic, query, sure, rejected));
    END IF;
    -- A stretch goes on through keyframes that fall a little short, as when the object blurs or turns.
    RETURN QUERY
    SELECT s.video_id, v.path, s.start_s, s.end_s, s.score
    FROM reel._stretches(
        ARRAY(SELECT (d.shot_id, coalesce(m.score, reel._object_score(query, d.patches, d.grid_columns)),
                      keyframe_id, NULL, NULL)::reel._match
              FROM unnest(scored) m FULL JOIN unnest(sure) s (keyframe_id) USING (keyframe_id)
              JOIN reel.object_descriptors d USING (keyframe_id)
              WHERE m.score >= 0.85 * threshold OR s.keyframe_id IS NOT NULL),
        sure) s
    JOIN reel.videos v ON v.video_id = s.video_id
    ORDER BY s.video_id, s.start_s;
END
$$;
COMMENT ON FUNCTION reel.appearances IS 'Every stretch of time in which a topic''s object is seen.';
