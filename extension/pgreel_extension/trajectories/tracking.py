"""Following densely sampled points through the optical flow, at several scales."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from pgreel_extension.trajectories import histograms
from pgreel_extension.trajectories.flow import Floats, polynomials, refine
from pgreel_extension.trajectories.histograms import add_histograms

STEPS = 15
PERIODS = 3
"""A trajectory's histograms are averaged over each third of its steps."""
DIMENSIONS = 2 * STEPS + PERIODS * histograms.VALUES
MAX_SCALES = 8
SPACING = 5
MIN_CORNERNESS = 0.001
"""The least corner strength for starting a track, as a share of the strongest in the frame."""
MIN_DEVIATION, MAX_DEVIATION = 3**0.5, 50
MAX_STEP, MAX_STEP_SHARE = 20, 0.7

Gray = NDArray[np.uint8]


class Tracker:
    """Takes the frames of one shot in order, all of one size. It holds only the last STEPS frames' tracks."""

    def __init__(self) -> None:
        self._scales: list[_Scale] = []

    def see(self, gray: Gray) -> Floats:
        """The trajectories that end in this frame: a row each, with the shape and then each period's histograms."""
        if not self._scales:
            factors = [2 ** (n / 2) for n in range(MAX_SCALES) if min(gray.shape) / 2 ** (n / 2) >= histograms.PATCH]
            self._scales = [_Scale(factor, gray.shape) for factor in factors]
        pyramid = []
        for scale in self._scales:
            gray = cv2.resize(gray, scale.size, interpolation=cv2.INTER_LINEAR)  # type: ignore[assignment]
            pyramid.append(gray)
        ended = [np.empty((0, DIMENSIONS), np.float32)]
        flow: Floats = np.zeros((2, 1, 1), np.float32)
        for scale, picture in zip(reversed(self._scales), reversed(pyramid), strict=True):
            fitted = polynomials(picture)
            if scale.previous is not None:
                flow = _flow(scale.previous.polynomials, fitted, flow)
                ended += scale.advance(scale.previous.gray, flow)
            scale.previous = _Picture(picture, fitted)
            scale.seed(picture)
        return np.concatenate(ended)


def _flow(before: Floats, after: Floats, coarser: Floats) -> Floats:
    """Compute the flow at one scale, starting from the flow at the next coarser scale."""
    flow = np.array([cv2.resize(plane * np.float32(2**0.5), before.shape[:0:-1]) for plane in coarser])
    refine(before, after, flow)
    return np.array([cv2.medianBlur(plane, 5) for plane in flow])


class _Picture(NamedTuple):
    gray: Gray
    polynomials: Floats


class _Cohort(NamedTuple):
    """The tracks that began in one frame."""

    points: Floats
    """(STEPS + 1) × tracks × (x, y); NaN once a track has left the picture."""
    sums: Floats
    """PERIODS × tracks × histogram values."""


class _Scale:
    def __init__(self, factor: float, shape: Sequence[int]) -> None:
        self.factor = factor
        self.size = width, height = round(shape[1] / factor), round(shape[0] / factor)
        self.previous: _Picture | None = None
        self._cohorts: deque[_Cohort] = deque()  # Youngest first, so a cohort's index is its age in frames.
        self._integral = np.zeros((height + 1, width + 1, histograms.BINS), np.uint32)
        self._taken = np.zeros((height // SPACING + 1, width // SPACING + 1), np.bool_)

    def seed(self, gray: Gray) -> None:
        """Start a track in the middle of each cell that has texture and holds none."""
        cornerness = cv2.cornerMinEigenVal(gray, 3)
        free = ~self._taken[:-1, :-1]
        middles = cornerness[SPACING // 2 :: SPACING, SPACING // 2 :: SPACING][: free.shape[0], : free.shape[1]]
        cells = np.argwhere(free & (middles > MIN_CORNERNESS * cornerness.max()))
        points = np.full((STEPS + 1, len(cells), 2), np.nan, np.float32)
        points[0] = cells[:, ::-1] * SPACING + SPACING // 2
        self._cohorts.appendleft(_Cohort(points, np.zeros((PERIODS, len(cells), histograms.VALUES), np.float32)))

    def advance(self, gray: Gray, flow: Floats) -> list[Floats]:
        """Describe each track where it is in `gray`, move it, and return the descriptors of those that are complete."""
        histograms.integrate(gray, flow, self._integral)
        self._taken[:] = False
        for age, (points, sums) in enumerate(self._cohorts):
            taken = self._taken if age < STEPS - 1 else self._taken.copy()
            _step(points[age], points[age + 1], sums[age * PERIODS // STEPS], flow, self._integral, taken)
        return [describe(*self._cohorts.pop(), self.factor)] if len(self._cohorts) == STEPS else []


@njit(cache=True, nogil=True)
def _step(
    here: Floats, there: Floats, sums: Floats, flow: Floats, integral: NDArray[np.uint32], taken: NDArray[np.bool_]
) -> None:
    _, height, width = flow.shape
    pixels = np.zeros((len(here), 2), np.intp)
    for n in range(len(here)):
        if not np.isnan(here[n, 0]):
            column, row = int(here[n, 0] + 0.5), int(here[n, 1] + 0.5)
            pixels[n, 0], pixels[n, 1] = column, row
            x, y = here[n, 0] + flow[0, row, column], here[n, 1] + flow[1, row, column]
            if 0 <= x <= width - 1 and 0 <= y <= height - 1:
                there[n, 0], there[n, 1] = x, y
                taken[int(y) // SPACING, int(x) // SPACING] = True
    add_histograms(integral, pixels, sums)


def describe(points: Floats, sums: Floats, factor: float) -> Floats:
    """The descriptors of the tracks that stayed in the picture and were not static, erratic or a single jump."""
    points = points * np.float32(factor)
    steps = np.diff(points, axis=0)
    lengths = np.hypot(steps[..., 0], steps[..., 1])
    path, longest, deviation = lengths.sum(0), lengths.max(0), points.std(0).max(1)
    jumps = (longest > MAX_STEP) & (longest > MAX_STEP_SHARE * path)
    kept = (deviation >= MIN_DEVIATION) & (deviation <= MAX_DEVIATION) & ~jumps
    shape = steps[:, kept] / path[kept, None]
    return np.hstack([*shape, *(sums[:, kept] * np.float32(PERIODS / STEPS))])
