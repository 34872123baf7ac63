CREATE OR REPLACE FUNCTION reel.advanced_dominant_color(image bytea) RETURNS smallint[]
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE COST 100000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.scenes.advanced_color import color_of_image
return call(color_of_image, image)
$$;
COMMENT ON FUNCTION reel.advanced_dominant_color IS 'The one characteristic color of an image file: red, green and blue, each 0, 128 or 255.';

CREATE OR REPLACE FUNCTION reel._group_keyframes(keyframes reel._scene_keyframe[], packs bytea[], method text)
RETURNS TABLE (shot_id bigint, scene integer)
LANGUAGE plpython3u IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.scenes.grouping import group_shots
return call(group_shots, keyframes, packs, method)
$$;
COMMENT ON FUNCTION reel._group_keyframes IS 'Scene numbers for the shots of a video''s keyframes.';

CREATE OR REPLACE FUNCTION reel.group_shots(video_id bigint, method text DEFAULT NULL)
RETURNS TABLE (shot_id bigint, scene integer)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 100 SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    methods CONSTANT text[] := '{object,color,layout,advanced_color}';
    features CONSTANT text[] := (SELECT f.features FROM reel.files f WHERE f.video_id = video_id);
BEGIN
    IF features IS NULL THEN
        PERFORM reel._reject(format('there is no video %s', coalesce(video_id::text, 'NULL')));
    ELSIF method IS NULL THEN
        method := CASE WHEN 'object' = ANY (features) THEN 'object' WHEN 'color' = ANY (features) THEN 'color' ELSE 'layout' END;
    ELSIF method <> ALL (methods) THEN
        PERFORM reel._reject_name('scene method', method, methods);
    ELSIF method IN ('object', 'color') THEN
        PERFORM reel._check_feature(method, (NULL, ARRAY[video_id], NULL));
    END IF;
    IF (SELECT count(DISTINCT f.shot_id) < 2 FROM reel.keyframes f WHERE f.video_id = video_id) THEN
        RETURN QUERY SELECT s.shot_id, 1 FROM reel.shots s WHERE s.video_id = video_id ORDER BY s.number;
        RETURN;
    END IF;
    -- A shot without keyframes is black, and ends the scene before it. The join is FULL to rule out a nested
    -- loop, which the planner would pick for a video that is newer than its statistics.
    RETURN QUERY
    SELECT s.shot_id, coalesce(max(g.scene) OVER (ORDER BY s.number), 1)
    FROM (SELECT * FROM reel.shots s WHERE s.video_id = video_id) s
    FULL JOIN reel._group_keyframes(
        ARRAY(SELECT (f.keyframe_id, f.shot_id, t.start_s, t.end_s, f.color_layout,
                      (SELECT @extschema:vector@.halfvec_send(d.embedding) FROM reel.object_descriptors d
                       WHERE method = 'object' AND d.keyframe_id = f.keyframe_id),
                      (SELECT reel.advanced_dominant_color(p.jpeg) FROM reel.keyframe_pictures p
                       WHERE method = 'advanced_color' AND p.keyframe_id = f.keyframe_id))::reel._scene_keyframe
              FROM reel.keyframes f JOIN reel.shots t ON t.shot_id = f.shot_id
              WHERE f.video_id = video_id ORDER BY t.number, f.frame),
        ARRAY(SELECT p.tiles FROM reel.tile_packs p WHERE method IN ('object', 'color') AND p.video_id = video_id),
        method) g ON g.shot_id = s.shot_id
    ORDER BY s.number;
END
$$;
COMMENT ON FUNCTION reel.group_shots IS
    'A video''s shots with scene numbers from 1, by a method or by the best that its features allow. It stores nothing.';

CREATE OR REPLACE FUNCTION reel.store_scenes(video_id bigint, method text DEFAULT NULL) RETURNS integer
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    shot_ids bigint[];
    numbers integer[];
    scene_ids bigint[];
BEGIN
    PERFORM FROM reel.files f WHERE f.video_id = video_id FOR NO KEY UPDATE;
    SELECT array_agg(g.shot_id), array_agg(g.scene) INTO shot_ids, numbers FROM reel.group_shots(video_id, method) g;
    DELETE FROM reel.scenes c WHERE c.video_id = video_id;
    WITH stored AS (
        INSERT INTO reel.scenes AS c (video_id, number, start_s, end_s)
        SELECT video_id, g.number, min(s.start_s), max(s.end_s)
        FROM unnest(shot_ids, numbers) g (shot_id, number) JOIN reel.shots s ON s.shot_id = g.shot_id
        GROUP BY g.number ORDER BY g.number
        RETURNING c.scene_id, c.number)
    SELECT array_agg(c.scene_id ORDER BY c.number) INTO scene_ids FROM stored c;
    UPDATE reel.shots s SET scene_id = scene_ids[g.number] FROM unnest(shot_ids, numbers) g (shot_id, number) WHERE s.shot_id = g.shot_id;
    RETURN coalesce(cardinality(scene_ids), 0);
END
$$;
COMMENT ON FUNCTION reel.store_scenes IS 'Replace a video''s rows in reel.scenes by those of reel.group_shots, and count them.';
