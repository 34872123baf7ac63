"""The inner loop of a frame search."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.frames.signatures import Codes
from pgreel_extension.runtime.bits import count_ones
from pgreel_extension.runtime.compiled import entry


@entry
def nearest_distances(codes: Codes, queries: Codes, nearest: NDArray[np.uint8]) -> None:
    """For each query, the least Hamming distance to any of the codes."""
    for query in range(len(nearest)):
        low, high, least = queries[0, query], queries[1, query], np.uint64(255)
        for index in range(codes.shape[1]):
            least = min(least, count_ones(codes[0, index] ^ low) + count_ones(codes[1, index] ^ high))
        nearest[query] = least
