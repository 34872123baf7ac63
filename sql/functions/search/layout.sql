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
