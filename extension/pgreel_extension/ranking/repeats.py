"""Recognizing the same footage in two stretches, such as a clip and its proxy, from their tiny thumbnails."""

import numpy as np
from numpy.typing import NDArray

Frames = NDArray[np.float32]
"""For frames at RATE, unit vectors whose dot product says how alike two are."""

RATE = 10
_LEAST_FRAMES = 8
_SAME_PICTURE, _SAME_MOVEMENT = 0.8, 0.7
_SAME_STILL, _STILL = 0.97, 0.004


def shared_s(one: Frames, other: Frames) -> float:
    """For how many seconds two stretches show the same footage; 0 if they never do.

    What moves in one must move alike in the other, so that two takes from one tripod are told apart.
    """
    likeness, best, best_count = one @ other.T, 0.0, 0
    if likeness.max() < _SAME_PICTURE:
        return 0.0
    least = min(_LEAST_FRAMES, len(one), len(other))
    for offset in range(least - len(one), len(other) - least + 1):
        alike = likeness.diagonal(offset)
        if (picture := float(alike.mean())) < _SAME_PICTURE:
            continue
        first, second = one[max(0, -offset) :][: len(alike)], other[max(0, offset) :][: len(alike)]
        first, second = first - first.mean(axis=0), second - second.mean(axis=0)
        changes = [float(np.vdot(each, each)) / len(alike) for each in (first, second)]
        if max(changes) < _STILL:
            fit = _SAME_MOVEMENT + len(alike) * 1e-4 if picture > _SAME_STILL else 0
        else:
            fit = 2 * float(np.vdot(first, second)) / len(alike) / sum(changes)
        if fit >= _SAME_MOVEMENT and fit > best:
            best, best_count = fit, len(alike)
    return best_count / RATE
