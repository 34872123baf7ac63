"""Cutting a video into moments: half-overlapping windows whose ends snap to nearby shot boundaries."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray


def window_s(rate: float) -> float:
    """100 frames at 25 or 30 fps, the same time at their multiples and at the NTSC rates, and otherwise 4 s."""
    multiple = round(rate / 30)
    return 100 * multiple / rate if multiple and abs(rate / multiple - 30) < 0.1 else 4.0


def cut_moments(frame_times: ArrayLike, duration_s: float, rate: float, cuts_s: Sequence[float]) -> list[list[float]]:
    """The start and end of each moment, in time order. Each is the time of a frame, or the end of the video."""
    half = window_s(rate) / 2
    edges = np.append(frame_times, duration_s)
    boundaries = np.unique([0.0, *cuts_s, duration_s])
    grid = _nearest(edges, half * np.arange(max(2, round(duration_s / half)) + 1))
    grid[-1] = duration_s
    near = _nearest(boundaries, grid)
    points = np.where(np.abs(near - grid) < half - 0.5 / rate, near, grid)

    windows = np.unique(np.column_stack([points[:-2], points[2:]]), axis=0)
    # Both ends can snap to one short shot. The windows on either side then cover it.
    lengths = windows[:, 1] - windows[:, 0]
    return windows[(lengths > 0) & (lengths >= min(half / 2, lengths.max()))].tolist()


def _nearest(rising: NDArray[np.float64], values: ArrayLike) -> NDArray[np.float64]:
    return rising[np.searchsorted((rising[:-1] + rising[1:]) / 2, values)]
