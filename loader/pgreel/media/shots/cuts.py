"""Hard cuts: frames that differ from the one before, in content and not only in position or light."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2

from pgreel.media.shots.classifiers import two_stage_odds
from pgreel.media.shots.thumbnails import Match, Thumbnail

REACH = 8
"""How many frames on each side inform a decision."""

_FLASH_S = 0.3
_SHORTEST_S = 0.15  # A shot of a single frame must last this long.
_SLIDE_S = 0.45  # Frames so far apart need not resemble their neighbors at all.
_LEAST_CHANGE = 2.5  # Smaller changes are left to the slide finder.
_REPEAT = 0.15  # A frame that changes less than this share of a step is a repeat, as in a converted frame rate.


@dataclass
class Step:
    """From one frame to the next."""

    before: Thumbnail
    after: Thumbnail
    size: float

    @cached_property
    def match(self) -> Match:
        return self.before.match(self.after)

    @cached_property
    def recoloring(self) -> float:
        return self.before.recoloring(self.after)


class CutFinder:
    """Takes frames, and gives each back REACH frames later with whether a cut precedes it."""

    def __init__(self) -> None:
        self._steps: list[Step] = []
        self._next = 0
        self._last_cut = 0

    def push(self, thumbnail: Thumbnail) -> Iterator[tuple[Thumbnail, bool]]:
        before = self._steps[-1].after if self._steps else thumbnail
        self._steps.append(Step(before, thumbnail, thumbnail.difference(before)))
        if len(self._steps) - self._next > REACH:
            yield self._decide()

    def finish(self) -> Iterator[tuple[Thumbnail, bool]]:
        while self._next < len(self._steps):
            yield self._decide()

    def _decide(self) -> tuple[Thumbnail, bool]:
        step = self._steps[self._next]
        earlier, later = self._steps[: self._next][::-1], self._steps[self._next + 1 :]
        is_too_soon = step.after.number - self._last_cut == 1 and step.after.time_s - step.before.time_s < _SHORTEST_S
        quick = None if is_too_soon or _is_fading(step, earlier, later) else quick_features(step, earlier, later)
        is_cut = two_stage_odds("cuts", quick, lambda: slow_features(step, earlier, later)) > 0
        if is_cut:
            self._last_cut = step.after.number
        if self._next < REACH:
            self._next += 1
        else:
            del self._steps[0]
        return step.after, is_cut


def quick_features(step: Step, earlier: list[Step], later: list[Step]) -> list[float] | None:
    """What the classifier sees of a step and of the steps on each side, nearest first. None if it is plainly no cut."""
    if step.size < _LEAST_CHANGE:
        return None
    before, after = step.before, step.after
    lasted_s = after.time_s - before.time_s
    sizes = sorted(each.size for each in earlier[:4] + later[:4]) or [0.0]
    neighbors = [_nearest_change(step, side) for side in (earlier, later)]
    if _enters_short_blank(step, later) or (lasted_s < _SLIDE_S and step.size < 1.1 * statistics.median_low(sizes)):
        return None
    is_even = lasted_s < _SLIDE_S and step.size < 1.1 * min(each.size for each in neighbors)
    if is_even and step.recoloring < 0.1:  # Steady motion. In a run of rapid cuts, the colors change.
        return None
    correlation, pattern = before.correlation(after), before.pattern_correlation(after)
    if correlation > 0.85 and pattern > 0.8:
        return None
    changes = cv2.absdiff(before.gray, after.gray)
    features = [
        math.log(step.size),
        math.log(max(lasted_s, 0.1)),
        correlation,
        math.log(step.recoloring + 0.003),
        pattern,
        float((changes > max(4, step.size / 2)).mean()),
        abs(after.level - before.level) / (cv2.mean(changes)[0] + 0.5),
        *(_relative(size, step) for size in (statistics.median_low(sizes), sizes[-2:][0], sizes[-1])),
    ]
    features += _side_features(step, before, after, neighbors[0], earlier, [each.before for each in earlier])
    features += _side_features(step, after, before, neighbors[1], later, [each.after for each in later])
    return features


def _side_features(
    step: Step, near: Thumbnail, far: Thumbnail, neighbor: Step, side: list[Step], frames: list[Thumbnail]
) -> list[float]:
    """How orderly one side of the step is, and whether the picture from the far side shows on it, as after a flash."""
    closest = _most_like(far, near, frames)
    brightening = (neighbor.after.level - neighbor.before.level) * math.copysign(
        1, step.after.level - step.before.level
    )
    return [
        math.log(near.level + 2),
        math.log(near.energy),
        near.blank,
        near.faded,
        near.outshines(far),
        *(_relative(max((each.size for each in side[:count]), default=0), step) for count in (1, 2, REACH)),
        _relative(neighbor.size, step),
        math.log(neighbor.recoloring + 0.003),
        math.tanh(brightening / step.size),
        _relative(far.difference(closest), step),
        _relative(near.difference(closest), step),
        math.log(far.recoloring(closest) + 0.003),
    ]


def slow_features(step: Step, earlier: list[Step], later: list[Step]) -> list[float]:
    """How well detail is found again: across the step, beside it, and across what may be a flash."""
    return [
        *step.match,
        *_nearest_change(step, earlier).match,
        step.after.likeness(_most_like(step.after, step.before, [each.before for each in earlier])),
        *_nearest_change(step, later).match,
        step.before.likeness(_most_like(step.before, step.after, [each.after for each in later])),
    ]


def _most_like(far: Thumbnail, near: Thumbnail, frames: list[Thumbnail]) -> Thumbnail:
    """Of the frames within a flash's length of the near one, that which differs least from the far one."""
    soon = [each for each in frames if abs(each.time_s - near.time_s) <= _FLASH_S]
    return min(soon or [near], key=far.difference)


def _relative(size: float, step: Step) -> float:
    return math.log(size / step.size + 0.02)


def _nearest_change(step: Step, side: list[Step]) -> Step:
    """The nearest step on one side that is no repeated frame, or else the very next one."""
    changes = [each for each in side[:3] if each.size > _REPEAT * step.size]
    return (changes or side or [Step(step.after, step.after, 0)])[0]


def _is_fading(step: Step, earlier: list[Step], later: list[Step]) -> bool:
    """Whether it is the last step of a fade out, or the first of a fade in. Fades have a finder of their own."""
    if step.before.faded == step.after.faded:
        return False
    change = step.after.level - step.before.level or 1
    beside = earlier[:1] if step.after.faded else later[:1]
    return any((each.after.level - each.before.level) / change > 0.4 for each in beside)


def _enters_short_blank(step: Step, later: list[Step]) -> bool:
    """A dip to white or black between two shots counts once, where it ends."""
    soon = (each.after for each in later if each.after.time_s - step.after.time_s <= _FLASH_S)
    return step.after.blank and not step.before.blank and any(not each.blank for each in soon)
