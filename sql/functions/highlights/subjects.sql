CREATE OR REPLACE FUNCTION reel._phrase_fits(phrase text, scope reel._scope, shots integer)
RETURNS TABLE (moment_id bigint, log_odds double precision, confidence double precision)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    classifiers reel._phrase_classifier[];
    weights @extschema:vector@.halfvec;
    best double precision;
BEGIN
    PERFORM reel._check_feature('text', scope);
    IF NOT reel._check_network('text', reel._text_network(), scope) THEN
        RETURN;
    END IF;
    classifiers := reel._phrase_classifiers(ARRAY[(NULL, NULL, phrase, NULL, NULL, false)::reel._example]);
    weights := classifiers[1].weights;
    IF shots IS NOT NULL THEN
        SELECT coalesce(array_agg(n.shot_id), '{}'), max(n.score) INTO scope.shot_ids, best
        FROM reel._nearest_text(classifiers, scope, shots) n;
        IF best < 0.5 THEN
            RAISE WARNING 'probably no shot shows %: the best confidence is %', quote_literal(phrase), trunc(best::numeric, 2);
        END IF;
    END IF;
    -- A keyframe stands for the part of its shot that is nearer to it than to another. A moment gets the means over
    -- its time. The bound on its start lets the index of moments serve the join.
    RETURN QUERY EXECUTE format($query$
        WITH spans AS MATERIALIZED (
            SELECT d.video_id, $2 - (d.embedding OPERATOR(@extschema:vector@.<#>) $3) AS log_odds,
                   coalesce((lag(k.time_s) OVER in_shot + k.time_s) / 2, s.start_s) AS start_s,
                   coalesce((k.time_s + lead(k.time_s) OVER in_shot) / 2, s.end_s) AS end_s
            FROM (SELECT * FROM reel.text_descriptors WHERE %s) d
            JOIN reel.keyframes k USING (keyframe_id) JOIN reel.shots s ON s.shot_id = d.shot_id
            WINDOW in_shot AS (PARTITION BY d.shot_id ORDER BY k.time_s)
        )
        SELECT m.moment_id, sum(p.log_odds * shared_s) / sum(shared_s), sum(shared_s / (1 + exp(-p.log_odds))) / sum(shared_s)
        FROM spans p
        JOIN reel.moments m ON m.video_id = p.video_id AND m.start_s > p.start_s - 60 AND m.start_s < p.end_s,
        LATERAL (SELECT least(m.end_s, p.end_s) - greatest(m.start_s, p.start_s)) shared (shared_s)
        WHERE shared_s > 0
        GROUP BY m.moment_id HAVING $4 IS NULL OR sum(shared_s) > 0.7 * (m.end_s - m.start_s)
        $query$, reel._scope_condition(scope)) USING scope, classifiers[1].bias, weights, shots;
END
$$;
COMMENT ON FUNCTION reel._phrase_fits IS 'The mean log-odds and the mean confidence that moments show a phrase: those in so many best shots, or with NULL all.';

CREATE OR REPLACE FUNCTION reel._topic_shares(topic text, collection text, video_ids bigint[])
RETURNS TABLE (moment_id bigint, share double precision)
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    WITH seen AS MATERIALIZED (
        SELECT a.video_id, range_agg(numrange(a.start_s::numeric, a.end_s::numeric)) AS ranges,
               (SELECT max(m.end_s - m.start_s) FROM reel.moments m WHERE m.video_id = a.video_id) AS longest_s
        FROM reel.sightings(topic, collection => collection, video_ids => video_ids) a GROUP BY a.video_id)
    SELECT m.moment_id, (sum(shared_s) / m.length_s::numeric)::float8
    FROM seen, unnest(seen.ranges) part,
    -- The bounds on a moment's start let the index find it.
    LATERAL (SELECT m.moment_id, m.end_s - m.start_s, least(m.end_s::numeric, upper(part)) - greatest(m.start_s::numeric, lower(part))
             FROM reel.moments m
             WHERE m.video_id = seen.video_id AND m.start_s BETWEEN lower(part) - seen.longest_s AND upper(part)
             OFFSET 0) m (moment_id, length_s, shared_s)
    WHERE shared_s > 0
    GROUP BY m.moment_id, m.length_s HAVING sum(shared_s) >= least(1, m.length_s / 2)
$$;
COMMENT ON FUNCTION reel._topic_shares IS 'The moments in which a topic is seen for a second or more, with the share of their time.';

CREATE OR REPLACE FUNCTION reel._subject_query(
    phrase text, topic text, collection text, video_ids bigint[], shots integer, only_fitting boolean
) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ids bigint[];
    fits double precision[];
BEGIN
    IF phrase IS NOT NULL AND topic IS NOT NULL THEN
        PERFORM reel._reject('give a phrase or a topic, not both');
    ELSIF topic IS NOT NULL THEN
        SELECT array_agg(t.moment_id), array_agg(2 * ln(t.share)) INTO ids, fits FROM reel._topic_shares(topic, collection, video_ids) t;
    ELSE
        -- Mean log-odds would not tell a moment that shows the phrase for half its time from one that never does.
        SELECT array_agg(p.moment_id), array_agg(p.log_odds) INTO ids, fits
        FROM (SELECT *, max(f.confidence) OVER () AS best FROM reel._phrase_fits(phrase, (collection, video_ids, NULL), shots) f) p
        WHERE only_fitting IS NOT TRUE OR p.confidence >= p.best / 3;
    END IF;
    RETURN format('SELECT * FROM unnest(%L::bigint[], %L::float8[]) f (moment_id, fit)', ids, fits);
END
$$;
COMMENT ON FUNCTION reel._subject_query IS 'A query for the moments that may show a phrase or a topic, with what that adds to their scores.';
