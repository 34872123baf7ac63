"""Telling which of two copies of the same footage carries an overlay, such as a logo or a caption bar.

An overlay makes a few cells of the thumbnails differ. There, the copy that carries it changes less over time than the
other, and has more fixed detail.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from pgreel_extension.frames.signatures import COLUMNS, ROWS, Floats

_LEAST_CORRELATION = 0.6  # Below this, the copies are framed differently, and their cells cannot be compared.
_LEAST_LEVELS = 4.0  # A smaller difference in gray levels may come from compression.
_OUTLIER = 6.0  # How many times the median difference a covered cell differs by.
_NOISE = 1.0  # In gray levels.
_LEAST_EVIDENCE = 0.2


def compare_overlays(one: Floats, other: Floats) -> int:
    """1 if only the first has an overlay, -1 if only the second, else 0. Both are thumbnails at the same moments."""
    if min(one.std(), other.std()) < _NOISE:
        return 0
    # Undo a change of brightness, contrast or gamma. Fit it to the most similar cells first, then to all uncovered.
    differences = np.abs(one - other).mean(axis=0)
    for attempt in range(5):
        clear = differences <= (np.quantile(differences, 0.75) if attempt < 3 else _limit(differences))
        terms = (other[..., None] / 128 - 1) ** np.arange(3)
        graded = terms @ np.linalg.lstsq(terms[:, clear].reshape(-1, 3), one[:, clear].ravel())[0]
        differences = np.sqrt(((one - graded) ** 2).mean(axis=0))
    covered = differences > _limit(differences)
    if not covered.any() or (one - graded)[:, ~covered].var() >= (1 - _LEAST_CORRELATION**2) * one[:, ~covered].var():
        return 0
    changes = [thumbnails[:, covered].std(axis=0) + _NOISE for thumbnails in (one, graded)]
    stillness = np.average(np.log(changes[1] / changes[0]), weights=differences[covered])
    evidence = 2 * stillness + np.log(_detail(one, covered) / _detail(graded, covered))
    return int(np.sign(evidence)) if abs(evidence) > _LEAST_EVIDENCE else 0


def _limit(differences: Floats) -> float:
    return max(_LEAST_LEVELS, _OUTLIER * float(np.median(differences)))


def _detail(thumbnails: Floats, cells: NDArray[np.bool_]) -> float:
    """The local contrast of the mean picture, in and next to some cells."""
    contrast = np.abs(ndimage.laplace(thumbnails.mean(axis=0).reshape(ROWS, COLUMNS), mode="nearest")) / 4
    return float(contrast[ndimage.binary_dilation(cells.reshape(ROWS, COLUMNS))].mean()) + _NOISE
