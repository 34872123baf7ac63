"""The tags of a still: EXIF, XMP's dates and PNG's text. A damaged tag costs only itself and those after it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from numbers import Real

from PIL import ExifTags, Image
from PIL.ExifTags import GPS, Base

from pgreel.media.decoding.metadata.values import location

_ZONES = {
    Base.DateTimeOriginal: Base.OffsetTimeOriginal,
    Base.DateTimeDigitized: Base.OffsetTimeDigitized,
    Base.DateTime: Base.OffsetTime,
}
_OFFSETS = {*ExifTags.IFD, Base.StripOffsets, Base.StripByteCounts}
_WINDOWS_TEXT = (Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject)
_XMP_DATE = re.compile(rb"(?:exif:DateTimeOriginal|photoshop:DateCreated|xmp:CreateDate)(?:=[\"']|>)([\d:T.Z+-]+)")


def image_tags(image: Image.Image) -> Iterator[tuple[str, str]]:
    with suppress(Exception):
        # The base class's method, since PNG's own decodes the picture to look for tags behind it.
        yield from exif_tags(Image.Image.getexif(image))
    if isinstance(xmp := image.info.get("xmp"), bytes) and (found := _XMP_DATE.search(xmp)):
        yield "date_time_original", found[1].decode()
    if image.format == "PNG":
        for name, value in image.info.items():
            if isinstance(value, str) and not str(name).startswith(("XML:", "Raw profile")):
                yield str(name).replace(" ", "_"), value


def exif_tags(exif: Image.Exif) -> Iterator[tuple[str, str]]:
    """Text and single numbers, named like lens_model. The position is given as videos give it."""
    tags = dict(exif)
    with suppress(Exception):
        tags |= exif.get_ifd(ExifTags.IFD.Exif)
    for number, value in tags.items():
        if number in _WINDOWS_TEXT and isinstance(value, bytes):
            value = value.decode("utf-16-le", "replace")
        elif isinstance(value, str):
            with suppress(UnicodeError):  # Pillow reads as Latin-1 what most programs write as UTF-8.
                value = value.encode("latin-1").decode()
        if number in ExifTags.TAGS and number not in _OFFSETS and isinstance(value, str | Real):
            zone = re.match(r"[+-]\d\d:\d\d", str(tags.get(_ZONES.get(number, 0))))  # type: ignore[call-overload]
            name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", ExifTags.TAGS[number])
            yield name, str(value).strip("\0 ") + (zone[0] if zone else "")
    with suppress(Exception):
        gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
        latitude, longitude = (list(map(float, gps[tag])) for tag in (GPS.GPSLatitude, GPS.GPSLongitude))
        south, west = str(gps.get(GPS.GPSLatitudeRef))[:1] == "S", str(gps.get(GPS.GPSLongitudeRef))[:1] == "W"
        yield "location", location(latitude, not south, longitude, not west)
