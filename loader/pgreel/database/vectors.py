"""The binary forms of pgvector's types, for `copy_rows`, where they are sent as `bytea`."""

import struct

import numpy as np
from numpy.typing import NDArray


def vector(values: NDArray[np.floating]) -> bytes:
    return struct.pack(">HH", len(values), 0) + values.astype(">f4").tobytes()


def halfvec(values: NDArray[np.floating]) -> bytes:
    return struct.pack(">HH", len(values), 0) + values.astype(">f2").tobytes()


def bits(packed: NDArray[np.uint8]) -> bytes:
    """A `bit(n)` from the result of `np.packbits`."""
    return struct.pack(">i", 8 * len(packed)) + packed.tobytes()
