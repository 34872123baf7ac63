CREATE OR REPLACE FUNCTION reel._surroundings(moment_ids bigint[])
RETURNS TABLE (moment_id bigint, video_id bigint, start_s double precision, end_s double precision, place bigint,
               frame_rate double precision, duration_s double precision, quality double precision,
               cuts double precision[], sentences double precision[], words double precision[], look bytea)
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    WITH given AS MATERIALIZED (
        SELECT m.*, g.number FROM unnest(moment_ids) WITH ORDINALITY AS g (moment_id, number) JOIN reel.moments m USING (moment_id)
    ), timelines AS MATERIALIZED (
        -- Shots are indexed by number. A binary search in these arrays finds the numbers near a time.
        SELECT video_id, array_agg(s.start_s ORDER BY s.number) AS starts, array_agg(s.number ORDER BY s.number) AS numbers,
               (SELECT max(l.end_s - l.start_s) FROM reel.speech l WHERE l.video_id = s.video_id) AS longest_line_s
        FROM reel.shots s WHERE s.video_id = ANY (ARRAY(SELECT DISTINCT video_id FROM given)) GROUP BY video_id
    ), placed AS MATERIALIZED (
        SELECT m.*, t.numbers[greatest(1, width_bucket(m.start_s - 6, t.starts))] AS first_shot,
               t.numbers[width_bucket(m.end_s + 6, t.starts)] AS last_shot,
               m.start_s - 6 - coalesce(t.longest_line_s, 'Infinity') AS first_line_s
        FROM given m LEFT JOIN timelines t USING (video_id)
    )
    -- A video that was imported as moments has no rate or length of its own.
    SELECT m.moment_id, m.video_id, m.start_s, m.end_s, dense_rank() OVER (ORDER BY v.recorded_at, v.path, v.video_id),
           CASE WHEN v.frame_rate >= 1 THEN v.frame_rate ELSE 25 END, coalesce(v.duration_s, 'Infinity'),
           coalesce(v.width::float8 * v.height * least(v.frame_rate, 24), 1),
           ARRAY(SELECT DISTINCT unnest(ARRAY[s.start_s, s.end_s]) FROM reel.shots s
                 WHERE s.video_id = m.video_id AND s.number BETWEEN m.first_shot AND m.last_shot
                   AND s.start_s < m.end_s + 6 AND s.end_s > m.start_s - 6),
           coalesce(spoken.sentences, '{}'), coalesce(spoken.words, '{}'),
           (SELECT substr(@extschema:vector@.halfvec_send(@extschema:vector@.avg(d.embedding)), 5)
            FROM (SELECT k.keyframe_id
                  FROM reel.shots s JOIN reel.keyframes k USING (shot_id)
                  WHERE s.video_id = m.video_id AND s.number BETWEEN m.first_shot AND m.last_shot
                    AND s.start_s < m.end_s - 0.01 AND s.end_s > m.start_s + 0.01
                  -- Its own keyframes, or without any the nearest one.
                  ORDER BY greatest(0, m.start_s - k.time_s, k.time_s - m.end_s) FETCH FIRST ROW WITH TIES) nearest
            JOIN reel.object_descriptors d USING (keyframe_id))
    FROM placed m
    JOIN reel.videos v USING (video_id)
    CROSS JOIN LATERAL (
        SELECT array_agg(DISTINCT ARRAY[l.start_s, l.end_s]) AS sentences,
               array_agg(ARRAY[coalesce(w.start_s, l.start_s), coalesce(w.end_s, l.end_s)]) AS words
        FROM reel.speech l LEFT JOIN unnest(l.word_starts_s, l.word_ends_s) w (start_s, end_s) ON true
        WHERE l.video_id = m.video_id AND l.start_s >= m.first_line_s AND l.start_s < m.end_s + 6 AND l.end_s > m.start_s - 6) spoken
    ORDER BY m.number
$$;
COMMENT ON FUNCTION reel._surroundings IS 'What cutting needs to know of moments: their video, the shots and speech round them, and how they look.';

CREATE OR REPLACE FUNCTION reel._choose_clips(
    moment_ids bigint[], h_factors double precision[], wanted boolean[],
    length_s double precision, crossfade_s double precision, least_unit double precision
) RETURNS SETOF reel._clip
LANGUAGE plpython3u STABLE STRICT ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.cutting import choose_clips
return call(choose_clips, moment_ids, h_factors, wanted, length_s, crossfade_s, least_unit)
$$;
COMMENT ON FUNCTION reel._choose_clips IS 'The clips of a reel from scored moments. Wanted is true for forced moments, false for excluded ones, and else NULL.';

