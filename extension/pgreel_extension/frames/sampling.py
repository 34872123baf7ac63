"""Choosing the frames that get a signature: many where the picture changes, few where it rests."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import NDArray

from pgreel_extension.frames.packs import Times
from pgreel_extension.frames.signatures import COLUMNS, ROWS, edges, shrink
from pgreel_extension.images.bars import Gray, inside_graded_bars

GRAY_SIZE = (128, 72)
"""The size of the frames that signatures are made from."""
FEWEST_A_SECOND = 3
MOST_A_SECOND = 9.5
EXTRA = 30
"""A pack may have this many more, which lets a short burst of action keep every frame.

That makes 600 for a full minute. At 148 bytes each, ten minutes take 0.89 MB.
"""

_FINEST_STEP = 0.03  # The change from one signature to the next, where the budget allows.


def sample(times: Times, frames: Gray) -> tuple[Times, NDArray[np.uint8]]:
    """The times and thumbnails of the chosen ones among consecutive frames. The first and last are always chosen."""
    chosen = _choose(times, frames)
    thumbnails, box = [], None
    for index in chosen:
        box = inside_graded_bars(frames[index], box)
        thumbnails.append(shrink(box.cut(frames[index])))
    return times[chosen], np.rint(thumbnails).astype(np.uint8)


def _choose(times: Times, frames: Gray) -> NDArray[np.intp]:
    if len(times) <= 2:
        return np.arange(len(times))
    rough = frames.reshape(-1, frames.shape[2])
    for _ in range(3):  # Halving is OpenCV's fastest reduction. It leaves 16x9.
        rough = np.asarray(cv2.resize(rough, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
    steps = np.linalg.norm(np.diff(edges(rough.reshape(len(times), -1)[:, : ROWS * COLUMNS]), axis=0), axis=1)
    # A frame counts the change on either side, so that both frames at a cut are chosen.
    change = np.maximum(steps[:-1], steps[1:]) ** 1.5  # Blending fails first where change is fast.
    least = FEWEST_A_SECOND * np.diff(times)[:-1]
    rates = np.geomspace(0.01, 1 / _FINEST_STEP, 128)[:, None]
    shares = np.minimum(1, np.maximum(rates * change, least))
    affordable = np.flatnonzero(shares.sum(axis=1) <= MOST_A_SECOND * (times[-1] - times[0]) + EXTRA - 2)
    total = np.cumsum(shares[affordable[-1] if len(affordable) else 0])
    return np.r_[0, 1 + np.flatnonzero(np.diff(np.floor(total + 1e-6), prepend=0)), len(times) - 1]
