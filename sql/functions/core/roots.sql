CREATE OR REPLACE FUNCTION reel._moved(path text, old_folder text, new_folder text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN path = old_folder THEN new_folder
                WHEN starts_with(path, old_folder || '/') THEN rtrim(new_folder, '/') || substr(path, length(old_folder) + 1)
           END
$$;
COMMENT ON FUNCTION reel._moved IS 'Where a path lies after a folder has moved; NULL if it is not in that folder.';

CREATE OR REPLACE FUNCTION reel._add_root(directory text) RETURNS text
LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stem CONSTANT text := coalesce(translate(substring(directory FROM '[^/]+$'), ':=', '--'), 'root');
    chosen text;
BEGIN
    LOOP
        SELECT r.name INTO chosen FROM reel._mounted_roots r WHERE r.directory = _add_root.directory;
        EXIT WHEN FOUND;
        -- The first free name of stem, stem-2, stem-3 and so on. Another loader may take it first.
        INSERT INTO reel.roots
        SELECT numbered, directory
        FROM generate_series(1, (SELECT count(*) + 1 FROM reel.roots)) n, concat_ws('-', stem, nullif(n, 1)) numbered
        WHERE numbered NOT IN (SELECT r.name FROM reel.roots r) ORDER BY n LIMIT 1
        ON CONFLICT DO NOTHING RETURNING name INTO chosen;
        EXIT WHEN FOUND;
    END LOOP;
    RETURN chosen;
END
$$;
COMMENT ON FUNCTION reel._add_root IS 'The root at a folder, made and named after it if there is none.';

CREATE OR REPLACE FUNCTION reel.set_root(name text, directory text) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    old_folder CONSTANT text := (SELECT r.directory FROM reel.roots r WHERE r.name = set_root.name);
    new_folder CONSTANT text := coalesce(nullif(rtrim(directory, '/'), ''), '/');
BEGIN
    IF old_folder IS NULL THEN
        PERFORM reel._reject_name('root', name, ARRAY(SELECT r.name FROM reel.roots r ORDER BY 1));
    ELSIF directory IS NULL OR NOT starts_with(directory, '/') THEN
        PERFORM reel._reject(format('a root is an absolute path; got %L', directory));
    END IF;
    -- When a root moves down into its own folder, the roots that are already there stay.
    UPDATE reel.roots r SET directory = reel._moved(r.directory, old_folder, new_folder)
    WHERE r.name = set_root.name
       OR starts_with(r.directory, old_folder || '/')
          AND NOT (starts_with(new_folder, old_folder || '/') AND starts_with(r.directory || '/', new_folder || '/'));
END
$$;
COMMENT ON FUNCTION reel.set_root IS 'Say where a root''s files are now. Roots inside it move along.';

CREATE OR REPLACE FUNCTION reel._files_at(collection text, root text, relative_path text)
RETURNS TABLE (video_id bigint, status text, fingerprint bytea)
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT f.video_id, f.status, f.fingerprint
    FROM reel._mounted_roots own, concat(rtrim(own.directory, '/'), '/', $3) path,
         reel._mounted_roots r, concat(rtrim(r.directory, '/'), '/') prefix,
         LATERAL (SELECT * FROM reel.files f
                  WHERE f.root = r.name AND f.relative_path = substr(path, length(prefix) + 1) OFFSET 0) f
    WHERE own.name = $2 AND starts_with(path, prefix) AND f.collection = $1
$$;
COMMENT ON FUNCTION reel._files_at IS 'A collection''s rows for a path, under whichever root they were stored.';
