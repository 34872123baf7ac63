"""Writing and reading CMX 3600 edit decision lists.

An EDL states no frame rate. Record timecodes count at the project's. Most programs count source timecodes at each
source's own rate, but Shotcut and older Final Cut count them at the project's too. The reader tries each way, and takes
the one under which events are as long in the source as in the timeline.

OpenTimelineIO's adapter takes one rate for everything and ignores FCM lines, so it cannot read these files.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from pgreel.common.messages import printable, say
from pgreel.formats.edl_events import Event, read_events
from pgreel.formats.sources import USUAL_RATES, Finder, counts_with_drops, joined, origin, seconds_into, timeline_rate
from pgreel.formats.timecode import (
    can_drop_frames,
    drops_frames,
    format_timecode,
    frames_between,
    parse_timecode,
    respelled,
    timebase,
)
from pgreel.media.rendering.clips import Clip, Source, prevailing
from pgreel_extension.runtime.errors import InputError

MAX_EVENTS = 999
_MISMATCH = 2
"""An event whose two lengths differ by this many frames does not fit at all."""
_ROUNDING = 0.2
"""What a difference counts for if rounding between two rates explains it. An exact fit still wins over many events."""
_TIE = 0.5

_Found = list[tuple[Event, Source]]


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
        if length != clip.frame_count or timebase(source.rate) != timebase(rate):
            lines.append(f"M2   AX       {float(source.rate):05.1f}                {times[0]}")
        lines += [f"* FROM CLIP NAME: {_one_line(source.path.name)}", f"* FROM CLIP: {_one_line(source.path)}", ""]
        record += length
    return "\n".join(lines)


def _frame_code_mode(drops: bool) -> str:
    return "FCM: DROP FRAME" if drops else "FCM: NON-DROP FRAME"


def _one_line(text: object) -> str:
    return " ".join(str(text).splitlines())


class _Counting(NamedTuple):
    """One way to read the timecodes of a file."""

    rate: Fraction
    """The project's."""
    for_sources: bool
    """Whether source timecodes count at that rate too."""
    from_file_start: bool = False
    """Whether they ignore the source's start timecode, as Shotcut's do."""


def read_edl(path: Path, finder: Finder, rate: Fraction | None = None) -> list[Clip]:
    """What the picture events use of the finder's videos. `rate` is the project's, if the user has given it."""
    events, from_shotcut = read_events(path)
    found = [(event, source) for event in events if (source := finder.find(*event.names))]
    if not found:
        return []
    likely = [rate] if rate else _likely_rates(found, from_shotcut)
    rates = list(dict.fromkeys(likely if rate else [*likely, *USUAL_RATES]))
    own, shared = ([_Counting(each, for_sources, from_shotcut) for each in rates] for for_sources in (False, True))
    # An M2 line at a source's own rate is how other programs say that it differs from the project's.
    if any(event.speed and abs(event.speed - source.rate) < 0.1 for event, source in found) and not from_shotcut:
        shared = []
    countings = shared if from_shotcut else [*shared, *own] if rate else [*own, *shared]

    misfits = {each: misfit for each in countings if (misfit := _misfit(found, each)) is not None}
    least = min(misfits.values(), default=0)
    chosen, *rivals = [each for each in misfits if misfits[each] <= least + _TIE] or [own[0]]
    clips = list(_clips(path, found, chosen))
    for rival in (each for each in rivals if from_shotcut or each.rate in likely):
        if any(map(_differ, clips, _clips(path, found, rival))):
            counted = f"{float(chosen.rate):.5g} frames a second" if chosen.for_sources else "each source's own rate"
            advice = "" if rate else " If that is wrong, give the project's rate with --fps."
            say(printable(f"{path} fits several frame rates; its source timecodes were read at {counted}.{advice}"))
            break
    return joined(clips) if from_shotcut else clips


