"""A frame's signature: a 16x8 gray thumbnail, and the signs of its Haar wavelet coefficients.

The signs find candidates by Hamming distance. The thumbnails then decide, by how alike their edges are.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

ROWS, COLUMNS = 8, 16
CELLS = ROWS * COLUMNS

Thumbnails = NDArray[np.uint8] | NDArray[np.float32]
"""Any leading axes, then CELLS levels from 0 to 255."""
Codes = NDArray[np.uint64]
"""2 × signatures: the 128 signs of each, as two words."""
Floats = NDArray[np.float32]

_MARGIN = 0.02  # Left out on each side, where the remains of bars are.
_BLUR = 0.4  # In cells. A soft cell changes smoothly as things move through it, so signatures can be interpolated.
_FAINTEST = 0.8  # In levels. Rounding alone gives edges of 0.4.


def shrink(gray: NDArray[np.uint8]) -> Floats:
    """The thumbnail of a gray picture."""
    return (cell_weights(ROWS, gray.shape[0]) @ gray @ cell_weights(COLUMNS, gray.shape[1]).T).ravel()


@lru_cache(256)
def cell_weights(cells: int, pixels: int) -> Floats:
    """Along one axis, how much of each pixel each cell takes."""
    places = ((np.arange(pixels) + 0.5) / pixels - _MARGIN) / (1 - 2 * _MARGIN) * cells
    weights = np.exp(-0.5 * np.minimum(((places - np.arange(cells)[:, None] - 0.5) / _BLUR) ** 2, 60))
    weights *= np.clip(np.minimum(places, cells - places) * pixels / cells + 0.5, 1e-6, 1)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _haar(size: int) -> NDArray[np.float64]:
    """The Haar transform as a matrix, coarse rows first. Only signs are kept, so the rows are not scaled."""
    if size == 1:
        return np.ones((1, 1))
    return np.vstack([np.kron(_haar(size // 2), [1, 1]), np.kron(np.eye(size // 2), [1, -1])])


_WAVELETS = np.kron(_haar(ROWS), _haar(COLUMNS)).T.astype(np.float32)


def wavelet_codes(thumbnails: Thumbnails) -> Codes:
    """The signs of the standard two-dimensional Haar decomposition."""
    signs = np.packbits(thumbnails.reshape(-1, CELLS).astype(np.float32) @ _WAVELETS > 0, axis=1)
    return np.ascontiguousarray(signs.view("<u8").T)


def hamming(one: Codes, other: Codes) -> NDArray[np.uint8]:
    return np.bitwise_count(one[0] ^ other[0]) + np.bitwise_count(one[1] ^ other[1])


def _differences() -> Floats:
    """The matrix that takes a thumbnail to its steps between neighboring cells, less the overall slope."""
    cells = np.eye(CELLS).reshape(CELLS, ROWS, COLUMNS)
    steps = [np.diff(cells, axis=axis).reshape(CELLS, -1) for axis in (1, 2)]
    return np.hstack([each - each.mean(axis=1, keepdims=True) for each in steps]).astype(np.float32)


_DIFFERENCES = _differences()


def edges(thumbnails: Thumbnails) -> Floats:
    """Unit vectors whose dot product says how alike two frames are; zeros for a black or featureless frame.

    Strong edges are capped, so a logo counts only by its area, and grading changes little.
    """
    steps = thumbnails.reshape(-1, CELLS).astype(np.float32, copy=False) @ _DIFFERENCES
    usual = np.abs(steps).mean(axis=1, keepdims=True)
    steps /= np.sqrt(steps * steps + (usual + 0.5) ** 2)
    lengths = np.sqrt(np.einsum("ij,ij->i", steps, steps))[:, None]
    steps *= (usual > _FAINTEST) / np.maximum(lengths, 1e-6)
    return steps.reshape(*thumbnails.shape[:-1], _DIFFERENCES.shape[1])
