"""SMPTE timecodes (01:00:10:12, or 01:00:10;12 with dropped frames) and clock times (10.5, 1:10.5, 1:01:10.5)."""

import re
from fractions import Fraction
from typing import TypeVar

from pgreel_extension.runtime.errors import InputError

_Frames = TypeVar("_Frames", int, float)

_TIMECODE = re.compile(r"(\d{1,3})[:;](\d\d?)[:;](\d\d?)([:;])(\d{1,3})", re.ASCII)
_CLOCK = re.compile(
    r"(?:(?:(\d{1,4}):)?(\d{1,6}):)?(\d{1,9}(?:[.,]\d*)?|[.,]\d+)(?:\s?s(?:ec(?:ond)?s?)?)?", re.A | re.I
)
_NTSC = [Fraction(1000 * nominal, 1001) for nominal in (24, 30, 48, 60, 120, 240)]


def parse_rate(text: str | float) -> Fraction:
    """Frames a second from 25, 30000/1001 or 29.97. A rounded NTSC rate stands for the exact one."""
    try:
        rate = Fraction(text).limit_denominator(100_000)
    except (ValueError, ZeroDivisionError, OverflowError):
        rate = Fraction(0)
    if not 1 <= rate <= 1000:
        raise InputError(f"{text!r} is not a frame rate from 1 to 1000, such as 25, 29.97 or 24000/1001")
    return next((exact for exact in _NTSC if abs(rate / exact - 1) < 0.0002), rate)


def is_timecode(text: str) -> bool:
    return _TIMECODE.fullmatch(text.strip()) is not None


def drops_frames(timecode: str | None) -> bool:
    return ";" in (timecode or "")


def can_drop_frames(rate: Fraction) -> bool:
    return rate in (Fraction(30000, 1001), Fraction(60000, 1001))


def frames_a_day(rate: Fraction, drop: bool = False) -> int:
    """Where timecode wraps around to 00:00:00:00."""
    return parse_timecode("24:00:00;00" if drop else "24:00:00:00", rate)


def parse_timecode(text: str, rate: Fraction) -> int:
    """The number of frames since 00:00:00:00."""
    found = _TIMECODE.fullmatch(text.strip())
    if found is None:
        raise InputError(f"{text!r} is not a timecode such as 01:00:10:12")
    hours, minutes, seconds, frames = map(int, found.group(1, 2, 3, 5))
    base = timebase(rate)
    if minutes > 59 or seconds > 59 or frames >= base:
        raise InputError(f"there is no timecode {text.strip()} at {float(rate):.5g} frames a second")
    minutes += 60 * hours
    label = (minutes * 60 + seconds) * base + frames
    if not drops_frames(text):
        return label
    if not can_drop_frames(rate):
        raise InputError(f"{text.strip()} is a drop-frame timecode, which {float(rate):.5g} frames a second lacks")
    if minutes % 10 and seconds == 0 and frames < base // 15:
        raise InputError(f"there is no timecode {text.strip()}: drop-frame counting skips it")
    return label - base // 15 * (minutes - minutes // 10)


def format_timecode(frame: int, rate: Fraction, drop: bool = False) -> str:
    """The timecode of a frame counted from 00:00:00:00. It wraps around after 24 hours."""
    frame %= frames_a_day(rate, drop)
    base = timebase(rate)
    if drop:  # Each minute but every tenth skips its first few labels.
        skipped = base // 15
        tens, rest = divmod(frame, 600 * base - 9 * skipped)
        frame += skipped * (9 * tens + max(0, rest - skipped) // (60 * base - skipped))
    seconds, frames = divmod(frame, base)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{';' if drop else ':'}{frames:02}"


def respelled(timecode: str, drop: bool) -> str:
    """The same timecode, with a semicolon before the frames if they are dropped, and otherwise a colon."""
    head, _, frames = timecode.replace(";", ":").rpartition(":")
    return f"{head}{';' if drop else ':'}{frames}"


def frames_between(first: int, later: _Frames, rate: Fraction, drop: bool) -> _Frames:
    """From one frame of the day to another, which is taken to be past midnight if it is over half a day earlier."""
    day = frames_a_day(rate, drop)
    return later - first + (day if first - later > day / 2 else 0)


def parse_time(text: str, rate: Fraction | None = None) -> float:
    """Seconds, from a number, a clock time or a timecode. A timecode needs the rate, and counts from 00:00:00:00."""
    if is_timecode(text):
        if rate is None:
            raise InputError(f"the timecode {text.strip()} needs a frame rate")
        return float(parse_timecode(text, rate) / rate)
    found = _CLOCK.fullmatch(text.strip())
    if found is not None:
        hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in found.groups())
        if not (found[2] and seconds >= 60) and not (found[1] and minutes >= 60):
            return (hours * 60 + minutes) * 60 + seconds
    raise InputError(f"{text!r} is not a time; write seconds (70.5), a clock time (1:10.5) or a timecode (00:01:10:12)")


def format_clock(seconds: float, decimals: int = 1) -> str:
    """1:10.5, or 1:01:10.5 from an hour on."""
    whole, fraction = divmod(round(seconds * 10**decimals), 10**decimals)
    minutes = f"{whole // 3600}:{whole // 60 % 60:02}" if whole >= 3600 else f"{whole // 60}"
    return f"{minutes}:{whole % 60:02}" + (f".{fraction:0{decimals}}" if decimals else "")


def timebase(rate: Fraction) -> int:
    """How many frames a timecode counts in a second."""
    return max(1, int(rate + Fraction(1, 2)))
