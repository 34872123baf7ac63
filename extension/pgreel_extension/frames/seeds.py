"""For a signature of an edit, the raw minutes that hold a similar one, without comparing it to all.

Signatures are sorted in several orders, each by a random choice of their wavelet signs, so that similar ones tend to
be neighbors in some (Charikar's search by permutations). A look-up is a binary search in each order.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.frames.signatures import Codes, hamming

_ORDERS = 20
_NEIGHBORS = 4  # On each side, in each order.
_STRIDE = 8

Numbers = NDArray[np.int32]


def _key_tables() -> NDArray[np.uint32]:
    """For each byte of a code and each value, what it adds to the sort key of each order."""
    random = np.random.default_rng(0)
    places = np.zeros((128, _ORDERS), np.uint32)
    for order in range(_ORDERS):
        places[1 + random.permutation(127)[:32], order] = 1 << np.arange(32)  # The first sign is that of the mean.
    return np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1) @ places.reshape(16, 8, _ORDERS)


_KEY_TABLES = _key_tables()


def _keys(codes: Codes, orders: int | slice) -> NDArray[np.uint32]:
    data = np.ascontiguousarray(codes.T).view(np.uint8).T
    return reduce(np.add, (table[:, orders][values] for table, values in zip(_KEY_TABLES, data, strict=True)))


class Index:
    def __init__(self, packs: Sequence[Codes], pause: Callable[[], object]) -> None:
        self._codes = np.hstack(packs)
        self._packs = np.repeat(np.arange(len(packs), dtype=np.int32), [codes.shape[1] for codes in packs])
        self._orders = []
        for order in range(_ORDERS):
            pause()
            keys = _keys(self._codes, order)
            ranked = np.argsort(keys).astype(np.int32)
            # A still scene fills a long run with one pack. It is thinned, so that neighbors vary.
            changes = np.diff(self._packs[ranked], prepend=-1, append=-1) != 0
            ranked = ranked[changes[1:] | changes[:-1] | (np.arange(len(ranked)) % _STRIDE == 0)]
            self._orders.append((keys[ranked], ranked))

    def neighbors(self, codes: Codes) -> tuple[Numbers, NDArray[np.uint8]]:
        """The packs of the signatures next to each code, and how far those are from it."""
        wanted, around = _keys(codes, slice(None)).T, np.arange(-_NEIGHBORS, _NEIGHBORS)
        near = np.hstack(
            [
                ranked.take(np.searchsorted(keys, each)[:, None] + around, mode="clip")
                for (keys, ranked), each in zip(self._orders, wanted, strict=True)
            ]
        )
        return self._packs[near], hamming(codes[:, :, None], self._codes[:, near])


def likeliest(packs: Numbers, distances: NDArray[np.uint8], count: int, farthest: int) -> list[int]:
    """The packs that hold the nearest neighbors, of those that differ in at most `farthest` signs."""
    near = distances <= farthest
    known, which = np.unique(packs[near], return_inverse=True)
    votes = np.bincount(which, np.exp(distances[near] / -3.0))
    return known[np.argsort(-votes, kind="stable")[:count]].tolist()
