-- Lines and queries are split and folded by the same functions. They use the collation pg_c_utf8, so that the
-- database's locale changes nothing. reel.speech and reel.screen_text store what reel._terms returns: a release that
-- changes it must compute those columns again.

CREATE OR REPLACE FUNCTION reel._unspaced_letters() RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT '[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f]'
$$;
COMMENT ON FUNCTION reel._unspaced_letters IS 'A pattern for one letter of a script that is searched by substring: Chinese, Japanese, Korean, Thai, Lao, Khmer or Burmese.';

CREATE OR REPLACE FUNCTION reel._accents() RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT '[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u0655]'
$$;
COMMENT ON FUNCTION reel._accents IS 'A pattern for one mark that searches ignore: an accent, or a Hebrew or Arabic vowel sign.';

CREATE OR REPLACE FUNCTION reel._split_words(line text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF octet_length(line) = length(line) THEN
        RETURN array_remove(regexp_split_to_array(lower(line COLLATE "C"), '[^a-z0-9]+'), '');
    END IF;
    -- Invisible marks go, and so do the trademark signs, which normalizing would make letters of the word before them.
    line := normalize(regexp_replace(line, '[\u00ad\u200b-\u200f\u202a-\u202e\u2066-\u2069\ufeff\u2120\u2122]', '', 'g'), NFKC);
    line := regexp_replace(lower(line COLLATE pg_c_utf8), reel._unspaced_letters(), ' \& ', 'g');
    -- The listed marks are parts of words, although Unicode does not call all of them letters.
    line := regexp_replace(line COLLATE pg_c_utf8, '[^[:alnum:]\u0300-\u036f\u0591-\u05bd\u0900-\u0963\u0970-\u0eff\u1037-\u103a\u17c9-\u17d3]+', ' ', 'g');
    RETURN array_remove(string_to_array(regexp_replace(line, '(^| )' || reel._accents() || '+', ' ', 'g'), ' '), '');
END
$$;
COMMENT ON FUNCTION reel._split_words IS 'The words of a line in lower case. In scripts without spaces, each letter counts as a word.';

CREATE OR REPLACE FUNCTION reel._fold(word text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    word := regexp_replace(normalize(word, NFD), reel._accents(), '', 'g');
    word := replace(replace(replace(word, U&'\00df', 'ss'), U&'\00e6', 'ae'), U&'\0153', 'oe');
    RETURN normalize(translate(word, U&'\00f8\0142\0111\00f0\0127\0131\03c2', U&'olddhi\03c3'), NFC);
END
$$;
COMMENT ON FUNCTION reel._fold IS 'Lower-case text without accents, strokes and ligatures.';

CREATE OR REPLACE FUNCTION reel._stemmer(language text) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN '{"ar": "arabic", "ca": "catalan", "da": "danish", "de": "german", "el": "greek", "en": "english",
             "es": "spanish", "eu": "basque", "fi": "finnish", "fr": "french", "ga": "irish", "hi": "hindi",
             "hu": "hungarian", "hy": "armenian", "id": "indonesian", "it": "italian", "lt": "lithuanian",
             "nb": "norwegian", "ne": "nepali", "nl": "dutch", "nn": "norwegian", "no": "norwegian", "pt": "portuguese",
             "ro": "romanian", "ru": "russian", "sr": "serbian", "sv": "swedish", "ta": "tamil", "tr": "turkish",
             "yi": "yiddish"}'::jsonb ->> coalesce(language, 'en');
END
$$;
COMMENT ON FUNCTION reel._stemmer IS 'The name of PostgreSQL''s stemmer for a language, if it has one. An unknown language counts as English.';

CREATE OR REPLACE FUNCTION reel._terms(line text, next_line text, language text) RETURNS tsvector
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 2000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stemmer CONSTANT text := reel._stemmer(language);
    dictionary CONSTANT regdictionary := stemmer || '_stem';
    own CONSTANT text[] := reel._split_words(line);
    written text;
BEGIN
    -- A word and its stem share a position. The stem is marked with its stemmer, as in run/english.
    SELECT string_agg(concat('''', w.word, ''':', place, ' ', '''' || stem || '/' || stemmer || ''':' || place), ' ')
    INTO written
    FROM (SELECT word, (ts_lexize(dictionary, word))[1] AS stem,
                 least(number, 16383) || CASE WHEN number <= cardinality(own) THEN 'A' ELSE 'B' END AS place
          FROM unnest(own || reel._split_words(next_line)) WITH ORDINALITY u (word, number)
          WHERE length(word) <= 100 OFFSET 0) w;
    IF octet_length(written) > length(written) THEN
        written := reel._fold(written);
    END IF;
    RETURN coalesce(written, '')::tsvector;
END
$$;
COMMENT ON FUNCTION reel._terms IS 'The folded words and stems of a line with weight A, followed by those of the next line with weight B.';

CREATE OR REPLACE FUNCTION reel._misspellings(word text) RETURNS text[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    WITH letters (letter) AS (
        SELECT chr(code)
        -- Latin with digits, which a picture's letters are misread as; Greek, Cyrillic, Hebrew and Arabic.
        FROM (VALUES (97, 122, 97, 122), (97, 122, 48, 57), (945, 969, 945, 969), (1072, 1119, 1072, 1119),
                     (1488, 1514, 1488, 1514), (1569, 1610, 1569, 1610)) a (low, high, first, last),
             generate_series(first, last) code
        WHERE ascii(word) BETWEEN low AND high
        UNION SELECT string_to_table(word, NULL)
        UNION SELECT '')
    SELECT ARRAY(
        SELECT left(word, place) || letter || substr(word, place + 1 + dropped)
        FROM generate_series(0, length(word)) place, letters, generate_series(0, 1) dropped
        UNION
        SELECT left(word, place - 1) || reverse(substr(word, place, 2)) || substr(word, place + 2)
        FROM generate_series(1, length(word) - 1) place)
$$;
COMMENT ON FUNCTION reel._misspellings IS 'A word, and all that differ from it by one wrong, missing, added or swapped letter.';

CREATE OR REPLACE FUNCTION reel._query_words(query text) RETURNS TABLE (choice bigint, phrase bigint, number bigint, word text)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 4 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    words integer;
BEGIN
    IF query IS NULL OR length(query) > 1000 THEN
        PERFORM reel._reject('the query must be a text of up to 1,000 characters');
    END IF;
    RETURN QUERY
    SELECT p.choice, p.phrase, row_number() OVER (ORDER BY p.phrase, w.place), w.word
    FROM (SELECT count(*) FILTER (WHERE m.part[1] = 'OR') OVER (ORDER BY m.place) AS choice, m.place AS phrase, m.part[1] AS part
          FROM regexp_matches(regexp_replace(query, '[\u201c-\u201f\u00ab\u00bb\u300c-\u300f\uff02]', '"', 'g') COLLATE pg_c_utf8,
                              '"[^"]*"?|[^"[:space:]]+', 'g') WITH ORDINALITY m (part, place)) p,
         unnest(reel._split_words(p.part)) WITH ORDINALITY w (word, place)
    WHERE p.part <> 'OR' OR btrim(query) = 'OR';
    GET DIAGNOSTICS words = ROW_COUNT;
    IF words NOT BETWEEN 1 AND 100 THEN
        PERFORM reel._reject(format('a query needs 1 to 100 words; %L has %s', left(query, 80), words));
    END IF;
END
$$;
COMMENT ON FUNCTION reel._query_words IS 'The words of a query in order. OR separates choices. A phrase is a quoted part, or a part without spaces.';

CREATE OR REPLACE FUNCTION reel._word_query(query text, stemmers text[], loose text[], in_order boolean) RETURNS tsquery
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        WITH words AS (
            SELECT q.choice, q.phrase, q.number, (
                SELECT '(' || string_agg('''' || form || '''', ' | ') || ')'
                FROM (SELECT reel._fold(left(q.word, 101))
                      UNION SELECT reel._fold((ts_lexize((s || '_stem')::regdictionary, left(q.word, 101)))[1]) || '/' || s FROM unnest(stemmers) s
                      UNION SELECT unnest(reel._misspellings(reel._fold(q.word))) WHERE q.word = ANY (loose)) f (form)) AS forms
            FROM reel._query_words(query) q
        ), phrases AS (
            SELECT choice, min(number) AS number, string_agg(forms, ' <-> ' ORDER BY number) AS written
            FROM words GROUP BY choice, CASE WHEN NOT in_order THEN phrase END)
        SELECT string_agg(written, ' | ')::tsquery
        FROM (SELECT string_agg(written, ' & ' ORDER BY number) AS written FROM phrases GROUP BY choice) c);
END
$$;
COMMENT ON FUNCTION reel._word_query IS 'A query for reel._terms. Words also match by these stemmers, and the loose ones with a wrong letter. in_order makes each choice one phrase.';

CREATE OR REPLACE FUNCTION reel._loose_words(query text, shortest integer) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT DISTINCT q.word FROM reel._query_words(query) q
                 WHERE length(q.word) BETWEEN shortest AND 30 AND q.word !~ '[0-9]{2}')
$$;
COMMENT ON FUNCTION reel._loose_words IS 'The words of a query that may match with a wrong letter: not the short ones, and not numbers.';
