"""Passing Python's values to SQL: a path, a PIL image or an array as an image, and a tuple as a box.

Classes are registered by name, so that neither PIL nor NumPy is imported until the user has done so.
"""

import io
from numbers import Real
from pathlib import Path
from typing import Any

from psycopg.abc import Buffer
from psycopg.adapt import AdaptersMap, Dumper, PyFormat
from psycopg.types.composite import TupleDumper
from psycopg.types.string import BytesBinaryDumper

from pgreel.common.files import read_image
from pgreel_extension.runtime.errors import InputError

_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")


def register(adapters: AdaptersMap) -> None:
    adapters.register_dumper(Path, _PathDumper)
    adapters.register_dumper("PIL.Image.Image", _ImageDumper)
    adapters.register_dumper("numpy.ndarray", _ArrayDumper)
    adapters.register_dumper(tuple, _TupleDumper)


class _PathDumper(BytesBinaryDumper):
    def dump(self, obj: Any) -> Buffer:
        return read_image(obj.expanduser())


class _ImageDumper(BytesBinaryDumper):
    def dump(self, obj: Any) -> Buffer:
        """Without loss, and with the orientation and color profile that the image's file had."""
        from PIL import ImageOps

        if not obj.width or not obj.height:
            raise InputError(f"the image is empty: {obj.width}x{obj.height} pixels")
        if obj.mode not in (*_PNG_MODES, "CMYK", "I", "F"):
            obj = obj.convert("RGBA" if obj.has_transparency_data else "RGB")
        file = io.BytesIO()
        ImageOps.exif_transpose(obj).save(file, "PNG" if obj.mode in _PNG_MODES else "TIFF", compress_level=1)
        return file.getvalue()


class _NumbersDumper(Dumper):
    """An array literal without a type, which suits an array of any kind of number."""

    def dump(self, obj: Any) -> Buffer:
        numbers = (int(each) if float(each).is_integer() else float(each) for each in obj)
        return ("{" + ",".join(map(repr, numbers)) + "}").encode()


class _ArrayDumper(_ImageDumper):
    """An array of one dimension is a list of numbers, such as a box or ids. Any other is an image."""

    def get_key(self, obj: Any, format: PyFormat) -> Any:
        return (self.cls, _NumbersDumper) if obj.ndim == 1 else self.cls

    def upgrade(self, obj: Any, format: PyFormat) -> Any:
        return _NumbersDumper(self.cls) if obj.ndim == 1 else self

    def dump(self, obj: Any) -> Buffer:
        from PIL import Image

        pixels = obj[..., 0] if obj.ndim == 3 and obj.shape[2] == 1 else obj
        if not obj.size or not (pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] in (3, 4))):
            raise InputError(f"an image array is height × width, or height × width × 3 or 4; got the shape {obj.shape}")
        if pixels.dtype == "uint16":
            pixels = pixels >> 8
        elif pixels.dtype.kind == "b" or (pixels.dtype.kind == "f" and pixels.max() <= 1):
            pixels = pixels * 255.0
        if pixels.dtype.kind not in "uif" or not 0 <= pixels.min() <= pixels.max() <= 255:
            raise InputError(
                f"an image array holds levels from 0 to 255, or floats from 0 to 1; this {obj.dtype} one does not"
            )
        return super().dump(Image.fromarray(pixels.round().astype("uint8")))


class _TupleDumper(TupleDumper):
    """Four numbers are a box. Any other tuple stays a row."""

    def dump(self, obj: Any) -> Buffer | None:
        is_box = len(obj) == 4 and all(isinstance(each, Real) and not isinstance(each, bool) for each in obj)
        return _NumbersDumper(tuple).dump(obj) if is_box else super().dump(obj)
