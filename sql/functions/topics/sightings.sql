CREATE OR REPLACE FUNCTION reel._keyframe_confidences(topic text, scope reel._scope)
RETURNS TABLE (keyframe_id bigint, confidence double precision, unaided boolean, box integer[])
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    has_picture boolean;
    has_phrase boolean;
    unread bigint;
BEGIN
    PERFORM reel._check_topic(topic), reel._check_collection(scope.collection);
    SELECT count(*) INTO unread FROM reel.files f
    WHERE f.status <> 'loaded' AND (scope.collection IS NULL OR f.collection = scope.collection)
      AND (scope.video_ids IS NULL OR f.video_id = ANY (scope.video_ids));
    IF unread > 0 THEN
        RAISE WARNING '% file(s) failed to load or loaded in part, so appearances may be missing; see status in reel.videos', unread;
    END IF;
    SELECT bool_or(e.phrase IS NULL), bool_or(e.phrase IS NOT NULL) INTO has_picture, has_phrase
    FROM reel.examples e WHERE e.topic = topic AND NOT e.negative;
    IF has_picture THEN
        RETURN QUERY SELECT * FROM reel._picture_confidences(topic, scope);
    ELSIF has_phrase THEN
        RETURN QUERY SELECT p.keyframe_id, p.confidence, p.confidence >= 0.5, NULL::integer[]
                     FROM reel._phrase_confidences(reel._topic_examples(topic), scope) p;
    ELSIF NOT EXISTS (SELECT FROM reel.topic_words w WHERE w.topic = topic) THEN
        PERFORM reel._reject(format('topic %L has no positive example', topic),
                             'Add one with pgreel topics add, or in SQL with reel.add_example or reel.add_phrase.');
    END IF;
END
$$;
COMMENT ON FUNCTION reel._keyframe_confidences IS 'The keyframes that may show a topic: by its pictures, or if it has none, by its phrases.';

