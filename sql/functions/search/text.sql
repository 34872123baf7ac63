CREATE OR REPLACE FUNCTION reel._embed_phrases(wanted text[], unwanted text[]) RETURNS real[]
LANGUAGE plpython3u STABLE STRICT COST 1000000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.text import embed_query
return call(embed_query, wanted, unwanted)
$$;
COMMENT ON FUNCTION reel._embed_phrases IS 'The vector to search with: the mean of the wanted phrases, less half the mean of the unwanted.';

CREATE OR REPLACE FUNCTION reel._text_network() RETURNS text
LANGUAGE plpython3u IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.runtime.network_names import SIGLIP_PICTURES
return SIGLIP_PICTURES
$$;
COMMENT ON FUNCTION reel._text_network IS 'The name of the network that this version computes the feature text with.';

CREATE OR REPLACE FUNCTION reel._text_shots(query real[], scope reel._scope, keyframe_ids bigint[], depth bigint, k integer)
RETURNS reel._match[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    matches reel._match[];
BEGIN
    EXECUTE format($query$
        SELECT ARRAY(
            WITH nearest AS (
                SELECT shot_id, -(embedding OPERATOR(@extschema:vector@.<#>) $2) AS score, keyframe_id
                FROM reel.text_descriptors WHERE %s AND ($3 IS NULL OR keyframe_id = ANY ($3))
                ORDER BY score DESC, shot_id, keyframe_id LIMIT $4)
            SELECT (shot_id, score, keyframe_id, NULL, NULL)::reel._match
            FROM (SELECT DISTINCT ON (shot_id) * FROM nearest ORDER BY shot_id, score DESC, keyframe_id) best
            ORDER BY score DESC, shot_id LIMIT $5)
        $query$, reel._scope_condition(scope))
    INTO matches USING scope, query::@extschema:vector@.halfvec, keyframe_ids, depth, k;
    RETURN matches;
END
$$;
COMMENT ON FUNCTION reel._text_shots IS 'Score these keyframes in the scope, and give the k best shots among the best depth. NULL means all.';

CREATE OR REPLACE FUNCTION reel._nearest_text(query real[], scope reel._scope, k integer) RETURNS SETOF reel._match
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    total CONSTANT real := (SELECT c.reltuples FROM pg_class c WHERE c.oid = 'reel.text_descriptors'::regclass);
    depth CONSTANT bigint := 1000 + 10::bigint * k;
    -- The deeper a search goes, the more the index misses.
    indexed boolean := reel._uses_index('text') AND k <= total / 1000;
    matches reel._match[] := '{}';
BEGIN
    IF NOT EXISTS (SELECT FROM reel.collections c WHERE c.name <> scope.collection) THEN
        scope.collection := NULL;
    END IF;
    -- A scope of less than half the keyframes takes no longer to read whole.
    IF indexed AND NOT scope IS NULL THEN
        EXECUTE format('SELECT EXISTS (SELECT FROM reel.keyframes WHERE %s OFFSET $2)', reel._scope_condition(scope))
        INTO indexed USING scope, (total / 2)::bigint;
    END IF;
    IF indexed THEN
        -- Filters come after the look-up: within it, they would make do with whatever the lists that it reads hold.
        matches := reel._text_shots(query, scope, ARRAY(
            SELECT n.keyframe_id FROM reel._nearest('text', ARRAY[query::@extschema:vector@.halfvec], (NULL, NULL, NULL), depth) n), NULL, k);
    END IF;
    IF cardinality(matches) < k THEN
        matches := reel._text_shots(query, scope, NULL, depth, k);
    END IF;
    IF cardinality(matches) < k THEN
        matches := reel._text_shots(query, scope, NULL, NULL, k);
    END IF;
    RETURN QUERY SELECT * FROM unnest(matches);
END
$$;
COMMENT ON FUNCTION reel._nearest_text IS 'The k shots nearest to a vector: by the index where that is quicker and finds as many.';

CREATE OR REPLACE FUNCTION reel._method_text() RETURNS reel.search_method
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'text', 'text', 'phrase', true, 'Description'
$$;
COMMENT ON FUNCTION reel._method_text IS 'Registers the search method "text".';

CREATE OR REPLACE FUNCTION reel._match_text(examples reel._example[], scope reel._scope, k integer)
RETURNS SETOF reel._match
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted CONSTANT text[] := ARRAY(SELECT e.phrase FROM unnest(examples) e WHERE NOT e.negative);
    unwanted CONSTANT text[] := ARRAY(SELECT e.phrase FROM unnest(examples) e WHERE e.negative);
BEGIN
    IF reel._check_network('text', reel._text_network(), scope) THEN
        RETURN QUERY SELECT * FROM reel._nearest_text(reel._embed_phrases(wanted, unwanted), scope, k);
    END IF;
END
$$;
COMMENT ON FUNCTION reel._match_text IS 'The method text: the shots whose best keyframe is nearest to the phrases among the examples.';

CREATE OR REPLACE FUNCTION reel.search_text(
    phrase text,
    collection text DEFAULT NULL,
    k integer DEFAULT 20,
    video_ids bigint[] DEFAULT NULL,
    shot_ids bigint[] DEFAULT NULL
) RETURNS SETOF reel.hit
LANGUAGE sql STABLE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject('the phrase is NULL') WHERE phrase IS NULL;
    SELECT * FROM reel._search(
        ARRAY[(NULL, NULL, phrase, NULL, NULL, false)::reel._example], 'text', (collection, video_ids, shot_ids), k)
$$;
COMMENT ON FUNCTION reel.search_text IS 'The k shots that best fit a description in English.';
