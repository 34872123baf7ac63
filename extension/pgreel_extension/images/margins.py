"""Plain margins of any color, such as those around a logo or a framed photograph."""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.images.bars import inside_bars
from pgreel_extension.images.pictures import Box, Picture

_MOST_PIECES = 60
_PLAIN = 20  # A pixel of a margin differs from the margin's color by at most this many levels.
_CRISP = 64  # A pixel of artwork differs from it by more than this many.


class Content(NamedTuple):
    """The part of a picture inside its plain margins."""

    box: Box
    contrast: NDArray[np.uint8]
    """By how many levels each pixel of the box differs from the margins."""
    color: NDArray[np.int16]
    """The color of the margins."""
    is_centered: bool
    """Whether the box lies in the middle, and most of the picture's rim has the margins' color."""

    @property
    def is_photograph(self) -> bool:
        """Whether the area inside the margins looks like a photograph, and not like flat artwork such as a flag."""
        shares = np.bincount(self.contrast[::3, ::3].ravel()) / self.contrast[::3, ::3].size
        return bool(shares[: _PLAIN // 2].sum() < 0.1 and np.sort(shares)[-8:].sum() < 0.7)

    @property
    def is_one_thing(self) -> bool:
        """Whether it is one centered object, as in a logo file, and not many small pieces such as letters or lights."""
        import cv2

        return self.is_centered and cv2.connectedComponents((self.contrast > _CRISP).view(np.uint8))[0] <= _MOST_PIECES

    def artwork(self) -> NDArray[np.bool_] | None:
        """The mask of a sharp-edged shape on white or black. None for a glow or small print.

        A background of any other color may belong to the artwork, so that gives None too.
        """
        crisp, is_blank = self.contrast > _CRISP, self.color.max() < _PLAIN or self.color.min() > 255 - _PLAIN
        return crisp if is_blank and crisp.sum() > 0.75 * (self.contrast > _PLAIN).sum() else None


def inside_margins(picture: Picture) -> Content | None:
    """Find the content inside plain margins. None unless most of the rim, or all of one edge, has one color."""
    edges = [each.astype(np.int16) for each in (picture[0], picture[-1], picture[:, 0], picture[:, -1])]
    rim = np.concatenate(edges)
    color = np.median(rim, axis=0).astype(np.int16)
    if not (is_surrounded := bool((abs(rim - color).max(axis=1) <= _PLAIN).mean() > 0.6)):
        if not (plain := [edge[0] for edge in edges if abs(edge - edge[0]).max() <= _PLAIN // 2]):
            return None
        color = plain[0]
    distances = abs(np.arange(256) - color[:, None]).astype(np.uint8)
    contrast = reduce(np.maximum, (distances[channel][picture[..., channel]] for channel in range(3)))
    if (box := Box.around(contrast > _PLAIN)) is None:
        return None
    offsets = (box.y + box.height / 2, box.x + box.width / 2) / np.array(contrast.shape) - 0.5
    return Content(box, box.cut(contrast), color, is_surrounded and bool(abs(offsets).max() < 0.08))


def without_bars(picture: Picture) -> Picture:
    """Crop a screenshot's black bars, and any plain frame around a photograph.

    A logo on black is left whole, since the edges of bold letters could be taken for those of bars.
    """
    content = inside_margins(picture)
    is_logo = (
        content is not None and min(content.box[:2]) > 0 and content.is_one_thing and content.artwork() is not None
    )
    if not is_logo and (inner := inside_bars(picture).cut(picture)).shape != picture.shape:
        picture, content = inner, inside_margins(inner)
    return content.box.cut(picture) if content is not None and content.is_photograph else picture
