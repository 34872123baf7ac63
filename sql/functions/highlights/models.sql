-- A model is a stored generated column whose expression holds its weights. Setting one rewrites the table under an
-- exclusive lock, so these functions take all their locks first and are called only when fitting is over.

CREATE OR REPLACE FUNCTION reel._set_scores(relation text, slot integer, expression text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    score CONSTANT text := 'score_' || slot;
    guard CONSTANT text := (SELECT a.attname FROM pg_attribute a
                            WHERE a.attrelid = relation::regclass AND starts_with(a.attname, 'if_missing_dump_again_'));
BEGIN
    -- To an earlier snapshot a rewritten table is empty, and pg_dump takes its snapshot before its locks. But it asks
    -- for the columns that this snapshot shows, so renaming one makes it fail where it would have dumped no rows.
    EXECUTE format('ALTER TABLE %s RENAME %I TO %I', relation, guard, 'if_missing_dump_again_' || split_part(guard, '_', -1)::bigint + 1);
    -- Columns are reused, never dropped: dropped ones count towards a table's limit of 1,600.
    IF EXISTS (SELECT FROM pg_attribute a WHERE a.attrelid = relation::regclass AND a.attname = score) THEN
        EXECUTE format('ALTER TABLE %s ALTER COLUMN %I SET EXPRESSION AS (%s)', relation, score, expression);
    ELSE
        EXECUTE format('ALTER TABLE %s ADD COLUMN %I float8 GENERATED ALWAYS AS (%s) STORED', relation, score, expression);
        EXECUTE format('CREATE INDEX ON %s (%I)', relation, score);
    END IF;
    EXECUTE format('ANALYZE %s (%I)', relation, score);
END
$$;
COMMENT ON FUNCTION reel._set_scores IS 'Give an indexed generated column of a feature table a new expression.';

CREATE OR REPLACE FUNCTION reel._lock_model(name text, wanted text[] DEFAULT '{}') RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    present text;
    locked text[];
BEGIN
    -- Until the first lock is held, another training may still move the model to another table.
    LOOP
        present := (SELECT m.score_table FROM reel.models m WHERE m.name = $1);
        EXIT WHEN locked IS NOT NULL AND (present IS NULL OR present = ANY (locked));
        locked := array_remove(wanted || present, NULL);
        PERFORM reel._lock('reel.trained_models IN EXCLUSIVE MODE'::text || locked);
    END LOOP;
    PERFORM reel._check_snapshot(relation) FROM unnest(locked) relation;
END
$$;
COMMENT ON FUNCTION reel._lock_model IS 'Keep out other trainings, and everyone from the table of a model and from the wanted ones.';

CREATE OR REPLACE FUNCTION reel._check_model_name(name text) RETURNS void
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_name('model', name);
    SELECT reel._reject(format('the name %L is reserved; choose another', name)) WHERE name IN ('motion', 'indoor')
$$;
COMMENT ON FUNCTION reel._check_model_name IS 'Refuse a name that a trained ranker cannot have.';

CREATE OR REPLACE FUNCTION reel._publish_model(
    name text, feature_set text, weights real[], bias real, collection text, settings jsonb, figures jsonb
) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET extra_float_digits = 1 AS $$
#variable_conflict use_variable
DECLARE
    most CONSTANT integer := 200;
    id bigint;
    dimensions integer := 4;
    slot integer;
BEGIN
    IF (name, feature_set) IS DISTINCT FROM ('indoor', NULL) THEN
        PERFORM reel._check_model_name(name);
        id := reel._feature_set_id(feature_set);
        dimensions := (SELECT s.dimensions FROM reel.feature_sets s WHERE s.feature_set_id = id);
    END IF;
    IF array_dims(weights) IS DISTINCT FROM format('[1:%s]', dimensions)
       OR EXISTS (SELECT FROM unnest(weights || bias) w WHERE (abs(w) < 1e30) IS NOT TRUE) THEN
        PERFORM reel._reject(format('the model needs %s finite weights and a bias', dimensions));
    END IF;
    PERFORM reel._lock_model(name, ARRAY[reel._feature_table(id)]);

    DELETE FROM reel.trained_models t WHERE t.name = name AND t.feature_set_id IS NOT DISTINCT FROM id RETURNING t.slot INTO slot;
    IF NOT FOUND THEN
        PERFORM reel.remove_model(name) FROM reel.trained_models t WHERE t.name = name;
        SELECT min(free) INTO slot FROM generate_series(1, most) free
        WHERE NOT EXISTS (SELECT FROM reel.trained_models t WHERE t.feature_set_id = id AND t.slot = free);
        IF slot IS NULL THEN
            PERFORM reel._reject(format('feature set %L has %s models, which is the limit', feature_set, most), 'Remove one first.');
        END IF;
    END IF;
    PERFORM reel._set_scores(reel._feature_table(id), slot, format('%L::float8', bias) || string_agg(
        format(' + @extschema:vector@.inner_product(%I, %L::@extschema:vector@.vector)',
               p.name, weights[p.first:p.last]::@extschema:vector@.vector), '' ORDER BY p.first))
    FROM reel._feature_parts(dimensions) p;
    INSERT INTO reel.trained_models (name, feature_set_id, slot, collection, settings, figures)
    VALUES (name, id, slot, collection, settings, figures);
    -- A figure that the view cannot read fails here, not in every later query.
    PERFORM m.videos, m.validation, m.baseline FROM reel.models m WHERE m.name = name;
END
$$;
COMMENT ON FUNCTION reel._publish_model IS 'Make fitted weights the generated column of a model, replacing a model of that name.';

CREATE OR REPLACE FUNCTION reel._check_model(name text) RETURNS void
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject_name('model', $1, ARRAY(SELECT m.name FROM reel.models m ORDER BY 1))
    WHERE NOT EXISTS (SELECT FROM reel.models m WHERE m.name = $1)
$$;
COMMENT ON FUNCTION reel._check_model IS 'Refuse an unknown model.';

CREATE OR REPLACE FUNCTION reel.remove_model(name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    old record;
BEGIN
    IF name = 'motion' THEN
        PERFORM reel._reject('the model ''motion'' is built in and cannot be removed');
    END IF;
    PERFORM reel._lock_model(name);
    PERFORM reel._check_model(name);
    DELETE FROM reel.trained_models t WHERE t.name = $1 RETURNING t.feature_set_id, t.slot INTO old;
    PERFORM reel._set_scores(reel._feature_table(old.feature_set_id), old.slot, 'NULL::float8');
END
$$;
COMMENT ON FUNCTION reel.remove_model IS 'Delete a model and its scores. Features and labels stay.';
