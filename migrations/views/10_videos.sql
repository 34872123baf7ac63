-- A session may set pgreel.roots to a JSON object of root names and folders, where its machine mounts them elsewhere.
-- A root inside one of those is found inside it there too.
CREATE OR REPLACE VIEW reel._mounted_roots AS
SELECT r.name,
       CASE WHEN current_setting('pgreel.roots', true) <> '' THEN coalesce((
           SELECT reel._moved(r.directory, above.directory, mount.value)
           FROM jsonb_each_text(current_setting('pgreel.roots', true)::jsonb) mount
           JOIN reel.roots above ON above.name = mount.key
           WHERE reel._moved(r.directory, above.directory, mount.value) IS NOT NULL
           ORDER BY length(above.directory) DESC, above.name = r.name DESC LIMIT 1), r.directory)
       ELSE r.directory END AS directory
FROM reel.roots r;

COMMENT ON VIEW reel._mounted_roots IS 'The roots as this session''s machine mounts them.';

CREATE OR REPLACE VIEW reel.videos AS
SELECT f.video_id, f.collection, concat_ws('/', rtrim(r.directory, '/'), f.relative_path) AS path,
       f.width, f.height, f.duration_s, f.frame_count,
       f.frame_rate_numerator::float8 / f.frame_rate_denominator AS frame_rate,
       f.start_timecode, f.recorded_at, f.loaded_at, f.status, f.error, f.has_sound, f.features,
       f.frame_rate_numerator, f.frame_rate_denominator, f.root, f.relative_path, f.size_bytes, f.fingerprint,
       f.latitude, f.longitude, f.camera, f.codec, f.metadata, f.missing_since
FROM reel.files f
LEFT JOIN reel._mounted_roots r ON r.name = f.root;

COMMENT ON VIEW reel.videos IS 'Every file that a load has met, with the reason if it failed. A still is a video of one frame.';

CREATE OR REPLACE VIEW reel.copies AS
SELECT c.video_id, rtrim(r.directory, '/') || '/' || c.relative_path AS path, c.root, c.relative_path, c.modified_ns
FROM reel.file_copies c
JOIN reel._mounted_roots r ON r.name = c.root;

COMMENT ON VIEW reel.copies IS 'Further files with the same content as a video, which is stored once.';

CREATE OR REPLACE VIEW reel.collection_contents AS
SELECT c.name AS collection,
       count(f.video_id) FILTER (WHERE f.status <> 'failed') AS videos,
       count(f.video_id) FILTER (WHERE f.status = 'failed') AS failed,
       coalesce(sum(f.duration_s), 0) AS duration_s,
       (SELECT count(*) FROM reel.shots JOIN reel.files USING (video_id) WHERE collection = c.name) AS shots,
       (SELECT count(*) FROM reel.keyframes JOIN reel.files USING (video_id) WHERE collection = c.name) AS keyframes,
       ARRAY(SELECT DISTINCT unnest(features) FROM reel.files WHERE collection = c.name ORDER BY 1) AS features,
       c.loaded_at
FROM reel.collections c
LEFT JOIN reel.files f ON f.collection = c.name
GROUP BY c.name, c.loaded_at;

COMMENT ON VIEW reel.collection_contents IS 'What each collection holds.';
