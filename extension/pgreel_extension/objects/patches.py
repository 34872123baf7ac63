"""Describing a picture as a grid of patches."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.runtime.network_names import DINOV2

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

    from pgreel_extension.images.pictures import Picture

Floats = NDArray[np.float32]

NETWORK = DINOV2
PATCH = 14
"""Pixels on a patch's side."""
TRAINED_GRID = 37
KEYFRAME_PATCHES = 336
BITS = 256
_SHARED_PART, _NEIGHBORHOOD = 0.6, 1.5


def grid_for(width: float, height: float, patches: float) -> tuple[int, int]:
    """Rows and columns of about so many nearly square cells."""
    short = max(1, round(math.sqrt(patches * min(width, height) / max(width, height))))
    long = max(1, round(patches / short))
    return (short, long) if height <= width else (long, short)


def network_inputs(picture: Picture, rows: int, columns: int) -> dict[str, Floats]:
    from PIL import Image

    resized = np.asarray(Image.fromarray(picture).resize((columns * PATCH, rows * PATCH), Image.Resampling.BICUBIC))
    cells = resized.reshape(rows, PATCH, columns, PATCH * 3).swapaxes(1, 2).reshape(rows * columns, -1)
    return {"pixels": cells.astype(np.float32), "rows": _resampling(rows), "columns": _resampling(columns)}


def embed(network: InferenceSession, picture: Picture, rows: int, columns: int) -> tuple[Floats, Floats]:
    """A vector for the whole picture, and rows × columns whitened ones for its patches. All have unit length."""
    embedding, patches = network.run(["embedding", "patches"], network_inputs(picture, rows, columns))
    return unit(embedding), unit(patches).reshape(rows, columns, BITS)


def embed_keyframe(network: InferenceSession, picture: Picture) -> tuple[Floats, Floats]:
    return embed(network, picture, *grid_for(picture.shape[1], picture.shape[0], KEYFRAME_PATCHES))


def sharpened(grid: Floats) -> Floats:
    """Attention gives neighboring patches a common part, which tells more of the setting than of the object."""
    around = _blur(grid.shape[1]) @ np.tensordot(_blur(grid.shape[0]), grid, 1)
    return unit(grid - _SHARED_PART * around)


def unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-12))


def sign_bits(vectors: Floats) -> NDArray[np.uint8]:
    return np.packbits(vectors > 0, axis=-1)


def _blur(size: int) -> Floats:
    steps = np.arange(size, dtype=np.float32)
    weights = np.exp(-0.5 * ((steps - steps[:, None]) / _NEIGHBORHOOD) ** 2)
    return weights / weights.sum(axis=1, keepdims=True)


@lru_cache(maxsize=256)
def _resampling(size: int) -> Floats:
    """The matrix of PyTorch's bicubic interpolation from the trained grid's side to this one."""
    centers = (np.arange(size) + 0.5) * TRAINED_GRID / size - 0.5
    taps = np.floor(centers).astype(int)[:, None] + np.arange(-1, 3)
    d = np.abs(taps - centers[:, None])
    weights = np.where(d <= 1, (1.25 * d - 2.25) * d * d + 1, -0.75 * (((d - 5) * d + 8) * d - 4))
    matrix = np.zeros((size, TRAINED_GRID), np.float32)
    np.add.at(matrix, (np.arange(size)[:, None], taps.clip(0, TRAINED_GRID - 1)), weights)
    return matrix
