CREATE OR REPLACE FUNCTION reel._cue_time(time_s double precision, mark text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT replace(to_char(round(greatest(time_s, 0) * 1000) * interval '1 ms', 'HH24:MI:SS.MS'), '.', mark)
$$;
COMMENT ON FUNCTION reel._cue_time IS 'A time as subtitle files write it, with this decimal mark.';

CREATE OR REPLACE FUNCTION reel.transcript(video_id bigint, format text DEFAULT 'srt', language text DEFAULT NULL, track text DEFAULT NULL)
RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    mark CONSTANT text := CASE format WHEN 'srt' THEN ',' WHEN 'vtt' THEN '.' END;
    tracks text[];
BEGIN
    PERFORM reel._reject_name('transcript format', format, '{srt,vtt}') WHERE mark IS NULL;
    PERFORM reel._reject('there is no video ' || coalesce($1::text, 'NULL')) WHERE NOT EXISTS (SELECT FROM reel.files f WHERE f.video_id = $1);
    tracks := ARRAY(
        SELECT DISTINCT coalesce(s.track, s.source) FROM reel.speech s
        WHERE s.video_id = $1 AND ($3 IS NULL OR s.language = $3) AND ($4 IS NULL OR coalesce(s.track, s.source) = $4));
    IF cardinality(tracks) <> 1 THEN
        PERFORM reel._reject(
            concat('video ', $1, ' has ', coalesce(nullif(cardinality(tracks), 0) || ' transcripts', 'no transcript'),
                   ' in language ' || quote_literal($3), ' named ' || quote_literal($4)),
            coalesce((SELECT 'Choose a language or a track: ' || string_agg(DISTINCT concat(coalesce(s.track, s.source), ' (' || s.language || ')'), ', ') || '.'
                      FROM reel.speech s WHERE s.video_id = $1),
                     'Put a subtitle file beside it, or load it with --features speech.'));
    END IF;
    RETURN CASE format WHEN 'vtt' THEN E'WEBVTT\n\n' ELSE '' END || (
        SELECT string_agg(concat(number, E'\n', reel._cue_time(start_s, mark), ' --> ', reel._cue_time(end_s, mark), E'\n',
                                 -- SRT has no escapes, and an arrow would begin another cue.
                                 CASE format WHEN 'vtt' THEN replace(replace(replace(line, '&', '&amp;'), '<', '&lt;'), '>', '&gt;')
                                             ELSE regexp_replace(line, '-{2,}>', '->', 'g') END, E'\n\n'), '' ORDER BY number)
        FROM (SELECT row_number() OVER (ORDER BY s.start_s, s.line_id) AS number, s.start_s, s.end_s,
                     regexp_replace(s.text, '\s+', ' ', 'g') AS line
              FROM reel.speech s
              WHERE s.video_id = $1 AND ($3 IS NULL OR s.language = $3) AND coalesce(s.track, s.source) = tracks[1]) cues);
END
$$;
COMMENT ON FUNCTION reel.transcript IS 'A video''s speech as the text of a subtitle file: srt or vtt. If it has several, name the language or the track.';
