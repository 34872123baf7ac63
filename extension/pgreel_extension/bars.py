"""Black bars around a picture."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.pictures import Box, Picture

BLACK = 14
"""The brightest level that counts as black."""

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_SMALLEST_AREA = 0.22  # A 2.39:1 film on an upright phone covers 0.235 of it.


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
