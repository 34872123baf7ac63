"""The inner loop of a frame search."""

from __future__ import annotations

from typing import Any

import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from pgreel_extension.frames.signatures import Codes
from pgreel_extension.runtime.compiled import entry


def _count_ones(_context: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


_ones: Any = intrinsic(_count_ones)


@entry
def nearest_distances(codes: Codes, queries: Codes, nearest: NDArray[np.uint8]) -> None:
    """For each query, the least Hamming distance to any of the codes."""
    for query in range(len(nearest)):
        low, high, least = queries[0, query], queries[1, query], np.uint64(255)
        for index in range(codes.shape[1]):
            least = min(least, _ones(codes[0, index] ^ low) + _ones(codes[1, index] ^ high))
        nearest[query] = least