def _likely_rates(found: _Found, from_shotcut: bool) -> list[Fraction]:
    """The sources' rates, the most frequent first, and half of each high one, since 60 is often cut at 30."""
    plain = [source for event, source in found if event.speed is None] or [source for _, source in found]
    commonest = prevailing([Clip(source, 0, 1) for source in plain], lambda source: source.rate)
    rates = [timeline_rate(each) for each in dict.fromkeys([commonest, *(source.rate for _, source in found)])]
    halves = [each / 2 if each > 31 else each for each in rates]
    # In Shotcut's list, frame numbers that all stay below 30 speak for the half.
    return halves + rates if from_shotcut else rates + halves


def _misfit(found: _Found, counting: _Counting) -> float | None:
    """By how many frames the events' lengths differ between source and timeline. None if it cannot be read this way."""
    differences = []
    for event, source in found:
        try:
            rate, first, end = _source_frames(event, source, counting)
            difference = abs(abs(end - first) * counting.rate / rate - _record_frames(event, counting.rate))
        except InputError:
            return None
        if event.speed is None:
            is_rounded = 0 < difference < max(rate, counting.rate) / rate
            differences.append(_ROUNDING if is_rounded else min(float(difference), _MISMATCH))
    if counting.for_sources and not counting.from_file_start and differences.count(_MISMATCH) > len(differences) / 2:
        return None
    return sum(differences)


def _differ(one: Clip, other: Clip) -> bool:
    return abs(one.start_frame - other.start_frame) > 1 or abs(one.frame_count - other.frame_count) > 1


def _clips(path: Path, found: _Found, counting: _Counting) -> Iterator[Clip]:
    for event, source in found:
        try:
            yield _clip(event, source, counting)
        except InputError as error:
            raise InputError(f"{path}, line {event.line}: {error}") from None


def _clip(event: Event, source: Source, counting: _Counting) -> Clip:
    rate, first, end = _source_frames(event, source, counting)
    start_s, count = _seconds_into(source, min(first, end), rate, counting), abs(end - first)
    if event.speed is not None and ((event.speed < 0 and count <= 1) or abs(abs(event.speed) - rate) > 0.1):
        # Resolve writes the out point as if for normal speed, and Avid may write only the first frame that is shown.
        record_frames = _record_frames(event, counting.rate)
        if count in (0, 1, record_frames):
            count = round(abs(event.speed) * record_frames / counting.rate)
    length_s = float(max(count, 1) / rate)
    if event.speed is not None and event.speed < 0 and end >= first:
        # Reverse play is written as its whole range, or as the frame from which it runs backward.
        backward_s = start_s + float(1 / rate) - length_s
        if end - first <= 1 or (start_s + length_s > source.duration_s + 1 / rate and backward_s >= 0):
            start_s = backward_s
    return Clip(source, start_s, start_s + length_s)


def _source_frames(event: Event, source: Source, counting: _Counting) -> tuple[Fraction, int, int]:
    """The rate that an event's source timecodes count at, and their frames since midnight."""
    drops = event.drops or drops_frames(event.source_times[0])
    if _counts_own_frames(source, counting):
        rate = source.rate
        drops = counts_with_drops(source) if source.start_timecode else drops and can_drop_frames(rate)
    else:
        rate = counting.rate
        drops = drops and (can_drop_frames(rate) or not counting.from_file_start)
    return rate, *_frames(event.source_times, rate, drops)


def _counts_own_frames(source: Source, counting: _Counting) -> bool:
    is_alike = timebase(source.rate) == timebase(counting.rate)
    return not counting.from_file_start and (is_alike or not counting.for_sources)


def _record_frames(event: Event, rate: Fraction) -> int:
    # In a list of mixed sources, an FCM line may be meant for the source side alone.
    drops = can_drop_frames(rate) and (event.drops or drops_frames(event.record_times[0]))
    try:
        first, end = _frames(event.record_times, rate, drops)
    except InputError:
        first, end = _frames(event.record_times, rate, False)
    return end - first


def _frames(times: list[str], rate: Fraction, drops: bool) -> tuple[int, int]:
    first, end = (parse_timecode(respelled(time, drops), rate) for time in times)
    return first, first + frames_between(first, end, rate, drops)


def _seconds_into(source: Source, frame: int, rate: Fraction, counting: _Counting) -> float:
    if counting.from_file_start or not source.start_timecode:
        return float(frame / rate)
    return seconds_into(source, frame * timebase(source.rate) / timebase(rate))
