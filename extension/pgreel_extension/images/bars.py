"""Black bars and plain margins around a picture."""

from __future__ import annotations

from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.images.pictures import Box, Picture

BLACK = 14
"""The brightest level that counts as black."""

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_SMALLEST_AREA = 0.22  # A 2.39:1 film on an upright phone covers 0.235 of it.
_MOST_PIECES = 60
_PLAIN, _CRISP = 20, 64
"""The most levels by which a pixel of a margin differs from its color, and the least by which one of artwork does."""


class Content(NamedTuple):
    """What lies inside plain margins."""

    box: Box
    contrast: NDArray[np.uint8]
    """By how many levels each pixel of the box differs from the margins."""
    color: NDArray[np.int16]
    """That of the margins."""
    is_centered: bool
    """Whether it lies in the middle, and most of the picture's rim has that color."""

    @property
    def is_photograph(self) -> bool:
        """Whether it fills its box with many levels. A stripe of a flag is no bar."""
        shares = np.bincount(self.contrast[::3, ::3].ravel()) / self.contrast[::3, ::3].size
        return bool(shares[: _PLAIN // 2].sum() < 0.1 and np.sort(shares)[-8:].sum() < 0.7)

    @property
    def is_one_thing(self) -> bool:
        """As in a logo file. A slide or a page of credits has its many letters, and a night scene its lights."""
        import cv2

        return self.is_centered and cv2.connectedComponents((self.contrast > _CRISP).view(np.uint8))[0] <= _MOST_PIECES

    def artwork(self) -> NDArray[np.bool_] | None:
        """The pixels of a crisp shape on white or black, unlike a glow or small print. Another color may be its own."""
        crisp, is_blank = self.contrast > _CRISP, self.color.max() < _PLAIN or self.color.min() > 255 - _PLAIN
        return crisp if is_blank and crisp.sum() > 0.75 * (self.contrast > _PLAIN).sum() else None


def inside_margins(picture: Picture) -> Content | None:
    """None unless most of the picture's rim or all of one edge has one color, and something differs from it."""
    edges = [each.astype(np.int16) for each in (picture[0], picture[-1], picture[:, 0], picture[:, -1])]
    rim = np.concatenate(edges)
    color = np.median(rim, axis=0).astype(np.int16)
    if not (is_surrounded := bool((abs(rim - color).max(axis=1) <= _PLAIN).mean() > 0.6)):
        if not (plain := [edge[0] for edge in edges if abs(edge - edge[0]).max() <= _PLAIN // 2]):
            return None
        color = plain[0]
    distances = abs(np.arange(256) - color[:, None]).astype(np.uint8)
    contrast = reduce(np.maximum, (distances[channel][picture[..., channel]] for channel in range(3)))
    if (box := Box.around(contrast > _PLAIN)) is None:
        return None
    offsets = (box.y + box.height / 2, box.x + box.width / 2) / np.array(contrast.shape) - 0.5
    return Content(box, box.cut(contrast), color, is_surrounded and bool(abs(offsets).max() < 0.08))


def without_bars(picture: Picture) -> Picture:
    """A screenshot less its black bars, and less a plain frame or bar of any color. Bold letters have no bars."""
    content = inside_margins(picture)
    is_logo = (
        content is not None and min(content.box[:2]) > 0 and content.is_one_thing and content.artwork() is not None
    )
    if not is_logo and (inner := inside_bars(picture).cut(picture)).shape != picture.shape:
        picture, content = inner, inside_margins(inner)
    return content.box.cut(picture) if content is not None and content.is_photograph else picture


def may_have_bars(picture: Picture) -> bool:
    """Whether two opposite edges are black."""
    edges = (picture[[0, -1]], picture[:, [0, -1]])
    return any((pair @ _LUMA >= BLACK + 0.5).mean() < 0.2 for pair in edges)


def inside_bars(picture: Picture) -> Box:
    """The picture less its bars: black bands on opposite sides, about equally wide, with straight edges.

    For bars that are steady over several frames, pass their maximum.
    """
    height, width = picture.shape[:2]
    if not may_have_bars(picture):
        return Box(0, 0, width, height)
    import cv2  # Most queries are spared it.

    gray = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    lit = (gray > BLACK).view(np.uint8)
    top, bottom = _between_bars(cv2.reduce(lit, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel())
    left, right = _between_bars(cv2.reduce(lit[top:bottom], 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel())
    inner = lit[top:bottom, left:right]
    if inner.size < _SMALLEST_AREA * lit.size or np.count_nonzero(inner) < 0.4 * inner.size:  # A title or a logo.
        return Box(0, 0, width, height)
    top, bottom = _without_fringe(gray[:, left:right], top, bottom)
    left, right = _without_fringe(gray[top:bottom].T, left, right)
    return Box(left, top, right - left, bottom - top)


def _without_fringe(lines: NDArray[Any], start: int, end: int) -> tuple[int, int]:
    """Color bleeds into the first line of a bar."""
    if start == 0 or end - start < 4:
        return start, end
    first, second, last_but_one, last = lines[[start, start + 1, end - 2, end - 1]].mean(axis=1).tolist()
    return start + (first < second / 2), end - (last < last_but_one / 2)


def _between_bars(lit: NDArray[Any]) -> tuple[int, int]:
    """The range of lines between two bars, from the count of lit pixels in each line."""
    size = len(lit)
    share = lit.astype(np.float32) / max(1, int(lit.max()))
    # Subtitles light a part of a bar, so a bar is measured on its cleaner side and checked on the other.
    for near in sorted((share, share[::-1]), key=lambda side: -int(np.argmax(side > 0.25))):
        far, start = near[::-1], int(np.argmax(near > 0.25))
        if start == 0 or not _is_edge(near, start):
            continue
        slack = max(2, size // 25)
        for other in sorted(range(max(1, start - slack), start + slack + 1), key=lambda line: abs(line - start)):
            if start + other < size and far[other] > 0.25 >= far[other - 1] and _is_edge(far, other):
                return (start, size - other) if near is share else (other, size - start)
    return 0, size


def _is_edge(share: NDArray[Any], line: int) -> bool:
    return bool(share[line : line + 2].max() - share[max(0, line - 2)] > 0.35 and share[:line].mean() < 0.2)
