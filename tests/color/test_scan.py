"""The packed scan against the PL/pgSQL distance, which defines it."""

import numpy as np
import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pgreel.database.connection import scalar
from pgreel_extension.color.packs import MAX_BYTES, KeyframeTiles, pack_all, unpack
from pgreel_extension.color.scan import nearest_tiles
from pgreel_extension.runtime.errors import InputError
from support.rows import add_video
from support.tiles import add_tiles, literal, random_descriptors

seeds = st.integers(0, 2**32)


@pytest.fixture(scope="module")
def stored(module_db):
    """Every tile that was stored, by keyframe. Each shot has two keyframes, and some keyframes repeat."""
    random, stored = np.random.default_rng(0), {}
    for shots, levels in ((9, 32), (1, 32), (8, 2), (6, 8)):
        video = add_video(module_db, [2] * shots, features=["color"])
        module_db.execute(
            """INSERT INTO reel.keyframes (shot_id, video_id, frame, time_s, area)
               SELECT shot_id, video_id, frame + 1, time_s + 0.04, area FROM reel.keyframes WHERE video_id = %s""",
            [video.video_id],
        )
        ids = module_db.execute(
            "SELECT keyframe_id, shot_id FROM reel.keyframes WHERE video_id = %s ORDER BY 1", video[:1]
        )
        choices = [random_descriptors(random, 66, levels) for _ in range(shots + 2)]
        keyframes = [(*row, choices[random.integers(len(choices))]) for row in ids]
        add_tiles(module_db, video.video_id, keyframes)
        stored |= {keyframe_id: tiles for keyframe_id, _, tiles in keyframes}
    module_db.execute(
        "CREATE TEMPORARY TABLE plain AS SELECT t.*, shot_id FROM reel.tiles t JOIN reel.keyframes USING (keyframe_id)"
    )
    return stored


def test_the_view_gives_back_what_was_stored(module_db, stored):
    rows = module_db.execute("SELECT keyframe_id, json_agg(dominant_color ORDER BY tile) FROM reel.tiles GROUP BY 1")
    assert dict(rows) == {keyframe_id: tiles.to_sql() for keyframe_id, tiles in stored.items()}


@settings(max_examples=12)
@given(seeds, st.integers(1, 2), st.integers(0, 1), st.sampled_from([1, 3, 10, 100]), st.booleans())
def test_the_scan_ranks_as_the_distance_does(module_db, stored, seed, positives, negatives, k, filtered):
    random = np.random.default_rng(seed)
    fresh = random_descriptors(random, 3, random.choice([2, 8, 32])).to_sql()
    pool = [literal(each) for each in fresh + stored[random.choice([*stored])].to_sql()[:3]]
    examples = random.permutation(pool).tolist()
    parameters = {
        "positives": examples[:positives],
        "negatives": examples[positives : positives + negatives],
        "shots": [*random.choice(30, 12).tolist(), None] if filtered else None,
        "k": k,
    }
    expected = module_db.execute(
        """SELECT shot_id, keyframe_id, tile, CASE WHEN n = 0 AND p > 0 THEN 'inf' WHEN n < p THEN p * p / n ELSE p END
           FROM plain,
           LATERAL (SELECT min(reel.dominant_color_distance(dominant_color, q::reel.dominant_colors))
                    FROM unnest(%(positives)s::text[]) q) p (p),
           LATERAL (SELECT min(reel.dominant_color_distance(dominant_color, q::reel.dominant_colors))
                    FROM unnest(%(negatives)s::text[]) q) n (n)
           WHERE %(shots)s::bigint[] IS NULL OR shot_id = ANY (%(shots)s)""",
        parameters,
    ).fetchall()
    distances, best = {row[:3]: row[3] for row in expected}, {}
    for shot_id, *_, distance in expected:
        best[shot_id] = min(distance, best.get(shot_id, np.inf))

    found = module_db.execute(
        """SELECT * FROM reel._scan_packs(%(positives)s::reel.dominant_colors[], %(negatives)s::reel.dominant_colors[],
                                          (NULL, NULL, %(shots)s), %(k)s)""",
        parameters,
    ).fetchall()
    assert len({row.shot_id for row in found}) == len(found)
    assert [row.distance for row in found] == pytest.approx(sorted(best.values())[:k], abs=1e-7)
    assert [row.distance for row in found] == pytest.approx([distances[row[:3]] for row in found], abs=1e-7)


