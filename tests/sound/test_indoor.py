import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from psycopg import errors
from sklearn.svm import LinearSVC

from pgreel.database.connection import scalar
from pgreel.exchange.sound_labels import read_sound_labels
from pgreel.ingest.features.sound import Listener
from pgreel.media.footage import SOUND_RATE
from pgreel_extension.images.pictures import encode_jpeg
from pgreel_extension.runtime.errors import InputError
from pgreel_extension.sound import energy as sound
from pgreel_extension.sound.indoor import COST, train_indoor
from support.footage import scenery, take, write_video
from support.rows import add_video

ROOM, STREET = 0.001, 0.03


def talk(background, seconds=3, seed=0):
    """A voice that pauses every other half second, over noise of this level."""
    times = np.arange(seconds * SOUND_RATE) / SOUND_RATE
    voice = 0.2 * np.sin(2 * np.pi * 200 * times) * np.sin(np.pi * (2 * times % 1)) ** 2 * (times % 1 < 0.5)
    return (voice + np.random.default_rng(seed).normal(0, background, len(times))).astype(np.float32)


def test_the_four_figures():
    tone = np.sin(2 * np.pi * 400 * np.arange(SOUND_RATE) / SOUND_RATE).astype(np.float32)
    quiet, loud = np.log(0.01**2 / 2), np.log(0.5**2 / 2)
    expected = [quiet, loud - quiet, (quiet + loud) / 2, (loud - quiet) / 2]
    assert sound.log_energy_figures(np.concatenate([0 * tone, 0.01 * tone, 0.5 * tone])) == pytest.approx(expected)
    assert sound.log_energy_figures(0 * tone) is sound.log_energy_figures(tone[:10]) is None
    energies = sound.log_energies(tone)[0]
    assert (energies[1:].argmax(), energies[1:].max()) == (2, pytest.approx(energies[0], abs=0.05))


@given(st.integers(100, 100_000))
def test_sound_may_arrive_in_any_pieces_and_with_gaps(size):
    samples, listener = talk(STREET, 12), Listener()
    for offset_s in 1, 20:
        for start in range(0, len(samples), size):
            listener.hear(offset_s + start / SOUND_RATE, samples[start : start + size])
    heard = listener.energies()
    assert heard.inside(1, 13) == pytest.approx(sound.log_energies(samples), abs=1e-4)
    assert (len(heard.inside(13, 20)), len(heard.inside(20, 32))) == (0, 480)


def test_the_svm_agrees_with_liblinear():
    random = np.random.default_rng(0)
    indoor = np.arange(60) < 45
    figures = random.normal(-8, 2, (60, 4)) - np.outer(indoor, [3, -2, 1, 0])
    standard = (figures - figures.mean(axis=0)) / figures.std(axis=0)
    peer = LinearSVC(C=COST, class_weight="balanced", dual=False, tol=1e-8).fit(standard, indoor)
    weights, validation = train_indoor(figures, indoor, np.arange(60))
    assert figures @ weights[:4] + weights[4] == pytest.approx(peer.decision_function(standard), abs=0.02)
    assert 0.7 < validation < 1
    assert train_indoor(figures, indoor, indoor.astype(int))[1] is None


