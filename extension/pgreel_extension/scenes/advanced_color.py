"""Advanced Dominant Color: one of 27 colors for each keyframe, and scenes as runs of one color."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from pgreel_extension.images.pictures import Picture
from pgreel_extension.images.queries import read_query

COLORFUL = 24
"""A pixel counts as colorful if its channels differ by at least this much."""
MOST_GAIN = (1.5, 255, 255)
"""The limit on stretching each channel's histogram. Stretching red fully would give most pictures a red cast."""
SATURATION = 4
"""A mean of many colors is so dull that without this gain most pictures would round to gray."""
SMOOTHING = 2
"""Shots on either side that vote on a shot's color."""


def color_of_image(image: bytes) -> list[int]:
    return advanced_dominant_color(read_query(image).picture)


def advanced_dominant_color(picture: Picture) -> list[int]:
    """Red, green and blue, each 0, 128 or 255: the mean of the colorful pixels after stretching each channel."""
    step = max(1, max(picture.shape[:2]) // 128)
    pixels = picture[::step, ::step].reshape(-1, 3).astype(np.float32)
    low, high = np.percentile(pixels, [1, 99], axis=0)
    spread = np.clip((pixels - low) * np.minimum(255 / np.maximum(high - low, 1), MOST_GAIN), 0, 255)
    colorful = np.ptp(pixels, axis=1) >= COLORFUL
    mean = (spread[colorful] if colorful.any() else pixels).mean(axis=0)
    vivid = np.clip(mean.mean() + SATURATION * (mean - mean.mean()), 0, 255)
    return [(0, 128, 255)[round(level / 127.5)] for level in vivid.tolist()]


def runs_of_color(shots: Sequence[Sequence[Sequence[int]]]) -> list[int]:
    """Scene numbers from the colors of each shot's keyframes."""
    colors = [Counter(map(tuple, keyframes)).most_common(1)[0][0] for keyframes in shots]
    for n, color in enumerate(colors):
        votes = Counter(colors[max(0, n - SMOOTHING) : n + SMOOTHING + 1])
        previous = colors[max(0, n - 1)]
        # On a tie, keep the previous color if it returns soon. Otherwise a dialogue would alternate between scenes.
        favored = (previous,) if previous in colors[n : n + SMOOTHING + 1] else (color, previous)
        colors[n] = max((*favored, *votes), key=votes.__getitem__)
    return list(accumulate((before != after for before, after in pairwise(colors)), initial=1))
