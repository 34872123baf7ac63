-- A model is a stored generated column whose expression holds its weights. Setting one rewrites the table under an
-- exclusive lock, so these functions take all their locks first and are called only when fitting is over.

CREATE OR REPLACE FUNCTION reel._set_scores(relation text, slot integer, weights real[], bias real, rewrite bigint DEFAULT NULL)
RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET extra_float_digits = 1 AS $$
DECLARE
    score CONSTANT text := 'score_' || slot;
    guard CONSTANT text := 'if_missing_dump_again_';
    last_rewrite CONSTANT bigint := (SELECT split_part(a.attname, '_', -1) FROM pg_attribute a
                                     WHERE a.attrelid = relation::regclass AND starts_with(a.attname, guard));
    expression CONSTANT text := (
        SELECT concat(format('%L::float8', bias), string_agg(
            format(' + @extschema:vector@.inner_product(%I, %L::@extschema:vector@.vector)',
                   p.name, weights[p.first:p.last]::@extschema:vector@.vector), '' ORDER BY p.first))
        FROM reel._feature_parts(cardinality(weights)) p);
BEGIN
    -- To an earlier snapshot a rewritten table is empty, and pg_dump takes its snapshot before its locks. But it asks
    -- for the columns that this snapshot shows, so renaming one makes it fail where it would have dumped no rows.
    -- A subscriber is given the publisher's number, since replication matches columns by name.
    rewrite := coalesce(rewrite, last_rewrite + 1);
    IF rewrite > last_rewrite THEN
        EXECUTE format('ALTER TABLE %s RENAME %I TO %I', relation, guard || last_rewrite, guard || rewrite);
    END IF;
    -- Columns are reused, never dropped: dropped ones count towards a table's limit of 1,600.
    IF EXISTS (SELECT FROM pg_attribute a WHERE a.attrelid = relation::regclass AND a.attname = score) THEN
        EXECUTE format('ALTER TABLE %s ALTER COLUMN %I SET EXPRESSION AS (%s)', relation, score, expression);
    ELSE
        EXECUTE format('ALTER TABLE %s ADD COLUMN %I float8 GENERATED ALWAYS AS (%s) STORED', relation, score, expression);
        EXECUTE format('CREATE INDEX ON %s (%I)', relation, score);
    END IF;
    EXECUTE format('ANALYZE %s (%I)', relation, score);
    RETURN rewrite;
END
$$;
COMMENT ON FUNCTION reel._set_scores IS 'Give an indexed generated column of a feature table new weights, or with NULL none. Returns the number of the rewrite.';

CREATE OR REPLACE FUNCTION reel._users_of_scores(relation text, slot integer) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(DISTINCT coalesce(pg_describe_object('pg_class'::regclass, r.ev_class, 0),
                                        pg_describe_object(d.classid, d.objid, d.objsubid)), ', ')
    FROM pg_attribute a
    JOIN pg_depend d ON (d.refclassid, d.refobjid, d.refobjsubid, d.deptype) = ('pg_class'::regclass, a.attrelid, a.attnum, 'n')
    LEFT JOIN pg_rewrite r ON (r.tableoid, r.oid) = (d.classid, d.objid)
    WHERE a.attrelid = relation::regclass AND a.attname = 'score_' || slot
      AND d.classid IN ('pg_rewrite'::regclass, 'pg_proc'::regclass, 'pg_policy'::regclass, 'pg_trigger'::regclass)
      AND r.ev_class IS DISTINCT FROM 'reel.shot_sounds'::regclass
$$;
COMMENT ON FUNCTION reel._users_of_scores IS 'The users'' views, functions, policies and triggers that read a score column. NULL if there are none.';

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
    SELECT reel._reject(format('the name %L is reserved; choose another', name)) WHERE name IN ('standout', 'motion', 'indoor')
$$;
COMMENT ON FUNCTION reel._check_model_name IS 'Refuse a name that a trained ranker cannot have.';

