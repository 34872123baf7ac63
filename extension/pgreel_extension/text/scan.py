"""A shortlist of shots for some phrases, from the codes of packs.py."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.runtime.best_shots import BestShots, candidates_of
from pgreel_extension.runtime.bits import count_ones
from pgreel_extension.runtime.compiled import entry, summing
from pgreel_extension.runtime.errors import InputError
from pgreel_extension.text.confidence import Classifier, reference
from pgreel_extension.text.packs import CODE, DIRECTIONS, sign_words, split
from pgreel_extension.text.siglip import WIDTH

Array = NDArray[Any]

_BITS, _STEP = 4, 0.335  # A phrase's weights are rounded to 16 levels, this many standard deviations apart.
_WORDS = WIDTH // 64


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
    queries = _queries([*positives, *negatives])
    for batch in batches:
        if len(batch) % CODE.itemsize:
            raise InputError("a pack of the text index is malformed")
        codes = np.frombuffer(batch, CODE)
        odds = np.empty((len(positives) + len(negatives), len(codes)), np.float32)
        words = np.frombuffer(batch, "<u8").reshape(len(codes), -1)
        _estimate(words, words.view(np.int8), words.view(np.float32), *queries, odds)
        distances = -odds[: len(positives)].max(axis=0)
        if negatives:  # The negative logarithm of the confidence.
            distances = np.logaddexp(0, distances) + np.logaddexp(0, odds[len(positives) :].max(axis=0))
        if len(near := np.flatnonzero(distances <= best.worst)):
            best.add(candidates_of(distances[near], codes["shot_id"][near]))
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


_MAIN_AT = 8 * _WORDS
_SCALES_AT = (_MAIN_AT + DIRECTIONS) // 4


@entry
def _estimate(
    words: Array, octets: Array, floats: Array, main: Array, planes: Array, steps: Array, biases: Array, odds: Array
) -> None:
    """Fill in each classifier's log-odds for each code. The first three arguments are views of the same codes."""
    for query in range(len(odds)):
        for code in range(len(words)):
            exact = _dot(octets[code, _MAIN_AT:], main[query])
            # A level is the sum of ±2^bit / 2 over its bits, so each plane adds its agreement with the signs.
            agreement = WIDTH * (2**_BITS - 1) / 2 - _weighted_differences(words[code], planes[query])
            scales = floats[code, _SCALES_AT:]
            odds[query, code] = biases[query] + scales[0] * exact + scales[1] * steps[query] * agreement


@summing
def _dot(coordinates: Array, weights: Array) -> Any:
    total = np.float32(0)
    for n in range(DIRECTIONS):
        total += np.float32(coordinates[n]) * weights[n]
    return total


@summing
def _weighted_differences(signs: Array, planes: Array) -> Any:
    total = np.int64(0)
    for word in range(_WORDS):
        for bit in range(_BITS):
            total += np.int64(count_ones(signs[word] ^ planes[bit, word])) << bit
    return total
