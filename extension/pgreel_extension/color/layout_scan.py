"""The exact search for the shots whose color layout is nearest to some examples."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.runtime.best_shots import BestShots, candidates_of
from pgreel_extension.runtime.compiled import entry, inner
from pgreel_extension.runtime.errors import InputError

Array = NDArray[Any]

RECORD = np.dtype([("codes", "u1", 12), ("shot_id", ">i8"), ("keyframe_id", ">i8")])
"""One keyframe in a pack, as reel._layout_packs_of writes it."""


def nearest_layouts(
    batches: Iterable[bytes],
    positives: Sequence[Sequence[int]],
    negatives: Sequence[Sequence[int]],
    k: int,
    shot_ids: Sequence[int | None] | None = None,
) -> list[tuple[int, int, float]]:
    """Shot id, keyframe id and distance for the nearest k shots. A batch is any number of packs, joined."""
    best = BestShots(k, shot_ids)
    if best.wants_none:
        return []
    examples = np.array([*positives, *negatives], np.int64).reshape(-1, 12)
    for batch in batches:
        if len(batch) % RECORD.itemsize:
            raise InputError("a pack of color layouts is malformed")
        records = np.frombuffer(batch, RECORD)
        places, distances = np.empty(len(records), np.int64), np.empty(len(records))
        rows = np.frombuffer(batch, np.uint8).reshape(len(records), -1)
        if count := _scan(rows, examples, len(positives), best.worst, places, distances):
            near = records[places[:count]]
            best.add(candidates_of(distances[:count], near["shot_id"], near["keyframe_id"]))
    return [(shot_id, keyframe_id, distance) for distance, shot_id, keyframe_id, _ in best.ranked().tolist()]


@entry
def _scan(rows: Array, examples: Array, positives: int, worst: float, places: Array, distances: Array) -> int:
    """List the place and distance of each row that is no farther than `worst`, and return how many there are."""
    count = 0
    for place in range(len(rows)):
        positive = _least_distance(rows[place], examples[:positives], worst)
        if positive <= worst:
            negative = _least_distance(rows[place], examples[positives:], positive)
            places[count] = place
            distances[count] = positive * positive / negative if negative < positive else positive
            count += 1
    return count


@inner
def _least_distance(codes: Array, examples: Array, limit: float) -> float:
    """reel.color_layout_distance from the nearest example. Past the limit, it may be any value past the limit."""
    least = np.inf
    for n in range(len(examples)):
        y, cb, cr = _weighted_squares(codes, examples[n])
        # The sum of the three roots is at least the root of the sum, which rules out most rows without any root.
        if y + cb + cr <= limit * limit + 1e-6:
            least = min(least, math.sqrt(y) + math.sqrt(cb) + math.sqrt(cr))
    return least


@inner
def _weighted_squares(a: Array, b: Array) -> tuple[int, int, int]:
    y = (
        2 * (_square(a, b, 0) + _square(a, b, 1) + _square(a, b, 2))
        + _square(a, b, 3)
        + _square(a, b, 4)
        + _square(a, b, 5)
    )
    cb = 2 * _square(a, b, 6) + _square(a, b, 7) + _square(a, b, 8)
    return y, cb, 4 * _square(a, b, 9) + 2 * (_square(a, b, 10) + _square(a, b, 11))


@inner
def _square(a: Array, b: Array, place: int) -> int:
    difference = np.int64(a[place]) - b[place]
    return difference * difference
