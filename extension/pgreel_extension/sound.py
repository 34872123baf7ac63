"""The log energy of sound, and telling indoor from outdoor by it (Ritter et al., 2014, section 3.3)."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.ranking.solver import Floats, Indices, MarginLoss, Mask, solve

SPAN = 400
"""Samples to one measurement: 25 ms at 16 kHz."""
SILENCE = -22.0
"""A log energy below the last bit of 16-bit sound. Encoders and editors pad with it; no microphone records it."""
BAND_EDGES = (1, 3, 6, 12, 25, 50, 100, 150)
"""Where each band starts, in steps of 40 Hz."""
COST = 1.0
FOLDS = 10


def log_energies(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each whole span, the natural log of its mean square: in all, then in each band. At least SILENCE."""
    spans = np.nan_to_num(samples[: len(samples) // SPAN * SPAN]).clip(-1e3, 1e3).reshape(-1, SPAN)
    spans -= spans.mean(axis=1, keepdims=True)
    power = np.abs(np.fft.rfft(spans * np.hanning(SPAN).astype(np.float32))) ** 2 * (16 / 3 / SPAN**2)
    energies = np.column_stack([np.mean(spans**2, axis=1), np.add.reduceat(power, BAND_EDGES, axis=1)])
    return np.maximum(np.log(energies + 1e-30), SILENCE).astype(np.float32)


def functionals(log_energy: NDArray[np.float32]) -> list[float] | None:
    """Minimum, range, mean and standard deviation of the spans that are not silent; None if there are none."""
    heard = log_energy[log_energy > SILENCE].astype(np.float64)
    return [float(each) for each in (heard.min(), np.ptp(heard), heard.mean(), heard.std())] if len(heard) else None


def log_energy_figures(samples: NDArray[np.float32]) -> list[float] | None:
    """The four figures of a stretch of mono sound at 16 kHz."""
    return functionals(log_energies(samples)[:, 0])


def train_indoor(
    figures: Floats, indoor: Mask, groups: Indices, tick: Callable[[], Any] = bool
) -> tuple[Floats, float | None]:
    """A linear SVM's weights and then its bias, and its balanced accuracy on groups of shots it has not seen."""
    center, spread = figures.mean(axis=0), np.maximum(figures.std(axis=0), 1e-3)
    features = np.column_stack([(figures - center) / spread, np.ones(len(figures))])

    def fit(used: Mask) -> Floats:
        # Both classes weigh the same, or a few outdoor shots would be ignored.
        counts = np.bincount(indoor, used, 2)[indoor.astype(int)]
        return solve(features, MarginLoss(indoor, COST * used * used.sum() / np.maximum(2 * counts, 1)), tick=tick)

    weights = fit(np.ones(len(indoor), bool))
    published = np.append(weights[:-1] / spread, weights[-1] - weights[:-1] @ (center / spread))
    if min(len(np.unique(groups[side])) for side in (indoor, ~indoor)) < 2:
        return published, None
    # Numbered by their share of indoor shots, groups spread each class evenly over the folds.
    groups = np.unique(groups, return_inverse=True)[1]
    folds = np.argsort(np.argsort(np.bincount(groups, indoor) / np.bincount(groups), kind="stable"))[groups] % FOLDS
    right = np.zeros(len(indoor), bool)
    for fold in np.unique(folds):
        right[folds == fold] = ((features @ fit(folds != fold) > 0) == indoor)[folds == fold]
    return published, float(right[indoor].mean() + right[~indoor].mean()) / 2
