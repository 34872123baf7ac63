"""Scoring a keyframe's patches against a query, and finding where they match."""

from __future__ import annotations

import numpy as np

from pgreel_extension.errors import InputError
from pgreel_extension.objects.patches import BITS, Floats
from pgreel_extension.objects.query import RECORD


class Query:
    def __init__(self, data: bytes) -> None:
        records = np.frombuffer(data[: len(data) // RECORD.itemsize * RECORD.itemsize], RECORD)
        positive = records["example"] >= 0
        weights = records["weight"][positive]
        if records.nbytes != len(data) or not len(weights) or not ((weights > 0) & (weights <= 1)).all():
            raise InputError("these bytes are not an object query")
        vectors = np.concatenate([records["vector"][positive], records["vector"][~positive]]).astype(np.float32)
        self._vectors = np.ascontiguousarray(vectors.T)
        # With these, a product with zeros and ones becomes the cosine with minus ones and ones.
        self._offsets = vectors.sum(axis=1) / 2
        self._scales = 2 / np.sqrt(BITS * np.maximum((vectors**2).sum(axis=1), 1))
        self._weights = weights.astype(np.float64)
        self._examples = np.unique(records["example"][positive], return_inverse=True)[1]

    def score(self, bits: Floats) -> float:
        """A power mean of each patch's best cosine: of order 3 within an example, and 6 over the examples."""
        if len(self._weights) < len(self._scales):
            best = self._cosines(bits).max(axis=0)
        else:
            best = ((bits.reshape(-1, BITS) @ self._vectors).max(axis=0) - self._offsets) * self._scales
        sums = np.bincount(self._examples, self._weights * np.maximum(best, 0) ** 3)
        return float((sums @ sums / len(sums)) ** (1 / 6))

    def locate(self, bits: Floats) -> tuple[int, int, int, int]:
        """The first column and row, and the width and height, of the cells where the object is."""
        heat = self._cosines(bits).max(axis=1).reshape(bits.shape[:2])
        level = _LEVEL * heat.max() + (1 - _LEVEL) * np.median(heat)
        return _richest_rectangle(heat - level)

    def _cosines(self, bits: Floats) -> Floats:
        """Cells × positive patches. A match loses as much as the cell is more like a negative example."""
        cosines = (bits.reshape(-1, BITS) @ self._vectors - self._offsets) * self._scales
        positive, negative = np.split(cosines, [len(self._weights)], axis=1)
        return positive - np.maximum(negative.max(axis=1, keepdims=True, initial=-1) - positive, 0)


_LEVEL = 0.5


def _richest_rectangle(values: Floats) -> tuple[int, int, int, int]:
    """The x, y, width and height of the cells with the greatest sum."""
    if values.shape[0] > values.shape[1]:
        y, x, height, width = _richest_rectangle(values.T)
        return x, y, width, height
    if values.max() <= 0:
        return 0, 0, values.shape[1], values.shape[0]
    sums = np.zeros(np.add(values.shape, 1), np.float32)
    sums[1:, 1:] = values.cumsum(axis=0).cumsum(axis=1)
    tops, bottoms = np.nonzero(np.less.outer(*[np.arange(len(sums))] * 2))
    bands = sums[bottoms] - sums[tops]
    band, right = divmod(int((bands - np.minimum.accumulate(bands, axis=1)).argmax()), sums.shape[1])
    left = int(bands[band, : max(right, 1)].argmin())
    return left, int(tops[band]), max(right - left, 1), int(bottoms[band] - tops[band])
