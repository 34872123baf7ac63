CREATE OR REPLACE FUNCTION reel._reject(message text, hint text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF hint IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = message;
    END IF;
    RAISE invalid_parameter_value USING MESSAGE = message, HINT = hint;
END
$$;
COMMENT ON FUNCTION reel._reject IS 'Raise the error for a wrong argument.';

CREATE OR REPLACE FUNCTION reel._reject_name(kind text, name text, known text[]) RETURNS void
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject(
        format('there is no %s named %L', kind, name),
        CASE WHEN cardinality(known) > 0
             THEN format('Choose from: %s%s.', array_to_string(known[:30], ', '), CASE WHEN cardinality(known) > 30 THEN ', ..' END)
             ELSE format('There is no %s yet.', kind) END)
$$;
COMMENT ON FUNCTION reel._reject_name IS 'Raise the error for an unknown name, listing the known ones.';

CREATE OR REPLACE FUNCTION reel._check_collection(collection text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF collection IS NOT NULL AND NOT EXISTS (SELECT FROM reel.collections c WHERE c.name = collection) THEN
        PERFORM reel._reject_name('collection', collection, ARRAY(SELECT c.name FROM reel.collections c ORDER BY 1));
    END IF;
END
$$;
COMMENT ON FUNCTION reel._check_collection IS 'Refuse an unknown collection. NULL stands for all.';

CREATE OR REPLACE FUNCTION reel._check_k(k integer) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF k IS NULL OR k < 0 THEN
        PERFORM reel._reject(format('k is the number of results and cannot be %s', coalesce(k::text, 'NULL')));
    END IF;
END
$$;
COMMENT ON FUNCTION reel._check_k IS 'Refuse a number of results that is NULL or negative.';

CREATE OR REPLACE FUNCTION reel._check_feature(feature text, scope reel._scope) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    lacking record;
BEGIN
    SELECT f.collection, count(*) AS videos INTO lacking
    FROM reel.files f
    WHERE f.status <> 'failed' AND f.root IS NOT NULL AND NOT feature = ANY (f.features)
      AND (scope.collection IS NULL OR f.collection = scope.collection)
      AND (scope.video_ids IS NULL OR f.video_id = ANY (scope.video_ids))
      AND (scope.shot_ids IS NULL
           OR EXISTS (SELECT FROM reel.shots s WHERE s.video_id = f.video_id AND s.shot_id = ANY (scope.shot_ids)))
    GROUP BY 1 ORDER BY 1 LIMIT 1;
    IF FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('collection %L has %s video(s) without the feature %L', lacking.collection, lacking.videos, feature),
            HINT = format('Add it with: pgreel load%s --features %s'
                          || E'\n' || 'Or narrow the search to a collection that has it.',
                          reel._collection_option(lacking.collection), feature);
    END IF;
END
$$;
COMMENT ON FUNCTION reel._check_feature IS 'Refuse a search that would pass over videos which lack a feature.';
