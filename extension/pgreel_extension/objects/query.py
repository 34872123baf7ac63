"""Turning an example into weighted patches. A query is those of all its examples, joined as bytes."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.images.marks import Marked
from pgreel_extension.images.pictures import Box, Picture
from pgreel_extension.objects.cells import mean_colors
from pgreel_extension.objects.patches import BITS, Floats, embed_keyframe, grid_for, sharpened, unit
from pgreel_extension.objects.views import View, coverage, object_patches, pasted_patches

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

RECORD = np.dtype(
    [
        ("vector", "i1", BITS),
        ("color", "u1", 3),
        ("place", "u1", 2),
        ("weight", "<f4"),
        ("part", "u1"),
        ("example", "<i2"),
    ]
)
"""One patch. A part is one grid over an example, in which a patch has its place. The weights of an example add up
to 1, and the number of a negative example is below 0."""
Records = NDArray[Any]
OPINION_PART = 255
"""The part of the three records that together hold an example's whitened SigLIP vector."""

_SCALES = (10, 22)
"""How many cells the object gets in each description of it."""
_KEYFRAME_SCALE = 16
_MOST_CELLS, _MOST_CELLS_IN_BOX = 96, 32
_FRAME_WEIGHT = 0.4
_SHARED_PART = 0.4


def example_records(
    network: Callable[[], InferenceSession], example: Marked, stored: Floats | None, whole: bool
) -> Records:
    """`stored` are the patches of an example that is a keyframe; `whole` says that nothing in it is marked."""
    if stored is None:
        parts = [_viewed(network(), example, cells) for cells in _SCALES]
        if whole:  # It may be a close crop of something that is small in the footage, or a frame like the footage's.
            parts.append(_stored(sharpened(embed_keyframe(network(), example.picture)[1]), example, _MOST_CELLS))
            parts[-1]["weight"] *= _FRAME_WEIGHT
    elif whole:
        parts = [_stored(stored, example, _MOST_CELLS)]
    else:  # The stored patches already show it in its own surroundings.
        in_place = _stored(stored, example, _MOST_CELLS_IN_BOX)
        parts = [in_place, _viewed(network(), example, _KEYFRAME_SCALE, pasted_patches)]
    total = sum(part["weight"].sum() for part in parts)
    for number, part in enumerate(parts):
        part["part"], part["weight"] = number, part["weight"] / total
    return np.concatenate(parts)


def opinion_records(vector: Floats) -> Records:
    records = np.zeros(vector.size // BITS, RECORD)
    records["vector"], records["part"] = np.rint(127 * vector / abs(vector).max()).reshape(-1, BITS), OPINION_PART
    return records


def cell_records(grid: Floats, picture: Picture, box: Box) -> Records:
    """A query for what a box in a stored keyframe holds. It needs no network."""
    return _stored(grid, Marked(picture, box, None), _MOST_CELLS_IN_BOX)


def _cells_of(box: Box, picture_shape: tuple[int, ...], grid_shape: tuple[int, ...]) -> tuple[slice, slice]:
    """The rows and columns of a picture's grid that a box mostly covers: at least one of each."""

    def along(start: int, length: int, axis: int) -> slice:
        scale = grid_shape[axis] / picture_shape[axis]
        middle = int((start + length / 2) * scale)
        return slice(min(round(start * scale), middle), max(round((start + length) * scale), middle + 1))

    return along(box.y, box.height, 0), along(box.x, box.width, 1)


def _viewed(network: InferenceSession, example: Marked, cells: int, view: View = object_patches) -> Records:
    rows, columns = grid_for(example.box.width, example.box.height, cells)
    grid, weights = view(network, example, rows, columns), _weights(example, rows, columns)
    # What all its patches share, the object mostly shares with others of its kind.
    return _records(example, grid - _SHARED_PART * np.average(grid, axis=(0, 1), weights=weights), weights)


def _stored(grid: Floats, example: Marked, most: int) -> Records:
    inside = grid[_cells_of(example.box, example.picture.shape, grid.shape)]
    return _records(example, *_thinned(inside, _weights(example, *inside.shape[:2]), most))


def _weights(example: Marked, rows: int, columns: int) -> Floats:
    """A box's corners seldom show the object, so they count less. A mask says where it is."""
    if example.seen is not None:
        return (np.asarray(coverage(example, rows, columns), np.float32) + 0.01) ** 2
    y, x = ((np.arange(size, dtype=np.float32) + 0.5) / size - 0.5 for size in (rows, columns))
    return np.exp(-3 * (y[:, None] ** 2 + x**2))


def _thinned(grid: Floats, weights: Floats, most: int) -> tuple[Floats, Floats]:
    """Means over square blocks of cells, so that at most about so many are left."""
    side = math.ceil(math.sqrt(weights.size / most))
    sums, totals = grid * weights[..., None], weights
    for axis in (0, 1):
        starts = np.arange(0, weights.shape[axis], side)
        sums, totals = np.add.reduceat(sums, starts, axis), np.add.reduceat(totals, starts, axis)
    return sums, totals


def _records(example: Marked, grid: Floats, weights: Floats) -> Records:
    """Vectors of whole numbers make every product exact, in whatever order it is summed."""
    kept = weights > 0.02 * weights.max()
    records = np.zeros(kept.sum(), RECORD)
    records["vector"] = np.rint(unit(grid[kept]) * 400).clip(-127, 127)
    records["color"] = mean_colors(example.box.cut(example.picture), *weights.shape)[kept]
    records["place"] = np.argwhere(kept)
    records["weight"] = weights[kept] / weights[kept].sum()
    return records
