"""Packs: the tiles of several keyframes in one value that fits a heap page.

With k keyframes, t = 66 k tiles and c colors in all, a pack holds, little-endian:

    uint16[8]   how many tiles have a first color, a second, and so on
    int64[k]    keyframe ids
    int64[k]    shot ids
    uint16[c]   colors
    uint8[c]    percentage << 3 | variances
    uint8[t]    each tile's overlap with itself, in 255ths, rounded down
    uint8[t]    (number of colors − 1) << 5 | coherency
    padding to a multiple of 8 bytes

The last array is in the tiles' own order. The others take the tiles by falling number of colors, and list all first
colors, then all second colors, and so on. Absent colors thus take no space, and a scan's loops have no branches.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.color.descriptors import MAX_COLORS, Descriptors
from pgreel_extension.color.pyramid import TILES, tile_box
from pgreel_extension.runtime.errors import InputError

PER_KEYFRAME = len(TILES)
HEADER_BYTES = 2 * MAX_COLORS
MAX_BYTES = 8112
"""The largest pack with which a row of reel.tile_packs fits a page of 8 kB."""
MALFORMED = "a pack of tiles is malformed"


class KeyframeTiles(NamedTuple):
    keyframe_id: int
    shot_id: int
    tiles: Descriptors


def pack_all(keyframes: Iterable[KeyframeTiles]) -> Iterator[tuple[int, bytes]]:
    """Packs that are as full as can be, each with the id of its last keyframe."""
    waiting: list[KeyframeTiles] = []
    used = HEADER_BYTES
    for keyframe in keyframes:
        size = 16 + 2 * PER_KEYFRAME + 3 * int(np.count_nonzero(keyframe.tiles.percentages))
        if used + size > MAX_BYTES:
            yield waiting[-1].keyframe_id, _pack(waiting)
            waiting, used = [], HEADER_BYTES
        waiting.append(keyframe)
        used += size
    if waiting:
        yield waiting[-1].keyframe_id, _pack(waiting)


def _pack(keyframes: list[KeyframeTiles]) -> bytes:
    keyframe_ids, shot_ids, parts = zip(*keyframes, strict=True)
    tiles = Descriptors.joined(parts)
    counts = tiles.counts()
    order, used = _arrangement(counts)
    ordered = tiles.take(order)
    arrays = (
        used.sum(axis=1).astype("<u2"),
        np.array([keyframe_ids, shot_ids], "<i8"),
        ordered.colors.T[used].astype("<u2"),
        (ordered.percentages << 3 | ordered.variances).T[used],
        (255 * ordered.overlaps(ordered)).astype(np.uint8),
        ((counts - 1) << 5 | tiles.coherency).astype(np.uint8),
    )
    pack = b"".join(array.tobytes() for array in arrays)
    return pack + bytes(-len(pack) % 8)


def unpack(pack: bytes) -> list[KeyframeTiles]:
    try:
        planes = np.frombuffer(pack, "<u2", MAX_COLORS).tolist()
        tile_count, color_count = planes[0], sum(planes)
        fields = [
            ("ids", "<i8", (2, tile_count // PER_KEYFRAME)),
            ("colors", "<u2", (color_count,)),
            ("shares", "u1", (color_count,)),
            ("overlaps", "u1", (tile_count,)),
            ("heads", "u1", (tile_count,)),
        ]
        (record,) = np.frombuffer(pack, np.dtype(fields), 1, HEADER_BYTES)
        order, used = _arrangement((record["heads"] >> 5).astype(int) + 1)
        colors, shares = np.zeros(used.shape, np.uint16), np.zeros(used.shape, np.uint8)
        colors[used], shares[used] = record["colors"] & 0x7FFF, record["shares"]
    except ValueError:
        raise InputError(MALFORMED) from None
    back = np.argsort(order)
    tiles = Descriptors(shares.T[back] >> 3, colors.T[back], shares.T[back] & 7, record["heads"] & 31)
    return [
        KeyframeTiles(keyframe_id, shot_id, tiles.take(slice(n * PER_KEYFRAME, (n + 1) * PER_KEYFRAME)))
        for n, (keyframe_id, shot_id) in enumerate(record["ids"].T.tolist())
    ]


def tile_rows(pack: bytes, keyframe_id: int, area: list[int]) -> list[tuple[int, list[int], dict[str, Any]]]:
    """One keyframe's rows of the view reel.tiles."""
    return [
        (tile, list(tile_box(tile, area)), value)
        for keyframe in unpack(pack)
        if keyframe.keyframe_id == keyframe_id
        for tile, value in enumerate(keyframe.tiles.to_sql())
    ]


def _arrangement(counts: NDArray[np.integer]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """The order of the tiles by falling number of colors, and which of them have a first color, a second, and so on."""
    order = np.argsort(-counts, kind="stable")
    return order, counts[order] > np.arange(MAX_COLORS)[:, None]
