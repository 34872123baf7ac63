"""Checking the part of a picture that an example marks."""

import io

import numpy as np
from PIL import Image

from pgreel_extension.errors import InputError
from pgreel_extension.marks import Numbers
from pgreel_extension.pictures import Box, read_picture


def marked_region(
    image: bytes | None, frame: Numbers, area: Numbers, box: Numbers, mask: bytes | None
) -> tuple[list[int] | None, bytes | None]:
    """The box and mask as they are stored, for an image or for a frame, of which a keyframe shows `area`.

    Tools save masks as 0 and 1, as 0 and 255, in color or as JPEG; the stored one is a black and white PNG.
    """
    width, height = Box.inside(frame, 2**31, 2**31)[2:] if image is None else read_picture(image).shape[1::-1]
    shown = Box.inside(area, width, height)
    if mask is None:
        if box is None:
            return None, None
        clipped = Box.inside(box, width, height)
        across = min(clipped.x + clipped.width, shown.x + shown.width) - max(clipped.x, shown.x)
        down = min(clipped.y + clipped.height, shown.y + shown.height) - max(clipped.y, shown.y)
        if min(across, down) <= 0:  # Every later search with the example would fail.
            raise InputError(f"the box {list(box)} lies outside the keyframe's area, which is {list(shown)}")
        return list(clipped), None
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
    if not marked[shown.y : shown.y + shown.height, shown.x : shown.x + shown.width].any():
        raise InputError(f"the mask lies outside the keyframe's area, which is {list(shown)}")
    png = io.BytesIO()
    Image.fromarray(marked).save(png, "PNG")
    return [columns[0], rows[0], columns[-1] + 1 - columns[0], rows[-1] + 1 - rows[0]], png.getvalue()
