CREATE OR REPLACE FUNCTION reel._object_example(
    number integer, image bytea, area integer[], box integer[], mask bytea, patches bytea, grid_columns integer,
    embedding bytea, has_siglip boolean
) RETURNS bytea
LANGUAGE plpython3u STABLE COST 1000000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.objects import example
return None if number is None else call(example, number, image, area, box, mask, patches, grid_columns, embedding, has_siglip)
$$;
COMMENT ON FUNCTION reel._object_example IS 'The weighted patches of one example, whose number is below 0 if it is negative.';

CREATE OR REPLACE FUNCTION reel._siglip_id() RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT n.network_id FROM reel.networks n WHERE n.name = reel._text_network()
$$;
COMMENT ON FUNCTION reel._siglip_id IS 'The network that gives object search its second opinion, or NULL if no load has stored it.';

CREATE OR REPLACE FUNCTION reel._object_query(examples reel._example[]) RETURNS bytea
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject(format('method %L takes at most 200 examples; got %s', 'object', cardinality(examples)))
    WHERE cardinality(examples) > 200;
    SELECT string_agg(
        reel._object_example((CASE WHEN e.negative THEN -e.ordinality ELSE e.ordinality END)::integer,
                             e.image, e.area, e.box, e.mask, d.patches, d.grid_columns,
                             nullif(d.embedding, ''), reel._siglip_id() IS NOT NULL),
        '' ORDER BY e.ordinality)
    FROM reel._pictured_examples(examples, 'object') WITH ORDINALITY e
    LEFT JOIN reel._object_keyframes d USING (keyframe_id)
$$;
COMMENT ON FUNCTION reel._object_query IS 'The weighted patches of all examples.';

CREATE OR REPLACE FUNCTION reel._object_score(query bytea, patches bytea, grid_columns integer, embedding bytea)
RETURNS double precision
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE COST 4000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.objects import score
return call(score, query, patches, grid_columns, embedding)
$$;
COMMENT ON FUNCTION reel._object_score IS 'How well a keyframe shows what a query looks for, from 0 to 1.';

CREATE OR REPLACE FUNCTION reel._object_box(query bytea, patches bytea, grid_columns integer, area integer[]) RETURNS integer[]
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE COST 20000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.objects import box
return call(box, query, patches, grid_columns, area)
$$;
COMMENT ON FUNCTION reel._object_box IS 'Where in the shown frame a keyframe matches a query best.';

CREATE OR REPLACE FUNCTION reel._object_network() RETURNS text
LANGUAGE plpython3u IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.runtime.network_names import DINOV2
return DINOV2
$$;
COMMENT ON FUNCTION reel._object_network IS 'The name of the network that this version describes objects with.';

CREATE OR REPLACE FUNCTION reel._object_scores(query bytea, scope reel._scope, known bigint[] DEFAULT '{}')
RETURNS TABLE (shot_id bigint, score double precision, keyframe_id bigint)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off
-- A parallel worker spends a third of a second on imports, which pays from about 15,000 keyframes.
SET parallel_setup_cost = 100000 AS $$
BEGIN
    RETURN QUERY EXECUTE format(
        'SELECT shot_id, reel._object_score($2, patches, grid_columns, embedding), keyframe_id
         FROM reel._object_keyframes WHERE %s AND keyframe_id <> ALL ($3)', reel._scope_condition(scope))
    USING scope, query, known;
END
$$;
COMMENT ON FUNCTION reel._object_scores IS 'The score of every keyframe in a scope, but for the known ones.';

CREATE OR REPLACE FUNCTION reel._method_object() RETURNS reel.search_method
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'object', 'object', 'picture', true, 'Object'
$$;
COMMENT ON FUNCTION reel._method_object IS 'Registers the search method "object".';

CREATE OR REPLACE FUNCTION reel._match_object(examples reel._example[], scope reel._scope, k integer)
RETURNS SETOF reel._match
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    -- Up to so many keyframes a scan is about as quick, as the index has to pass over all that a filter leaves out.
    few CONSTANT bigint := greatest(
        3000, 4 * k::bigint, (SELECT reltuples / 100 FROM pg_class WHERE oid = 'reel.object_descriptors'::regclass));
    many boolean := false;
    query bytea;
    scored reel._match[];
BEGIN
    IF NOT reel._check_network('object', reel._object_network(), scope) THEN
        RETURN;
    END IF;
    query := reel._object_query(examples);
    IF reel._uses_index('object') THEN
        EXECUTE format('SELECT EXISTS (SELECT FROM reel.object_descriptors WHERE %s OFFSET $2)', reel._scope_condition(scope))
        INTO many USING scope, few;
    END IF;
    IF many THEN
        scored := reel._object_shortlist(
            query, scope, k, ARRAY(SELECT keyframe_id FROM unnest(examples) WHERE keyframe_id IS NOT NULL AND NOT negative));
    END IF;
    IF scored IS NULL THEN
        scored := ARRAY(
            SELECT (s.shot_id, s.score, s.keyframe_id, NULL, NULL)::reel._match
            FROM (SELECT DISTINCT ON (shot_id) * FROM reel._object_scores(query, scope)
                  ORDER BY shot_id, score DESC, keyframe_id) s
            ORDER BY s.score DESC, s.shot_id LIMIT k);
    END IF;
    RETURN QUERY
    SELECT b.shot_id, b.score, b.keyframe_id, NULL::double precision, (
        SELECT reel._object_box(query, d.patches, d.grid_columns, f.area)
        FROM reel.object_descriptors d JOIN reel.keyframes f USING (keyframe_id) WHERE d.keyframe_id = b.keyframe_id)
    FROM reel._best_shots(scored, k) b;
END
$$;
COMMENT ON FUNCTION reel._match_object IS 'The search method "object": the keyframe whose patches best match those of the examples.';
