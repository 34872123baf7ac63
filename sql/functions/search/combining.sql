CREATE OR REPLACE FUNCTION reel._check_shots(shot_ids bigint[]) RETURNS void
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject(format('there is no shot %s', coalesce(u.id::text, 'NULL')))
    FROM unnest(shot_ids) u (id) WHERE NOT EXISTS (SELECT FROM reel.shots s WHERE s.shot_id = u.id)
$$;
COMMENT ON FUNCTION reel._check_shots IS 'Refuse unknown shots.';

CREATE OR REPLACE FUNCTION reel._fusion_depth(k integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT greatest(k, 200)
$$;
COMMENT ON FUNCTION reel._fusion_depth IS 'How many hits to ask of each search whose fusion should give k.';

CREATE OR REPLACE FUNCTION reel._shot_hits(shot_ids bigint[], scores double precision[]) RETURNS SETOF reel.hit
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM reel._hits(ARRAY(
        SELECT (u.shot_id, u.score,
                (SELECT (array_agg(f.keyframe_id ORDER BY f.frame))[count(*)::integer / 2 + 1]
                 FROM reel.keyframes f WHERE f.shot_id = u.shot_id),
                NULL, NULL)::reel._match
        FROM unnest(shot_ids, scores) u (shot_id, score)), cardinality(shot_ids))
$$;
COMMENT ON FUNCTION reel._shot_hits IS 'Hits for whole shots, each shown by its middle keyframe.';

CREATE OR REPLACE FUNCTION reel.as_hits(shot_ids bigint[]) RETURNS SETOF reel.hit
LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_shots(shot_ids);
    SELECT h.*
    FROM (SELECT array_agg(id) AS ids, array_agg(1::float8 / place) AS scores
          FROM (SELECT id, min(place) AS place FROM unnest(shot_ids) WITH ORDINALITY u (id, place) GROUP BY id) u) given,
         reel._shot_hits(given.ids, given.scores) h
    ORDER BY h.rank
$$;
COMMENT ON FUNCTION reel.as_hits IS 'Shots in the given order as hits, so that any ranking can be fused, stored or evaluated.';

CREATE OR REPLACE FUNCTION reel.fuse(
    a reel.hit[],
    b reel.hit[] DEFAULT NULL,
    c reel.hit[] DEFAULT NULL,
    d reel.hit[] DEFAULT NULL,
    weights double precision[] DEFAULT NULL,
    k integer DEFAULT 20
) RETURNS SETOF reel.hit
LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._check_k(k);
    SELECT reel._reject(format('weights needs one number for each result set, none negative; got %s', weights))
    WHERE cardinality(weights) NOT BETWEEN CASE WHEN d IS NOT NULL THEN 4 WHEN c IS NOT NULL THEN 3 WHEN b IS NOT NULL THEN 2 ELSE num_nonnulls(a) END AND 4
       OR array_ndims(weights) > 1 OR array_lower(weights, 1) <> 1
       OR EXISTS (SELECT FROM unnest(weights) w WHERE (w >= 0 AND w < 'infinity') IS NOT TRUE);
    SELECT reel._reject(format('a hit needs a shot_id and a rank from 1; got %s', h))
    FROM unnest(a || b || c || d) h WHERE (h.rank >= 1 AND h.shot_id IS NOT NULL) IS NOT TRUE;

    SELECT * FROM reel._hits(ARRAY(
        -- A shot is shown as the set that adds most to its score found it, preferring one that gives a box.
        SELECT DISTINCT ON (h.shot_id)
               (h.shot_id, sum(part) OVER whole, h.keyframe_id, h.time_s, h.box)::reel._match
        FROM (VALUES (1, a), (2, b), (3, c), (4, d)) sets (number, hits),
             unnest(sets.hits) h,
             LATERAL (SELECT coalesce(weights[sets.number], 1) / (10::float8 + h.rank)) vote (part)
        WHERE part > 0
        WINDOW whole AS (PARTITION BY h.shot_id ORDER BY part ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
        ORDER BY h.shot_id, h.box IS NULL, part DESC, sets.number), k)
$$;
COMMENT ON FUNCTION reel.fuse IS 'Merge result sets by reciprocal rank: a shot scores the sum of weight / (10 + rank).';

CREATE OR REPLACE FUNCTION reel._follower_pairs(first reel.hit[], second reel.hit[], within_s double precision)
RETURNS TABLE (first_number integer, second_number integer)
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.ranking.sequences import follower_pairs
return call(follower_pairs, first, second, within_s)
$$;
COMMENT ON FUNCTION reel._follower_pairs IS 'The place of each first hit with those of its best followers, found without comparing all pairs.';

CREATE OR REPLACE FUNCTION reel.followed_by(
    first reel.hit[], second reel.hit[], within_s double precision, k integer DEFAULT 20
) RETURNS TABLE (
    rank integer, score double precision, video_id bigint, collection text, path text,
    start_s double precision, end_s double precision, gap_s double precision,
    first_shot_id bigint, first_time_s double precision, second_shot_id bigint, second_time_s double precision
)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 SET search_path = pg_catalog, pg_temp SET enable_nestloop = off SET jit = off AS $$
    SELECT reel._check_k(k);
    SELECT reel._reject(format('within_s is a number of seconds and cannot be %s', coalesce(within_s::text, 'NULL')))
    WHERE (within_s >= 0 AND within_s <> 'NaN') IS NOT TRUE;

    SELECT row_number() OVER (ORDER BY p.score DESC, p.gap_s, p.first_shot_id)::integer, p.*
    FROM (
        SELECT DISTINCT ON (a.shot_id)
               1 / sqrt(a.rank::float8 * b.rank) AS score, a.video_id, a.collection, a.path, a.start_s, b.end_s,
               greatest(gap.s, 0) AS gap_s, a.shot_id AS first_shot_id, a.time_s, b.shot_id, b.time_s
        FROM reel._follower_pairs(ARRAY(SELECT h FROM unnest(first) h), ARRAY(SELECT h FROM unnest(second) h), within_s + 1e-6) pair
        JOIN unnest(first) WITH ORDINALITY a ON a.ordinality = pair.first_number
        JOIN unnest(second) WITH ORDINALITY b ON b.ordinality = pair.second_number,
        LATERAL (SELECT CASE WHEN a.shot_id = b.shot_id THEN b.time_s - a.time_s ELSE b.start_s - a.end_s END) gap (s)
        ORDER BY a.shot_id, score DESC, gap.s) p
    ORDER BY 1 LIMIT k
$$;
COMMENT ON FUNCTION reel.followed_by IS 'Each hit of one search, with the best hit of another that follows it within so many seconds.';
