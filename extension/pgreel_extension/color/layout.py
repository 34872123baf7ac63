"""The color layout descriptor: the coarse arrangement of a picture's colors, as DCT coefficients."""

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.images.pictures import Picture

_SIDE = np.arange(8)
# The reference software's table has seven digits. Exact cosines give other codes for one picture in fifty.
_COSINES = np.cos((2 * _SIDE + 1) * _SIDE[:, None] * np.pi / 16) * np.where(_SIDE == 0, 8**-0.5, 0.5)[:, None]
_DCT = np.array([[float(f"{value:.7g}") for value in row] for row in _COSINES])
_ZIGZAG = sorted(range(64), key=lambda at: (at // 8 + at % 8, at // 8 if (at // 8 + at % 8) % 2 else at % 8))

# Each quantizer is the floor of a piecewise linear function, given by its corners.
_LUMA_DC = ([0, 64, 96, 160, 192, 256], [0, 8, 16, 48, 56, 64])
_CHROMA_DC = ([64, 96, 112, 144, 160, 188], [0, 8, 16, 48, 56, 63])
_AC = ([0, 64, 128, 256], [0, 64, 96, 128])


def color_layout(picture: Picture, luma: int = 6, chroma: int = 3, mask: NDArray[np.bool_] | None = None) -> list[int]:
    """The first codes of Y, then of Cb, then of Cr, in zigzag order. Pixels outside a mask do not count."""
    means = _block_means(picture, mask)
    y, cb, cr = np.floor(_DCT @ means @ _DCT.T + 0.499999).reshape(3, 64)[:, _ZIGZAG]
    y[1:] = np.trunc(y[1:] / 2)
    return [*_codes(y[:luma], _LUMA_DC), *_codes(cb[:chroma], _CHROMA_DC), *_codes(cr[:chroma], _CHROMA_DC)]


def layout_distances(one: NDArray[np.integer], other: NDArray[np.integer]) -> NDArray[np.float64]:
    """reel.color_layout_distance, row by row, for layouts of 12 codes."""
    squares = (one - other) ** 2 * [2, 2, 2, 1, 1, 1, 2, 1, 1, 4, 2, 2]
    return np.sqrt(np.add.reduceat(squares, [0, 6, 9], axis=1)).sum(axis=1)


def _block_means(picture: Picture, mask: NDArray[np.bool_] | None) -> NDArray[np.int64]:
    from pgreel_extension.color.blocks import add_blocks

    seen = np.ones(picture.shape[:2], bool) if mask is None else mask
    for axis in (0, 1):
        if picture.shape[axis] < 8:
            picture, seen = picture.repeat(8, axis), seen.repeat(8, axis)
    sums = np.zeros((4, 8, 8), np.int64)
    add_blocks(np.require(picture, None, ["C", "W"]), np.require(seen, None, ["C", "W"]), sums)
    filled = sums[3] > 0
    means = sums[:3] // np.maximum(sums[3], 1)
    means[:, ~filled] = means[:, filled].sum(axis=1, keepdims=True) // filled.sum()
    return means


def _codes(coefficients: NDArray[np.float64], dc_corners: tuple[list[int], list[int]]) -> list[int]:
    ac = coefficients[1:].clip(-256, 239)
    magnitudes = np.floor(np.interp(abs(ac), *_AC))
    return [int(np.interp(coefficients[0] // 8, *dc_corners)), *map(int, (np.sign(ac) * magnitudes + 132) // 8)]
