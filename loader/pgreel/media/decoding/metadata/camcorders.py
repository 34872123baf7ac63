"""The tags that AVCHD and DV camcorders write into the picture stream, as packs of an id and four bytes."""

from __future__ import annotations

import itertools
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from pgreel.media.decoding.container import Container
from pgreel.media.decoding.metadata.values import location

Packs = dict[int, bytes]

_PACKETS = 300  # A recording that was split may begin between key frames.
_MDPM = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM"
_MAKES = {b"\x01\x03": "Panasonic", b"\x01\x08": "Sony", b"\x10\x11": "Canon", b"\x11\x04": "JVC"}
_DV_BLOCK = 80


def stream_tags(container: Container) -> Iterator[tuple[str, str]]:
    """This uses up the container's packets."""
    codec = container.video.codec_context.name
    if codec not in ("h264", "dvvideo"):
        return
    for packet in itertools.islice(container.packets(), _PACKETS):
        if packet.stream_index == container.video.index and packet.is_keyframe:
            yield from (_avchd_tags if codec == "h264" else _dv_tags)(bytes(packet))
            return


def _avchd_tags(data: bytes) -> Iterator[tuple[str, str]]:
    """From the MDPM message, whose packs are listed in the documentation of ExifTool's H264 tags."""
    message = data.partition(_MDPM)[2][:2000].replace(b"\0\0\3", b"\0\0")  # H.264 escapes runs of zeros.
    packs: Packs = {message[at]: message[at + 1 : at + 5] for at in range(1, len(message) - 4, 5)[: sum(message[:1])]}
    with suppress(KeyError, ValueError):
        zone, digits = packs[0x18][0], (packs[0x18][1:] + packs[0x19]).hex()
        moment = datetime.strptime(digits, "%Y%m%d%H%M%S")
        if (half_hours := zone & 0x1F) <= 28:  # All bits are set if the zone is unknown.
            moment = moment.replace(tzinfo=timezone(timedelta(minutes=(-30 if zone & 0x20 else 30) * half_hours)))
        yield "date_time_original", moment.isoformat()
    if make := _MAKES.get(packs.get(0xE0, b"")[:2]):
        yield "make", make
    if make == "Sony":
        yield "model", b"".join(packs.get(each, b"") for each in (0xE4, 0xE5, 0xE6)).decode("ascii", "ignore")
    with suppress(KeyError, ZeroDivisionError):
        south, west = packs[0xB1][:1] == b"S", packs[0xB5][:1] == b"W"
        yield "location", location(_angle(packs, 0xB2), not south, _angle(packs, 0xB6), not west)


def _angle(packs: Packs, first: int) -> list[float]:
    return [top / bottom for top, bottom in (struct.unpack(">HH", packs[first + part]) for part in range(3))]


def _dv_tags(data: bytes) -> Iterator[tuple[str, str]]:
    """From the frame's fourth to sixth blocks, whose packs have decimal digits between flag bits."""
    starts = (block * _DV_BLOCK + at for block in (3, 4, 5) for at in range(3, 78, 5))
    with suppress(IndexError, KeyError, ValueError):
        packs: Packs = {data[at]: data[at + 1 : at + 5] for at in starts}
        (_, day, month, year), (_, second, minute, hour) = packs[0x62], packs[0x63]
        digits = bytes([year, month & 0x1F, day & 0x3F, hour & 0x3F, minute & 0x7F, second & 0x7F]).hex()
        yield "date_time_original", datetime.strptime(digits, "%y%m%d%H%M%S").isoformat()
