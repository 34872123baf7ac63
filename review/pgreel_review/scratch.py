"""Temporary files that the page refers to by name: dropped images, previews and saved results."""

from contextlib import suppress
from pathlib import Path

from pgreel_extension.runtime.errors import PgreelError

KEPT = 32


def make_room(folder: Path) -> Path:
    """Make the folder, and remove all but its newest files."""
    folder.mkdir(exist_ok=True)
    with suppress(FileNotFoundError):  # Another request is making room too.
        for old in sorted(folder.glob("[!.]*"), key=lambda path: path.stat().st_mtime_ns)[: 1 - KEPT]:
            old.unlink()
    return folder


def stored(path: Path, what: str) -> Path:
    if not path.is_file():
        raise PgreelError(f"the {what} is no longer here; pgreel review keeps the last {KEPT} while it runs")
    return path
