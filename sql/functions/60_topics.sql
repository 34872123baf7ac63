CREATE OR REPLACE FUNCTION reel._check_topic(topic text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM reel.topics t WHERE t.name = topic) THEN
        PERFORM reel._reject_name('topic', topic, ARRAY(SELECT t.name FROM reel.topics t ORDER BY 1));
    END IF;
END
$$;
COMMENT ON FUNCTION reel._check_topic IS 'Refuse an unknown topic.';

CREATE OR REPLACE FUNCTION reel._topic_examples(topic text) RETURNS reel._example[]
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_topic($1);
    SELECT ARRAY(SELECT (e.image, e.keyframe_id, e.phrase, e.box, e.mask, e.negative)::reel._example
                 FROM reel.examples e WHERE e.topic = $1 ORDER BY e.example_id)
$$;
COMMENT ON FUNCTION reel._topic_examples IS 'The examples of a topic, phrases included, oldest first.';
