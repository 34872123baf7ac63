"""Dissolves: a window of frames whose middle looks like a blend of its ends."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from pgreel.media.shots.classifiers import two_stage_odds
from pgreel.media.shots.thumbnails import Thumbnail

WINDOWS = {4: 1, 8: 2, 12: 2, 20: 4, 32: 4, 48: 8, 68: 8}
"""The lengths of dissolve that are tried, and after how many frames each is tried again."""

_LEAST_CHANGE = 6.0


def dissolve_odds(window: Sequence[Thumbnail], steps: Sequence[float]) -> float:
    return two_stage_odds("dissolves", quick_features(window, steps), lambda: slow_features(window))


def quick_features(window: Sequence[Thumbnail], steps: Sequence[float]) -> list[float] | None:
    """`steps` are the differences between neighbors in the window. None if it is plainly no dissolve."""
    first, middle, last = window[0], window[len(window) // 2], window[-1]
    path = sum(steps)
    if path < _LEAST_CHANGE or first.faded or last.faded or (change := first.difference(last)) < _LEAST_CHANGE:
        return None
    dip = math.log(middle.energy / max(first.energy, last.energy))  # An even blend has half the energy.
    if (dip > -0.15 and not middle.blank) or (recoloring := first.recoloring(last)) < 0.015:
        return None
    whole, near, far = first.squared_distance(last), first.squared_distance(middle), middle.squared_distance(last)
    share = (whole + near - far) / (2 * whole)
    detour = math.sqrt(max(0, near / whole - share**2))  # How far the middle is from any blend of the ends.
    if detour > 0.8 or (correlation := first.correlation(last)) > 0.7:
        return None
    length = len(window) - 1
    misfits = [  # Of the detail's energy, against that of a blend.
        math.log(window[at].energy / ((1 - at / length) ** 2 * first.energy + (at / length) ** 2 * last.energy))
        for at in range(0, length + 1, max(1, length // 8))
    ]
    misfit = sum(misfits) / len(misfits)
    return [
        math.log(length),
        math.log(change),
        change / path,
        max(steps) / path,
        math.log(recoloring + 0.01),
        math.log(middle.colors_foreign_to_blend(first, last) + 0.01),
        misfit,
        math.dist(misfits, [misfit] * len(misfits)) / math.sqrt(len(misfits)),
        dip,
        math.log(middle.energy / min(first.energy, last.energy)),
        math.log(max(first.energy, last.energy)),
        abs(share - 0.5),
        detour,
        correlation,
        *sorted([middle.correlation(first), middle.correlation(last)]),
    ]


def slow_features(window: Sequence[Thumbnail]) -> list[float]:
    """Whether motion or a change of light explains the window as well as a blend does."""
    length = len(window) - 1
    first, middle, last = window[0], window[length // 2], window[-1]
    change, reach = first.difference(last), max(1, length // 16)
    early, late = window[length // 2 - reach], window[length // 2 + reach]
    whole = np.subtract(last.gray, first.gray, dtype=np.float32)
    inner = np.subtract(late.gray, early.gray, dtype=np.float32)
    textures = [cv2.resize(each.detail**2, (8, 4), interpolation=cv2.INTER_AREA) + 1 for each in (first, middle, last)]
    dips = np.log(4 * textures[1] / (textures[0] + textures[2]))
    return [
        *first.match(last),
        *sorted([first.likeness(middle), last.likeness(middle)]),
        first.pattern_correlation(last),
        math.log(early.difference_after_pan(late) / (change * 2 * reach / length) + 0.05),
        float((whole * inner).sum() / (np.linalg.norm(whole) * np.linalg.norm(inner) + 1)),
        float((abs(whole) > change / 3).mean()),
        abs(last.level - first.level) / change,
        float(dips.mean()),
        float(dips.std()),
    ]
