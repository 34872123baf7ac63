"""How a film looks and sounds, apart from which clips it shows."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pgreel.media.rendering.clips import Clip, prevailing
from pgreel_extension.runtime.errors import InputError

Size = tuple[int, int]

MIN_SIDE, MAX_SIDE = 16, 4096
MAX_CROSSFADE_S = 1.5
FULL_HD = (1920, 1080)
NAMED_SIZES = {
    "wide": FULL_HD,
    "upright": (1080, 1920),
    "square": (1080, 1080),
    "720p": (1280, 720),
    "1080p": FULL_HD,
    "2160p": (3840, 2160),
    "4k": (3840, 2160),
}


@dataclass(frozen=True)
class Style:
    size: Size | None = None
    """With a size, footage of another shape is cropped to fill it. Without one, it gets bars."""
    crossfade_s: float = 0.0
    music: Path | None = None
    level: bool = False
    """Whether to bring all clips to one loudness."""

    def __post_init__(self) -> None:
        if self.size and not all(MIN_SIDE <= side <= MAX_SIDE and side % 2 == 0 for side in self.size):
            width, height = self.size
            raise InputError(f"a film's sides are even numbers from {MIN_SIDE} to {MAX_SIDE}; got {width}x{height}")
        if not 0 <= self.crossfade_s <= MAX_CROSSFADE_S:
            raise InputError(f"a crossfade lasts from 0 to {MAX_CROSSFADE_S} s; got {self.crossfade_s}")


PLAIN = Style()


def parse_size(text: str) -> Size:
    name = text.strip().lower()
    if name in NAMED_SIZES:
        return NAMED_SIZES[name]
    if sides := re.fullmatch(r"(\d{1,9}) *[x×] *(\d{1,9})", name):
        return int(sides[1]), int(sides[2])
    raise InputError(f"{text!r} is not a size; give WIDTHxHEIGHT or one of {', '.join(NAMED_SIZES)}")


def natural_size(clips: Sequence[Clip], max_height: int | None = None) -> Size:
    """The shape and size that are on screen the longest, enlarged up to full HD if any video has more to show."""
    shape = prevailing(clips, lambda source: round(source.width / source.height, 1))
    of_that_shape = [clip for clip in clips if round(clip.source.width / clip.source.height, 1) == shape]
    width, height = prevailing(of_that_shape, lambda source: (source.width, source.height))
    short, long = sorted((width, height))
    best = max((min(clip.source.width, clip.source.height) for clip in clips if not clip.source.is_still), default=0)
    scale = max(1, min(best / short, FULL_HD[0] / long, FULL_HD[1] / short))
    scale = min(scale, MAX_SIDE / long, max_height / height if max_height else scale)
    return even(width * scale), even(height * scale)


def even(pixels: float) -> int:
    return max(2, int(pixels + 0.5) // 2 * 2)
