-- `kind` is the name of a table and of its feature: speech or screen_text.

CREATE OR REPLACE FUNCTION reel._matching_lines(kind text, query tsquery, score double precision, scope reel._scope, depth bigint)
RETURNS SETOF reel._mention
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
-- With a LIMIT, the planner would read the table in the hope of early matches.
SET enable_seqscan = off SET jit = off SET work_mem = '32MB' SET max_parallel_workers_per_gather = 0 AS $$
DECLARE
    -- A match that lies wholly in the next line belongs to that line's own row.
    template CONSTANT text := $query$
        SELECT (line_id, video_id, start_s, %s, $3)::reel._mention
        FROM (SELECT l.*, NOT ts_filter(terms, '{a}') @@ $2 AS spans FROM %s l WHERE terms @@ $2 AND %s OFFSET 0) l
        WHERE NOT (spans AND ts_filter(terms, '{b}') @@ $2)
        LIMIT $4$query$;
    fields CONSTANT text := CASE kind WHEN 'speech' THEN
        $s$CASE WHEN spans THEN greatest(next_end_s, end_s) ELSE end_s END,
           CASE WHEN spans THEN text || ' ' || next_text ELSE text END, source, language, NULL::integer[]$s$
    ELSE
        $s$end_s, CASE WHEN spans THEN text || ' ' || next_text ELSE text END, 'screen_text', NULL::text,
           CASE WHEN spans THEN reel._box_around(box, next_box) ELSE box END$s$
    END;
    condition CONSTANT text := reel._scope_condition(scope, true);
    mentions reel._mention[];
BEGIN
    -- The index lists all rows of a word before it gives any. The first lines have enough of a very common one.
    IF depth <= 500 AND numnode(query) < 50 THEN
        EXECUTE format('SELECT ARRAY(%s)', format(template, fields, format('(SELECT * FROM reel.%I ORDER BY line_id LIMIT 1000)', kind), condition))
        INTO mentions USING scope, query, score, depth;
    END IF;
    IF cardinality(mentions) = depth THEN
        RETURN QUERY SELECT * FROM unnest(mentions);
    ELSE
        RETURN QUERY EXECUTE format('SELECT (m).* FROM (%s) found (m)', format(template, fields, format('reel.%I', kind), condition))
        USING scope, query, score, depth;
    END IF;
END
$$;
COMMENT ON FUNCTION reel._matching_lines IS 'Up to depth lines that match, by the index, in the videos of the scope. NULL means all.';

