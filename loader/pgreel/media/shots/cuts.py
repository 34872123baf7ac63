"""Hard cuts: frames that differ from the one before, in content and not only in position or light."""

from __future__ import annotations

import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from pgreel.media.shots.thumbnails import UNLIKE, Glance

REACH = 8
"""How many frames on each side inform a decision."""

_FLASH_S = 0.3
_SLIDE_S = 0.45  # Frames so far apart need not resemble their neighbors at all.
_LEAST_CHANGE = 4.0
_OTHER_COLORS = 0.2
_REPEAT = 0.15  # A frame that changes less than this share of a step is a repeat, as in a converted frame rate.


@dataclass
class _Step:
    """From one frame to the next."""

    before: Glance
    after: Glance
    size: float

    @cached_property
    def likeness(self) -> float:
        return self.before.likeness(self.after)


class CutFinder:
    """Takes frames, and gives each back REACH frames later with whether a cut precedes it."""

    def __init__(self) -> None:
        self._steps: list[_Step] = []
        self._next = 0
        self._last_cut = 0

    def push(self, glance: Glance) -> Iterator[tuple[Glance, bool]]:
        before = self._steps[-1].after if self._steps else glance
        self._steps.append(_Step(before, glance, glance.difference(before)))
        if len(self._steps) - self._next > REACH:
            yield self._decide()

    def finish(self) -> Iterator[tuple[Glance, bool]]:
        while self._next < len(self._steps):
            yield self._decide()

    def _decide(self) -> tuple[Glance, bool]:
        step = self._steps[self._next]
        earlier, later = self._steps[: self._next][::-1], self._steps[self._next + 1 :]
        is_cut = (
            step.size > _LEAST_CHANGE
            and not (step.after.number - self._last_cut == 1 and step.before.time_s > step.after.time_s - 0.15)
            and not _is_fading(step, earlier, later)
            and _stands_out(step, earlier, later)
            and not _is_flash(step, earlier, later)
        )
        if is_cut:
            self._last_cut = step.after.number
        if self._next < REACH:
            self._next += 1
        else:
            del self._steps[0]
        return step.after, is_cut


def _is_fading(step: _Step, earlier: list[_Step], later: list[_Step]) -> bool:
    """Whether it is the last step of a fade out, or the first of a fade in."""
    if step.before.faded == step.after.faded:
        return False
    beside = earlier[:1] if step.after.faded else later[:1]
    return any(
        (each.after.level - each.before.level) / (step.after.level - step.before.level or 1) > 0.4 for each in beside
    )


def _stands_out(step: _Step, earlier: list[_Step], later: list[_Step]) -> bool:
    if step.after.time_s - step.before.time_s > _SLIDE_S and step.before.recoloring(step.after) > _OTHER_COLORS:
        return step.likeness < UNLIKE
    sizes = sorted(each.size for each in earlier[:4] + later[:4]) or [0.0]
    if step.size < 1.2 * statistics.median_low(sizes):
        return False
    if step.size > max(8, 4 * sizes[-2:][0]):  # So sudden that a shared setting or caption does not count against it.
        is_graphic = step.size > 20 * sizes[-1]  # Slides and titles may share their whole layout.
        return step.likeness < 0.75 or (is_graphic and not step.before.is_relit(step.after))
    if step.size > 3 * max((each.size for each in earlier[:1] + later[:1]), default=0) and (
        step.before.recoloring(step.after) > _OTHER_COLORS
    ):  # Other cuts may be only two frames away.
        return step.likeness < UNLIKE
    nearest = [each for side in (earlier, later) for each in [s for s in side[:3] if s.size > _REPEAT * step.size][:1]]
    if step.likeness > UNLIKE or any(each.size > 1.5 * step.size for each in nearest):
        return False
    # In a whip pan or an explosion, no frame is like its neighbor. At a cut, the steps on both sides are orderly.
    return all(each.likeness > step.likeness + 0.12 or each.size < 0.5 * step.size for each in nearest)


def _is_flash(step: _Step, earlier: list[_Step], later: list[_Step]) -> bool:
    """Whether the step enters or leaves a few frames of glare, or one odd frame, after which the shot goes on."""
    for edge, inside, outside, direction in (
        (step.before, step.after, [each.after for each in later], 1),
        (step.after, step.before, [each.before for each in earlier], -1),
    ):
        glare = inside.outshines(edge) or (inside.blank and not edge.blank)
        near = [each for each in outside if abs(each.time_s - inside.time_s) <= _FLASH_S][: REACH if glare else 1]
        if direction > 0 and inside.blank and not edge.blank and any(not each.blank for each in near):
            return True  # A dip to white or black between two shots counts once, where it ends.
        alike = 0.42 if glare else 0.55
        for other in near:
            has_passed = inside.difference(other) > 0.3 * step.size
            if edge.difference(other) < 0.25 * step.size or (has_passed and edge.likeness(other) > alike):
                return True
    return False
