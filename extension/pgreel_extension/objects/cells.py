"""A keyframe's patches as they are stored: for each cell of its grid, sign bits and a mean color."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pgreel_extension.errors import InputError
from pgreel_extension.objects.patches import BITS, KEYFRAME_PATCHES, Floats, sharpened, sign_bits
from pgreel_extension.pictures import Picture

_CELL = np.dtype([("bits", "u1", BITS // 8), ("color", "u1", 3)])


class Cells(NamedTuple):
    bits: Floats
    """Zeros and ones, cells × BITS."""
    colors: NDArray[np.uint8]
    rows: int
    columns: int

    @classmethod
    def read(cls, patches: bytes, columns: int) -> Cells:
        count, rest = divmod(len(patches), _CELL.itemsize)
        if rest or columns is None or not 0 < columns <= count <= 2 * KEYFRAME_PATCHES or count % columns:
            raise InputError(f"{len(patches)} bytes are not the patches of a keyframe with {columns} columns")
        cells = np.frombuffer(patches, _CELL)
        bits = np.unpackbits(cells["bits"].ravel()).astype(np.float32).reshape(count, BITS)
        return cls(bits, cells["color"], count // columns, columns)

    def signs(self) -> Floats:
        """Rows × columns × BITS minus ones and ones."""
        return (2 * self.bits - 1).reshape(self.rows, self.columns, BITS)


def pack(picture: Picture, grid: Floats) -> bytes:
    cells = np.empty(grid.shape[:2], _CELL)
    cells["bits"], cells["color"] = sign_bits(sharpened(grid)), mean_colors(picture, len(grid), grid.shape[1])
    return cells.tobytes()


def mean_colors(picture: Picture, rows: int, columns: int) -> NDArray[np.uint8]:
    """Y, Cb and Cr of each cell."""
    return np.asarray(Image.fromarray(picture).resize((columns, rows), Image.Resampling.BOX).convert("YCbCr"))
