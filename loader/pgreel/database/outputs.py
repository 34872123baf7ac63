"""Keeping a command's output from overwriting a file that matters.

pgreel notes a digest of each output in the user's cache. A file that still has that digest may be written again;
any other needs --force. Losing the notes is safe, since it only makes pgreel ask.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pgreel.common.cache import user_cache
from pgreel.common.files import check_writable, is_same_file, written_whole
from pgreel.common.messages import printable
from pgreel.database.connection import Connection
from pgreel_extension.runtime.errors import InputError

MAX_NOTES = 10_000
_DIGESTED_BYTES = 2**24


def spare_footage(connection: Connection, output: Path) -> None:
    """Refuse to write over a loaded video or still, or a copy of one, under whichever of its names."""
    if not output.exists():
        return
    query = """SELECT path FROM (SELECT path, size_bytes FROM reel.videos UNION ALL
                                 SELECT path, size_bytes FROM reel.copies JOIN reel.files USING (video_id)) f
               WHERE size_bytes = %s OR path = %s"""
    rows = connection.execute(query, [output.stat().st_size, printable(str(output.resolve()))])
    if any(is_same_file(output, Path(row.path)) for row in rows):
        raise InputError(f"{output} is loaded footage, which pgreel never writes over; choose another name")


def check_replaceable(connection: Connection, output: Path, force: bool) -> None:
    """Refuse to write over loaded footage, and without `force` over anything but pgreel's own, unchanged output."""
    check_writable(output)
    spare_footage(connection, output)
    if not force and output.exists() and output.stat().st_size and not _is_own(output):
        raise InputError(
            f"{output} exists, and is not recorded as pgreel's own output or was changed since; "
            "choose another name, or replace it with --force"
        )


@contextmanager
def written_output(connection: Connection, output: Path, force: bool, mode: int = 0o666) -> Iterator[Path]:
    """Like `written_whole`, for a file that the user named."""
    check_replaceable(connection, output, force)
    with written_whole(output, mode) as unfinished:
        yield unfinished
        if not force:  # The file may have appeared during a long rendering.
            check_replaceable(connection, output, force)
    with suppress(OSError):
        _note_as_own(output)


def _is_own(output: Path) -> bool:
    try:
        return _note_of(output).read_bytes() == _digest(output)
    except OSError:
        return False


def _note_as_own(output: Path) -> None:
    note = _note_of(output)
    note.parent.mkdir(parents=True, exist_ok=True)
    note.write_bytes(_digest(output))
    if len(notes := list(note.parent.iterdir())) > MAX_NOTES:
        for old in sorted(notes, key=lambda each: each.stat().st_mtime)[: MAX_NOTES // 2]:
            old.unlink()


def _note_of(output: Path) -> Path:
    cache = user_cache()
    return cache / "outputs" / hashlib.sha256(os.fsencode(output.resolve())).hexdigest()


def _digest(path: Path) -> bytes:
    """Of a file's size and content. Of a large file, only the start and the end are read."""
    size = path.stat().st_size
    digest = hashlib.sha256(size.to_bytes(8))
    with path.open("rb") as file:
        digest.update(file.read(_DIGESTED_BYTES))
        file.seek(max(file.tell(), size - _DIGESTED_BYTES))
        digest.update(file.read(_DIGESTED_BYTES))
    return digest.digest()
