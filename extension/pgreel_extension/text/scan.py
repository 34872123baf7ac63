"""A shortlist of shots for some phrases, from the codes of packs.py."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.runtime.best_shots import CANDIDATE, BestShots
from pgreel_extension.runtime.bits import count_ones
from pgreel_extension.runtime.compiled import entry, inner
from pgreel_extension.runtime.errors import InputError
from pgreel_extension.text.confidence import Classifier, reference
from pgreel_extension.text.packs import CODE_BYTES, DIRECTIONS, PER_PACK, WORDS, sign_words, split
from pgreel_extension.text.siglip import WIDTH

Array = NDArray[Any]

_BITS, _STEP = 4, 0.335  # A phrase's weights are rounded to 16 levels, this many standard deviations apart.


def shortlist(
    batches: Iterable[bytes],
    positives: Sequence[Classifier],
    negatives: Sequence[Classifier],
    count: int,
    shot_ids: Sequence[int | None] | None = None,
) -> list[int]:
    """The `count` shots whose estimated confidence is highest. A batch is any number of packs, joined."""
    best = BestShots(count, shot_ids)
    if best.wants_none:
        return []
    if any(np.shape(each.weights) != (WIDTH,) for each in (*positives, *negatives)) or not positives:
        raise InputError(f"the text index takes at least one positive vector, and vectors of {WIDTH} numbers")
    queries = _queries([*positives, *negatives])
    scratch = np.empty(PER_PACK, np.uint64), np.empty((3, PER_PACK), np.float32)
    found = np.zeros(0, CANDIDATE)
    for batch in batches:
        if len(found) < len(batch) // CODE_BYTES:
            found = np.zeros(2 * len(batch) // CODE_BYTES, CANDIDATE)
        near = _scan(np.frombuffer(batch, np.uint8), queries, len(positives), best.worst, found, scratch)
        if near < 0:
            raise InputError("a pack of the text index is malformed")
        if near:
            best.add(found[:near])
    return best.ranked()["shot_id"].tolist()


def _queries(classifiers: Sequence[Classifier]) -> tuple[Array, Array, Array, Array]:
    """For each classifier: its main coordinates, the bit planes of the rest, the size of their step, and its bias."""
    weights = np.array([each.weights for each in classifiers], np.float32)
    main, rest = split(weights)
    steps = _STEP * np.sqrt((rest**2).mean(axis=1)) + 1e-12
    levels = (np.floor(rest / steps[:, None]) + 2 ** (_BITS - 1)).clip(0, 2**_BITS - 1).astype(np.uint8)
    planes = sign_words(levels[:, None] >> np.arange(_BITS, dtype=np.uint8)[:, None] & 1)
    biases = weights @ reference()["picture"] + [each.bias for each in classifiers]
    return main, planes, steps.astype(np.float32), biases.astype(np.float32)


@entry
def _scan(data: Array, queries: Any, positives: int, worst: float, found: Array, scratch: Any) -> int:
    """List in `found` the codes that are no worse than `worst`. Returns their number, or −1 for a malformed pack.

    A code's distance falls as its confidence rises.
    """
    differences, sums = scratch
    odds, wanted, unwanted = sums[0], sums[1], sums[2]
    has_negatives = positives < len(queries[0])
    at = count = 0
    while at < len(data):
        size = data[at : at + 8].view(np.int64)[0] if at + 8 <= len(data) else 0
        if not 0 < size <= PER_PACK or at + 8 + size * CODE_BYTES > len(data):
            return -1
        pack, at = data[at + 8 : at + 8 + size * CODE_BYTES], at + 8 + size * CODE_BYTES
        for n in range(size):
            wanted[n] = unwanted[n] = -np.inf
        for query in range(len(queries[0])):
            _estimate(pack, size, queries, query, differences, odds)
            greatest = wanted if query < positives else unwanted
            for n in range(size):
                greatest[n] = max(greatest[n], odds[n])
        shot_ids = pack[: 8 * size].view(np.int64)
        for n in range(size):
            distance: Any = np.float64(-wanted[n])
            if has_negatives and distance <= worst:  # The negative logarithm of the confidence, which is never less.
                distance = math.log1p(math.exp(distance)) + math.log1p(math.exp(np.float64(unwanted[n])))
            if distance <= worst:
                found[count].distance, found[count].shot_id = distance, shot_ids[n]
                count += 1
    return count


@inner
def _estimate(pack: Array, size: int, queries: Any, query: int, differences: Array, odds: Array) -> None:
    """Put one classifier's log-odds for each code of a pack in `odds`."""
    main, planes, steps, biases = queries
    scales_at = 8 * size * (1 + WORDS)
    signs, scales = pack[8 * size : scales_at].view(np.uint64), pack[scales_at : scales_at + 8 * size].view(np.float32)
    coordinates = pack[scales_at + 8 * size :].view(np.int8)
    for n in range(size):
        differences[n] = odds[n] = 0
    for word in range(WORDS):
        _add_differences(signs[word * size : (word + 1) * size], planes[query, :, word], differences)
    for direction in range(DIRECTIONS):
        _add_products(coordinates[direction * size : (direction + 1) * size], main[query, direction], odds)
    step, bias, sign_scales = steps[query], biases[query], scales[size:]
    for n in range(size):
        # A level is the sum of ±2^bit / 2 over its bits, so each plane adds its agreement with the signs.
        agreement = np.float32(WIDTH * (2**_BITS - 1) / 2) - np.float32(np.int32(differences[n]))
        odds[n] = bias + scales[n] * odds[n] + sign_scales[n] * step * agreement


@inner
def _add_differences(signs: Array, planes: Array, sums: Array) -> None:
    """Add each word's Hamming distances from the four bit planes, weighted 1, 2, 4 and 8."""
    a, b, c, d = planes[0], planes[1], planes[2], planes[3]
    for n in range(len(signs)):
        low = count_ones(signs[n] ^ a) + np.uint64(2) * count_ones(signs[n] ^ b)
        sums[n] += low + np.uint64(4) * count_ones(signs[n] ^ c) + np.uint64(8) * count_ones(signs[n] ^ d)


@inner
def _add_products(values: Array, weight: float, sums: Array) -> None:
    for n in range(len(values)):
        sums[n] += np.float32(values[n]) * weight
