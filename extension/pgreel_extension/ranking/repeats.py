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

    What moves in one must move alike in the other, so that two takes from one tripod are told apart. Up to half of
    the frames may differ, as they do in fast action when copies are sampled a few hundredths of a second apart.
    """
    likeness, best, best_count = one @ other.T, 0.0, 0
    if likeness.max() < _SAME_PICTURE:
        return 0.0
    least = min(_LEAST_FRAMES, len(one), len(other))
    diagonals = (np.arange(len(other)) + np.arange(len(one))[::-1, None]).ravel()
    counts = np.bincount(diagonals, likeness.ravel() >= _SAME_PICTURE)
    for diagonal in np.flatnonzero(counts >= np.maximum(least, np.bincount(diagonals) / 2)).tolist():
        offset = diagonal - len(one) + 1
        alike = likeness.diagonal(offset)
        same = np.flatnonzero(alike >= _SAME_PICTURE)
        first, second, count = one[same + max(0, -offset)], other[same + max(0, offset)], len(same)
        first, second = first - first.mean(axis=0), second - second.mean(axis=0)
        changes = [float(np.vdot(each, each)) / count for each in (first, second)]
        if max(changes) < _STILL:
            fit = _SAME_MOVEMENT + count * 1e-4 if alike.mean() > _SAME_STILL else 0
        else:
            fit = 2 * float(np.vdot(first, second)) / count / sum(changes)
        if fit >= _SAME_MOVEMENT and fit > best:
            best, best_count = fit, count
    return best_count / RATE
