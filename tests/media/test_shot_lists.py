"""Lists of given shots."""

import math
from fractions import Fraction
from pathlib import Path

import pytest

from pgreel.formats.shots import read_shots
from pgreel_extension.runtime.errors import InputError
from support.encoding import encode, two_shots

REFERENCE = """\
1  shot1_1 T00:00:00:0F25 T00:00:00:12F25
1  shot1_2 T00:00:00:13F25   T00:00:01:24F25
2  shot2_1 T00:00:00:00F25 T00:00:00:00F25
"""
SCENEDETECT = """\
Timecode List:,00:00:01.000
Scene Number,Start Frame,Start Timecode,Start Time (seconds),End Frame,End Timecode,End Time (seconds),\
Length (frames),Length (timecode),Length (seconds)
1,1,00:00:00.000,0.000,25,00:00:01.000,1.000,25,00:00:01.000,1.000
2,26,00:00:01.000,1.000,50,00:00:02.000,2.000,25,00:00:01.000,1.000
"""


@pytest.fixture
def shots_of(tmp_path):
    def shots_of(text, video="a.mp4", only_video=True, name="shots.csv"):
        (tmp_path / name).write_text(text)
        paths = [tmp_path / video] if only_video else [tmp_path / video, tmp_path / "unlisted.mp4"]
        shots = read_shots(tmp_path / name).for_videos(paths)[paths[0]]
        return shots and [(round(shot.start_s, 6), round(shot.end_s, 6), shot.name) for shot in shots]

    return shots_of


def test_a_master_shot_reference_has_inclusive_ends_and_names(shots_of, tmp_path):
    assert shots_of(REFERENCE, "1.mp4") == [(0, 0.52, "shot1_1"), (0.52, 2, "shot1_2")]
    assert shots_of(REFERENCE, "5084.mp4") is None
    (tmp_path / "topics.xml").write_text("<broken")
    (tmp_path / "collection.xml").write_text(
        "<VideoFileList><VideoFile><id>2</id><filename>5084.mp4</filename></VideoFile></VideoFileList>"
    )
    assert shots_of(REFERENCE, "5084.webm") == [(0, 0.04, "shot2_1")]


def test_pyscenedetect_lists_go_by_their_file_name(shots_of):
    expected = [(0, 1, None), (1, 2, None)]
    assert shots_of(SCENEDETECT) == expected
    assert shots_of(SCENEDETECT, "my.film.mp4", False, "my.film-Scenes.csv") == expected
    assert shots_of(SCENEDETECT, "other.mp4", False, "my.film-Scenes.csv") is None


@pytest.mark.parametrize(
    "text",
    [
        "start,end\n0,1.5\n1.5,70\n",
        "Start (s);End (s)\n1,5;70\n0;1,5\n",
        "0,1.5\n1.5,70\n",
        "start,duration\n0,1.5\n1.5,68.5\n",
        "file,start,end\nA.MP4,0:00,0:01.5\nb.mp4,0,9\nA.MP4,0:01.5,1:10\n",
    ],
)
def test_plain_times(shots_of, text):
    assert shots_of(text) == [(0, 1.5, None), (1.5, 70, None)]


@pytest.mark.parametrize("text", ["1.5\n3\n", "time\n0\n1.5\n3\n"])
def test_times_without_ends_are_cuts(shots_of, text):
    assert shots_of(text) == [(0, 1.5, None), (1.5, 3, None), (3, math.inf, None)]


def test_timecodes_and_frames_use_the_videos_rate(shots_of, tmp_path):
    encode(tmp_path / "a.mp4", two_shots(frames=1), rate=Fraction(24000, 1001))
    expected = [(0.5005, 1.001, None)]
    assert shots_of("start,end\n00:00:00:12,00:00:01:00\n") == shots_of("start_frame,end_frame\n12,24\n") == expected


def test_a_duration_does_not_count_from_the_start_timecode(shots_of, tmp_path):
    encode(tmp_path / "a.mov", two_shots(frames=1), prepare=lambda video: video.metadata.update(timecode="01:00:00:00"))
    assert shots_of("start,duration\n01:00:01:00,00:00:02:00\n", "a.mov") == [(1, 3, None)]


def ends_of(tmp_path, listed, files):
    """The nth listed name has one shot, which ends at n seconds."""
    rows = "".join(f"{name},0,{n}\n" for n, name in enumerate(listed.split(), 1))
    (tmp_path / "shots.csv").write_text("video,start,end\n" + rows)
    found = read_shots(tmp_path / "shots.csv").for_videos([Path("/x", name) for name in files.split()])
    return [shots and shots[0].end_s for shots in found.values()]


@pytest.mark.parametrize(
    ("listed", "files", "ends"),
    [
        ("day1\\a.mp4 day2/a.mp4", "day1/a.mp4 day2/a.mp4 day3/a.mp4", [1, 2, None]),
        ("day1/a.mp4 day2/a.mp4", "day1/a.mp4 day3/a.mp4", [1, None]),
        ("day1/a.mp4", "day2/a.mp4 day1/a.mp4", [None, 1]),
        ("D:/old/a.mp4", "new/a.mp4 b.mp4", [1, None]),
        ("a.mp4", "a.mov a.mp4 a.jpg", [None, 1, None]),
        ("a", "a.mov a.mp4 a.jpg", [1, 1, None]),
        ("7", "film.mp4", [1]),
        ("7", "8.mp4", [None]),
    ],
)
def test_a_name_stands_for_the_file_that_fits_it_best(tmp_path, listed, files, ends):
    assert ends_of(tmp_path, listed, files) == ends


@pytest.mark.parametrize(("listed", "files"), [("a.mov a.avi", "a.mp4"), ("a.mp4", "1/a.mp4 2/a.mp4")])
def test_a_tie_is_refused(tmp_path, listed, files):
    with pytest.raises(InputError, match="may mean"):
        ends_of(tmp_path, listed, files)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("start,end\n0,2\n1,3\n", "line 3: the shot overlaps that of line 2"),
        ("start,end\n2,1\n", "line 2: the shot ends at 1 s"),
        ("start,end\n-1,1\n", "negative"),
        ("start,end\nsoon,1\n", "expected a number"),
        ("start,end\n,1\n", "no start"),
        ("apples,pears\n1,2\n", "no column for start"),
        ("1 shot1_1 T00:00:00:00F25 T00:00:00:50F25\n", "only 25 frames"),
        ("", "empty"),
    ],
)
def test_mistakes_are_named(shots_of, text, problem):
    with pytest.raises(InputError, match=problem):
        shots_of(text)
