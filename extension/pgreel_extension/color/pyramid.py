"""The 66 tiles of a keyframe: squares that overlap by half, on the picture at three sizes."""

from collections.abc import Sequence

from pgreel_extension.images.pictures import Box, Picture
from pgreel_extension.runtime.errors import InputError

SIDE = 48
SIZES = ((240, 144), (168, 96), (96, 48))
TILES = [
    (level, x, y)
    for level, (width, height) in enumerate(SIZES)
    for y in range(0, height - SIDE + 1, SIDE // 2)
    for x in range(0, width - SIDE + 1, SIDE // 2)
]
HALVES = [63, 65]
"""The tiles that are the left and the right half of the picture."""


def levels(picture: Picture) -> list[Picture]:
    """The picture at each size, averaged by area."""
    import cv2

    pictures = []
    for width, height in SIZES:
        # Exact halving has a much faster path than other ratios.
        while picture.shape[1] >= 2 * width and picture.shape[0] >= 2 * height:
            even = picture[: picture.shape[0] // 2 * 2, : picture.shape[1] // 2 * 2]
            picture = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)  # type: ignore[assignment]
        picture = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)  # type: ignore[assignment]
        pictures.append(picture)
    return pictures


def tile_box(tile: int, area: Sequence[int]) -> Box:
    """The pixels of the shown frame that a tile touches, given the area that the keyframe covers."""
    if not 0 <= tile < len(TILES):
        raise InputError(f"there is no tile {tile}")
    level, x, y = TILES[tile]
    area = Box.inside(area, 2**31, 2**31)
    width, height = SIZES[level]
    left, top = x * area.width // width, y * area.height // height
    right, bottom = -(-(x + SIDE) * area.width // width), -(-(y + SIDE) * area.height // height)
    return Box(area.x + left, area.y + top, right - left, bottom - top)
