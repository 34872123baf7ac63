CREATE OR REPLACE FUNCTION reel._find_edit_matches(raw text, edited text)
RETURNS TABLE (raw_video_id bigint, raw_start_s double precision, raw_end_s double precision, edited_video_id bigint,
               edited_start_s double precision, edited_end_s double precision, score double precision)
LANGUAGE plpython3u STABLE STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.frames import find_matches
return call(find_matches, raw, edited)
$$;
COMMENT ON FUNCTION reel._find_edit_matches IS 'The stretches that the videos of one collection took from those of another.';

CREATE OR REPLACE FUNCTION reel.match_edits(raw text, edited text)
RETURNS TABLE (video_id bigint, path text, duration_s double precision, traced_s double precision,
               traced double precision, stretches bigint, sources bigint)
LANGUAGE sql VOLATILE ROWS 100 SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject('name both the raw and the edited collection') WHERE raw IS NULL OR edited IS NULL;
    SELECT reel._check_collection(name), reel._check_feature('frames', (name, NULL, NULL)) FROM unnest(ARRAY[raw, edited]) name;
    SELECT reel._reject(format('collection %L has %s hours of footage, and matching takes at most 500', raw, ceil(sum(f.duration_s) / 3600)),
                        'Its index must fit in memory. Load the raw footage into several collections, and match each.')
    FROM reel.files f WHERE f.collection = raw AND f.root IS NOT NULL HAVING sum(f.duration_s) > 500 * 3600;
    -- Two runs at once would each keep the other's rows.
    SELECT pg_advisory_xact_lock(hashtextextended(format('pgreel match_edits %L %L', least(raw, edited), greatest(raw, edited)), 0));

    -- In both directions, or a run with the names swapped would leave the films labeled as raw footage for good.
    DELETE FROM reel.edit_matches m USING reel.files r, reel.files e
    WHERE r.video_id = m.raw_video_id AND e.video_id = m.edited_video_id
      AND (r.collection, e.collection) IN ((raw, edited), (edited, raw));

    -- A file that is in both collections would hide its real sources, so it matches itself only if it has none.
    WITH found AS MATERIALIZED (SELECT * FROM reel._find_edit_matches(raw, edited))
    INSERT INTO reel.edit_matches (raw_video_id, raw_start_s, raw_end_s, edited_video_id, edited_start_s, edited_end_s, score)
    SELECT * FROM found
    UNION ALL
    SELECT r.video_id, 0, r.duration_s, e.video_id, 0, e.duration_s, 1
    FROM reel.files r JOIN reel.files e USING (fingerprint)
    WHERE r.collection = raw AND e.collection = edited AND raw <> edited AND r.duration_s > 0 AND e.duration_s > 0
      AND e.video_id NOT IN (SELECT edited_video_id FROM found);

    SELECT v.video_id, v.path, v.duration_s, m.traced_s, least(1, m.traced_s / v.duration_s), m.stretches, m.sources
    FROM reel.videos v,
         LATERAL (SELECT coalesce(sum(m.edited_end_s - m.edited_start_s), 0) AS traced_s, count(*) AS stretches,
                         count(DISTINCT m.raw_video_id) AS sources
                  FROM reel.edit_matches m JOIN reel.files r ON r.video_id = m.raw_video_id
                  WHERE m.edited_video_id = v.video_id AND r.collection = raw) m
    WHERE v.collection = edited AND v.status <> 'failed' AND v.duration_s > 0
    ORDER BY v.path
$$;
COMMENT ON FUNCTION reel.match_edits IS
    'Replace the rows of reel.edit_matches between two collections, and say how much of each edit was traced.';
