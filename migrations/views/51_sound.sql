CREATE OR REPLACE VIEW reel.shot_sounds AS
SELECT s.shot_id, s.video_id,
       (f.part_1::real[])[1] AS minimum, (f.part_1::real[])[2] AS range,
       (f.part_1::real[])[3] AS mean, (f.part_1::real[])[4] AS deviation,
       f.score_1 AS score, f.score_1 > 0 AS indoor,
       greatest(f.score_1, scene.score) > 0 AS scene_indoor
FROM reel.shots s
LEFT JOIN reel_features.sound f USING (shot_id)
-- The scene rule: one indoor shot that is long enough to have a pause in speech makes its scene indoor.
LEFT JOIN (SELECT mate.video_id, mate.scene_id, max(other.score_1) AS score
           FROM reel.shots mate JOIN reel_features.sound other USING (shot_id)
           WHERE mate.end_s - mate.start_s > 2 GROUP BY 1, 2) scene USING (video_id, scene_id)
WHERE (SELECT reel._check_snapshot('reel_features.sound'));

COMMENT ON VIEW reel.shot_sounds IS 'The sound of each shot, and whether it is indoor: NULL without sound or without a model.';
