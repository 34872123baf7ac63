"""A still image as a video of one frame."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from pgreel.media.decoding.frames import fit, resize
from pgreel.media.footage import Footage, Keyframe, Shot, Watcher
from pgreel.media.suffixes import STILL_SUFFIXES, VIDEO_SUFFIXES
from pgreel_extension.images.pictures import Box, Picture, identify, open_image, shown
from pgreel_extension.runtime.errors import MAX_IMAGE_BYTES, InputError

KEYFRAME_PIXELS = 1024 * 768


@dataclass
class _StillFrame:
    picture: Picture
    number: int = 0
    time_s: float = 0.0

    def rgb(self, width: int, height: int) -> Picture:
        return resize(self.picture, width, height)

    def gray(self, width: int, height: int) -> NDArray[np.uint8]:
        return np.asarray(cv2.cvtColor(self.rgb(width, height), cv2.COLOR_RGB2GRAY), np.uint8)


def is_still(path: Path) -> bool:
    """By the file's name; by its content for a GIF or an unknown ending."""
    suffix = path.suffix.lower()
    if suffix == ".gif" or suffix not in STILL_SUFFIXES | VIDEO_SUFFIXES:
        with contextlib.suppress(Exception), path.open("rb") as file, identify(file) as image:
            return not (image.format == "GIF" and getattr(image, "is_animated", False))
    return suffix in STILL_SUFFIXES


def analyze_still(
    path: Path, on_keyframe: Callable[[Keyframe], None], watchers: Sequence[Watcher], shot_name: str | None
) -> Footage:
    try:
        with path.open("rb") as file:
            data = file.read(min(path.stat().st_size, MAX_IMAGE_BYTES) + 1)
    except OSError as error:
        raise InputError(f"the file cannot be read: {error.strerror}") from None
    with open_image(data) as image:
        recorded_at = _recorded_at(image)
        picture, (width, height), _ = shown(image, at_least=fit(*image.size, KEYFRAME_PIXELS))
    frame = _StillFrame(resize(picture, *fit(width, height, KEYFRAME_PIXELS)))
    for watcher in watchers:
        watcher.see(frame)
    on_keyframe(Keyframe(0, 0.0, frame.picture, Box(0, 0, width, height)))
    return Footage(width, height, 0.0, 1, None, None, recorded_at, False, [Shot(0, 1, 0.0, 0.0, shot_name)])


def _recorded_at(image: Image.Image) -> datetime | None:
    with contextlib.suppress(Exception):  # A damaged tag must not cost the picture.
        tags = image.getexif().get_ifd(ExifTags.IFD.Exif)
        moment = datetime.strptime(tags[ExifTags.Base.DateTimeOriginal].strip("\0 "), "%Y:%m:%d %H:%M:%S")
        with contextlib.suppress(KeyError, ValueError):
            return moment.replace(tzinfo=datetime.strptime(tags[ExifTags.Base.OffsetTimeOriginal], "%z").tzinfo)
        return moment.replace(tzinfo=UTC)
    return None
