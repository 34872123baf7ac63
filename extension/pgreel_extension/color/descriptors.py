"""Dominant color descriptors as arrays, and the similarity of two colors that defines their distance."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.color.luv import to_luv

MAX_COLORS = 8
RADIUS = 60.0
"""The Luv distance at which the similarity of two colors reaches 0. Packs and reel._color_overlap depend on it."""

_COLOR_SHIFTS = np.array([10, 5, 0])
_VARIANCE_SHIFTS = np.array([2, 1, 0])


class Descriptors(NamedTuple):
    """One row for each descriptor, with room for eight colors. Those in use come first; the rest have percentage 0."""

    percentages: NDArray[np.integer]
    colors: NDArray[np.integer]
    """Five bits each of red, green and blue."""
    variances: NDArray[np.integer]
    """One bit each for L, u and v."""
    coherency: NDArray[np.integer]

    @classmethod
    def of(cls, percentages: Any, colors: Any, variances: Any, coherency: Any) -> Descriptors:
        """Make descriptors from colors and variances that have a last axis of three channels."""
        return cls(
            np.asarray(percentages, np.uint8),
            (colors << _COLOR_SHIFTS).sum(axis=-1).astype(np.uint16),
            (variances << _VARIANCE_SHIFTS).sum(axis=-1).astype(np.uint8),
            np.asarray(coherency, np.uint8),
        )

    @classmethod
    def from_sql(cls, values: Sequence[Mapping[str, Any]]) -> Descriptors:
        percentages = np.zeros((len(values), MAX_COLORS), int)
        colors, variances = np.zeros((2, len(values), MAX_COLORS, 3), int)
        for row, value in enumerate(values):
            used = row, slice(len(value["percentages"]))
            percentages[used], colors[used], variances[used] = value["percentages"], value["colors"], value["variances"]
        return cls.of(percentages, colors, variances, [value["spatial_coherency"] for value in values])

    @classmethod
    def joined(cls, parts: Sequence[Descriptors]) -> Descriptors:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Any) -> Descriptors:
        return Descriptors(*(field[rows] for field in self))

    def to_sql(self) -> list[dict[str, Any]]:
        """Values of the type reel.dominant_colors."""
        colors = channels(self.colors).tolist()
        variances = (self.variances[..., None] >> _VARIANCE_SHIFTS & 1).tolist()
        return [
            {
                "percentages": self.percentages[row, :count].tolist(),
                "colors": colors[row][:count],
                "variances": variances[row][:count],
                "spatial_coherency": int(self.coherency[row]),
            }
            for row, count in enumerate(self.counts())
        ]

    def counts(self) -> NDArray[np.intp]:
        return np.count_nonzero(self.percentages, axis=1)

    def weights(self) -> NDArray[np.float64]:
        """Each color's share. A percentage was rounded down, so half a step is added back."""
        shares = np.where(self.percentages > 0, self.percentages + 0.5, 0)
        return shares / shares.sum(axis=1, keepdims=True)

    def overlaps(self, others: Descriptors) -> NDArray[np.float64]:
        """For each pair of rows, the mean similarity of their colors, weighted by the colors' shares."""
        squared = sum((axis[self.colors][:, :, None] - axis[others.colors][:, None]) ** 2 for axis in palette())
        return np.einsum("ni,nij,nj->n", self.weights(), similarity(squared), others.weights())


def similarity(squared_distance: Any) -> Any:
    """Askey's kernel. It is positive definite in three dimensions, which makes the distance a metric."""
    return np.maximum(0.0, 1.0 - np.sqrt(squared_distance) / RADIUS) ** 2


def channels(colors: NDArray[np.integer]) -> NDArray[np.int64]:
    """Red, green and blue from 0 to 31, on a new last axis."""
    return colors[..., None] >> _COLOR_SHIFTS & 31


@cache
def palette() -> NDArray[np.floating]:
    """L, u and v of all 32,768 colors."""
    return to_luv(8 * channels(np.arange(2**15)), np.float64)
