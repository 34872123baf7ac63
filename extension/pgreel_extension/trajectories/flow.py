"""Farnebäck's optical flow at one scale.

OpenCV's own takes several times as long: it fits each frame's polynomials twice, and its loops are not vectorized.
"""

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

RADIUS, SIGMA = 5, 1.5
"""The size of the Gaussian that weights a pixel's neighbors when its polynomial is fitted."""
WINDOW = 11
ROUNDS = 2
EDGE = 2
MAX_FLOW = 256.0
"""The flow is clipped to this, so that the integer sums of the histograms cannot overflow."""

Floats = NDArray[np.float32]

_X = np.arange(-RADIUS, RADIUS + 1)
_MEAN = cv2.getGaussianKernel(len(_X), SIGMA).ravel()
_SLOPE, _CURVATURE = (_MEAN * term / (_MEAN @ term**2) for term in (_X, _X**2 - _MEAN @ _X**2))
_FILTERS = (_SLOPE, _MEAN), (_MEAN, _SLOPE), (_CURVATURE, _MEAN), (_MEAN, _CURVATURE), (_SLOPE, _SLOPE / 2)
_BOX = np.full(WINDOW, 1 / WINDOW)


def polynomials(gray: NDArray[np.uint8]) -> Floats:
    """Five planes: b₁, b₂, A₁₁, A₂₂ and A₁₂ of the quadratic xᵀAx + bᵀx + c that best fits around each pixel."""
    picture = gray.astype(np.float32)
    planes = np.empty((len(_FILTERS), *gray.shape), np.float32)
    for plane, (across, down) in zip(planes, _FILTERS, strict=True):
        cv2.sepFilter2D(picture, -1, across, down, plane, borderType=cv2.BORDER_REPLICATE)
    return planes


def refine(before: Floats, after: Floats, flow: Floats) -> None:
    """Improve a guess of the flow, a plane for x and one for y, between the polynomials of two frames."""
    _, height, width = flow.shape
    columns, rows = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None]
    moved, terms = np.empty((2, *after.shape), np.float32)
    for _ in range(ROUNDS):
        x, y = flow[0] + columns, flow[1] + rows
        for plane, target in zip(after, moved, strict=True):
            cv2.remap(plane, x, y, cv2.INTER_LINEAR, target, cv2.BORDER_REPLICATE)
        _normal_equations(before, moved, flow, terms)
        for plane, target in zip(terms, moved, strict=True):
            cv2.sepFilter2D(plane, -1, _BOX, _BOX, target, borderType=cv2.BORDER_REPLICATE)
        _solve(moved, flow)


@njit(cache=True, nogil=True)
def _normal_equations(before: Floats, after: Floats, flow: Floats, terms: Floats) -> None:
    """Each pixel's AᵀA and AᵀΔb, for the displacement d with Ad = Δb."""
    _, height, width = flow.shape
    for y in range(height):
        for x in range(width):
            dx, dy = flow[0, y, x], flow[1, y, x]
            across = (x + min(dx, 0) >= EDGE) & (x + max(dx, 0) < width - EDGE)
            down = (y + min(dy, 0) >= EDGE) & (y + max(dy, 0) < height - EDGE)
            # Near the edge a polynomial is fitted to padding, so the pixel gets little weight.
            half = np.float32(0.5 if across & down else 0.025)
            a11 = half * (before[2, y, x] + after[2, y, x])
            a22 = half * (before[3, y, x] + after[3, y, x])
            a12 = half * (before[4, y, x] + after[4, y, x])
            b1 = half * (before[0, y, x] - after[0, y, x]) + a11 * dx + a12 * dy
            b2 = half * (before[1, y, x] - after[1, y, x]) + a12 * dx + a22 * dy
            terms[0, y, x] = a11 * a11 + a12 * a12
            terms[1, y, x] = a22 * a22 + a12 * a12
            terms[2, y, x] = (a11 + a22) * a12
            terms[3, y, x] = a11 * b1 + a12 * b2
            terms[4, y, x] = a12 * b1 + a22 * b2


@njit(cache=True, nogil=True, error_model="numpy")
def _solve(terms: Floats, flow: Floats) -> None:
    _, height, width = flow.shape
    for y in range(height):
        for x in range(width):
            g11, g22, g12 = np.float64(terms[0, y, x]), np.float64(terms[1, y, x]), np.float64(terms[2, y, x])
            # The small additions regularize the flow where the picture is flat or a straight edge.
            inverse = 1 / (g11 * g22 * (1 + 1e-4) - g12 * g12 + 1e-3)
            dx, dy = g22 * terms[3, y, x] - g12 * terms[4, y, x], g11 * terms[4, y, x] - g12 * terms[3, y, x]
            flow[0, y, x] = min(max(dx * inverse, -MAX_FLOW), MAX_FLOW)
            flow[1, y, x] = min(max(dy * inverse, -MAX_FLOW), MAX_FLOW)
