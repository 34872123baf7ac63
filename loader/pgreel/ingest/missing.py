"""Noticing loaded files that are gone, and telling them from files on a disk that is not mounted."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from shlex import quote
from typing import Any

from pgreel.common.messages import printable, say
from pgreel.database.connection import Connection

_LISTED = 20
_FILES = """
    SELECT video_id, f.root, f.relative_path, f.path, r.directory, v.loaded_at, f.missing_since, f.is_copy
    FROM (SELECT video_id, root, relative_path, path, missing_since, false AS is_copy FROM reel.videos
          UNION ALL SELECT video_id, root, relative_path, path, NULL, true FROM reel.copies) f
    JOIN reel.files v USING (video_id) JOIN reel._mounted_roots r ON r.name = f.root
    WHERE v.collection = %s ORDER BY f.path"""


def is_absent(path: Path) -> bool:
    """False also for a file that cannot be examined, such as one in a folder that may not be entered."""
    try:
        path.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    except ValueError:  # Not a possible path.
        pass
    return False


def report_missing(connection: Connection, collection: str, paths: Sequence[Path]) -> bool:
    """Set or clear `missing_since` for the collection's files under these paths, or for all of them.

    No video is dropped. Returns False if a disk seems not to be mounted.
    """
    tops = tuple(str(path.resolve()).rstrip("/") + "/" for path in paths) or ("",)
    rows = [row for row in connection.execute(_FILES, [collection]) if f"{row.path}/".startswith(tops)]
    is_empty = cache(_is_empty)
    gone, back, unmounted = [], [], Counter[tuple[Path, str]]()
    for row in rows:
        if not is_absent(Path(row.path)):
            back += [row] if row.missing_since else []
        elif row.missing_since is None and (folder := _unmounted_folder(row, is_empty)):
            unmounted[folder, row.root] += 1
        else:
            gone.append(row)
    new = [row for row in gone if row.missing_since is None]
    if new or back:
        _record(connection, new, back)

    for row in new[:_LISTED]:
        say(printable(f"{row.path}: gone" + (": it was a copy of a loaded file" if row.is_copy else "")))
    if videos := sum(not row.is_copy for row in gone):
        say(f"{videos:,} loaded file(s) are gone. Their rows stay, with missing_since in reel.videos.")
    if back:
        say(f"{len(back):,} file(s) that were gone are back.")
    for (folder, root), count in list(unmounted.items())[:_LISTED]:
        say(
            printable(
                f"{folder} is empty or not there, so its {count:,} loaded file(s) are not marked as gone. "
                f"Is its disk mounted? If it has moved: pgreel roots set {quote(root)} DIR"
            )
        )
    return not unmounted


def _record(connection: Connection, gone: list[Any], back: list[Any]) -> None:
    """Each row is named with its path too, in case another load has just moved it."""
    place = "(video_id, root, relative_path) = (%s, %s, %s)"
    changes = {
        f"UPDATE reel.files SET missing_since = now() WHERE {place}": [row for row in gone if not row.is_copy],
        f"DELETE FROM reel.file_copies WHERE {place}": [row for row in gone if row.is_copy],
        f"UPDATE reel.files SET missing_since = NULL WHERE {place}": back,
    }
    with connection.transaction(), connection.cursor() as cursor:
        for statement, rows in changes.items():
            cursor.executemany(statement, [(row.video_id, row.root, row.relative_path) for row in rows])


def _unmounted_folder(row: Any, is_empty: Callable[[Path], bool]) -> Path | None:
    """For an absent file, the folder that looks like the place of a missing disk. None if the file was deleted."""
    root, outermost = Path(row.directory), Path(row.path)
    while is_absent(outermost.parent):
        outermost = outermost.parent
    folder = outermost.parent
    if not folder.is_relative_to(root):
        return root
    if outermost.is_symlink():  # A link to another disk.
        return outermost
    # Deleting a file changes its folder's time. A mount point is empty, and older than what was loaded from it.
    if is_empty(folder) and (folder == root or folder.stat().st_mtime < row.loaded_at.timestamp()):
        return folder
    return None


def _is_empty(folder: Path) -> bool:
    try:
        return all(entry.name.startswith(".") for entry in folder.iterdir())
    except OSError:
        return False
