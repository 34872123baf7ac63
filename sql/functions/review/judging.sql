CREATE OR REPLACE FUNCTION reel._topic_card(topic text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_topic(topic);
    SELECT to_jsonb(t) || to_jsonb(j) || jsonb_build_object('losses', reel._topic_losses($1), 'examples', ARRAY(
        SELECT jsonb_build_object('example_id', e.example_id, 'phrase', e.phrase, 'box', e.box, 'negative', e.negative)
               || coalesce(reel._picture(e.keyframe_id), '{}')
        FROM reel.examples e WHERE e.topic = $1 ORDER BY e.negative, e.box IS NULL, e.example_id),
        'written', ARRAY(SELECT w.words FROM reel.topic_words w WHERE w.topic = $1 ORDER BY 1))
    FROM reel.topics t,
         (SELECT count(*) AS judged, count(*) FILTER (WHERE j.relevant) AS accepted, coalesce(max(j.elapsed_s), 0) AS elapsed_s
          FROM reel.judgments j WHERE j.topic = $1 AND NOT j.imported) j
    WHERE t.name = $1
$$;
COMMENT ON FUNCTION reel._topic_card IS 'A topic with its examples, and how far searchers have come with it.';

CREATE OR REPLACE FUNCTION reel._judged_cards(topic text, relevant boolean, before timestamptz, before_shot bigint, k integer)
RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_topic(topic);
    SELECT coalesce(jsonb_agg(
        reel._shot_cards(ARRAY[j.shot_id]) -> 0 || coalesce(reel._picture(j.keyframe_id), '{}')
        || jsonb_build_object('box', j.box, 'relevant', j.relevant, 'judged_by', j.judged_by, 'judged_at', j.judged_at)
        ORDER BY j.judged_at DESC, j.shot_id DESC), '[]')
    FROM (SELECT * FROM reel.judgments j
          WHERE j.topic = $1 AND j.relevant = $2 AND NOT j.imported AND (before IS NULL OR (j.judged_at, j.shot_id) < (before, before_shot))
          ORDER BY j.judged_at DESC, j.shot_id DESC LIMIT k) j
$$;
COMMENT ON FUNCTION reel._judged_cards IS 'A page of a topic''s accepted or rejected shots as they were shown, newest first.';

CREATE OR REPLACE FUNCTION reel._judging_state(topic text, shot_ids bigint[], k integer) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._topic_card(topic) || jsonb_build_object(
        'latest', reel._judged_cards(topic, true, NULL, NULL, k),
        'verdicts', ARRAY(SELECT to_jsonb(j) FROM reel.judgments j WHERE j.topic = $1 AND j.shot_id = ANY (shot_ids) AND NOT j.imported))
$$;
COMMENT ON FUNCTION reel._judging_state IS 'A topic''s card, with its k last accepted shots and the verdicts on some shots.';

CREATE OR REPLACE FUNCTION reel._record_judgments(topic text, verdicts jsonb, judged_by text, elapsed_s double precision, step uuid)
RETURNS jsonb
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    given record;
    kept jsonb := '[]';
BEGIN
    PERFORM reel._check_topic(topic), reel._lock_topic(topic);
    FOR given IN
        SELECT v.*, to_jsonb(j) AS stored, j.relevant IS DISTINCT FROM v.was AND j.relevant IS DISTINCT FROM v.relevant AND j.relevant IS NOT NULL AS is_unseen
        FROM jsonb_to_recordset(verdicts) v (shot_id bigint, was boolean, relevant boolean, keyframe_id bigint, box integer[])
        LEFT JOIN reel.judgments j ON j.topic = $1 AND j.shot_id = v.shot_id AND NOT j.imported
    LOOP
        IF given.is_unseen THEN
            kept := kept || given.stored;
        ELSE
            PERFORM reel._add_judgment(topic, given.shot_id, given.relevant, judged_by, elapsed_s, given.keyframe_id, given.box, step);
        END IF;
    END LOOP;
    RETURN kept;
END
$$;
COMMENT ON FUNCTION reel._record_judgments IS
    'Store verdicts as one step. One that would overturn a judgment which the page has not seen is left out; those judgments are returned.';

CREATE OR REPLACE FUNCTION reel._export_choices() RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT jsonb_build_object(
        'runs', ARRAY(SELECT jsonb_build_object('name', r.name, 'recipe', r.recipe) FROM reel.runs r),
        'accepted', ARRAY(
            SELECT jsonb_build_object('topic', j.topic, 'collection', f.collection, 'shots', count(*))
            FROM reel.judgments j JOIN reel.shots s USING (shot_id) JOIN reel.files f USING (video_id)
            WHERE j.relevant AND NOT j.imported GROUP BY j.topic, f.collection))
$$;
COMMENT ON FUNCTION reel._export_choices IS 'The stored runs, and how many shots are accepted for each topic in each collection.';

CREATE OR REPLACE FUNCTION reel._export_judged(run text, topics text[], collection text, as_xml boolean, replace boolean) RETURNS text
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject('no accepted shot is among those topics and collections, so the run would be empty')
    FROM reel.create_run(run, 'judged', collection, 2147483647, topics => topics,
                         replace => $5 AND EXISTS (SELECT FROM reel.runs r WHERE r.name = run AND r.recipe = 'judged')) made
    HAVING sum(made.results) = 0;
    SELECT CASE WHEN as_xml THEN reel.run_xml(run) ELSE reel.run_trec(run) END
$$;
COMMENT ON FUNCTION reel._export_judged IS 'Store the accepted shots as a run and give its file. On request it replaces a run of the same kind.';
