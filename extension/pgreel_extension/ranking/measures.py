"""How well scores rank the moments of one video. Ties count against them."""

import numpy as np

from pgreel_extension.ranking.solver import Floats, Mask


def pair_accuracy(scores: Floats, highlights: Mask) -> float:
    """The share of pairs in which the highlight scores above the other moment."""
    others = np.sort(scores[~highlights])
    return float(np.searchsorted(others, scores[highlights]).mean() / len(others))


def average_precision(scores: Floats, highlights: Mask) -> float:
    ranks = np.flatnonzero(highlights[np.lexsort((highlights, -scores))]) + 1
    return float(np.mean(np.arange(1, len(ranks) + 1) / ranks))
