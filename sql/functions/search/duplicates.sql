CREATE OR REPLACE FUNCTION reel._find_shared(scope reel._scope, min_seconds double precision)
RETURNS TABLE (group_id bigint, video_id bigint, path text, start_s double precision, end_s double precision,
               source_video_id bigint, source_path text, source_start_s double precision, source_end_s double precision,
               speed double precision, difference text)
LANGUAGE plpython3u STABLE STRICT SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan SET jit = off AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.duplicates import find_shared
return call(find_shared, scope, min_seconds)
$$;
COMMENT ON FUNCTION reel._find_shared IS 'The rows of reel.shared_footage, in any order.';

CREATE OR REPLACE FUNCTION reel.shared_footage(
    collection text DEFAULT NULL, min_seconds double precision DEFAULT 1, video_ids bigint[] DEFAULT NULL
) RETURNS TABLE (group_id bigint, video_id bigint, path text, start_s double precision, end_s double precision,
                 source_video_id bigint, source_path text, source_start_s double precision, source_end_s double precision,
                 speed double precision, difference text)
LANGUAGE sql STABLE ROWS 100 SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject(format('min_seconds is a number of seconds, 0 or more; got %s', coalesce(min_seconds::text, 'NULL')))
    WHERE (min_seconds >= 0 AND min_seconds < 'infinity') IS NOT TRUE;
    SELECT reel._check_collection(collection), reel._check_feature('frames', (collection, video_ids, NULL));
    SELECT reel._reject(format('there is no video %s', coalesce(id::text, 'NULL')))
    FROM unnest(video_ids) id WHERE NOT EXISTS (SELECT FROM reel.files f WHERE f.video_id = id);
    SELECT reel._reject(format('these videos last %s hours, and at most 500 can be compared', ceil(sum(f.duration_s) / 3600)),
                        'Their index must fit in memory. Name a collection, or give video_ids.')
    FROM reel.files f
    WHERE 'frames' = ANY (f.features) AND ($1 IS NULL OR f.collection = $1) AND ($3 IS NULL OR f.video_id = ANY ($3))
    HAVING sum(f.duration_s) > 500 * 3600;
    SELECT * FROM reel._find_shared((collection, video_ids, NULL), min_seconds) s ORDER BY s.group_id, s.video_id, s.path, s.start_s
$$;
COMMENT ON FUNCTION reel.shared_footage IS 'Each stretch that another video also has in a better copy, with the place in the best one.';

CREATE OR REPLACE FUNCTION reel.duplicates(
    collection text DEFAULT NULL, min_seconds double precision DEFAULT 1, video_ids bigint[] DEFAULT NULL
) RETURNS TABLE (group_id bigint, video_id bigint, path text, collection text, is_best boolean, difference text,
                 duration_s double precision, shared_s double precision, stretches nummultirange)
LANGUAGE sql STABLE ROWS 100 SET search_path = pg_catalog, pg_temp AS $$
    WITH files AS (
        SELECT s.group_id, side.video_id, side.path,
               range_agg(numrange(round(side.start_s::numeric, 3), round(side.end_s::numeric, 3))) AS stretches,
               sum(side.end_s - side.start_s) FILTER (WHERE side.difference IS NOT NULL) AS bettered_s,
               (array_agg(side.difference ORDER BY side.end_s - side.start_s DESC) FILTER (WHERE side.difference IS NOT NULL))[1] AS difference
        FROM reel.shared_footage($1, $2, $3) s,
             LATERAL (VALUES (s.video_id, s.path, s.start_s, s.end_s, s.difference),
                             (s.source_video_id, s.source_path, s.source_start_s, s.source_end_s, NULL)
                     ) side (video_id, path, start_s, end_s, difference)
        GROUP BY 1, 2, 3
    )
    -- The best file of a group is the best copy of the most seconds, whether others share them or not.
    SELECT d.group_id, d.video_id, d.path, f.collection,
           row_number() OVER (PARTITION BY d.group_id
                              ORDER BY f.duration_s - coalesce(d.bettered_s, 0) DESC, d.bettered_s NULLS FIRST, d.video_id, d.path) = 1,
           d.difference, f.duration_s,
           least(f.duration_s, (SELECT coalesce(sum(upper(r) - lower(r)), 0) FROM unnest(d.stretches) r)), d.stretches
    FROM files d JOIN reel.files f USING (video_id)
    ORDER BY 1, 5 DESC, 2, 3
$$;
COMMENT ON FUNCTION reel.duplicates IS 'Groups of videos that share footage, with the shared stretches and the best copy. Nothing is stored.';
