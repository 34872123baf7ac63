"""The index of text search: short codes from which the inner product with a SigLIP vector can be estimated.

One code stands for the mean of consecutive, similar keyframes of a shot, less the reference picture. The few
directions in which phrases and pictures vary most are kept as 8-bit numbers. The rest is rotated, which spreads
SigLIP's outlying dimensions over all, and is kept as sign bits.
"""

from collections.abc import Iterator
from functools import cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.text.confidence import reference
from pgreel_extension.text.siglip import WIDTH

Floats = NDArray[np.float32]

DIRECTIONS = 32
CODE = np.dtype(
    [
        ("signs", "<u8", WIDTH // 64),
        ("main", "i1", DIRECTIONS),
        ("main_scale", "<f4"),
        ("sign_scale", "<f4"),
        ("shot_id", "<i8"),
    ]
)
_PER_PACK = 8112 // CODE.itemsize  # So that a pack fits a page.
_SIMILAR = 0.9  # The least cosine of a keyframe with the first one of its code.


def pack_all(keyframe_ids: list[int], shot_ids: list[int], vectors: Floats) -> Iterator[tuple[int, bytes]]:
    """Packs of codes, each with the id of its last keyframe. The keyframes come shot by shot."""
    starts = [0]
    for n in range(1, len(vectors)):
        if shot_ids[n] != shot_ids[n - 1] or vectors[n] @ vectors[starts[-1]] < _SIMILAR:
            starts.append(n)
    ends = np.array([*starts[1:], len(vectors)])
    means = np.add.reduceat(vectors, starts) / (ends - starts)[:, None].astype(np.float32)
    main, rest = split(means - reference()["picture"])
    codes = np.zeros(len(starts), CODE)
    codes["shot_id"] = np.take(shot_ids, starts)
    codes["main_scale"] = abs(main).max(axis=1) / 127 + 1e-12
    codes["main"] = np.rint(main / codes["main_scale"][:, None])
    codes["signs"] = sign_words(rest > 0)
    codes["sign_scale"] = (rest**2).sum(axis=1) / (abs(rest).sum(axis=1) + 1e-12)  # It makes the estimate unbiased.
    for first in range(0, len(codes), _PER_PACK):
        part = slice(first, first + _PER_PACK)
        yield keyframe_ids[ends[part][-1] - 1], codes[part].tobytes()


def split(vectors: Floats) -> tuple[Floats, Floats]:
    """The coordinates in the main directions, and the rotated rest. Together they keep all inner products."""
    main, rotation = vectors @ reference()["directions"].T, _rotation()
    rest = vectors - main @ reference()["directions"]
    return main, (rest.reshape(-1, len(rotation)) @ rotation).reshape(-1, WIDTH)


def sign_words(bits: NDArray[Any]) -> NDArray[np.uint64]:
    return np.ascontiguousarray(np.packbits(bits, axis=-1)).view("<u8")


@cache
def _rotation() -> Floats:
    """The Hadamard matrix of size 256, scaled to be orthogonal."""
    return (reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 8) / 16).astype(np.float32)
