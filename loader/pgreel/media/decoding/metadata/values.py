"""The date, the place and the camera, from tags whose names are in lower case."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

# Each in the order of trust. Cameras write the first few dates, and any program that saves a file writes the rest.
_DATES = (
    "com.apple.quicktime.creationdate",
    "date_time_original",
    "date_recorded",
    "date_time_digitized",
    "creation_time",
    "modification_date",
    "date",
    "date_time",
    "date_in_file_name",
)
_PLACES = ("com.apple.quicktime.location.iso6709", "location", "location-eng")
_MAKES = ("com.apple.quicktime.make", "com.android.manufacturer", "make")
_MODELS = ("com.apple.quicktime.model", "com.android.model", "model")
_CAMERA_MAKERS = re.compile(r"(arri|blackmagic|canon|dji|fujifilm|gopro|ikegami|jvc|nikon|panasonic|sony)\b", re.I)

_ISO_6709 = re.compile(r"([+-])(\d+)(\.\d*)?([+-])(\d+)(\.\d*)?", re.ASCII)
_EXIF_DAY = re.compile(r"^(\d{4})[:/](\d\d)[:/](\d\d)", re.ASCII)
_IN_NAME = re.compile(
    r"(?<![\da-f])((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)"
    r"(?:(?:[-_ T]| at )?(\d\d?)([-_.:]?)(\d\d)\6(\d\d)(?:\d{3})?(?:\s?([AP])M)?)?(?![\da-f])"
)


def recorded_at(tags: dict[str, str]) -> datetime | None:
    return next(filter(None, map(_moment, _values(tags, _DATES))), None)


def _moment(text: str) -> datetime | None:
    """A time without a zone is taken as UTC."""
    for parse in datetime.fromisoformat, parsedate_to_datetime:
        with suppress(ValueError, OverflowError):
            moment = parse(_EXIF_DAY.sub(r"\1-\2-\3", text))
            if 1970 < moment.year < 9999:  # A camera without a clock writes the start of an epoch.
                return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def date_in_name(name: str) -> datetime | None:
    """As phones and screen recorders write it: VID_20191220_170832, or Recording 2019-12-20 at 5.08.32 PM."""
    for found in _IN_NAME.finditer(name):
        year, month, day, hour, minute, second = (int(each or 0) for each in found.group(1, 3, 4, 5, 7, 8))
        if found[9]:
            hour = hour % 12 + 12 * (found[9] == "P")
        with suppress(ValueError):
            if (moment := datetime(year, month, day, hour, minute, second)).year <= datetime.now(UTC).year:
                return moment
    return None


def place(tags: dict[str, str]) -> tuple[float, float] | None:
    """Latitude and longitude in degrees, north and east. A receiver without a position writes 0, 0."""
    for text in _values(tags, _PLACES):
        if found := _ISO_6709.match(text):
            latitude, longitude = _degrees(2, *found.group(1, 2, 3)), _degrees(3, *found.group(4, 5, 6))
            if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude):
                return latitude, longitude
    return None


def _degrees(width: int, sign: str, whole: str, fraction: str | None) -> float:
    """ISO 6709 writes degrees in `width` digits, and may follow them with two for minutes and two for seconds."""
    parts = [whole[:width], *re.findall("..?", whole[width:])][:4]
    parts[-1] += fraction or ""
    return sum(float(sign + part) / 60**index for index, part in enumerate(parts))


def location(latitude: list[float], north: bool, longitude: list[float], east: bool) -> str:
    """ISO 6709 text from degrees, minutes and seconds."""
    up, across = (sum(part / 60**index for index, part in enumerate(parts)) for parts in (latitude, longitude))
    return f"{up if north else -up:+010.6f}{across if east else -across:+011.6f}/"


def camera(tags: dict[str, str]) -> str | None:
    """The make and the model, without repeating the make."""
    make, model = (next(_values(tags, names), "") for names in (_MAKES, _MODELS))
    if not make and not model:  # These name whatever wrote the file, which need not be a camera.
        writer = f"{tags.get('company_name', '')} {tags.get('product_name', '')}".strip()
        is_editor = "resolve" in (writer + tags.get("encoder", "")).lower()
        return next(
            (each for each in (writer, tags.get("encoder", "")) if _CAMERA_MAKERS.match(each) and not is_editor), None
        )
    repeats = not make or model.lower().startswith(make.lower().split()[0])
    return model if repeats else f"{make} {model}".strip()


def _values(tags: dict[str, str], names: tuple[str, ...]) -> Iterator[str]:
    return (tags[name] for name in names if name in tags)
