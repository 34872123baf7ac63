"""A still image as a video of one frame."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from pgreel.media.decoding.frames import fit, resize
from pgreel.media.footage import Footage, Keyframe, Shot, Watcher
from pgreel.media.suffixes import RAW_SUFFIXES, STILL_SUFFIXES, VIDEO_SUFFIXES
from pgreel_extension.images.pictures import Box, Picture, identify, open_image, shown
from pgreel_extension.runtime.errors import MAX_IMAGE_BYTES, InputError

KEYFRAME_PIXELS = 1024 * 768
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")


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
    """By content, unless the name says video. An animation is a video."""
    suffix = path.suffix.lower()
    if suffix == ".gif" or suffix not in VIDEO_SUFFIXES:
        with contextlib.suppress(Exception), path.open("rb") as file, identify(file) as image:
            return not (image.format in _ANIMATED and getattr(image, "is_animated", False))
    return suffix in STILL_SUFFIXES | RAW_SUFFIXES


def read_still(path: Path) -> bytes:
    """The file's bytes, but no more than shows that it is over the limit."""
    try:
        with path.open("rb") as file:
            return file.read(min(path.stat().st_size, MAX_IMAGE_BYTES) + 1)
    except OSError as error:
        raise InputError(f"the file cannot be read: {error.strerror}") from None


def analyze_still(
    path: Path, on_keyframe: Callable[[Keyframe], None], watchers: Sequence[Watcher], shot_name: str | None
) -> Footage:
    with open_image(read_still(path)) as image:
        picture, (width, height), _ = shown(image, at_least=fit(*image.size, KEYFRAME_PIXELS))
    frame = _StillFrame(resize(picture, *fit(width, height, KEYFRAME_PIXELS)))
    for watcher in watchers:
        watcher.see(frame)
    on_keyframe(Keyframe(0, 0.0, frame.picture, Box(0, 0, width, height)))
    return Footage(width, height, 0.0, 1, None, None, False, [Shot(0, 1, 0.0, 0.0, shot_name)])
