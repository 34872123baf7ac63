-- Training sets the expression of score_1, so this table lives with the feature sets, outside the migrations.
CREATE TABLE IF NOT EXISTS reel_features.sound (
    shot_id bigint PRIMARY KEY REFERENCES reel.shots ON DELETE CASCADE,
    part_1 vector(4) NOT NULL,
    if_missing_dump_again_0 boolean,  -- See reel._set_scores.
    score_1 double precision GENERATED ALWAYS AS (NULL::double precision) STORED
);
CREATE INDEX IF NOT EXISTS sound_score_1_idx ON reel_features.sound (score_1);

COMMENT ON TABLE reel_features.sound IS 'The log-energy figures of each shot with sound, and the score of the model `indoor`.';

CREATE OR REPLACE VIEW reel.shot_sounds AS
SELECT s.shot_id, s.video_id,
       (f.part_1::real[])[1] AS minimum, (f.part_1::real[])[2] AS range,
       (f.part_1::real[])[3] AS mean, (f.part_1::real[])[4] AS deviation,
       f.score_1 AS score, f.score_1 > 0 AS indoor,
       greatest(f.score_1, scene.score) > 0 AS scene_indoor
FROM reel.shots s
LEFT JOIN reel_features.sound f USING (shot_id)
-- The scene rule: one indoor shot that is long enough to have a pause in speech makes its scene indoor.
LEFT JOIN (SELECT mate.scene_id, max(other.score_1) AS score
           FROM reel.shots mate JOIN reel_features.sound other USING (shot_id)
           WHERE mate.end_s - mate.start_s > 2 GROUP BY 1) scene USING (scene_id)
WHERE (SELECT reel._check_snapshot('reel_features.sound'));

COMMENT ON VIEW reel.shot_sounds IS 'The sound of each shot, and whether it is indoor: NULL without sound or without a model.';
