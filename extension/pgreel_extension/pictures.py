"""Still images: reading them as a viewer shows them, and cutting boxes out of them."""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from pgreel_extension.errors import InputError

Picture = NDArray[np.uint8]
"""sRGB pixels, height × width × 3."""

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "BMP", "GIF", "TIFF")
MAX_BYTES = 256 * 2**20
MAX_PIXELS = 128_000_000


class Box(NamedTuple):
    """A rectangle in pixels of the picture as a player shows it."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def inside(cls, box: Sequence[int | None] | None, width: int, height: int) -> Box:
        """The part of a user's box that lies in a picture of this size; all of the picture for no box."""
        if box is None:
            return cls(0, 0, width, height)
        values = [value for value in box if isinstance(value, int)]
        if len(box) != 4 or len(values) != 4 or min(values[2:]) <= 0:
            raise InputError(f"a box is x, y, width, height, with a positive width and height; got {list(box)}")
        x, y = max(values[0], 0), max(values[1], 0)
        right, bottom = min(values[0] + values[2], width), min(values[1] + values[3], height)
        if right <= x or bottom <= y:
            raise InputError(f"the box {values} lies outside the picture, which is {width}x{height}")
        return cls(x, y, right - x, bottom - y)

    def cut(self, picture: Picture) -> Picture:
        return picture[self.y : self.y + self.height, self.x : self.x + self.width]


def read_picture(data: bytes) -> Picture:
    """Decode an image file: upright, 8 bits, RGB."""
    if len(data) > MAX_BYTES:
        raise InputError(f"the image has {len(data):,} bytes; the limit is {MAX_BYTES:,}")
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise InputError(f"the image is {image.width}x{image.height}; the limit is {MAX_PIXELS:,} pixels")
        return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
    except UnidentifiedImageError:
        raise InputError(f"not an image in a supported format ({', '.join(FORMATS)})") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"the image cannot be decoded: {error}") from None


def encode_jpeg(picture: Picture, quality: int = 80) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()
