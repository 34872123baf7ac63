CREATE OR REPLACE FUNCTION reel._trace_examples(examples reel._example[], scope reel._scope, k integer)
RETURNS TABLE (number integer, shot_id bigint, time_s double precision, score double precision)
LANGUAGE plpython3u STABLE STRICT SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan SET jit = off AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.frames import trace_examples
return call(trace_examples, examples, scope, k)
$$;
COMMENT ON FUNCTION reel._trace_examples IS 'The k best source shots of each example, from one scan of the frame signatures.';

CREATE OR REPLACE FUNCTION reel._method_frame() RETURNS reel.search_method
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'frame', 'frames', 'picture', false, 'Same frame'
$$;
COMMENT ON FUNCTION reel._method_frame IS 'Registers the search method "frame".';

CREATE OR REPLACE FUNCTION reel._match_frame(examples reel._example[], scope reel._scope, k integer)
RETURNS SETOF reel._match
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT best.shot_id, best.score,
           (SELECT f.keyframe_id FROM reel.keyframes f WHERE f.shot_id = best.shot_id
            ORDER BY abs(f.time_s - best.time_s) LIMIT 1),
           best.time_s, NULL::integer[]
    FROM (SELECT DISTINCT ON (t.shot_id) t.*
          FROM reel._trace_examples(
                   ARRAY(SELECT e FROM unnest(examples) e WHERE NOT e.negative), scope, k) t
          ORDER BY t.shot_id, t.score DESC) best
    ORDER BY best.score DESC, best.shot_id LIMIT k
$$;
COMMENT ON FUNCTION reel._match_frame IS 'The search method frame: the shots that any of the examples was taken from.';

CREATE OR REPLACE FUNCTION reel._still_examples(images bytea[]) RETURNS reel._example[]
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject('the array of images is NULL') WHERE images IS NULL;
    SELECT ARRAY(SELECT (image, NULL, NULL, NULL, NULL, false)::reel._example FROM unnest(images) image)
$$;
COMMENT ON FUNCTION reel._still_examples IS 'Image files as the examples of a query.';

CREATE OR REPLACE FUNCTION reel.search_frames(
    images bytea[],
    collection text DEFAULT NULL,
    k integer DEFAULT 20,
    video_ids bigint[] DEFAULT NULL,
    shot_ids bigint[] DEFAULT NULL
) RETURNS SETOF reel.hit
LANGUAGE sql STABLE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM reel._search(reel._still_examples(images), 'frame', (collection, video_ids, shot_ids), k)
$$;
COMMENT ON FUNCTION reel.search_frames IS 'The shots that a clip was taken from, given some of its frames as image files.';

CREATE OR REPLACE FUNCTION reel.trace_frames(
    images bytea[],
    collection text DEFAULT NULL,
    video_ids bigint[] DEFAULT NULL,
    shot_ids bigint[] DEFAULT NULL
) RETURNS TABLE (number integer, shot_id bigint, video_id bigint, path text, time_s double precision, score double precision)
LANGUAGE sql STABLE ROWS 100 SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_collection(collection), reel._check_feature('frames', (collection, video_ids, shot_ids));
    SELECT t.number, s.shot_id, s.video_id, v.path, t.time_s, t.score
    FROM reel._trace_examples(reel._still_examples(images), (collection, video_ids, shot_ids), 1) t
    JOIN reel.shots s USING (shot_id)
    JOIN reel.videos v USING (video_id)
    ORDER BY t.number
$$;
COMMENT ON FUNCTION reel.trace_frames IS
    'The source of each image file, in one scan. number is its place in the array; an image without a source has no row.';
