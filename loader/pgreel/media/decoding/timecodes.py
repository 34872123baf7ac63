"""A timecode track may count at another rate than the picture, as 29.97 beside 59.94. PyAV does not show its rate."""

from __future__ import annotations

import re
import struct
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

from pgreel.media.decoding.boxes import read_boxes

_MXF_COMPONENT = bytes.fromhex("060e2b34025301010d01010101011400")
_MXF_BASE = re.compile(rb"\x15\x02\x00\x02(..)", re.DOTALL)
_MXF_HEADER_BYTES = 1_000_000


def at_picture_rate(timecode: str, path: Path, file_format: str, rate: Fraction) -> str:
    """The same moment, with its frames counted at the picture's rate."""
    found = re.fullmatch(r"(.*[:;])(\d{1,4})", timecode, re.ASCII)
    base = _mov_base(path) if file_format == "mov" else _mxf_base(path) if file_format == "mxf" else 0
    if found is None or int(found[2]) >= base:
        return timecode
    return f"{found[1]}{int(found[2]) * max(1, round(rate)) // base:02}"


def _mov_base(path: Path) -> int:
    """How many frames a second FFmpeg counts in this track's timecode; 0 if there is no track."""
    for description in read_boxes(path, "moov/trak/mdia/minf/stbl/stsd"):
        if description[12:16] == b"tmcd" and len(description) >= 40:
            ticks_a_second, ticks_a_frame = struct.unpack_from(">II", description, 32)
            return round(ticks_a_second / ticks_a_frame) if ticks_a_frame else 0
    return 0


def _mxf_base(path: Path) -> int:
    with suppress(OSError), path.open("rb") as file:
        if found := _MXF_BASE.search(file.read(_MXF_HEADER_BYTES).partition(_MXF_COMPONENT)[2][:200]):
            return int.from_bytes(found[1], "big")
    return 0
