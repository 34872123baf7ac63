"""Camera raw files that are laid out as TIFF, such as DNG, NEF and ARW. Their first picture is a thumbnail."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from PIL import ExifTags, Image
from PIL.ExifTags import Base as Tag

from pgreel_extension.runtime.errors import InputError

_SENSOR_DATA = (32803, 34892)  # The photometric interpretations of a color filter array and of linear raw.
_MOST_DIRECTORIES = 32
_LARGE_SIDE = 640
_DESCRIPTIVE = (Tag.Orientation, Tag.Make, Tag.Model, Tag.DateTime, Tag.Artist, Tag.Copyright, Tag.ImageDescription)


def large_preview(data: bytes) -> bytes | None:
    """A raw file's largest JPEG preview, with the file's own EXIF. None for a file of any other kind."""
    if data[:4] not in (b"II*\0", b"MM\0*"):
        return None
    exif, directories = Image.Exif(), []
    with suppress(Exception):  # Whatever is wrong with an ordinary TIFF is reported when it is opened.
        exif.load_from_fp(io.BytesIO(data))
        for directory in _directories(data, exif):
            directories.append(directory)
    sensors = [each for each in directories if each.get(Tag.PhotometricInterpretation) in _SENSOR_DATA]
    if not sensors and Tag.DNGVersion not in exif:
        return None
    previews = [found for each in directories if each not in sensors for found in _jpegs(data, each)]
    side, jpeg = max(previews, default=(0, b""))
    if side < min([_LARGE_SIDE, *(each.get(Tag.ImageWidth, _LARGE_SIDE) for each in sensors)]):
        raise InputError("it is a camera raw file without a large JPEG preview; export it as JPEG or TIFF")
    return jpeg[:2] + _exif_segment(exif) + jpeg[2:]


def _directories(data: bytes, first: Image.Exif) -> Iterator[dict[int, Any]]:
    """The tags of each picture: the first, and those that it lists as its own."""
    yield dict(first)
    offsets = first.get(Tag.SubIFDs, ())
    for offset in (offsets if isinstance(offsets, tuple) else (offsets,))[:_MOST_DIRECTORIES]:
        directory = Image.Exif()
        directory.endian = first.endian
        directory.load_from_fp(io.BytesIO(data), offset)
        yield dict(directory)


def _jpegs(data: bytes, tags: dict[int, Any]) -> Iterator[tuple[int, bytes]]:
    """The longer side and the bytes of a picture that is stored as one JPEG."""
    for start, length in (Tag.StripOffsets, Tag.StripByteCounts), (Tag.JpegIFOffset, Tag.JpegIFByteCount):
        with suppress(Exception):
            jpeg = data[tags[start] : tags[start] + tags[length]]
            with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
                yield max(image.size), jpeg


def _exif_segment(whole: Image.Exif) -> bytes:
    """A JPEG segment with the tags that describe the photograph."""
    exif = Image.Exif()
    exif.update({tag: whole[tag] for tag in _DESCRIPTIVE if tag in whole})
    with suppress(Exception):  # A damaged tag must not cost the picture.
        for group in ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo:
            if tags := {tag: value for tag, value in whole.get_ifd(group).items() if tag != Tag.MakerNote}:
                exif[group] = tags
        payload = exif.tobytes()
        return b"\xff\xe1" + (len(payload) + 2).to_bytes(2, "big") + payload
    return b""
