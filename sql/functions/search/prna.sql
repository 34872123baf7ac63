-- The Probabilistic Run-length weighted Neighborhood Algorithm (Ritter et al., TRECVID 2014, section 3.2).

CREATE OR REPLACE FUNCTION reel.prna(
    seeds bigint[],
    k integer DEFAULT 20,
    within_scene boolean DEFAULT false,
    fill boolean DEFAULT false,
    collection text DEFAULT NULL,
    video_ids bigint[] DEFAULT NULL,
    shot_ids bigint[] DEFAULT NULL
) RETURNS SETOF reel.hit
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 20
SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan SET jit = off AS $$
#variable_conflict use_variable
BEGIN
    PERFORM reel._check_k(k), reel._check_collection(collection), reel._check_shots(seeds);
    PERFORM reel._reject('seeds, within_scene and fill cannot be NULL') WHERE num_nulls(seeds, within_scene, fill) > 0;
    PERFORM reel._reject(format('shot %s belongs to no scene', s.shot_id), 'Group its video with reel.store_scenes.')
    FROM reel.shots s WHERE within_scene AND s.shot_id = ANY (seeds) AND s.scene_id IS NULL;

    RETURN QUERY
    WITH RECURSIVE seed AS (
        SELECT s.shot_id, s.video_id, s.number, s.scene_id, f.collection, min(u.place) AS place
        FROM unnest(seeds) WITH ORDINALITY u (shot_id, place)
        JOIN reel.shots s USING (shot_id) JOIN reel.files f USING (video_id)
        GROUP BY s.shot_id, f.collection
    ),
    -- Walk away from each seed, in both directions, until its video or scene ends. A stride covers the shots at
    -- distances near to far; each is longer than the last, so a whole episode takes a few index scans.
    stride (video_id, number, scene_id, direction, near, far) AS (
        SELECT seed.video_id, seed.number, seed.scene_id, direction, 1, 8 FROM seed, unnest('{-1,1}'::integer[]) direction
        UNION ALL
        SELECT w.video_id, w.number, w.scene_id, w.direction, w.far + 1, w.far * 8
        FROM stride w
        WHERE (SELECT NOT within_scene OR s.scene_id = w.scene_id FROM reel.shots s
               WHERE s.video_id = w.video_id AND s.number = w.number + w.direction * (w.far + 1))
    ),
    neighbor AS (
        SELECT s.shot_id, s.video_id, sum(s.length_s / abs(s.number - w.number)) AS score
        FROM stride w, LATERAL (
            SELECT s.shot_id, s.video_id, s.number, s.end_s - s.start_s AS length_s FROM reel.shots s
            WHERE s.video_id = w.video_id AND (NOT within_scene OR s.scene_id = w.scene_id)
              AND s.number BETWEEN w.number + least(w.direction * w.near, w.direction * w.far)
                               AND w.number + greatest(w.direction * w.near, w.direction * w.far)
            OFFSET 0) s
        WHERE s.shot_id <> ALL (seeds)
        GROUP BY 1, 2
    ),
    reached AS (
        SELECT r.shot_id, r.score
        FROM (SELECT seed.shot_id, seed.video_id,
                     (SELECT coalesce(max(n.score), 0) FROM neighbor n) + rank() OVER (ORDER BY seed.place DESC) AS score
              FROM seed
              UNION ALL SELECT * FROM neighbor) r
        WHERE (collection IS NULL OR r.video_id IN (SELECT seed.video_id FROM seed WHERE seed.collection = collection))
          AND (video_ids IS NULL OR r.video_id = ANY (video_ids))
          AND (shot_ids IS NULL OR r.shot_id = ANY (shot_ids))
        ORDER BY r.score DESC, r.shot_id LIMIT k
    ),
    longest AS (
        SELECT s.shot_id, -1 / (1 + s.end_s - s.start_s) AS score
        FROM reel.shots s JOIN reel.files f USING (video_id)
        WHERE fill AND s.shot_id NOT IN (SELECT r.shot_id FROM reached r)
          AND (f.collection = collection
               OR collection IS NULL AND (cardinality(seeds) = 0 OR f.collection IN (SELECT seed.collection FROM seed)))
          AND (video_ids IS NULL OR s.video_id = ANY (video_ids))
          AND (shot_ids IS NULL OR s.shot_id = ANY (shot_ids))
        ORDER BY s.end_s - s.start_s DESC, s.shot_id LIMIT k
    )
    SELECT h.*
    FROM (SELECT array_agg(r.shot_id) AS ids, array_agg(r.score) AS scores
          FROM (SELECT * FROM reached UNION ALL SELECT * FROM longest LIMIT k) r) best,
         reel._shot_hits(best.ids, best.scores) h;
END
$$;
COMMENT ON FUNCTION reel.prna IS 'The seed shots, then their neighbors by the sum over seeds of length in seconds / distance in shots.';

CREATE OR REPLACE FUNCTION reel.spread(
    hits reel.hit[],
    k integer DEFAULT 20,
    seeds integer DEFAULT 5,
    weight double precision DEFAULT 0.25,
    within_scene boolean DEFAULT false,
    video_ids bigint[] DEFAULT NULL,
    shot_ids bigint[] DEFAULT NULL
) RETURNS SETOF reel.hit
LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_k(k);
    SELECT reel._reject('seeds is how many of the best hits to spread, and cannot be NULL or negative')
    WHERE (seeds >= 0) IS NOT TRUE;
    SELECT * FROM reel.fuse(
        hits,
        ARRAY(SELECT p FROM reel.prna(
            ARRAY(SELECT h.shot_id FROM unnest(hits) h ORDER BY h.rank LIMIT seeds), reel._fusion_depth(k),
            within_scene, video_ids => video_ids, shot_ids => shot_ids) p),
        weights => ARRAY[1, weight], k => k)
$$;
COMMENT ON FUNCTION reel.spread IS 'Fuse a result set with the PRNA of its best hits, which lifts their neighbors.';
