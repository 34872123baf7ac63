"""Finding the videos and stills under the paths that a user names."""

import os
import unicodedata
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from pgreel.ingest.subtitles.files import SUBTITLE_SUFFIXES, Folder
from pgreel.media.suffixes import STILL_SUFFIXES, VIDEO_SUFFIXES

SYSTEM_FOLDERS = {
    *("#recycle", "#snapshot", "@eadir", "@sharesnap", "@tmp"),  # Synology
    *("@recycle", "@recently-snapshot", "@__thumb", "@transcode"),  # QNAP
    *("$recycle.bin", "recycler", "system volume information"),  # Windows
    *("network trash folder", "temporary items", "__macosx"),  # macOS
    *("lost+found", "~snapshot", "#snapshots", "@recycle.bin"),
}
"""Trash, snapshots and thumbnails, in lower case. Hidden names, such as .Trashes, are skipped too."""


@dataclass
class Found:
    files: dict[Path, Path | None] = field(default_factory=dict)
    """Each file with the named folder that holds it; None if it was named itself."""
    unreadable: dict[Path, str] = field(default_factory=dict)
    other_suffixes: Counter[str] = field(default_factory=Counter)


def find(paths: Sequence[Path], exclude: Sequence[str] = ()) -> Found:
    """A named file is taken whatever its suffix. A folder gives its videos and stills, at any depth."""
    found = Found()
    for path in paths:
        if path.is_dir():
            _walk(path.resolve(), exclude, found)
        elif not is_excluded(path, exclude):
            found.files.setdefault(path.parent.resolve() / path.name, None)
    return found


def _walk(top: Path, exclude: Sequence[str], found: Found) -> None:
    visited = set(top.parents)
    folders = deque([top])
    while folders:
        folder = folders.popleft()
        if (real := folder.resolve()) in visited:
            continue
        visited.add(real)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            found.unreadable[folder] = error.strerror or str(error)
            continue
        subtitles = _subtitles_in(folder, [Path(entry) for entry in entries])
        for entry in entries:
            path = folder / entry.name
            if _is_system(path) or is_excluded(path.relative_to(top), exclude):
                continue
            if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a link into a closed folder)
                # Links wait until last, so that a folder is known by its own name.
                (folders.append if entry.is_symlink() else folders.appendleft)(path)
            elif path.suffix.lower() in VIDEO_SUFFIXES or path.suffix.lower() in STILL_SUFFIXES:
                found.files.setdefault(path, top)
            elif entry.name not in subtitles:
                found.other_suffixes[path.suffix.lower() or "no suffix"] += 1


def _subtitles_in(folder: Path, paths: list[Path]) -> set[str]:
    """The names of the subtitle files that belong to a video, and so are read with it."""
    if not any(path.suffix.lower() in SUBTITLE_SUFFIXES for path in paths):
        return set()
    listing, videos = Folder(folder), [path for path in paths if path.suffix.lower() in VIDEO_SUFFIXES]
    return {file.path.name for video in videos for file in listing.subtitles_of(video)}


def _is_system(path: Path) -> bool:
    """The desktop's trash on Linux is known by its content, since a user may also name a folder Trash."""
    name = path.name.lower()
    is_trash = name == "trash" and all(os.path.isdir(path / each) for each in ("files", "info"))  # noqa: PTH112
    return name.startswith(".") or name in SYSTEM_FOLDERS or is_trash


def _folded(name: str) -> str:
    """In lower case, with accents composed: macOS stores them apart from their letters."""
    return unicodedata.normalize("NFC", name.lower())


def is_excluded(path: Path, patterns: Sequence[str]) -> bool:
    """A pattern is tried, in any letter case, on each ending of the path: c.mp4, b/c.mp4, a/b/c.mp4.

    One that fits a folder takes all that is in it.
    """
    globs = [_folded(pattern).rstrip("/") + rest for pattern in patterns if pattern.strip("/") for rest in ("", "/*")]
    endings = (_folded(Path(*path.parts[start:]).as_posix()) for start in range(len(path.parts)))
    return bool(globs) and any(fnmatchcase(ending, glob) for ending in endings for glob in globs)
