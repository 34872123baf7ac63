"""Kept ranges from an editor's timeline or from a table."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

from pgreel.common.messages import say
from pgreel.database.connection import Connection
from pgreel.database.copy import copy_rows
from pgreel.exchange.sources import fetch_sources, finder_of
from pgreel.formats.sources import Finder
from pgreel.formats.tables import YES_NO, Row, read_table
from pgreel.formats.timecode import format_clock
from pgreel.formats.timelines import read_timeline
from pgreel.formats.times import read_seconds
from pgreel.media.rendering.clips import Clip, Source
from pgreel_extension.runtime.errors import InputError

_COLUMNS = {
    "video": ("path", "file", "filename", "name", "clip", "clip name", "source", "source file", "raw", "raw video"),
    "start_s": ("start", "in", "from", "begin", "start time", "start seconds", "source in", "start timecode"),
    "end_s": ("end", "out", "to", "stop", "end time", "end seconds", "source out", "end timecode"),
    "duration_s": ("duration", "length", "length s"),
    "start_frame": (),
    "end_frame": (),
    "kept": ("keep",),
}
_SLACK_S = 1.0
"""How far a range may run past its video's end: people round, and sound outlasts the picture."""


def import_kept(connection: Connection, path: Path, collection: str, rate: Fraction | None = None) -> str:
    """Replace the ranges that this file gave for the collection before. Returns their `source` in reel.kept_ranges."""
    finder = finder_of(connection, fetch_sources(connection, collection=collection))
    if (clips := read_timeline(path, finder, rate)) is None:
        clips = list(_read_rows(path, finder, collection))
    unknown = ", ".join(map(repr, finder.unknown[:5])) + (", ..." if len(finder.unknown) > 5 else "")
    clips = [clip for clip in clips if not clip.source.is_still]
    if not clips:
        named = f"; it names {unknown}" if unknown else ""
        raise InputError(f"{path} keeps nothing of the videos in collection {collection!r}{named}")
    for clip in clips:
        if problem := _misfit(clip):
            raise InputError(f"{path}: {problem}")
    if unknown:
        say(f"{path}: passed over {len(finder.unknown)} source(s) that collection {collection!r} lacks: {unknown}")

    source = str(path.resolve()).encode(errors="replace").decode()
    ranges = {(clip.source.video_id, max(0, clip.start_s), min(clip.end_s, clip.source.duration_s)) for clip in clips}
    with connection.transaction():
        connection.execute(
            """DELETE FROM reel.kept_ranges k USING reel.files f
               WHERE f.video_id = k.video_id AND f.collection = %s AND k.source = %s""",
            [collection, source],
        )
        columns = {"video_id": "int8", "start_s": "float8", "end_s": "float8", "source": "text"}
        copy_rows(connection, "kept_ranges", columns, ((*each, source) for each in sorted(ranges)))
    return source


def _misfit(clip: Clip) -> str | None:
    source = clip.source
    if not clip.start_s < clip.end_s:
        return f"the range ends at {clip.end_s:g} s, which is not after its start at {clip.start_s:g} s"
    if -0.05 < clip.start_s < source.duration_s and 0 < clip.end_s < source.duration_s + _SLACK_S:
        return None
    timecode = f"starts at timecode {source.start_timecode}" if source.start_timecode else "has no start timecode"
    return (
        f"{clip.start_s:.2f} s to {clip.end_s:.2f} s lies outside {source.path}, "
        f"which lasts {format_clock(source.duration_s)} and {timecode}"
    )


def _read_rows(path: Path, finder: Finder, collection: str) -> Iterator[Clip]:
    required: list[str | tuple[str, ...]] = ["video", ("start_s", "start_frame"), ("end_s", "end_frame", "duration_s")]
    for row in read_table(path, _COLUMNS, required, headerless=["video", "start_s", "end_s"]):
        if "kept" in row.table and not (row.has("kept") and row.choice("kept", YES_NO)):
            continue
        name = row.text("video")
        try:
            source = finder.find(name)
        except InputError as error:
            raise row.error(str(error)) from None
        if source is None:
            raise row.error(f"collection {collection!r} has no video {name!r}")
        start_s = _time(row, "start", source)
        if row.has("duration_s") and not (row.has("end_s") or row.has("end_frame")):
            clip = Clip(source, start_s, start_s + _time(row, "duration", source))
        else:
            clip = Clip(source, start_s, _time(row, "end", source))
        if problem := _misfit(clip):
            raise row.error(problem)
        yield clip


def _time(row: Row, edge: str, source: Source) -> float:
    if row.has(f"{edge}_frame") and not row.has(f"{edge}_s"):
        return float(row.integer(f"{edge}_frame") / source.rate)
    return read_seconds(row, f"{edge}_s", lambda: source, is_length=edge == "duration")
