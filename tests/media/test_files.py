"""Odd and real files."""

import shutil

import iscc_samples
import numpy as np
import pytest

from pgreel.media.suffixes import VIDEO_SUFFIXES
from pgreel_extension.runtime.errors import InputError
from support.encoding import encode, follow, two_shots


def test_files_without_a_frame_give_the_reason(tmp_path):
    whole = encode(tmp_path / "whole.mp4", two_shots()).read_bytes()
    for name, content, reason in [
        ("a.mp4", b"", "empty"),
        ("b.mp4", whole[: len(whole) // 2], "moov"),
        ("c.mkv", b"some words " * 100, "not a video"),
        ("d.jpg", b"some words", "not an image"),
        ("e.mp4", None, "No such file"),
    ]:
        if content is not None:
            (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=reason):
            follow(tmp_path / name)


def test_a_list_of_other_files_is_not_followed(tmp_path):
    encode(tmp_path / "other.ts", two_shots())
    lists = {
        "a.mp4": "ffconcat version 1.0\nfile other.ts\n",
        "a.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.ts\n#EXT-X-ENDLIST\n",
    }
    for name, text in lists.items():
        (tmp_path / name).write_text(text)
        with pytest.raises(InputError, match="not a video"):
            follow(tmp_path / name)


@pytest.mark.parametrize("name", ["-vidéo 日本語 it's 100%d: a.mp4", "concat:a.mp4", "pipe:0", "caf\udce9.mp4"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    path = shutil.move(encode(tmp_path / "a.mp4", two_shots()), tmp_path / name)
    assert follow(path.relative_to(tmp_path)).cuts == [25]


def test_progress_rises_to_the_end(tmp_path):
    fractions = []
    follow(encode(tmp_path / "a.mkv", two_shots()), on_progress=fractions.append)
    assert len(fractions) >= 50
    assert fractions == sorted(fractions)
    assert 0.8 < fractions[-1] <= 1


@pytest.mark.parametrize("path", sorted(iscc_samples.videos()), ids=lambda path: path.suffix)
def test_one_film_in_every_container(path):
    found = follow(path)
    assert path.suffix in VIDEO_SUFFIXES
    assert found.duration_s == pytest.approx(5 if path.suffix == ".gif" else 60.04, abs=0.1)
    if path.suffix in (".ogg", ".ogv"):  # Theora's reference decoder garbles these two as well.
        assert "damaged" in found.damage
    elif path.suffix != ".gif":
        assert (found.frame_count, found.frame_rate, found.damage) == (1441, 24, None)
        assert {183, 243, 365, 552, 706, 741, 864, 923, 959, 1119, 1162, 1369, 1432} <= set(found.cuts)
        assert 19 <= len(found.shots) <= 23
        assert not found.has_sound or np.abs(found.sound).max() > 0.1


TWO_SHOTS = {"cuts": [25], "frame_count": 50, "damage": None}
AWKWARD = dict.fromkeys(["base.mp4", "noduration.webm", "badtag.mkv", "odd.mkv", "tiny.mp4", "ntsc.mp4"], TWO_SHOTS) | {
    "offset.ts": TWO_SHOTS | {"duration_s": 2},
    "vfr.mp4": {"cuts": [5]},
    "reschange.ts": {"duration_s": 1.96, "damage": None},
    "rotated.mp4": {"width": 120, "height": 160},
    "anamorphic.mp4": {"width": 228, "height": 120},
    "interlaced.mp4": {"cuts": [], "frame_count": 50},
    "flash.mp4": {"cuts": []},
    "oneframe.mp4": {"frame_count": 1, "damage": None},
    "truncated.mp4": {"frame_count": 14, "damage": "the file is cut short: it ends at 0.56 s of 2.00 s"},
    "query_rgb48be.png": {"width": 160, "frame_count": 1},
}


@pytest.mark.parametrize(("name", "expected"), AWKWARD.items(), ids=AWKWARD)
def test_awkward_files(shared_data, name, expected):
    found = vars(follow(shared_data / "awkward" / name))
    found["duration_s"] = round(found["duration_s"], 6)
    assert {key: found[key] for key in expected} == expected


def test_awkward_pictures_and_sound(shared_data):
    def of(name):
        return follow(shared_data / "awkward" / name)

    for name in ("green601.mp4", "green709.mp4", "green10bit.mp4"):
        assert np.abs(of(name).keyframes[0].picture - np.array([32, 192, 64])).max() <= 4
    red, green, blue = of("greenpq.mp4").keyframes[0].picture[9, 9].tolist()
    assert green > 3 * max(red, blue)
    assert np.abs(of("letterbox.mp4").keyframes[0].picture.astype(int) - of("base.mp4").keyframes[0].picture).mean() < 3
    assert [1 < shot.start_s < 2 for shot in of("dissolve.mp4").shots] == [False, True]
    assert [keyframe.picture.mean() > 50 for keyframe in of("fadeblack.mp4").keyframes] == [True, True]
    assert min(np.abs(of(name).sound).max() for name in ("surround.mkv", "twotracks.mp4")) > 0.02
    with pytest.raises(InputError, match="no video stream"):
        of("coverart.m4a")


def test_tags_need_not_be_utf_8(tmp_path):
    path = encode(tmp_path / "a.avi", two_shots(frames=10))
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe4vf"))
    assert follow(path).frame_count == 20
