CREATE OR REPLACE FUNCTION reel._text_network() RETURNS text
LANGUAGE plpython3u IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.runtime.network_names import SIGLIP_PICTURES
return SIGLIP_PICTURES
$$;
COMMENT ON FUNCTION reel._text_network IS 'The name of the network that this version computes the feature text with.';

CREATE OR REPLACE FUNCTION reel._encode_phrases(phrases text[], negatives boolean[]) RETURNS SETOF reel._phrase_classifier
LANGUAGE plpython3u STABLE STRICT ROWS 2 COST 1000000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.text import classifiers_of
return call(classifiers_of, phrases, negatives)
$$;
COMMENT ON FUNCTION reel._encode_phrases IS 'Run the network on each phrase, and make a classifier of its vector.';

CREATE OR REPLACE FUNCTION reel._phrase_classifiers(examples reel._example[]) RETURNS reel._phrase_classifier[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT reel._encode_phrases(array_agg(e.phrase), array_agg(e.negative))
                 FROM unnest(reel._examples_of(examples, 'phrase')) e)
$$;
COMMENT ON FUNCTION reel._phrase_classifiers IS 'The classifiers of the phrases among the examples. There are none unless a phrase is positive.';

CREATE OR REPLACE FUNCTION reel._odds_expression(classifier reel._phrase_classifier) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    -- The operator <#> gives the negative of the inner product.
    SELECT format($odds$%L::float8 - (embedding OPERATOR(@extschema:vector@.<#>) %L::@extschema:vector@.halfvec)$odds$,
                  classifier.bias, classifier.weights::@extschema:vector@.halfvec)
$$;
COMMENT ON FUNCTION reel._odds_expression IS 'SQL for the log-odds that a classifier gives a row of reel.text_descriptors.';

CREATE OR REPLACE FUNCTION reel._confidence_expression(classifiers reel._phrase_classifier[]) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('(1 / (1 + exp(-greatest(%s)))%s)', string_agg(odds, ', ') FILTER (WHERE NOT c.negative),
                  ' / (1 + exp(greatest(' || string_agg(odds, ', ') FILTER (WHERE c.negative) || ')))')
    FROM unnest(classifiers) c, reel._odds_expression(c) odds
$$;
COMMENT ON FUNCTION reel._confidence_expression IS
    'SQL for the confidence that a row of reel.text_descriptors shows one of the positive phrases and none of the negative ones.';

CREATE OR REPLACE FUNCTION reel._phrase_confidences(examples reel._example[], scope reel._scope)
RETURNS TABLE (keyframe_id bigint, shot_id bigint, video_id bigint, confidence double precision)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    PERFORM reel._check_collection(scope.collection), reel._check_feature('text', scope);
    IF reel._examples_of(examples, 'phrase') IS NOT NULL AND reel._check_network('text', reel._text_network(), scope) THEN
        RETURN QUERY EXECUTE format(
            'SELECT keyframe_id, shot_id, video_id, %1$s FROM reel.text_descriptors WHERE %2$s AND %1$s >= 0.05',
            reel._confidence_expression(reel._phrase_classifiers(examples)), reel._scope_condition(scope))
        USING scope;
    END IF;
END
$$;
COMMENT ON FUNCTION reel._phrase_confidences IS
    'Every keyframe in the scope that shows the phrases among the examples with a confidence of at least 0.05.';

CREATE OR REPLACE FUNCTION reel._text_shots(classifiers reel._phrase_classifier[], scope reel._scope, depth bigint, k integer)
RETURNS reel._match[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    matches reel._match[];
BEGIN
    EXECUTE format($query$
        SELECT ARRAY(
            WITH nearest AS (
                SELECT shot_id, %s AS score, keyframe_id FROM reel.text_descriptors WHERE %s
                ORDER BY score DESC, shot_id, keyframe_id LIMIT $2)
            SELECT (shot_id, score, keyframe_id, NULL, NULL)::reel._match
            FROM (SELECT DISTINCT ON (shot_id) * FROM nearest ORDER BY shot_id, score DESC, keyframe_id) best
            ORDER BY score DESC, shot_id LIMIT $3)
        $query$, reel._confidence_expression(classifiers), reel._scope_condition(scope))
    INTO matches USING scope, depth, k;
    RETURN matches;
END
$$;
COMMENT ON FUNCTION reel._text_shots IS 'Score every keyframe in the scope, and give the k best shots among the best depth keyframes.';

CREATE OR REPLACE FUNCTION reel._scanned_text_shots(classifiers reel._phrase_classifier[], scope reel._scope, k integer)
RETURNS reel._match[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- Keeping only the best keyframes is much cheaper than grouping all of them by shot.
    matches CONSTANT reel._match[] := reel._text_shots(classifiers, scope, 1000 + 10::bigint * k, k);
BEGIN
    RETURN CASE WHEN cardinality(matches) < k THEN reel._text_shots(classifiers, scope, 1e18::bigint, k) ELSE matches END;
END
$$;
COMMENT ON FUNCTION reel._scanned_text_shots IS 'The k shots with the highest confidence, exactly.';

CREATE OR REPLACE FUNCTION reel._indexed_text_shots(classifiers reel._phrase_classifier[], scope reel._scope, k integer)
RETURNS reel._match[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET max_parallel_workers_per_gather = 0 AS $$
DECLARE
    unpacked CONSTANT bigint[] := ARRAY(
        SELECT id FROM unnest((SELECT reel._unpacked_text_videos())) id WHERE scope.video_ids IS NULL OR id = ANY (scope.video_ids));
    matches reel._match[] := reel._scanned_text_shots(
        classifiers, (NULL, NULL, reel._text_shortlist(classifiers, scope, 400 + 8 * k)), k);
BEGIN
    IF cardinality(unpacked) > 0 THEN
        matches := matches || reel._scanned_text_shots(classifiers, (scope.collection, unpacked, scope.shot_ids), k);
    END IF;
    RETURN ARRAY(SELECT reel._best_shots(matches, k));
END
$$;
COMMENT ON FUNCTION reel._indexed_text_shots IS 'The k best of the shots that the index shortlists and of those that it lacks, with their exact scores.';

CREATE OR REPLACE FUNCTION reel._nearest_text(classifiers reel._phrase_classifier[], scope reel._scope, k integer)
RETURNS SETOF reel._match
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- As an argument of unnest, the search would run once more while the planner estimates its rows.
    matches reel._match[];
BEGIN
    -- The shortlist for a larger k would hold much of the footage.
    IF k <= 10000 AND reel._uses_index('text') THEN
        matches := reel._indexed_text_shots(classifiers, scope, k);
    ELSE
        matches := reel._scanned_text_shots(classifiers, scope, k);
    END IF;
    RETURN QUERY SELECT * FROM unnest(matches);
END
$$;
COMMENT ON FUNCTION reel._nearest_text IS 'The k shots with the highest confidence, by the index if there is one.';

CREATE OR REPLACE FUNCTION reel._method_text() RETURNS reel.search_method
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'text', 'text', 'phrase', true, 'Description'
$$;
COMMENT ON FUNCTION reel._method_text IS 'Registers the search method "text".';

CREATE OR REPLACE FUNCTION reel._match_text(examples reel._example[], scope reel._scope, k integer)
RETURNS SETOF reel._match
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF reel._check_network('text', reel._text_network(), scope) THEN
        RETURN QUERY SELECT * FROM reel._nearest_text(reel._phrase_classifiers(examples), scope, k);
    END IF;
END
$$;
COMMENT ON FUNCTION reel._match_text IS 'The method text: each shot scores the confidence of its best keyframe.';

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
COMMENT ON FUNCTION reel.search_text IS 'The k shots that best fit a description in English. The score is a confidence: from 0.5, the shot probably shows it.';
