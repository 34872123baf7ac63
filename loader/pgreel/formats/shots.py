"""Lists of shots that a user brings: a TRECVID master shot reference, a PySceneDetect CSV, or a table of times."""

from __future__ import annotations

import itertools
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from pathlib import Path, PurePosixPath

from pgreel.formats.markup import is_xml, read_xml
from pgreel.formats.tables import Row, Table, read_table, read_text
from pgreel.formats.timecode import is_timecode
from pgreel.formats.times import read_seconds
from pgreel.media.footage import GivenShot
from pgreel.media.rendering.clips import Source
from pgreel.media.suffixes import STILL_SUFFIXES
from pgreel_extension.runtime.errors import InputError

# Where a table gives one time in several ways, as PySceneDetect's does, the first of these counts.
_STARTS = ("start", "start_s", "start_timecode", "start_frame")
_ENDS = ("end", "end_s", "end_timecode", "end_frame")
_COLUMNS = {
    "video": ("file", "file name", "path", "clip", "video name"),
    "name": ("shot", "shot name", "label"),
    "start": ("start time", "begin", "from", "in", "time", "cut"),
    "start_s": ("start seconds", "start sec", "start time (seconds)", "start time (s)", "time_s", "seconds"),
    "start_timecode": ("timecode",),
    "start_frame": (),
    "end": ("end time", "stop", "to", "out"),
    "end_s": ("end seconds", "end sec", "end time (seconds)", "end time (s)"),
    "end_timecode": (),
    "end_frame": (),
    "length": ("duration", "duration_s", "length_s"),
}
_MEDIA_TIME = re.compile(r"T(\d{1,3}):([0-5]?\d):([0-5]?\d):(\d{1,9})F([1-9]\d{0,8})", re.ASCII)
_BARE_TIMES = re.compile(r"\s*\d[\d:.]*([ \t,;]+\d[\d:.]*)?[ \t,;]*$", re.MULTILINE)
_OVERLAP_S = 0.05  # Rounded times may overlap by about a frame.
_Fit = tuple[int, bool, bool]


class ShotLists:
    """The rows of one file by video. A video's rows are checked when they are asked for."""

    def __init__(self, table: Table, file_names: dict[str, str]) -> None:
        self._table, self._file_names = table, file_names
        self._rows: dict[str, list[Row]] = defaultdict(list)
        for row in table:
            self._rows[row.text("video") if "video" in table else ""].append(row)
        self._by_stem: dict[str, list[tuple[PurePosixPath, str]]] = defaultdict(list)
        for video in self._rows:
            path = _comparable(file_names.get(video) or video or table.path.stem.removesuffix("-Scenes"))
            for stem in {path.stem, path.name}:
                self._by_stem[stem].append((path, video))

    def for_videos(self, paths: Sequence[Path]) -> dict[Path, list[GivenShot] | None]:
        """The shots of each file, or None if it is not listed. A listed name stands for the file that fits it best."""
        fits = sorted(((fit, path, video) for path in paths for fit, video in self._fits(path)), reverse=True)
        chosen: dict[Path, tuple[_Fit, str]] = {}
        taken: dict[str, tuple[_Fit, Path]] = {}
        for fit, path, video in fits:
            (own_fit, own), (rival_fit, rival) = chosen.get(path, (fit, video)), taken.get(video, (fit, path))
            if own_fit > fit or rival_fit > fit:
                continue
            if own != video:
                raise InputError(f"{self._table.path}: both {own!r} and {video!r} may mean {path.name}")
            if rival.parent != path.parent:  # In one folder, they are the same film in two formats.
                raise InputError(f"{self._table.path} may mean {path} or {rival}; name the folder in its column video")
            chosen[path], taken[video] = (fit, video), (fit, path)
        videos = {path: video for path, (_, video) in chosen.items()}
        if not videos and len(paths) == 1 == len(self._rows) and self._is_nameless(next(iter(self._rows)), paths[0]):
            videos = dict(zip(paths, self._rows, strict=True))
        return {path: _shots(self._rows[videos[path]], _Clock(path)) if path in videos else None for path in paths}

    def _fits(self, path: Path) -> Iterator[tuple[_Fit, str]]:
        """The listed names that may mean this file. Folders must agree only if the list has the name in several."""
        name = _comparable(str(path.absolute()))
        namesakes = self._by_stem.get(name.stem, ())
        any_folder = len({listed.parent for listed, _ in namesakes}) == 1
        for listed, video in namesakes:
            if any_folder or listed.parent.name in ("", name.parent.name):
                yield _fit(listed, name), video

    def _is_nameless(self, video: str, path: Path) -> bool:
        """Whether the list could be for any file: it names no video, or only an id without a known file name."""
        return not video or (video.isdecimal() and video not in self._file_names and not path.stem.isdecimal())


