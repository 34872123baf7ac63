-- These functions write nothing, yet are VOLATILE: one that has waited for a retraining needs a new snapshot to see
-- the rewritten table.

CREATE OR REPLACE FUNCTION reel._check_described(feature_set text, collection text, video_ids bigint[], relation text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    lacking record;
BEGIN
    EXECUTE format($query$
        SELECT f.collection, count(*) AS videos, min(f.relative_path) AS example
        FROM reel.files f
        WHERE ($1 IS NULL OR f.collection = $1) AND ($2 IS NULL OR f.video_id = ANY ($2)) AND f.missing_since IS NULL
          AND (SELECT true FROM reel.moments m WHERE m.video_id = f.video_id LIMIT 1)
          AND (SELECT true FROM reel.moments m JOIN %s USING (moment_id) WHERE m.video_id = f.video_id LIMIT 1) IS NULL
        GROUP BY 1 ORDER BY 1 LIMIT 1
        $query$, relation) INTO lacking USING collection, video_ids;
    IF lacking.videos > 0 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('%s video(s) of collection %L, such as %s, lack the feature set %L',
                             lacking.videos, lacking.collection, lacking.example, coalesce(feature_set, 'default')),
            HINT = 'Add it with: ' || coalesce((SELECT s.source FROM reel.feature_sets s WHERE s.name = feature_set),
                                               'pgreel load --features highlights') || reel._collection_option(lacking.collection)
                   || E'\nOr name a collection or videos that have it.';
    END IF;
END
$$;
COMMENT ON FUNCTION reel._check_described IS 'Refuse to pass over videos that have no rows in a table of features or scores. The feature set of a built-in model is NULL.';

CREATE OR REPLACE FUNCTION reel._scores_query(
    model text, collection text, video_ids bigint[],
    phrase text DEFAULT NULL, topic text DEFAULT NULL, moments bigint DEFAULT NULL, only_fitting boolean DEFAULT false
) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    chosen record;
    subject text;
BEGIN
    PERFORM reel._check_collection(collection);
    IF model = 'indoor' THEN
        PERFORM reel._reject('the model ''indoor'' classifies shots and does not rank moments', 'Its results are in reel.shot_sounds.');
    END IF;
    chosen := reel._hold_model(coalesce(model, 'standout'));
    PERFORM reel._check_described(chosen.feature_set, collection, video_ids, chosen.score_table);
    IF phrase IS NOT NULL OR topic IS NOT NULL THEN
        subject := reel._subject_query(phrase, topic, collection, video_ids,
                                       CASE WHEN moments < 1000000 THEN moments + 200 END::integer, only_fitting);
    END IF;
    RETURN format('SELECT m.moment_id, m.video_id, m.start_s, m.end_s, s.%I %s AS h_factor
                   FROM %s s JOIN reel.moments m USING (moment_id) JOIN reel.files f USING (video_id) %s
                   WHERE ($1::text IS NULL OR f.collection = $1) AND ($2::bigint[] IS NULL OR m.video_id = ANY ($2))',
                  chosen.score_column, CASE WHEN subject IS NOT NULL THEN '+ subject.fit' END,
                  chosen.score_table, 'JOIN (' || subject || ') subject USING (moment_id)');
END
$$;
COMMENT ON FUNCTION reel._scores_query IS
    'Lock a model against retraining, and give the query for its scores: $1 is the collection, $2 the videos. With a phrase, it covers at least so many best moments.';

CREATE OR REPLACE FUNCTION reel.moment_scores(
    model text DEFAULT 'standout',
    collection text DEFAULT NULL,
    video_ids bigint[] DEFAULT NULL,
    phrase text DEFAULT NULL,
    topic text DEFAULT NULL
) RETURNS TABLE (moment_id bigint, video_id bigint, start_s double precision, end_s double precision, h_factor double precision)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    scores CONSTANT text := reel._scores_query(model, collection, video_ids, phrase, topic);
BEGIN
    RETURN QUERY EXECUTE scores || ' ORDER BY m.video_id, m.start_s, m.end_s' USING collection, video_ids;
END
$$;
COMMENT ON FUNCTION reel.moment_scores IS 'The score of every moment, by video and time. With a topic, of those that show it.';

CREATE OR REPLACE FUNCTION reel._apart(video_ids bigint[], starts double precision[], ends double precision[], k integer)
RETURNS integer[]
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.ranking.overlap import apart
return call(apart, zip(video_ids, starts, ends), k)
$$;
COMMENT ON FUNCTION reel._apart IS 'The positions, from 0, of the first k ranges that overlap no range chosen before them.';

CREATE OR REPLACE FUNCTION reel.highlights(
    model text DEFAULT 'standout',
    collection text DEFAULT NULL,
    k integer DEFAULT 20,
    video_ids bigint[] DEFAULT NULL,
    phrase text DEFAULT NULL,
    topic text DEFAULT NULL
) RETURNS SETOF reel.highlight
LANGUAGE plpgsql ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    scores text;
    wanted bigint := 4 * k::bigint;
    best record;
    chosen integer[];
BEGIN
    PERFORM reel._check_k(k);
    scores := reel._scores_query(model, collection, video_ids, phrase, topic, wanted);
    LOOP
        EXECUTE format('SELECT array_agg(moment_id) AS moment_ids, array_agg(video_id) AS video_ids, array_agg(start_s) AS starts,
                               array_agg(end_s) AS ends, array_agg(h_factor) AS h_factors, count(*) AS found
                        FROM (%s ORDER BY h_factor DESC, moment_id LIMIT $3) best', scores)
        INTO best USING collection, video_ids, wanted;
        chosen := reel._apart(best.video_ids, best.starts, best.ends, k);
        EXIT WHEN k = 0 OR cardinality(chosen) = k OR best.found < wanted;
        wanted := 4 * wanted;
    END LOOP;
    RETURN QUERY
    SELECT c.rank::integer, b.h_factor, b.moment_id, b.video_id, v.path, b.start_s, b.end_s
    FROM unnest(best.moment_ids, best.video_ids, best.starts, best.ends, best.h_factors)
         WITH ORDINALITY AS b (moment_id, video_id, start_s, end_s, h_factor, place)
    JOIN unnest(chosen) WITH ORDINALITY AS c (place, rank) ON c.place + 1 = b.place
    JOIN reel.videos v USING (video_id)
    ORDER BY c.rank;
END
$$;
COMMENT ON FUNCTION reel.highlights IS 'The k best moments by a model, none of which overlap. A phrase or a topic asks for those that show it.';
