-- A feature set is a table reel_features.set_<id> (moment_id, part_1, part_2, .., score_1, score_2, ..).
-- Only numbers go into these names, so no name that a user chose is ever SQL. For the empty column
-- if_missing_dump_again_<n>, see reel._set_scores.

CREATE OR REPLACE FUNCTION reel._feature_table(feature_set_id bigint) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'reel_features.' || coalesce('set_' || feature_set_id::text, 'sound')
$$;
COMMENT ON FUNCTION reel._feature_table IS 'The table of a feature set; for NULL, that of the sound of shots.';

CREATE OR REPLACE FUNCTION reel._feature_parts(dimensions integer)
RETURNS TABLE (name text, first integer, last integer)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 2 SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'part_' || (start / 16000 + 1), start + 1, least(start + 16000, dimensions)
    FROM generate_series(0, dimensions - 1, 16000) start
$$;
COMMENT ON FUNCTION reel._feature_parts IS 'The columns that share a feature vector, since one holds at most 16,000 values.';

CREATE OR REPLACE FUNCTION reel._check_name(kind text, name text) RETURNS void
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject(format('the name of a %s has 1 to 200 characters', kind))
    WHERE name IS NULL OR btrim(name) = '' OR length(name) > 200
$$;
COMMENT ON FUNCTION reel._check_name IS 'Refuse a name that is missing or too long.';

CREATE OR REPLACE FUNCTION reel._check_snapshot(score_table text) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- The query sees pg_class as of the snapshot; the function sees it as it is now.
    IF NOT EXISTS (SELECT FROM pg_class c WHERE c.oid = score_table::regclass AND c.relfilenode = pg_relation_filenode(c.oid)) THEN
        RAISE serialization_failure USING
            MESSAGE = 'a model was trained or removed after this transaction took its snapshot',
            HINT = 'Run the transaction again.';
    END IF;
    PERFORM reel._check_subscribed(score_table);
    RETURN true;
END
$$;
COMMENT ON FUNCTION reel._check_snapshot IS 'Refuse a snapshot from before a table was rewritten, to which it would seem empty, and a table that a subscriber does not receive.';

CREATE OR REPLACE FUNCTION reel._feature_set_id(name text) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject_name('feature set', $1, ARRAY(SELECT s.name FROM reel.feature_sets s ORDER BY 1))
    WHERE NOT EXISTS (SELECT FROM reel.feature_sets s WHERE s.name = $1);
    SELECT s.feature_set_id FROM reel.feature_sets s WHERE s.name = $1
$$;
COMMENT ON FUNCTION reel._feature_set_id IS 'The number of a feature set. Refuses an unknown name.';

CREATE OR REPLACE FUNCTION reel._create_feature_table(feature_set_id bigint, dimensions integer) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    relation CONSTANT text := reel._feature_table(feature_set_id);
BEGIN
    IF to_regclass(relation) IS NOT NULL THEN
        RETURN;
    END IF;
    EXECUTE format(
        'CREATE TABLE %s (moment_id bigint PRIMARY KEY REFERENCES reel.moments ON DELETE CASCADE, %s, if_missing_dump_again_0 boolean)',
        relation,
        (SELECT string_agg(format('%I @extschema:vector@.vector(%s) NOT NULL', p.name, p.last - p.first + 1), ', ' ORDER BY p.first)
         FROM reel._feature_parts(dimensions) p));
    EXECUTE format('COMMENT ON TABLE %s IS %L', relation, 'Features and scores of moments: see reel.feature_sets and reel.models.');
    EXECUTE format('GRANT SELECT ON %1$s TO reel_analyst; GRANT INSERT, UPDATE, DELETE, MAINTAIN ON %1$s TO reel_loader;
                    GRANT SELECT ON %1$s TO reel_reader', relation);
END
$$;
COMMENT ON FUNCTION reel._create_feature_table IS 'Create the table of a feature set, unless it exists.';

CREATE OR REPLACE FUNCTION reel._create_feature_set(name text, dimensions integer, source text) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    known record;
BEGIN
    PERFORM reel._check_name('feature set', name);
    IF dimensions IS NULL OR dimensions NOT BETWEEN 1 AND 128000 THEN
        PERFORM reel._reject(format('a feature set has 1 to 128,000 values a moment, not %s', dimensions));
    END IF;
    SELECT * INTO known FROM reel.feature_sets s WHERE s.name = name;
    IF NOT FOUND THEN
        -- The foreign key needs this lock on reel.moments, which also lets one session in at a time.
        PERFORM reel._lock('{reel.moments IN SHARE ROW EXCLUSIVE MODE}');
        SELECT * INTO known FROM reel.feature_sets s WHERE s.name = name;
    END IF;
    IF NOT FOUND THEN
        INSERT INTO reel.feature_sets (name, dimensions, source) VALUES (name, dimensions, source) RETURNING * INTO known;
        PERFORM reel._create_feature_table(known.feature_set_id, dimensions);
    ELSIF known.dimensions <> dimensions THEN
        PERFORM reel._reject(
            format('feature set %L has %s values a moment, not %s', name, known.dimensions, dimensions),
            'Choose another name, or remove the set with reel.remove_feature_set.');
    END IF;
    RETURN known.feature_set_id;
END
$$;
COMMENT ON FUNCTION reel._create_feature_set IS 'Make a feature set unless it exists, and return its number.';

CREATE OR REPLACE FUNCTION reel.remove_feature_set(name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    id CONSTANT bigint := reel._feature_set_id(name);
    users text;
BEGIN
    IF name = 'default' THEN
        PERFORM reel._reject('the default feature set cannot be removed');
    END IF;
    PERFORM reel._lock(ARRAY['reel.trained_models IN EXCLUSIVE MODE', 'reel.moments', reel._feature_table(id)]);
    SELECT string_agg(quote_literal(t.name), ', ' ORDER BY t.name) INTO users FROM reel.trained_models t WHERE t.feature_set_id = id;
    IF users IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('feature set %L is used by the model(s) %s', name, users), HINT = 'Remove them first.';
    END IF;
    EXECUTE 'DROP TABLE ' || reel._feature_table(id);
    DELETE FROM reel.feature_sets s WHERE s.feature_set_id = id;
END
$$;
COMMENT ON FUNCTION reel.remove_feature_set IS 'Delete a feature set that no model uses, with its features.';
