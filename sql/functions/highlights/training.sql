CREATE OR REPLACE FUNCTION reel._labeled(collection text, video_ids bigint[], paper boolean)
RETURNS TABLE (moment_id bigint, video_id bigint, highlight boolean)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT l.moment_id, l.video_id, label
    FROM reel.moment_labels l JOIN reel.files f USING (video_id),
         LATERAL (SELECT CASE WHEN paper THEN l.paper_highlight ELSE l.highlight END) chosen (label)
    WHERE label IS NOT NULL AND ($1 IS NULL OR f.collection = $1) AND ($2 IS NULL OR l.video_id = ANY ($2))
$$;
COMMENT ON FUNCTION reel._labeled IS 'The moments with a label in a collection or some videos, by the paper''s rule or by pgreel''s.';

CREATE OR REPLACE FUNCTION reel._training_moments(
    feature_set text, collection text, video_ids bigint[], paper boolean,
    OUT moment_ids bigint[], OUT moment_video_ids bigint[], OUT highlights boolean[], OUT motions double precision[],
    OUT dimensions integer, OUT features_query text
) LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    relation CONSTANT text := reel._feature_table(reel._feature_set_id(feature_set));
BEGIN
    EXECUTE format('LOCK TABLE %s IN ACCESS SHARE MODE', relation);
    PERFORM reel._check_snapshot(relation);
    PERFORM reel._check_described(feature_set, NULL,
                                  ARRAY(SELECT DISTINCT l.video_id FROM reel._labeled(collection, video_ids, paper) l), relation);
    EXECUTE format($query$
        SELECT array_agg(moment_id), array_agg(video_id), array_agg(highlight), array_agg(motion)
        FROM (SELECT *
              FROM (SELECT l.*, m.motion, bool_or(l.highlight) OVER video AND NOT bool_and(l.highlight) OVER video AS has_pairs
                    FROM reel._labeled($1, $2, $3) l JOIN %s USING (moment_id) LEFT JOIN reel.moment_motion m USING (moment_id)
                    WINDOW video AS (PARTITION BY l.video_id)) described
              WHERE has_pairs ORDER BY video_id, moment_id) usable
        $query$, relation) INTO moment_ids, moment_video_ids, highlights, motions USING collection, video_ids, paper;
    IF moment_ids IS NULL THEN
        PERFORM reel._reject(
            'no labeled video has both a highlight and a moment that was left out, so there is nothing to compare',
            CASE WHEN paper THEN 'Under the selection ''paper'', a highlight is a moment of about 4 s of which at least 70% was kept. '
                                 || 'The default selection also learns from shorter clips.'
                 ELSE 'A highlight is a moment that holds a kept clip, or was mostly kept. See reel.moment_labels.' END);
    END IF;
    SELECT s.dimensions, format(
        'SELECT string_agg(%s, '''' ORDER BY wanted.place) AS packed
         FROM unnest($1) WITH ORDINALITY wanted (moment_id, place) JOIN %s USING (moment_id)',
        (SELECT string_agg(format('substr(@extschema:vector@.vector_send(%I), 5)', p.name), ' || ' ORDER BY p.first)
         FROM reel._feature_parts(s.dimensions) p), relation)
    INTO dimensions, features_query FROM reel.feature_sets s WHERE s.name = feature_set;
END
$$;
COMMENT ON FUNCTION reel._training_moments IS 'The moments to learn from, video by video, and the query that packs the features of some of them.';

CREATE OR REPLACE FUNCTION reel._fit_ranker(feature_set text, collection text, video_ids bigint[], settings jsonb)
RETURNS reel._fitted
LANGUAGE plpython3u SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.training import fit_ranker
return call(fit_ranker, feature_set, collection, video_ids, settings)
$$;
COMMENT ON FUNCTION reel._fit_ranker IS 'Fit a ranker. It leaves no lock on the features.';

CREATE OR REPLACE FUNCTION reel._check_trainer() RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT has_function_privilege('reel._publish_model'::regproc, 'EXECUTE') THEN
        RAISE insufficient_privilege USING MESSAGE = 'training needs the role reel_loader';
    ELSIF current_setting('transaction_read_only')::boolean THEN
        RAISE read_only_sql_transaction USING MESSAGE = 'cannot train in a read-only transaction or on a standby';
    END IF;
END
$$;
COMMENT ON FUNCTION reel._check_trainer IS 'Refuse a training that could not publish, before it fits.';

CREATE OR REPLACE FUNCTION reel._training_of(name text) RETURNS SETOF reel.training
LANGUAGE sql STABLE PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
    SELECT m.name, m.method, m.feature_set, m.videos, m.validation, m.baseline, m.settings, m.figures
    FROM reel.models m WHERE m.name = $1
$$;
COMMENT ON FUNCTION reel._training_of IS 'What a training returns.';

CREATE OR REPLACE FUNCTION reel._usual_feature_set(video_id bigint) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    candidate record;
    described boolean;
    names text[] := '{}';
BEGIN
    FOR candidate IN SELECT * FROM reel.feature_sets s ORDER BY s.name LOOP
        EXECUTE format('SELECT EXISTS (SELECT FROM %s JOIN reel.moments m USING (moment_id) WHERE m.video_id = $1)',
                       reel._feature_table(candidate.feature_set_id)) INTO described USING video_id;
        PERFORM reel._check_snapshot(reel._feature_table(candidate.feature_set_id));
        names := names || CASE WHEN described THEN ARRAY[candidate.name] END;
    END LOOP;
    IF 'default' = ANY (names) THEN
        RETURN 'default';
    ELSIF cardinality(names) = 0 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'the labeled videos have no features to learn from',
            HINT = 'Add them with: pgreel load --features highlights'
                   || reel._collection_option((SELECT f.collection FROM reel.files f WHERE f.video_id = $1));
    ELSIF cardinality(names) > 1 THEN
        PERFORM reel._reject('the labeled videos have several feature sets', format('Choose from: %s.', array_to_string(names, ', ')));
    END IF;
    RETURN names[1];
END
$$;
COMMENT ON FUNCTION reel._usual_feature_set IS 'The default feature set if a video has it, or else its only one.';

CREATE OR REPLACE FUNCTION reel.train_ranker(
    name text,
    collection text DEFAULT NULL,
    feature_set text DEFAULT NULL,
    method text DEFAULT 'ranking',
    latent boolean DEFAULT true,
    selection text DEFAULT 'cross_validation',
    lambda double precision DEFAULT NULL,
    video_ids bigint[] DEFAULT NULL
) RETURNS SETOF reel.training
LANGUAGE plpgsql ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    methods CONSTANT text[] := '{ranking,classification}';
    selections CONSTANT text[] := '{cross_validation,paper}';
    labeled_video bigint;
    fitted reel._fitted;
    made reel.training;
BEGIN
    PERFORM reel._check_trainer(), reel._check_model_name(name), reel._check_collection(collection);
    PERFORM reel._reject_name('training method', method, methods) WHERE (method = ANY (methods)) IS NOT TRUE;
    PERFORM reel._reject_name('selection', selection, selections) WHERE (selection = ANY (selections)) IS NOT TRUE;
    PERFORM reel._reject('latent is true or false, not NULL') WHERE latent IS NULL;
    PERFORM reel._reject(format('lambda lies between 1e-6 and 1e4, unlike %s', lambda)) WHERE lambda NOT BETWEEN 1e-6 AND 1e4;

    labeled_video := (SELECT min(l.video_id) FROM reel._labeled(collection, video_ids, selection = 'paper') l);
    IF labeled_video IS NULL THEN
        PERFORM reel._reject(
            format('no moment is labeled in %s', CASE WHEN video_ids IS NULL THEN coalesce('collection ' || quote_literal(collection), 'any collection') ELSE 'these videos' END),
            'Train on the raw footage, after: pgreel highlights match --raw COLLECTION --edited COLLECTION');
    END IF;
    IF feature_set IS NULL THEN
        BEGIN
            feature_set := reel._usual_feature_set(labeled_video);
            RAISE SQLSTATE 'PR000';  -- Rolling back frees the locks that looking took. Variables keep their values.
        EXCEPTION WHEN SQLSTATE 'PR000' THEN
        END;
    END IF;

    fitted := reel._fit_ranker(feature_set, collection, video_ids,
                               jsonb_build_object('method', method, 'latent', latent, 'selection', selection, 'lambda', lambda));
    PERFORM reel._publish_model(name, feature_set, fitted.weights, fitted.bias, collection, fitted.settings, fitted.figures);

    SELECT * INTO made FROM reel._training_of(name);
    IF made.validation IS NULL THEN
        RAISE WARNING 'model % learned from a single video, so it could not be validated', quote_literal(name);
    ELSIF made.validation <= greatest(made.baseline, 0.5) THEN
        RAISE WARNING 'model % does not beat %: on videos it has not seen, it orders % of pairs rightly, against %',
            quote_literal(name), CASE WHEN made.baseline >= 0.5 THEN 'the built-in model ''motion''' ELSE 'chance' END,
            round(100 * made.validation) || '%', round(100 * greatest(made.baseline, 0.5)) || '%';
    END IF;
    RETURN NEXT made;
END
$$;
COMMENT ON FUNCTION reel.train_ranker IS 'Learn to rank moments from the labels of a collection, and store the model as a generated column.';
