CREATE OR REPLACE FUNCTION reel.add_written_words(topic text, words text) RETURNS void
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_line('what is written', words, 200);
    SELECT FROM reel._query_words(reel._as_phrase(words));
    SELECT reel.add_topic(topic);
    INSERT INTO reel.topic_words (topic, words) VALUES ($1, btrim($2)) ON CONFLICT DO NOTHING
$$;
COMMENT ON FUNCTION reel.add_written_words IS 'Count a topic as seen wherever these words are written on screen, in this order. Makes the topic if it is new.';

CREATE OR REPLACE FUNCTION reel.remove_written_words(topic text, words text) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM reel._check_topic(topic);
    DELETE FROM reel.topic_words w WHERE w.topic = $1 AND w.words = btrim($2);
    IF NOT FOUND THEN
        PERFORM reel._reject_name('written phrase', words, ARRAY(SELECT w.words FROM reel.topic_words w WHERE w.topic = $1 ORDER BY 1));
    END IF;
END
$$;
COMMENT ON FUNCTION reel.remove_written_words IS 'Take written words out of a topic.';

CREATE OR REPLACE FUNCTION reel._as_phrase(words text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT '"' || array_to_string(reel._split_words(words), ' ') || '"'
$$;
COMMENT ON FUNCTION reel._as_phrase IS 'The query for these words in order, whatever quotes they hold.';

CREATE OR REPLACE FUNCTION reel._written_mentions(topic text, scope reel._scope) RETURNS SETOF reel._mention
LANGUAGE sql STABLE ROWS 100 SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_feature('screen_text', scope) WHERE EXISTS (SELECT FROM reel.topic_words w WHERE w.topic = $1);
    -- A name is not stemmed. A long word may be misread by a letter, since few other words are that close to it.
    -- A logo often sets its words without a space.
    SELECT m.*
    FROM reel.topic_words w,
         concat(reel._as_phrase(w.words), ' OR ', array_to_string(reel._split_words(w.words), '')) query,
         reel._matching_lines('screen_text', reel._word_query(query, NULL, reel._loose_words(query, 7), true), 1, scope, NULL) m
    WHERE w.topic = $1
$$;
COMMENT ON FUNCTION reel._written_mentions IS 'The lines on screen that hold a topic''s written words, in the videos of the scope.';

CREATE OR REPLACE FUNCTION reel._written_sightings(topic text, scope reel._scope)
RETURNS TABLE (video_id bigint, start_s double precision, end_s double precision, box integer[])
LANGUAGE sql STABLE ROWS 100 SET search_path = pg_catalog, pg_temp AS $$
    SELECT DISTINCT m.video_id, greatest(m.start_s, s.start_s), least(m.end_s, s.end_s), m.box
    FROM reel._written_mentions(topic, scope) m
    LEFT JOIN LATERAL (SELECT * FROM reel._shots_between(m.video_id, m.start_s, m.end_s) o WHERE o.shot_id = ANY ((scope).shot_ids)) s ON true
    WHERE (scope).shot_ids IS NULL OR s.shot_id IS NOT NULL
$$;
COMMENT ON FUNCTION reel._written_sightings IS 'The stretches in which a topic''s written words are read. They may overlap, and cross cuts.';

CREATE OR REPLACE FUNCTION reel._searches_written(topic text, method text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT (reel._method(method)).input = 'picture' AND EXISTS (SELECT FROM reel.topic_words w WHERE w.topic = $1)
$$;
COMMENT ON FUNCTION reel._searches_written IS 'Whether a search for a topic uses written words. Like phrases, they join any method for pictures.';

CREATE OR REPLACE FUNCTION reel._search_written(topic text, scope reel._scope, k integer) RETURNS SETOF reel.hit
LANGUAGE sql STABLE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_collection((scope).collection);
    SELECT * FROM reel._hits(ARRAY(
        SELECT m FROM reel._word_matches('screen_text', ARRAY(SELECT w FROM reel._written_mentions(topic, scope) w), NULL, (scope).shot_ids) m), k)
$$;
COMMENT ON FUNCTION reel._search_written IS 'The first k shots that show a topic''s written words.';
