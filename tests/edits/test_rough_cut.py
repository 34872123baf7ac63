import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgreel.database.connection import scalar
from support.moments import add_described, publish
from support.rows import add_video


@pytest.fixture(scope="module")
def videos(module_db):
    """The second was filmed first. The best moments start at 8 s of the first, then at 2 s and 14 s of the second."""
    first, _ = add_described(module_db, [[0], [0], [0], [0], [9], [0], [0], [0]])
    second, _ = add_described(module_db, [[0], [8], [7], [0], [0], [0], [0], [6]])
    module_db.execute("UPDATE reel.files SET recorded_at = now() - video_id * interval '1 day'")
    publish(module_db, "taste", [1])
    return first, second


def rough_cut(db, length_s):
    query = "SELECT video_id, start_s, end_s FROM reel.rough_cut('taste', length_s => %s)"
    return [
        (video_id, round(start_s, 3), round(end_s, 3)) for video_id, start_s, end_s in db.execute(query, [length_s])
    ]


def test_the_weakest_moments_are_trimmed_and_the_order_is_that_of_filming(module_db, videos):
    first, second = videos
    assert rough_cut(module_db, 10) == [(second, 2, 6), (second, 15, 17), (first, 8, 12)]
    assert rough_cut(module_db, 8.2) == [(second, 2.64, 5.32), (second, 15.24, 16.76), (first, 8, 12)]


@given(st.integers(1, 500))
def test_the_length_is_met_to_the_frame(module_db, videos, frames):
    assert sum(end - start for _, start, end in rough_cut(module_db, frames / 25)) == pytest.approx(frames / 25)


def test_footage_of_only_brief_moments_makes_a_reel_too(db):
    for _ in range(30):
        add_described(db, [[0]])
    db.execute("UPDATE reel.moments SET end_s = start_s + 1")
    publish(db, "taste", [1])
    assert (len(rough_cut(db, 20)), len(rough_cut(db, 60))) == (20, 30)


def test_the_shots_and_speech_near_a_moment_are_found(db):
    video_id = add_video(db, [30, *[5] * 8]).video_id
    db.execute("DELETE FROM reel.shots WHERE start_s = 45")
    db.execute("INSERT INTO reel.moments (video_id, start_s, end_s) VALUES (%s, 0, 4), (%s, 42, 46)", [video_id] * 2)
    for line in (1, 40), (60, 61):
        db.execute(
            "INSERT INTO reel.speech (video_id, start_s, end_s, text) VALUES (%s, %s, %s, 'a')", [video_id, *line]
        )
    rows = db.execute("SELECT * FROM reel._surroundings(ARRAY(SELECT moment_id FROM reel.moments ORDER BY start_s))")
    found = [(sorted(row.cuts), row.sentences) for row in rows]
    assert found == [([0, 30], [[1, 40]]), ([35, 40, 45, 50, 55], [[1, 40]])]


@pytest.mark.parametrize("length_s", [0, -1, None, float("nan"), 1e12])
def test_a_wrong_length_is_refused(module_db, videos, length_s):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="the length is"):
        rough_cut(module_db, length_s)


def test_moments_are_forced_in_and_left_out(module_db, videos):
    first, second = videos
    query = "SELECT * FROM reel.rough_cut('taste', length_s => 8, include_moments => %s, exclude_moments => %s)"
    best = module_db.execute(query, [None, None]).fetchall()[-1]
    dull = scalar(module_db, "SELECT min(moment_id) FROM reel.moments WHERE video_id = %s", [first])
    clips = module_db.execute(query, [[dull], best.moment_ids]).fetchall()
    assert [(clip.video_id, clip.start_s, clip.h_factor) for clip in clips] == [(second, 2, 8), (first, 0, 0)]
    for named, message in ([[dull], [dull]], "both included and excluded"), ([[10**9], None], "there is no moment"):
        with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
            module_db.execute(query, named)


def test_the_command_takes_a_video_and_moments_by_their_time(module_db, module_pgreel, videos, tmp_path):
    name = scalar(module_db, "SELECT relative_path FROM reel.files WHERE video_id = %s", [videos[1]])
    cut = "highlights", "cut", "--model", "taste", "--length", 4, "--output", tmp_path / "reel.edl", "--video", name
    [clip] = module_pgreel.rows(*cut, "--exclude", f"{name}@0:04")
    assert (clip["video_id"], clip["start_s"]) == (videos[1], 14)


def test_the_command(module_pgreel, videos, tmp_path):
    cut = "highlights", "cut", "--model", "taste", "--length", 8, "--output", tmp_path / "reel.edl"
    assert "9.92 s" in module_pgreel(*cut, "--handles", 0.48, "--fps", 24).stderr
    assert "00:00:01:13 00:00:06:12 01:00:00:00 01:00:04:23" in (tmp_path / "reel.edl").read_text()
    assert "not a frame rate" in module_pgreel(*cut, "--fps", "fast", status=2).stderr


@pytest.mark.parametrize("length", ["0:08", "00:00:08", "8s", "00:00:08:00"])
def test_the_length_may_be_a_clock_time(module_pgreel, videos, tmp_path, length):
    cut = "highlights", "cut", "--model", "taste", "--output", tmp_path / "reel.edl", "--fps", 25
    assert "8.00 s" in module_pgreel(*cut, "--length", length).stderr
    assert "not a time" in module_pgreel(*cut, "--length", f"-{length}", status=2).stderr


def test_the_command_mentions_a_trained_model_that_was_not_named(module_db, module_pgreel, videos, tmp_path):
    module_db.execute("INSERT INTO reel.moment_cues SELECT moment_id, start_s, 0, 0, 0, 0, 0, 0 FROM reel.moments")
    assert "give --model: taste" in module_pgreel("highlights", "cut", "--output", tmp_path / "reel.edl").stderr
