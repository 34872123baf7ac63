CREATE OR REPLACE FUNCTION reel._doubtful_stretches(topic text, collection text, video_ids bigint[])
RETURNS TABLE (video_id bigint, path text, start_s double precision, end_s double precision, confidence double precision,
               keyframe_id bigint, box integer[])
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    WITH doubtful AS (
        SELECT DISTINCT ON (s.video_id, s.start_s) s.*, s.confidence >= 0.5 AS counts
        FROM reel.sightings(topic, 0.2, collection, video_ids) s WHERE NOT s.judged AND s.confidence < 0.8
        ORDER BY s.video_id, s.start_s, s.path
    ), marked AS (
        SELECT d.*, d.start_s > lag(d.end_s) OVER earlier + 1e-6 AS begins
        FROM doubtful d WINDOW earlier AS (PARTITION BY d.shot_id, d.counts ORDER BY d.start_s)
    ), numbered AS (
        SELECT m.*, count(*) FILTER (WHERE m.begins) OVER (PARTITION BY m.shot_id, m.counts ORDER BY m.start_s) AS stretch FROM marked m
    )
    SELECT DISTINCT ON (n.shot_id, n.counts, n.stretch)
           n.video_id, n.path, min(n.start_s) OVER whole, max(n.end_s) OVER whole, avg(n.confidence) OVER whole, n.keyframe_id, n.box
    FROM numbered n WINDOW whole AS (PARTITION BY n.shot_id, n.counts, n.stretch)
    ORDER BY n.shot_id, n.counts, n.stretch, n.confidence DESC
$$;
COMMENT ON FUNCTION reel._doubtful_stretches IS
    'Unjudged sightings with a confidence from 0.2 to 0.8. Neighbors in a shot are joined if both count as screen time, or neither.';

CREATE OR REPLACE FUNCTION reel._screen_time(topic text, collection text, video_ids bigint[]) RETURNS jsonb
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    WITH seen AS MATERIALIZED (
        SELECT * FROM reel.appearances(topic, collection => collection, video_ids => video_ids)
    ), doubtful AS MATERIALIZED (
        SELECT * FROM reel._doubtful_stretches(topic, collection, video_ids)
    ), judged AS (
        SELECT r.*, v.path FROM reel.judged_ranges r JOIN reel.videos v USING (video_id)
        WHERE r.topic = $1 AND ($2 IS NULL OR v.collection = $2)
    )
    SELECT jsonb_build_object(
        'stretches', ARRAY(SELECT reel._with_picture(to_jsonb(s)) FROM seen s ORDER BY s.path, s.start_s),
        'doubtful', ARRAY(SELECT reel._with_picture(to_jsonb(d)) FROM doubtful d ORDER BY abs(d.confidence - 0.5), d.path, d.start_s),
        'judged', ARRAY(SELECT reel._with_picture(to_jsonb(j)) FROM judged j ORDER BY j.range_id DESC),
        'durations', (SELECT jsonb_object_agg(f.video_id, f.duration_s) FROM reel.files f
                      WHERE f.video_id IN (SELECT video_id FROM seen UNION SELECT video_id FROM doubtful UNION SELECT video_id FROM judged)))
$$;
COMMENT ON FUNCTION reel._screen_time IS 'A topic''s stretches, the doubtful ones with the most doubtful first, and its judged ranges.';

CREATE OR REPLACE FUNCTION reel._sighting_features(topic text) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    -- Phrases count only in a topic without pictures.
    SELECT ARRAY(SELECT feature FROM unnest(reel._search_features('object', topic)) WITH ORDINALITY f (feature, place)
                 WHERE place = 1 OR feature = 'screen_text')
$$;
COMMENT ON FUNCTION reel._sighting_features IS 'The features that a topic''s screen time is measured with.';