def test_from_files_and_labels_to_a_filtered_search(db, pgreel, tmp_path):
    def film(name, backgrounds, seed):
        frames = [frame for n in range(len(backgrounds)) for frame in take(seed + n, 75, 160, 90)]
        heard = np.concatenate([talk(level, seed=seed + n) for n, level in enumerate(backgrounds)])
        return write_video(tmp_path / name, frames, sound=heard if any(backgrounds) else None)

    def said():
        return [row.indoor for row in db.execute("SELECT indoor FROM reel.shot_sounds ORDER BY shot_id")]

    pgreel("load", film("labeled.mp4", [ROOM, STREET, 2 * ROOM, STREET / 2], 0), "--features", "color")
    assert said() == [None] * 4
    (tmp_path / "labels.csv").write_text(
        "File;Shot;Location\nlabeled;1;Indoor\nlabeled;2;EXT.\nlabeled;3;in\nlabeled;4;out\n"
    )
    pgreel("sound", "label", tmp_path / "labels.csv")
    assert pgreel.rows("sound", "train")[0]["shots"] == 4

    pgreel(
        "load", film("new.mp4", [STREET, ROOM], 10), film("silent.mp4", [0], 20), "--features", "color", "--jobs", "1"
    )
    new = [row for row in pgreel.rows("sound", "list") if row["path"].endswith("new.mp4")]
    assert [row["shot_indoor"] for row in new] == [False, True]
    assert said().count(None) == 1
    query = """SELECT shot_id FROM reel.search_image(%s, method => 'layout',
                                                     shot_ids => reel.indoor_shots(false, by_scene => false))"""
    found = [row.shot_id for row in db.execute(query, [encode_jpeg(scenery(11))])]
    assert (len(found), new[0]["shot_id"] in found, new[1]["shot_id"] in found) == (3, True, False)

    is_indoor = "SELECT reel.is_indoor(%s::real[])"
    assert [scalar(db, is_indoor, [sound.log_energy_figures(talk(level))]) for level in (ROOM, STREET)] == [True, False]
    pgreel("highlights", "remove", "indoor")
    assert (set(said()), scalar(db, is_indoor, [[1, 2, 3, 4]])) == ({None}, None)


def test_the_threshold_and_the_scene_rule(db):
    video = add_video(db, [3, 1, 3, 1, 3, 3, 3])
    for shot_id, minimum in zip(video.shot_ids, [-13, -5, -9, -13, -13, -9], strict=False):
        db.execute("INSERT INTO reel_features.sound VALUES (%s, %s)", [shot_id, f"[{minimum},1,1,1]"])
    db.execute("INSERT INTO reel.scenes (video_id, number, start_s, end_s) VALUES (1, 1, 0, 4), (1, 2, 4, 8)")
    db.execute("UPDATE reel.shots SET scene_id = (number + 1) / 2 WHERE number <= 4")
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="without the feature 'text'"):
        db.execute("SELECT reel.indoor_shots()")

    db.execute("SELECT reel.train_indoor(threshold => -11.5)")
    query = "SELECT reel.indoor_shots(by_scene => false) AS a, reel.indoor_shots() AS b, reel.indoor_shots(false) AS c"
    assert db.execute(query).fetchone() == ([1, 4, 5], [1, 2, 4, 5], [3, 6])
    assert scalar(db, "SELECT reel.indoor_shots(NULL)") is None


def test_a_long_scene_is_read_once_and_decides_for_its_silent_shots(db):
    add_video(db, [3] * 300)
    db.execute(
        """INSERT INTO reel.scenes (video_id, number, start_s, end_s) VALUES (1, 1, 0, 900);
           UPDATE reel.shots SET scene_id = 1;
           INSERT INTO reel_features.sound SELECT shot_id, '[-12,1,1,1]' FROM reel.shots WHERE number > 1;
           SELECT reel.train_indoor(threshold => -11.5)"""
    )
    read = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relid = 'reel.shots'::regclass"
    with db.transaction():
        before = scalar(db, read)
        assert len(scalar(db, "SELECT reel.indoor_shots()")) == 300
        assert scalar(db, read) - before < 10 * 300


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("label_sound(99, true)", "no shot 99"),
        ("train_indoor()", "0 and 0 are labeled"),
        ("train_indoor(threshold => 11.5)", "between -22 and 0"),
        ("is_indoor('{1,2}')", "four numbers"),
    ],
)
def test_wrong_arguments(module_db, call, message):
    with pytest.raises(errors.InvalidParameterValue, match=message):
        module_db.execute(f"SELECT reel.{call}")


def test_labels_can_be_changed_but_not_contradict_each_other(db, tmp_path):
    add_video(db)
    db.execute("SELECT reel.label_sound(1, true); SELECT reel.label_sound(2, true)")
    db.execute("SELECT reel.label_sound(1, false); SELECT reel.label_sound(2, NULL)")
    assert db.execute("SELECT * FROM reel.sound_labels").fetchall() == [(1, False)]
    (tmp_path / "labels.csv").write_text("shot_id,indoor\n1,yes\n2,\n1,no\n")
    with pytest.raises(InputError, match="line 4: an earlier line"):
        read_sound_labels(db, tmp_path / "labels.csv", None)
