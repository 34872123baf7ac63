"""OpenTimelineIO timelines. Each clip keeps its source's own rate and start timecode."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

from pgreel.formats.sources import Finder, origin, seconds_into
from pgreel.formats.tables import read_text
from pgreel.formats.timecode import parse_rate
from pgreel.media.rendering.clips import Clip
from pgreel_extension.runtime.errors import InputError, PgreelError

try:
    import opentimelineio as otio
    from opentimelineio.opentime import RationalTime, TimeRange
except ImportError:
    raise PgreelError(
        "a .otio file needs OpenTimelineIO, which has no wheel for this Python; "
        "use .edl, or build it with: pip install opentimelineio"
    ) from None


def format_otio(clips: Sequence[Clip], title: str, rate: Fraction) -> str:
    timeline = otio.schema.Timeline(title, global_start_time=RationalTime(0, float(rate)))
    timeline.tracks.append(otio.schema.Track("V1", [_item(clip) for clip in clips], kind="Video"))
    if any(clip.source.has_sound for clip in clips):
        items = [
            _item(clip) if clip.source.has_sound else otio.schema.Gap(duration=_item(clip).duration()) for clip in clips
        ]
        timeline.tracks.append(otio.schema.Track("A1", items, kind="Audio"))
    return otio.core.serialize_json_to_string(timeline) + "\n"


def _item(clip: Clip) -> Any:
    source = clip.source

    def frames(first: int, count: int) -> Any:
        rate = float(source.rate)
        return TimeRange(RationalTime(origin(source) + first, rate), RationalTime(count, rate))

    reference = otio.schema.ExternalReference(source.path.as_uri(), frames(0, source.frame_count))
    return otio.schema.Clip(source.path.name, reference, frames(clip.start_frame, clip.frame_count))


def read_otio(path: Path, finder: Finder) -> list[Clip]:
    """What the picture tracks use of the videos that the finder knows."""
    text = read_text(path)
    try:
        content = otio.core.deserialize_json_from_string(text)
        timelines = list(content) if isinstance(content, otio.schema.SerializableCollection) else [content]
        if not all(isinstance(timeline, otio.schema.Timeline) for timeline in timelines):
            raise InputError("it holds no timeline")
        return [clip for timeline in timelines for clip in _walk(timeline.tracks, 0, math.inf, finder)]
    except (otio.exceptions.OTIOError, ValueError, KeyError, TypeError, RuntimeError, InputError) as error:
        raise InputError(f"{path} cannot be read as a timeline: {error}") from None


def _walk(item: Any, from_s: float, until_s: float, finder: Finder) -> Iterator[Clip]:
    """The clips in a stretch of an item, which is counted from the item's start in its parent."""
    if not getattr(item, "enabled", False) or getattr(item, "kind", None) == otio.schema.TrackKind.Audio:
        return
    if not isinstance(item, otio.schema.Clip | otio.core.Composition):
        return
    trimmed = item.trimmed_range()
    from_s, until_s = max(from_s, 0), min(until_s, trimmed.duration.to_seconds())
    if until_s - from_s < 1e-6:
        return
    speed = math.prod(abs(each.time_scalar) for each in item.effects if isinstance(each, otio.schema.LinearTimeWarp))
    from_s, until_s = from_s * speed, until_s * speed
    if isinstance(item, otio.schema.Clip):
        yield from _clip(item, trimmed.start_time, from_s, until_s, finder)
        return
    start_s = max(0, trimmed.start_time.to_seconds())  # A track converted from an EDL starts at minus its timecode.
    places = item.range_of_all_children()
    for child in item:
        shift_s = start_s - places[child].start_time.to_seconds()
        yield from _walk(child, from_s + shift_s, until_s + shift_s, finder)


def _clip(item: Any, start: Any, from_s: float, until_s: float, finder: Finder) -> Iterator[Clip]:
    reference = item.media_reference
    if isinstance(reference, otio.schema.GeneratorReference):
        return
    source = finder.find(getattr(reference, "target_url", None) or reference.name or item.name, item.name)
    if source is None:
        return
    available = reference.available_range
    if available is not None and abs(available.duration.to_seconds() - source.duration_s) < 1:
        start_s = _seconds(start) - _seconds(available.start_time)
    else:
        start_s = seconds_into(source, float(_seconds(start) * source.rate))
    yield Clip(source, start_s + from_s, start_s + max(until_s, from_s + float(1 / source.rate)))


def _seconds(time: Any) -> float:
    """Ten hours into the day, 29.97 and 30000/1001 differ by a frame."""
    return float(time.value / (parse_rate(time.rate) if time.rate <= 1000 else time.rate))
