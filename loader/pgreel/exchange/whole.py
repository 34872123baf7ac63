"""Writing a file whole or not at all."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pgreel_extension.errors import InputError


def check_writable(output: Path) -> None:
    if output.exists() and not output.is_file():
        raise InputError(f"{output} is not a regular file; give the name of a file to write")
    if not output.parent.is_dir():
        raise InputError(f"cannot write {output}: there is no folder {output.parent}")


@contextmanager
def whole_file(output: Path) -> Iterator[Path]:
    """A hidden file beside `output`, which takes its place if the block ends well and is removed otherwise."""
    check_writable(output)
    target = output.resolve()
    partial = target.with_name(f".pgreel-{uuid.uuid4().hex[:12]}.part")
    try:
        partial.touch()
        yield partial
        partial.replace(target)
    except OSError as error:
        if error.filename == str(partial):
            error.filename = str(output)
        raise
    finally:
        partial.unlink(missing_ok=True)