def _fit(listed: PurePosixPath, path: PurePosixPath) -> _Fit:
    """How many folders agree, whether the ending does, and whether the file is a video and not its poster."""
    folders = zip(listed.parent.parts[::-1], path.parent.parts[::-1], strict=False)
    shared = len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], folders)))
    return shared, listed.name == path.name, path.suffix not in STILL_SUFFIXES


def read_shots(path: Path) -> ShotLists:
    text = read_text(path)
    is_reference = _MEDIA_TIME.search(text[:10_000]) is not None
    headerless: tuple[str, ...] = ("video", "name", "start", "end") if is_reference else ()
    if bare := _BARE_TIMES.match(text):
        headerless = ("start", "end") if bare[1] else ("start",)
    table = read_table(path, _COLUMNS, [_STARTS], headerless)
    return ShotLists(table, _collection_beside(path) if is_reference else {})


def _collection_beside(path: Path) -> dict[str, str]:
    """File names by video id, from the collection list in the table's folder whose name is most like the table's."""
    prefix = path.name.partition(".")[0]
    for other in sorted(path.parent.iterdir(), key=lambda other: (not other.name.startswith(prefix), other.name)):
        if is_xml(other) and other.is_file():
            with other.open("rb") as file:
                if b"videofilelist" not in file.read(4096).lower():
                    continue
            entries = read_xml(other).iter("videofile")
            return {each.findtext("id", "").strip(): each.findtext("filename", "").strip() for each in entries}
    return {}


def _comparable(name: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", name).casefold().replace("\\", "/"))


class _Clock:
    """Reads the times of one video, whose header is opened only for timecodes and frame numbers."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @cached_property
    def _source(self) -> Source:
        from pgreel.media.decoding.reader import open_video

        try:
            with open_video(self._path) as video:
                duration_s, rate, timecode = video.duration_s, video.frame_rate, video.start_timecode
        except InputError:  # The load records why this file fails.
            duration_s, rate, timecode = 0.0, None, None
        return Source(0, self._path, 0, 0, duration_s, rate or Fraction(1000), timecode, False, False, None)

    def seconds(self, row: Row, columns: tuple[str, ...]) -> float | None:
        column = next((column for column in columns if row.has(column)), None)
        if column is None:
            return None
        text = row.text(column)
        if found := _MEDIA_TIME.fullmatch(text):
            hours, minutes, seconds, frames, rate = map(int, found.groups())
            if frames >= rate:
                raise row.error(f"{column} is {text!r}, but a second has only {rate} frames")
            last_frame_s = 1 / rate if rate <= 1000 else 1 / self._source.rate  # An end names the shot's last frame.
            return 3600 * hours + 60 * minutes + seconds + frames / rate + (last_frame_s if column in _ENDS else 0)
        if column.endswith("_frame") and not is_timecode(text):
            value = float(row.integer(column) / self._source.rate)
        else:
            value = read_seconds(row, column, lambda: self._source, is_length=column == "length")
        if value < 0:
            raise row.error(f"{column} is {text!r}, which is negative")
        return value


def _shots(rows: list[Row], clock: _Clock) -> list[GivenShot]:
    entries = []
    for row in rows:
        if (start_s := clock.seconds(row, _STARTS)) is None:
            raise row.error("the shot has no start")
        end_s = clock.seconds(row, _ENDS)
        if end_s is None and (length_s := clock.seconds(row, ("length",))) is not None:
            end_s = start_s + length_s
        if end_s is not None and end_s <= start_s:
            raise row.error(f"the shot ends at {end_s:g} s, which is not after its start at {start_s:g} s")
        entries.append((start_s, end_s, row))
    entries.sort(key=lambda entry: entry[0])
    # Without ends, the times are cuts, and there is a shot before the first.
    only_cuts = all(end_s is None for _, end_s, _ in entries)
    shots = [GivenShot(0.0, entries[0][0])] if only_cuts and entries[0][0] > 0 else []
    for (start_s, end_s, row), (next_s, _, next_row) in itertools.pairwise([*entries, (math.inf, None, rows[0])]):
        if next_s == start_s or (end_s or 0) > next_s + _OVERLAP_S:
            raise next_row.error(f"the shot overlaps that of line {row.line}")
        shots.append(GivenShot(start_s, min(end_s or next_s, next_s), row.text("name") if row.has("name") else None))
    return shots
