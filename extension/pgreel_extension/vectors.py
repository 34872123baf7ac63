"""The binary forms of pgvector's types, which COPY and PL/Python carry as `bytea`."""

import struct
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray


def vector(values: NDArray[np.floating]) -> bytes:
    return struct.pack(">HH", len(values), 0) + values.astype(">f4").tobytes()


def halfvec(values: NDArray[np.floating]) -> bytes:
    return struct.pack(">HH", len(values), 0) + values.astype(">f2").tobytes()


def read_halfvecs(values: Iterable[bytes]) -> NDArray[np.float32]:
    """A row for each."""
    return np.array([np.frombuffer(value, ">f2", offset=4) for value in values], np.float32)


def bits(packed: NDArray[np.uint8]) -> bytes:
    """A `bit(n)` from the result of `np.packbits`."""
    return struct.pack(">i", 8 * len(packed)) + packed.tobytes()
