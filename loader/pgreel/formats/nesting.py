"""What the readers of nested timelines share: the part of an item that is shown, and a limit on the work."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgreel.media.rendering.clips import Clip, Source
from pgreel_extension.runtime.errors import InputError

MAX_ITEMS = 1_000_000


class Span(NamedTuple):
    """A stretch of time in seconds. A reader passes it down from the timeline to each source, through all nesting."""

    start: float = -math.inf
    end: float = math.inf

    @property
    def is_empty(self) -> bool:
        return not self.end - self.start > 1e-6

    def within(self, start: float, end: float) -> Span:
        return Span(max(self.start, start), min(self.end, end))

    def shifted(self, seconds: float) -> Span:
        return Span(self.start + seconds, self.end + seconds)

    def scaled(self, speed: float, origin: float = 0) -> Span:
        """What is played at a speed, if time 0 shows `origin`. A negative speed plays backward from there."""
        return Span(*sorted(origin + speed * time for time in self))

    def retimed(self, points: Sequence[tuple[float, float]]) -> Span:
        """What is played along a speed curve. Each point is a time, and the source's time that it shows."""
        times, shown = zip(*sorted(points), strict=True)
        passed = np.interp([*self, *(time for time in times if self.start < time < self.end)], times, shown)
        return Span(float(passed.min()), float(passed.max()))

    def clip(self, source: Source) -> Clip:
        """A frozen frame counts as one frame."""
        return Clip(source, self.start, max(self.end, self.start + float(1 / source.rate)))


class Budget:
    """Counts the items that a reader visits. Sequences that repeat each other can multiply without bound."""

    def __init__(self) -> None:
        self._left = MAX_ITEMS

    def spend(self) -> None:
        self._left -= 1
        if self._left < 0:
            raise InputError(f"it has more than {MAX_ITEMS:,} clips, counting each use of a nested sequence")
