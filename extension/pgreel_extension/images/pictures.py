"""Still images: reading them as a viewer shows them, and cutting boxes out of them."""

from __future__ import annotations

import io
import math
import re
import struct
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from pgreel_extension.images.raw import large_preview
from pgreel_extension.runtime import interrupts
from pgreel_extension.runtime.errors import MAX_IMAGE_BYTES, InputError

Picture = NDArray[np.uint8]
"""sRGB pixels, height × width × 3."""
_Pixels = TypeVar("_Pixels", bound=NDArray[Any])

STORED_PIXELS = 448 * 252
"""The most pixels that a keyframe's stored picture has."""
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "BMP", "GIF", "TIFF", "HEIF")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_FILE_NAME = re.compile(rb"(?i)[^\0\n]*\.(jpe?g|png|webp|avif|bmp|gif|tiff?|hei[cf])")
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

_BACKDROPS = (255, 0, 128)
"""Gray levels to lay transparency over, in the order of preference."""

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
        if (part := cls(*values).within(cls(0, 0, width, height))) is None:
            raise InputError(f"the box {values} lies outside the picture, which is {width}x{height}")
        return part

    @classmethod
    def around(cls, mask: NDArray[np.bool_]) -> Box | None:
        columns, rows = np.flatnonzero(mask.any(axis=0)).tolist(), np.flatnonzero(mask.any(axis=1)).tolist()
        return cls(columns[0], rows[0], columns[-1] + 1 - columns[0], rows[-1] + 1 - rows[0]) if rows else None

    def within(self, other: Box) -> Box | None:
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return Box(x, y, right - x, bottom - y) if x < right and y < bottom else None

    def scaled(self, size: Sequence[int], new_size: Sequence[int]) -> Box:
        """The pixels that this box touches once its picture is resized. Sizes are width and height."""
        left, top = self.x * new_size[0] // size[0], self.y * new_size[1] // size[1]
        right = math.ceil((self.x + self.width) * new_size[0] / size[0])
        bottom = math.ceil((self.y + self.height) * new_size[1] / size[1])
        return Box(left, top, right - left, bottom - top)

    def cut(self, picture: _Pixels) -> _Pixels:
        return cast("_Pixels", picture[self.y : self.y + self.height, self.x : self.x + self.width])


class Shown(NamedTuple):
    picture: Picture
    size: tuple[int, int]
    """The full width and height, also where the picture was decoded smaller."""
    opacity: NDArray[np.uint8] | None
    """The alpha channel, or None if it is the same everywhere."""


class _InterruptibleFile(io.BytesIO):
    """Decoders read a block at a time, which is where the server can notice a cancel."""

    def read(self, size: int | None = -1, /) -> bytes:
        interrupts.check()
        return super().read(size)


def read_picture(data: bytes) -> Picture:
    """Decode an image file as a viewer shows it."""
    with open_image(data) as image:
        return shown(image).picture


@contextmanager
def open_image(data: bytes) -> Iterator[Image.Image]:
    """An image whose pixels are not decoded yet. Whatever is wrong with it, then or later, raises InputError."""
    if data is None:  # From SQL.
        raise InputError("the image is NULL")
    if len(data) > MAX_IMAGE_BYTES:
        raise InputError(f"the image is larger than the limit of {MAX_IMAGE_BYTES:,} bytes")
    try:
        with identify(_InterruptibleFile(large_preview(data) or data)) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(f"the image is {image.width}x{image.height}; the limit is {MAX_PIXELS:,} pixels")
            yield image
    except UnidentifiedImageError:
        if len(data) < 1000 and _FILE_NAME.fullmatch(data):
            raise InputError(
                "the image is a file's name, and the server opens no files; pass the file's content "
                "(in Python, a pathlib.Path with pgreel.connect())"
            ) from None
        raise InputError(f"not an image in a supported format ({', '.join(FORMATS)})") from None
    except Image.DecompressionBombError:
        raise InputError(f"the image is larger than the limit of {MAX_PIXELS:,} pixels") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, struct.error) as error:
        raise InputError(f"the image cannot be decoded: {error}") from None


