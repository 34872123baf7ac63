"""HOG, HOF and MBH: histograms of directions in the square around a point, from one integral image."""

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

PATCH = 32
CELL = PATCH // 2
DIRECTIONS = 8
STILL_PX = 0.4
"""Flow up to this length counts in HOF's ninth bin."""
FLOOR = 0.05
"""Added to every bin before normalizing."""

HOG, HOF, MBH_X, MBH_Y, BINS = BOUNDS = (0, 8, 17, 25, 33)
"""The first bin of each kind of histogram, and the number of bins for a pixel."""
VALUES = 4 * BINS
"""The number of values for one point in one frame. They are ordered by kind, then by cell (2 × 2), then by bin."""

# The integral image holds integers that may wrap around. Unlike float32, they give an exact sum for every cell.
_UNIT = 4096


def integrate(gray: NDArray[np.uint8], flow: NDArray[np.float32], integral: NDArray[np.uint32]) -> None:
    """Fill `integral`, (height + 1) × (width + 1) × BINS with zeros along its top and left."""
    flow_x, flow_y = flow
    fields = _gradient(gray), (flow_x, flow_y), _gradient(flow_x), _gradient(flow_y)
    lengths, angles = np.empty((2, len(fields), *gray.shape), np.float32)
    for (x, y), length, angle in zip(fields, lengths, angles, strict=True):
        cv2.cartToPolar(x, y, length, angle, angleInDegrees=True)
    _integrate(lengths, angles, integral)


def _gradient(image: cv2.typing.MatLike) -> tuple[cv2.typing.MatLike, cv2.typing.MatLike]:
    return cv2.Sobel(image, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(image, cv2.CV_32F, 0, 1, ksize=1)


@njit(cache=True, nogil=True, fastmath=True)
def _integrate(lengths: NDArray[np.float32], angles: NDArray[np.float32], integral: NDArray[np.uint32]) -> None:
    _, height, width = lengths.shape
    row = np.empty(width * BINS, np.uint32)
    lines = integral.reshape(height + 1, -1)
    for y in range(height):
        row[:] = 0
        for kind in range(4):
            first = BOUNDS[kind]
            for x in range(width):
                length, at = lengths[kind, y, x], x * BINS + first
                if first == HOF and length <= STILL_PX:
                    row[np.uint32(at + DIRECTIONS)] = _UNIT
                else:
                    position = angles[kind, y, x] * np.float32(DIRECTIONS / 360)
                    lower, whole = np.int32(position), length * np.float32(_UNIT)
                    share = (position - np.float32(lower)) * whole
                    row[np.uint32(at + lower % DIRECTIONS)] = np.int32(whole - share)
                    row[np.uint32(at + (lower + 1) % DIRECTIONS)] = np.int32(share)
        later = row[BINS:]
        for i in range(len(later)):
            later[i] += row[i]
        above, below = lines[y, BINS:], lines[y + 1, BINS:]
        for i in range(len(row)):
            below[i] = above[i] + row[i]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def add_histograms(integral: NDArray[np.uint32], pixels: NDArray[np.intp], sums: NDArray[np.float32]) -> None:
    """Add to each row of `sums` the normalized histograms around that (x, y). A square is kept inside the picture."""
    height, width = integral.shape[0] - 1, integral.shape[1] - 1
    cells = np.empty((4, BINS), np.float32)
    values = np.empty(VALUES, np.float32)
    for n in range(len(pixels)):
        left = min(max(pixels[n, 0] - CELL, 0), width - PATCH)
        top = min(max(pixels[n, 1] - CELL, 0), height - PATCH)
        for cell in range(4):
            x, y = left + cell % 2 * CELL, top + cell // 2 * CELL
            a, b, c, d = integral[y, x], integral[y, x + CELL], integral[y + CELL, x], integral[y + CELL, x + CELL]
            for i in range(BINS):
                cells[cell, i] = np.float32(np.int32(a[i] + d[i] - b[i] - c[i])) + np.float32(FLOOR * _UNIT)
        at = 0
        for kind in range(4):
            first, bins = BOUNDS[kind], BOUNDS[kind + 1] - BOUNDS[kind]
            total = np.float32(0)
            for i in range(first, first + bins):
                total += cells[0, i] + cells[1, i] + cells[2, i] + cells[3, i]
            scale = np.float32(1) / total
            for cell in range(4):
                for i in range(first, first + bins):
                    values[at] = cells[cell, i] * scale
                    at += 1
        for i in range(VALUES):
            sums[n, i] += np.sqrt(values[i])
