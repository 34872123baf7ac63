"""A keyframe's patches as they are stored: for each cell of its grid, sign bits and a mean color."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pgreel_extension.images.pictures import Picture
from pgreel_extension.objects.patches import BITS, KEYFRAME_PATCHES, Floats, sharpened, sign_bits
from pgreel_extension.runtime.errors import InputError

MOST_CELLS = 2 * KEYFRAME_PATCHES
_CELL = np.dtype([("bits", "u1", BITS // 8), ("color", "u1", 3)])


class Cells(NamedTuple):
    data: NDArray[np.uint8]
    """A row for each cell: its bits, then its color."""
    rows: int
    columns: int

    @classmethod
    def read(cls, patches: bytes, columns: int) -> Cells:
        count, rest = divmod(len(patches), _CELL.itemsize)
        if rest or columns is None or not 0 < columns <= count <= MOST_CELLS or count % columns:
            raise InputError(f"{len(patches)} bytes are not the patches of a keyframe with {columns} columns")
        return cls(np.ndarray((count, _CELL.itemsize), np.uint8, patches), count // columns, columns)

    def signs(self) -> Floats:
        """Rows × columns × BITS minus ones and ones."""
        bits = np.unpackbits(self.data[:, : BITS // 8]).astype(np.float32)
        return (2 * bits - 1).reshape(self.rows, self.columns, BITS)


def pack(picture: Picture, grid: Floats) -> bytes:
    cells = np.empty(grid.shape[:2], _CELL)
    cells["bits"], cells["color"] = sign_bits(sharpened(grid)), mean_colors(picture, len(grid), grid.shape[1])
    return cells.tobytes()


def mean_colors(picture: Picture, rows: int, columns: int) -> NDArray[np.uint8]:
    """Y, Cb and Cr of each cell."""
    return np.asarray(Image.fromarray(picture).resize((columns, rows), Image.Resampling.BOX).convert("YCbCr"))
