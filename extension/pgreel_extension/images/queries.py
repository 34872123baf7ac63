"""Reading the image of a query in bounded time and memory, since the server is shared."""

from __future__ import annotations

import math

from PIL import Image

from pgreel_extension.images.pictures import Shown, open_image, shown
from pgreel_extension.runtime import interrupts, memory
from pgreel_extension.runtime.errors import InputError

WORKING_PIXELS = 13_000_000
"""A larger image is reduced by a whole factor. A phone's usual photograph is not."""

STREAMED_PIXELS = 52_000_000  # The whole image is held once, but its decoder can be interrupted.
_OTHER_PIXELS = 26_000_000  # The decoder is one call, and holds several copies.
_READ_BYTES = 8192  # A cancel is noticed between reads, and a PNG can expand a thousand times.
_STRIP_PIXELS = 2**20


def read_query(data: bytes) -> Shown:
    """Decode an image file as a viewer shows it, with at most WORKING_PIXELS."""
    interrupts.check()
    with open_image(data) as image:
        _check_size(image)
        if image.width * image.height > _STRIP_PIXELS:
            memory.release_later()
        image.decodermaxblock = _READ_BYTES  # type: ignore[attr-defined]
        # A JPEG's decoder reduces it by a power of two, to no less than this size.
        scale = 2 ** math.ceil(math.log2(_factor(image)))
        return shown(image, (max(1, image.width // scale), max(1, image.height // scale)), _reduced)


def _check_size(image: Image.Image) -> None:
    is_jpeg = image.format in ("JPEG", "MPO")
    if is_jpeg and not image.info.get("progressive"):
        return  # It is never held whole, so the limit of `open_image` is enough.
    limit = STREAMED_PIXELS if is_jpeg or image.format in ("PNG", "BMP", "GIF") else _OTHER_PIXELS
    if image.width * image.height > limit:
        kind = "progressive JPEG" if is_jpeg else image.format
        raise InputError(
            f"the image is {image.width}x{image.height}; in a query, the limit for {kind} is {limit:,} pixels. "
            "Crop it or scale it down"
        )


def _factor(image: Image.Image) -> int:
    return max(1, math.ceil(math.sqrt(image.width * image.height / WORKING_PIXELS)))


def _reduced(image: Image.Image) -> Image.Image:
    """Average blocks of pixels, a strip at a time, so that no second copy of the whole image is made."""
    interrupts.check()
    if (factor := _factor(image)) == 1:
        return image
    if image.mode.startswith(("I", "F")):
        mode = "F" if image.mode == "F" else "I"
    elif image.has_transparency_data:
        mode = "LA" if image.mode in ("1", "L", "LA") else "RGBA"
    else:
        mode = {"1": "L", "L": "L", "CMYK": "CMYK"}.get(image.mode, "RGB")
    small = Image.new(mode, (math.ceil(image.width / factor), math.ceil(image.height / factor)))
    rows = factor * max(1, _STRIP_PIXELS // (factor * image.width))
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        small.paste(strip.convert(mode).reduce(factor), (0, top // factor))
        interrupts.check()
    image.close()
    return small
