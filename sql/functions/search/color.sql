-- The methods color and layout score a distance d as 1 / (1 + d). With several examples, d is that from the nearest positive one,
-- multiplied by how many times nearer a negative one is.

CREATE OR REPLACE FUNCTION reel._example_dominant_color(image bytea, area integer[], box integer[], mask bytea)
RETURNS reel.dominant_colors
LANGUAGE plpython3u IMMUTABLE PARALLEL SAFE COST 100000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.color.examples import example_dominant_color
return call(example_dominant_color, image, area, box, mask)
$$;
COMMENT ON FUNCTION reel._example_dominant_color IS 'The dominant colors of the marked part of an example.';

CREATE OR REPLACE FUNCTION reel._unpack_tiles(pack bytea, keyframe_id bigint, area integer[])
RETURNS TABLE (tile integer, box integer[], dominant_color reel.dominant_colors)
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE ROWS 66 COST 100000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.color.packs import tile_rows
return call(tile_rows, pack, keyframe_id, area)
$$;
COMMENT ON FUNCTION reel._unpack_tiles IS 'One keyframe''s tiles from a pack.';

CREATE OR REPLACE FUNCTION reel.scan_tiles(pack bytea, query reel.dominant_colors, k integer DEFAULT 2147483647)
RETURNS TABLE (shot_id bigint, keyframe_id bigint, tile integer, distance double precision)
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE ROWS 4 COST 100000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.color.scan import nearest_tiles
return call(nearest_tiles, [pack], [query], [], k)
$$;
COMMENT ON FUNCTION reel.scan_tiles IS 'The nearest tile of each of the k nearest shots in a pack, or in several joined.';

CREATE OR REPLACE FUNCTION reel._scan_packs(
    positives reel.dominant_colors[], negatives reel.dominant_colors[], scope reel._scope, k integer
) RETURNS TABLE (shot_id bigint, keyframe_id bigint, tile integer, distance double precision)
LANGUAGE plpython3u STABLE STRICT ROWS 100 SET search_path = pg_catalog, pg_temp
-- Only a sequential scan reads ahead and spares the shared buffers, so it should win unless the scope is small.
SET random_page_cost = 4 SET seq_page_cost = 1 SET plan_cache_mode = force_custom_plan AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.color import scan_packs
return call(scan_packs, positives, negatives, scope, k)
$$;
COMMENT ON FUNCTION reel._scan_packs IS 'The nearest tile of each of the k nearest shots in a scope.';

CREATE OR REPLACE FUNCTION reel._tile_box(tile integer, area integer[]) RETURNS integer[]
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.color.pyramid import tile_box
return call(tile_box, tile, area)
$$;
COMMENT ON FUNCTION reel._tile_box IS 'The pixels of the shown frame that a tile touches.';

CREATE OR REPLACE FUNCTION reel._method_color() RETURNS reel.search_method
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'color', 'color', 'picture', false, 'Color'
$$;
COMMENT ON FUNCTION reel._method_color IS 'Registers the search method "color".';

CREATE OR REPLACE FUNCTION reel._match_color(examples reel._example[], scope reel._scope, k integer)
RETURNS SETOF reel._match
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    -- A keyframe's stored tiles are more exact than its JPEG. Tiles 63 to 65 together cover all of it.
    WITH described AS (
        SELECT e.negative, coalesce(t.dominant_color, reel._example_dominant_color(e.image, e.area, e.box, e.mask)) AS colors
        FROM reel._pictured_examples(examples, 'color') e
        LEFT JOIN LATERAL (
            SELECT t.dominant_color FROM reel.tiles t
            WHERE t.keyframe_id = e.keyframe_id AND e.mask IS NULL AND coalesce(t.box = e.box, t.tile >= 63)
            OFFSET 0) t ON true)
    SELECT n.shot_id, 1 / (1 + n.distance), n.keyframe_id, f.time_s, reel._tile_box(n.tile, f.area)
    FROM reel._scan_packs(
        ARRAY(SELECT colors FROM described WHERE NOT negative), ARRAY(SELECT colors FROM described WHERE negative),
        scope, k) n
    JOIN reel.keyframes f USING (keyframe_id)
$$;
COMMENT ON FUNCTION reel._match_color IS 'The search method "color": the nearest tile by dominant colors.';