def test_one_pack_can_be_scanned_by_itself(module_db, stored):
    query = literal(stored[3].to_sql()[7])
    rows = module_db.execute(
        "SELECT s.* FROM reel.tile_packs, reel.scan_tiles(tiles, %s) s WHERE distance = 0", [query]
    ).fetchall()
    assert (3, 3, 7, 0) in rows


def packs_of(random, count, levels):
    choices = [random_descriptors(random, 66, levels) for _ in range(count // 3 + 1)]
    keyframes = [KeyframeTiles(n, n // 3, choices[random.integers(len(choices))]) for n in range(count)]
    return keyframes, [pack for _, pack in pack_all(keyframes)]


@settings(max_examples=15)
@given(seeds, st.sampled_from([1, 2, 8, 32]), st.integers(0, 30))
def test_pruning_changes_nothing_whatever_the_order_of_packs(seed, levels, k):
    random = np.random.default_rng(seed)
    keyframes, packs = packs_of(random, 150, levels)
    query = [keyframes[0].tiles.to_sql()[0] if seed % 2 else random_descriptors(random, 1, levels).to_sql()[0]]
    everything = nearest_tiles([b"".join(packs)], query, [], 1000)
    assert len(everything) == 50
    assert nearest_tiles([packs[n] for n in random.permutation(len(packs))], query, [], k) == everything[:k]
    assert max(map(len, packs)) <= MAX_BYTES


@settings(max_examples=300)
@given(seeds)
def test_a_damaged_pack_is_read_or_refused(seed):
    random = np.random.default_rng(seed)
    keyframes, (pack,) = packs_of(random, 2, 32)
    damaged = np.frombuffer(pack, np.uint8).copy()
    damaged[random.integers(0, random.choice([16, len(pack)]), 3)] = random.integers(0, 256, 3)
    damaged = damaged[: random.choice([len(pack), random.integers(1, len(pack))])].tobytes()
    for read in (unpack, lambda data: nearest_tiles([data], keyframes[0].tiles.to_sql()[:1], [], 5)):
        try:
            assert len(read(damaged)) <= len(pack) // 132
        except InputError as error:
            assert "malformed" in str(error)


def test_a_malformed_pack_is_a_clear_error_in_sql(module_db):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="pack of tiles is malformed"):
        scalar(module_db, "SELECT reel.scan_tiles('abc', '({31},\"{{0,0,0}}\",\"{{0,0,0}}\",1)')")


@settings(max_examples=10)
@given(seeds, st.sampled_from([2, 6, 32]))
def test_the_distance_is_a_metric(module_db, seed, levels):
    descriptors = random_descriptors(np.random.default_rng(seed), 25, levels)
    rows = module_db.execute(
        """WITH d AS (SELECT d::reel.dominant_colors, n FROM unnest(%s::text[]) WITH ORDINALITY u (d, n))
           SELECT reel.dominant_color_distance(a.d, b.d) FROM d a, d b ORDER BY a.n, b.n""",
        [[literal(each) for each in descriptors.to_sql()]],
    ).fetchall()
    distances = np.reshape(rows, (25, 25))
    shares = np.array(
        [np.bincount(*each, 2**15) for each in zip(descriptors.colors, descriptors.weights(), strict=True)]
    )
    alike = np.array([abs(shares - each).max(axis=1) < 1e-9 for each in shares])
    assert not distances.diagonal().any()
    assert ((distances < 1e-7) == alike).all()
    assert distances.max() <= 2**0.5
    np.testing.assert_allclose(distances, distances.T, rtol=0, atol=1e-7)
    assert (distances[:, None] <= distances[:, :, None] + distances + 1e-7).all()
