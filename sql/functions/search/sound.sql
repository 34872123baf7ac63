CREATE OR REPLACE FUNCTION reel.label_sound(shot_id bigint, indoor boolean) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_shots(ARRAY[$1]);
    DELETE FROM reel.sound_labels l WHERE l.shot_id = $1 AND $2 IS NULL;
    INSERT INTO reel.sound_labels (shot_id, indoor) SELECT $1, $2 WHERE $2 IS NOT NULL
    ON CONFLICT (shot_id) DO UPDATE SET indoor = excluded.indoor
$$;
COMMENT ON FUNCTION reel.label_sound IS 'Say that a shot is indoor (true) or outdoor (false); NULL takes the label back.';

CREATE OR REPLACE FUNCTION reel._training_sounds(collection text)
RETURNS TABLE (sound real[], indoor boolean, place bigint, video_id bigint)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    LOCK TABLE reel_features.sound IN ACCESS SHARE MODE;
    SELECT ARRAY[a.minimum, a.range, a.mean, a.deviation], l.indoor, coalesce(s.scene_id, -s.shot_id), s.video_id
    FROM reel.sound_labels l
    JOIN reel.shots s USING (shot_id)
    JOIN reel.shot_sounds a USING (shot_id)
    JOIN reel.files f ON f.video_id = s.video_id
    WHERE a.minimum IS NOT NULL AND ($1 IS NULL OR f.collection = $1)
    ORDER BY l.shot_id
$$;
COMMENT ON FUNCTION reel._training_sounds IS 'The labeled shots that have sound. Those of one scene share a place, which validation keeps together.';

CREATE OR REPLACE FUNCTION reel._fit_indoor(collection text) RETURNS reel._fitted
LANGUAGE plpython3u SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.training import fit_indoor
return call(fit_indoor, collection)
$$;
COMMENT ON FUNCTION reel._fit_indoor IS 'Fit the SVM that tells indoor from outdoor. It leaves no lock on the features.';

CREATE OR REPLACE FUNCTION reel.train_indoor(collection text DEFAULT NULL, threshold double precision DEFAULT NULL)
RETURNS SETOF reel.training
LANGUAGE plpgsql ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fitted reel._fitted;
BEGIN
    PERFORM reel._check_trainer(), reel._check_collection(collection);
    IF threshold IS NULL THEN
        fitted := reel._fit_indoor(collection);
    ELSIF threshold BETWEEN -22 AND 0 THEN
        fitted := ('{-1,0,0,0}'::real[], threshold, jsonb_build_object('method', 'threshold', 'threshold', threshold), '{}'::jsonb);
    ELSE
        PERFORM reel._reject(format('the threshold is a log energy between -22 and 0, such as -11.5, not %s', threshold));
    END IF;
    -- The weights are also kept as settings, for sound that is in no table: see reel.is_indoor.
    PERFORM reel._publish_model('indoor', NULL, fitted.weights, fitted.bias, collection,
                                fitted.settings || jsonb_build_object('weights', fitted.weights, 'bias', fitted.bias), fitted.figures);
    IF (fitted.figures ->> 'validation')::float8 < 0.6 THEN
        RAISE WARNING 'on scenes it has not seen, the model is right about % of indoor and of outdoor shots on average; chance is 50%%',
            round(100 * (fitted.figures ->> 'validation')::float8) || '%';
    END IF;
    RETURN QUERY SELECT * FROM reel._training_of('indoor');
END
$$;
COMMENT ON FUNCTION reel.train_indoor IS 'Make the model `indoor`: an SVM on the labeled shots, or a threshold on the least log energy.';

CREATE OR REPLACE FUNCTION reel.is_indoor(sound real[]) RETURNS boolean
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject('a sound is four numbers: the minimum, range, mean and deviation of its log energy')
    WHERE array_dims(sound) IS DISTINCT FROM '[1:4]' OR EXISTS (SELECT FROM unnest(sound) figure WHERE (abs(figure) < 1e6) IS NOT TRUE);
    SELECT sum(sound[i] * (m.settings -> 'weights' ->> (i - 1))::real) + min((m.settings ->> 'bias')::real) > 0
    FROM reel.models m, generate_series(1, 4) i WHERE m.name = 'indoor'
$$;
COMMENT ON FUNCTION reel.is_indoor IS 'Classify the four log-energy figures of any sound. NULL without a model.';
