CREATE OR REPLACE FUNCTION reel._score_of(confidence double precision) RETURNS double precision
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 3 * confidence ^ (1 / 7.0) / (3 * confidence ^ (1 / 7.0) + 7 * (1 - confidence) ^ (1 / 7.0))
$$;
COMMENT ON FUNCTION reel._score_of IS 'A confidence on the scale of search scores, where a half is 0.3.';

CREATE OR REPLACE FUNCTION reel._confidence_of(score double precision) RETURNS double precision
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT round(((7 * score::numeric) ^ 7 / ((7 * score::numeric) ^ 7 + (3 - 3 * score::numeric) ^ 7)), 9)::double precision
$$;
COMMENT ON FUNCTION reel._confidence_of IS 'The inverse of reel._score_of.';

CREATE OR REPLACE FUNCTION reel.appearance_threshold(topic text) RETURNS double precision
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT round(reel._score_of(0.5)::numeric, 9)::double precision FROM reel._check_topic(topic)
$$;
COMMENT ON FUNCTION reel.appearance_threshold IS 'The default min_score of reel.appearances, which stands for a confidence of 0.5.';

CREATE OR REPLACE FUNCTION reel.appearances(
    topic text,
    min_score double precision DEFAULT NULL,
    collection text DEFAULT NULL,
    video_ids bigint[] DEFAULT NULL,
    min_confidence double precision DEFAULT NULL
) RETURNS TABLE (
    video_id bigint, path text, start_s double precision, end_s double precision, score double precision,
    confidence double precision, area_share double precision, keyframe_id bigint, box integer[],
    center_x double precision, center_y double precision
)
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject(format('min_score lies between 0 and 1; got %s', min_score)) WHERE min_score NOT BETWEEN 0 AND 1;
    SELECT reel._reject('give min_score or min_confidence, not both') WHERE min_score IS NOT NULL AND min_confidence IS NOT NULL;

    WITH seen AS (
        SELECT s.*, s.end_s - s.start_s + 1e-9 AS weight, s.time_s NOT BETWEEN s.start_s AND s.end_s AS is_outside,
               s.start_s > lag(s.end_s) OVER in_file + 1e-6 AS begins
        FROM reel.sightings(topic, coalesce(min_confidence, reel._confidence_of(min_score)), collection, video_ids) s
        WINDOW in_file AS (PARTITION BY s.video_id, s.path ORDER BY s.start_s)
    )
    SELECT s.video_id, s.path, min(s.start_s), max(s.end_s), reel._score_of(max(s.confidence)),
           least(sum(s.weight * s.confidence) / sum(s.weight), 1),
           sum(s.weight * s.area_share) / sum(s.weight) FILTER (WHERE s.box IS NOT NULL),
           (array_agg(s.keyframe_id ORDER BY s.keyframe_id IS NULL, s.is_outside, s.box IS NULL, s.confidence DESC, s.start_s))[1],
           (array_agg(s.box::text ORDER BY s.keyframe_id IS NULL, s.is_outside, s.box IS NULL, s.confidence DESC, s.start_s))[1]::integer[],
           sum(s.weight * s.center_x) / sum(s.weight) FILTER (WHERE s.box IS NOT NULL),
           sum(s.weight * s.center_y) / sum(s.weight) FILTER (WHERE s.box IS NOT NULL)
    FROM (SELECT *, count(*) FILTER (WHERE begins) OVER (PARTITION BY video_id, path ORDER BY start_s) AS stretch FROM seen) s
    GROUP BY s.video_id, s.path, s.stretch
    ORDER BY 1, 2, 3
$$;
COMMENT ON FUNCTION reel.appearances IS 'Every stretch of time in which a topic is seen, with its confidence and mean size.';
