"""Gathering a file's tags from all the places that hold them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pgreel.media.decoding.container import Container
from pgreel.media.decoding.metadata import camcorders, exif, quicktime, values
from pgreel.media.decoding.stills import is_still, read_still
from pgreel_extension.images.pictures import open_image

MOST_TAGS = 200
LONGEST_VALUE = 10_000


@dataclass(frozen=True)
class Metadata:
    codec: str
    tags: dict[str, str]
    start_timecode: str | None
    recorded_at: datetime | None
    latitude: float | None
    longitude: float | None
    camera: str | None


def read_metadata(path: Path) -> Metadata:
    """Raises InputError if the file is no video or still."""
    if is_still(path):
        with open_image(read_still(path)) as image:
            codec = "jpeg" if image.format == "MPO" else (image.format or "").lower()
            tags, timecode = _cleaned(exif.image_tags(image)), None
    else:
        with closing(Container(path)) as container:
            codec = container.video.codec_context.codec.canonical_name.removesuffix("_anim")
            tags, timecode = _cleaned(_video_tags(path, container)), container.start_timecode
    if values.recorded_at(tags) is None and (moment := values.date_in_name(path.stem)):
        tags["date_in_file_name"] = moment.isoformat()
    latitude, longitude = values.place(tags) or (None, None)
    return Metadata(codec, tags, timecode, values.recorded_at(tags), latitude, longitude, values.camera(tags))


def _video_tags(path: Path, container: Container) -> Iterator[tuple[str, str]]:
    yield from container.metadata.items()
    yield from container.video.metadata.items()
    if container.format == "mov":
        yield from quicktime.camera_tags(path)
    yield from camcorders.stream_tags(container)


def _cleaned(tags: Iterable[tuple[str, str]]) -> dict[str, str]:
    """With names in lower case, and as text that PostgreSQL accepts. Of two with one name, the first is kept."""
    cleaned: dict[str, str] = {}
    for tag in tags:
        name, value = (each[:LONGEST_VALUE].replace("\0", "").encode(errors="replace").decode().strip() for each in tag)
        if name and value and len(cleaned) < MOST_TAGS:
            cleaned.setdefault(name.lower(), value)
    return cleaned
