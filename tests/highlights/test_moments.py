from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from psycopg.errors import InvalidParameterValue

from pgreel_extension.ranking.context import REACH_S, smoothed
from pgreel_extension.ranking.moments import cut_moments
from pgreel_extension.ranking.overlap import apart
from support.moments import add_described


def in_frames(count, rate=25, cuts=()):
    moments = cut_moments(np.arange(count) / rate, count / rate, rate, [cut / rate for cut in cuts])
    return [(round(start * rate), round(end * rate)) for start, end in moments]


@pytest.mark.parametrize(
    ("rate", "frames"), [(25, 100), (30, 100), (30000 / 1001, 100), (50, 200), (60000 / 1001, 200), (24, 96), (4, 16)]
)
def test_windows_overlap_by_half(rate, frames):
    assert in_frames(50 * frames, rate) == [(n * frames // 2, (n + 2) * frames // 2) for n in range(99)]


def test_ends_snap_to_boundaries_within_half_a_window():
    assert in_frames(300, cuts=[110]) == [(0, 110), (50, 110), (110, 200), (110, 250), (200, 300)]


def test_a_short_video_is_one_moment():
    assert [in_frames(count) for count in (2, 30, 110)] == [[(0, 2)], [(0, 30)], [(0, 110)]]


@given(st.integers(2, 1500), st.sets(st.integers(1, 1500), max_size=60), st.sampled_from([0.2, 1, 12, 25, 29.97, 120]))
def test_moments_cover_the_video(count, cuts, rate):
    moments = in_frames(count, rate, [cut for cut in cuts if cut < count])
    assert (moments[0][0], moments[-1][1]) == (0, count)
    assert all(before < after and after[0] <= before[1] for before, after in pairwise(moments))
    assert all(0 < end - start <= max(9 * rate, 2) for start, end in moments)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 20), st.integers(1, 5))), st.integers(0, 12))
def test_apart_is_the_greedy_choice(drawn, k):
    ranges, expected = [(video, start, start + length) for video, start, length in drawn], []
    for position, (video, start, end) in enumerate(ranges):
        if not any(video == v and start < e and s < end for v, s, e in map(ranges.__getitem__, expected)):
            expected.append(position)
    assert apart(ranges, k) == expected[:k]


@given(st.integers(0, 1000), st.integers(1, 30))
def test_smoothing_is_an_exponential_window(seed, count):
    random = np.random.default_rng(seed)
    features, times = random.normal(size=(count, 3)).astype(np.float32), random.uniform(0, 30, count)
    window, average = np.exp(-np.abs(times[:, None] - times) / REACH_S), features.mean(axis=0)
    expected = average + window @ (features - average) / window.sum(axis=1).max()
    assert smoothed(features, times) == pytest.approx(expected, abs=1e-5)


def test_labels_follow_the_70_and_30_percent_rule(db):
    edited, moment_ids = add_described(db, np.zeros((9, 1)))
    add_described(db, np.zeros((3, 1)))
    for start_s, end_s in (2.8, 4), (3, 6.1), (11, 12.8), (13, 14):
        db.execute(
            "INSERT INTO reel.kept_ranges (video_id, start_s, end_s) VALUES (%s, %s, %s)", [edited, start_s, end_s]
        )
    db.execute("INSERT INTO reel.given_labels VALUES (%s, true), (%s, NULL)", moment_ids[-2:])
    rows = db.execute("SELECT * FROM reel.moment_labels ORDER BY moment_id").fetchall()
    assert [row.kept for row in rows] == [0.3, 0.8, 0.525, 0.025, 0.25, 0.7, 0.45, 0, 0]
    assert [row.paper_highlight for row in rows] == [False, True, None, False, False, True, None, True, None]
    assert [row.highlight for row in rows] == [None, True, None, False, None, True, True, True, None]


def test_a_moment_that_holds_a_short_clip_is_a_highlight_except_for_the_paper(db):
    for start_s in 4.4, 8.2:
        video_id, _ = add_described(db, np.arange(8)[:, None] == start_s // 2)
        query = "INSERT INTO reel.kept_ranges (video_id, start_s, end_s) VALUES (%s, %s, %s)"
        db.execute(query, [video_id, start_s, start_s + 1])
    rows = db.execute("SELECT * FROM reel.moment_labels WHERE video_id = %s ORDER BY start_s", [video_id]).fetchall()
    assert [row.start_s for row in rows if row.highlight is not False] == [6, 8]
    assert db.execute("SELECT videos FROM reel.train_ranker('fast')").fetchone() == (2,)
    with pytest.raises(InvalidParameterValue, match="default selection also learns from shorter clips"):
        db.execute("SELECT reel.train_ranker('fast', selection => 'paper')")
