CREATE OR REPLACE FUNCTION reel._collection_option(collection text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ' --collection ''' || replace(collection, '''', '''\''''') || ''''
$$;
COMMENT ON FUNCTION reel._collection_option IS 'The option that names a collection, quoted for a shell.';

CREATE OR REPLACE FUNCTION reel._check_feature(feature text, scope reel._scope) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    lacking record;
BEGIN
    SELECT f.collection, count(*) AS videos, f.missing_since IS NOT NULL AS is_gone INTO lacking
    FROM reel.files f
    WHERE f.status <> 'failed' AND f.root IS NOT NULL AND NOT feature = ANY (f.features)
      AND (scope.collection IS NULL OR f.collection = scope.collection)
      AND (scope.video_ids IS NULL OR f.video_id = ANY (scope.video_ids))
      AND (scope.shot_ids IS NULL
           OR EXISTS (SELECT FROM reel.shots s WHERE s.video_id = f.video_id AND s.shot_id = ANY (scope.shot_ids)))
    GROUP BY 1, 3 ORDER BY 3, 1 LIMIT 1;
    IF lacking.is_gone THEN
        RAISE NOTICE USING
            MESSAGE = format('Skipped %s video(s) of collection %L whose files are gone, and which lack the feature %L. '
                             || 'See missing_since in reel.videos.', lacking.videos, lacking.collection, feature);
    ELSIF FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('collection %L has %s video(s) without the feature %L', lacking.collection, lacking.videos, feature),
            HINT = format('Add it with: pgreel load%s --features %s'
                          || E'\n' || 'Or narrow the search to a collection that has it, or remove such videos with reel.remove_video.',
                          reel._collection_option(lacking.collection), feature);
    END IF;
END
$$;
COMMENT ON FUNCTION reel._check_feature IS 'Refuse a search that would pass over videos which lack a feature, unless their files are gone.';

CREATE OR REPLACE FUNCTION reel._outdated_videos(feature text, network text, scope reel._scope) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    current CONSTANT bigint := coalesce((SELECT n.network_id FROM reel.networks n WHERE n.name = network), 0);
BEGIN
    -- Two ranges, unlike <>, can use the index on network_id.
    RETURN QUERY EXECUTE format('SELECT DISTINCT video_id FROM reel.%I WHERE (network_id < $2 OR network_id > $2) AND %s',
                                feature || '_descriptors', reel._scope_condition(scope))
    USING scope, current;
END
$$;
COMMENT ON FUNCTION reel._outdated_videos IS 'The videos whose rows in reel.FEATURE_descriptors were made by another network than the named one.';

CREATE OR REPLACE FUNCTION reel._check_network(feature text, network text, scope reel._scope) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    makers bigint[];
    outdated record;
BEGIN
    EXECUTE format('SELECT ARRAY[min(network_id), max(network_id)] FROM reel.%I', feature || '_descriptors') INTO makers;
    IF EXISTS (SELECT FROM reel.networks n WHERE n.network_id = ANY (makers) AND n.name <> network) THEN
        SELECT f.collection, count(*) AS videos, bool_and(f.missing_since IS NOT NULL) AS are_gone,
               array_agg(f.video_id ORDER BY f.video_id) AS video_ids INTO outdated
        FROM reel.files f WHERE f.video_id IN (SELECT reel._outdated_videos(feature, network, scope))
        GROUP BY 1 ORDER BY 1 LIMIT 1;
        IF FOUND THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('collection %L has %s video(s) whose feature %L was made by another network than %s',
                                 outdated.collection, outdated.videos, feature, network),
                HINT = CASE WHEN outdated.are_gone
                    THEN format('Their files are gone. Bring them back and run: pgreel load%s' || E'\n'
                                || 'Or remove the videos: SELECT reel.remove_video(id) FROM unnest(%L::bigint[]) id',
                                reel._collection_option(outdated.collection), outdated.video_ids)
                    ELSE format('Describe them again, keeping their ids and judgments, with: pgreel load%s',
                                reel._collection_option(outdated.collection)) END;
        END IF;
    END IF;
    RETURN makers[1] IS NOT NULL AND EXISTS (SELECT FROM reel.networks n WHERE n.name = network);
END
$$;
COMMENT ON FUNCTION reel._check_network IS 'Refuse descriptors of another network, which cannot be compared. Returns whether there are any to search.';