CREATE OR REPLACE FUNCTION reel._publish_model(
    name text, feature_set text, weights real[], bias real, collection text, settings jsonb, figures jsonb
) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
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

    SELECT t.slot INTO slot FROM reel.trained_models t WHERE t.name = name AND t.feature_set_id IS NOT DISTINCT FROM id;
    IF NOT FOUND THEN
        PERFORM reel.remove_model(name) FROM reel.trained_models t WHERE t.name = name;
        -- A view that was made on an unused column must not start to show this model. `indoor` has a fixed column.
        SELECT free INTO slot FROM generate_series(1, most) free
        WHERE NOT EXISTS (SELECT FROM reel.trained_models t WHERE t.feature_set_id = id AND t.slot = free)
          AND (id IS NULL OR reel._users_of_scores(reel._feature_table(id), free) IS NULL)
        ORDER BY free LIMIT 1;
        IF slot IS NULL THEN
            PERFORM reel._reject(format('feature set %L has %s models, which is the limit', feature_set, most), 'Remove one first.');
        END IF;
    END IF;
    INSERT INTO reel.trained_models AS t (name, feature_set_id, slot, collection, settings, figures, weights, bias, rewrite)
    VALUES (name, id, slot, collection, settings, figures, weights, bias, reel._set_scores(reel._feature_table(id), slot, weights, bias))
    ON CONFLICT ON CONSTRAINT trained_models_pkey DO UPDATE
    SET collection = excluded.collection, settings = excluded.settings, figures = excluded.figures, trained_at = excluded.trained_at,
        weights = excluded.weights, bias = excluded.bias, rewrite = excluded.rewrite;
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

CREATE OR REPLACE FUNCTION reel._hold_model(model text, OUT feature_set text, OUT score_table text, OUT score_column text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    locked text;
BEGIN
    -- Only under the lock on its table is it certain which column a model has.
    LOOP
        SELECT m.feature_set, m.score_table, m.score_column INTO feature_set, score_table, score_column
        FROM reel.models m WHERE m.name = model;
        IF NOT FOUND THEN
            PERFORM reel._check_model(model);
            CONTINUE;
        END IF;
        EXIT WHEN locked = score_table;
        EXECUTE format('LOCK TABLE %s IN ACCESS SHARE MODE', score_table);
        locked := score_table;
    END LOOP;
    PERFORM reel._check_snapshot(locked);
END
$$;
COMMENT ON FUNCTION reel._hold_model IS 'Lock a model against retraining until the transaction ends, and tell where its scores are.';

CREATE OR REPLACE FUNCTION reel.remove_model(name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    old record;
    users text;
BEGIN
    IF name IN ('standout', 'motion') THEN
        PERFORM reel._reject(format('the model %L is built in and cannot be removed', name));
    END IF;
    PERFORM reel._lock_model(name);
    PERFORM reel._check_model(name);
    DELETE FROM reel.trained_models t WHERE t.name = $1 RETURNING t.feature_set_id, t.slot INTO old;
    users := reel._users_of_scores(reel._feature_table(old.feature_set_id), old.slot);
    IF users IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('model %L was kept, because its column score_%s of %s is used by: %s',
                             name, old.slot, reel._feature_table(old.feature_set_id), users),
            HINT = 'Drop those, or let them read the view reel.model_scores.';
    END IF;
    PERFORM reel._set_scores(reel._feature_table(old.feature_set_id), old.slot, NULL, NULL);
END
$$;
COMMENT ON FUNCTION reel.remove_model IS 'Delete a model and its scores. Features and labels stay. It is refused while a view reads the model''s column.';

-- VOLATILE, because after waiting for a retraining it needs a new snapshot to see the rewritten table.
CREATE OR REPLACE FUNCTION reel._video_scores(model text, video_id bigint)
RETURNS TABLE (moment_id bigint, start_s double precision, end_s double precision, h_factor double precision)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET max_parallel_workers_per_gather = 0 AS $$
DECLARE
    chosen CONSTANT record := reel._hold_model(model);
BEGIN
    RETURN QUERY EXECUTE format('SELECT m.moment_id, m.start_s, m.end_s, s.%I
                                 FROM reel.moments m JOIN %s s USING (moment_id) WHERE m.video_id = $1',
                                chosen.score_column, chosen.score_table) USING video_id;
END
$$;
COMMENT ON FUNCTION reel._video_scores IS 'One video''s rows of the view reel.model_scores.';
