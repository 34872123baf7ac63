-- The measures of trec_eval. A shot without a judgment counts as not relevant.

CREATE OR REPLACE FUNCTION reel._measures(
    topic text, shot_ids bigint[], k integer,
    OUT retrieved integer, OUT relevant integer, OUT relevant_retrieved integer, OUT unjudged integer,
    OUT average_precision double precision, OUT precision_at_k double precision, OUT r_precision double precision
)
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject('precision needs a k of 1 or more') WHERE (k >= 1) IS NOT TRUE;
    WITH truth AS (SELECT * FROM reel.relevance(topic)),
    total AS (
        SELECT count(*) FILTER (WHERE t.relevant) AS relevant, CASE WHEN count(*) > 0 THEN 1::float8 END AS if_judged
        FROM truth t
    ),
    ranked AS (SELECT h.rank, t.relevant FROM unnest(shot_ids) WITH ORDINALITY h (shot_id, rank) LEFT JOIN truth t USING (shot_id)),
    found AS (SELECT r.rank, row_number() OVER (ORDER BY r.rank) AS so_far FROM ranked r WHERE r.relevant)
    SELECT (SELECT count(*) FROM ranked), total.relevant, (SELECT count(*) FROM found),
           (SELECT count(*) FROM ranked r WHERE r.relevant IS NULL),
           if_judged * (SELECT coalesce(sum(so_far::float8 / rank), 0) FROM found) / greatest(total.relevant, 1),
           if_judged * (SELECT count(*) FROM found WHERE rank <= k) / k,
           if_judged * (SELECT count(*) FROM found WHERE rank <= total.relevant) / greatest(total.relevant, 1)
    FROM total
$$;
COMMENT ON FUNCTION reel._measures IS 'All measures of distinct shots in the given order.';

CREATE OR REPLACE FUNCTION reel.evaluate(
    topic text, hits reel.hit[], k integer DEFAULT 10,
    OUT retrieved integer, OUT relevant integer, OUT relevant_retrieved integer, OUT unjudged integer,
    OUT average_precision double precision, OUT precision_at_k double precision, OUT r_precision double precision
)
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM reel._measures(topic, ARRAY(SELECT h.shot_id FROM reel._trec_order(hits) h ORDER BY h.rank), k)
$$;
COMMENT ON FUNCTION reel.evaluate IS 'All measures of a result set for a topic. They are NULL if the topic has no judgments.';

CREATE OR REPLACE FUNCTION reel.average_precision(topic text, hits reel.hit[]) RETURNS double precision
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT (reel.evaluate(topic, hits)).average_precision
$$;
COMMENT ON FUNCTION reel.average_precision IS 'The mean precision at the rank of each relevant shot; 0 for one that is missed.';

CREATE OR REPLACE FUNCTION reel.precision_at(topic text, hits reel.hit[], k integer DEFAULT 10) RETURNS double precision
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT (reel.evaluate(topic, hits, k)).precision_at_k
$$;
COMMENT ON FUNCTION reel.precision_at IS 'The relevant share of the first k ranks.';

CREATE OR REPLACE FUNCTION reel.r_precision(topic text, hits reel.hit[]) RETURNS double precision
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT (reel.evaluate(topic, hits)).r_precision
$$;
COMMENT ON FUNCTION reel.r_precision IS 'The precision at as many ranks as the topic has relevant shots.';

CREATE OR REPLACE FUNCTION reel.evaluate_run(run text, k integer DEFAULT 10) RETURNS TABLE (
    topic text, retrieved integer, relevant integer, relevant_retrieved integer, unjudged integer,
    average_precision double precision, precision_at_k double precision, r_precision double precision
)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 30 SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_run(run);
    SELECT reel._reject(format('no topic of run %L has judgments', run),
                        'Import them with pgreel runs import-judgments, or judge shots with reel.judge.')
    WHERE NOT EXISTS (SELECT FROM reel.run_topics t JOIN reel.judgments j USING (topic) WHERE t.run = $1);
    SELECT t.topic, e.*
    FROM reel.run_topics t, reel._measures(t.topic, ARRAY(
        SELECT r.shot_id FROM reel._run_ranks r WHERE r.run = t.run AND r.topic = t.topic ORDER BY r.score DESC, r.rank), k) e
    WHERE t.run = $1 ORDER BY 1
$$;
COMMENT ON FUNCTION reel.evaluate_run IS 'All measures for each topic that a run answered.';

CREATE OR REPLACE FUNCTION reel.mean_average_precision(run text) RETURNS double precision
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT avg(e.average_precision) FROM reel.evaluate_run(run) e
$$;
COMMENT ON FUNCTION reel.mean_average_precision IS 'MAP over the topics of a run that have judgments.';
