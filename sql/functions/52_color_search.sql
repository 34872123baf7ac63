-- Both methods score a distance d as 1 / (1 + d). With several examples, d is that from the nearest positive one,
-- multiplied by how many times nearer a negative one is.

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

CREATE OR REPLACE FUNCTION reel._example_dominant_color(image bytea, area integer[], box integer[], mask bytea)
RETURNS reel.dominant_colors
LANGUAGE plpython3u IMMUTABLE PARALLEL SAFE COST 100000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.color.examples import example_dominant_color
return example_dominant_color(image, area, box, mask)
$$;
COMMENT ON FUNCTION reel._example_dominant_color IS 'The dominant colors of the marked part of an example.';

CREATE OR REPLACE FUNCTION reel._example_layouts(image bytea, area integer[], box integer[], mask bytea)
RETURNS SETOF reel.color_layout_codes
LANGUAGE plpython3u IMMUTABLE PARALLEL SAFE ROWS 1 COST 100000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.color.examples import example_layouts
return example_layouts(image, area, box, mask)
$$;
COMMENT ON FUNCTION reel._example_layouts IS 'The color layout of the marked part of an example, and another without black bars.';

CREATE OR REPLACE FUNCTION reel._unpack_tiles(pack bytea, keyframe_id bigint, area integer[])
RETURNS TABLE (tile integer, box integer[], dominant_color reel.dominant_colors)
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE ROWS 66 COST 100000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.color.packs import tile_rows
return tile_rows(pack, keyframe_id, area)
$$;
COMMENT ON FUNCTION reel._unpack_tiles IS 'One keyframe''s tiles from a pack.';

CREATE OR REPLACE FUNCTION reel.scan_tiles(pack bytea, query reel.dominant_colors, k integer DEFAULT 2147483647)
RETURNS TABLE (shot_id bigint, keyframe_id bigint, tile integer, distance double precision)
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE ROWS 4 COST 100000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.color.scan import nearest_tiles
return nearest_tiles([pack], [query], [], k)
$$;
COMMENT ON FUNCTION reel.scan_tiles IS 'The nearest tile of each of the k nearest shots in a pack, or in several joined.';

CREATE OR REPLACE FUNCTION reel._scan_packs(
    positives reel.dominant_colors[], negatives reel.dominant_colors[], scope reel._scope, k integer
) RETURNS TABLE (shot_id bigint, keyframe_id bigint, tile integer, distance double precision)
LANGUAGE plpython3u STABLE STRICT ROWS 100 SET search_path = pg_catalog, pg_temp
-- Only a sequential scan reads ahead and spares the shared buffers, so it should win unless the scope is small.
SET random_page_cost = 4 SET seq_page_cost = 1 SET plan_cache_mode = force_custom_plan AS $$
from pgreel_extension.color import scan, stored
return scan.nearest_tiles(stored.packs_in(plpy, scope), positives, negatives, k, scope["shot_ids"])
$$;
COMMENT ON FUNCTION reel._scan_packs IS 'The nearest tile of each of the k nearest shots in a scope.';

CREATE OR REPLACE FUNCTION reel._tile_box(tile integer, area integer[]) RETURNS integer[]
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.color.pyramid import tile_box
return tile_box(tile, area)
$$;
COMMENT ON FUNCTION reel._tile_box IS 'The pixels of the shown frame that a tile touches.';

CREATE OR REPLACE FUNCTION reel._match_color(examples reel._example[], scope reel._scope, k integer)
RETURNS SETOF reel._match
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_feature('color', scope);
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