CREATE OR REPLACE FUNCTION reel.rough_cut(
    model text DEFAULT 'standout',
    collection text DEFAULT NULL,
    length_s double precision DEFAULT 60,
    video_ids bigint[] DEFAULT NULL,
    phrase text DEFAULT NULL,
    topic text DEFAULT NULL,
    include_moments bigint[] DEFAULT NULL,
    exclude_moments bigint[] DEFAULT NULL,
    crossfade_s double precision DEFAULT 0
) RETURNS TABLE (number integer, video_id bigint, path text, start_s double precision, end_s double precision,
                 h_factor double precision, moment_ids bigint[])
LANGUAGE plpgsql VOLATILE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    named CONSTANT bigint[] := ARRAY(SELECT DISTINCT unnest(include_moments || exclude_moments));
    needed integer;
    pool bigint;
    scores text;
    candidates record;
    clips reel._clip[];
BEGIN
    PERFORM reel._reject(format('the length is above 0 and at most 86400 seconds; got %s', coalesce(length_s::text, 'NULL')))
    WHERE (length_s > 0 AND length_s <= 86400) IS NOT TRUE;
    PERFORM reel._reject(format('a crossfade lasts from 0 to 1.5 s; got %s', coalesce(crossfade_s::text, 'NULL')))
    WHERE (crossfade_s BETWEEN 0 AND 1.5) IS NOT TRUE;
    PERFORM reel._reject(format('there is no moment %s', coalesce(id::text, 'NULL')), 'reel.highlights lists moments with their ids.')
    FROM unnest(named) id WHERE NOT EXISTS (SELECT FROM reel.moments m WHERE m.moment_id = id);
    PERFORM reel._reject(format('moment %s is both included and excluded', id))
    FROM unnest(include_moments) id WHERE id = ANY (exclude_moments);

    needed := ceil(length_s / 3) + 2;
    pool := greatest(3 * needed, least(12 * needed, 2000)) + 3 * cardinality(named);
    scores := reel._scores_query(model, collection, video_ids, phrase, topic, pool, only_fitting => true);
    LOOP
        -- Of the best moments, those that are among the best of their own video go first, so that many files take part.
        EXECUTE format($query$
            WITH best AS (%1$s ORDER BY h_factor DESC, moment_id LIMIT 8 * $3),
            ranked AS (
                SELECT moment_id, h_factor, row_number() OVER (ORDER BY h_factor DESC, moment_id) AS place,
                       row_number() OVER (PARTITION BY video_id ORDER BY h_factor DESC, moment_id) AS place_in_video
                FROM best WHERE moment_id <> ALL ($4)
            ), pooled AS (
                (SELECT moment_id, h_factor FROM ranked ORDER BY place * place_in_video, place LIMIT $3)
                UNION ALL
                SELECT id, (SELECT h_factor FROM (%1$s) s WHERE s.moment_id = id) FROM unnest($4) id
            )
            SELECT array_agg(moment_id) AS moment_ids, array_agg(h_factor) AS h_factors,
                   array_agg(CASE WHEN moment_id = ANY ($4) THEN moment_id = ANY ($5) IS TRUE END) AS wanted,
                   (SELECT count(*) FROM ranked) > $3 AS has_more
            FROM (SELECT * FROM pooled ORDER BY h_factor DESC NULLS LAST, moment_id) sorted
            $query$, scores) INTO candidates USING collection, video_ids, pool, named, include_moments;
        -- Scores of `motion` are speeds, and much smaller than those of other models.
        clips := ARRAY(SELECT c FROM reel._choose_clips(
            candidates.moment_ids, candidates.h_factors, candidates.wanted, length_s, crossfade_s,
            CASE WHEN model = 'motion' AND phrase IS NULL THEN 0.1 ELSE 1 END) c);
        EXIT WHEN NOT candidates.has_more
               OR (SELECT sum(c.end_s - c.start_s - crossfade_s) FROM unnest(clips) c) + crossfade_s > length_s - 1.5;
        pool := 4 * pool;
    END LOOP;
    RETURN QUERY
    SELECT c.number, c.video_id, v.path, c.start_s, c.end_s, c.h_factor, c.moment_ids
    FROM unnest(clips) c JOIN reel.videos v USING (video_id) ORDER BY c.number;
END
$$;
COMMENT ON FUNCTION reel.rough_cut IS 'The clips of a reel: the best moments without repeats, trimmed to a total length, in the order in which they were filmed.';
