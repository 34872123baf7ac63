"""Telling indoor from outdoor by the log energy of sound (Ritter et al., 2014, section 3.3)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pgreel_extension.ranking.solver import Floats, Indices, MarginLoss, Mask, solve

COST = 1.0
FOLDS = 10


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
