CREATE OR REPLACE FUNCTION reel._best_shots(matches reel._match[], k integer) RETURNS SETOF reel._match
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM (SELECT DISTINCT ON (shot_id) * FROM unnest(matches) ORDER BY shot_id, score DESC, keyframe_id) m
    ORDER BY score DESC, shot_id LIMIT k
$$;
COMMENT ON FUNCTION reel._best_shots IS 'The best match of each of the k best shots.';

CREATE OR REPLACE FUNCTION reel._hits(matches reel._match[], k integer) RETURNS SETOF reel.hit
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT row_number() OVER (ORDER BY m.score DESC, m.shot_id)::integer, m.score, s.shot_id, s.video_id,
           v.collection, v.path, s.start_s, s.end_s, f.keyframe_id, coalesce(m.time_s, f.time_s, s.start_s), m.box
    FROM (SELECT * FROM unnest(matches) ORDER BY score DESC, shot_id LIMIT k) m
    JOIN reel.shots s USING (shot_id)
    JOIN reel.videos v USING (video_id)
    LEFT JOIN reel.keyframes f ON f.keyframe_id = m.keyframe_id
    ORDER BY 1
$$;
COMMENT ON FUNCTION reel._hits IS 'Rank matches and add what a hit says about its shot and video.';

CREATE OR REPLACE FUNCTION reel._pictured_examples(examples reel._example[], method text)
RETURNS TABLE (image bytea, area integer[], box integer[], mask bytea, negative boolean, keyframe_id bigint)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 4 SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject(format('method %L needs an image or a keyframe as a positive example', method))
    WHERE NOT EXISTS (SELECT FROM unnest(examples) e WHERE e.phrase IS NULL AND NOT e.negative);
    SELECT coalesce(e.image, reel.keyframe_image(e.keyframe_id)), f.area, e.box, e.mask, e.negative, e.keyframe_id
    FROM unnest(examples) e LEFT JOIN reel.keyframes f USING (keyframe_id)
    WHERE e.phrase IS NULL
$$;
COMMENT ON FUNCTION reel._pictured_examples IS 'The examples that are not phrases, a keyframe with its JPEG and the area that it shows.';

CREATE OR REPLACE FUNCTION reel._search(examples reel._example[], method text, scope reel._scope, k integer)
RETURNS SETOF reel.hit
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    chosen CONSTANT reel.search_method := reel._method(method);
    usable CONSTANT reel._example[] := reel._examples_of(examples, chosen.input);
    matches reel._match[];
BEGIN
    PERFORM reel._check_k(k), reel._check_collection(scope.collection);
    IF usable IS NULL THEN
        PERFORM reel._reject(format('method %L needs a %s as a positive example', method, chosen.input),
                             'SELECT * FROM reel.search_methods() shows what each method takes.');
    END IF;
    PERFORM reel._check_feature(chosen.feature, scope) WHERE chosen.feature IS NOT NULL;
    EXECUTE format('SELECT ARRAY(SELECT m FROM reel.%I($1, $2, $3) m)', '_match_' || method)
    INTO matches USING usable, scope, k;
    RETURN QUERY SELECT * FROM reel._hits(matches, k);
END
$$;
COMMENT ON FUNCTION reel._search IS 'Run a query of any examples with the named method.';

CREATE OR REPLACE FUNCTION reel.search_image(
    image bytea,
    box double precision[] DEFAULT NULL,
    method text DEFAULT 'object',
    collection text DEFAULT NULL,
    k integer DEFAULT 20,
    video_ids bigint[] DEFAULT NULL,
    shot_ids bigint[] DEFAULT NULL
) RETURNS SETOF reel.hit
LANGUAGE sql STABLE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject('the image is NULL') WHERE image IS NULL;
    SELECT * FROM reel._search(
        ARRAY[(image, NULL, NULL, reel._whole_box(box), NULL, false)::reel._example], method, (collection, video_ids, shot_ids), k)
$$;
COMMENT ON FUNCTION reel.search_image IS 'The k shots that best match an image file, or a box (x, y, width, height) in it.';

CREATE OR REPLACE FUNCTION reel._check_keyframe(keyframe_id bigint) RETURNS void
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject(format('there is no keyframe %s', coalesce($1::text, 'NULL')))
    WHERE NOT EXISTS (SELECT FROM reel.keyframes f WHERE f.keyframe_id = $1)
$$;
COMMENT ON FUNCTION reel._check_keyframe IS 'Refuse an unknown keyframe.';

CREATE OR REPLACE FUNCTION reel.search_keyframe(
    keyframe_id bigint,
    box double precision[] DEFAULT NULL,
    method text DEFAULT 'object',
    collection text DEFAULT NULL,
    k integer DEFAULT 20,
    video_ids bigint[] DEFAULT NULL,
    shot_ids bigint[] DEFAULT NULL
) RETURNS SETOF reel.hit
LANGUAGE sql STABLE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_keyframe(keyframe_id);
    SELECT * FROM reel._search(
        ARRAY[(NULL, keyframe_id, NULL, reel._whole_box(box), NULL, false)::reel._example], method, (collection, video_ids, shot_ids), k)
$$;
COMMENT ON FUNCTION reel.search_keyframe IS 'The k shots that best match a stored keyframe, or a box (x, y, width, height) in its frame.';

CREATE OR REPLACE FUNCTION reel.keyframe_image(keyframe_id bigint) RETURNS bytea
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_keyframe($1);
    SELECT p.jpeg FROM reel.keyframe_pictures p WHERE p.keyframe_id = $1
$$;
COMMENT ON FUNCTION reel.keyframe_image IS 'A small JPEG of a keyframe. It shows the box reel.keyframes.area of the frame.';
