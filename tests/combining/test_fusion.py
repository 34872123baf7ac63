import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.hits import hits, shots_of
from support.rows import add_video


@pytest.fixture(scope="module")
def db(module_db):
    """Shots 1 to 20 and 21 to 25, of two seconds each."""
    assert add_video(module_db, [2] * 20).shot_ids + add_video(module_db, [2] * 5).shot_ids == list(range(1, 26))
    return module_db


rankings = st.lists(st.integers(1, 25), unique=True, max_size=12)


@given(st.lists(st.tuples(rankings, st.sampled_from([0.0, 0.5, 1.0, 3.0])), min_size=1, max_size=4))
def test_fusion_sums_weighted_reciprocal_ranks(db, sets):
    expected = {}
    for ranking, weight in sets:
        for rank, shot in enumerate(ranking if weight else [], 1):
            expected[shot] = expected.get(shot, 0) + weight / (10 + rank)
    arguments = ", ".join(hits(*ranking) for ranking, _ in sets)
    query = f"SELECT * FROM reel.fuse({arguments}, weights => %s, k => 99)"
    fused = db.execute(query, [[weight for _, weight in sets]]).fetchall()
    assert {hit.shot_id: hit.score for hit in fused} == pytest.approx(expected)
    assert [hit.score for hit in fused] == pytest.approx(sorted(expected.values(), reverse=True))


def test_concatenated_sets_fuse_like_separate_ones(db):
    assert shots_of(db, f"reel.fuse({hits(1, 2)} || {hits(3, 2)} || {hits(3, 4)}, k => 3)") == [3, 2, 1]


def test_a_fused_hit_keeps_its_box(db):
    boxed = (
        "ARRAY(SELECT h FROM reel._hits(ARRAY[(4, 2, 4, NULL, NULL), (5, 1, 5, 8.5, '{1,2,3,4}')]::reel._match[], 2) h)"
    )
    best = db.execute(f"SELECT * FROM reel.fuse({hits(5)}, {boxed})").fetchone()
    assert (best.shot_id, best.time_s, best.box) == (5, 8.5, [1, 2, 3, 4])


def test_spreading_lifts_the_neighbors_of_the_best_hits(db):
    ranking = hits(10, 21, 22, 11)
    assert shots_of(db, f"reel.spread({ranking}, 5, seeds => 1, weight => 0.95)") == [10, 11, 21, 9, 22]
    assert shots_of(db, f"reel.spread({ranking}, seeds => 0)") == [10, 21, 22, 11]
    assert shots_of(db, f"reel.spread({hits(10)}, shot_ids => '{{10,15}}')") == [10, 15]


@given(rankings, rankings, st.sampled_from([0, 1.9, 2, 7, 1000]))
def test_followed_by_equals_a_plain_computation(db, first, second, within_s):
    expected = {}
    for a in first:
        if following := [b for b in second if (a > 20) == (b > 20) and 0 <= 2 * (b - a - 1) <= within_s]:
            expected[a] = following[0]
    rows = db.execute(f"SELECT * FROM reel.followed_by({hits(*first)}, {hits(*second)}, {within_s})").fetchall()
    assert {row.first_shot_id: row.second_shot_id for row in rows} == expected
    products = [(first.index(row.first_shot_id) + 1) * (second.index(row.second_shot_id) + 1) for row in rows]
    assert products == sorted(products)
    assert [row.end_s - row.start_s - 4 for row in rows] == [row.gap_s for row in rows]


def test_one_thing_follows_another_within_a_shot(db):
    def at(time_s):
        return f"ARRAY(SELECT h FROM reel._hits(ARRAY[(1, 1, 1, {time_s}, NULL)]::reel._match[], 1) h)"

    def gaps(first, second, within_s):
        return [row.gap_s for row in db.execute(f"SELECT * FROM reel.followed_by({first}, {second}, {within_s})")]

    assert gaps(at(0.25), at(1.75), 2) == [1.5]
    assert gaps(at(0.25), at(1.75), 1) == gaps(at(1.75), at(0.25), 2) == gaps(at(1), at(1), 2) == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (f"fuse({hits(1)}, {hits(2)}, weights => '{{1}}')", "one number for each"),
        (f"fuse({hits(1)}, NULL, {hits(2)}, weights => '{{1,0}}')", "one number for each"),
        (f"fuse({hits(1)}, {hits(2)}, weights => '[0:1]={{1,0}}')", "one number for each"),
        (f"fuse({hits(1)}, weights => '{{-1}}')", "none negative"),
        (f"fuse({hits(1)}, weights => '{{NaN}}')", "none negative"),
        ("fuse(ARRAY[NULL]::reel.hit[])", "needs a shot_id and a rank"),
        (f"spread({hits(1)}, seeds => -1)", "cannot be NULL or negative"),
        (f"followed_by({hits(1)}, {hits(2)}, -1)", "cannot be -1"),
        (f"followed_by({hits(1)}, {hits(2)}, NULL)", "cannot be NULL"),
        ("as_hits('{99}')", "there is no shot 99"),
    ],
)
def test_refuses(db, call, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        db.execute(f"SELECT * FROM reel.{call}")
