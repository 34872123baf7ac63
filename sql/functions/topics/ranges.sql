CREATE OR REPLACE FUNCTION reel._time_range(start_s double precision, end_s double precision) RETURNS numrange
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT numrange(start_s::numeric, end_s::numeric, CASE WHEN end_s = 0 THEN '[]' ELSE '[)' END)
$$;
COMMENT ON FUNCTION reel._time_range IS 'Seconds as a half-open range. A still has no length, and is the single point 0.';

CREATE OR REPLACE FUNCTION reel.judge_range(
    topic text,
    video_id bigint,
    start_s double precision,
    end_s double precision,
    relevant boolean DEFAULT true,
    judged_by text DEFAULT current_user
) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    last_s CONSTANT double precision := (
        SELECT greatest(f.duration_s, (SELECT max(s.end_s) FROM reel.shots s WHERE s.video_id = f.video_id))
        FROM reel.files f WHERE f.video_id = video_id AND f.status <> 'failed');
    stored bigint;
BEGIN
    PERFORM reel._check_topic(topic), reel._check_line('judged_by', judged_by, 100);
    IF last_s IS NULL THEN
        PERFORM reel._reject(format('there is no video %s', coalesce(video_id::text, 'NULL')));
    ELSIF relevant IS NULL THEN
        PERFORM reel._reject('relevant cannot be NULL', 'Take a judgment back with reel.unjudge_range.');
    ELSIF (start_s >= 0 AND end_s <> 'NaN' AND (start_s < least(end_s, last_s) OR start_s + last_s = 0 AND end_s >= 0)) IS NOT TRUE THEN
        PERFORM reel._reject(format('video %s lasts %s s, and has no time from %s to %s s', video_id, round(last_s::numeric, 3),
                                    coalesce(start_s::text, 'NULL'), coalesce(end_s::text, 'NULL')),
                             'For the rest of a video, give an end_s of ''infinity''.');
    END IF;
    INSERT INTO reel.judged_ranges AS r (topic, video_id, start_s, end_s, relevant, judged_by)
    VALUES (topic, video_id, start_s, least(end_s, last_s), relevant, judged_by) RETURNING r.range_id INTO stored;
    RETURN stored;
END
$$;
COMMENT ON FUNCTION reel.judge_range IS 'Record whether a topic is seen throughout a range of a video, or nowhere in it. Returns its range_id.';

CREATE OR REPLACE FUNCTION reel.unjudge_range(range_id bigint) RETURNS boolean
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    WITH gone AS (DELETE FROM reel.judged_ranges r WHERE r.range_id = $1 RETURNING 1)
    SELECT EXISTS (SELECT FROM gone)
$$;
COMMENT ON FUNCTION reel.unjudge_range IS 'Take back the judgment of a range. Returns whether there was one.';
