"""Slide changes: a still part of the picture is replaced, at once or by a short effect, and is still again.

They change too few pixels to pass for cuts, and a presenter's inset may change more.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pgreel.media.shots.classifiers import log_odds
from pgreel.media.shots.thumbnails import Boundary, Thumbnail

SAMPLE_S = 0.125
GAPS = (1, 4, 10)
"""How many samples a change may take."""
CONTEXT = 3
"""For how many samples the picture must be still before and after."""

_HELD = max(GAPS) + 2 * CONTEXT + 1
_VISIBLE = 14  # Levels of gray.
_LEAST_PIXELS = 20
_REACH = 4
_GRADUAL_ODDS = 2.0  # Slow changes in a still picture are far more often motion than sudden ones are.
_NEARBY = np.ones((5, 5), np.uint8)


class Sample(NamedTuple):
    thumbnail: Thumbnail
    unrest: NDArray[Any]
    """How much each pixel's surroundings changed from one sample to the next, at most, over the last CONTEXT."""
    is_calm: bool
    """Whether most of the picture stood still in that time."""


class SlideChange(NamedTuple):
    boundary: Boundary
    within_s: tuple[float, float]
    """The times of the two pictures that were compared."""


class SlideFinder:
    """Takes every frame, and compares samples that are evenly spaced in time."""

    def __init__(self) -> None:
        self.samples: deque[Sample] = deque(maxlen=_HELD)
        self._frames: deque[Thumbnail] = deque()
        self._steps: deque[NDArray[Any]] = deque(maxlen=CONTEXT)
        self._due_s = 0.0
        self._last_change_s = -math.inf

    def push(self, thumbnail: Thumbnail) -> Iterator[SlideChange]:
        yield from self.advance(thumbnail.time_s)
        self._frames.append(thumbnail)

    def advance(self, now_s: float) -> Iterator[SlideChange]:
        """Sample the latest frame until a time. In a screen recording, one frame may stand for minutes."""
        count = max(0, math.ceil((now_s - self._due_s) / SAMPLE_S)) if self._frames else 0
        self._due_s += count * SAMPLE_S
        for _ in range(min(count, _HELD)):
            self.add_sample(self._frames[-1])
            if change := self._latest_change():
                self._last_change_s = change.within_s[1]
                yield change
        while self.samples and self._frames[0].number < self.samples[0].thumbnail.number:
            self._frames.popleft()

    def add_sample(self, thumbnail: Thumbnail) -> None:
        previous = self.samples[-1].thumbnail if self.samples else thumbnail
        self._steps.append(cv2.absdiff(thumbnail.fine, previous.fine))
        unrest = cv2.dilate(np.maximum.reduce(self._steps), _NEARBY)
        self.samples.append(Sample(thumbnail, unrest, 2 * int(np.count_nonzero(unrest > _VISIBLE)) < unrest.size))

    def _latest_change(self) -> SlideChange | None:
        for gap in GAPS:
            if len(self.samples) <= gap + CONTEXT:
                break
            before, after = (self.samples[-1 - CONTEXT - back].thumbnail for back in (gap, 0))
            if before.time_s < self._last_change_s:
                break
            if (found := slide_features(self.samples, gap)) and log_odds("slides", found[0]) > (
                0 if gap == 1 else _GRADUAL_ODDS
            ):
                frames = [each for each in self._frames if before.number <= each.number <= after.number]
                return SlideChange(_halfway(frames, found[1]), (before.time_s, after.time_s))
        return None


def slide_features(samples: Sequence[Sample], gap: int) -> tuple[list[float], NDArray[np.bool_]] | None:
    """What the classifier sees of a change that ended CONTEXT samples ago, and its pixels. None if there is none."""
    earlier, later = samples[-1 - CONTEXT - gap], samples[-1]
    first, last = earlier.thumbnail, samples[-1 - CONTEXT].thumbnail
    if not (earlier.is_calm and later.is_calm) or first is last:
        return None
    unrest, change = cv2.max(earlier.unrest, later.unrest), cv2.absdiff(first.fine, last.fine)
    changed = change > cv2.convertScaleAbs(unrest, alpha=1 + gap / 2, beta=_VISIBLE)  # More than steady motion gives.
    if (count := np.count_nonzero(changed)) < _LEAST_PIXELS * (1 if gap == 1 else 3):
        return None
    # Ink is what stands out from its background, such as lettering. Some must go, and some must come.
    old, new = (cv2.absdiff(each.fine, each.background) for each in (first, last))
    gone, come = (np.count_nonzero(cv2.subtract(*pair)[changed] > _VISIBLE // 2) for pair in ((old, new), (new, old)))
    if min(gone, come) < _LEAST_PIXELS // 3:
        return None
    still = unrest <= _VISIBLE
    nearby = cv2.dilate(changed.view(np.uint8), _NEARBY).view(bool)
    rows, columns = np.nonzero(changed)
    y, x = rows / changed.shape[0], columns / changed.shape[1]
    features = [
        math.log(gap),
        math.log(count),
        math.log(change[changed].mean()),
        count / np.count_nonzero(nearby),
        count / np.count_nonzero(change > _VISIBLE),
        still.mean(),
        still[nearby].mean(),
        math.log(unrest[nearby].mean() + 2),
        math.log(cv2.absdiff(first.background, last.background)[nearby].mean() + 1),
        *(y.mean(), y.std(), abs(x.mean() - 0.5), x.std()),
        *_shifted_likeness(first, last, nearby),
    ]
    for ink, own in (old, gone), (new, come):
        features += [
            own / count,
            math.log((own + 1) / (np.count_nonzero((ink > _VISIBLE) & (still | changed)) + 10)),
            (ink[nearby] < 3).mean(),
            (ink < 3).mean(),
        ]
    return [float(each) for each in features], changed


def _shifted_likeness(first: Thumbnail, last: Thumbnail, part: NDArray[np.bool_]) -> tuple[float, float]:
    """How well a part's ink correlates in place, as if it had only faded, and after a shift, as if it had moved."""
    old, new = (np.subtract(each.fine, each.background, dtype=np.float32) for each in (first, last))
    x, y, width, height = cv2.boundingRect(part.view(np.uint8))
    around = np.pad(new * part, _REACH)[y : y + height + 2 * _REACH, x : x + width + 2 * _REACH]
    inner = (old * part)[y : y + height, x : x + width]
    scores = cv2.matchTemplate(around, inner, cv2.TM_CCORR) / (cv2.norm(around) * cv2.norm(inner) + 1)
    return float(scores[_REACH, _REACH]), float(scores.max())


def _halfway(frames: list[Thumbnail], changed: NDArray[np.bool_]) -> Boundary:
    """The first frame that is more like the new slide than the old one."""
    pixels = np.array([each.fine[changed] for each in frames], np.float32)
    from_old, from_new = (np.abs(pixels - pixels[end]).mean(axis=1) for end in (0, -1))
    progress = from_old / (from_old + from_new)
    began, middle, ended = (int(np.argmax(progress > share)) for share in (0.1, 0.5, 0.9))
    return Boundary(frames[middle].number, frames[middle].time_s, (frames[began - 1].time_s, frames[ended].time_s))
