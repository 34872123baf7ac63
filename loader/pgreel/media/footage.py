"""What one pass over a file yields.

Times are seconds from the first shown frame, frame numbers count from 0, and ranges are half-open.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.images.pictures import Box, Picture

SOUND_RATE = 16_000


class Frame(Protocol):
    """A decoded frame. Its pixels are made on request: upright, sRGB, without steady bars, stretched to any size.

    Sizes up to 128 × 72 cost next to nothing, and their arrays are shared with other watchers.
    """

    number: int
    time_s: float

    def rgb(self, width: int, height: int) -> Picture: ...

    def gray(self, width: int, height: int) -> NDArray[np.uint8]: ...


class Watcher:
    """Follows one video from start to end. It is called for every frame, so it should ask for few pixels."""

    listens = False
    """Whether sound has to be decoded for it."""

    def see(self, frame: Frame) -> None:
        """Take the next frame."""

    def hear(self, time_s: float, samples: NDArray[np.float32]) -> None:
        """Take the next stretch of sound: mono, at SOUND_RATE. Never called for a file without sound."""


@dataclass(frozen=True)
class Keyframe:
    frame: int
    time_s: float
    picture: Picture
    """Upright, with square pixels, without black bars or the border, and reduced if it was large."""
    area: Box
    """The part of the shown frame that `picture` covers."""


@dataclass(frozen=True)
class Shot:
    start_frame: int
    end_frame: int
    start_s: float
    end_s: float
    name: str | None = None


@dataclass(frozen=True)
class GivenShot:
    """A shot from a user's list, which is fitted to the nearest frames."""

    start_s: float
    end_s: float
    name: str | None = None


@dataclass(frozen=True)
class Footage:
    width: int
    height: int
    duration_s: float
    frame_count: int
    frame_rate: Fraction | None
    """None for a still."""
    start_timecode: str | None
    has_sound: bool
    shots: list[Shot]
    damage: str | None = None
    """Why only a part of the file could be decoded."""
