"""The exact search for the shots whose tiles lie nearest to some examples.

The squared distance of a tile from an example is overlap(tile, tile) + overlap(example, example) − 2 overlap(tile,
example). A pack stores the first term, rounded down, and the last is a weighted mean of look-ups in a table over all
colors. That gives a tight lower bound for every tile. Only a tile whose bound could still enter the best k has its
distance worked out in full.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.color.descriptors import MAX_COLORS, Descriptors, palette, similarity
from pgreel_extension.color.packs import HEADER_BYTES, MALFORMED, PER_KEYFRAME
from pgreel_extension.runtime.best_shots import CANDIDATE, BestShots
from pgreel_extension.runtime.compiled import entry, inner
from pgreel_extension.runtime.errors import InputError

Array = NDArray[Any]

_ROUNDING = 1e-5
"""Subtracted from each bound, to cover the rounding errors of single precision."""
_MAX_TILES = 2**16 + 272
"""The length of the scratch rows. It exceeds any header's count, and is no power of two, to avoid cache conflicts."""

_similarity = inner(similarity)


def nearest_tiles(
    batches: Iterable[bytes],
    positives: Sequence[Mapping[str, Any]],
    negatives: Sequence[Mapping[str, Any]],
    k: int,
    shot_ids: Sequence[int | None] | None = None,
) -> list[tuple[int, int, int, float]]:
    """Shot id, keyframe id, tile and distance for the nearest k shots, by rising distance and then shot id.

    A batch is any number of packs, joined. The examples are values of the type reel.dominant_colors.
    """
    best = BestShots(k, shot_ids)
    if best.wants_none:
        return []
    examples = Descriptors.from_sql([*positives, *negatives])
    luv, weights, counts = palette(), examples.weights(), examples.counts()
    own = np.array([_own_overlap(luv, *example) for example in zip(examples.colors, weights, counts, strict=True)])
    tables = np.empty((len(positives), luv.shape[1]), np.float32)
    for example, table in enumerate(tables):
        _fill_table(table, luv, examples.colors[example], weights[example], counts[example], own[example])
    query = (tables, luv, examples.colors, weights, counts, own)
    sums, places = np.empty((4, _MAX_TILES), np.float32), np.empty((2, MAX_COLORS), np.int64)
    scratch = (sums, places, np.empty(MAX_COLORS, np.uint16), np.empty(MAX_COLORS))
    found = np.empty(1024, CANDIDATE)  # Its distances are squared.
    for batch in batches:
        if (needed := len(batch) // (2 * PER_KEYFRAME)) > len(found):
            found = np.empty(2 * needed, CANDIDATE)
        count = _scan(np.frombuffer(batch, np.uint8), query, best.allowed, best.worst, best.worst_shot, found, scratch)
        if count < 0:
            raise InputError(MALFORMED)
        if count:
            best.add(found[:count])
    nearest = best.ranked().tolist()
    return [(shot_id, keyframe_id, tile, math.sqrt(squared)) for squared, shot_id, keyframe_id, tile in nearest]


@entry
def _fill_table(table: Array, luv: Array, colors: Array, weights: Array, count: int, own: float) -> None:
    """For every color, the example's two terms of the squared distance from a tile of that color alone."""
    for color in range(len(table)):
        table[color] = own - _ROUNDING
    for j in range(count):
        for color in range(len(table)):
            table[color] -= 2 * weights[j] * _color_similarity(luv, color, np.int64(colors[j]))


@entry
def _scan(data: Array, query: Any, wanted: Array, worst: float, worst_shot: int, found: Array, scratch: Any) -> int:
    """List in `found` the best tile of each keyframe that is no worse than the worst so far.

    Returns their number, or −1 for a malformed pack. No content of `data` can lead outside an array.
    """
    sums, places, tile_colors, tile_weights = scratch
    bounds, starts, cursors = sums[0], places[0], places[1]
    at, count = np.int64(0), np.int64(0)
    while at < len(data):
        if at + HEADER_BYTES > len(data):
            return -1
        planes = data[at : at + HEADER_BYTES].view(np.uint16)
        tiles, total = np.int64(planes[0]), np.int64(0)
        for j in range(MAX_COLORS):
            if j and planes[j] > planes[j - 1]:
                return -1
            starts[j] = total
            cursors[j] = planes[j + 1] if j + 1 < MAX_COLORS else 0
            total += planes[j]
        keyframes = tiles // PER_KEYFRAME
        colors_at = at + HEADER_BYTES + 16 * keyframes
        shares_at = colors_at + 2 * total
        end = shares_at + total + 2 * tiles
        if end > len(data) or tiles % PER_KEYFRAME:
            return -1
        ids, colors = data[at + HEADER_BYTES : colors_at].view(np.int64), data[colors_at:shares_at].view(np.uint16)
        shares, overlaps, heads = data[shares_at:end], data[end - 2 * tiles : end - tiles], data[end - tiles : end]
        at = (end + 7) // 8 * 8
        if not _bound(query[0], planes, starts, colors, shares, overlaps, sums, np.float32(worst)):
            continue

        for keyframe in range(keyframes):
            shot_id, least, best = ids[keyframes + keyframe], worst, -1
            searched = (len(wanted) == 0 or _contains(wanted, shot_id)) and (worst > 0 or shot_id <= worst_shot)
            for tile in range(PER_KEYFRAME):
                last = heads[keyframe * PER_KEYFRAME + tile] >> 5
                place = cursors[last]
                cursors[last] += 1
                if place >= planes[last]:
                    return -1
                if searched and bounds[place] <= least:
                    shared = 0.0
                    for j in range(last + 1):
                        tile_colors[j] = colors[starts[j] + place] & 0x7FFF
                        tile_weights[j] = (shares[starts[j] + place] >> 3) + 0.5
                        shared += tile_weights[j]
                    for j in range(last + 1):
                        tile_weights[j] /= shared
                    squared = _squared_distance(query, tile_colors, tile_weights, last + 1)
                    if squared < least or (squared == least and best < 0 and shot_id <= worst_shot):
                        least, best, searched = squared, tile, squared > 0
            if best >= 0:
                row = found[count]
                row.distance, row.shot_id, row.keyframe_id, row.tile = least, shot_id, ids[keyframe], best
                count += 1
    return int(count)


@inner
def _bound(
    tables: Array,
    planes: Array,
    starts: Array,
    colors: Array,
    shares: Array,
    overlaps: Array,
    sums: Array,
    worst: float,
) -> int:
    """Put each tile's lower bound in sums[0], and count those that are no more than `worst`."""
    bounds, terms, totals, looked_up = sums[0], sums[1], sums[2], sums[3]
    passing = 0
    for example in range(len(tables)):
        table = tables[example]
        for i in range(len(overlaps)):
            terms[i] = totals[i] = 0
        for j in range(len(planes)):
            plane = slice(starts[j], starts[j] + planes[j])
            _add_plane(table, colors[plane], shares[plane], looked_up, terms, totals)
        for i in range(len(overlaps)):
            bound = terms[i] / totals[i] + np.float32(1 / 255) * np.float32(overlaps[i])
            bounds[i] = bounds[i] if example and bounds[i] < bound else bound
            passing += bound <= worst
    return passing


@inner
def _add_plane(table: Array, colors: Array, shares: Array, looked_up: Array, terms: Array, totals: Array) -> None:
    # The look-ups have a loop of their own, as they would keep the arithmetic from being vectorized.
    for i in range(len(colors)):
        looked_up[i] = table[colors[i] & 0x7FFF]
    for i in range(len(shares)):
        weight = np.float32(np.uint8(shares[i] >> 2 | 1))
        terms[i] += weight * looked_up[i]
        totals[i] += weight


@inner
def _contains(rising: Array, value: int) -> bool:
    low, high = 0, len(rising) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rising[middle] < value else (low, middle)
    return rising[low] == value


@inner
def _squared_distance(query: Any, colors: Array, weights: Array, count: int) -> float:
    """The squared distance from the nearest positive example, scaled up if a negative example is nearer."""
    tables, luv, example_colors, example_weights, counts, own = query
    tile_own = _own_overlap(luv, colors, weights, count)
    positive = negative = np.inf
    for n in range(len(counts)):
        overlap = _overlap(luv, colors, weights, count, example_colors[n], example_weights[n], counts[n])
        squared = tile_own + own[n] - 2 * overlap
        squared = squared if squared > 0 else 0.0
        if n < len(tables):
            positive = squared if squared < positive else positive
        else:
            negative = squared if squared < negative else negative
    return positive * positive / negative if negative < positive else positive


@entry
def _own_overlap(luv: Array, colors: Array, weights: Array, count: int) -> float:
    return _overlap(luv, colors, weights, count, colors, weights, count)


@inner
def _overlap(
    luv: Array, colors: Array, weights: Array, count: int, other_colors: Array, other_weights: Array, other_count: int
) -> float:
    total = 0.0
    for i in range(count):
        for j in range(other_count):
            total += (
                weights[i] * other_weights[j] * _color_similarity(luv, np.int64(colors[i]), np.int64(other_colors[j]))
            )
    return total


@inner
def _color_similarity(luv: Array, one: int, other: int) -> float:
    light, u, v = luv[0, one] - luv[0, other], luv[1, one] - luv[1, other], luv[2, one] - luv[2, other]
    return _similarity(light * light + u * u + v * v)
