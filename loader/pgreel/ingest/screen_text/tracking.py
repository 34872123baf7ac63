"""Telling, without a network, where a frame may have new text and whether a known line is still there.

Both work on edges: the horizontal gradient of a reduced frame, which is strong at the stems of letters.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pgreel_extension.images.pictures import Box, Picture

Edges = NDArray[np.int16]
Cells = NDArray[np.bool_]

CELL = 8
_STRONG, _BOLD = 140, 360
"""The gradients at steps of 35 and 90 levels."""
_FEWEST_EDGES = 8
_LEAST_LIKENESS = 0.6
_FAINTEST = 0.15
_REACH = 0.15
"""How far a line may move between two samples, as a share of the frame."""


def edges_of(picture: Picture) -> Edges:
    return np.asarray(cv2.Sobel(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.CV_16S, 1, 0), np.int16)


class Survey(NamedTuple):
    has_edges: Cells
    steady: Cells
    """Its edges are as in the previous sample."""
    new: Cells
    """The detector has not seen its edges."""
    bold: Cells
    """It has the contrast of a caption."""


def survey(edges: Edges, previous: Edges, examined: Edges) -> Survey:
    strength = np.abs(edges)
    strong = strength > _STRONG
    count = _count(strong)
    has_edges = count >= _FEWEST_EDGES
    stayed = _count(strong & (3 * np.abs(edges - previous) < strength))
    came = _count(strong & (3 * np.abs(edges - examined) > 2 * strength))
    bold = _count(strength > _BOLD) >= _FEWEST_EDGES
    return Survey(has_edges, has_edges & (stayed > 0.75 * count), has_edges & (came > 0.4 * count), bold)


def in_rows(cells: Cells) -> Cells:
    """The cells that are part of three side by side, as those of a word are."""
    return cv2.morphologyEx(cells.view(np.uint8), cv2.MORPH_OPEN, np.ones((1, 3), np.uint8)).astype(bool)


def _count(pixels: NDArray[np.bool_]) -> NDArray[np.uint8]:
    size = pixels.shape[1] // CELL, pixels.shape[0] // CELL
    return np.asarray(cv2.resize(pixels.view(np.uint8) * CELL**2, size, interpolation=cv2.INTER_AREA), np.uint8)


class Template:
    """The edges of a line when it was read, and where it was last seen."""

    def __init__(self, edges: Edges, box: Box) -> None:
        self._edges = edges[box.y : box.y + box.height, box.x : box.x + box.width].astype(np.float32)
        self._energy = float(np.linalg.norm(self._edges)) + 1
        self.box = Box(box.x, box.y, self._edges.shape[1], self._edges.shape[0])
        self._step = (0, 0)

    def follow(self, edges: Edges) -> bool:
        """Move to where the line is in the next sample. False if it is gone, or if some of its letters changed."""
        x, y, width, height = self.box
        (dx, dy), wide = self._step, round(_REACH * max(edges.shape))
        for reach in (0, 2, wide):
            left, top = max(0, x + dx - reach), max(0, y + dy - reach)
            around = edges[top : max(0, y + dy + height + reach), left : max(0, x + dx + width + reach)]
            if around.shape[0] < height or around.shape[1] < width:
                continue
            across = down = 0
            if reach:
                likeness = cv2.matchTemplate(around.astype(np.float32), self._edges, cv2.TM_CCORR_NORMED)
                across, down = cv2.minMaxLoc(likeness)[3]
            least = _LEAST_LIKENESS if reach == 2 else 0.8  # Other lines in the same type are somewhat alike.
            if self._matches(around[down : down + height, across : across + width], least):
                self.box = Box(left + across, top + down, width, height)
                self._step = (self.box.x - x, self.box.y - y)
                return True
        return False

    def has_trace(self, edges: Edges) -> bool:
        """Whether the line's place still looks somewhat like it."""
        x, y, width, height = self.box
        patch = edges[y : y + height, x : x + width].astype(np.float32)
        energy = float(np.linalg.norm(patch))
        return energy >= _FAINTEST * self._energy and float(np.vdot(patch, self._edges)) > 0.3 * energy * self._energy

    def _matches(self, edges: Edges, least_likeness: float) -> bool:
        """Fading does not matter. Noise and a moving background touch all letters alike, and a new text only some."""
        patch = edges.astype(np.float32)
        if (energy := float(np.linalg.norm(patch))) < _FAINTEST * self._energy:
            return False
        columns = np.square(patch / energy - self._edges / self._energy).sum(axis=0)
        if 1 - columns.sum() / 2 < least_likeness:
            return False
        letter = min(len(columns), max(3, self.box.height // 2))
        unlike = np.convolve(columns, np.ones(letter), "valid") * len(columns) / (2 * letter)
        return bool(unlike.max() <= 0.08 + 5 * np.median(unlike))
