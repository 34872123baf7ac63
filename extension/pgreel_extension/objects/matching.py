"""Scoring a keyframe's patches against a query, and finding where they match."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.errors import InputError
from pgreel_extension.objects.cells import Cells
from pgreel_extension.objects.patches import BITS, Floats
from pgreel_extension.objects.query import RECORD

_COLOR_SHARE, _COLOR_REACH = 0.2, 25
_COLOR_AXES = np.array([0.3, 1, 1]) ** 2 / _COLOR_REACH**2
_LAYOUT_SHARE = 0.4


class Query:
    def __init__(self, data: bytes) -> None:
        records = np.frombuffer(data[: len(data) // RECORD.itemsize * RECORD.itemsize], RECORD)
        self.positive = positive = records[records["example"] >= 0]
        weights = positive["weight"]
        if records.nbytes != len(data) or not len(weights) or not ((weights > 0) & (weights <= 1)).all():
            raise InputError("these bytes are not an object query")
        self._vectors = np.concatenate([positive, records[records["example"] < 0]])["vector"].astype(np.float32)
        # With these, a product with zeros and ones becomes the cosine with minus ones and ones.
        self._offsets = self._vectors.sum(axis=1, keepdims=True) / 2
        self._scales = 2 / np.sqrt(BITS * np.maximum((self._vectors**2).sum(axis=1, keepdims=True), 1))
        self._weights, self._colors = weights.astype(np.float64), positive["color"].astype(np.float64)
        self._places = positive["place"] @ np.array([1j, 1])
        parts = 256 * positive["example"].astype(int) + positive["part"]
        self._part_starts = np.flatnonzero(np.diff(parts, prepend=parts[0] - 1))
        self._examples = np.unique(positive["example"][self._part_starts], return_inverse=True)[1]
        lengths = np.diff(self._part_starts, append=len(positive))
        sides = np.maximum.reduceat(positive["place"], self._part_starts) + 1.0
        self._shares = (positive["place"] + 0.5) / np.repeat(sides, lengths, axis=0)
        self._each = np.arange(len(positive))

    def score(self, cells: Cells) -> float:
        """A power mean of each patch's best cosine: of order 3 within an example, and 6 over the examples.

        A match counts for less if its color differs, and a part's matches if they are not laid out as the part is.
        """
        cosines = self._cosines(cells)
        best = cosines.argmax(axis=1)
        unlike = np.sqrt((cells.colors[best] - self._colors) ** 2 @ _COLOR_AXES)
        matches = np.maximum(cosines[self._each, best], 0) * (1 - _COLOR_SHARE + _COLOR_SHARE * np.exp(-unlike))
        sums = np.bincount(self._examples, self._laid_out(self._weights * matches**3, best, cells.columns))
        return float((sums @ sums / len(sums)) ** (1 / 6))

    def locate(self, cells: Cells) -> NDArray[np.float64]:
        """The top left and bottom right of the object, as shares of the keyframe's height and width.

        The examples' box is stretched until its patches spread as their matches do, with little say for strays.
        """
        cosines = self._cosines(cells)
        best = cosines.argmax(axis=1)
        votes = weights = self._weights * np.maximum(cosines[self._each, best], 0.01) ** 2
        found = np.column_stack(np.divmod(best, cells.columns)) + 0.5
        for _ in range(4):
            shares = weights / weights.sum()
            here, there = self._shares - (anchor := shares @ self._shares), found - (center := shares @ found)
            size = np.sqrt((shares @ there**2 + 0.1) / (shares @ here**2 + 0.005))
            weights = votes / (1 + 10 * ((there / size - here) ** 2).sum(axis=1)) ** 2
        return ((center + size * [-anchor, 1 - anchor]) / [cells.rows, cells.columns]).clip(0, 1)

    def _cosines(self, cells: Cells) -> Floats:
        """Positive patches × cells. A match loses as much as the cell is more like a negative example."""
        cosines = self._vectors @ cells.bits.T
        cosines -= self._offsets
        cosines *= self._scales
        positive, negative = cosines[: len(self._each)], cosines[len(self._each) :]
        return positive - np.maximum(negative.max(axis=0) - positive, 0) if len(negative) else positive

    def _laid_out(self, votes: NDArray[np.float64], found: NDArray[np.intp], columns: int) -> NDArray[np.float64]:
        """Each part's sum of votes, less a share unless a shift, a turn and a scale take its patches to their matches.

        With places as complex numbers, the size of their correlation says how well the best such mapping fits.
        """
        here, there = self._places, found % columns + 1j * (found // columns)
        terms = np.array([here, there, here * here.conj(), there * there.conj(), there * here.conj()])
        totals = np.add.reduceat(votes, self._part_starts)
        a, b, aa, bb, ba = np.add.reduceat(terms * votes, self._part_starts, axis=1) / (totals + 1e-30)
        spread = (aa.real - abs(a) ** 2 + 0.1) * (bb.real - abs(b) ** 2 + 0.1)
        return totals * (1 - _LAYOUT_SHARE + _LAYOUT_SHARE * abs(ba - b * a.conj()) / np.sqrt(spread))
