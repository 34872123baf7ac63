"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pgreel_extension.errors import InputError


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a hidden name beside `path`, with its suffix, which takes its place if the block ends well."""
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    unfinished = path.with_name(f".pgreel-{os.urandom(6).hex()}{path.suffix}")
    try:
        yield unfinished
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
