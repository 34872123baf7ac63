CREATE OR REPLACE FUNCTION reel._scope_condition(scope reel._scope) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT concat_ws(' AND ', 'true',
        CASE WHEN (scope).collection IS NOT NULL
             THEN 'video_id IN (SELECT f.video_id FROM reel.files f WHERE f.collection = ($1).collection)' END,
        CASE WHEN (scope).video_ids IS NOT NULL THEN 'video_id = ANY (($1).video_ids)' END,
        CASE WHEN (scope).shot_ids IS NOT NULL THEN 'shot_id = ANY (($1).shot_ids)' END)
$$;
COMMENT ON FUNCTION reel._scope_condition IS 'A condition on video_id and shot_id, for a statement whose first parameter is the scope.';

CREATE OR REPLACE FUNCTION reel._object_example(
    number integer, image bytea, area integer[], box integer[], mask bytea, patches bytea, grid_columns integer
) RETURNS bytea
LANGUAGE plpython3u STABLE COST 1000000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.objects import calls
return calls.example(plpy, number, image, area, box, mask, patches, grid_columns)
$$;
COMMENT ON FUNCTION reel._object_example IS 'The weighted patches of one example, whose number is below 0 if it is negative.';

CREATE OR REPLACE FUNCTION reel._object_query(examples reel._example[]) RETURNS bytea
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(
        reel._object_example((CASE WHEN e.negative THEN -e.ordinality ELSE e.ordinality END)::integer,
                             e.image, e.area, e.box, e.mask, d.patches, d.grid_columns),
        '' ORDER BY e.ordinality)
    FROM reel._pictured_examples(examples, 'object') WITH ORDINALITY e
    LEFT JOIN reel.object_descriptors d USING (keyframe_id)
$$;
COMMENT ON FUNCTION reel._object_query IS 'The weighted patches of all examples.';

CREATE OR REPLACE FUNCTION reel._object_score(query bytea, patches bytea, grid_columns integer) RETURNS double precision
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE COST 10000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.objects import calls
return calls.score(query, patches, grid_columns)
$$;
COMMENT ON FUNCTION reel._object_score IS 'How well a keyframe shows what a query looks for, from 0 to 1.';

CREATE OR REPLACE FUNCTION reel._object_box(query bytea, patches bytea, grid_columns integer, area integer[]) RETURNS integer[]
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE COST 20000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.objects import calls
return calls.box(query, patches, grid_columns, area)
$$;
COMMENT ON FUNCTION reel._object_box IS 'Where in the shown frame a keyframe matches a query best.';

CREATE OR REPLACE FUNCTION reel._match_object(examples reel._example[], scope reel._scope, k integer)
RETURNS SETOF reel._match
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    PERFORM reel._check_feature('object', scope);
    IF NOT EXISTS (SELECT FROM reel.object_descriptors) THEN
        RETURN;
    END IF;
    RETURN QUERY EXECUTE format($query$
        SELECT b.shot_id, b.score, b.keyframe_id, f.time_s, reel._object_box($2, d.patches, d.grid_columns, f.area)
        FROM (SELECT * FROM (
                  SELECT DISTINCT ON (shot_id) *
                  FROM (SELECT shot_id, keyframe_id, reel._object_score($2, patches, grid_columns) AS score
                        FROM reel.object_descriptors WHERE %s) s
                  ORDER BY shot_id, score DESC, keyframe_id) s
              ORDER BY score DESC, shot_id LIMIT $3) b
        JOIN reel.object_descriptors d USING (keyframe_id)
        JOIN reel.keyframes f USING (keyframe_id)
        $query$, reel._scope_condition(scope))
    USING scope, reel._object_query(examples), k;
END
$$;
COMMENT ON FUNCTION reel._match_object IS 'The search method "object": the keyframe whose patches best match those of the examples.';