CREATE OR REPLACE FUNCTION reel._match_layout(examples reel._example[], scope reel._scope, k integer)
RETURNS SETOF reel._match
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- reel.color_layout_distance from 12 given codes. As an expression it is many times faster than a call.
    distance CONSTANT text := 'sqrt(2 * ((c[1] - %s) ^ 2 + (c[2] - %s) ^ 2 + (c[3] - %s) ^ 2)
                                    + (c[4] - %s) ^ 2 + (c[5] - %s) ^ 2 + (c[6] - %s) ^ 2)
                               + sqrt(2 * (c[7] - %s) ^ 2 + (c[8] - %s) ^ 2 + (c[9] - %s) ^ 2)
                               + sqrt(4 * (c[10] - %s) ^ 2 + 2 * ((c[11] - %s) ^ 2 + (c[12] - %s) ^ 2))';
    -- These codes weigh at least 2, so in a keyframe within a given distance they can differ only so much.
    reach CONSTANT text := 'abs(c[1] - %s) <= $3 AND abs(c[2] - %s) <= $3 AND abs(c[3] - %s) <= $3
                            AND abs(c[7] - %7$s) <= $3 AND abs(c[10] - %10$s) <= $3';
    near text;
    in_scope CONSTANT text := 'LATERAL (SELECT color_layout) l (c) WHERE c IS NOT NULL AND ' || reel._scope_condition(scope);
    total CONSTANT real := (SELECT reltuples FROM pg_class WHERE oid = 'reel.keyframes'::regclass);
    measured text;
    farthest double precision;
    positive text;
    negative text;
    nearest reel._match[];
    wanted bigint := 5 * k::bigint;
BEGIN
    SELECT string_agg(d.call, ', ') FILTER (WHERE NOT e.negative), string_agg(d.call, ', ') FILTER (WHERE e.negative),
           string_agg(format(reach, VARIADIC l.codes), ' OR ') FILTER (WHERE NOT e.negative)
    INTO positive, negative, near
    FROM reel._pictured_examples(examples, 'layout') e
    LEFT JOIN reel.keyframes f ON f.keyframe_id = e.keyframe_id AND e.box IS NULL AND e.mask IS NULL
    CROSS JOIN LATERAL (SELECT f.color_layout WHERE f.color_layout IS NOT NULL
                        UNION ALL
                        SELECT reel._example_layouts(e.image, e.area, e.box, e.mask) WHERE f.color_layout IS NULL) l (codes)
    CROSS JOIN format(distance, VARIADIC l.codes) d (call);
    measured := CASE WHEN negative IS NULL THEN format('least(%s)', positive)
                     ELSE format('(SELECT CASE WHEN n >= p THEN p WHEN n > 0 THEN p * p / n ELSE ''Infinity'' END
                                   FROM (SELECT least(%s), least(%s) OFFSET 0) d (p, n))', positive, negative) END;
    -- Sorting out the nearest keyframes is much cheaper than grouping all of them, and a shot seldom has more than five.
    LOOP
        -- The nearest in a sample bound the distance, so that most keyframes are ruled out by a code or two.
        IF total > 100 * wanted THEN
            EXECUTE format('SELECT %s FROM reel.keyframes TABLESAMPLE SYSTEM (4), %s ORDER BY 1 OFFSET $2 LIMIT 1', measured, in_scope)
            INTO farthest USING scope, wanted;
        END IF;
        -- The CASE keeps the planner from expecting that hardly any row passes.
        EXECUTE format($query$
            SELECT ARRAY(
                SELECT (shot_id, 1 / (1 + distance), keyframe_id, time_s, area)::reel._match
                FROM (SELECT shot_id, keyframe_id, time_s, area, %s AS distance
                      FROM reel.keyframes, %s AND CASE WHEN %s THEN true END
                      ORDER BY distance, shot_id, keyframe_id LIMIT $2) f)
            $query$, measured, in_scope, near)
        INTO nearest USING scope, wanted, floor(least(farthest / 1.414, 64))::integer;
        EXIT WHEN cardinality(nearest) < wanted OR (SELECT count(DISTINCT shot_id) FROM unnest(nearest)) >= k;
        wanted := 4 * wanted;
        farthest := NULL;
    END LOOP;
    RETURN QUERY SELECT * FROM reel._best_shots(nearest, k);
END
$$;
COMMENT ON FUNCTION reel._match_layout IS 'The search method "layout": the nearest whole keyframe by color layout.';