CREATE OR REPLACE FUNCTION reel._box_around(a integer[], b integer[]) RETURNS integer[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY[least(a[1], b[1]), least(a[2], b[2]),
                 greatest(a[1] + a[3], b[1] + b[3]) - least(a[1], b[1]), greatest(a[2] + a[4], b[2] + b[4]) - least(a[2], b[2])]
$$;
COMMENT ON FUNCTION reel._box_around IS 'The smallest box that holds two boxes.';

CREATE OR REPLACE FUNCTION reel._stemmers_of(kind text) RETURNS text[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN ARRAY(
        WITH RECURSIVE languages (language) AS (  -- One step in the index for each language.
            SELECT min(s.language) FROM reel.speech s WHERE kind = 'speech'
            UNION ALL
            SELECT (SELECT min(s.language) FROM reel.speech s WHERE s.language > l.language) FROM languages l WHERE l.language IS NOT NULL)
        SELECT DISTINCT stemmer FROM languages, reel._stemmer(language) stemmer WHERE stemmer IS NOT NULL);
END
$$;
COMMENT ON FUNCTION reel._stemmers_of IS 'The stemmers of the stored languages, and that of lines without a language.';

CREATE OR REPLACE FUNCTION reel._tier_query(kind text, query text, tier integer, OUT terms tsquery, OUT score double precision)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stemmers CONSTANT text[] := CASE WHEN tier > 2 THEN reel._stemmers_of(kind) END;
    unknown text[];
BEGIN
    IF tier = 4 THEN
        -- Only a word that occurs nowhere is taken for misspelled, so that house does not find horse.
        unknown := ARRAY(
            SELECT word FROM unnest(reel._loose_words(query, 4)) word
            WHERE NOT EXISTS (SELECT FROM reel._matching_lines(kind, reel._word_query(word, stemmers, NULL, false), 0, NULL, 1))
            ORDER BY length(word) DESC, word LIMIT 4);
    END IF;
    terms := reel._word_query(query, stemmers, unknown, tier = 1);
    score := (ARRAY[1, 0.8, 0.6, 0.4])[tier];
END
$$;
COMMENT ON FUNCTION reel._tier_query IS 'A query at one of four tiers, each wider than the last: the very words in order, in any order, by their stems, and with a wrong letter.';

CREATE OR REPLACE FUNCTION reel._said_between(mention reel._mention, query tsquery, OUT start_s double precision, OUT end_s double precision)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    line reel.speech;
BEGIN
    SELECT * INTO line FROM reel.speech s WHERE s.line_id = mention.line_id AND s.words IS NOT NULL;
    IF FOUND THEN
        -- From the last word after which the line still matches, so that a phrase is placed at its own first word.
        SELECT round(line.word_starts_s[place]::float8::numeric, 2), round(line.word_ends_s[place]::float8::numeric, 2)
        INTO start_s, end_s
        FROM generate_subscripts(line.words, 1, true) place
        WHERE reel._terms(array_to_string(line.words[place:], ''), CASE WHEN mention.text <> line.text THEN line.next_text END,
                          line.language) @@ query
        LIMIT 1;
    END IF;
    IF start_s IS NULL THEN
        start_s := mention.start_s;
        end_s := mention.end_s;
    END IF;
END
$$;
COMMENT ON FUNCTION reel._said_between IS 'The times of the word at which a match of a tsquery begins, or of the whole line if its words have none.';

CREATE OR REPLACE FUNCTION reel._shots_between(video_id bigint, from_s double precision, until_s double precision)
RETURNS TABLE (shot_id bigint, start_s double precision, end_s double precision)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 2 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY SELECT s.shot_id, s.start_s, s.end_s FROM reel.shots s
    WHERE s.video_id = $1 AND (s.start_s < $3 AND s.end_s > $2 OR s.start_s <= $2 AND (s.end_s > $2 OR s.end_s = s.start_s));
END
$$;
COMMENT ON FUNCTION reel._shots_between IS 'The shots that overlap a range of time. A still''s shot has no length, and overlaps any.';

CREATE OR REPLACE FUNCTION reel._word_matches(kind text, mentions reel._mention[], terms tsquery, shot_ids bigint[])
RETURNS SETOF reel._match
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT DISTINCT ON (s.shot_id) s.shot_id, m.score,
           (SELECT f.keyframe_id FROM reel.keyframes f WHERE f.shot_id = s.shot_id
            ORDER BY abs(f.time_s - (greatest(t.start_s, s.start_s) + least(t.end_s, s.end_s)) / 2), f.keyframe_id LIMIT 1),
           greatest(t.start_s, s.start_s), m.box
    FROM unnest(mentions) m,
         LATERAL (SELECT w.start_s, w.end_s FROM reel._said_between(m, terms) w WHERE kind = 'speech'
                  UNION ALL SELECT m.start_s, m.end_s WHERE kind <> 'speech') t,
         -- What is said counts once, for the shot that has most of it. What is written counts for each shot that shows it.
         LATERAL (SELECT * FROM reel._shots_between(m.video_id, t.start_s, t.end_s) o
                  ORDER BY least(o.end_s, t.end_s) - greatest(o.start_s, t.start_s) DESC, o.shot_id
                  LIMIT CASE kind WHEN 'speech' THEN 1 END) s
    WHERE shot_ids IS NULL OR s.shot_id = ANY (shot_ids)
    ORDER BY s.shot_id, t.start_s, m.line_id;
END
$$;
COMMENT ON FUNCTION reel._word_matches IS 'The shots of some mentions, each with its first one.';

CREATE OR REPLACE FUNCTION reel._search_words(kind text, query text, scope reel._scope, k integer) RETURNS SETOF reel.hit
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tier record;
    tried tsquery;
    depth bigint;
    mentions reel._mention[];
    added reel._match[];
    matches reel._match[] := '{}';
BEGIN
    PERFORM reel._check_k(k), reel._check_collection(scope.collection);
    -- All lines of a tier score alike, so a common word needs only the first few.
    FOR number IN 1..4 LOOP
        tier := reel._tier_query(kind, query, number);
        CONTINUE WHEN tier.terms = tried;
        tried := tier.terms;
        depth := 2::bigint * k + 1;
        LOOP
            mentions := ARRAY(SELECT m FROM reel._matching_lines(kind, tier.terms, tier.score, scope, depth) m);
            added := ARRAY(SELECT m FROM reel._word_matches(kind, mentions, tier.terms, scope.shot_ids) m
                           WHERE m.shot_id NOT IN (SELECT e.shot_id FROM unnest(matches) e));
            EXIT WHEN cardinality(mentions) < depth OR cardinality(matches) + cardinality(added) >= k;
            depth := 8 * depth;
        END LOOP;
        matches := matches || added;
        EXIT WHEN cardinality(matches) >= k;
    END LOOP;
    RETURN QUERY SELECT * FROM reel._hits(matches, k);
END
$$;
COMMENT ON FUNCTION reel._search_words IS 'The k best shots for a query of speech or screen text.';

CREATE OR REPLACE FUNCTION reel._check_speech(features text[], scope reel._scope) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    has_words boolean;
BEGIN
    PERFORM reel._check_collection(scope.collection);
    EXECUTE format('SELECT EXISTS (SELECT FROM reel.speech WHERE %1$s) OR EXISTS (SELECT FROM reel.files WHERE features && $2 AND %1$s)',
                   reel._scope_condition((scope.collection, NULL, NULL)))
    INTO has_words USING scope, features;
    PERFORM reel._check_feature('speech', scope) WHERE NOT has_words;
END
$$;
COMMENT ON FUNCTION reel._check_speech IS 'Refuse a search in a collection that has neither subtitles nor any of these features.';

CREATE OR REPLACE FUNCTION reel.search_speech(
    query text,
    collection text DEFAULT NULL,
    k integer DEFAULT 20,
    video_ids bigint[] DEFAULT NULL,
    shot_ids bigint[] DEFAULT NULL
) RETURNS SETOF reel.hit
LANGUAGE sql STABLE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_speech('{speech}', (collection, video_ids, shot_ids));
    SELECT * FROM reel._search_words('speech', query, (collection, video_ids, shot_ids), k)
$$;
COMMENT ON FUNCTION reel.search_speech IS 'The k best shots in which these words are said, by subtitles and transcripts. Quote a phrase; OR separates choices.';

CREATE OR REPLACE FUNCTION reel.search_screen_text(
    query text,
    collection text DEFAULT NULL,
    k integer DEFAULT 20,
    video_ids bigint[] DEFAULT NULL,
    shot_ids bigint[] DEFAULT NULL
) RETURNS SETOF reel.hit
LANGUAGE sql STABLE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_feature('screen_text', (collection, video_ids, shot_ids));
    SELECT * FROM reel._search_words('screen_text', query, (collection, video_ids, shot_ids), k)
$$;
COMMENT ON FUNCTION reel.search_screen_text IS 'The k best shots in which these words are written. Quote a phrase; OR separates choices.';

CREATE OR REPLACE FUNCTION reel.mentions(query text, collection text DEFAULT NULL, video_ids bigint[] DEFAULT NULL)
RETURNS TABLE (
    video_id bigint, path text, start_s double precision, end_s double precision, text text, source text,
    language text, box integer[], score double precision
)
LANGUAGE plpgsql STABLE ROWS 100 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    scope CONSTANT reel._scope := (collection, video_ids, NULL::bigint[]);
BEGIN
    PERFORM reel._check_speech('{speech,screen_text}', scope);
    RETURN QUERY
    WITH tiers AS (
        SELECT kind, t.terms, max(t.score) AS score
        FROM unnest('{speech,screen_text}'::text[]) kind, generate_series(1, 4) tier, reel._tier_query(kind, query, tier) t
        GROUP BY 1, 2
    ), found AS (
        SELECT DISTINCT ON (t.kind, m.line_id) m.*
        FROM tiers t, reel._matching_lines(t.kind, t.terms, t.score, scope, NULL) m
        ORDER BY t.kind, m.line_id, m.score DESC
    ), once AS (
        -- Two tracks may share a line, as when an exported transcript lies beside its video.
        SELECT DISTINCT ON (f.video_id, f.start_s, f.text, f.box) f.* FROM found f
        ORDER BY f.video_id, f.start_s, f.text, f.box, f.score DESC, f.line_id)
    SELECT m.video_id, v.path, m.start_s, m.end_s, m.text, m.source, m.language, m.box, m.score
    FROM once m JOIN reel.videos v USING (video_id)
    ORDER BY v.path, m.video_id, m.start_s, m.source, m.line_id;
END
$$;
COMMENT ON FUNCTION reel.mentions IS 'Every line in which these words are said or written, in time order. Its source is subtitles, a speech model, or screen_text.';
