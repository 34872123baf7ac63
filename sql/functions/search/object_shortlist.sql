CREATE OR REPLACE FUNCTION reel._object_probes(query bytea) RETURNS varbit[]
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE COST 20000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.objects import probes
return call(probes, query)
$$;
COMMENT ON FUNCTION reel._object_probes IS 'The codes that a search looks up first.';

CREATE OR REPLACE FUNCTION reel._object_probe_from(query bytea, codes varbit[]) RETURNS varbit
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE COST 10000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.objects import probe_from
return call(probe_from, query, codes)
$$;
COMMENT ON FUNCTION reel._object_probe_from IS 'The code to look up next, from the codes of a keyframe that matched.';

CREATE OR REPLACE FUNCTION reel._object_opinion(query bytea) RETURNS real[]
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE COST 10000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.objects import opinion
return call(opinion, query)
$$;
COMMENT ON FUNCTION reel._object_opinion IS 'Weights whose inner product with a SigLIP vector ranks about as the query''s second opinion does, if it has one.';

CREATE OR REPLACE FUNCTION reel._object_look_up(
    query bytea, probes varbit[], scope reel._scope, shots bigint, effort double precision, known reel._match[]
) RETURNS reel._match[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    -- A shot has several keyframes, and those several regions, near to the same probe.
    WITH near AS (
        SELECT DISTINCT ON (n.probe, n.shot_id) n.*
        FROM reel._nearest('object', probes::bit(256)[], scope, 6 * shots, effort) n
        ORDER BY n.probe, n.shot_id, n.distance, n.keyframe_id)
    SELECT known || ARRAY(
        SELECT (d.shot_id, reel._object_score(query, d.patches, d.grid_columns, d.embedding), d.keyframe_id, NULL, NULL)::reel._match
        FROM reel._object_keyframes d
        WHERE d.keyframe_id = ANY (ARRAY(
            SELECT r.keyframe_id
            FROM (SELECT keyframe_id, row_number() OVER (PARTITION BY probe ORDER BY distance, shot_id) FROM near) r
            WHERE r.row_number <= shots
            EXCEPT SELECT keyframe_id FROM unnest(known))))
$$;
COMMENT ON FUNCTION reel._object_look_up IS 'Add to the scored keyframes one of each of the shots that are nearest to each probe.';

CREATE OR REPLACE FUNCTION reel._object_shortlist(query bytea, scope reel._scope, k integer, seeds bigint[])
RETURNS reel._match[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    probes CONSTANT varbit[] := reel._object_probes(query);
    depth CONSTANT bigint := greatest(k, 100);
    opinion CONSTANT real[] := reel._object_opinion(query);
    scored reel._match[] := '{}';
    followed bigint[] := '{}';
    leads bigint[];
BEGIN
    IF opinion IS NOT NULL THEN
        leads := ARRAY(SELECT n.keyframe_id FROM reel._nearest_text(
            ARRAY[(opinion, 0, false)::reel._phrase_classifier], scope, least(depth, 10000)::integer) n);
        scored := ARRAY(
            SELECT (d.shot_id, reel._object_score(query, d.patches, d.grid_columns, d.embedding), d.keyframe_id, NULL, NULL)::reel._match
            FROM reel._object_keyframes d WHERE d.keyframe_id = ANY (leads));
    END IF;
    scored := reel._object_look_up(query, probes, scope, depth * 4 / 5, 1, scored);
    -- One view of an object is near to only some of the others, so the best matches are looked up in turn. That
    -- brings more keyframes to be scored, and changes no score.
    FOR round IN 1..4 LOOP
        leads := ARRAY(SELECT b.keyframe_id FROM reel._best_shots(scored, 3 * round) b
                       WHERE b.keyframe_id <> ALL (followed) LIMIT 3) || CASE WHEN round = 1 THEN seeds[:6] END;
        followed := followed || leads;
        scored := reel._object_look_up(query, ARRAY(
            SELECT reel._object_probe_from(query, array_agg(r.code::varbit ORDER BY r.region))
            FROM reel.object_regions r WHERE r.keyframe_id = ANY (leads) GROUP BY r.keyframe_id),
            scope, depth / 5, 1 / 3.0, scored);
    END LOOP;
    FOR widened IN 1..4 LOOP
        IF (SELECT count(DISTINCT shot_id) FROM unnest(scored)) >= k THEN
            -- With the rest of their keyframes, the best shots get the scores that a scan would give them.
            RETURN scored || ARRAY(
                SELECT (s.shot_id, s.score, s.keyframe_id, NULL, NULL)::reel._match
                FROM reel._object_scores(query, (NULL, NULL, ARRAY(SELECT shot_id FROM reel._best_shots(scored, k))),
                                         ARRAY(SELECT keyframe_id FROM unnest(scored))) s);
        END IF;
        EXIT WHEN widened = 4;
        scored := reel._object_look_up(query, probes[:1], scope, depth << (2 * widened - 1), 3 ^ widened, scored);
    END LOOP;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION reel._object_shortlist IS 'Scored keyframes of at least k shots, found through the index from a query and its own keyframes; NULL if it leads to fewer.';
