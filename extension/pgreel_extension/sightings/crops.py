"""A close look at the place where an object matched: its colors, its patches at a larger scale, and a tighter box."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from pgreel_extension.images.pictures import Box, Picture
from pgreel_extension.objects.outlines import Corners
from pgreel_extension.objects.patches import BITS, Floats, embed, grid_for, sharpened

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_CELLS, _MARGIN, _LEAST_PIXELS = 144, 0.35, 12
_TEMPERATURE = 0.04
_SAMPLES = 12
_CENTRAL = np.exp(-5 * ((np.mgrid[:_SAMPLES, :_SAMPLES] / (_SAMPLES - 1) - 0.5) ** 2).sum(axis=0)).ravel()


def in_pixels(corners: Corners, area: Sequence[int]) -> Box:
    """A box of at least one pixel, from shares of an area."""
    size = np.array(area[:1:-1])
    start = np.minimum(np.rint(corners[0] * size), size - 1)
    (top, left), (height, width) = (
        start.astype(int).tolist(),
        np.maximum(np.rint(corners[1] * size) - start, 1).astype(int).tolist(),
    )
    return Box(area[0] + left, area[1] + top, width, height)


def in_shares(box: Sequence[float], area: Sequence[int]) -> Corners:
    x, y, width, height = box
    return (np.array([[y, x], [y + height, x + width]]) - area[1::-1]) / area[:1:-1]


def overlap(a: Corners, b: Corners) -> float:
    """Intersection over union."""
    shared = (np.minimum(a[1], b[1]) - np.maximum(a[0], b[0])).clip(0).prod()
    return float(shared / ((a[1] - a[0]).prod() + (b[1] - b[0]).prod() - shared + 1e-12))


def cut(picture: Picture, corners: Corners) -> tuple[Picture, Corners]:
    """The pixels that a box touches, at least one, and their exact corners."""
    size = np.array(picture.shape[:2])
    start = np.clip((corners[0] * size).astype(int), 0, size - 1)
    end = np.clip(np.ceil(corners[1] * size).astype(int), start + 1, size)
    return picture[start[0] : end[0], start[1] : end[1]], np.array([start, end]) / size


def palette(picture: Picture, corners: Corners) -> Floats:
    """A grid of Lab colors over a box."""
    samples = cv2.resize(cut(picture, corners)[0], (_SAMPLES, _SAMPLES), interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(samples, cv2.COLOR_RGB2LAB).reshape(-1, 3).astype(np.float32)


def color_similarity(a: Floats, b: Floats, lightness: bool) -> float:
    """The cosine of two palettes' smoothed histograms, in which the middle of the box counts most."""
    scale = np.array([1 / 25, 1 / 10, 1 / 10] if lightness else [0, 1 / 8, 1 / 8], np.float32)
    both = (np.concatenate([a, b]) - 128) * scale
    squares = (both**2).sum(axis=1) / 2
    weights = np.kron(np.eye(2, dtype=np.float32), _CENTRAL.astype(np.float32))
    products = weights @ np.exp((both @ both.T - squares - squares[:, None]).clip(-30)) @ weights.T
    return float(products[0, 1] / np.sqrt(products[0, 0] * products[1, 1]))


class Window(NamedTuple):
    """The patches of a box and its surroundings."""

    class_token: Floats
    patches: Floats
    """Rows × columns × BITS."""
    extent: Corners
    box: Corners

    @classmethod
    def around(cls, network: InferenceSession, picture: Picture, box: Corners) -> Window:
        size = np.maximum((box[1] - box[0]) * picture.shape[:2], _LEAST_PIXELS)
        half = (size / 2 + _MARGIN * np.sqrt(size * np.sqrt(size.prod()))) / picture.shape[:2]
        part, extent = cut(picture, box.mean(axis=0) + np.array([-half, half]))
        token, grid = embed(network, part, *grid_for(part.shape[1], part.shape[0], _CELLS))
        return cls(token, sharpened(grid), extent, box)

    def centers(self) -> Corners:
        shape = np.array(self.patches.shape[:2])
        cells = np.indices(self.patches.shape[:2]).reshape(2, -1).T + 0.5
        return self.extent[0] + cells / shape * (self.extent[1] - self.extent[0])

    def inside(self) -> Floats:
        """The share of each cell that the box covers."""
        half = (self.extent[1] - self.extent[0]) / self.patches.shape[:2] / 2
        lengths = np.minimum(self.centers() + half, self.box[1]) - np.maximum(self.centers() - half, self.box[0])
        return (lengths.clip(0) / (2 * half)).prod(axis=1) + 1e-4

    def cosines(self, other: Window) -> Floats:
        return self.patches.reshape(-1, BITS) @ other.patches.reshape(-1, BITS).T

    def transfer(self, other: Window) -> Corners:
        """Where this window's box lies in another: the mean of two estimates whose errors differ."""
        cosines = self.cosines(other)
        return 0.4 * self._by_geometry(other, cosines) + 0.6 * self._by_segmentation(other, cosines)

    def _by_geometry(self, other: Window, cosines: Floats) -> Corners:
        """Shift and stretch the box as its mutually matching patches are. Outliers get less weight."""
        odds = np.exp((cosines - cosines.max()).astype(float) / _TEMPERATURE)
        mutual = odds / np.sqrt(np.outer(odds.sum(axis=1), odds.sum(axis=0)))
        votes = mutual * cosines.clip(1e-3) * self.inside()[:, None]
        ours, theirs = np.nonzero(votes > 0.02 * votes.max())
        here = (self.centers()[ours] - self.box.mean(axis=0)) / (self.box[1] - self.box[0])
        there, weights = other.centers()[theirs], votes[ours, theirs]
        for _ in range(5):
            shares = weights / weights.sum()
            anchor, center = shares @ here, shares @ there
            size = np.sqrt((shares @ (there - center) ** 2 + 1e-6) / (shares @ (here - anchor) ** 2 + 1e-4))
            weights = votes[ours, theirs] / (1 + 16 * (((there - center) / size - here + anchor) ** 2).sum(axis=1)) ** 2
        return (center - anchor * size + np.array([-size, size]) / 2).clip(0, 1)

    def _by_segmentation(self, other: Window, cosines: Floats) -> Corners:
        """The rectangle that best holds the cells which resemble the box's inside more than its surroundings."""
        odds = np.exp((cosines - cosines.max(axis=0)) / _TEMPERATURE)
        gains = (self.inside() @ odds / odds.sum(axis=0) - 0.42).reshape(other.patches.shape[:2])
        gains = cv2.resize(gains, None, fx=2, fy=2)
        sums = cv2.integral(gains)
        tops, bottoms = np.triu_indices(len(sums), 1)
        bands = sums[bottoms] - sums[tops]
        best = (bands[:, 1:] - np.minimum.accumulate(bands, axis=1)[:, :-1]).argmax()
        band, last = divmod(int(best), gains.shape[1])
        cells = np.array([[tops[band], bands[band, : last + 1].argmin()], [bottoms[band], last + 1]])
        return other.extent[0] + cells / gains.shape * (other.extent[1] - other.extent[0])
