"""OpenTimelineIO timelines. Each clip keeps its source's own rate and start timecode."""

from __future__ import annotations

import json
import math
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

from pgreel.formats.nesting import Span
from pgreel.formats.sources import Finder, origin, seconds_into
from pgreel.formats.tables import MAX_BYTES, read_text
from pgreel.formats.timecode import parse_rate
from pgreel.media.rendering.clips import Clip
from pgreel_extension.runtime.errors import InputError, PgreelError

try:
    import opentimelineio as otio
    from opentimelineio.opentime import RationalTime, TimeRange
except ImportError:
    raise PgreelError(
        "a .otio file needs OpenTimelineIO, which has no wheel for this Python; "
        "use .fcpxml or .edl, or build it with: pip install opentimelineio"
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
    """What the picture tracks of an .otio or .otioz file use of the finder's videos."""
    text = _bundled_text(path) if path.suffix.lower() == ".otioz" else read_text(path)
    try:
        content = otio.core.deserialize_json_from_string(json.dumps(json.loads(text, object_hook=_without_unused)))
        timelines = list(content) if isinstance(content, otio.schema.SerializableCollection) else [content]
        if not all(isinstance(timeline, otio.schema.Timeline) for timeline in timelines):
            raise InputError("it holds no timeline")
        return [clip for timeline in timelines for clip in _walk(timeline.tracks, Span(), finder)]
    except (otio.exceptions.OTIOError, ValueError, KeyError, TypeError, RuntimeError, InputError) as error:
        raise InputError(f"{path} cannot be read as a timeline: {error}") from None


def _bundled_text(path: Path) -> bytes:
    """The timeline in a bundle. The media beside it are not unpacked."""
    try:
        with zipfile.ZipFile(path) as bundle, bundle.open("content.otio") as file:
            # With other methods, Python unpacks without limit, however little is asked for.
            if bundle.getinfo(file.name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(f"{path} is not compressed with Deflate, as a bundle is; unpack it and give the .otio")
            data = file.read(MAX_BYTES + 1)
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError) as error:
        raise InputError(f"{path} cannot be read as a timeline: {error}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"the timeline in {path} is larger than the limit of {MAX_BYTES:,} bytes")
    return data


def _without_unused(item: dict[str, Any]) -> dict[str, Any]:
    """Drop what has no bearing on which frames are shown. The library refuses a schema that is newer than its own."""
    if "OTIO_SCHEMA" in item:
        for unused in ("markers", "metadata", "color"):
            item.pop(unused, None)
        if isinstance(item.get("effects"), list):
            item["effects"] = [each for each in item["effects"] if "time_scalar" in each and each.get("enabled", True)]
    return item


def _walk(item: Any, shown: Span, finder: Finder) -> Iterator[Clip]:
    """The clips in a stretch of an item, which is counted from the item's start in its parent."""
    if not getattr(item, "enabled", False) or getattr(item, "kind", None) == otio.schema.TrackKind.Audio:
        return
    if not isinstance(item, otio.schema.Clip | otio.core.Composition):
        return
    trimmed = item.trimmed_range()
    if (shown := shown.within(0, trimmed.duration.to_seconds())).is_empty:
        return
    speed = math.prod(abs(each.time_scalar) for each in item.effects if isinstance(each, otio.schema.LinearTimeWarp))
    if isinstance(item, otio.schema.Clip):
        yield from _clip(item, trimmed.start_time, shown.scaled(speed), finder)
        return
    start_s = max(0, trimmed.start_time.to_seconds())  # A track converted from an EDL starts at minus its timecode.
    places = item.range_of_all_children()
    for child in item:
        yield from _walk(child, shown.scaled(speed, start_s - places[child].start_time.to_seconds()), finder)


def _clip(item: Any, start: Any, played: Span, finder: Finder) -> Iterator[Clip]:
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
    yield played.shifted(start_s).clip(source)


def _seconds(time: Any) -> float:
    """Take a rounded rate as the exact one: ten hours into the day, 29.97 and 30000/1001 differ by a frame."""
    return float(time.value / (parse_rate(time.rate) if time.rate <= 1000 else time.rate))
