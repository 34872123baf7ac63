"""Smoothing each moment's features over time."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

REACH_S = 1.5
"""Over this distance, the weight of a neighbor falls to 1/e."""


def smoothed(features: NDArray[np.float32], middles_s: ArrayLike) -> NDArray[np.float32]:
    """Blend the moments of one video with their neighbors. Beyond its ends, a video is taken to be its average."""
    order = np.argsort(middles_s)
    decays = np.exp(-np.diff(np.asarray(middles_s)[order]) / REACH_S)
    average = features.mean(axis=0)
    # The last column sums the weights.
    own = np.column_stack([features[order] - average, np.ones(len(order), np.float32)])
    earlier, later = own.copy(), own.copy()
    for n, decay in enumerate(decays):
        earlier[n + 1] += decay * earlier[n]
    for n in reversed(range(len(decays))):
        later[n] += decays[n] * later[n + 1]
    total = earlier + later - own
    return (average + total[:, :-1] / total[:, -1].max())[np.argsort(order)]


def unit_rows(block: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each row at length 1, unless it is all zeros."""
    return block / np.maximum(np.linalg.norm(block, axis=-1, keepdims=True), 1e-20)
