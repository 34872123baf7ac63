"""The signs of a highlight that need no training, which the built-in model `standout` adds up.

A cue compares a moment only with constants and with its own video, so it never depends on what else was loaded.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.ranking.action import Gray, Movement, sharpness
from pgreel_extension.ranking.context import unit_rows
from pgreel_extension.ranking.description import FLOW_GRID, Series
from pgreel_extension.ranking.solver import Floats

SLOW_ACTION, SLOW_SHAKE = 0.05, 0.2
"""Speeds, in picture widths a second, count in proportion below these and by their logarithm above."""
SUBJECT_CELLS = 12
"""Action is the speed of the liveliest 2% of the picture, so that a small subject counts like a large one."""
CAMERA_SHARE = 0.25
"""A moving camera makes still things seem to move at up to this share of its speed."""
SHARP, BLURRED = 0.7, 0.4
LIT, DARK = 70, 20
"""Gray levels of the brightest twentieth of a picture."""
QUIET = -11.5
"""A log energy of -50 dB. Nothing quieter is a peak."""
FIGURES = 5

_MIDDLE = np.outer(*(np.minimum(1, 0.25 + 1.25 * np.sin(np.linspace(0, np.pi, side))) for side in FLOW_GRID[::-1]))
_FEW_MOMENTS, _COMPARED_MOMENTS = 3, 200
_SOUND_SPANS = 16  # 0.4 s, over which the ear judges loudness.


class Cues(NamedTuple):
    """One array for each column of reel.moment_cues."""

    action: Floats
    burst: Floats
    rarity: Floats
    sound_peak: Floats
    shake: Floats
    blur: Floats
    darkness: Floats


def pair_figures(picture: Gray, movement: Movement, seconds: float) -> list[float]:
    """For two frames so many seconds apart: the action, the camera's velocity, the blur and the darkness."""
    camera = movement.camera / seconds
    subject = np.partition((movement.own * _MIDDLE).ravel(), -SUBJECT_CELLS)[-SUBJECT_CELLS:].mean() / seconds
    samples = picture[::3, ::3].flatten()
    samples.partition(bright := len(samples) * 19 // 20)
    return [
        np.log1p(max(0, subject - CAMERA_SHARE * np.hypot(*camera)) / SLOW_ACTION),
        *camera,
        np.interp(sharpness(picture), (BLURRED, SHARP), (1, 0)),
        np.interp(samples[bright], (DARK, LIT), (1, 0)),
    ]


def cues(moments: Sequence[Sequence[float]], looks: Series, pairs: Series, energies: Series) -> Cues:
    """For each start and end, from embeddings of keyframes, `pair_figures` and `sound.log_energies`."""
    action, best_second, shake, blur, darkness = np.array([_seen(pairs.inside(*each)) for each in moments]).T
    loudest = np.array([_loudest(energies.inside(*moment)[:, 0]) for moment in moments])
    rarity = _rarity(np.array([looks.mean(*moment) for moment in moments], np.float32))
    # Digital silence is padding, and would make all real sound look like a peak.
    sound_peak = np.minimum(_above_usual(loudest, loudest > -np.inf) / np.log(10), 2)
    # A video of a few seconds does not show what is usual, and was most likely filmed for its one event.
    usual_action = np.median(best_second) * len(moments) / (len(moments) + _FEW_MOMENTS)
    return Cues(
        action, np.maximum(best_second - usual_action, 0), _above_usual(rarity), sound_peak, shake, blur, darkness
    )


def _seen(figures: NDArray[np.float32]) -> list[float]:
    """A moment's mean action, that of its best second, its shake, blur and darkness."""
    if not len(figures):
        return [0.0] * 5
    action, centered = figures[:, 0], _centered(len(figures))
    second = min(4, len(action))
    jerks = np.hypot(*np.diff(figures[:, 1:3], axis=0).T) if len(figures) > 1 else np.zeros(1)
    return [
        float(np.average(action, weights=centered)),
        np.convolve(action * centered, np.full(second, 1 / second), "valid").max(),
        np.log1p(jerks / SLOW_SHAKE).mean(),
        *figures[:, 3:].mean(axis=0),
    ]


def _centered(count: int) -> Floats:
    """Weights that favor the moment in whose middle an event lies, with its run-up and its outcome."""
    return 0.6 + 0.4 * np.sin(np.pi * (np.arange(count) + 0.5) / count)


def _loudest(levels: NDArray[np.float32]) -> float:
    if len(levels) < _SOUND_SPANS or levels.max() <= 2 * QUIET + 1:
        return -np.inf
    energy = np.convolve(np.exp(levels.astype(np.float64)), np.full(_SOUND_SPANS, 1 / _SOUND_SPANS), "valid")
    return float(max(QUIET, np.log((energy * _centered(len(energy))).max())))


def _rarity(looks: NDArray[np.float32]) -> Floats:
    """How unlike each moment is to the quarter of its video that resembles it most."""
    looks = unit_rows(looks)
    if not len(seen := looks[looks.any(axis=1)]):
        return np.zeros(len(looks))
    likeness = looks @ seen[:: 1 + len(seen) // _COMPARED_MOMENTS].T
    return (1 - np.quantile(likeness, 0.75, axis=1)) * looks.any(axis=1)


def _above_usual(values: Floats, known: NDArray[np.bool_] | None = None) -> Floats:
    """By how much each exceeds the median of the known ones."""
    usual = values if known is None else values[known]
    return np.maximum(values - np.median(usual), 0) if len(usual) else np.zeros(len(values))
