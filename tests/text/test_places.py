"""Indoor or outdoor from the picture, on vectors that lie near the shipped references."""

import numpy as np
import pytest

from pgreel.database.connection import scalar
from pgreel_extension.text.confidence import reference
from support.text_rows import add_described_video


@pytest.fixture(scope="module")
def db(module_db):
    looks = {name: reference()["picture"] + 0.3 * reference()[name] for name in ("indoor", "outdoor", "graphic")}
    shots = [["indoor"], ["outdoor"], ["graphic"], ["outdoor", "indoor", "outdoor"]]
    add_described_video(module_db, [[looks[name] for name in shot] for shot in shots], "first")
    add_described_video(module_db, [[looks["indoor"]]], "second")
    return module_db


def test_a_shot_goes_by_the_mean_of_its_keyframes(db):
    rows = db.execute("SELECT * FROM reel.shot_places('first') ORDER BY shot_id").fetchall()
    assert [row.place for row in rows] == ["indoor", "outdoor", "graphic", "outdoor"]
    assert 0.5 < rows[3].confidence < rows[1].confidence <= 1
    assert np.array_equal([row.shot_id for row in db.execute("SELECT * FROM reel.shot_places(NULL, '{2}')")], [5])


def test_the_filter_needs_no_training_and_leaves_graphics_out(db):
    query = "SELECT reel.indoor_shots() AS a, reel.indoor_shots(false) AS b, reel.indoor_shots(true, 'second') AS c"
    assert db.execute(query).fetchone() == ([1, 5], [2, 4], [5])
    assert scalar(db, "SELECT reel.indoor_shots(NULL)") is None


def test_a_trained_sound_model_takes_over_the_filter(db):
    db.execute("INSERT INTO reel_features.sound VALUES (2, '[-13,1,1,1]')")
    db.execute("SELECT reel.train_indoor(threshold => -11.5)")
    assert scalar(db, "SELECT reel.indoor_shots()") == [2]
    db.execute("SELECT reel.remove_model('indoor')")
    assert scalar(db, "SELECT reel.indoor_shots()") == [1, 5]
