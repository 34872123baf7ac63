"""Wipes: an edge sweeps over the picture, so each place changes once, at a time that a simple shape predicts."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgreel.media.shots.thumbnails import UNLIKE, Thumbnail

WINDOWS = {16: 4, 36: 8, 68: 16}
"""The lengths of window that are searched, and after how many frames each is searched again."""

_BANDS = 8
_LEAST_CHANGE = 15.0
_LEAST_FIT = 0.6


class Wipe(NamedTuple):
    frames: Sequence[Thumbnail]
    """From the last frame before it to the first one after."""
    fit: float
    """The share of the picture that changed most just when the edge should have passed."""


def find_wipe(window: Sequence[Thumbnail]) -> Wipe | None:
    if len(window) < 6 or window[0].difference(window[-1]) < _LEAST_CHANGE:
        return None
    pictures = np.array([thumbnail.coarse for thumbnail in window], np.int16)
    changes = np.abs(np.diff(pictures, axis=0))
    times = (changes[..., 0] + changes[..., 1] + changes[..., 2]).argmax(axis=0).ravel().astype(np.float32)
    shapes = _shapes(*pictures.shape[1:3])
    trends = shapes @ (times - times.mean())
    best = np.abs(trends).argmax()
    if abs(trends[best]) <= 0.3 * times.std() * len(times) ** 0.5:
        return None

    # The edge may speed up and slow down, so its course is taken from bands of the picture, in the order it meets them.
    places = shapes[best] * np.sign(trends[best])
    order = places.argsort()
    places, times = places[order], times[order]
    band_places, band_times = (np.median(each.reshape(_BANDS, -1), axis=1) for each in (places, times))
    paces, span = np.diff(band_times), band_times[-1] - band_times[0]
    if span < 3 or paces.min() < 0 or paces.max() > 0.4 * span + 0.5:
        return None
    pace = span / (band_places[-1] - band_places[0])
    expected = np.interp(places, band_places, band_times) + pace * (places - places.clip(*band_places[[0, -1]]))
    fit = float(np.mean(np.abs(times - expected) <= 0.75 + span / 25))
    frames = window[max(0, int(expected[0]) - 1) : int(expected[-1]) + 3]
    first, last = frames[0], frames[-1]
    if fit < _LEAST_FIT or first.faded or last.faded or first.likeness(last) > UNLIKE:
        return None
    return Wipe(frames, fit)


@cache
def _shapes(height: int, width: int) -> NDArray[np.float32]:
    """For each shape of edge, when it reaches each place, with a mean of 0 and a length of 1."""
    y, x = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing="ij")
    wide = x * width / height
    straight = [x, y, x + y, x - y, wide + y, wide - y]
    from_center = [abs(x), abs(y), np.hypot(wide, y), np.maximum(abs(x), abs(y))]
    shapes = np.array([*straight, *from_center, np.arctan2(-wide, y)], np.float32).reshape(-1, height * width)
    shapes -= shapes.mean(axis=1, keepdims=True)
    return shapes / np.linalg.norm(shapes, axis=1, keepdims=True)
