"""The index of text search: short codes from which the inner product with a SigLIP vector can be estimated.

One code stands for the mean of consecutive, similar keyframes of a shot, less the reference picture. The few
directions in which phrases and pictures vary most are kept as 8-bit numbers. The rest is rotated, which spreads
SigLIP's outlying dimensions over all, and is kept as sign bits.

A pack of n codes lists each field for all of them in turn, so that a scan can work on many codes at once:

    int64            n
    int64[n]         shot ids
    uint64[12][n]    sign bits
    float32[2][n]    the scale of the main coordinates, and that of the signs
    int8[32][n]      main coordinates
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
WORDS = WIDTH // 64
CODE_BYTES = 8 + 8 * WORDS + 8 + DIRECTIONS
PER_PACK = 8104 // CODE_BYTES  # So that a pack fits a page.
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
    main_scales = abs(main).max(axis=1) / 127 + 1e-12
    sign_scales = (rest**2).sum(axis=1) / (abs(rest).sum(axis=1) + 1e-12)  # They make the estimate unbiased.
    fields = (
        np.take(shot_ids, starts).astype("<i8"),
        sign_words(rest > 0).T,
        np.array([main_scales, sign_scales], "<f4"),
        np.rint(main.T / main_scales).astype(np.int8),
    )
    for first in range(0, len(starts), PER_PACK):
        last = min(first + PER_PACK, len(starts))
        parts = (field[..., first:last].tobytes() for field in fields)
        yield keyframe_ids[ends[last - 1] - 1], (last - first).to_bytes(8, "little") + b"".join(parts)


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
