CREATE OR REPLACE FUNCTION reel._storage() RETURNS TABLE (collection text, table_name text, rows bigint, bytes bigint)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part record;
BEGIN
    -- A table belongs to collections through the first of these columns that it has. The others count for none.
    FOR part IN
        SELECT name, (SELECT source FROM (VALUES
                          (1, 'video_id', ''),
                          (2, 'keyframe_id', 'JOIN reel.keyframes USING (keyframe_id)'),
                          (3, 'shot_id', 'JOIN reel.shots USING (shot_id)'),
                          (4, 'moment_id', 'JOIN reel.moments USING (moment_id)')
                      ) way (position, key, source)
                      JOIN pg_attribute a ON a.attrelid = name AND a.attname = key AND a.attnotnull
                      ORDER BY position LIMIT 1) AS source
        FROM (SELECT format('%I.%I', t.schema, t.name)::regclass FROM reel._tables() t) tables (name)
    LOOP
        RETURN QUERY EXECUTE format(
            'SELECT collection, $1::text, rows, (pg_total_relation_size($1) * rows / sum(rows) OVER ())::bigint
             FROM (SELECT f.collection, sum(v.count)::bigint
                   FROM (SELECT %s, count(*) FROM %s t %s GROUP BY 1) v (video_id) LEFT JOIN reel.files f USING (video_id)
                   GROUP BY 1) counted (collection, rows)',
            CASE WHEN part.source IS NULL THEN 'NULL::bigint' ELSE 'video_id' END, part.name, part.source)
        USING part.name;
    END LOOP;
END
$$;
COMMENT ON FUNCTION reel._storage IS 'The rows of the view reel.storage.';
