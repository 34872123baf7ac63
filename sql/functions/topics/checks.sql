-- Examining footage for a topic is slow, so reel.topic_checks keeps each video's result under two keys. `examined`
-- changes with the topic's examples or the video, and `taught` with its judgments, which are quick to apply again.

CREATE OR REPLACE FUNCTION reel._examine(topic text, video_ids bigint[], keys uuid[])
RETURNS TABLE (video_id bigint, examined uuid, findings bytea, confidences jsonb)
LANGUAGE plpython3u STABLE STRICT COST 1000000 SET search_path = pg_catalog, pg_temp SET jit = off AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.sightings import checks
return call(checks, topic, video_ids, keys)
$$;
COMMENT ON FUNCTION reel._examine IS 'Examine the videos that have no kept findings under their keys, and apply the judgments to all.';

CREATE OR REPLACE FUNCTION reel._lessons(topic text) RETURNS TABLE (video_id bigint, relevant boolean, keyframe_ids bigint[])
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT l.video_id, l.relevant, l.keyframe_ids
    FROM (SELECT s.video_id, j.relevant, j.judged_at,
                 ARRAY(SELECT k.keyframe_id FROM reel.keyframes k
                       WHERE k.shot_id = j.shot_id AND (j.relevant AND k.keyframe_id <> j.keyframe_id) IS NOT TRUE ORDER BY 1)
          FROM reel.judgments j JOIN reel.shots s USING (shot_id) WHERE j.topic = $1 AND NOT j.imported
          UNION ALL
          SELECT r.video_id, r.relevant, r.judged_at,
                 ARRAY(SELECT k.keyframe_id FROM reel.keyframes k
                       WHERE k.video_id = r.video_id AND reel._time_range(r.start_s, r.end_s) @> k.time_s::numeric ORDER BY 1)
          FROM reel.judged_ranges r WHERE r.topic = $1) l (video_id, relevant, judged_at, keyframe_ids)
    ORDER BY l.judged_at DESC, l.keyframe_ids
$$;
COMMENT ON FUNCTION reel._lessons IS 'The keyframes of each judged shot and range, the latest judgment first.';

CREATE OR REPLACE FUNCTION reel._keep_checks(topic text, checks reel._check[], taught uuid) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' AS $$
BEGIN
    -- On a subscriber, a row of its own would collide with the publisher's.
    IF NOT current_setting('transaction_read_only')::boolean
       AND NOT EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = 'reel.topic_checks'::regclass) THEN
        INSERT INTO reel.topic_checks (topic, video_id, examined, findings, confidences, taught)
        SELECT $1, c.*, $3 FROM unnest(checks) c ORDER BY c.video_id
        ON CONFLICT ON CONSTRAINT topic_checks_pkey DO UPDATE
        SET (examined, findings, confidences, taught) = (excluded.examined, excluded.findings, excluded.confidences, excluded.taught);
    END IF;
EXCEPTION WHEN insufficient_privilege OR lock_not_available OR transaction_rollback OR foreign_key_violation THEN
    NULL;  -- The role only reads, or another session is changing the same rows. The answer does not need them.
END
$$;
COMMENT ON FUNCTION reel._keep_checks IS 'Store results for later calls, if that can be done without waiting or failing.';

CREATE OR REPLACE FUNCTION reel._picture_confidences(topic text, scope reel._scope)
RETURNS TABLE (keyframe_id bigint, confidence double precision, unaided boolean, box integer[])
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_variable
DECLARE
    examples CONSTANT text := md5(concat(
        reel._sql_digest(), (SELECT extversion FROM pg_extension WHERE extname = 'pgreel'),
        ARRAY(SELECT n.network_id FROM reel.networks n ORDER BY 1),
        ARRAY(SELECT (encode(e.digest, 'hex'), e.keyframe_id, e.box, e.negative, e.from_clip) FROM reel.examples e
              WHERE e.topic = topic AND e.phrase IS NULL ORDER BY e.example_id)));
    taught uuid;
    judged bigint[];
    kept jsonb[];
    stale bigint[];
    checks reel._check[];
BEGIN
    PERFORM reel._check_feature('object', scope);
    SELECT md5(coalesce(string_agg(l::text, ''), '')), coalesce(array_agg(l.video_id), '{}') INTO taught, judged FROM reel._lessons(topic) l;
    -- What a judgment teaches also changes when its own video is examined again, as after it gained a feature.
    taught := md5(concat(taught, ARRAY(SELECT v.key FROM reel._check_keys(examples, NULL, judged) v ORDER BY 1)));
    SELECT array_agg(c.confidences) FILTER (WHERE c.confidences <> '[]'), array_agg(v.video_id) FILTER (WHERE c.topic IS NULL)
    INTO kept, stale
    FROM reel._check_keys(examples, scope.collection, scope.video_ids) v
    LEFT JOIN reel.topic_checks c ON (c.topic, c.video_id, c.examined, c.taught) = (topic, v.video_id, v.key, taught);

    IF stale IS NOT NULL AND reel._check_network('object', reel._object_network(), scope) THEN
        checks := ARRAY(
            SELECT e::reel._check
            FROM (SELECT array_agg(v.video_id) AS video_ids, array_agg(v.key) AS keys
                  FROM reel._check_keys(examples, NULL, stale || judged) v) v,
                 reel._examine(topic, v.video_ids, v.keys) e);
        PERFORM reel._keep_checks(topic, checks, taught);
        kept := kept || ARRAY(SELECT c.confidences FROM unnest(checks) c JOIN unnest(stale) s ON s = c.video_id);
    END IF;
    RETURN QUERY
    SELECT f.* FROM unnest(kept) k,
                    jsonb_to_recordset(k) f (keyframe_id bigint, confidence double precision, unaided boolean, box integer[]);
END
$$;
COMMENT ON FUNCTION reel._picture_confidences IS 'The keyframes that may show a topic of pictures. `unaided` ones count without any judgment.';

CREATE OR REPLACE FUNCTION reel._check_keys(examples text, collection text, video_ids bigint[])
RETURNS TABLE (video_id bigint, key uuid)
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
    SELECT f.video_id, md5(concat(examples, f.video_id, f.features, encode(timestamptz_send(f.loaded_at), 'hex')))::uuid
    FROM reel.files f
    WHERE 'object' = ANY (f.features) AND ($2 IS NULL OR f.collection = $2) AND ($3 IS NULL OR f.video_id = ANY ($3))
$$;
COMMENT ON FUNCTION reel._check_keys IS 'For each video, a digest of it and of the examples that it is examined for.';
