CREATE OR REPLACE FUNCTION reel._search_features(method text, topic text) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_topic(topic) WHERE topic IS NOT NULL;
    SELECT ARRAY(
        SELECT m.feature
        FROM unnest(CASE WHEN topic IS NULL THEN ARRAY[method] ELSE reel._mixed_methods(reel._topic_examples(topic), method) END) name,
             reel._method(name) m
        WHERE m.feature IS NOT NULL)
        || ARRAY(SELECT 'screen_text' WHERE reel._searches_written(topic, method))
$$;
COMMENT ON FUNCTION reel._search_features IS 'The features that a search by this method needs, for a topic or for a single example.';

CREATE OR REPLACE FUNCTION reel._left_out(features text[], collection text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    WITH searched AS NOT MATERIALIZED (
        SELECT * FROM reel.files f WHERE f.status <> 'failed' AND f.root IS NOT NULL AND ($2 IS NULL OR f.collection = $2)
    )
    SELECT coalesce(jsonb_agg(l ORDER BY l.collection), '[]')
    FROM (SELECT f.collection, array_agg(DISTINCT feature) AS features, count(DISTINCT f.video_id) AS videos,
                 format('pgreel load%s --features %s', reel._collection_option(f.collection), string_agg(DISTINCT feature, ',')) AS command
          FROM searched f, unnest($1) feature
          WHERE NOT feature = ANY (f.features) AND ('highlights' <> ALL ($1) OR f.duration_s > 0)  -- A still has no moments.
            AND (feature <> 'speech' OR f.has_sound AND NOT EXISTS (SELECT FROM reel.speech s WHERE s.video_id = f.video_id))
          GROUP BY 1) l
    WHERE $1 = '{speech}' OR EXISTS (SELECT FROM searched f WHERE f.features @> $1)
$$;
COMMENT ON FUNCTION reel._left_out IS
    'The videos that lack a feature, counted by collection. Empty if none has them all, since the search then says what to load.';

CREATE OR REPLACE FUNCTION reel._lines(video_id bigint)
RETURNS TABLE (kind text, track text, language text, start_s double precision, end_s double precision, text text)
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT kind, track, language, start_s, end_s, text
    FROM (SELECT 'speech' AS kind, coalesce(track, source) AS track, language, start_s, end_s, text, line_id FROM reel.speech WHERE video_id = $1
          UNION ALL
          SELECT 'screen_text', NULL, NULL, start_s, end_s, text, line_id FROM reel.screen_text WHERE video_id = $1) lines
    ORDER BY start_s, kind, line_id  -- Lines that appear together are stored from the top down.
$$;
COMMENT ON FUNCTION reel._lines IS 'What is said and written in a video, in time order.';

CREATE OR REPLACE FUNCTION reel._with_lines(cards jsonb, kind text, query text) RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH hit AS (
        SELECT card, (card ->> 'rank')::integer AS rank, (card ->> 'video_id')::bigint AS video_id, (card ->> 'time_s')::float8 AS time_s
        FROM jsonb_array_elements(cards) card
    ), line AS MATERIALIZED (
        SELECT * FROM reel.mentions(query, video_ids => ARRAY(SELECT DISTINCT video_id FROM hit)) m
        WHERE (m.source = 'screen_text') = (kind = 'screen_text')
    )
    SELECT coalesce(jsonb_agg(h.card || jsonb_build_object('text', h.text) || h.times ORDER BY h.rank), '[]')
    FROM (SELECT DISTINCT ON (h.rank) h.*, l.text,
                 CASE WHEN kind = 'speech' AND l.end_s > l.start_s
                      THEN jsonb_build_object('line_start_s', l.start_s, 'line_end_s', l.end_s) ELSE '{}' END AS times
          FROM hit h LEFT JOIN line l ON l.video_id = h.video_id AND h.time_s BETWEEN l.start_s - 0.5 AND l.end_s
          ORDER BY h.rank, l.score DESC, abs(l.start_s - h.time_s)) h
$$;
COMMENT ON FUNCTION reel._with_lines IS 'The cards of a search for words, each with the line that matched, and its times if it is said.';
