CREATE OR REPLACE VIEW reel.moment_labels AS
SELECT m.moment_id, m.video_id, m.start_s, m.end_s, k.kept,
       CASE WHEN g.moment_id IS NOT NULL THEN g.highlight
            WHEN k.kept >= 0.7 OR k.held >= 0.7 THEN true
            WHEN k.kept <= 0.3 AND k.held_of_short <= 0.1 THEN false END AS highlight,
       CASE WHEN g.moment_id IS NOT NULL THEN g.highlight
            WHEN k.kept >= 0.7 THEN true
            WHEN k.kept <= 0.3 THEN false END AS paper_highlight
FROM reel.moments m
LEFT JOIN reel.given_labels g USING (moment_id)
LEFT JOIN (SELECT video_id, range_agg(numrange(start_s::numeric, end_s::numeric)) AS ranges
           FROM reel._kept GROUP BY video_id) v USING (video_id)
LEFT JOIN LATERAL (
    -- `held` is the largest share of any one kept clip that lies in the moment. Shares are rounded, so that 70 frames
    -- of 100 are 70% wherever they lie.
    SELECT round(coalesce(sum(shared_s), 0) / (m.end_s - m.start_s)::numeric, 6)::float8 AS kept,
           round(coalesce(max(shared_s / clip_s), 0), 6) AS held,
           coalesce(max(shared_s / clip_s) FILTER (WHERE clip_s < m.end_s - m.start_s), 0) AS held_of_short
    FROM (SELECT upper(clip) - lower(clip) AS clip_s,
                 least(upper(clip), m.end_s::numeric) - greatest(lower(clip), m.start_s::numeric) AS shared_s
          FROM unnest(v.ranges) clip WHERE clip && numrange(m.start_s::numeric, m.end_s::numeric)) clips
    HAVING v.video_id IS NOT NULL
) k ON true
WHERE g.moment_id IS NOT NULL OR v.video_id IS NOT NULL;

COMMENT ON VIEW reel.moment_labels IS
    'What training learns from. A highlight holds a kept clip or was mostly kept; NULL is undecided. paper_highlight goes by the kept share alone.';

CREATE OR REPLACE VIEW reel.models AS
SELECT t.name, t.settings ->> 'method' AS method, s.name AS feature_set, t.collection,
       (t.figures ->> 'videos')::integer AS videos,
       (t.figures ->> 'validation')::float8 AS validation,
       (t.figures ->> 'baseline')::float8 AS baseline,
       t.trained_at, t.settings, t.figures,
       reel._feature_table(t.feature_set_id) AS score_table, 'score_' || t.slot AS score_column
FROM reel.trained_models t
LEFT JOIN reel.feature_sets s USING (feature_set_id)
UNION ALL
SELECT 'motion', 'built-in', NULL, NULL, NULL, NULL, NULL, NULL, '{}', '{}', 'reel.moment_motion', 'motion'
UNION ALL
SELECT 'standout', 'built-in', NULL, NULL, NULL, NULL, NULL, NULL, '{}', '{}', 'reel.moment_cues', 'standout';

COMMENT ON VIEW reel.models IS 'Every model, with its settings, its cross-validated figure and the column that holds its scores.';

CREATE OR REPLACE VIEW reel.model_scores AS
SELECT m.name AS model, f.collection, f.video_id, s.moment_id, s.start_s, s.end_s, s.h_factor
FROM reel.models m, reel.files f, reel._video_scores(m.name, f.video_id) s
WHERE m.name <> 'indoor';

COMMENT ON VIEW reel.model_scores IS 'The score of each moment by each model, by the model''s name. Build your own views on this one.';