def identify(file: BinaryIO) -> Image.Image:
    """Read an image's header. The HEIF decoder is imported only for a HEIF file."""
    if file.read(12)[8:] not in _HEIF_BRANDS:
        return Image.open(file, formats=FORMATS[:-1])
    from pillow_heif import register_heif_opener

    if _is_cut_short(file):  # The decoder would leave the missing tiles black.
        raise EOFError("the file is cut short")
    register_heif_opener(thumbnails=False, depth_images=False, aux_images=False, decode_threads=1)
    return Image.open(file, formats=("AVIF", "HEIF"))  # The two share a container.


def _is_cut_short(file: BinaryIO) -> bool:
    """Whether a HEIF file is truncated: its box of pixel data, one of the first few, ends past the end of the file."""
    start, end = 0, file.seek(0, io.SEEK_END)
    for _ in range(16):
        file.seek(min(start, end))
        size, kind, large_size = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
        start += large_size if size == 1 else size
        if kind == b"mdat":
            return start > end
    return False


def shown(
    image: Image.Image,
    at_least: tuple[int, int] | None = None,
    reduce: Callable[[Image.Image], Image.Image] | None = None,
) -> Shown:
    """The picture, upright, in sRGB and over a backdrop that it stands out from.

    With `at_least`, a size before turning, a JPEG may be decoded smaller, which is faster.
    `reduce` may shrink the decoded image before anything else is done to it.
    """
    size, profile = image.size, image.info.get("icc_profile")
    orientation = _heif_orientation(image)
    image.draft(None, at_least)
    is_drafted = image.size != size
    image.load()  # Pillow turns a TIFF itself.
    size = size if is_drafted else image.size
    with suppress(Exception):  # A viewer shows an image whose tags are damaged.
        orientation = orientation or image.getexif().get(ExifTags.Base.Orientation)
    if reduce is not None:
        image = reduce(image)
    if orientation in _TURNS:
        image = image.transpose(_TURNS[orientation])
        size = size[::-1] if orientation > 4 else size

    opacity = None
    if image.mode.startswith(("I", "F")):
        image = _eight_bits(image)
    elif image.has_transparency_data:
        image = image.convert("LA" if image.mode in ("1", "L", "LA") else "RGBA")
        opacity, image = image.getchannel("A"), image.convert(image.mode[:-1])
    interrupts.check()
    image = _in_srgb(image, profile)
    interrupts.check()
    if opacity is None or (levels := np.asarray(opacity)).min() == 255:
        return Shown(np.asarray(image), size, None)
    image = Image.composite(image, Image.new("RGB", image.size, (backdrop_for(image, levels),) * 3), opacity)
    return Shown(np.asarray(image), size, None if 0 < levels.min() == levels.max() else levels)


def _heif_orientation(image: Image.Image) -> int | None:
    """The EXIF orientation of a HEIF picture that has no rotation or mirror box, which the decoder would apply."""
    if (file := getattr(image, "_heif_file", None)) is None:
        return None
    boxes = file[image.tell()]._c_image.transformations  # pillow-heif has no public way to ask.
    return None if any(box[0] != "clap" for box in boxes) else image.info.get("original_orientation")


def backdrop_for(image: Image.Image, opacity: NDArray[np.uint8]) -> int:
    """Choose the gray to put behind transparency: the first that shows nearly all of the outline, or else the best."""
    solid = opacity > opacity.max() // 2
    outline = np.zeros_like(solid)
    outline[1:] = solid[1:] & ~solid[:-1]
    outline[:, 1:] |= solid[:, 1:] & ~solid[:, :-1]
    outline[:-1] |= solid[:-1] & ~solid[1:]
    outline[:, :-1] |= solid[:, :-1] & ~solid[:, 1:]
    lightness = np.asarray(image.convert("L"))[outline if outline.any() else solid].astype(np.int16)
    return min(_BACKDROPS, key=lambda gray: max(np.sum(abs(lightness - gray) < 56), len(lightness) // 20))


def _eight_bits(image: Image.Image) -> Image.Image:
    """Scale 16-bit or floating-point gray to 8 bits. Pillow would clip it."""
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
