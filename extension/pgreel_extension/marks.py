"""Finding what an example's box or mask marks in its picture."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pgreel_extension.errors import InputError
from pgreel_extension.pictures import Box, Picture, read_picture

Numbers = Sequence[int] | None


class Marked(NamedTuple):
    picture: Picture
    box: Box
    """In pixels of `picture`."""
    seen: NDArray[np.bool_] | None
    """Which pixels of the box a mask lets through."""


def read_marked(image: bytes, area: Numbers, box: Numbers, mask: bytes | None) -> Marked:
    """With an `area`, the image shows that part of a frame at any size, and the box and the mask refer to the frame."""
    picture = read_picture(image)
    height, width = picture.shape[:2]
    shown = Box(0, 0, width, height) if area is None else Box.inside(area, 2**31, 2**31)
    wanted = shown if box is None else _within(box, shown, of_frame=area is not None)
    left, across = _scaled(wanted.x - shown.x, wanted.width, width, shown.width)
    top, down = _scaled(wanted.y - shown.y, wanted.height, height, shown.height)
    if mask is None:
        return Marked(picture, Box(left, top, across, down), None)
    marks = Image.fromarray(wanted.cut(read_picture(mask)).max(axis=2))
    seen = np.asarray(marks.resize((across, down), Image.Resampling.BOX))
    if not seen.any():
        raise InputError("the mask marks nothing in the described part of the picture")
    return Marked(picture, Box(left, top, across, down), seen > seen.max() // 2)


def _within(box: Sequence[int], shown: Box, of_frame: bool) -> Box:
    if not of_frame:
        return Box.inside(box, shown.width, shown.height)
    x, y, width, height = Box.inside(box, 2**31, 2**31)
    left, top = max(x, shown.x), max(y, shown.y)
    right, bottom = min(x + width, shown.x + shown.width), min(y + height, shown.y + shown.height)
    if right <= left or bottom <= top:
        raise InputError(f"the box {list(box)} lies outside the keyframe's area, which is {list(shown)}")
    return Box(left, top, right - left, bottom - top)


def _scaled(start: int, length: int, pixels: int, shown: int) -> tuple[int, int]:
    first = start * pixels // shown
    return first, math.ceil((start + length) * pixels / shown) - first
