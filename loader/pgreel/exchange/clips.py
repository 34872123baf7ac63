"""Writing stretches of loaded videos as one MP4, or as a timeline for an editing program."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from pgreel.common.files import check_writable, is_same_file
from pgreel.common.messages import progress, say
from pgreel.database.connection import Connection
from pgreel.database.outputs import check_replaceable, written_output
from pgreel.exchange.sources import fetch_sources
from pgreel.formats.sources import absence, check_unchanged, timeline_rate
from pgreel.formats.timelines import WRITTEN_SUFFIXES, writer_of
from pgreel.media.rendering.clips import STILL_RATE, Clip, prevailing
from pgreel.media.rendering.layout import Slot, lay_out
from pgreel.media.rendering.style import PLAIN, Style, natural_size
from pgreel_extension.runtime.errors import InputError, PgreelError

SUFFIXES = (".mp4", *WRITTEN_SUFFIXES)
WHOLE_SHOT_S = 10.0
"""A hit in a longer shot is cut down to HIT_S."""
HIT_S = 6.0
FLUID_RATE = 23

_SPEECH = "SELECT start_s, end_s FROM reel.speech WHERE video_id = %s AND end_s > %s AND start_s < %s"
_MOMENTS = """
    SELECT DISTINCT ON (shot.number) shot.number, (m.start_s + m.end_s) / 2 AS middle_s
    FROM reel.moment_scores(video_ids => %(ids)s::bigint[], phrase => %(phrase)s) m
    JOIN unnest(%(ids)s::bigint[], %(starts)s::float8[], %(ends)s::float8[])
         WITH ORDINALITY shot (video_id, start_s, end_s, number)
      ON shot.video_id = m.video_id AND (m.start_s + m.end_s) / 2 BETWEEN shot.start_s AND shot.end_s
    ORDER BY shot.number, m.h_factor DESC"""
_RANKED = "SELECT video_id FROM reel.files WHERE video_id = ANY (%s) AND 'highlights' = ANY (features)"


def check_output(output: Path, style: Style = PLAIN) -> None:
    """Refuse a name that `write_clips` would refuse, before any slow work."""
    if output.suffix.lower() not in SUFFIXES:
        raise InputError(f"cannot tell what to write to {output}; end its name with one of {', '.join(SUFFIXES)}")
    check_writable(output)
    if output.suffix.lower() != ".mp4" and (style.size or style.crossfade_s or style.music):
        raise InputError(
            "a size, crossfades and music go with an .mp4; for a timeline, set them in the editing program"
        )
    if style.music and is_same_file(style.music, output):
        raise InputError(f"{output} is the music; write the film under another name")
    if output.suffix.lower() != ".mp4":
        writer_of(output)  # Fails if its library is missing.


def write_clips(
    connection: Connection,
    clips: Iterable[tuple[int, float, float]],
    output: Path,
    *,
    handles_s: float = 0.0,
    rate: Fraction | None = None,
    max_height: int | None = None,
    force: bool = False,
    style: Style = PLAIN,
) -> float:
    """Write (video_id, start_s, end_s) stretches in the given order, and return the length in seconds.

    The suffix picks the format. Handles lengthen each clip at both ends, and neighbors that then overlap become one.
    The rate and size default to those of the clips. Crossfades overlap the clips, and so shorten the film.
    """
    check_output(output, style)
    if not 0 <= handles_s < math.inf:
        raise InputError(f"handles are a number of seconds, 0 or more; got {handles_s}")
    check_replaceable(connection, output, force)
    cut = _fit(connection, list(clips), handles_s)
    rate = rate or timeline_rate(_natural_rate(cut))
    slots = lay_out(cut, rate, style.crossfade_s)
    frames = slots[-1].end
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
                size = style.size or natural_size(cut, max_height)
                speech = _speech(connection, slots, rate) if style.music else []
                write_mp4(slots, partial, rate, size, style, speech, lambda: bar.advance(task))
        else:
            partial.write_text(writer_of(output)(cut, output.stem, rate), "utf-8", "replace")
    return float(frames / rate)


def clips_of_hits(
    connection: Connection, hits: Iterable[Any], phrase: str | None = None
) -> list[tuple[int, float, float]]:
    """The stretch to show for each row of reel.hit: its shot, or of a long take the part round the match.

    For a phrase, that is the take's best moment, since what happens seldom happens in a keyframe.
    """
    hits = list(hits)
    middles = {number: hit.time_s for number, hit in enumerate(hits) if hit.end_s - hit.start_s > WHOLE_SHOT_S}
    if phrase is not None and middles:
        ranked = {row.video_id for row in connection.execute(_RANKED, [[hits[number].video_id for number in middles]])}
        if numbers := [number for number in middles if hits[number].video_id in ranked]:
            takes = [(hits[number].video_id, hits[number].start_s, hits[number].end_s) for number in numbers]
            values = dict(zip(("ids", "starts", "ends"), map(list, zip(*takes, strict=True)), strict=True))
            rows = connection.execute(_MOMENTS, {**values, "phrase": phrase})
            middles |= {numbers[row.number - 1]: row.middle_s for row in rows}
    clips = []
    for number, hit in enumerate(hits):
        if number in middles:
            start_s = min(max(hit.start_s, middles[number] - HIT_S / 2), hit.end_s - HIT_S)
            clips.append((hit.video_id, start_s, start_s + HIT_S))
        else:
            clips.append((hit.video_id, hit.start_s, hit.end_s))
    return clips


def _natural_rate(cut: list[Clip]) -> Fraction:
    """The rate that is on screen the longest. Footage of few frames a second must not make the rest jerky."""
    fluid = [clip for clip in cut if clip.source.rate >= FLUID_RATE and not clip.source.is_still]
    return prevailing(fluid or cut, lambda source: source.rate)


def _speech(connection: Connection, slots: list[Slot], rate: Fraction) -> list[tuple[float, float]]:
    """The stretches of the film in which someone is known to speak."""
    spoken = []
    for clip, start, *_ in slots:
        shift_s = float(start / rate) - clip.start_s
        for line in connection.execute(_SPEECH, [clip.source.video_id, clip.start_s, clip.end_s]):
            if clip.source.has_sound:
                spoken.append((max(line.start_s, clip.start_s) + shift_s, min(line.end_s, clip.end_s) + shift_s))
    return spoken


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
