-- Distances become scores as in color.sql.

CREATE OR REPLACE FUNCTION reel._example_layouts(image bytea, area integer[], box integer[], mask bytea)
RETURNS SETOF reel.color_layout_codes
LANGUAGE plpython3u IMMUTABLE PARALLEL SAFE ROWS 1 COST 100000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.color.examples import example_layouts
return call(example_layouts, image, area, box, mask)
$$;
COMMENT ON FUNCTION reel._example_layouts IS 'The color layout of the marked part of an example, and another without black bars.';

CREATE OR REPLACE FUNCTION reel._method_layout() RETURNS reel.search_method
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'layout', NULL, 'picture', false, 'Color layout'
$$;
COMMENT ON FUNCTION reel._method_layout IS 'Registers the search method "layout".';

CREATE OR REPLACE FUNCTION reel._layout_packs_of(video_ids bigint[]) RETURNS TABLE (video_id bigint, last_keyframe_id bigint, codes bytea)
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    -- A keyframe takes 28 bytes: its 12 codes, its shot's id and its own. 289 of them fill a page.
    SELECT v.video_id, p.last_keyframe_id, p.codes
    FROM unnest(video_ids) v (video_id), LATERAL (
        SELECT max(f.keyframe_id),
               string_agg(int4send(c[1] * 16777216 + c[2] * 65536 + c[3] * 256 + c[4])
                          || int4send(c[5] * 16777216 + c[6] * 65536 + c[7] * 256 + c[8])
                          || int4send(c[9] * 16777216 + c[10] * 65536 + c[11] * 256 + c[12])
                          || int8send(f.shot_id) || int8send(f.keyframe_id), '')
        FROM (SELECT k.keyframe_id, k.shot_id, k.color_layout AS c, (row_number() OVER () - 1) / 289 AS pack
              FROM reel.keyframes k WHERE k.video_id = v.video_id AND k.color_layout IS NOT NULL) f
        GROUP BY f.pack) p (last_keyframe_id, codes)
$$;
COMMENT ON FUNCTION reel._layout_packs_of IS 'The rows of reel.layout_packs that these videos should have.';

CREATE OR REPLACE FUNCTION reel._pack_layouts(video_ids bigint[]) RETURNS void
LANGUAGE sql STRICT SET search_path = pg_catalog, pg_temp AS $$
    DELETE FROM reel.layout_packs p WHERE p.video_id = ANY (video_ids);
    INSERT INTO reel.layout_packs (video_id, last_keyframe_id, codes) SELECT * FROM reel._layout_packs_of(video_ids)
$$;
COMMENT ON FUNCTION reel._pack_layouts IS 'Store the layout packs of these videos, once their keyframes are stored.';

CREATE OR REPLACE FUNCTION reel._scan_layouts(
    positives reel.color_layout_codes[], negatives reel.color_layout_codes[], scope reel._scope, k integer
) RETURNS TABLE (shot_id bigint, keyframe_id bigint, distance double precision)
LANGUAGE plpython3u STABLE STRICT ROWS 100 SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_custom_plan AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.color import scan_layouts
return call(scan_layouts, positives, negatives, scope, k)
$$;
COMMENT ON FUNCTION reel._scan_layouts IS 'The nearest keyframe of each of the k shots in a scope whose layout is nearest.';

CREATE OR REPLACE FUNCTION reel._match_layout(examples reel._example[], scope reel._scope, k integer)
RETURNS SETOF reel._match
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    -- A keyframe's stored layout is more exact than that of its JPEG.
    WITH described AS (
        SELECT e.negative, l.codes
        FROM reel._pictured_examples(examples, 'layout') e
        LEFT JOIN reel.keyframes f ON f.keyframe_id = e.keyframe_id AND e.box IS NULL AND e.mask IS NULL
        CROSS JOIN LATERAL (SELECT f.color_layout WHERE f.color_layout IS NOT NULL
                            UNION ALL
                            SELECT reel._example_layouts(e.image, e.area, e.box, e.mask) WHERE f.color_layout IS NULL) l (codes))
    SELECT n.shot_id, 1 / (1 + n.distance), n.keyframe_id, f.time_s, f.area
    FROM reel._scan_layouts(
        ARRAY(SELECT codes FROM described WHERE NOT negative), ARRAY(SELECT codes FROM described WHERE negative), scope, k) n
    JOIN reel.keyframes f USING (keyframe_id)
$$;
COMMENT ON FUNCTION reel._match_layout IS 'The search method "layout": the nearest whole keyframe by color layout.';
