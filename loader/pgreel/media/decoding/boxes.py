"""Reading the boxes of an MP4 or a MOV that PyAV does not show."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

_MOST_BYTES = 1_000_000
_MOST_BOXES = 256  # At one level. A fragmented file has thousands, and none after the first few matters.


def read_boxes(path: Path, route: str) -> Iterator[bytes]:
    """The start of the content of each box at a route such as moov/udta. Damage ends the search quietly."""
    with suppress(OSError), path.open("rb") as file:
        yield from _within(file, 0, path.stat().st_size, route.encode().split(b"/"))


def _within(file: BinaryIO, start: int, end: int, route: list[bytes]) -> Iterator[bytes]:
    for _ in range(_MOST_BOXES):
        if start + 8 > end:
            return
        file.seek(start)
        size, kind, large_size = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
        content, size = (start + 16, large_size) if size == 1 else (start + 8, size or end - start)
        if (start := min(start + size, end)) < content:
            return
        if kind == route[0] and len(route) > 1:
            yield from _within(file, content, start, route[1:])
        elif kind == route[0]:
            file.seek(content)
            yield file.read(min(start - content, _MOST_BYTES))
