CREATE OR REPLACE FUNCTION reel._check_topic(topic text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM reel.topics t WHERE t.name = topic) THEN
        PERFORM reel._reject_name('topic', topic, ARRAY(SELECT t.name FROM reel.topics t ORDER BY 1));
    END IF;
END
$$;
COMMENT ON FUNCTION reel._check_topic IS 'Refuse an unknown topic.';

CREATE OR REPLACE FUNCTION reel._lock_topic(topic text) RETURNS void
LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT pg_advisory_xact_lock(hashtextextended('pgreel topic ' || topic, 0))
$$;
COMMENT ON FUNCTION reel._lock_topic IS 'Make changes to a topic''s examples and judgments take turns, until the transaction ends.';

CREATE OR REPLACE FUNCTION reel._check_line(what text, value text, longest integer) RETURNS void
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject(format('%s is one line of 1 to %s characters; got %L', what, longest, left(value, 80)))
    WHERE value IS NULL OR value !~ '\S' OR value ~ '[\x01-\x1f\x7f]' OR length(value) > longest
$$;
COMMENT ON FUNCTION reel._check_line IS 'Refuse a name or phrase that is blank, too long or holds control characters.';

CREATE OR REPLACE FUNCTION reel._topic_like(topic text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT t.name FROM reel.topics t WHERE lower(normalize(btrim(t.name))) = lower(normalize(btrim(topic)))
    ORDER BY t.name <> topic, t.name LIMIT 1
$$;
COMMENT ON FUNCTION reel._topic_like IS 'The topic of this name, or one that differs only in letter case, outer spaces or Unicode form; else NULL.';

CREATE OR REPLACE FUNCTION reel.add_topic(topic text, description text DEFAULT NULL) RETURNS void
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_line('a topic''s name', topic, 100);
    SELECT reel._reject(format('topic %L would be mistaken for %L, which exists', topic, alike),
                        'Spell it the same way to add to it, or choose another name.')
    FROM reel._topic_like(topic) alike WHERE NOT EXISTS (SELECT FROM reel.topics t WHERE t.name = topic) AND alike <> topic;
    INSERT INTO reel.topics (name, description) VALUES ($1, $2) ON CONFLICT DO NOTHING;
    UPDATE reel.topics t SET description = $2 WHERE t.name = $1 AND $2 IS NOT NULL AND t.description IS DISTINCT FROM $2
$$;
COMMENT ON FUNCTION reel.add_topic IS 'Make a topic if it is new, and set its description if one is given.';

CREATE OR REPLACE FUNCTION reel.rename_topic(topic text, new_name text) RETURNS void
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_topic(topic), reel._check_line('a topic''s name', new_name, 100);
    SELECT reel._reject(format('there is already a topic named %L', alike))
    FROM reel._topic_like(new_name) alike WHERE alike <> topic;
    UPDATE reel.topics t SET name = new_name WHERE t.name = topic
$$;
COMMENT ON FUNCTION reel.rename_topic IS 'Rename a topic. Its examples, judgments and results in runs follow.';

CREATE OR REPLACE FUNCTION reel._topic_losses(topic text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(format(what, number), ', ')
    FROM (VALUES ('%s judgment(s)', (SELECT count(*) FROM reel.judgments j WHERE j.topic = $1 AND NOT j.imported)),
                 ('an answer key of %s shot(s)', (SELECT count(*) FROM reel.judgments j WHERE j.topic = $1 AND j.imported)),
                 ('%s judged range(s)', (SELECT count(*) FROM reel.judged_ranges r WHERE r.topic = $1)),
                 ('results in %s run(s)', (SELECT count(*) FROM reel.run_topics r WHERE r.topic = $1))) loss (what, number)
    WHERE number > 0
$$;
COMMENT ON FUNCTION reel._topic_losses IS 'What would go with a topic besides its examples, in words; NULL if nothing.';

CREATE OR REPLACE FUNCTION reel.remove_topic(topic text, force boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    losses text;
BEGIN
    PERFORM reel._check_topic(topic);
    -- Wait for judgments that are being stored, so that they are counted.
    PERFORM FROM reel.topics t WHERE t.name = topic FOR UPDATE;
    losses := reel._topic_losses(topic);
    IF losses IS NOT NULL AND force IS NOT TRUE THEN
        RAISE restrict_violation USING
            MESSAGE = format('topic %L was kept, since it has %s', topic, losses),
            HINT = 'To drop those too, use --force (in SQL, force => true).';
    END IF;
    DELETE FROM reel.topics t WHERE t.name = topic;
END
$$;
COMMENT ON FUNCTION reel.remove_topic IS 'Remove a topic and its examples. Without force, refuse if it has judgments or results in a run.';

CREATE OR REPLACE FUNCTION reel._most_pictures() RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 200
$$;
COMMENT ON FUNCTION reel._most_pictures IS 'How many images and keyframes a topic can have: as many as an object search takes.';

CREATE OR REPLACE FUNCTION reel._check_pictures(topic text, pictures bigint) RETURNS void
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject(format('topic %L can have at most %s examples that are pictures, not %s', topic, reel._most_pictures(), pictures),
                        'Remove some with pgreel topics remove --example, or in SQL with reel.remove_example.')
    WHERE pictures > reel._most_pictures()
$$;
COMMENT ON FUNCTION reel._check_pictures IS 'Refuse a topic with too many pictures, by name.';

CREATE OR REPLACE FUNCTION reel._check_positive(topic text) RETURNS void
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject(format('topic %L would have only negative examples', $1), 'Add an example of what it is first.')
    FROM reel.examples e WHERE e.topic = $1 HAVING bool_and(e.negative)
$$;
COMMENT ON FUNCTION reel._check_positive IS 'Refuse a topic whose examples are all negative.';

CREATE OR REPLACE FUNCTION reel._marked_region(image bytea, frame integer[], area integer[], INOUT box integer[], INOUT mask bytea)
LANGUAGE plpython3u IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.images.marks import marked_region
return call(marked_region, image, frame, area, box, mask)
$$;
COMMENT ON FUNCTION reel._marked_region IS 'Check a box or mask against an image or a frame, and give their stored form.';

CREATE OR REPLACE FUNCTION reel._keyframe_region(keyframe_id bigint, INOUT box integer[], INOUT mask bytea)
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_keyframe($1);
    SELECT r.*
    FROM reel.keyframes f JOIN reel.files v USING (video_id), reel._marked_region(NULL, ARRAY[0, 0, v.width, v.height], f.area, $2, $3) r
    WHERE f.keyframe_id = $1
$$;
COMMENT ON FUNCTION reel._keyframe_region IS 'Check a box or mask against a keyframe, and give their stored form.';

CREATE OR REPLACE FUNCTION reel._add_example(topic text, example reel._example) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_column
DECLARE
    added bigint;
BEGIN
    PERFORM reel._reject('negative is true or false, and cannot be NULL') WHERE (example).negative IS NULL;
    PERFORM reel.add_topic($1), reel._lock_topic($1);
    INSERT INTO reel.examples (topic, image, keyframe_id, phrase, box, mask, negative)
    SELECT $1, (example).*
    ON CONFLICT (topic, digest, keyframe_id, phrase, box) DO UPDATE SET negative = excluded.negative
    RETURNING example_id INTO added;
    PERFORM reel._check_pictures($1, count(*)) FROM reel.examples e WHERE e.topic = $1 AND e.phrase IS NULL AND (example).phrase IS NULL;
    RETURN added;
END
$$;
COMMENT ON FUNCTION reel._add_example IS 'Store a checked example, once however often it is given.';

CREATE OR REPLACE FUNCTION reel.add_example(
    topic text, image bytea, box double precision[] DEFAULT NULL, negative boolean DEFAULT false, mask bytea DEFAULT NULL
) RETURNS bigint
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject('the image is NULL') WHERE image IS NULL;
    SELECT reel._add_example(topic, (image, NULL, NULL, r.box, r.mask, negative))
    FROM reel._marked_region(image, NULL, NULL, reel._whole_box(box), mask) r
$$;
COMMENT ON FUNCTION reel.add_example(text, bytea, double precision[], boolean, bytea)
IS 'Add an image file, or a box or mask in it, to a topic, which is made if it is new. Returns the example_id.';

CREATE OR REPLACE FUNCTION reel.add_example(
    topic text, keyframe_id bigint, box double precision[] DEFAULT NULL, negative boolean DEFAULT false, mask bytea DEFAULT NULL
) RETURNS bigint
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._add_example(topic, (NULL, keyframe_id, NULL, r.box, r.mask, negative))
    FROM reel._keyframe_region(keyframe_id, reel._whole_box(box), mask) r
$$;
COMMENT ON FUNCTION reel.add_example(text, bigint, double precision[], boolean, bytea)
IS 'Add a stored keyframe, or a box or mask in its frame, to a topic, which is made if it is new. Returns the example_id.';

CREATE OR REPLACE FUNCTION reel.add_phrase(topic text, phrase text, negative boolean DEFAULT false) RETURNS bigint
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_line('a phrase', phrase, 500);
    SELECT reel._add_example(topic, (NULL, NULL, phrase, NULL, NULL, negative))
$$;
COMMENT ON FUNCTION reel.add_phrase IS 'Add words to a topic, which is made if it is new. Returns the example_id.';

CREATE OR REPLACE FUNCTION reel.remove_example(example_id bigint) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    removed record;
BEGIN
    DELETE FROM reel.examples e WHERE e.example_id = $1 RETURNING e.topic, e.negative INTO removed;
    IF NOT FOUND THEN
        PERFORM reel._reject(format('there is no example %s', coalesce($1::text, 'NULL')));
    END IF;
    PERFORM reel._check_positive(removed.topic) WHERE NOT removed.negative;
END
$$;
COMMENT ON FUNCTION reel.remove_example IS 'Remove one example from its topic, unless only negative ones would be left.';

CREATE OR REPLACE FUNCTION reel._topic_examples(topic text) RETURNS reel._example[]
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_topic($1);
    SELECT ARRAY(
        SELECT (e.image, e.keyframe_id, e.phrase, e.box, e.mask, e.negative)::reel._example
        FROM (SELECT *, from_clip AND box IS NULL AND NOT negative AS context FROM reel.examples WHERE topic = $1) e
        -- A clip's unmarked frames show more than the object, so they are used only if the topic has no other positive picture.
        WHERE NOT e.context OR NOT EXISTS (
            SELECT FROM reel.examples o
            WHERE o.topic = $1 AND o.phrase IS NULL AND NOT o.negative AND (o.box IS NOT NULL OR NOT o.from_clip))
        ORDER BY e.example_id)
$$;
COMMENT ON FUNCTION reel._topic_examples IS 'The examples that a topic is searched with, phrases included, oldest first.';

CREATE OR REPLACE FUNCTION reel._mixed_methods(examples reel._example[], method text) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(
        SELECT m.name FROM reel._method(method) chosen, reel.search_methods() m
        WHERE (m.name = method OR chosen.input = 'picture' AND m.input <> 'picture' AND m.is_default)
          AND reel._examples_of(examples, m.input) IS NOT NULL
        ORDER BY m.name <> method, m.name)
$$;
COMMENT ON FUNCTION reel._mixed_methods IS 'The methods that these examples are searched with. A method for pictures leaves phrases to the default one for phrases.';

CREATE OR REPLACE FUNCTION reel._search_mixed(topic text, examples reel._example[], method text, scope reel._scope, k integer)
RETURNS SETOF reel.hit
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    chosen CONSTANT reel.search_method := reel._method(method);
    methods CONSTANT text[] := reel._mixed_methods(examples, method);
    is_written CONSTANT boolean := reel._searches_written(topic, method);
    depth CONSTANT integer := reel._fusion_depth(k);
BEGIN
    PERFORM reel._check_k(k);
    PERFORM reel._check_pictures(topic, cardinality(reel._examples_of(examples, 'picture'))) WHERE method = 'object';
    IF cardinality(methods) = 0 AND is_written THEN
        RETURN QUERY SELECT * FROM reel._search_written(topic, scope, k);
    ELSIF cardinality(methods) = 0 THEN
        PERFORM reel._reject(
            format('topic %L has no %s', topic, CASE chosen.input WHEN 'picture' THEN 'positive example' ELSE chosen.input END),
            'Add one with pgreel topics add, or in SQL with reel.add_example or reel.add_phrase.');
    ELSIF cardinality(methods) = 1 AND NOT is_written THEN
        RETURN QUERY SELECT * FROM reel._search(examples, methods[1], scope, k);
    ELSE
        RETURN QUERY SELECT * FROM reel.fuse(
            ARRAY(SELECT h FROM reel._search(examples, methods[1], scope, depth) h),
            ARRAY(SELECT h FROM unnest(methods[2:]) other, reel._search(examples, other, scope, depth) h),
            CASE WHEN is_written THEN ARRAY(SELECT h FROM reel._search_written(topic, scope, depth) h) END,
            weights => '{1,0.5,1}', k => k);
    END IF;
END
$$;
COMMENT ON FUNCTION reel._search_mixed IS 'Search for each kind of example with its method, and for written words, and fuse the results.';

CREATE OR REPLACE FUNCTION reel.search_topic(
    topic text,
    method text DEFAULT 'object',
    collection text DEFAULT NULL,
    k integer DEFAULT 20,
    video_ids bigint[] DEFAULT NULL,
    shot_ids bigint[] DEFAULT NULL
) RETURNS SETOF reel.hit
LANGUAGE sql STABLE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM reel._search_mixed(topic, reel._topic_examples(topic), method, (collection, video_ids, shot_ids), k)
$$;
COMMENT ON FUNCTION reel.search_topic IS 'The k shots that best match all examples of a topic. Judgments play no part.';
