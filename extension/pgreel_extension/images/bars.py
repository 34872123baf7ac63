"""Finding the bars of a letterboxed or pillarboxed picture. Every edge of a bar is found by `_between_bars`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.images.pictures import Box, Picture

Gray = NDArray[np.uint8]

BLACK = 14
"""The brightest level that counts as black."""

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_SMALLEST_AREA = 0.22  # A 2.39:1 film on an upright phone covers 0.235 of it.
_SMALLEST_NESTED_AREA = 0.12
_LIFTED_BLACK = 48  # Grading may lift bars to this level.
_NOISE, _LIT = 2, 8  # In levels above the bars.
_LIGHT = (np.arange(256) - np.arange(_LIFTED_BLACK + 1)[:, None] - _NOISE).clip(0, _LIT).astype(np.uint8)
_BLANK = 0.15  # The most light in a blank bar, as a share of the brightest line's.
_SHAPES = (16 / 9, 4 / 3, 2.39, 1.85, 9 / 16)
_DETAIL, _BLURRED = 256, 0.1  # At so many pixels a side, blurred bars have at most this share of the mean detail.


class _Strictness(NamedTuple):
    """What counts as a pair of bars. Light is a share of the brightest line's."""

    least_step: float
    """The rise in light at each bar's edge."""
    most_light: float
    """One bar must be blank. The other may have this much, from subtitles or a logo."""
    unevenness: float
    """By what share of the picture the two may differ in width."""


_CLEAR, _LIKELY = _Strictness(0.3, 0.25, 0.04), _Strictness(0.25, 0.4, 0)


def may_have_bars(picture: Picture) -> bool:
    """Whether two opposite edges are black. It is a quick test that most pictures fail."""
    edges = (picture[[0, -1]], picture[:, [0, -1]])
    return any((pair @ _LUMA >= BLACK + 0.5).mean() < 0.2 for pair in edges)


def inside_bars(picture: Picture) -> Box:
    """The area inside black bars, where there clearly are some. A title or a logo on black is left whole.

    For bars that are steady over several frames, pass their maximum.
    """
    whole = Box(0, 0, picture.shape[1], picture.shape[0])
    if not may_have_bars(picture):
        return whole
    import cv2  # Most queries end before this slow import.

    gray = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    lit = (gray > BLACK).view(np.uint8)
    box = _lit_area(lit, _CLEAR)
    inner = box.cut(lit)
    if inner.size < _SMALLEST_AREA * lit.size or np.count_nonzero(inner) < 0.4 * inner.size:
        return whole
    top, bottom = _without_fringe(gray[:, box.x : box.x + box.width], box.y, box.y + box.height)
    left, right = _without_fringe(gray[top:bottom].T, box.x, box.x + box.width)
    return Box(left, top, right - left, bottom - top)


def inside_graded_bars(gray: Gray, before: Box | None = None) -> Box:
    """The area inside the bars of a small frame from an edit, where they may be nested, gray, or under a logo.

    A copy and its source must end up with the same area, so this crops more readily than `inside_bars`. Stored frame
    signatures depend on its results. The area `before`, of the previous frame, stays while its bars are blank, as in
    a fade.
    """
    box = Box(0, 0, gray.shape[1], gray.shape[0])
    for _ in range(3):
        if (light := _light(box.cut(gray))) is None:
            break
        x, y, width, height = _lit_area(light, _LIKELY)
        inner = Box(box.x + x, box.y + y, width, height)
        if inner == box or width * height < _SMALLEST_NESTED_AREA * gray.size:
            break
        box = inner
    if before is None or before == box:
        return box
    if max(abs(old - new) for old, new in zip(before, box, strict=True)) < 2:
        return before
    gained = box.width * box.height - before.width * before.height
    if gained > 0 and before.x >= box.x and before.y >= box.y and (light := _light(gray)) is not None:
        return before if int(box.cut(light).sum()) - int(before.cut(light).sum()) < 0.05 * _LIT * gained else box
    return box


