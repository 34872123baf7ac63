-- Public functions take a box as double precision[], to which every array of numbers and an untyped literal convert.
-- An overload beside integer[] would make literals, NULL and smallint[] ambiguous.
CREATE OR REPLACE FUNCTION reel._whole_box(box double precision[]) RETURNS integer[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    b CONSTANT double precision[] := ARRAY(SELECT unnest(box));
BEGIN
    IF array_ndims(box) IS DISTINCT FROM 1 OR cardinality(b) <> 4
       OR (b[3] > 0 AND b[4] > 0 AND 2147483647 >= ALL (b) AND -2147483648 <= ALL (b)) IS NOT TRUE THEN
        PERFORM reel._reject(format('a box is x, y, width, height, with a positive width and height; got %s',
                                    left(translate(replace(box::text, ',', ', '), '{}', '[]'), 200)));
    ELSIF 1 >= ALL (b) AND least(b[3], b[4]) < 1 THEN
        PERFORM reel._reject(format('a box is in pixels, not in shares of the picture; got %s', box),
                             'Multiply by the picture''s width and height.');
    END IF;
    -- Each edge goes to the nearest pixel.
    RETURN ARRAY[round(b[1]), round(b[2]), least(greatest(round(b[1] + b[3]) - round(b[1]), 1), 2147483647),
                                           least(greatest(round(b[2] + b[4]) - round(b[2]), 1), 2147483647)];
END
$$;
COMMENT ON FUNCTION reel._whole_box IS 'A user''s box, checked and rounded to whole pixels.';

CREATE OR REPLACE FUNCTION reel._show_box(jpeg bytea, area integer[], box integer[], crop boolean) RETURNS bytea
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE COST 100000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.images.drawing import show_box
return call(show_box, jpeg, area, box, crop)
$$;
COMMENT ON FUNCTION reel._show_box IS 'A JPEG of an area of a frame, with a box of that frame outlined or cut out.';

CREATE OR REPLACE FUNCTION reel._keyframe_with_box(keyframe_id bigint, box double precision[], crop boolean) RETURNS bytea
LANGUAGE sql STABLE PARALLEL SAFE COST 100000 SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(reel._show_box(jpeg, (SELECT f.area FROM reel.keyframes f WHERE f.keyframe_id = $1), reel._whole_box(box), crop), jpeg)
    FROM reel.keyframe_image($1) jpeg
$$;
COMMENT ON FUNCTION reel._keyframe_with_box IS 'A keyframe''s JPEG with a box outlined or cut out; unchanged for a NULL box.';

CREATE OR REPLACE FUNCTION reel.draw_box(keyframe_id bigint, box double precision[]) RETURNS bytea
LANGUAGE sql STABLE PARALLEL SAFE COST 100000 SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._keyframe_with_box(keyframe_id, box, false)
$$;
COMMENT ON FUNCTION reel.draw_box IS 'A small JPEG of a keyframe, with a box (x, y, width, height) of its frame outlined.';

CREATE OR REPLACE FUNCTION reel.crop_box(keyframe_id bigint, box double precision[]) RETURNS bytea
LANGUAGE sql STABLE PARALLEL SAFE COST 100000 SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._keyframe_with_box(keyframe_id, box, true)
$$;
COMMENT ON FUNCTION reel.crop_box IS 'A JPEG of a box (x, y, width, height), cut out of a keyframe''s small picture.';
