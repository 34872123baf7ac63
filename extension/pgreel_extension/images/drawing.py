"""Outlining or cutting out a box on a picture that shows an area of a frame, at any scale."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from pgreel_extension.images.pictures import Box, encode_jpeg, read_picture
from pgreel_extension.runtime.errors import InputError

YELLOW = "#ffd400"


def show_box(jpeg: bytes, area: Sequence[int], box: Sequence[int], crop: bool) -> bytes:
    picture = Image.fromarray(read_picture(jpeg))
    if len(area) != 4 or len(box) != 4 or not all(isinstance(value, int) for value in (*area, *box)):
        raise InputError("a box is x, y, width, height")
    if (corners := _corners(picture, Box(*area), Box(*box))) is None:
        raise InputError(f"the box {list(box)} lies outside the keyframe's area, which is {list(area)}")
    return encode_jpeg(np.asarray(picture.crop(corners) if crop else outlined(picture, Box(*area), Box(*box))), 90)


def outlined(picture: Image.Image, area: Box, box: Box | None, color: str = YELLOW) -> Image.Image:
    """A copy with the visible part of the box outlined. A dark rim keeps the line visible on its own color."""
    picture = picture.convert("RGB")
    if box and (corners := _corners(picture, area, box)):
        left, top, right, bottom = corners
        draw = ImageDraw.Draw(picture)
        draw.rectangle((left - 1, top - 1, right, bottom), outline="black", width=1)
        draw.rectangle((left, top, right - 1, bottom - 1), outline=color, width=3)
    return picture


def _corners(picture: Image.Image, area: Box, box: Box) -> tuple[int, int, int, int] | None:
    """Left, top, right and bottom in the picture's pixels, at least one apart. None if the box is out of sight."""
    if (part := box.within(area)) is None:
        return None
    across, down = picture.width / area.width, picture.height / area.height
    left, top = int((part.x - area.x) * across), int((part.y - area.y) * down)
    right, bottom = round((part.x + part.width - area.x) * across), round((part.y + part.height - area.y) * down)
    return left, top, max(right, left + 1), max(bottom, top + 1)
