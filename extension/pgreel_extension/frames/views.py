"""The ways in which an edit may frame its source, beyond bars and scale."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pgreel_extension.frames.signatures import COLUMNS, ROWS, Floats


class View(NamedTuple):
    """Matrices that thumbnails are multiplied by."""

    edited: Floats
    raw: Floats
    """These two bring both sides to the part that they share."""
    as_raw: Floats
    """A guess at the raw thumbnail from the edited one, for finding candidates."""


def _middle(width: float, height: float) -> Floats:
    """The middle part of a thumbnail at full size. A negative share mirrors, and one above 1 repeats the rim."""
    axes = []
    for cells, share in (ROWS, height), (COLUMNS, width):
        places = (np.arange(cells) - (cells - 1) / 2) * share + (cells - 1) / 2
        axes.append(np.maximum(0, 1 - np.abs(places.clip(0, cells - 1) - np.arange(cells)[:, None])))
    return np.kron(*axes).astype(np.float32)


_WHOLE = _middle(1, 1)
VIEWS = (
    View(_WHOLE, _WHOLE, _WHOLE),
    # The raw video shows less than the edit, or its mirror image. 3/4 is the step from 4:3 to 16:9 to 2.39:1.
    *(View(_middle(*part), _WHOLE, _middle(*part)) for part in ((0.75, 1), (1, 0.75), (-1, 1))),
    # The edit is cropped to another shape, or zoomed in.
    *(
        View(_WHOLE, _middle(width, height), _middle(1 / width, 1 / height))
        for width, height in ((0.75, 1), (1, 0.75), (0.9, 0.9), (0.8, 0.8))
    ),
)
