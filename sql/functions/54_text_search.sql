CREATE OR REPLACE FUNCTION reel._embed_phrases(wanted text[], unwanted text[]) RETURNS real[]
LANGUAGE plpython3u STABLE STRICT COST 1000000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.text import embed_query
return embed_query(plpy, wanted, unwanted)
$$;
COMMENT ON FUNCTION reel._embed_phrases IS 'The vector to search with: the mean of the wanted phrases, less half the mean of the unwanted.';

CREATE OR REPLACE FUNCTION reel._match_text(examples reel._example[], scope reel._scope, k integer)
RETURNS SETOF reel._match
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    wanted CONSTANT text[] := ARRAY(SELECT e.phrase FROM unnest(examples) e WHERE e.phrase IS NOT NULL AND NOT e.negative);
    unwanted CONSTANT text[] := ARRAY(SELECT e.phrase FROM unnest(examples) e WHERE e.phrase IS NOT NULL AND e.negative);
    query @extschema:vector@.halfvec;
BEGIN
    IF cardinality(wanted) = 0 THEN
        PERFORM reel._reject('method ''text'' needs a phrase', 'Use reel.search_text, or a topic that has a phrase.');
    END IF;
    PERFORM reel._check_feature('text', scope);
    IF NOT EXISTS (SELECT FROM reel.text_descriptors) THEN
        RETURN;
    END IF;
    query := reel._embed_phrases(wanted, unwanted)::@extschema:vector@.halfvec;
    RETURN QUERY
    SELECT * FROM (
        SELECT DISTINCT ON (d.shot_id) d.shot_id, -(d.embedding OPERATOR(@extschema:vector@.<#>) query) AS score, d.keyframe_id, NULL::float8, NULL::integer[]
        FROM reel.text_descriptors d
        WHERE (scope.collection IS NULL OR d.video_id IN (SELECT f.video_id FROM reel.files f WHERE f.collection = scope.collection))
          AND (scope.video_ids IS NULL OR d.video_id = ANY (scope.video_ids))
          AND (scope.shot_ids IS NULL OR d.shot_id = ANY (scope.shot_ids))
        ORDER BY 1, 2 DESC, 3) best
    ORDER BY 2 DESC, 1 LIMIT k;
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
