"""Checking the part of a picture that an example marks."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from pgreel_extension.errors import InputError
from pgreel_extension.pictures import Box, read_picture


def marked_region(
    image: bytes | None, size: Sequence[int] | None, box: Sequence[int | None] | None, mask: bytes | None
) -> tuple[list[int] | None, bytes | None]:
    """The box and mask as they are stored, for an image or for a frame of a given width and height.

    Tools save masks as 0 and 1, as 0 and 255, in color or as JPEG; the stored one is a black and white PNG.
    """
    width, height = read_picture(image).shape[1::-1] if image is not None else size or ()
    if mask is None:
        return None if box is None else list(Box.inside(box, width, height)), None
    if box is not None:
        raise InputError("an example has a box or a mask, not both")
    try:
        levels = read_picture(mask).max(axis=2)
    except InputError as error:
        raise InputError(f"the mask: {error}") from None
    if levels.shape != (height, width):
        raise InputError(f"the mask is {levels.shape[1]}x{levels.shape[0]}, but the picture is {width}x{height}")
    marked = levels > levels.max() // 2
    columns, rows = np.flatnonzero(marked.any(axis=0)).tolist(), np.flatnonzero(marked.any(axis=1)).tolist()
    if not rows:
        raise InputError("the mask is all black; it should be white on the object")
    png = io.BytesIO()
    Image.fromarray(marked).save(png, "PNG")
    return [columns[0], rows[0], columns[-1] + 1 - columns[0], rows[-1] + 1 - rows[0]], png.getvalue()
