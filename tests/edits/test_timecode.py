from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opentimelineio import opentime

from pgreel.formats.timecode import (
    can_drop_frames,
    format_clock,
    format_timecode,
    frames_a_day,
    parse_rate,
    parse_time,
    parse_timecode,
)
from pgreel_extension.runtime.errors import InputError

PAL, NTSC = Fraction(25), Fraction(30000, 1001)


@pytest.mark.parametrize(
    ("text", "rate", "frame"),
    [
        ("01:00:00:00", PAL, 90_000),
        ("01:00:00:00", NTSC, 108_000),
        ("01:00:00;00", NTSC, 107_892),
        ("00:01:00;02", NTSC, 1800),
        ("00:10:00;00", NTSC, 17_982),
        ("01:01:00;04", 2 * NTSC, 215_784 + 3600),
        ("00:00:01:110", Fraction(120), 230),
    ],
)
def test_timecodes(text, rate, frame):
    assert parse_timecode(text, rate) == frame
    assert format_timecode(frame, rate, ";" in text) == text


@given(st.integers(0, 10**7), st.sampled_from(["15", "23.976", "25", "29.97", "59.94", "100"]), st.booleans())
def test_a_timecode_reads_back(frame, rate, drop):
    rate = parse_rate(rate)
    drop = drop and can_drop_frames(rate)
    assert parse_timecode(format_timecode(frame, rate, drop), rate) == frame % frames_a_day(rate, drop)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("70.5", 70.5), (" 70,5 ", 70.5), ("1:10.5", 70.5), ("1:01:10", 3670), ("90:00", 5400), ("0:0:1:5", 1.2)],
)
def test_times(text, seconds):
    assert parse_time(text, PAL) == seconds


@given(st.integers(0, 2_589_407), st.sampled_from([NTSC, 2 * NTSC]))
def test_drop_frame_counting_agrees_with_opentimelineio(frame, rate):
    expected = opentime.to_timecode(opentime.RationalTime(frame, float(rate)), float(rate), True)
    assert format_timecode(frame, rate, True) == expected


@pytest.mark.parametrize("text", ["", "-1", "nan", "1:75", "00:00:01:30", "00:61:00:00", "00:01:00;01", "soon"])
def test_wrong_times_are_refused(text):
    with pytest.raises(InputError):
        parse_time(text, NTSC)


def test_rates():
    assert [parse_rate(text) for text in ("23.98", "29.97", "30", "25/2")] == [NTSC * 4 / 5, NTSC, 30, 12.5]
    for text in ("0", "1/0", "fast", "nan"):
        with pytest.raises(InputError):
            parse_rate(text)


def test_clock_times_carry_when_rounded():
    assert [format_clock(seconds) for seconds in (0, 59.96, 3670.5)] == ["0:00.0", "1:00.0", "1:01:10.5"]
