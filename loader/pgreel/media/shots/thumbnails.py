"""A frame as the shot detector sees it, and the ways to compare two of them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pgreel.media.footage import Frame
from pgreel_extension.images.bars import BLACK

UNLIKE = 0.39
"""The likeness below which two frames show different things."""

_WIDTH, _HEIGHT = 64, 36
_BLOCK_WIDTH, _BLOCK_HEIGHT = 16, 12
_REACH_X, _REACH_Y = 12, 8
_FLAT = 3.0


@dataclass(frozen=True)
class Boundary:
    """The first frame of a shot, and the times between which the picture belongs to neither side."""

    frame: int
    time_s: float
    mixed_s: tuple[float, float] = (0.0, 0.0)


class Match(NamedTuple):
    """How well the blocks of one frame's detail are found in another's."""

    together: float
    """After the best camera move, with a pixel's slack for each block."""
    singly: float
    """With each block at its own best place."""


class Thumbnail:
    def __init__(self, frame: Frame) -> None:
        self.number, self.time_s = frame.number, frame.time_s
        self._large = frame.rgb(2 * _WIDTH, 2 * _HEIGHT)
        self.picture = frame.rgb(_WIDTH, _HEIGHT)
        self.coarse = frame.rgb(_WIDTH // 2, _HEIGHT // 2)
        self.gray = cv2.cvtColor(self.picture, cv2.COLOR_RGB2GRAY)
        darkest, brightest, *_ = cv2.minMaxLoc(self.gray)
        self.black = brightest <= BLACK and self.coarse.max() <= 2 * BLACK
        self.blank = self.black or (brightest - darkest < 10 * _FLAT and cv2.meanStdDev(self.coarse)[1].max() < _FLAT)
        """Of one color, so that it says nothing about what the shot shows."""
        self.level = cv2.mean(self.gray)[0]
        self.faded = self.level < 4 or (self.blank and not 30 < self.level < 225)
        """Black or white, but perhaps for a channel's logo."""

    @cached_property
    def fine(self) -> NDArray[Any]:
        """Gray at twice the size, where a line of small lettering still shows."""
        return cv2.cvtColor(self._large, cv2.COLOR_RGB2GRAY)

    @cached_property
    def background(self) -> NDArray[Any]:
        """The fine picture without lettering and lines."""
        return cv2.medianBlur(self.fine, 7)

    @cached_property
    def detail(self) -> NDArray[np.float32]:
        """Edges and texture, without lighting."""
        return np.subtract(cv2.GaussianBlur(self.gray, (3, 3), 0.7), cv2.blur(self.gray, (9, 9)), dtype=np.float32)

    @cached_property
    def energy(self) -> float:
        """The mean square of the detail, never quite 0."""
        return cv2.norm(self.detail, cv2.NORM_L2SQR) / self.detail.size + 0.05

    @cached_property
    def _evened_palette(self) -> NDArray[Any]:
        return _palette(cv2.convertScaleAbs(self.picture, alpha=(100 / max(self.level, 20)) ** 0.8))

    def recoloring(self, other: Thumbnail) -> float:
        """The share of colors that the two do not have in common, regardless of place and largely of exposure."""
        return cv2.norm(self._evened_palette, other._evened_palette, cv2.NORM_L2SQR) / 2

    def colors_foreign_to_blend(self, one: Thumbnail, other: Thumbnail) -> float:
        """The share of its colors that an even blend of two others lacks."""
        blend = cv2.addWeighted(one.picture, 0.5, other.picture, 0.5, 0)
        return cv2.norm(_palette(self.picture), _palette(blend), cv2.NORM_L2SQR) / 2

    def correlation(self, other: Thumbnail) -> float:
        """How well the detail correlates in place."""
        apart = cv2.norm(self.detail, other.detail, cv2.NORM_L2SQR) / self.detail.size + 0.1
        return (self.energy + other.energy - apart) / (2 * (self.energy * other.energy) ** 0.5)

    def difference(self, other: Thumbnail) -> float:
        """The mean difference in levels."""
        return cv2.norm(self.coarse, other.coarse, cv2.NORM_L1) / self.coarse.size

    def squared_distance(self, other: Thumbnail) -> float:
        return cv2.norm(self.coarse, other.coarse, cv2.NORM_L2SQR)

    def likeness(self, other: Thumbnail) -> float:
        """About 0.25 for unrelated pictures, and mostly above 0.45 for neighbors in a shot, however lit."""
        return self.match(other).together

    def match(self, other: Thumbnail) -> Match:
        padded = cv2.copyMakeBorder(other.detail, _REACH_Y, _REACH_Y, _REACH_X, _REACH_X, cv2.BORDER_REFLECT)
        votes, total = np.zeros((2 * _REACH_Y + 1, 2 * _REACH_X + 1), np.float32), 1e-3
        singly = 0.0
        for y in range(0, _HEIGHT, _BLOCK_HEIGHT):
            for x in range(0, _WIDTH, _BLOCK_WIDTH):
                block = self.detail[y : y + _BLOCK_HEIGHT, x : x + _BLOCK_WIDTH]
                around = padded[y : y + _BLOCK_HEIGHT + 2 * _REACH_Y, x : x + _BLOCK_WIDTH + 2 * _REACH_X]
                if weight := min(4.0, cv2.norm(block) / block.size**0.5):
                    scores = cv2.matchTemplate(around, block, cv2.TM_CCORR_NORMED)
                    votes += weight * cv2.dilate(scores, None)  # type: ignore[call-overload]
                    singly += weight * cv2.minMaxLoc(scores)[1]
                    total += weight
        return Match(float(votes.max()) / total, singly / total)

    def difference_after_pan(self, other: Thumbnail) -> float:
        """The root mean square difference in levels that the best camera move leaves."""
        inner = cv2.blur(self.picture, (5, 5))[_REACH_Y // 2 : -_REACH_Y // 2, _REACH_X:-_REACH_X]
        squares = cv2.matchTemplate(cv2.blur(other.picture, (5, 5)), inner, cv2.TM_SQDIFF)
        return float(max(0, squares.min()) / inner.size) ** 0.5

    def pattern_correlation(self, other: Thumbnail) -> float:
        """Near 1 if the two have the same pattern of light and color, whatever the levels."""
        return float(cv2.matchTemplate(self.coarse, other.coarse, cv2.TM_CCOEFF_NORMED).item())

    def outshines(self, other: Thumbnail) -> bool:
        """Whether it is brighter, and hardly anywhere darker."""
        gain = self.gray.astype(np.int16) - other.gray
        return bool(gain.mean() > 8 and (gain < -12).mean() < 0.1)

    def has_moved_on_from(self, other: Thumbnail) -> bool:
        """Whether enough has changed to be worth a keyframe: more than noise, a clock or a cursor."""
        changed = cv2.absdiff(self.picture, other.picture).max(axis=2) > 20
        return bool(changed.mean() > 0.025)


def _palette(picture: NDArray[Any]) -> NDArray[Any]:
    """The square root of the color histogram, which has unit length."""
    return np.sqrt(cv2.calcHist([picture], [0, 1, 2], None, [8, 8, 8], [0, 256] * 3).ravel() / (_WIDTH * _HEIGHT))
