-- What the review page shows, as JSON. Lists are read a page at a time from an index, starting after the last row seen.

CREATE OR REPLACE FUNCTION reel._picture(keyframe_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT jsonb_build_object('keyframe_id', f.keyframe_id, 'shot_id', f.shot_id, 'time_s', f.time_s, 'area', f.area)
            FROM reel.keyframes f WHERE f.keyframe_id = $1);
END
$$;
COMMENT ON FUNCTION reel._picture IS 'What the review page needs to draw a keyframe.';

CREATE OR REPLACE FUNCTION reel._cards(hits reel.hit[]) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(jsonb_agg(
        coalesce(reel._picture(h.keyframe_id), '{}') || to_jsonb(h)
        || (SELECT jsonb_build_object('number', s.number, 'scene', (SELECT c.number FROM reel.scenes c WHERE c.scene_id = s.scene_id))
            FROM reel.shots s WHERE s.shot_id = h.shot_id)
        ORDER BY h.rank), '[]')
    FROM unnest(hits) h
$$;
COMMENT ON FUNCTION reel._cards IS 'Hits with what the review page needs to draw them.';

CREATE OR REPLACE FUNCTION reel._shot_cards(shot_ids bigint[]) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._cards(ARRAY(SELECT h FROM reel.as_hits(shot_ids) h))
$$;
COMMENT ON FUNCTION reel._shot_cards IS 'Whole shots as the review page draws them.';

