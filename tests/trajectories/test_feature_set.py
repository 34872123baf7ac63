"""From pixels to a reel with the paper's features. Highlights here are the stretches where the picture moves up."""

import shutil

import numpy as np
import psycopg
import pytest

from pgreel.database.connection import scalar
from pgreel.ingest.trajectories.stretches import Stretch, encode
from pgreel.media.decoding.reader import open_video
from pgreel.media.rendering.clips import Source
from pgreel_extension.trajectories.fisher import Codebook
from support.footage import scenery, write_video

RATE, WIDTH, HEIGHT = 25, 96, 64
SET = "trajectories:raw"


def footage(seed, seconds, rising, rate=RATE):
    """A pan to the right at 40 pixels a second, which turns downward during the range of seconds `rising`."""
    world = np.vstack([np.hstack([scenery(100 * seed + 10 * y + x, 120, 90) for x in range(7)]) for y in range(3)])
    times = np.arange(seconds * rate) / rate
    downward = np.clip(times - rising.start, 0, len(rising))
    corners = np.rint(40 * np.column_stack([times - downward, downward])).astype(int)
    return [np.ascontiguousarray(world[y : y + HEIGHT, x : x + WIDTH]) for x, y in corners]


def gray_frames(path):
    with open_video(path) as video:
        return np.array([frame.gray(WIDTH, HEIGHT) for frame in video.frames()], np.int16)


def load(pgreel, path, collection):
    pgreel("load", path, "--collection", collection, "--features", "color", "--jobs", 1)


def vectors(db, collection):
    table = scalar(db, "SELECT reel._feature_table(reel._feature_set_id(%s))", [SET])
    query = f"""SELECT s.part_1::real[] || s.part_2::real[] FROM {table} s JOIN reel.moments m USING (moment_id)
                JOIN reel.videos v USING (video_id) WHERE v.collection = %s ORDER BY v.path, m.start_s"""
    return np.array([row[0] for row in db.execute(query, [collection], binary=True)])


@pytest.fixture(scope="module")
def folder(tmp_path_factory, module_pgreel):
    """The collection `raw` has its codebook and vectors, and `edit.mp4` is cut from it."""
    folder = tmp_path_factory.mktemp("trajectories")
    (folder / "raw").mkdir()
    edit = []
    for seed, rising in (1, range(2, 6)), (2, range(8, 12)), (3, range(6, 10)):
        frames = footage(seed, 12, rising)
        write_video(folder / "raw" / f"{seed}.mp4", frames)
        edit += frames[RATE * rising.start : RATE * rising.stop]
    write_video(folder / "edit.mp4", edit)
    load(module_pgreel, folder / "raw", "raw")
    assert "Added 3 video(s)" in module_pgreel("highlights", "trajectories", "--collection", "raw").stderr
    return folder


def test_each_moment_has_a_unit_vector_of_26000_values(module_db, folder):
    found = vectors(module_db, "raw")
    assert found.shape == (15, 26_000)
    assert np.linalg.norm(found, axis=1) == pytest.approx(1, abs=1e-4)


def test_from_pixels_to_a_reel(module_pgreel, module_db, folder):
    pgreel = module_pgreel
    load(pgreel, folder / "edit.mp4", "edited")
    pgreel("highlights", "match", "--raw", "raw", "--edited", "edited")
    pgreel("highlights", "train", "rising", "--collection", "raw", "--feature-set", SET)

    load(pgreel, write_video(folder / "new.mp4", footage(4, 16, range(10, 14))), "new")
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState) as caught:
        module_db.execute("SELECT reel.highlights('rising', 'new')")
    assert "pgreel highlights trajectories --codebook raw --collection 'new'" in caught.value.diag.message_hint
    pgreel("highlights", "trajectories", "--collection", "new", "--codebook", "raw")
    assert module_db.execute("SELECT start_s, end_s FROM reel.highlights('rising', 'new', 1)").fetchall() == [(10, 14)]
    options = "--model", "rising", "--collection", "new", "--length", 4
    pgreel("highlights", "cut", *options, "--output", folder / "reel.mp4")
    reel, new = gray_frames(folder / "reel.mp4"), gray_frames(folder / "new.mp4")
    assert len(reel) == 4 * RATE
    assert np.argmin([np.abs(reel - new[start : start + len(reel)]).mean() for start in range(12 * RATE)]) == 10 * RATE


def test_only_lacking_videos_are_read_and_a_missing_file_costs_only_itself(module_pgreel, module_db, folder, tmp_path):
    command = "highlights", "trajectories", "--collection", "copies", "--codebook", "raw", "--jobs", 1
    first, second = (shutil.copy(folder / "raw" / name, tmp_path / name) for name in ("1.mp4", "2.mp4"))
    load(module_pgreel, tmp_path, "copies")
    second.rename(tmp_path / "away")
    report = module_pgreel(*command, status=1).stderr
    assert "2.mp4 is missing" in report and "Added 1 video(s)" in report
    first.unlink()
    (tmp_path / "away").rename(second)
    assert "Added 1 video(s)" in module_pgreel(*command).stderr
    assert vectors(module_db, "copies") == pytest.approx(vectors(module_db, "raw")[:10], abs=1e-5)


def test_too_little_motion_is_refused_and_leaves_no_feature_set(module_pgreel, module_db, tmp_path):
    load(module_pgreel, write_video(tmp_path / "still.mp4", [scenery(1, WIDTH, HEIGHT)] * 50), "still")
    assert (
        "found 0 trajectories" in module_pgreel("highlights", "trajectories", "--collection", "still", status=1).stderr
    )
    assert not scalar(module_db, "SELECT count(*) FROM reel.feature_sets WHERE name = 'trajectories:still'")


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--collection", "row"], "no collection named"), (["--collection", "raw", "--codebook", "row"], "no codebook")],
)
def test_unknown_names_are_refused(module_pgreel, folder, options, message):
    assert message in module_pgreel("highlights", "trajectories", *options, status=2).stderr


def stretch_of(path, frames, rate, moments, cuts_s=(0,)):
    write_video(path, frames, rate)
    height, width = frames[0].shape[:2]
    source = Source(1, path, width, height, len(frames) / rate, rate, None, False, False, None)
    return Stretch(source, moments, list(cuts_s))


def spans(stretch):
    return [(first_s, last_s) for first_s, last_s, found in stretch.trajectories(lambda _: None) if len(found)]


def test_trajectories_last_as_long_at_twice_the_frame_rate(tmp_path):
    for rate in 25, 50:
        found = spans(stretch_of(tmp_path / f"{rate}.mp4", footage(1, 2, range(0), rate), rate, [(0, 2)]))
        assert np.diff(found) == pytest.approx(0.6)


def test_no_trajectory_crosses_a_cut(tmp_path):
    found = spans(stretch_of(tmp_path / "a.mp4", footage(1, 2, range(0)), RATE, [(0, 2)], cuts_s=[0, 1]))
    assert {(first_s < 1, last_s < 1) for first_s, last_s in found} == {(True, True), (False, False)}


def test_a_moment_counts_only_the_trajectories_in_it(module_db, folder, tmp_path):
    codebook = Codebook.from_bytes(scalar(module_db, "SELECT arrays FROM reel.codebooks"))
    frames = footage(1, 1, range(0))
    stretch = stretch_of(tmp_path / "a.mp4", frames + frames[-1:] * 50, RATE, [(0, 2), (1.2, 3)])
    found = np.load(encode(codebook, tmp_path, stretch, lambda _: None))
    assert np.linalg.norm(found, axis=1) == pytest.approx([1, 0], abs=1e-4)
