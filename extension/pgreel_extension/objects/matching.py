"""Scoring a keyframe's patches against a query, and finding where they match."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.objects.cells import MOST_CELLS, Cells
from pgreel_extension.objects.patches import BITS, Floats, unit
from pgreel_extension.objects.products import LANES, multiply, tables_of
from pgreel_extension.objects.query import OPINION_PART, RECORD
from pgreel_extension.objects.second_opinion import combined, whitening
from pgreel_extension.runtime.compiled import entry, inner
from pgreel_extension.runtime.errors import InputError

Array = NDArray[Any]

_COLOR_SHARE, _COLOR_REACH, _LUMA_WEIGHT = 0.2, 25, 0.3
_LAYOUT_SHARE = 0.4
_ENDS_PART, _ENDS_EXAMPLE = 1, 2
_MOST_PATCHES = 60_000  # More than 200 examples have. Their tables take eight times the query's size.


class Query:
    """For use by one thread."""

    def __init__(self, data: bytes) -> None:
        records = np.frombuffer(data, RECORD, min(len(data) // RECORD.itemsize, _MOST_PATCHES))
        is_whole, is_opinion = records.nbytes == len(data), records["part"] == OPINION_PART
        records, opinions = records[~is_opinion], records[is_opinion]
        self.positive = positive = records[records["example"] >= 0]
        weights = positive["weight"]
        if not is_whole or len(opinions) % 3 or not len(weights) or not ((weights > 0) & (weights <= 1)).all():
            raise InputError("these bytes are not an object query")
        crops, is_negative = (
            unit(opinions["vector"].astype(np.float32).reshape(-1, 3 * BITS)),
            opinions["example"][::3] < 0,
        )
        self.opinion = None if is_negative.all() else unit(crops[~is_negative].sum(axis=0))
        """The mean whitened SigLIP vector of the positive examples, if they have any."""
        self._negative_opinions = crops[is_negative]
        # Each kind is repeated to fill its last table.
        kinds = [records[records["example"] < 0]["vector"], positive["vector"]]
        negatives, positives = (np.resize(each, (math.ceil(len(each) / LANES) * LANES, BITS)) for each in kinds)
        vectors = np.concatenate([negatives, positives])
        wide = vectors.astype(np.float32).reshape(-1, LANES, BITS)
        # With these, a product with zeros and ones becomes the cosine with minus ones and ones.
        offsets, scales = wide.sum(axis=2) / 2, 2 / np.sqrt(BITS * np.maximum((wide**2).sum(axis=2), 1))
        self._found, self._cosines = np.zeros(len(positives), np.int32), np.zeros(len(positives), np.float32)
        room = np.empty(LANES, np.int16), np.empty(MOST_CELLS, np.float32)
        self._search = (tables_of(vectors), offsets, scales, *room, self._found, self._cosines)

        examples = positive["example"].astype(int)
        ends_part = np.diff(256 * examples + positive["part"], append=-1) != 0
        ends = np.where(np.diff(examples, append=-1), _ENDS_EXAMPLE, _ENDS_PART * ends_part)
        self._patches = np.column_stack([weights, positive["color"], positive["place"], ends]).astype(np.float64)
        starts = np.flatnonzero(np.roll(ends_part, 1))
        sides = np.maximum.reduceat(positive["place"], starts) + 1.0
        self._shares = (positive["place"] + 0.5) / np.repeat(sides, np.diff(starts, append=len(positive)), axis=0)
        self._most_shares = (2 * sides / sides.max(axis=1, keepdims=True)).max(axis=0)
        """The most that a match's height and width can be, as shares of its longer side in the examples."""

    def score(self, cells: Cells) -> float:
        """A power mean of each patch's best cosine: of order 3 within an example, and 6 over the examples.

        A match counts for less if its color differs, and a part's matches if they are not laid out as the part is.
        """
        return _score(cells.data, cells.columns, self._patches, *self._search)

    def search_score(self, cells: Cells, embedding: Floats | None) -> float:
        """The patches' score, with SigLIP's second opinion where both the query and the keyframe have its vector."""
        if embedding is None or self.opinion is None:
            return self.score(cells)
        keyframe = whitening().of_picture(embedding)
        cosine = float(keyframe @ self.opinion)
        if len(self._negative_opinions):  # As for a patch, it loses as much as it is more like a negative example.
            cosine -= max(float((self._negative_opinions @ keyframe).max()) - cosine, 0)
        return combined(self.score(cells), cosine)

    def locate(self, cells: Cells) -> NDArray[np.float64]:
        """The top left and bottom right of the object, as shares of the keyframe's height and width.

        The examples' box is stretched until its patches spread as their matches do. Outliers get less weight.
        """
        self.score(cells)
        count = len(self.positive)
        votes = weights = self._patches[:, 0] * np.maximum(self._cosines[:count], 0.01) ** 2
        found = np.column_stack(np.divmod(self._found[:count], cells.columns)) + 0.5
        for _ in range(4):
            shares = weights / weights.sum()
            here, there = self._shares - (anchor := shares @ self._shares), found - (center := shares @ found)
            size = np.sqrt((shares @ there**2 + 0.1) / (shares @ here**2 + 0.005))
            # A single row of patches has no spread to compare with.
            size = np.minimum(size, self._most_shares * size[self._most_shares.argmax()])
            weights = votes / (1 + 10 * ((there / size - here) ** 2).sum(axis=1)) ** 2
        return ((center + size * [-anchor, 1 - anchor]) / [cells.rows, cells.columns]).clip(0, 1)


