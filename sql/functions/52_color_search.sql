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
from pgreel_extension.color.examples import dominant_color_of
return dominant_color_of(image, area, box, mask)
$$;
COMMENT ON FUNCTION reel._example_dominant_color IS 'The dominant colors of the marked part of an example.';

CREATE OR REPLACE FUNCTION reel._example_color_layout(image bytea, area integer[], box integer[], mask bytea)
RETURNS reel.color_layout_codes
LANGUAGE plpython3u IMMUTABLE PARALLEL SAFE COST 100000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.color.examples import layout_of
return layout_of(image, area, box, mask)
$$;
COMMENT ON FUNCTION reel._example_color_layout IS 'The color layout of the marked part of an example.';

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

CREATE OR REPLACE FUNCTION reel._packs_query(scope reel._scope) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN concat_ws(' AND ',
    'SELECT p.tiles FROM reel.tile_packs p WHERE true',
    CASE WHEN (scope).collection IS NOT NULL
         THEN 'p.video_id IN (SELECT f.video_id FROM reel.files f WHERE f.collection = $1)' END,
    CASE WHEN (scope).video_ids IS NOT NULL THEN 'p.video_id = ANY ($2)' END,
    -- For more shots than this, looking up their packs costs more than reading all packs of their videos.
    CASE WHEN cardinality((scope).shot_ids) > 10000
         THEN 'p.video_id IN (SELECT s.video_id FROM reel.shots s WHERE s.shot_id = ANY ($3))'
         WHEN (scope).shot_ids IS NOT NULL
         THEN '(p.video_id, p.last_keyframe_id) IN (
                   SELECT f.video_id, (SELECT min(n.last_keyframe_id) FROM reel.tile_packs n
                                       WHERE n.video_id = f.video_id AND n.last_keyframe_id >= f.keyframe_id)
                   FROM reel.keyframes f WHERE f.shot_id = ANY ($3))' END);
COMMENT ON FUNCTION reel._packs_query IS 'The query for the packs in a scope. Its parameters are the three fields of the scope.';

CREATE OR REPLACE FUNCTION reel._scan_packs(
    positives reel.dominant_colors[], negatives reel.dominant_colors[], k integer,
    query text, collection text, video_ids bigint[], shot_ids bigint[]
) RETURNS TABLE (shot_id bigint, keyframe_id bigint, tile integer, distance double precision)
LANGUAGE plpython3u STABLE SET search_path = pg_catalog, pg_temp
-- Only a sequential scan reads ahead and spares the shared buffers, so it should win unless the scope is small.
SET random_page_cost = 4 SET seq_page_cost = 1 SET plan_cache_mode = force_custom_plan AS $$
from pgreel_extension.color.scan import batches_of, nearest_tiles
packs = plpy.prepare(query, ["text", "bigint[]", "bigint[]"]).cursor([collection, video_ids, shot_ids])
return nearest_tiles(batches_of(packs), positives, negatives, k, shot_ids)
$$;
COMMENT ON FUNCTION reel._scan_packs IS 'The nearest tile of each of the k nearest shots in the packs of a query.';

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
        ARRAY(SELECT colors FROM described WHERE NOT negative), ARRAY(SELECT colors FROM described WHERE negative), k,
        reel._packs_query(scope), scope.collection, scope.video_ids, scope.shot_ids) n
    JOIN reel.keyframes f USING (keyframe_id)
$$;
COMMENT ON FUNCTION reel._match_color IS 'The search method "color": the nearest tile by dominant colors.';

CREATE OR REPLACE FUNCTION reel._short_layout_distance(a smallint[], b double precision[]) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN sqrt(2 * ((a[1] - b[1]) ^ 2 + (a[2] - b[2]) ^ 2 + (a[3] - b[3]) ^ 2)
            + (a[4] - b[4]) ^ 2 + (a[5] - b[5]) ^ 2 + (a[6] - b[6]) ^ 2)
     + sqrt(2 * (a[7] - b[7]) ^ 2 + (a[8] - b[8]) ^ 2 + (a[9] - b[9]) ^ 2)
     + sqrt(4 * (a[10] - b[10]) ^ 2 + 2 * ((a[11] - b[11]) ^ 2 + (a[12] - b[12]) ^ 2));
COMMENT ON FUNCTION reel._short_layout_distance IS 'reel.color_layout_distance for 12 codes, in a form that the planner inlines.';

CREATE OR REPLACE FUNCTION reel._match_layout(examples reel._example[], scope reel._scope, k integer)
RETURNS SETOF reel._match
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    positive text;
    negative text;
    nearest reel._match[];
    wanted bigint := 5 * k::bigint;
BEGIN
    SELECT string_agg(d.call, ', ') FILTER (WHERE NOT e.negative), string_agg(d.call, ', ') FILTER (WHERE e.negative)
    INTO positive, negative
    FROM reel._pictured_examples(examples, 'layout') e
    LEFT JOIN reel.keyframes f ON f.keyframe_id = e.keyframe_id AND e.box IS NULL AND e.mask IS NULL
    CROSS JOIN format('reel._short_layout_distance(f.color_layout, %L)', coalesce(
        f.color_layout::smallint[], reel._example_color_layout(e.image, e.area, e.box, e.mask))) AS d (call);
    -- Sorting out the nearest keyframes is much cheaper than grouping all of them, and a shot seldom has more than five.
    LOOP
        EXECUTE format($query$
            SELECT ARRAY(
                SELECT (shot_id, 1 / (1 + distance), keyframe_id, time_s, area)::reel._match
                FROM (SELECT f.shot_id, f.keyframe_id, f.time_s, f.area, %s AS distance
                      FROM reel.keyframes f
                      WHERE f.color_layout IS NOT NULL
                        AND ($1 IS NULL OR f.video_id IN (SELECT video_id FROM reel.files WHERE collection = $1))
                        AND ($2 IS NULL OR f.video_id = ANY ($2)) AND ($3 IS NULL OR f.shot_id = ANY ($3))
                      ORDER BY distance, shot_id, keyframe_id LIMIT $4) f)
            $query$,
            CASE WHEN negative IS NULL THEN format('least(%s)', positive)
                 ELSE format('(SELECT CASE WHEN n >= p THEN p WHEN n > 0 THEN p * p / n ELSE ''Infinity'' END
                               FROM (SELECT least(%s), least(%s) OFFSET 0) d (p, n))', positive, negative) END)
        INTO nearest USING scope.collection, scope.video_ids, scope.shot_ids, wanted;
        EXIT WHEN cardinality(nearest) < wanted OR (SELECT count(DISTINCT shot_id) FROM unnest(nearest)) >= k;
        wanted := 4 * wanted;
    END LOOP;
    RETURN QUERY
    SELECT * FROM (SELECT DISTINCT ON (shot_id) * FROM unnest(nearest) ORDER BY shot_id, score DESC, keyframe_id) m
    ORDER BY score DESC, shot_id LIMIT k;
END
$$;
COMMENT ON FUNCTION reel._match_layout IS 'The search method "layout": the nearest whole keyframe by color layout.';
