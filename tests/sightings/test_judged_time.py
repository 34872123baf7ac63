"""What SQL makes of given confidences and judgments."""

import numpy as np
import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pgreel.database.connection import scalar
from pgreel.exchange.places import places_of
from pgreel.exchange.report import measure
from pgreel_extension.sightings.footage import FINDING
from pgreel_extension.sightings.teaching import judged_matches
from support.rows import add_video

SHOTS = [(0, 2), (2, 6), (6, 8), (8, 10), (10, 30)]
KEYFRAMES = {1: (0, 2), 4: (2, 6), 9: (8, 10), 12: (10, 16), 20: (16, 24), 28: (24, 30)}
"""By time, what each stands for. The third shot has none, as if it were black."""
INSTANTS = [number / 2 + 0.25 for number in range(60)]


@pytest.fixture(scope="module")
def video(module_admin):
    db, video = module_admin, add_video(module_admin, [end - start for start, end in SHOTS], name="film.mp4")
    db.execute("DELETE FROM reel.keyframes WHERE time_s = 7")
    db.execute(
        """INSERT INTO reel.keyframes (shot_id, video_id, frame, time_s, area)
           SELECT %s, %s, 25 * t, t, '{0,0,640,360}' FROM unnest('{12,28}'::int[]) t""",
        [video.shot_ids[-1], video.video_id],
    )
    db.execute("""
        SELECT reel.add_phrase('thing', 'a thing');
        CREATE TABLE public.given (time_s float8, confidence float8);
        CREATE OR REPLACE FUNCTION reel._keyframe_confidences(topic text, scope reel._scope)
        RETURNS TABLE (keyframe_id bigint, confidence float8, unaided boolean, box integer[]) LANGUAGE sql AS $$
            SELECT keyframe_id, confidence, confidence >= 0.5, '{320,0,160,90}'::int[]
            FROM public.given JOIN reel.keyframes USING (time_s) $$""")
    return video


@pytest.fixture
def db(module_admin, video):
    with module_admin.transaction(force_rollback=True):
        yield module_admin


def give(db, confidences):
    db.execute(
        "INSERT INTO given SELECT * FROM unnest(%s::float8[], %s::float8[])", [[*confidences], [*confidences.values()]]
    )


def stretches(db, arguments=""):
    return db.execute(f"SELECT start_s, end_s FROM reel.appearances('thing'{arguments})").fetchall()


ranges = st.tuples(st.integers(0, 59), st.integers(1, 30)).map(lambda each: (each[0] / 2, sum(each) / 2))
judgments = st.lists(st.tuples(ranges | st.sampled_from(range(len(SHOTS))), st.booleans()), max_size=6)


@settings(max_examples=80)
@given(
    st.lists(st.sampled_from([0.02, 0.4, 0.6, 0.99]), min_size=6, max_size=6),
    judgments,
    st.sampled_from([0, 0.3, 0.5, 1]),
)
def test_judged_time_is_always_obeyed_and_the_rest_follows_the_confidence(
    module_admin, video, values, judgments, least
):
    db, confidences, verdicts = module_admin, dict(zip(KEYFRAMES, map(float, values), strict=True)), {}
    with db.transaction(force_rollback=True):
        give(db, confidences)
        for number, (what, relevant) in enumerate(judgments):
            if isinstance(what, tuple):
                db.execute("SELECT reel.judge_range('thing', %s, %s, %s, %s)", [video.video_id, *what, relevant])
                verdicts[str(number)] = what, relevant
            elif what not in verdicts:
                keyframe = scalar(
                    db, "SELECT min(keyframe_id) FROM reel.keyframes WHERE shot_id = %s", [video.shot_ids[what]]
                )
                db.execute(
                    "SELECT reel.judge('thing', %s, %s, keyframe_id => %s)", [video.shot_ids[what], relevant, keyframe]
                )
                verdicts[what] = KEYFRAMES[20] if relevant and what == 4 else SHOTS[what], relevant
        seen = db.execute("SELECT * FROM reel.sightings('thing', %s)", [least]).fetchall()
        merged = stretches(db, f", min_confidence => {least}")
    for instant in INSTANTS:
        said = [relevant for (start, end), relevant in verdicts.values() if start <= instant < end]
        unaided = any(
            start <= instant < end and confidences[time_s] >= least for time_s, (start, end) in KEYFRAMES.items()
        )
        rows = [row.judged for row in seen if row.start_s <= instant < row.end_s]
        assert rows == ([bool(said)] if (said[-1] if said else unaided) else []), instant
        assert sum(start <= instant < end for start, end in merged) == len(rows), instant


def test_a_sighting_has_its_size_and_place_and_a_stretch_their_means(db):
    give(db, {1: 0.6, 4: 0.9, 9: 0.4})
    first, _ = db.execute("SELECT * FROM reel.sightings('thing')")
    assert (first.time_s, first.area_share, first.center_x, first.center_y) == (1, 1 / 16, 0.625, 0.125)
    [stretch] = db.execute("SELECT * FROM reel.appearances('thing')")
    assert (stretch.start_s, stretch.end_s, stretch.box) == (0, 6, first.box)
    assert (stretch.confidence, stretch.area_share) == pytest.approx((0.8, 1 / 16))


