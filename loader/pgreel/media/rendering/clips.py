"""The pieces of a cut: stretches of source videos, and how many frames each takes."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

STILL_S = 2.0
STILL_RATE = Fraction(25)


def nearest(frames: float | Fraction) -> int:
    """Halves go up, so that a stretch keeps its length wherever it starts."""
    return math.floor(frames + 0.500001)


@dataclass(frozen=True)
class Source:
    """A loaded video. A still counts as STILL_S seconds of one picture."""

    video_id: int
    path: Path
    width: int
    height: int
    duration_s: float
    rate: Fraction
    start_timecode: str | None
    has_sound: bool
    is_still: bool
    size_bytes: int | None
    root: str | None = None
    """None for a video that was imported as moments, which has only a name."""

    @property
    def frame_count(self) -> int:
        """At a constant rate, as an editing program counts."""
        return max(1, nearest(self.duration_s * self.rate))


@dataclass(frozen=True)
class Clip:
    source: Source
    start_s: float
    end_s: float

    @property
    def start_frame(self) -> int:
        return min(nearest(self.start_s * self.source.rate), self.source.frame_count - 1)

    @property
    def frame_count(self) -> int:
        return max(1, nearest(self.end_s * self.source.rate) - self.start_frame)

    def length(self, rate: Fraction) -> int:
        """How many frames it takes in a cut of this rate."""
        return max(1, nearest(self.frame_count * rate / self.source.rate))


def prevailing(clips: Iterable[Clip], aspect: Callable[[Source], T]) -> T:
    """The rate, size or other aspect of sources that is on screen the longest. Stills count only among themselves."""
    seconds: Counter[T] = Counter()
    for clip in clips:
        seconds[aspect(clip.source)] += 1 if clip.source.is_still else 1000 * clip.length(Fraction(1000))
    return seconds.most_common(1)[0][0]