def inside_faint_bars(gray: Gray) -> Iterator[Box]:
    """Guesses for bars without a visible edge: each usual picture shape that leaves only black or blur outside."""
    import cv2

    height, width = gray.shape
    small = cv2.resize(gray, (_DETAIL, _DETAIL), interpolation=cv2.INTER_AREA)
    detail = cv2.convertScaleAbs(cv2.Laplacian(small, cv2.CV_16S)).clip(_NOISE) - _NOISE
    is_dark = min(gray[0, 0], gray[-1, -1]) <= BLACK
    for shape in _SHAPES:
        x, y = max(0, round((width - height * shape) / 2)), max(0, round((height - width / shape) / 2))
        if (x or y) and 2 * x < width and 2 * y < height:
            lines, bar, busy = (gray, y, detail.mean(axis=1)) if y else (gray.T, x, detail.mean(axis=0))
            is_black = is_dark and max(np.mean(each > BLACK) for each in (lines[:bar], lines[-bar:])) < 0.05
            inset = bar * _DETAIL // len(lines) - 2
            if is_black or (inset > 4 and max(busy[:inset].mean(), busy[-inset:].mean()) < _BLURRED * busy.mean()):
                yield Box(x, y, width - 2 * x, height - 2 * y)


def _light(gray: Gray) -> Gray | None:
    """How much brighter each pixel is than the corners, up to _LIT. None if the corners are too bright for bars."""
    import cv2

    black = sorted((gray.item(1, 1), gray.item(1, -2), gray.item(-2, 1), gray.item(-2, -2)))[1]
    return None if black > _LIFTED_BLACK else np.asarray(cv2.LUT(gray, _LIGHT[black]), np.uint8)


def _lit_area(light: Gray, strictness: _Strictness) -> Box:
    """The area between the bars at the top and bottom, and between those at the sides. Bars have no light."""
    import cv2

    rows = cv2.reduce(light, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32F).ravel()
    top, bottom = _between_bars(rows, strictness)
    columns = cv2.reduce(light[top:bottom], 0, cv2.REDUCE_SUM, dtype=cv2.CV_32F).ravel()
    left, right = _between_bars(columns, strictness)
    return Box(left, top, right - left, bottom - top)


def _between_bars(light: NDArray[Any], strictness: _Strictness) -> tuple[int, int]:
    """The range of lines between two steps up in light, which lie about equally far from both ends."""
    size, most = len(light), max(1, float(light.max()))
    if size < 8 or min(light.item(0), light.item(1), light.item(-2), light.item(-1)) > _BLANK * most:
        return 0, size
    lines = np.array([light, light[::-1]], np.float32) / most  # From each end.
    reach, slack = int(0.42 * size), int(strictness.unevenness * size)
    padded = np.hstack([lines[:, :1], lines[:, : reach + 2]])
    steps = (padded[:, 2:-1] + padded[:, 3:] - padded[:, :-3] - padded[:, 1:-2]) / 2  # Into line 1, line 2 and so on.
    outside = np.cumsum(lines[:, :reach], axis=1) / np.arange(1, reach + 1)
    steps[outside >= strictness.most_light] = 0
    # Pair each line of a blank bar with the best step within the slack at the other end.
    nearby = steps[::-1].take(np.arange(reach)[:, None] + np.arange(-slack, slack + 1), axis=1, mode="clip")
    pairs = np.where(outside < _BLANK, np.minimum(steps, nearby.max(axis=2)), 0)
    line, side = divmod(int(pairs.T.argmax()), 2)
    if pairs[side, line] < strictness.least_step:
        return 0, size
    edges = [line + 1, line + 1]
    edges[1 - side] = max(1, line + 1 + int(nearby[side, line].argmax()) - slack)
    start, end = (_steepest_rise(*each) for each in zip(lines, edges, strict=True))
    return start, size - end


def _steepest_rise(light: NDArray[Any], near: int) -> int:
    """The line, at most one away, that is brighter than the one before it by the most."""
    first = max(1, near - 1)
    return first + int(np.diff(light[first - 1 : near + 2]).argmax())


def _without_fringe(lines: NDArray[Any], start: int, end: int) -> tuple[int, int]:
    """Leave out a dim first or last line, where compression has bled the picture's color into a bar."""
    if start == 0 or end - start < 4:
        return start, end
    first, second, last_but_one, last = lines[[start, start + 1, end - 2, end - 1]].mean(axis=1).tolist()
    return start + (first < second / 2), end - (last < last_but_one / 2)
