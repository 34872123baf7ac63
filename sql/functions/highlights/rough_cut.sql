CREATE OR REPLACE FUNCTION reel.rough_cut(
    model text DEFAULT 'motion',
    collection text DEFAULT NULL,
    length_s double precision DEFAULT 60,
    video_ids bigint[] DEFAULT NULL
) RETURNS TABLE (number integer, video_id bigint, path text, start_s double precision, end_s double precision,
                 h_factor double precision)
LANGUAGE plpgsql VOLATILE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted integer;
    found_s double precision;
    moments reel.highlight[];
BEGIN
    PERFORM reel._reject(format('the length is above 0 and at most 86400 seconds; got %s', coalesce(length_s::text, 'NULL')))
    WHERE (length_s > 0 AND length_s <= 86400) IS NOT TRUE;
    wanted := ceil(length_s / 2) + 10;
    LOOP
        SELECT array_agg(h), sum(h.end_s - h.start_s) INTO moments, found_s FROM reel.highlights(model, collection, wanted, video_ids) h;
        EXIT WHEN (found_s < length_s AND cardinality(moments) = wanted) IS NOT TRUE;
        wanted := 4 * wanted;
    END LOOP;

    RETURN QUERY
    WITH best AS (
        SELECT h.*, h.end_s - h.start_s AS own_s, sum(h.end_s - h.start_s) OVER (ORDER BY h.rank) AS so_far_s FROM unnest(moments) h
    ), chosen AS (
        -- The weakest moments give up what is too much, but each keeps a second.
        SELECT b.*, max(b.so_far_s) OVER () - length_s AS excess_s,
               greatest(0, b.own_s - least(1, length_s / count(*) OVER ())) AS spare_s
        FROM best b WHERE b.so_far_s - b.own_s < length_s - 0.001
    ), trimmed AS (
        SELECT c.*, v.recorded_at, v.frame_rate,
               round(v.frame_rate * least(c.spare_s, greatest(0, c.excess_s + c.spare_s
                                                                  - sum(c.spare_s) OVER (ORDER BY c.rank DESC)))) AS frames
        FROM chosen c JOIN reel.videos v USING (video_id)
    )
    SELECT row_number() OVER (ORDER BY t.recorded_at, t.path, t.video_id, t.start_s)::integer, t.video_id, t.path,
           t.start_s + coalesce(floor(t.frames / 2) / t.frame_rate, 0),
           t.end_s - coalesce(ceil(t.frames / 2) / t.frame_rate, 0), t.h_factor
    FROM trimmed t
    WHERE t.frames IS NULL OR t.frames < t.own_s * t.frame_rate - 0.5
    ORDER BY 1;
END
$$;
COMMENT ON FUNCTION reel.rough_cut IS 'The best moments, trimmed to a total length, in the order in which they were filmed.';
