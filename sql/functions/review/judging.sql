CREATE OR REPLACE FUNCTION reel._topic_card(topic text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_topic(topic);
    SELECT to_jsonb(t) || to_jsonb(j) || jsonb_build_object('examples', ARRAY(
        SELECT jsonb_build_object('example_id', e.example_id, 'phrase', e.phrase, 'box', e.box, 'negative', e.negative)
               || coalesce(reel._picture(e.keyframe_id), '{}')
        FROM reel.examples e WHERE e.topic = $1 ORDER BY e.negative, e.box IS NULL, e.example_id))
    FROM reel.topics t,
         (SELECT count(*) AS judged, count(*) FILTER (WHERE j.relevant) AS accepted, coalesce(max(j.elapsed_s), 0) AS elapsed_s
          FROM reel.judgments j WHERE j.topic = $1 AND NOT j.imported) j
    WHERE t.name = $1
$$;
COMMENT ON FUNCTION reel._topic_card IS 'A topic with its examples, and how far searchers have come with it.';

CREATE OR REPLACE FUNCTION reel._accepted_cards(topic text, k integer) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(jsonb_agg(
        reel._shot_cards(ARRAY[j.shot_id]) -> 0 || coalesce(reel._picture(j.keyframe_id), '{}') || jsonb_build_object('box', j.box)
        ORDER BY j.judged_at DESC), '[]')
    FROM (SELECT * FROM reel.judgments j WHERE j.topic = $1 AND j.relevant AND NOT j.imported ORDER BY j.judged_at DESC LIMIT k) j
$$;
COMMENT ON FUNCTION reel._accepted_cards IS 'The k shots that were last accepted for a topic, as they were shown.';

CREATE OR REPLACE FUNCTION reel._record_judgments(topic text, verdicts jsonb, judged_by text, elapsed_s double precision)
RETURNS jsonb
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject(format('%s has meanwhile %s shot %s, on another page', j.judged_by,
                               CASE WHEN j.relevant THEN 'accepted' ELSE 'rejected' END, j.shot_id))
    FROM jsonb_to_recordset(verdicts) v (shot_id bigint, was boolean, relevant boolean)
    JOIN reel.judgments j ON j.topic = $1 AND j.shot_id = v.shot_id AND NOT j.imported
    WHERE j.relevant IS DISTINCT FROM v.was AND j.relevant IS DISTINCT FROM v.relevant;
    SELECT reel.unjudge(topic, v.shot_id)
    FROM jsonb_to_recordset(verdicts) v (shot_id bigint, relevant boolean) WHERE v.relevant IS NULL;
    SELECT reel.judge(topic, v.shot_id, v.relevant, judged_by, elapsed_s, v.keyframe_id, v.box)
    FROM jsonb_to_recordset(verdicts) v (shot_id bigint, relevant boolean, keyframe_id bigint, box integer[])
    WHERE v.relevant IS NOT NULL;
    SELECT reel._topic_card(topic)
$$;
COMMENT ON FUNCTION reel._record_judgments IS 'Store several judgments together, unless one overturns a judgment that the page has not seen. NULL takes one back.';

CREATE OR REPLACE FUNCTION reel._export_judged(run text, topics text[], collection text, as_xml boolean) RETURNS text
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT FROM reel.create_run(run, 'judged', collection, topics => topics,
                                replace => EXISTS (SELECT FROM reel.runs r WHERE r.name = run AND r.recipe = 'judged'));
    SELECT CASE WHEN as_xml THEN reel.run_xml(run) ELSE reel.run_trec(run) END
$$;
COMMENT ON FUNCTION reel._export_judged IS 'Store the accepted shots as a run and give its file. It replaces only a run of the same kind.';
