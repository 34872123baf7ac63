"""Loaded videos as the sources of a timeline: their files, names and timecodes."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path, PurePosixPath
from shlex import quote
from urllib.parse import unquote

from pgreel.common.messages import printable
from pgreel.formats.timecode import (
    can_drop_frames,
    drops_frames,
    frames_between,
    parse_rate,
    parse_timecode,
    respelled,
)
from pgreel.media.rendering.clips import Clip, Source
from pgreel.media.suffixes import STILL_SUFFIXES
from pgreel_extension.runtime.errors import InputError, PgreelError

USUAL_RATES = [parse_rate(text) for text in ("25", "30", "29.97", "24", "23.976", "50", "60", "59.94", "48")]


def absence(source: Source) -> str | None:
    """If the file is missing, a message with the command that relinks it. A forbidden folder does not count."""
    try:
        source.path.stat()
    except OSError as error:
        if isinstance(error, FileNotFoundError | NotADirectoryError):
            command = f"pgreel roots set {quote(source.root or 'NAME')} DIR"
            return printable(f"{source.path} is missing; if its folder has moved, run: {command}")
    return None


def check_unchanged(source: Source) -> None:
    """Refuse a file that is gone, or is not the one that was loaded."""
    if message := absence(source):
        raise PgreelError(message)
    if source.size_bytes not in (None, source.path.stat().st_size):
        raise PgreelError(printable(f"{source.path} has changed since it was loaded; load it again"))


class Finder:
    """Finds videos by the names that timelines give them: a URL, a path on any machine, a file name or its stem."""

    def __init__(self, sources: Sequence[Source], copies: Iterable[tuple[str, Source]] = ()) -> None:
        self._found: dict[tuple[str, ...], Source | None] = {}
        self._named: dict[str, list[tuple[str, Source]]] = defaultdict(list)
        for file, source in [*((str(source.path), source) for source in sources), *copies]:
            path = _comparable(file)
            for name in {path.name, path.stem}:
                self._named[name].append((file, source))

    @property
    def unknown(self) -> list[str]:
        """The names that were asked for in vain."""
        return list(dict.fromkeys(names[0] for names, source in self._found.items() if source is None))

    def find(self, *names: str) -> Source | None:
        """The video for the first name that fits any. Among videos of one name, the folders in the name decide."""
        if names not in self._found:
            self._found[names] = self._search(names)
        return self._found[names]

    def _search(self, names: Sequence[str]) -> Source | None:
        paths = [_comparable(each) for name in names for each in (name, unquote(name))[name.startswith("file:") :]]
        spelled = PurePosixPath(names[0]).name
        for path in paths + [path.with_name(path.stem) for path in paths if path.stem.strip(".")]:
            files = self._named.get(path.name, [])
            if paths[0].suffix in STILL_SUFFIXES:  # A photograph is not the video of the same name, as in a Live Photo.
                files = [(file, source) for file, source in files if Path(file).suffix.lower() in STILL_SUFFIXES]
            if not files:
                continue
            fits = [(_shared_folders(path, _comparable(file)), Path(file).name == spelled) for file, _ in files]
            best = max(fits)
            (file, source), *others = (each for each, fit in zip(files, fits, strict=True) if fit == best)
            if rivals := [other for other, rival in others if rival != source]:
                raise InputError(f"{names[0]!r} may be {file} or {rivals[0]}; name it with its folder")
            return source
        return None


def _comparable(name: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFKC", name).casefold().replace("\\", "/"))


def _shared_folders(one: PurePosixPath, other: PurePosixPath) -> int:
    pairs = list(zip(reversed(one.parent.parts), reversed(other.parent.parts), strict=False))
    return next((count for count, (left, right) in enumerate(pairs) if left != right), len(pairs))


def timeline_rate(rate: Fraction) -> Fraction:
    """The usual rate that is nearest to a source's, which for a phone's video may be 30.02."""
    nearest = min(USUAL_RATES, key=lambda each: abs(each - rate))
    return nearest if abs(nearest / rate - 1) < 0.02 else max(rate.limit_denominator(1001), Fraction(1))


def counts_with_drops(source: Source) -> bool:
    return drops_frames(source.start_timecode) and can_drop_frames(source.rate)


def origin(source: Source) -> int:
    """The timecode of a source's first frame, in frames since midnight."""
    if source.start_timecode is None:
        return 0
    try:
        return parse_timecode(respelled(source.start_timecode, counts_with_drops(source)), source.rate)
    except InputError as error:
        raise InputError(f"the start timecode of {source.path} is wrong: {error}") from None


def seconds_into(source: Source, frame: float) -> float:
    """The time in a source of a frame that is counted from midnight, or else from the source's first frame."""
    since = frames_between(origin(source), frame, source.rate, counts_with_drops(source))
    fitting = (each for each in (since, frame) if -0.5 < each <= source.frame_count)
    return float(next(fitting, since) / source.rate)


def joined(clips: Iterable[Clip]) -> list[Clip]:
    """Join each clip to the one that it continues. Shotcut splits a clip where a dissolve begins or ends."""
    whole: list[Clip] = []
    for clip in clips:
        if whole and whole[-1].source == clip.source and abs(whole[-1].end_s - clip.start_s) < 1e-6:
            clip = Clip(clip.source, whole.pop().start_s, clip.end_s)
        whole.append(clip)
    return whole
