"""Users' files: reading an image, and writing anything whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pgreel_extension.runtime.errors import MAX_IMAGE_BYTES, InputError


def read_image(path: Path) -> bytes:
    if (size := path.stat().st_size) > MAX_IMAGE_BYTES:
        raise InputError(f"{path} has {size:,} bytes; the limit for an image is {MAX_IMAGE_BYTES:,}")
    return path.read_bytes()


def check_writable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file; give the name of a file to write")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")


def is_same_file(a: Path, b: Path) -> bool:
    """False if either is missing or out of reach."""
    try:
        return a.samefile(b)
    except OSError:
        return False


@contextmanager
def written_whole(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Yield a hidden file beside `path`, with its suffix, which takes its place if the block ends well."""
    check_writable(path)
    target = path.resolve()
    unfinished = target.with_name(f".pgreel-{os.urandom(6).hex()}{path.suffix}")
    try:
        unfinished.touch(mode)
        yield unfinished
        unfinished.replace(target)
    except OSError as error:
        if error.filename == str(unfinished):
            error.filename = str(path)
        raise
    finally:
        unfinished.unlink(missing_ok=True)