CREATE OR REPLACE FUNCTION reel._video_card(video_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    card CONSTANT jsonb := (SELECT to_jsonb(v) - 'fingerprint' FROM reel.videos v WHERE v.video_id = $1);
    shots CONSTANT integer := (SELECT s.number FROM reel.shots s WHERE s.video_id = $1 ORDER BY s.number DESC LIMIT 1);
    scenes CONSTANT integer := (SELECT c.number FROM reel.scenes c WHERE c.video_id = $1 ORDER BY c.number DESC LIMIT 1);
    cover bigint;
BEGIN
    IF card IS NULL THEN
        PERFORM reel._reject(format('there is no video %s', $1));
    END IF;
    -- Of the shots in the middle, the one with the most detail: titles and darkness compress well.
    SELECT f.keyframe_id INTO cover
    FROM generate_series(greatest(shots / 2 - 2, 1), least(shots / 2 + 4, shots)) number,
         LATERAL (SELECT s.shot_id FROM reel.shots s WHERE s.video_id = $1 AND s.number = number.number LIMIT 1) s,
         LATERAL (SELECT f.keyframe_id FROM reel.keyframes f WHERE f.shot_id = s.shot_id LIMIT 1) f
    ORDER BY (SELECT octet_length(p.jpeg) FROM reel.keyframe_pictures p WHERE p.keyframe_id = f.keyframe_id) DESC LIMIT 1;
    RETURN card || jsonb_build_object('shots', coalesce(shots, 0), 'scenes', coalesce(scenes, 0), 'cover', reel._picture(cover));
END
$$;
COMMENT ON FUNCTION reel._video_card IS 'A video with its numbers of shots and scenes, and a keyframe from its middle.';

CREATE OR REPLACE FUNCTION reel._browse_videos(collection text, problems boolean, containing text, after bigint, k integer)
RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    last_path CONSTANT text := (SELECT f.relative_path FROM reel.files f WHERE f.video_id = after);
    words CONSTANT text[] := array_remove(regexp_split_to_array(lower(normalize(containing)), '[\s\u00a0_]+'), '');
BEGIN
    PERFORM reel._check_collection(collection);
    RETURN to_jsonb(ARRAY(
        SELECT reel._video_card(f.video_id) FROM reel.files f
        WHERE ($1 IS NULL OR f.collection = $1) AND CASE WHEN problems THEN f.status <> 'loaded' ELSE f.status <> 'failed' END
          AND (words = '{}' OR NOT EXISTS (SELECT FROM unnest(words) word WHERE strpos(lower(normalize(f.relative_path)), word) = 0))
          AND (after = 0 OR (f.relative_path, f.video_id) > (last_path, after))
        ORDER BY f.relative_path, f.video_id LIMIT k));
END
$$;
COMMENT ON FUNCTION reel._browse_videos IS 'A page of the videos, or the failed and partial files, whose paths contain all of some words.';

CREATE OR REPLACE FUNCTION reel._browse_collections(after text, k integer) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(jsonb_agg(jsonb_build_object('name', c.name, 'videos', reel._browse_videos(c.name, false, '', 0, 3))
                              ORDER BY c.name), '[]')
    FROM (SELECT c.name FROM reel.collections c WHERE c.name > after ORDER BY c.name LIMIT k) c
$$;
COMMENT ON FUNCTION reel._browse_collections IS 'The k collections that follow a name, each with its first videos.';

CREATE OR REPLACE FUNCTION reel._browse_shots(video_id bigint, after integer, k integer) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._shot_cards(ARRAY(
        SELECT s.shot_id FROM reel.shots s
        WHERE s.video_id = $1 AND s.number > after AND s.number <= after::bigint + k ORDER BY s.number))
$$;
COMMENT ON FUNCTION reel._browse_shots IS 'The k shots of a video that follow a shot number.';

CREATE OR REPLACE FUNCTION reel._browse_scenes(video_id bigint, after integer, k integer) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(jsonb_agg(
        reel._shot_cards(ARRAY[s.longest]) -> 0
        || jsonb_build_object('start_s', c.start_s, 'end_s', c.end_s, 'shots', s.shots, 'first_shot', s.first_shot)
        ORDER BY c.number), '[]')
    FROM reel.scenes c,
         LATERAL (SELECT count(*) AS shots, min(s.number) AS first_shot,
                         (array_agg(s.shot_id ORDER BY s.end_s - s.start_s DESC))[1] AS longest
                  FROM reel.shots s WHERE s.scene_id = c.scene_id HAVING count(*) > 0) s
    WHERE c.video_id = $1 AND c.number > after AND c.number <= after::bigint + k
$$;
COMMENT ON FUNCTION reel._browse_scenes IS 'The k scenes of a video that follow a scene number, each shown by its longest shot.';

CREATE OR REPLACE FUNCTION reel._shot_details(shot_id bigint) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_shots(ARRAY[shot_id]);
    SELECT reel._shot_cards(ARRAY[$1]) -> 0 || jsonb_build_object(
        'video', reel._video_card(s.video_id),
        'keyframes', ARRAY(SELECT reel._picture(f.keyframe_id) FROM reel.keyframes f WHERE f.shot_id = $1 ORDER BY f.frame))
    FROM reel.shots s WHERE s.shot_id = $1
$$;
COMMENT ON FUNCTION reel._shot_details IS 'A shot with its video and all its keyframes.';

CREATE OR REPLACE FUNCTION reel._shot_near(video_id bigint, time_s double precision) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT s.shot_id FROM reel.shots s WHERE s.video_id = $1 AND (s.start_s <= time_s OR s.number = 1) ORDER BY s.number DESC LIMIT 1
$$;
COMMENT ON FUNCTION reel._shot_near IS 'The last shot of a video that has begun at a time.';

CREATE OR REPLACE FUNCTION reel._overview() RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT jsonb_build_object(
        'collections', ARRAY(
            SELECT jsonb_build_object('name', c.name, 'features', (
                SELECT f.features FROM reel.files f WHERE f.collection = c.name AND f.status <> 'failed' AND f.root IS NOT NULL
                ORDER BY f.relative_path LIMIT 1))
            FROM reel.collections c ORDER BY c.name),
        'methods', ARRAY(SELECT to_jsonb(m) FROM reel.search_methods() m),
        'models', ARRAY(SELECT m.name FROM reel.models m WHERE m.name <> 'indoor' ORDER BY m.trained_at DESC NULLS LAST, m.name <> 'standout'),
        'indoor', EXISTS (SELECT FROM reel.models m WHERE m.name = 'indoor') OR EXISTS (SELECT FROM reel.files f WHERE 'text' = ANY (f.features)),
        'topics', ARRAY(SELECT t.name FROM reel.topics t ORDER BY 1))
$$;
COMMENT ON FUNCTION reel._overview IS 'The names that the review page offers, and the features of each collection''s first video.';

CREATE OR REPLACE FUNCTION reel._warm_up() RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sample record;
BEGIN
    FOR sample IN
        SELECT m.name AS method, m.input, f.keyframe_id, f.shot_id
        FROM reel.search_methods() m,
             LATERAL (SELECT f.* FROM reel.files v, LATERAL (SELECT * FROM reel.keyframes f WHERE f.video_id = v.video_id LIMIT 1) f
                      WHERE m.feature = ANY (v.features) LIMIT 1) f
        WHERE m.input IN ('picture', 'phrase')
    LOOP
        PERFORM reel._search(
            ARRAY[CASE sample.input WHEN 'picture' THEN (reel.keyframe_image(sample.keyframe_id), NULL, NULL, NULL, NULL, false)::reel._example
                                    ELSE (NULL, NULL, 'a picture', NULL, NULL, false)::reel._example END],
            sample.method, (NULL, NULL, ARRAY[sample.shot_id]), 1);
    END LOOP;
END
$$;
COMMENT ON FUNCTION reel._warm_up IS 'Search one shot with each loaded feature, so that this connection has its libraries and networks ready.';