@entry
def _score(
    cells: Array,
    columns: int,
    patches: Array,
    tables: Array,
    offsets: Floats,
    scales: Floats,
    products: Array,
    rivals: Floats,
    found: Array,
    cosines: Floats,
) -> float:
    """Leaves each positive patch's best cell in `found`, and how well that matches in `cosines`."""
    negative = len(tables) - len(found) // LANES
    for cell in range(len(cells)):
        rivals[cell] = -1
    for table in range(negative):
        _raise_rivals(cells, tables[table], offsets[table], scales[table], products, rivals)
    for table in range(negative, len(tables)):
        lanes = slice((table - negative) * LANES, (table - negative + 1) * LANES)
        _find(cells, tables[table], offsets[table], scales[table], products, rivals, found[lanes], cosines[lanes])
    return _combine(cells, columns, patches, found, cosines)


@inner
def _raise_rivals(cells: Array, table: Array, offsets: Floats, scales: Floats, products: Array, rivals: Floats) -> None:
    """Keep in `rivals` each cell's best cosine with a patch of a negative example."""
    for cell in range(len(cells)):
        multiply(table, cells[cell], products)
        rival = rivals[cell]
        for lane in range(LANES):
            cosine = (np.float32(products[lane]) - offsets[lane]) * scales[lane]
            rival = cosine if cosine > rival else rival
        rivals[cell] = rival


@inner
def _find(
    cells: Array,
    table: Array,
    offsets: Floats,
    scales: Floats,
    products: Array,
    rivals: Floats,
    found: Array,
    cosines: Floats,
) -> None:
    """A match loses as much as the cell is more like a negative example."""
    for lane in range(LANES):
        cosines[lane] = -np.inf
    for cell in range(len(cells)):
        multiply(table, cells[cell], products)
        rival = rivals[cell]
        for lane in range(len(found)):
            cosine = (np.float32(products[lane]) - offsets[lane]) * scales[lane]
            cosine = cosine - (rival - cosine) if rival > cosine else cosine
            better = cosine > cosines[lane]
            found[lane] = np.int32(cell) if better else found[lane]
            cosines[lane] = cosine if better else cosines[lane]


@inner
def _combine(cells: Array, columns: int, patches: Array, found: Array, cosines: Floats) -> float:
    """A part loses a share of its votes unless a shift, a turn and a scale take its patches to their matches.

    With places as complex numbers, the size of their correlation says how well the best such mapping fits.
    """
    votes = here_squares = there_squares = example = squares = examples = 0.0
    heres = theres = crossed = 0j
    for patch in range(len(patches)):
        weight, luma, blue, red, row, column, ends = patches[patch]
        color = cells[found[patch], BITS // 8 :]
        unlike = math.sqrt((_LUMA_WEIGHT * (color[0] - luma)) ** 2 + (color[1] - blue) ** 2 + (color[2] - red) ** 2)
        match = max(cosines[patch], 0) * (1 - _COLOR_SHARE + _COLOR_SHARE * math.exp(-unlike / _COLOR_REACH))
        vote = weight * match**3
        here, there = complex(column, row), complex(found[patch] % columns, found[patch] // columns)
        votes, heres, theres = votes + vote, heres + vote * here, theres + vote * there
        here_squares, there_squares = here_squares + vote * _square(here), there_squares + vote * _square(there)
        crossed += vote * there * here.conjugate()
        if ends:
            share = 1 / (votes + 1e-30)
            here, there = share * heres, share * theres
            spread = (share * here_squares - _square(here) + 0.1) * (share * there_squares - _square(there) + 0.1)
            fit = math.sqrt(_square(share * crossed - there * here.conjugate()) / spread)
            example += votes * (1 - _LAYOUT_SHARE + _LAYOUT_SHARE * fit)
            votes = here_squares = there_squares = 0.0
            heres = theres = crossed = 0j
        if ends == _ENDS_EXAMPLE:
            squares, examples, example = squares + example**2, examples + 1, 0.0
    return (squares / examples) ** (1 / 6)


@inner
def _square(number: complex) -> float:
    return number.real**2 + number.imag**2
