"""CMX 3600 edit decision lists.

Source timecodes count at each source's own rate, and record timecodes at the timeline's. OpenTimelineIO's adapter
takes one rate for both and passes over FCM lines, so it cannot link mixed rates or drop-frame sources.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from pgreel.formats.sources import Finder, counts_with_drops, origin, seconds_into, timeline_rate
from pgreel.formats.tables import read_text
from pgreel.formats.timecode import (
    can_drop_frames,
    drops_frames,
    format_timecode,
    frames_between,
    parse_timecode,
    respelled,
)
from pgreel.media.rendering.clips import Clip, Source, prevailing
from pgreel_extension.runtime.errors import InputError

MAX_EVENTS = 999

_TIME = r"(\d\d?[:;]\d\d[:;]\d\d[:;.,]\d{2,3})"
_EVENT = re.compile(r"(\d+)\s+(.+?)\s+(\S+)\s+(C|D|W\d+|K ?[BO]?)(?:\s+\(F\))?(?:\s+\d+)?" + rf"\s+{_TIME}" * 4, re.I)
_MOTION = re.compile(rf"M2\s+(.+?)\s+([+-]?\d+(?:[.,]\d*)?)\s+{_TIME}", re.I)
_NAME = re.compile(r"\*?\s*(FROM CLIP NAME|TO CLIP NAME|SOURCE FILE|FROM CLIP|FROM FILE)\s*:\s*(.+)", re.I)
_GENERATED = ("BL", "BLK", "BLACK", "BARS")


def format_edl(clips: Sequence[Clip], title: str, rate: Fraction) -> str:
    if len(clips) > MAX_EVENTS:
        raise InputError(f"an EDL holds at most {MAX_EVENTS} clips, and there are {len(clips)}; write .otio instead")
    record_drops = can_drop_frames(rate) and prevailing(clips, counts_with_drops)
    record = parse_timecode(respelled("01:00:00:00", record_drops), rate)
    lines, drops = [f"TITLE: {_one_line(title)}", _frame_code_mode(record_drops), ""], record_drops
    for number, clip in enumerate(clips, 1):
        source = clip.source
        if counts_with_drops(source) != drops:
            drops = not drops
            lines.append(_frame_code_mode(drops))
        first, length = origin(source) + clip.start_frame, clip.length(rate)
        times = [format_timecode(frame, source.rate, drops) for frame in (first, first + clip.frame_count)]
        times += [format_timecode(frame, rate, record_drops) for frame in (record, record + length)]
        lines.append(f"{number:03}  AX       {'B' if source.has_sound else 'V':<5} C        {' '.join(times)}")
        if length != clip.frame_count:
            lines.append(f"M2   AX       {float(source.rate):05.1f}                {times[0]}")
        lines += [f"* FROM CLIP NAME: {_one_line(source.path.name)}", f"* FROM CLIP: {_one_line(source.path)}", ""]
        record += length
    return "\n".join(lines)


def _frame_code_mode(drops: bool) -> str:
    return "FCM: DROP FRAME" if drops else "FCM: NON-DROP FRAME"


def _one_line(text: object) -> str:
    return " ".join(str(text).splitlines())


@dataclass
class _Event:
    line: int
    number: int
    reel: str
    shows: bool
    times: list[str]
    """Source in and out, record in and out."""
    drops: bool
    names: list[str] = field(default_factory=list)
    motion: tuple[float, str] | None = None
    """Source frames a second, and the timecode that playing starts from."""


def read_edl(path: Path, finder: Finder, rate: Fraction | None = None) -> list[Clip]:
    """What the picture events use of the finder's videos. `rate` is the timeline's, which no EDL states."""
    found = [(event, finder.find(*event.names, event.reel)) for event in _events(path)]
    known = [(event, source) for event, source in found if source is not None]
    if known and rate is None:
        plain = [source for event, source in known if event.motion is None] or [source for _, source in known]
        rate = timeline_rate(prevailing([Clip(source, 0, 1) for source in plain], lambda source: source.rate))
    clips = []
    for event, source in known:
        try:
            clips.append(_clip(event, source, rate or source.rate))
        except InputError as error:
            raise InputError(f"{path}, line {event.line}: {error}") from None
    return clips


def _events(path: Path) -> list[_Event]:
    """The events that show a stretch of a file."""
    events: list[_Event] = []
    group: list[_Event] = []  # The two lines of a transition have one number, and share the notes below them.
    drops = False
    for number, line in enumerate(read_text(path).split("\n"), 1):
        line = line.strip()[:2000]
        if line.upper().startswith("FCM"):
            drops = "NON" not in line.upper()
        elif found := _EVENT.match(line := line if line.startswith("*") else " ".join(line.split())):
            shows = found[3].upper() == "B" or "V" in found[3].upper()
            times = [re.sub("[.,]", ";", time) for time in found.groups()[4:]]
            event = _Event(number, int(found[1]), found[2], shows, times, drops)
            group = [*group, event] if group and group[-1].number == event.number else [event]
            events.append(event)
        elif line[:1].isdigit():
            raise InputError(f"{path}, line {number}: {line[:200]!r} is not an event with four timecodes")
        elif group and (found := _MOTION.match(line)):
            moved = next((each for each in reversed(group) if each.reel == found[1]), group[-1])
            moved.motion = float(found[2].replace(",", ".")), re.sub("[.,]", ";", found[3])
        elif group and (found := _NAME.match(line)):
            kind = found[1].upper()
            # A dissolve from black names only the clip that it leads to.
            files = [each for each in group if each.reel.upper() not in _GENERATED] or group
            named = files[-1] if kind.startswith("TO") or (kind == "SOURCE FILE" and files[-1].names) else files[0]
            named.names.insert(len(named.names) if kind.endswith("NAME") else 0, found[2])
    if not events:
        raise InputError(f"{path} has no events; expected a CMX 3600 EDL")
    return [
        each for each in events if each.shows and each.reel.upper() not in _GENERATED and each.times[2] != each.times[3]
    ]


def _clip(event: _Event, source: Source, record_rate: Fraction) -> Clip:
    def frame(time: str, rate: Fraction, drops: bool) -> int:
        return parse_timecode(respelled(time, drops and can_drop_frames(rate)), rate)

    drops = event.drops or drops_frames(event.times[0])
    source_drops = counts_with_drops(source) if source.start_timecode else drops
    first, end = (frame(time, source.rate, source_drops) for time in event.times[:2])
    end = first + frames_between(first, end, source.rate, source_drops and can_drop_frames(source.rate))
    count = abs(end - first)
    if event.motion is not None:
        speed, entry = event.motion
        if abs(abs(speed) - source.rate) > 0.1:
            record_in, record_out = (frame(time, record_rate, drops) for time in event.times[2:])
            if count == record_out - record_in:  # Some programs write the out point as if for normal speed.
                count = round(abs(speed) * count / record_rate)
        if speed < 0 and end > first and frame(entry, source.rate, source_drops) == first:
            first -= count - 1
    start_s = seconds_into(source, min(first, end))
    return Clip(source, start_s, start_s + float(max(count, 1) / source.rate))