@given(st.floats(0, 1))
def test_min_score_only_moves_the_line(module_admin, video, min_score):
    with module_admin.transaction(force_rollback=True):
        give(module_admin, {1: 0.01, 9: 0.5, 12: 0.1, 28: 0.999})
        scores = module_admin.execute("SELECT score FROM reel.appearances('thing', %s)", [min_score]).fetchall()
        assert all(score >= min_score - 0.02 for (score,) in scores) and bool(scores) == (min_score < 0.5348)
        assert (
            stretches(module_admin, ", reel.appearance_threshold('thing')")
            == stretches(module_admin)
            == [(8, 10), (24, 30)]
        )


def test_accepting_a_long_take_adds_nothing_if_the_topic_was_found_in_it(db, video):
    db.execute("SELECT reel.judge('thing', %s)", [video.shot_ids[-1]])
    assert stretches(db) == [(10, 30)]
    give(db, {12: 0.7})
    assert stretches(db) == [(10, 16)]


def test_a_range_is_clipped_to_its_video_and_can_be_taken_back(db, video):
    range_id = scalar(db, "SELECT reel.judge_range('thing', %s, 25, 'infinity')", [video.video_id])
    assert stretches(db) == [(25, 30)]
    assert [scalar(db, "SELECT reel.unjudge_range(%s)", [range_id]) for _ in range(2)] == [True, False]
    assert stretches(db) == []


def test_a_range_that_overshoots_a_cut_is_pictured_by_what_lies_within_it(db, video):
    give(db, {4: 0.2})
    db.execute("SELECT reel.judge_range('thing', %s, 0, 2.1, true)", [video.video_id])
    [stretch] = db.execute("SELECT * FROM reel.appearances('thing')")
    assert scalar(db, "SELECT time_s FROM reel.keyframes WHERE keyframe_id = %s", [stretch.keyframe_id]) == 1
    assert stretch.box is None
    within, sliver = places_of(db, [row._asdict() for row in db.execute("SELECT * FROM reel.sightings('thing')")])
    assert within.keyframe_id and (sliver.keyframe_id, sliver.time_s) == (None, None)


def test_each_copy_of_a_file_counts(db, video):
    give(db, {4: 0.9})
    db.execute("INSERT INTO reel.file_copies VALUES (%s, 'nowhere', 'rerun.mp4', 0)", [video.video_id])
    seconds = "SELECT path, sum(end_s - start_s) FROM reel.appearances('thing') GROUP BY path ORDER BY path"
    assert db.execute(seconds).fetchall() == [("/nowhere/film.mp4", 4), ("/nowhere/rerun.mp4", 4)]


def test_judged_ranges_keep_their_footage(db, video):
    db.execute("SELECT reel.judge_range('thing', %s, 1, 2)", [video.video_id])
    with pytest.raises(psycopg.Error, match=r"judged.ranges"):
        db.execute("SELECT reel.remove_video(%s)", [video.video_id])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("judge_range('thing', 1, 5, 5)", "no time from 5 to 5"),
        ("judge_range('thing', 1, 30, 40)", "lasts 30"),
        ("judge_range('thing', 1, -1, 4)", "no time from -1"),
        ("judge_range('thing', 1, 1, 'NaN')", "no time from 1 to NaN"),
        ("judge_range('thing', 1, 1, NULL)", "no time from 1 to NULL"),
        ("judge_range('thing', 1, 1, 2, NULL)", "relevant cannot be NULL"),
        ("judge_range('thing', 9, 1, 2)", "no video 9"),
        ("judge_range('other', 1, 1, 2)", "no topic"),
        ("sightings('thing', 50)", "between 0 and 1"),
        ("appearances('thing', 0.3, min_confidence => 0.5)", "not both"),
    ],
)
def test_wrong_arguments(db, call, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        db.execute(f"SELECT reel.{call}")


def test_rejecting_a_stretch_by_its_printed_times_leaves_nothing_of_it(db, video):
    give(db, {4: 0.9, 20: 0.9})
    db.execute("SELECT reel.judge_range('thing', %s, 2.0004, 5.9996, false)", [video.video_id])
    db.execute("SELECT reel.judge_range('thing', %s, 16.0004, 20)", [video.video_id])
    assert stretches(db) == [(16, 24)]


def test_an_overruled_judgment_does_not_teach():
    findings = np.zeros(3, FINDING)
    findings["keyframe_id"], findings["log_odds"] = [1, 2, 3], [3, 2, 1]

    def taught(*latest_first):
        matches, relevant = judged_matches(findings, latest_first)
        return dict(zip(matches["keyframe_id"].tolist(), relevant.tolist(), strict=True))

    assert taught(([1, 2, 3, 4], False), ([2], True)) == {1: False}
    assert taught(([1], True), ([1, 2, 3], False)) == {1: True, 2: False}
    assert taught(([4], True)) == {}


def test_a_report_places_a_topic_where_it_was_and_leaves_out_empty_topics(db, video):
    give(db, {1: 0.9, 4: 0.9})
    db.execute(
        """SELECT reel.add_topic('empty');
           SELECT reel.judge('thing', shot_id, keyframe_id => keyframe_id, box => '{0,0,40,40}')
           FROM reel.keyframes WHERE time_s = 1;
           SELECT reel.judge('thing', shot_id, keyframe_id => keyframe_id, box => '{560,320,40,40}')
           FROM reel.keyframes WHERE time_s = 4"""
    )
    measured = measure(db, [], None, None)
    assert list(measured.topics) == ["thing"] and "empty" in measured.warnings[0] and len(measured.rows) == 1
    assert measured.summary([0]).thirds() == [[1 / 3, 0, 0], [0, 0, 0], [0, 0, 2 / 3]]
