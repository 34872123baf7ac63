"""The part of a small gray frame that its signature describes.

An edit puts bars around some shots only, around the bars that they had, and a logo on top. What counts here is that a
copy and its source end up with the same part, so this trims more readily than `bars.inside_bars` may for a keyframe.
"""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import NDArray

from pgreel_extension.images.pictures import Box

Gray = NDArray[np.uint8]

_LIFTED_BLACK = 48  # Grading may lift bars to this level.
_NOISE, _LIT = 2, 8  # In levels above the bars.
_LIGHT = (np.arange(256) - np.arange(_LIFTED_BLACK + 1)[:, None] - _NOISE).clip(0, _LIT).astype(np.uint8)
_SMALLEST_AREA = 0.12


def framing(gray: Gray, before: Box | None = None) -> Box:
    """A frame less its bars. The bars of the frame before stay as long as they are blank, as through a fade."""
    box = Box(0, 0, gray.shape[1], gray.shape[0])
    for _ in range(3):
        part = box.cut(gray)
        if (light := _light(part)) is None:
            break
        top, bottom = _between_bars(cv2.reduce(light, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32F).ravel())
        left, right = _between_bars(cv2.reduce(light[top:bottom], 0, cv2.REDUCE_SUM, dtype=cv2.CV_32F).ravel())
        inner = Box(box.x + left, box.y + top, right - left, bottom - top)
        if inner == box or inner.width * inner.height < _SMALLEST_AREA * gray.size:
            break
        box = inner
    if before is None or before == box:
        return box
    if max(abs(old - new) for old, new in zip(before, box, strict=True)) < 2:
        return before
    given_up = box.width * box.height - before.width * before.height
    if given_up > 0 and before.x >= box.x and before.y >= box.y and (light := _light(gray)) is not None:
        return before if int(box.cut(light).sum()) - int(before.cut(light).sum()) < 0.05 * _LIT * given_up else box
    return box


def _light(gray: Gray) -> Gray | None:
    """How far each pixel stands out from the corners, up to _LIT; None if those are too bright for bars."""
    black = sorted((gray.item(1, 1), gray.item(1, -2), gray.item(-2, 1), gray.item(-2, -2)))[1]
    if black > _LIFTED_BLACK:
        return None
    return np.asarray(cv2.LUT(gray, _LIGHT[black]), np.uint8)


def _between_bars(light: NDArray[np.generic]) -> tuple[int, int]:
    """The lines between two steps up from blank, about equally far from both sides."""
    size, most = len(light), max(1, float(light.max()))
    if min(light.item(0), light.item(1), light.item(-2), light.item(-1)) > 0.15 * most:
        return 0, size
    reach = int(0.42 * size)
    shares = np.array([light[: reach + 2], light[: -reach - 3 : -1]], np.float32) / most
    padded = np.hstack([shares[:, :1], shares])
    steps = (shares[:, 1:-1] + shares[:, 2:] - padded[:, :-3] - padded[:, 1:-2]) / 2  # Into line 1, line 2 and so on.
    outside = np.cumsum(shares[:, :reach], axis=1) / np.arange(1, reach + 1)
    both = np.where((outside.min(axis=0) < 0.15) & (outside.max(axis=0) < 0.4), steps.min(axis=0), 0)
    line = 1 + int(both.argmax())
    if both[line - 1] < 0.25:
        return 0, size
    first = max(1, line - 1)
    start, end = (first + np.diff(shares[:, first - 1 : line + 2], axis=1).argmax(axis=1)).tolist()
    return start, size - end
