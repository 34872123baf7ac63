"""The part of an example's picture that shows the object, as given by a box, a mask or transparency."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pgreel_extension.images.margins import inside_margins, without_bars
from pgreel_extension.images.pictures import Box, Picture, Shown
from pgreel_extension.images.queries import STREAMED_PIXELS, read_query
from pgreel_extension.runtime.errors import InputError

Numbers = Sequence[int] | None
Mask = NDArray[np.bool_]

_ANY_SIZE = 2**31, 2**31
_NEARLY_ALL = (
    0.95  # With more opaque pixels than this, as in a screenshot with rounded corners, transparency is ignored.
)


class Marked(NamedTuple):
    picture: Picture
    box: Box
    """In pixels of `picture`."""
    seen: Mask | None
    """Which pixels of the box show the object; None if that is not known."""


def read_marked(image: bytes, area: Numbers, box: Numbers, mask: bytes | None) -> Marked:
    """Decode an image, and find the part of it that the box, the mask or its transparency selects.

    With an `area`, the image shows that part of a frame at any size, and the box and the mask refer to the frame.
    """
    return _marked(read_query(image), area, box, mask)


def _marked(decoded: Shown, area: Numbers, box: Numbers, mask: bytes | None) -> Marked:
    picture, (width, height), opacity = decoded
    if area is None:
        visible, wanted = Box(0, 0, width, height), Box.inside(box, width, height)
    else:
        visible = Box.inside(area, *_ANY_SIZE)
        wanted = _in_area(Box.inside(box, *_ANY_SIZE), visible)
    part = wanted._replace(x=wanted.x - visible.x, y=wanted.y - visible.y).scaled(visible[2:], picture.shape[1::-1])
    if mask is not None:
        marks = Image.fromarray(wanted.cut(_read_mask(mask))).convert("L")
        seen = _brighter_half(np.asarray(marks.resize(part[2:], Image.Resampling.BOX)))
        if not seen.any():
            raise InputError("the mask marks nothing in the described part of the picture")
        return Marked(picture, part, seen)
    if opacity is None or (seen := _brighter_half(part.cut(opacity))).mean() > _NEARLY_ALL:
        return Marked(picture, part, None)
    if not seen.any():
        raise InputError("the image is wholly transparent" + ("" if box is None else f" in the box {list(box)}"))
    return _cutout(picture, part, seen)


def read_example(image: bytes, area: Numbers, box: Numbers, mask: bytes | None, cut_out: bool = True) -> Marked:
    """As `read_marked`, but an image without a box or mask is cropped to leave out bars and plain margins.

    With `cut_out`, the white or black background of sharp-edged artwork counts as transparent.
    """
    marked = read_marked(image, area, box, mask)
    if area is not None or box is not None or marked.seen is not None:
        return marked
    picture = without_bars(marked.picture)
    whole = Box.inside(None, *picture.shape[1::-1])
    if (content := inside_margins(picture)) is None or not content.is_one_thing:
        return Marked(picture, whole, None)
    if cut_out and (seen := content.artwork()) is not None:
        return _cutout(picture, content.box, seen)
    x, y, width, height = content.box
    room = min(width, height) // 2
    return Marked(picture, Box(x - room, y - room, width + 2 * room, height + 2 * room).within(whole) or whole, None)


def marked_region(
    image: bytes | None, frame: Numbers, area: Numbers, box: Numbers, mask: bytes | None
) -> tuple[list[int] | None, bytes | None]:
    """The box and mask as they are stored, for an image or for a frame, of which a keyframe shows `area`.

    This refuses whatever would make every later search with the example fail.
    """
    if box is not None and mask is not None:
        raise InputError("an example has a box or a mask, not both")
    if image is None:
        width, height = Box.inside(frame, *_ANY_SIZE)[2:]
    else:
        width, height = (decoded := read_query(image)).size
        _marked(decoded, None, box, None)
    visible = Box.inside(area, width, height)
    if mask is None:
        clipped = Box.inside(box, width, height)
        _in_area(clipped, visible)
        return None if box is None else list(clipped), None
    marked = _read_mask(mask)
    if marked.shape != (height, width):
        raise InputError(f"the mask is {marked.shape[1]}x{marked.shape[0]}, but the picture is {width}x{height}")
    if (bounds := Box.around(marked)) is None:
        raise InputError("the mask is all black or transparent; it should be white on the object")
    if not visible.cut(marked).any():
        raise InputError(f"the mask lies outside the keyframe's area, which is {list(visible)}")
    png = io.BytesIO()
    Image.fromarray(marked).save(png, "PNG")
    return list(bounds), png.getvalue()


def _cutout(picture: Picture, part: Box, seen: Mask) -> Marked:
    tight = Box.around(seen)
    assert tight is not None
    return Marked(picture, tight._replace(x=part.x + tight.x, y=part.y + tight.y), tight.cut(seen))


def _read_mask(mask: bytes) -> Mask:
    """Decode a mask that is saved as 0 and 1, as 0 and 255, in color, as JPEG, or as paint on a transparent layer."""
    try:
        picture, size, opacity = read_query(mask)
    except InputError as error:
        raise InputError(f"the mask: {error}") from None
    if size[0] * size[1] > STREAMED_PIXELS:  # It is stored as a PNG, which every search must be able to read.
        raise InputError(f"the mask is {size[0]}x{size[1]}; the limit is {STREAMED_PIXELS:,} pixels")
    levels = np.maximum(np.maximum(picture[..., 0], picture[..., 1]), picture[..., 2]) if opacity is None else opacity
    marked = _brighter_half(levels)
    return marked if marked.shape == size[::-1] else np.asarray(Image.fromarray(marked).resize(size))


def _brighter_half(levels: NDArray[np.uint8]) -> Mask:
    return levels > levels.max() // 2


def _in_area(box: Box, area: Box) -> Box:
    if (part := box.within(area)) is None:
        raise InputError(f"the box {list(box)} lies outside the keyframe's area, which is {list(area)}")
    return part
