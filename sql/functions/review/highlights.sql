CREATE OR REPLACE FUNCTION reel._with_picture(stretch jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT stretch || coalesce(reel._picture(coalesce(s.keyframe_id, (
        SELECT f.keyframe_id FROM reel.keyframes f WHERE f.video_id = s.video_id
        ORDER BY abs(f.time_s - (s.start_s + s.end_s) / 2) LIMIT 1))), '{}')
    FROM jsonb_to_record(stretch) s (video_id bigint, start_s double precision, end_s double precision, keyframe_id bigint)
$$;
COMMENT ON FUNCTION reel._with_picture IS 'A stretch of a video with its keyframe, or else the one nearest to its middle.';

CREATE OR REPLACE FUNCTION reel._score_curve(model text, video_id bigint, phrase text DEFAULT NULL) RETURNS jsonb
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(jsonb_agg(jsonb_build_array(p.time_s, p.h_factor) ORDER BY p.time_s), '[]')
    FROM (SELECT DISTINCT ON (part) round(middle_s::numeric, 2) AS time_s, m.h_factor::real
          FROM reel.moment_scores(model, video_ids => ARRAY[$2], phrase => phrase) m,
               LATERAL (VALUES ((m.start_s + m.end_s) / 2)) t (middle_s),
               floor(1000 * middle_s / (SELECT nullif(f.duration_s, 0) FROM reel.files f WHERE f.video_id = $2)) part
          ORDER BY part, m.h_factor DESC) p
$$;
COMMENT ON FUNCTION reel._score_curve IS 'Pairs of a time and a score: those of the best moment in each thousandth of a video.';

CREATE OR REPLACE FUNCTION reel._ranking_features(model text, phrase text, topic text) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(
        SELECT 'highlights' WHERE NOT EXISTS (SELECT FROM reel.models m WHERE m.name = model AND m.feature_set <> 'default')
        UNION SELECT 'text' WHERE phrase IS NOT NULL
        UNION SELECT unnest(reel._sighting_features(topic)) WHERE topic IS NOT NULL)
$$;
COMMENT ON FUNCTION reel._ranking_features IS 'The features that ranking moments needs. A feature set of one''s own is not among them.';
