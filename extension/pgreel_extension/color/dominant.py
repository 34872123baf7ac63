"""The dominant color descriptor: up to eight colors, their shares and variances, and their spatial coherency."""

import math

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.color import pyramid
from pgreel_extension.color.clustering import cluster
from pgreel_extension.color.descriptors import MAX_COLORS, Descriptors
from pgreel_extension.color.luv import to_luv, to_rgb
from pgreel_extension.images.pictures import Picture

MAX_PIXELS = 2**21
"""A larger picture is sampled down to this, which holds a frame of 1920×1080."""


def dominant_color(picture: Picture, mask: NDArray[np.bool_] | None = None) -> Descriptors:
    """One descriptor for the whole picture. Pixels outside a mask do not count."""
    step = math.ceil(math.sqrt(picture.shape[0] * picture.shape[1] / MAX_PIXELS))
    seen = np.ones(picture.shape[:2], bool) if mask is None else mask
    top, left = np.unravel_index(seen.argmax(), seen.shape)
    sample = np.s_[top % step :: step, left % step :: step]
    return _describe(to_luv(picture[sample][seen[sample]])[None], seen[sample])


def describe_tiles(picture: Picture) -> Descriptors:
    """The descriptors of a picture's pyramid of tiles."""
    levels = [to_luv(level.reshape(-1, 3)).reshape(3, *level.shape[:2]) for level in pyramid.levels(picture)]
    side = pyramid.SIDE
    tiles = np.stack([levels[level][:, y : y + side, x : x + side] for level, x, y in pyramid.TILES])
    return _describe(tiles.reshape(len(tiles), 3, -1), np.ones((side, side), bool))


def _describe(tiles: NDArray[np.floating], seen: NDArray[np.bool_]) -> Descriptors:
    """Describe tiles that are given as L, u and v of the pixels inside the mask, in reading order."""
    count, _, pixels = tiles.shape
    centers = np.full((count, MAX_COLORS, 3), np.nan, np.float32)
    sizes, spreads = np.zeros((count, MAX_COLORS)), np.zeros((count, MAX_COLORS, 3))
    near = np.zeros((count, pixels), np.uint8)
    cluster(tiles, centers, sizes, spreads, near, np.empty(pixels, np.int32), np.empty(pixels, np.float32))

    percentages = (31.99999 * sizes / pixels).astype(int)
    used = (percentages > 0)[..., None]
    colors, variances = to_rgb(centers) // 8 * used, (spreads > 50 * sizes[..., None]) & used
    order = np.arange(count)[:, None], np.argsort(percentages == 0, axis=1, kind="stable")
    return Descriptors.of(percentages[order], colors[order], variances[order], _coherency(near, seen))


def _coherency(near: NDArray[np.uint8], seen: NDArray[np.bool_]) -> NDArray[np.floating]:
    """How often a pixel's neighbors are close to the same dominant color as it is. Rows wrap around at the sides."""
    pixels, width = near.shape[1], seen.shape[1]
    padded = np.zeros((len(near), seen.size + 2 * (width + 1)), np.uint8)
    inner = padded[:, width + 1 : -width - 1]
    inner[:, slice(None) if pixels == seen.size else seen.ravel()] = near
    first = inner & -inner
    agreeing = np.zeros_like(first)
    for start in (0, 1, 2, width, width + 2, 2 * width, 2 * width + 1, 2 * width + 2):
        agreeing += (first & padded[:, start : start + seen.size] > 0).view(np.uint8)
    share = agreeing.sum(axis=1) / (8 * pixels)
    return np.where(share < 0.7, 1, np.floor(29 * (share - 0.7) / 0.3 + 0.5) + 2)
