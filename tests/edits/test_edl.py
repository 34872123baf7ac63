"""EDLs as different programs write them."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgreel.formats.timecode import format_timecode
from pgreel_extension.runtime.errors import InputError
from support.timelines import kept

SHOTCUT, OTHERS = " === playlist0 === \n", "TITLE: Film\n"


def events(header, rate, clips):
    """An EDL whose source timecodes count at the project's rate. A clip is a name, a first frame and a length."""
    lines, record = [header], 0
    for number, (name, first, length) in enumerate(clips, 1):
        times = [format_timecode(frame, Fraction(rate)) for frame in (first, first + length, record, record + length)]
        lines += [f"{number:03}  AX V C {' '.join(times)}", f"* FROM CLIP NAME: {name}"]
        record += length
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("source_times", "length_s", "motion", "expected"),
    [
        ("00:00:08:00 00:00:14:00", 6, "-25.0 00:00:08:00", (8, 14)),
        ("00:00:08:00 00:00:14:00", 6, "-25.0 00:00:13:24", (8, 14)),
        ("00:00:14:00 00:00:08:00", 6, "-25.0 00:00:14:00", (8, 14)),
        ("00:00:00:00 00:00:07:00", 7, "-25.0 00:00:00:00", (0, 7)),
        ("00:00:08:00 00:00:14:00", 3, "-50.0 00:00:08:00", (8, 14)),
        ("00:00:08:00 00:00:11:00", 3, "-50.0 00:00:08:00", (8, 14)),
        ("00:00:16:00 00:00:16:01", 4, "-025.0 00:00:16:00", (12.04, 16.04)),
        ("00:00:16:00 00:00:16:01", 4, "-012.5 00:00:16:00", (14.04, 16.04)),
        ("00:00:16:00 00:00:16:00", 4, "-50.0 00:00:16:00", (8.04, 16.04)),
        ("00:00:18:00 00:00:22:00", 4, "-25.0 00:00:18:00", (14.04, 18.04)),
        ("00:00:16:00 00:00:16:01", 4, "000.0 00:00:16:00", (16, 16.04)),
        ("00:00:16:00 00:00:16:01", 1, "025.0 00:00:16:00", (16, 16.04)),
        ("00:00:16:00 00:00:16:01", 1, "050.0 00:00:16:00", (16, 18)),
    ],
)
@pytest.mark.parametrize("name", ["a25", "camera"])
def test_speed_changes_and_reverse_play(tmp_path, name, source_times, length_s, motion, expected):
    text = f"004 {name} V C {source_times} 01:00:20:00 01:00:{20 + length_s}:00\nM2 {name} {motion}"
    text = text.replace(" 00:00:", " 10:00:") if name == "camera" else text
    assert kept(tmp_path / "a.edl", text) == [(name, *expected)]


@pytest.mark.parametrize("header", [SHOTCUT, OTHERS])
@pytest.mark.parametrize("rate", [None, 30])
def test_source_timecodes_at_the_projects_rate(tmp_path, capsys, header, rate):
    text = events(header, 30, [("c30.mp4", 30, 120), ("a25.mp4", 87, 93), ("b60.mp4", 87, 90)])
    assert kept(tmp_path / "a.edl", text, rate) == [("c30", 1, 5), ("a25", 2.9, 6), ("b60", 2.9, 5.9)]
    assert not capsys.readouterr().err


@given(st.sampled_from([24, 25, 30, 50, 60]), st.sampled_from([SHOTCUT, OTHERS]), st.data())
def test_a_long_list_shows_its_rate(tmp_path_factory, rate, header, data):
    names = data.draw(st.lists(st.sampled_from(["a25", "b60", "c30"]), min_size=12, max_size=12))
    clips = [(name, 420 - 37 * n, rate + 13 * n % rate) for n, name in enumerate(names)]
    expected = [(name, round(first / rate, 3), round((first + length) / rate, 3)) for name, first, length in clips]
    assert kept(tmp_path_factory.getbasetemp() / "long.edl", events(header, rate, clips)) == expected


def test_a_start_timecode_counts_in_final_cut_and_not_in_shotcut(tmp_path):
    assert kept(tmp_path / "a.edl", events(OTHERS, 30, [("camera", 1_080_087, 93)])) == [("camera", 2.9, 6)]
    assert kept(tmp_path / "a.edl", events(SHOTCUT, 30, [("camera", 87, 93)])) == [("camera", 2.9, 6)]


@pytest.mark.parametrize(("header", "guess"), [(SHOTCUT, 2.9), (OTHERS, 2.45)])
def test_a_list_that_fits_several_rates_says_so_and_takes_the_given_one(tmp_path, capsys, header, guess):
    text = events(header, 30, [("b60", 87, 90)])
    assert kept(tmp_path / "a.edl", text)[0][1] == guess
    assert "--fps" in capsys.readouterr().err
    assert [kept(tmp_path / "a.edl", text, rate)[0][1] for rate in (30, 60)] == [2.9, 2.45]


def test_a_rate_that_the_timecodes_contradict_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 3: there is no timecode 00:00:02:27 at 25"):
        kept(tmp_path / "a.edl", events(SHOTCUT, 30, [("a25", 87, 93)]), 25)


def test_sources_at_their_own_rates_without_motion_lines(tmp_path, capsys):
    text = """001 a25 V C 00:00:01:10 00:00:03:05 01:00:00:00 01:00:01:24
              002 b60 V C 00:00:02:27 00:00:04:51 01:00:01:24 01:00:04:06"""
    for rate in (None, 30):
        assert kept(tmp_path / "a.edl", text, rate) == [("a25", 1.4, 3.2), ("b60", 2.45, 4.85)]
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("between", "below"),
    [
        ("* FROM CLIP NAME: a25.mp4", "* FROM CLIP NAME: Beach Day 01.mp4"),
        ("* FROM CLIP NAME: a25.mp4", "* FROM\xa0CLIP NAME: Beach\xa0Day 01.mp4"),
        ("", "* FROM CLIP NAME: a25.mp4\n* TO CLIP NAME: Beach Day 01.mp4"),
        ("", "* FROM CLIP NAME: a25.mp4\n* FROM CLIP NAME: Beach Day 01.mp4"),
        ("* FROM CLIP NAME: a25.mp4", "* FROM CLIP NAME: a25.mp4\n* TO CLIP NAME: Beach Day 01.mp4"),
    ],
)
def test_both_sides_of_a_dissolve_are_named(tmp_path, between, below):
    text = f"""002 AX AA/V C     00:00:05:00 00:00:06:00 00:00:04:00 00:00:05:00\n{between}
               002 AX AA/V D 025 00:00:10:00 00:00:11:00 00:00:04:00 00:00:05:00\n{below}"""
    assert kept(tmp_path / "a.edl", text) == [("a25", 5, 6), ("Beach Day 01", 10, 11)]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("reverse_range", [("a25", 8, 14)]),
        ("reverse_from_start", [("a25", 0, 7)]),
        ("reverse_one_frame", [("a25", 12.04, 16.04)]),
        ("project_rate_25", [("c30", 1, 5), ("a25", 2.9, 6)]),
        ("project_rate_60", [("b60", 2.9, 5.9)]),
        ("dissolve_names", [("a25", 1, 6), ("Beach Day 01", 10, 15)]),
    ],
)
def test_reported_files(shared_data, name, expected):
    file = shared_data / "reported" / "timelines" / f"{name}.edl"
    assert kept(file) == kept(file, rate=30 if name.startswith("project") else 25) == expected
