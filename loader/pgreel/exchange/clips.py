"""Writing stretches of loaded videos as one MP4, or as a timeline for an editing program."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from importlib import import_module
from pathlib import Path
from typing import Any

from pgreel.common.files import check_writable
from pgreel.common.messages import progress, say
from pgreel.database.connection import Connection
from pgreel.database.outputs import check_replaceable, written_output
from pgreel.exchange.sources import fetch_sources
from pgreel.formats.edl import format_edl
from pgreel.formats.sources import absence, check_unchanged, timeline_rate
from pgreel.media.rendering.clips import STILL_RATE, Clip, prevailing
from pgreel_extension.runtime.errors import InputError, PgreelError

SUFFIXES = (".mp4", ".otio", ".edl")
WHOLE_SHOT_S = 10.0
"""A hit in a longer shot is cut down to HIT_S."""
HIT_S = 6.0


def check_output(output: Path) -> None:
    """Refuse a name that `write_clips` would refuse, before any slow work."""
    if output.suffix.lower() not in SUFFIXES:
        raise InputError(f"cannot tell what to write to {output}; end its name with one of {', '.join(SUFFIXES)}")
    check_writable(output)
    if output.suffix.lower() == ".otio":
        import_module("pgreel.formats.otio")


def write_clips(
    connection: Connection,
    clips: Iterable[tuple[int, float, float]],
    output: Path,
    *,
    handles_s: float = 0.0,
    rate: Fraction | None = None,
    max_height: int | None = None,
    force: bool = False,
) -> float:
    """Write (video_id, start_s, end_s) stretches in the given order, and return the length in seconds.

    The suffix picks the format. Handles lengthen each clip at both ends, and neighbors that then overlap become one.
    The rate and size default to those that are on screen the longest.
    """
    check_output(output)
    if not 0 <= handles_s < math.inf:
        raise InputError(f"handles are a number of seconds, 0 or more; got {handles_s}")
    check_replaceable(connection, output, force)
    cut = _fit(connection, list(clips), handles_s)
    rate = rate or timeline_rate(prevailing(cut, lambda source: source.rate))
    frames = sum(clip.length(rate) for clip in cut)
    sources = dict.fromkeys(clip.source for clip in cut)
    if output.suffix.lower() == ".mp4":
        for source in sources:
            check_unchanged(source)
    elif missing := next(filter(None, map(absence, sources)), None):
        say(f"The timeline points to footage that is not here. {missing}")
    with written_output(connection, output, force) as partial:
        if output.suffix.lower() == ".mp4":
            from pgreel.media.rendering.encoder import write_mp4

            with progress() as bar:
                task = bar.add_task(f"Writing {output.name}", total=frames)
                write_mp4(cut, partial, rate, max_height, lambda: bar.advance(task))
        elif output.suffix.lower() == ".otio":
            from pgreel.formats.otio import format_otio

            partial.write_text(format_otio(cut, output.stem, rate), "utf-8", "replace")
        else:
            partial.write_text(format_edl(cut, output.stem, rate), "utf-8", "replace")
    return float(frames / rate)


def clips_of_hits(
    connection: Connection, hits: Iterable[Any], phrase: str | None = None
) -> list[tuple[int, float, float]]:
    """The stretch to show for each row of reel.hit: its shot, or of a long take the part round the match."""
    clips = []
    for hit in hits:
        start_s, end_s = hit.start_s, hit.end_s
        if end_s - start_s > WHOLE_SHOT_S:
            start_s = min(max(start_s, hit.time_s - HIT_S / 2), end_s - HIT_S)
            end_s = start_s + HIT_S
        clips.append((hit.video_id, start_s, end_s))
    return clips


def _fit(connection: Connection, stretches: list[tuple[int, float, float]], handles_s: float) -> list[Clip]:
    if not stretches:
        raise PgreelError("there are no clips to write")
    video_ids = [each[0] for each in stretches]
    sources = {source.video_id: source for source in fetch_sources(connection, video_ids, with_file=True)}
    clips: list[Clip] = []
    for video_id, start_s, end_s in stretches:
        if (source := sources.get(video_id)) is None:
            raise InputError(f"no loaded video {video_id} has a file to cut from")
        if source.rate < 1:  # Whole frames of a slideshow would add seconds to a clip.
            source = replace(source, rate=STILL_RATE)
        if source.is_still:
            clips.append(Clip(source, 0.0, source.duration_s))
            continue
        if not (start_s < end_s and end_s > 0 and start_s < source.duration_s):
            raise InputError(f"{start_s} s to {end_s} s is no stretch of {source.path} ({source.duration_s:.3f} s)")
        handle_s = round(min(handles_s, source.duration_s) * source.rate) / source.rate
        clip = Clip(source, max(0.0, start_s - handle_s), min(source.duration_s, end_s + handle_s))
        if clips and clips[-1].source == source and clips[-1].start_s <= clip.start_s < clips[-1].end_s - 0.001:
            clips[-1] = replace(clips[-1], end_s=max(clips[-1].end_s, clip.end_s))
        else:
            clips.append(clip)
    return clips
