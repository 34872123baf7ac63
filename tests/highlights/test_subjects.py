"""Moments by phrase and by topic, with the real models, in one long take."""

import cv2
import iscc_samples
import numpy as np
import psycopg
import pytest
from PIL import Image

from pgreel.exchange.clips import clips_of_hits
from pgreel_extension.images.pictures import encode_jpeg
from support.footage import scenery, write_video

RATE, CAT_S = 5, (12, 18)


@pytest.fixture(scope="module")
def cat():
    path = next(path for path in iscc_samples.images() if path.suffix == ".jpg")
    return np.array(Image.open(path).convert("RGB").resize((200, 134)))


@pytest.fixture(scope="module")
def db(module_db, module_pgreel, tmp_path_factory, cat):
    """A ball moves at first, which is the only action. Later, a photograph of a cat is seen."""
    frames = [scenery(1, 240, 160) // 2 + 60 for _ in range(24 * RATE)]
    for number, frame in enumerate(frames):
        if number < 4 * RATE:
            cv2.circle(frame, (40 + 8 * number, 80), 16, (255, 255, 255), -1)
        if CAT_S[0] <= number / RATE < CAT_S[1]:
            frame[13:147, 20:220] = cat
    folder = tmp_path_factory.mktemp("take")
    (folder / "shots.csv").write_text("video,start_s,end_s\ntake.mp4,0,24\n")
    path = write_video(folder / "take.mp4", frames, RATE)
    module_pgreel("load", path, "--shots", folder / "shots.csv", "--features", "highlights,text", "--jobs", 1)
    return module_db


def middles(db, call):
    return [row[0] for row in db.execute(f"SELECT (start_s + end_s) / 2 FROM reel.{call}")]


def test_a_phrase_outweighs_the_action(db):
    assert middles(db, "highlights(k => 1)")[0] <= 4
    for call in "highlights(k => 1, phrase => 'a cat')", "rough_cut(phrase => 'a cat')":
        [middle_s] = middles(db, call)
        assert CAT_S[0] <= middle_s <= CAT_S[1]
    assert len(middles(db, "moment_scores(phrase => 'a cat')")) == len(middles(db, "moment_scores()"))


def test_a_reel_may_use_a_moment_that_shows_the_phrase_for_half_its_time(db):
    with db.transaction(force_rollback=True):
        # The cat's keyframe at 12 s then stands for the time up to 16 s, which is the middle of a moment.
        db.execute("DELETE FROM reel.keyframes WHERE time_s BETWEEN 13 AND 19")
        assert db.execute("SELECT end_s FROM reel.rough_cut(phrase => 'a cat')").fetchall() == [(18,)]


@pytest.mark.parametrize("function", ["highlights", "rough_cut"])
def test_a_phrase_that_no_shot_shows_is_warned_of(db, function):
    warnings = []
    db.add_notice_handler(handler := lambda notice: warnings.append(notice.message_primary))
    for phrase in "a cat", "a rabbit":
        assert middles(db, f"{function}(phrase => '{phrase}')")
    db.remove_notice_handler(handler)
    assert [each.partition(":")[0] for each in warnings] == ["probably no shot shows 'a rabbit'"]


def test_a_hit_in_a_long_take_is_cut_round_the_match(db):
    hits = db.execute("SELECT * FROM reel.search_text('a cat')").fetchall()
    for phrase in "a cat", None:
        [(_, start_s, end_s)] = clips_of_hits(db, hits, phrase)
        assert end_s - start_s == pytest.approx(6)
        assert CAT_S[0] <= (start_s + end_s) / 2 <= CAT_S[1]


def test_a_topic_keeps_the_moments_that_show_it(db, cat):
    db.execute("SELECT reel.add_example('cat', %b::bytea)", [encode_jpeg(cat)])
    found = middles(db, "moment_scores(topic => 'cat')")
    assert CAT_S[0] - 4 <= min(found) <= max(found) <= CAT_S[1] + 4
    assert middles(db, "highlights(k => 1, topic => 'cat')")[0] in found
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="not both"):
        db.execute("SELECT reel.highlights(topic => 'cat', phrase => 'a cat')")


def test_a_cut_waits_for_the_end_of_a_subtitle(db):
    first = "ARRAY(SELECT min(moment_id) FROM reel.moments)"
    query = f"SELECT end_s FROM reel.rough_cut(length_s => 1, include_moments => {first})"
    db.execute(
        "INSERT INTO reel.speech (video_id, start_s, end_s, text) SELECT video_id, 3, 5, 'Look!' FROM reel.files"
    )
    assert db.execute(query).fetchall() == [(5,)]
