"""The reference software's clustering of pixels: Lloyd's algorithm with splitting, then merging.

The loops over pixels have no branches, so that they compile to vector instructions. As in the reference, pixels and
centers have single precision and sums have double precision. A center that is NaN attracts nothing: that is what the
reference's divisions by zero come to, and it also marks the centers not in use.
"""

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.color.descriptors import MAX_COLORS
from pgreel_extension.runtime.compiled import entry, inner, summing

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Labels = NDArray[np.int32]
Four = tuple[float, float, float, float]

NEAR = 255
"""The squared distance under which two colors count as the same."""


@entry
def cluster(
    tiles: Floats,
    centers: Floats,
    sizes: Doubles,
    spreads: Doubles,
    near: NDArray[np.uint8],
    labels: Labels,
    errors: Floats,
) -> None:
    """Cluster each tile of 3 × n Luv values. `labels` and `errors` are scratch arrays of n values each.

    Per tile it fills in 8 centers (given as NaN), their numbers of pixels, their summed squared deviations on each
    axis, and for each pixel one bit for every center that it is near.
    """
    for tile in range(len(tiles)):
        pixels, center, size, spread = tiles[tile], centers[tile], sizes[tile], spreads[tile]
        _split_and_refine(pixels, center, size, spread, labels, errors)
        count = _merge(center, size)
        _assign(pixels, center, count, labels, errors)
        _update(pixels, center, count, labels, size)
        _assign(pixels, center, count, labels, errors)
        _measure(pixels, center, count, labels, spread)
        for j in range(count):
            for i in range(len(labels)):
                near[tile, i] |= np.uint8(_distance(pixels, i, center, j) < NEAR) << j


@inner
def _split_and_refine(
    pixels: Floats, centers: Floats, sizes: Doubles, spreads: Doubles, labels: Labels, errors: Floats
) -> None:
    for i in range(len(labels)):
        labels[i] = 0
    count, previous = np.int64(1), 0.0
    while True:
        _update(pixels, centers, count, labels, sizes)
        _assign(pixels, centers, count, labels, errors)
        error = _total(errors)
        gain = (previous - error) / previous if previous > 0 else 0.0
        previous = error
        if count == MAX_COLORS and gain <= 0.01:
            return
        if count == 1 or (count < MAX_COLORS and gain < 0.02):
            _measure(pixels, centers, count, labels, spreads)
            widest, most = 0, 0.0
            for j in range(count):
                spread = spreads[j, 0] + spreads[j, 1] + spreads[j, 2]
                if spread > most:
                    widest, most = j, spread
            for axis in range(3):
                step = 0.1 * np.sqrt(spreads[widest, axis] / sizes[widest])
                centers[count, axis] = centers[widest, axis] + step
                centers[widest, axis] -= step
            count += 1
            _assign(pixels, centers, count, labels, errors)


@inner
def _merge(centers: Floats, sizes: Doubles) -> int:
    count = MAX_COLORS
    while count > 1:
        least, gone, kept = np.inf, 0, 0
        for i in range(count):
            for j in range(i):
                distance = _distance(centers.T, i, centers, j)
                if distance < least:
                    least, gone, kept = distance, i, j
        if least > NEAR:
            break
        both = sizes[kept] + sizes[gone]
        for axis in range(3):
            centers[kept, axis] = (sizes[kept] * centers[kept, axis] + sizes[gone] * centers[gone, axis]) / both
        sizes[kept] = both
        count -= 1
        for i in range(gone, count + 1):
            sizes[i] = sizes[i + 1] if i < count else 0
            for axis in range(3):
                centers[i, axis] = centers[i + 1, axis] if i < count else np.nan
        if least == NEAR:
            break
    return count


@inner
def _distance(pixels: Floats, i: int, centers: Floats, j: int) -> np.float32:
    light, u, v = pixels[0, i] - centers[j, 0], pixels[1, i] - centers[j, 1], pixels[2, i] - centers[j, 2]
    return light * light + u * u + v * v


@inner
def _assign(pixels: Floats, centers: Floats, count: int, labels: Labels, errors: Floats) -> None:
    """Label each pixel with its nearest center, or the first on a tie. Each pass over the pixels tries two centers."""
    for first in range(0, count, 2):
        for i in range(len(labels)):
            least, label = (errors[i], labels[i]) if first else (np.float32(np.inf), np.int32(0))
            for step in range(2):
                distance = _distance(pixels, i, centers, first + step)
                label = np.int32(first + step) if distance < least else label
                least = distance if distance < least else least
            errors[i], labels[i] = least, label


@summing
def _update(pixels: Floats, centers: Floats, count: int, labels: Labels, sizes: Doubles) -> None:
    """Move each center to the mean of its pixels, or to black if it has none. Each pass handles two centers."""
    for first in range(0, count, 2):
        one = other = (0.0, 0.0, 0.0, 0.0)
        for i in range(len(labels)):
            pixel = (np.float64(pixels[0, i]), np.float64(pixels[1, i]), np.float64(pixels[2, i]), 1.0)
            one = _add_if(labels[i] == np.int32(first), one, pixel)
            other = _add_if(labels[i] == np.int32(first + 1), other, pixel)
        for j in range(first, min(first + 2, count)):
            light, u, v, sizes[j] = one if j == first else other
            size = sizes[j] if sizes[j] else 1.0
            centers[j, 0], centers[j, 1], centers[j, 2] = light / size, u / size, v / size


@summing
def _add_if(wanted: bool, sums: Four, terms: Four) -> Four:
    a, b, c, d = terms if wanted else (0.0, 0.0, 0.0, 0.0)
    return sums[0] + a, sums[1] + b, sums[2] + c, sums[3] + d


@summing
def _measure(pixels: Floats, centers: Floats, count: int, labels: Labels, spreads: Doubles) -> None:
    for j in range(count):
        for axis in range(3):
            total, center = 0.0, centers[j, axis]
            for i in range(len(labels)):
                deviation = np.float64(pixels[axis, i] - center)
                total += deviation * deviation if labels[i] == np.int32(j) else 0.0
            spreads[j, axis] = total


@summing
def _total(errors: Floats) -> float:
    total = 0.0
    for i in range(len(errors)):
        total += errors[i]
    return total
