"""Describing an image file, or the marked part of a query's example."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pgreel_extension.color.layout import color_layout
from pgreel_extension.errors import InputError
from pgreel_extension.pictures import Box, Picture, read_picture

LAYOUT_LENGTHS = ((6, 3), (21, 6), (64, 28), (64, 64))
Numbers = Sequence[int] | None


def dominant_color_of(
    image: bytes, area: Numbers = None, box: Numbers = None, mask: bytes | None = None
) -> dict[str, Any]:
    picture, seen = _marked_part(image, area, box, mask)
    from pgreel_extension.color.dominant import dominant_color

    return dominant_color(picture, seen).to_sql()[0]


def layout_of(
    image: bytes, area: Numbers = None, box: Numbers = None, mask: bytes | None = None, luma: int = 6, chroma: int = 3
) -> list[int]:
    if (luma, chroma) not in LAYOUT_LENGTHS:
        raise InputError(f"luma and chroma are one of {', '.join(map(str, LAYOUT_LENGTHS))}; got {(luma, chroma)}")
    picture, seen = _marked_part(image, area, box, mask)
    return color_layout(picture, luma, chroma, seen)


def _marked_part(
    image: bytes, area: Numbers, box: Numbers, mask: bytes | None
) -> tuple[Picture, NDArray[np.bool_] | None]:
    """The pixels in a box, and which of them a mask lets through.

    With an `area`, the image shows that part of a frame at any size, and the box and the mask refer to the frame.
    """
    picture = read_picture(image)
    height, width = picture.shape[:2]
    shown = Box(*area or (0, 0, width, height))
    x, y, across, down = wanted = shown if box is None else _within(box, shown, of_frame=area is not None)
    left, right = _scaled(x - shown.x, across, width / shown.width)
    top, bottom = _scaled(y - shown.y, down, height / shown.height)
    picture = picture[top:bottom, left:right]
    if mask is None:
        return picture, None
    marks = Image.fromarray(wanted.cut(read_picture(mask)).max(axis=2))
    seen = np.asarray(marks.resize(picture.shape[1::-1], Image.Resampling.BOX))
    if not seen.any():
        raise InputError("the mask marks nothing in the described part of the picture")
    return picture, seen > seen.max() // 2


def _within(box: Sequence[int], shown: Box, of_frame: bool) -> Box:
    if not of_frame:
        return Box.inside(box, shown.width, shown.height)
    x, y, width, height = Box.inside(box, 2**31, 2**31)
    left, top = max(x, shown.x), max(y, shown.y)
    right, bottom = min(x + width, shown.x + shown.width), min(y + height, shown.y + shown.height)
    if right <= left or bottom <= top:
        raise InputError(f"the box {list(box)} lies outside the keyframe's area, which is {list(shown)}")
    return Box(left, top, right - left, bottom - top)


def _scaled(start: int, length: int, scale: float) -> tuple[int, int]:
    return math.floor(start * scale), math.ceil((start + length) * scale)
