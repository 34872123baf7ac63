CREATE OR REPLACE VIEW reel._kept AS
SELECT joined.video_id, lower(stretch)::float8 AS start_s, upper(stretch)::float8 AS end_s
FROM (SELECT kept.video_id, range_agg(numrange(kept.start_s::numeric, kept.end_s::numeric)) AS stretches
      FROM (SELECT video_id, start_s, end_s FROM reel.kept_ranges
            UNION ALL
            SELECT raw_video_id, raw_start_s, raw_end_s FROM reel.edit_matches) kept
      GROUP BY kept.video_id) joined,
     unnest(joined.stretches) AS stretch;

COMMENT ON VIEW reel._kept IS 'The stretches of raw videos that were kept, matched or given. Those of one video never overlap.';
