CREATE OR REPLACE VIEW reel._run_ranks AS
SELECT r.run, r.topic, r.rank, r.score, r.shot_id, s.name AS shot_name
FROM reel.run_results r LEFT JOIN reel._shot_names s USING (shot_id)
UNION ALL
SELECT run, topic, rank, score, NULL, shot_name FROM reel.removed_results;

COMMENT ON VIEW reel._run_ranks IS 'All results of runs. One whose shot has been removed has no shot_id.';
