import numpy as np
import pytest

from pgreel.database.connection import scalar
from pgreel.database.feature_sets import add_moments
from pgreel.formats.moments import read_moments
from pgreel.ingest.imported import import_moments
from pgreel_extension.runtime.errors import InputError
from support.rows import add_video

ARRAYS = {"video": ["a", "a"], "start_s": [0, 2], "end_s": [4, 6], "look": [[3, 4], [0, 0]]}


def written(tmp_path, content):
    if isinstance(content, dict):
        np.savez(tmp_path / "moments.npz", **content)
        return tmp_path / "moments.npz"
    (tmp_path / "moments.csv").write_text(content)
    return tmp_path / "moments.csv"


def stored(db):
    query = """SELECT path, start_s, part_1::real[], highlight FROM reel.moments JOIN reel.videos USING (video_id)
               LEFT JOIN reel_features.set_1 USING (moment_id) LEFT JOIN reel.given_labels USING (moment_id)
               ORDER BY 1, 2"""
    return [tuple(row) for row in db.execute(query)]


@pytest.mark.parametrize(
    "text",
    [
        "video,start_s,end_s,label,a,b\nx,0,4,1,0.5,1e-3\nx,2.5,66,0,2,3\n",
        "B;A;File;Start;End;Highlight;Remark\n0,001;0,5;x;0;4;yes;a 360 flip\n3;2;x;2,5;1:06;no\n",
        ",moment_id,video,start_s,end_s,label,a,b\n0,7,x,0,4,1.0,0.5,0.001\n1,8,x,2.5,66,-1.0,2,3\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    given = read_moments(written(tmp_path, text))
    assert (given.videos, given.ranges.tolist(), given.labels) == (["x", "x"], [[0, 4], [2.5, 66]], [True, False])
    assert given.features == pytest.approx(np.array([[0.5, 0.001], [2, 3]]))


def test_arrays_are_normalized_one_by_one_and_zero_is_borderline_beside_minus_one(tmp_path):
    given = read_moments(written(tmp_path, ARRAYS | {"audio": [[0, 9], [2, 0]], "label": [0, -1]}), normalize=True)
    assert given.features == pytest.approx(np.array([[0, 1, 0.6, 0.8], [1, 0, 0, 0]]))
    assert given.labels == [None, False]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("video,start_s,end_s\nx,0,4\n", "neither a column `label` nor features"),
        ("video,start_s,end_s,a\nx,0,4,red\nx,2,6,1\n", "line 2: a is 'red'"),
        ("video,start_s,end_s,a,b\nx,0,4,1\nx,2,6,1,1\n", "line 2: b is empty"),
        ("video,start_s,end_s,a,a\nx,0,4,1,2\n", "two columns named 'a'"),
        ("video,start_s,end_s,a\nx,0,4,nan\nx,2,6,1\n", "a of the moment from 0 to 4 s of 'x' is missing"),
        ("video,start_s,end_s,a\nx,0,4,1e300\n", "not within"),
        ("video,start_s,end_s,label\nx,0,4,3\n", "line 2: label is '3'"),
        ("video,start_s,end_s,a\nx,4,4,1\n", "before its end"),
        (ARRAYS | {"start_s": [0, 0], "end_s": [4, 4]}, "given twice"),
        (ARRAYS | {"look": [[1, 2]]}, "expected a row for each of 2 moments"),
        (ARRAYS | {"look": np.array([None, None])}, "not an .npz file of numbers"),
        (ARRAYS | {"label": [1, 5]}, "a label is 5"),
        ({"look": [1]}, "no array video, start_s, end_s"),
    ],
)
def test_wrong_files(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_moments(written(tmp_path, content))


def test_importing_again_replaces(db, tmp_path):
    for changes in {"label": [1, 0]}, {"look": [[1, 2], [3, 4]], "label": [0, 1]}:
        import_moments(db, read_moments(written(tmp_path, ARRAYS | changes)), "theirs", "imported", smooth=False)
    assert stored(db) == [("a", 0, [1, 2], False), ("a", 2, [3, 4], True)]


def test_loaded_videos_keep_their_moments(db, tmp_path):
    add_moments(db, add_video(db, [10], name="day one/Clip.MP4").video_id, [(0.0, 10 / 3), (5.0, 9.0)])

    def run(text):
        import_moments(db, read_moments(written(tmp_path, text)), "default", "imported", smooth=False)

    for row, message in ("clap,0,4,1", "no video named 'clap'"), ("clip,0,400,1", "it lasts 10 s"):
        with pytest.raises(InputError, match=message):
            run(f"video,start_s,end_s,a\n{row}\n")
    assert scalar(db, "SELECT count(*) FROM reel.feature_sets") == 0
    with pytest.raises(InputError, match="no moment from 1 to 2 s"):
        run("video,start_s,end_s,label\nclip,1,2,1\n")

    run("video,start_s,end_s,a\nclip,0,3.333,7\nclip,1,2,8\n")
    run("video,start_s,end_s,label\nclip.mp4,5,9,1\n")
    assert [row[1:] for row in stored(db)] == [(0, [7], None), (1, [8], None), (5, None, True)]


def test_from_a_file_to_the_best_moments(db, pgreel, tmp_path):
    times = np.tile(2.0 * np.arange(20), 4)
    look = np.random.default_rng(0).normal(size=(80, 5))
    peaks = np.repeat([6, 12, 20, 30], 20) == times
    look[:, 2] += 10 * peaks
    arrays = {"video": np.repeat([*"abcd"], 20), "start_s": times, "end_s": times + 4, "look": look}
    file = written(tmp_path, arrays | {"label": np.where(np.arange(80) < 60, peaks, np.nan)})

    assert "3 highlight(s), 57 left out" in pgreel("highlights", "import", file, "--collection", "theirs").stderr
    pgreel("highlights", "train", "mine", "--collection", "theirs")
    top = "highlights", "top", "--model", "mine", "--video", "d", "--limit", "1"
    assert [(row["path"], row["start_s"]) for row in pgreel.rows(*top)] == [("d", 30)]
    curve = pgreel(*top, "--plot", tmp_path / "plot.png").stderr.split()[0]
    assert curve.index("█") == pytest.approx(32 / 42 * len(curve), abs=1.5)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")

    db.execute("SELECT reel._check_feature('color', (NULL, NULL, NULL))")
    pgreel("collections", "remove", "theirs", "--force")
    assert pgreel.rows("highlights", "top", "--model", "mine") == []
