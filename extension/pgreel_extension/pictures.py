"""Still images: reading them as a viewer shows them, and cutting boxes out of them."""

from __future__ import annotations

import io
import struct
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from pgreel_extension.errors import InputError

Picture = NDArray[np.uint8]
"""sRGB pixels, height × width × 3."""

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "BMP", "GIF", "TIFF")
MAX_BYTES = 256 * 2**20
MAX_PIXELS = 128_000_000

# By EXIF orientation.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_PIXELS is the limit.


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
    """Decode an image file as a viewer shows it."""
    with open_image(data) as image:
        return shown(image)[0]


@contextmanager
def open_image(data: bytes) -> Iterator[Image.Image]:
    """An image whose pixels are not decoded yet. Whatever is wrong with it, then or later, raises InputError."""
    if len(data) > MAX_BYTES:
        raise InputError(f"the image is larger than the limit of {MAX_BYTES:,} bytes")
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(f"the image is {image.width}x{image.height}; the limit is {MAX_PIXELS:,} pixels")
            yield image
    except UnidentifiedImageError:
        raise InputError(f"not an image in a supported format ({', '.join(FORMATS)})") from None
    except Image.DecompressionBombError:
        raise InputError(f"the image is larger than the limit of {MAX_PIXELS:,} pixels") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, struct.error) as error:
        raise InputError(f"the image cannot be decoded: {error}") from None


def shown(image: Image.Image, at_least: tuple[int, int] | None = None) -> tuple[Picture, int, int]:
    """The picture, upright, in sRGB and over white, with its full width and height.

    With `at_least`, a size before turning, a JPEG may be decoded smaller, which is faster.
    """
    size, profile = image.size, image.info.get("icc_profile")
    image.draft(None, at_least)
    is_drafted = image.size != size
    image.load()  # Pillow turns a TIFF itself.
    size = size if is_drafted else image.size
    orientation = None
    with suppress(Exception):  # A viewer shows an image whose tags are damaged.
        orientation = image.getexif().get(ExifTags.Base.Orientation)

    opacity = None
    if image.mode.startswith(("I", "F")):
        image = _eight_bits(image)
    elif image.has_transparency_data:
        image = image.convert("LA" if image.mode in ("1", "L", "LA") else "RGBA")
        opacity, image = image.getchannel("A"), image.convert(image.mode[:-1])
    image = _in_srgb(image, profile)
    if opacity is not None:
        image = Image.composite(image, Image.new("RGB", image.size, "white"), opacity)
    if orientation in _TURNS:
        image = image.transpose(_TURNS[orientation])
        size = size[::-1] if orientation > 4 else size
    return np.asarray(image), *size


def _eight_bits(image: Image.Image) -> Image.Image:
    """Deep gray, which Pillow would clip instead of scaling."""
    levels = np.nan_to_num(np.asarray(image, np.float32))
    white = 1 if image.mode == "F" else 65535
    return Image.fromarray(np.rint(levels.clip(0) * (255 / max(white, levels.max()))).astype(np.uint8))


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("RGB")
    if profile:
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError, OSError, TypeError):  # A viewer ignores a profile that does not fit.
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if not (source.profile.profile_description or "").startswith("sRGB"):
                image = (
                    ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), outputMode="RGB") or image
                )
    return image if image.mode == "RGB" else image.convert("RGB")


def encode_jpeg(picture: Picture, quality: int = 80) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "JPEG", quality=quality, optimize=True)
    return buffer.getvalue()
