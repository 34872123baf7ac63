-- A session may set pgreel.roots to a JSON object of root names and folders, where its machine mounts them elsewhere.
CREATE OR REPLACE VIEW reel.videos AS
SELECT f.video_id, f.collection,
       rtrim(coalesce(nullif(current_setting('pgreel.roots', true), '')::jsonb ->> r.name, r.directory), '/')
           || '/' || f.relative_path AS path,
       f.width, f.height, f.duration_s, f.frame_count,
       f.frame_rate_numerator::float8 / f.frame_rate_denominator AS frame_rate,
       f.start_timecode, f.recorded_at, f.loaded_at, f.status, f.error, f.has_sound, f.features,
       f.frame_rate_numerator, f.frame_rate_denominator, f.root, f.relative_path, f.size_bytes, f.fingerprint
FROM reel.files f
LEFT JOIN reel.roots r ON r.name = f.root;

COMMENT ON VIEW reel.videos IS 'Every file that a load has met, with the reason if it failed. A still is a video of one frame.';
