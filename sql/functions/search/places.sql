CREATE OR REPLACE FUNCTION reel._place_odds(place text) RETURNS reel._phrase_classifier
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.text import place_classifier
return call(place_classifier, place)
$$;
COMMENT ON FUNCTION reel._place_odds IS 'The classifier of indoor, outdoor or graphic. Only differences between the three have a meaning.';

CREATE OR REPLACE FUNCTION reel.shot_places(collection text DEFAULT NULL, video_ids bigint[] DEFAULT NULL)
RETURNS TABLE (shot_id bigint, video_id bigint, place text, confidence double precision)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    scope CONSTANT reel._scope := (collection, video_ids, NULL);
BEGIN
    PERFORM reel._check_collection(collection), reel._check_feature('text', scope);
    IF reel._check_network('text', reel._text_network(), scope) THEN
        RETURN QUERY EXECUTE format($query$
            SELECT shot_id, video_id,
                   CASE best WHEN indoor THEN 'indoor' WHEN outdoor THEN 'outdoor' ELSE 'graphic' END,
                   1 / (exp(indoor - best) + exp(outdoor - best) + exp(graphic - best))
            FROM (SELECT shot_id, video_id, avg(%s), avg(%s), avg(%s) FROM reel.text_descriptors WHERE %s GROUP BY 1, 2)
                 odds (shot_id, video_id, indoor, outdoor, graphic),
                 LATERAL (SELECT greatest(indoor, outdoor, graphic)) top (best)
            $query$,
            reel._odds_expression(reel._place_odds('indoor')), reel._odds_expression(reel._place_odds('outdoor')),
            reel._odds_expression(reel._place_odds('graphic')), reel._scope_condition(scope))
        USING scope;
    END IF;
END
$$;
COMMENT ON FUNCTION reel.shot_places IS 'Whether each shot looks indoor, outdoor or like a graphic, such as a title card. It needs no training.';

-- VOLATILE for the reason given at reel.highlights.
CREATE OR REPLACE FUNCTION reel.indoor_shots(indoor boolean DEFAULT true, collection text DEFAULT NULL, by_scene boolean DEFAULT true)
RETURNS bigint[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    PERFORM reel._check_collection(collection);
    IF $1 IS NULL THEN
        RETURN NULL;
    END IF;
    LOCK TABLE reel_features.sound IN ACCESS SHARE MODE;
    IF EXISTS (SELECT FROM reel.models m WHERE m.name = 'indoor') THEN
        RETURN ARRAY(SELECT a.shot_id FROM reel.shot_sounds a JOIN reel.files f USING (video_id)
                     WHERE CASE WHEN by_scene THEN a.scene_indoor ELSE a.indoor END = $1 AND ($2 IS NULL OR f.collection = $2)
                     ORDER BY 1);
    END IF;
    RETURN ARRAY(SELECT p.shot_id FROM reel.shot_places($2) p WHERE p.place = CASE WHEN $1 THEN 'indoor' ELSE 'outdoor' END ORDER BY 1);
END
$$;
COMMENT ON FUNCTION reel.indoor_shots IS
    'The indoor shots, or with false the outdoor ones, for the shot_ids of a search: by their picture, or by their sound if that model is trained.';
