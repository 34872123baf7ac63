"""The ways in which an edit may frame its source, beyond bars and scale."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.frames.signatures import COLUMNS, ROWS, Floats, cell_weights

_SHAPES = (9 / 16, 4 / 5, 1, 4 / 3, 16 / 9)
_PIXELS = 400
_SOFTNESS, _INSET = 0.5, 0.3  # In cells of the whole picture.


class View(NamedTuple):
    """Matrices that thumbnails are multiplied by."""

    edited: Floats
    raw: Floats
    """These two bring both sides to the part that they share."""
    as_raw: Floats
    """A guess at the raw thumbnail from the edited one, for finding candidates."""
    any_speed: bool = True
    """False if the two share so few cells that another take would fit at some speed."""


def _middle(width: float, height: float) -> Floats:
    """The middle part of a thumbnail at full size. A negative share mirrors, and one above 1 repeats the rim."""
    axes = []
    for cells, share in (ROWS, height), (COLUMNS, width):
        places = (np.arange(cells) - (cells - 1) / 2) * share + (cells - 1) / 2
        axes.append(np.maximum(0, 1 - np.abs(places.clip(0, cells - 1) - np.arange(cells)[:, None])))
    return np.kron(*axes).astype(np.float32)


def _shared(cells: int, share: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Along one axis, what makes the thumbnails of a picture's middle and of the whole picture agree.

    The whole has fewer cells there. They are interpolated, and the middle's finer cells predict the result by least
    squares, given that near pixels are alike.
    """
    if share == 1:
        return np.eye(cells), np.eye(cells)
    centers, reach = np.arange(cells) - (cells - 1) / 2, (cells * share - 1) / 2 - _INSET
    soft = np.exp(-0.5 * ((centers[:, None] - np.linspace(-reach, reach, cells)) / _SOFTNESS) ** 2)
    soft[np.abs(centers) > cells * share / 2 - _INSET] = 0
    rim = round(_PIXELS * (1 - share) / 2)
    middle = np.pad(cell_weights(cells, _PIXELS - 2 * rim), ((0, 0), (rim, rim)))
    alike = middle @ np.exp(-2 * np.abs(np.arange(_PIXELS) - np.arange(_PIXELS)[:, None]) / _PIXELS)
    predicted = np.linalg.solve(alike @ middle.T, alike @ cell_weights(cells, _PIXELS).T @ soft)
    return predicted / predicted.sum(axis=0), soft / soft.sum(axis=0)


def _cropped(width: float, height: float) -> View:
    """The edit shows the middle of the raw video."""
    axes = zip(_shared(ROWS, height), _shared(COLUMNS, width), strict=True)
    edited, raw = (np.kron(*pair).astype(np.float32) for pair in axes)
    return View(edited, raw, _middle(1 / width, 1 / height))


def _surrounded(width: float, height: float) -> View:
    """The raw video is the middle of the edit."""
    raw, edited, *_ = _cropped(width, height)
    return View(edited, raw, _middle(width, height))


_WHOLE, _MIRRORED = _middle(1, 1), _middle(-1, 1)
_STEPS = (0.75, 1), (1, 0.75)  # From 4:3 to 16:9 to 2.39:1.
VIEWS = (
    View(_WHOLE, _WHOLE, _WHOLE),
    *(_surrounded(*step) for step in _STEPS),
    View(_MIRRORED, _WHOLE, _MIRRORED),
    *(_cropped(*step) for step in _STEPS),
    *(_cropped(share, share) for share in (0.9, 0.8)),
)


def usual_shape(shape: float) -> float:
    """The usual ratio of width to height that is nearest to a video's."""
    return min(_SHAPES, key=lambda each: abs(np.log(each / shape)))


def reshaped(edited: float, raw: float) -> tuple[View, ...]:
    """For shapes too far apart for VIEWS: the raw video cropped to fill the edit, or whole on a background."""
    if edited < 0.7 * raw:
        return _cropped(edited / raw, 1), _surrounded(1, edited / raw)
    if raw < 0.7 * edited:
        return _cropped(1, raw / edited), _surrounded(raw / edited, 1)
    return ()