CREATE OR REPLACE FUNCTION reel._sightings(topic text, min_confidence double precision, scope reel._scope)
RETURNS TABLE (
    video_id bigint, shot_id bigint, keyframe_id bigint, time_s double precision, start_s double precision,
    end_s double precision, box integer[], confidence double precision, judged boolean
)
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_custom_plan AS $$
    SELECT reel._reject(format('min_confidence lies between 0 and 1; got %s', min_confidence)) WHERE min_confidence NOT BETWEEN 0 AND 1;

    WITH found AS MATERIALIZED (
        SELECT * FROM reel._keyframe_confidences(topic, scope)
    ), videos AS NOT MATERIALIZED (
        SELECT f.video_id FROM reel.files f
        WHERE ((scope).collection IS NULL OR f.collection = (scope).collection)
          AND ((scope).video_ids IS NULL OR f.video_id = ANY ((scope).video_ids))
    ), written AS MATERIALIZED (
        SELECT w.video_id, reel._time_range(w.start_s, w.end_s) AS during, w.box
        FROM reel._written_sightings(topic, scope) w
        WHERE min_confidence <= 0.95 AND EXISTS (SELECT FROM reel.topic_words t WHERE t.topic = $1)
    ), judged_shots AS MATERIALIZED (
        SELECT j.*, s.video_id, s.start_s, s.end_s
        FROM reel.judgments j JOIN reel.shots s USING (shot_id) JOIN videos USING (video_id)
        WHERE j.topic = $1 AND NOT j.imported
    ), judged_ranges AS MATERIALIZED (
        SELECT r.*, reel._time_range(r.start_s, r.end_s) AS during
        FROM reel.judged_ranges r JOIN videos USING (video_id) WHERE r.topic = $1
    ), shots AS (
        SELECT k.shot_id FROM reel.keyframes k
        WHERE k.keyframe_id = ANY (ARRAY(SELECT f.keyframe_id FROM found f WHERE f.confidence >= min_confidence))
        UNION SELECT s.shot_id FROM reel.shots s JOIN videos USING (video_id) WHERE min_confidence = 0
        UNION SELECT j.shot_id FROM judged_shots j WHERE j.relevant
        UNION SELECT s.shot_id
              FROM (SELECT r.video_id, r.during FROM judged_ranges r WHERE r.relevant UNION ALL SELECT w.video_id, w.during FROM written w) r
              JOIN reel.shots s ON s.video_id = r.video_id AND s.start_s <= upper(r.during) AND s.end_s >= lower(r.during)
    ), spans AS MATERIALIZED (
        -- A keyframe stands for the part of its shot that is nearer to it than to another.
        SELECT p.*, f.box, coalesce(f.confidence, 0) AS confidence, f.unaided,
               nummultirange(numrange(p.start_s::numeric, p.end_s::numeric, CASE WHEN p.end_s = 0 THEN '[]' ELSE '[)' END)) AS during
        FROM (SELECT s.video_id, s.shot_id, k.keyframe_id, k.time_s,
                     coalesce((lag(k.time_s) OVER in_shot + k.time_s) / 2, s.start_s) AS start_s,
                     coalesce((k.time_s + lead(k.time_s) OVER in_shot) / 2, s.end_s) AS end_s
              FROM reel.shots s JOIN reel.keyframes k USING (shot_id)
              WHERE s.shot_id = ANY (ARRAY(TABLE shots)) AND k.shot_id = ANY (ARRAY(TABLE shots))
              WINDOW in_shot AS (PARTITION BY s.shot_id ORDER BY k.time_s)) p
        LEFT JOIN found f USING (keyframe_id)
    ), judgments AS (
        SELECT r.video_id, nummultirange(r.during) AS during, r.relevant, r.judged_at FROM judged_ranges r
        UNION ALL
        -- To accept a long take says that the topic is in it, not that it is there throughout.
        SELECT j.video_id, coalesce(
                   CASE WHEN j.relevant AND j.end_s - j.start_s > 10 THEN (
                       SELECT p.during FROM spans p WHERE p.shot_id = j.shot_id AND coalesce(p.keyframe_id = j.keyframe_id, p.unaided)
                       ORDER BY p.confidence DESC, p.time_s LIMIT 1) END,
                   nummultirange(reel._time_range(j.start_s, j.end_s))),
               j.relevant, j.judged_at
        FROM judged_shots j
    ), verdicts AS MATERIALIZED (
        -- Where judgments overlap, the latest holds.
        SELECT j.video_id, range_agg(j.during) AS judged, range_agg(j.during - coalesce(j.later, '{}')) FILTER (WHERE j.relevant) AS accepted
        FROM (SELECT *, range_agg(during) OVER (PARTITION BY video_id ORDER BY judged_at DESC
                                                ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS later FROM judgments) j
        GROUP BY j.video_id
    ), read AS (
        SELECT p.keyframe_id, range_agg(w.during) AS during, min(w.box) AS box
        FROM spans p JOIN written w ON w.video_id = p.video_id AND w.during && p.during GROUP BY p.keyframe_id
    )
    SELECT p.video_id, p.shot_id, p.keyframe_id, p.time_s,
           CASE WHEN lower(piece) = lower(p.during) THEN p.start_s ELSE lower(piece) END,
           CASE WHEN upper(piece) = upper(p.during) THEN p.end_s ELSE upper(piece) END,
           part.box, part.confidence, part.judged
    FROM spans p
    LEFT JOIN verdicts v USING (video_id)
    LEFT JOIN read r USING (keyframe_id)
    LEFT JOIN judged_shots j ON j.keyframe_id = p.keyframe_id AND j.relevant,
    LATERAL (VALUES
        (p.during * v.accepted, coalesce(j.box, p.box, r.box), 1, true),
        (CASE WHEN p.confidence >= min_confidence THEN p.during ELSE p.during * r.during END - coalesce(v.judged, '{}'),
         CASE WHEN p.confidence >= min_confidence THEN coalesce(p.box, r.box) ELSE r.box END,
         CASE WHEN p.confidence >= min_confidence THEN p.confidence ELSE 0.95 END, false)) part (during, box, confidence, judged),
    unnest(part.during) piece
    -- Times are printed to the millisecond. Rejecting a stretch by its printed times must leave no sliver of it.
    WHERE (NOT part.judged AND upper(piece) - lower(piece) < 0.001
           AND numrange(lower(piece) - 0.001, upper(piece) + 0.001) && (v.judged - coalesce(v.accepted, '{}'))) IS NOT TRUE
    UNION ALL
    -- Accepted time that no keyframe stands for, such as a fade through black.
    SELECT v.video_id, NULL, NULL, lower(piece), lower(piece), upper(piece), NULL, 1, true
    FROM verdicts v LEFT JOIN (SELECT p.video_id, range_agg(p.during) AS during FROM spans p
                               WHERE p.video_id IN (SELECT video_id FROM verdicts) GROUP BY 1) p USING (video_id),
         unnest(v.accepted - coalesce(p.during, '{}')) piece
$$;
COMMENT ON FUNCTION reel._sightings IS 'The time in which a topic counts, by keyframe, once for each stored video. Judgments overrule the rest.';

CREATE OR REPLACE FUNCTION reel._paths(video_ids bigint[])
RETURNS TABLE (video_id bigint, path text, width double precision, height double precision)
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT v.video_id, v.path, v.width, v.height FROM reel.videos v WHERE v.video_id = ANY (video_ids)
    UNION ALL
    SELECT video_id, c.path, f.width, f.height FROM reel.copies c JOIN reel.files f USING (video_id) WHERE video_id = ANY (video_ids)
$$;
COMMENT ON FUNCTION reel._paths IS 'Every file of some videos, copies included, with the size of its picture.';

CREATE OR REPLACE FUNCTION reel.sightings(
    topic text,
    min_confidence double precision DEFAULT 0.5,
    collection text DEFAULT NULL,
    video_ids bigint[] DEFAULT NULL
) RETURNS TABLE (
    video_id bigint, path text, keyframe_id bigint, time_s double precision, start_s double precision, end_s double precision,
    box integer[], area_share double precision, center_x double precision, center_y double precision,
    confidence double precision, shot_id bigint, judged boolean
)
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    WITH seen AS MATERIALIZED (SELECT * FROM reel._sightings(topic, coalesce(min_confidence, 0.5), (collection, video_ids, NULL)))
    SELECT s.video_id, v.path, s.keyframe_id, s.time_s, s.start_s, s.end_s, s.box, s.box[3] / v.width * s.box[4] / v.height,
           (s.box[1] + s.box[3] / 2.0) / v.width, (s.box[2] + s.box[4] / 2.0) / v.height, s.confidence, s.shot_id, s.judged
    FROM seen s JOIN reel._paths(ARRAY(SELECT DISTINCT video_id FROM seen)) v USING (video_id)
    ORDER BY s.video_id, v.path, s.start_s
$$;
COMMENT ON FUNCTION reel.sightings IS 'Each keyframe in which a topic is seen, with the seconds that it stands for, its box, size, place and confidence.';
