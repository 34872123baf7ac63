"""What cameras put into boxes of their own in an MP4 or a MOV, which FFmpeg passes over."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from PIL import Image

from pgreel.media.decoding.boxes import read_boxes
from pgreel.media.decoding.metadata.exif import exif_tags

_SONY = {
    "make": re.compile(rb'<Device\s[^>]*manufacturer="([^"]*)"'),
    "model": re.compile(rb'<Device\s[^>]*modelName="([^"]*)"'),
    "date_time_original": re.compile(rb'<CreationDate\s+value="([^"]*)"'),
}
_GOPRO_MODEL = re.compile(rb"MINFc(?s:...)([ -~]+)")


def camera_tags(path: Path) -> Iterator[tuple[str, str]]:
    for data in read_boxes(path, "moov/udta"):
        if (start := data.find(b"Exif\0\0")) >= 0:  # In a thumbnail, from Canon, Panasonic and others.
            with suppress(Exception):
                exif = Image.Exif()
                exif.load(data[start:])
                yield from exif_tags(exif)
        if found := _GOPRO_MODEL.search(data):
            yield from {"make": "GoPro", "model": found[1].decode()}.items()
    for data in read_boxes(path, "meta"):
        for name, pattern in _SONY.items():
            if found := pattern.search(data):
                yield name, found[1].decode(errors="replace")
