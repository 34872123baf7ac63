"""A few codes for each keyframe, which an index can hold, and the codes that a query looks them up with."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.objects.patches import BITS, Floats, unit
from pgreel_extension.objects.query import Records

REGIONS = 16
_MOST_PROBES = 18

# Whitened vectors form no clusters, and an index of lists needs some. So the leading components get most of their
# weight back, and the rows of a Hadamard matrix, shuffled, spread them over all bits.
_STEPS = np.arange(BITS)
_HADAMARD = (-1.0) ** np.bitwise_count(_STEPS[:, None] & _STEPS)
_TO_CODES = ((_STEPS[:, None] + 1.0) ** -0.3 * _HADAMARD[np.random.RandomState(0).permutation(BITS)]).astype(np.float32)


def regions_of(grid: Floats) -> Floats:
    """The means of a keyframe's groups of like patches. Their signs are its codes."""
    return _clusters(grid.reshape(-1, BITS), REGIONS) @ _TO_CODES


def first_probes(patches: Records) -> Floats:
    """For each example all of it, and as far as their number allows, two halves."""
    numbers = np.unique(patches["example"])
    wholes, halves = [], []
    for number in numbers:
        example = patches[patches["example"] == number]
        vectors = unit(example["vector"].astype(np.float32))
        wholes.append(mean := example["weight"] @ vectors)
        halves += list(_clusters(unit(vectors + 0.6 * mean), 2))
    probes = np.array(wholes + halves if 3 * len(numbers) <= _MOST_PROBES else wholes)
    return unit((_clusters(unit(probes), _MOST_PROBES) if len(probes) > _MOST_PROBES else probes) @ _TO_CODES)


def next_probe(first: Floats, codes: NDArray[np.bool_]) -> Floats:
    """Where to look next, given the codes of a keyframe that matched: at its region that is most like the query."""
    regions = unit(np.where(codes, np.float32(1), np.float32(-1)))
    region, probe = divmod(int((regions @ first.T).argmax()), len(first))
    return regions[region] + 0.7 * first[probe]


def _clusters(vectors: Floats, count: int) -> Floats:
    """Spherical k-means from the most unlike vectors, so that a small and distinct thing gets a cluster."""
    seeds, nearest = [0], vectors @ vectors[0]
    while len(seeds) < count and nearest.min() < 0.99:
        seeds.append(int(nearest.argmin()))
        nearest = np.maximum(nearest, vectors @ vectors[seeds[-1]])
    centers = vectors[seeds]
    for _ in range(3):
        members = (vectors @ centers.T).argmax(axis=1)
        centers = unit((members == np.unique(members)[:, None]).astype(np.float32) @ vectors)
    return centers
