"""Finding and reading the subtitle files beside a video."""

import os
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pgreel.media.suffixes import VIDEO_SUFFIXES

if TYPE_CHECKING:
    from pgreel.media.decoding.subtitles import Subtitles

SUBTITLE_SUFFIXES = frozenset({".srt", ".vtt", ".ass", ".ssa"})
MAX_BYTES = 32 * 2**20


class SubtitleFile(NamedTuple):
    path: Path
    tags: list[str]
    """The parts of its name between the video's name and the suffix: `en` and `forced` in film.en.forced.srt."""
    stamp: str

    @property
    def name(self) -> str:
        """As it can be stored, even if it is not UTF-8."""
        return os.fsencode(self.path.name).decode(errors="backslashreplace")


class Folder:
    """The subtitle files of one folder, from one listing."""

    def __init__(self, path: Path) -> None:
        self._names = set[str]()
        with suppress(OSError):
            self._names = {entry.name for entry in os.scandir(path)}
        by_suffix = {name: "." + name.rpartition(".")[2].lower() for name in self._names}
        videos = {key for name in self._names if by_suffix[name] in VIDEO_SUFFIXES for key in _keys(name)}
        self._files = defaultdict(list)
        for name in sorted(name for name in self._names if by_suffix[name] in SUBTITLE_SUFFIXES):
            with suppress(OSError):
                found, parts = (path / name).stat(), _key(name).split(".")[:-1]
                # film.part2.en.srt belongs to film.part2.mp4 if there is one, and only otherwise to film.mp4.
                for count in range(len(parts), 0, -1):
                    file = SubtitleFile(path / name, parts[count:], f"{found.st_size} {found.st_mtime_ns}")
                    self._files[owner := ".".join(parts[:count])].append(file)
                    if owner in videos:
                        break

    def has(self, video: Path) -> bool:
        return video.name in self._names

    def subtitles_of(self, video: Path) -> list[SubtitleFile]:
        files = {file.path: file for key in _keys(video.name) for file in self._files.get(key, ())}
        return [files[path] for path in sorted(files) if path.is_file()]


def read_file(file: SubtitleFile) -> "Subtitles":
    """Raises OSError if the file cannot be opened."""
    from pgreel.media.decoding.subtitles import Subtitles, parse

    language = next(filter(None, map(language_code, file.tags)), None)
    subtitles = Subtitles(file.name, language, "forced" in file.tags)
    with file.path.open("rb") as opened:
        data = opened.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        subtitles.problem = f"it is larger than the limit of {MAX_BYTES:,} bytes"
    else:
        subtitles.cues, subtitles.problem = parse(data.decode(_encoding(data, language), errors="replace"))
    return subtitles


def _encoding(data: bytes, language: str | None) -> str:
    """A few accents fit many code pages. The language in the file's name decides then, or else the commonest one."""
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    guesses = chardet.detect_all(data, ignore_threshold=True, encoding_era=era, max_bytes=MAX_BYTES)
    close = [each for each in guesses if each["confidence"] >= guesses[0]["confidence"] / 2]
    best = max(
        close, key=lambda each: (bool(language) and each["language"] == language, each["encoding"] == "Windows-1252")
    )
    return best["encoding"] or "utf-8"


def language_code(tag: str | None) -> str | None:
    """The two-letter code for `de`, `deu`, `ger`, `de-AT` or `German`. None if there is none, as for `sdh`."""
    if not (name := re.split(r"[-_ (]", tag or "")[0]) or name == "und":
        return None
    import pycountry

    found = (pycountry.languages.get(**{key: name}) for key in ("alpha_2", "alpha_3", "bibliographic", "name"))
    return next((language.alpha_2 for language in found if language and hasattr(language, "alpha_2")), None)


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _keys(video: str) -> tuple[str, str]:
    """What a subtitle file's name may begin with. The longer one is last, so that its tags win."""
    return _key(video.rpartition(".")[0] or video), _key(video)
