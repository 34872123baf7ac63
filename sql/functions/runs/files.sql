CREATE OR REPLACE FUNCTION reel._word(name text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT regexp_replace(name, '[\s\u00a0]', '_', 'g')
$$;
COMMENT ON FUNCTION reel._word IS 'A name as one field of a file whose fields are separated by spaces.';

CREATE OR REPLACE FUNCTION reel._xml_value(value text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT replace(replace(replace(regexp_replace(value, '[\x01-\x1f]', ' ', 'g'), '&', '&amp;'), '<', '&lt;'), '"', '&quot;')
$$;
COMMENT ON FUNCTION reel._xml_value IS 'Text for an XML attribute in double quotes. Unlike xmlattributes, it needs no libxml.';

CREATE OR REPLACE FUNCTION reel._check_words(topics text[]) RETURNS void
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject(format('topics %L and %L would both be %s in the file', min(t), max(t), reel._word(t)),
                        'Rename one with UPDATE reel.topics.')
    FROM unnest(topics) t GROUP BY reel._word(t) HAVING count(DISTINCT t) > 1
$$;
COMMENT ON FUNCTION reel._check_words IS 'Refuse topics that trec_eval''s formats could not tell apart.';

CREATE OR REPLACE FUNCTION reel._check_export(run text) RETURNS void
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_run(run);
    SELECT reel._reject(format('run %L has two shots named %s for topic %L', $1, r.shot_name, r.topic),
                        'Make the run for one collection.')
    FROM reel._run_ranks r WHERE r.run = $1 GROUP BY r.topic, r.shot_name HAVING count(*) > 1
$$;
COMMENT ON FUNCTION reel._check_export IS 'Refuse a run whose shots a file could not tell apart.';

CREATE OR REPLACE FUNCTION reel.run_trec(run text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET extra_float_digits = 1 AS $$
    SELECT reel._check_export(run), reel._check_words(ARRAY(SELECT t.topic FROM reel.run_topics t WHERE t.run = $1));
    SELECT coalesce(string_agg(answer.lines, '' ORDER BY t.topic), '')
    FROM reel.run_topics t, reel._word(t.topic) topic_word, reel._word($1) run_word, LATERAL (
        SELECT string_agg(format(E'%s Q0 %s %s %s %s\n', topic_word, reel._word(r.shot_name), r.rank, r.score, run_word), '' ORDER BY r.rank)
        FROM reel._run_ranks r WHERE r.run = $1 AND r.topic = t.topic) answer (lines)
    WHERE t.run = $1
$$;
COMMENT ON FUNCTION reel.run_trec IS 'A run in the format of trec_eval.';

CREATE OR REPLACE FUNCTION reel.judgments_trec() RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_words(ARRAY(SELECT DISTINCT j.topic FROM reel.judgments j));
    SELECT coalesce(string_agg(
        format(E'%s 0 %s %s\n', topic_word, reel._word(s.name), j.relevant::integer),
        '' ORDER BY t.name, j.shot_id), '')
    FROM reel.topics t, reel._word(t.name) topic_word, reel.relevance(t.name) j JOIN reel._shot_names s USING (shot_id)
$$;
COMMENT ON FUNCTION reel.judgments_trec IS 'The judgments that runs are evaluated against, as a qrels file for trec_eval.';

CREATE OR REPLACE FUNCTION reel.run_xml(run text, team text DEFAULT 'pgreel', priority integer DEFAULT 1) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_export(run), reel._check_line('team', team, 100);
    SELECT reel._reject('priority counts from 1') WHERE (priority >= 1) IS NOT TRUE;
    SELECT format(
        E'<?xml version="1.0" encoding="UTF-8"?>\n'
        '<!DOCTYPE videoSearchResults SYSTEM "http://www-nlpir.nist.gov/projects/tv2014/dtds/videoSearchResults.dtd">\n'
        '<videoSearchResults>\n'
        '<videoSearchRunResult pType="%s" pid="%s" priority="%s" condition="NO" exampleSet="%s" desc="%s">\n'
        '%s</videoSearchRunResult>\n'
        '</videoSearchResults>\n',
        CASE WHEN r.interactive THEN 'I' ELSE 'F' END, reel._xml_value(team), priority,
        (SELECT CASE WHEN bool_or(u.clips) THEN 'E' ELSE chr(ascii('A') - 1 + least(greatest(max(u.pictures), 1), 4)::integer) END
         FROM (SELECT bool_or(e.from_clip) AS clips, count(*) AS pictures
               FROM reel.run_topics t JOIN reel.examples e USING (topic)
               WHERE t.run = $1 AND e.phrase IS NULL AND NOT e.negative GROUP BY t.topic) u),
        reel._xml_value(concat_ws(': ', r.name, r.description)),
        (SELECT string_agg(format(
             E'<videoSearchTopicResult tNum="%s" elapsedTime="%s" searcherId="%s">\n%s</videoSearchTopicResult>\n',
             reel._xml_value(t.topic), round(t.elapsed_s::numeric, 1), reel._xml_value(coalesce(t.searcher, 'X')),
             (SELECT string_agg(format(E'<item seqNum="%s" shotId="%s"/>\n', i.place, reel._xml_value(i.name)),
                                '' ORDER BY i.place)
              FROM (SELECT i.shot_name AS name, row_number() OVER (ORDER BY i.rank) AS place
                    FROM reel._run_ranks i WHERE i.run = t.run AND i.topic = t.topic) i
              WHERE i.place <= 1000)), '' ORDER BY t.topic)
         FROM reel.run_topics t WHERE t.run = $1))
    FROM reel.runs r WHERE r.name = $1
$$;
COMMENT ON FUNCTION reel.run_xml IS 'A run as a TRECVID 2014 result file, with the first 1,000 shots of each topic.';
