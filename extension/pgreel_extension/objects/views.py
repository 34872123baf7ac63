"""Describing the object in an example apart from its setting.

A patch's vector depends on all of the picture. So the object is shown to the network several times, in its own
surroundings and on others, tilted and in negative. The mean of those vectors keeps what belongs to the object.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from pgreel_extension.objects.patches import PATCH, Floats, embed, unit
from pgreel_extension.runtime.threads import side_by_side

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

    from pgreel_extension.images.marks import Marked
    from pgreel_extension.images.pictures import Picture

View = Callable[["InferenceSession", "Marked", int, int], Floats]

_MARGIN = 4
"""Cells of surroundings on each side."""
_TILT = 20
_BICUBIC = Image.Resampling.BICUBIC


def object_patches(network: InferenceSession, example: Marked, rows: int, columns: int) -> Floats:
    """Unit vectors for a grid over the example's box."""
    views = _own_views(network, example, rows, columns) + _pasted_views(network, example, rows, columns)
    return unit(np.sum(side_by_side(views), axis=0))


def pasted_patches(network: InferenceSession, example: Marked, rows: int, columns: int) -> Floats:
    """The mean vectors for that grid in the other surroundings alone."""
    return np.mean(side_by_side(_pasted_views(network, example, rows, columns)), axis=0)


def _own_views(network: InferenceSession, example: Marked, rows: int, columns: int) -> list[Callable[[], Floats]]:
    """In its own surroundings, which count twice, and in their negative."""
    surrounded, left, top = _surrounded(example, rows, columns)

    def view(image: Image.Image, weight: int) -> Floats:
        return weight * _embed(network, image)[top : top + rows, left : left + columns]

    return [partial(view, surrounded, 2), partial(view, ImageChops.invert(surrounded), 1)]


def _pasted_views(network: InferenceSession, example: Marked, rows: int, columns: int) -> list[Callable[[], Floats]]:
    """On gray, and tilted each way on clutter."""
    cutout = _resized(example.box.cut(example.picture), rows, columns)
    cutout.putalpha(coverage(example, cutout.height, cutout.width))
    size = (columns + 2 * _MARGIN) * PATCH, (rows + 2 * _MARGIN) * PATCH
    backdrops = {0: Image.new("RGB", size, "gray"), _TILT: clutter(1, *size), -_TILT: clutter(2, *size)}
    return [partial(_pasted, network, cutout, *each) for each in backdrops.items()]


def coverage(example: Marked, rows: int, columns: int) -> Image.Image:
    """How much of each cell of a grid over the box shows the object, from 0 to 255."""
    if example.seen is None:
        return Image.new("L", (columns, rows), 255)
    return Image.fromarray(example.seen).convert("L").resize((columns, rows), Image.Resampling.BOX)


def _surrounded(example: Marked, rows: int, columns: int) -> tuple[Image.Image, int, int]:
    """The box and as much of the margin as the picture has, at the network's scale; the box's first column and row."""
    x, y, width, height = example.box
    across, down = width / columns, height / rows
    left, right = (min(_MARGIN, int(room / across)) for room in (x, example.picture.shape[1] - x - width))
    top, bottom = (min(_MARGIN, int(room / down)) for room in (y, example.picture.shape[0] - y - height))
    part = example.picture[
        round(y - top * down) : round(y + height + bottom * down),
        round(x - left * across) : round(x + width + right * across),
    ]
    return _resized(part, top + rows + bottom, left + columns + right), left, top


def _resized(picture: Picture, rows: int, columns: int) -> Image.Image:
    return Image.fromarray(picture).resize((columns * PATCH, rows * PATCH), _BICUBIC, reducing_gap=3)


def _pasted(network: InferenceSession, cutout: Image.Image, degrees: int, backdrop: Image.Image) -> Floats:
    layer = Image.new("RGBA", backdrop.size)
    layer.paste(cutout, (_MARGIN * PATCH, _MARGIN * PATCH))
    layer = layer.rotate(degrees, _BICUBIC)
    grid = _embed(network, Image.composite(layer, backdrop, layer).convert("RGB"))
    height, width = grid.shape[:2]
    y, x = np.mgrid[_MARGIN : height - _MARGIN, _MARGIN : width - _MARGIN] + 0.5
    center = complex(width, height) / 2
    turned = (x + 1j * y - center) * np.exp(-1j * np.radians(degrees)) + center
    return grid[turned.imag.astype(int).clip(0, height - 1), turned.real.astype(int).clip(0, width - 1)]


def _embed(network: InferenceSession, image: Image.Image) -> Floats:
    return embed(network, np.asarray(image), image.height // PATCH, image.width // PATCH)[1]


@lru_cache(maxsize=64)
def clutter(seed: int, width: int, height: int) -> Image.Image:
    """Overlapping shapes of all sizes, which have the statistics of a photograph and show nothing."""
    # Unlike a Generator's, this stream is the same in every release of NumPy.
    draws = np.random.RandomState(seed).random_sample((500, 7))
    image = Image.new("RGB", (width, height), "gray")
    draw = ImageDraw.Draw(image)
    for radius, (x, y, stretch, light, *tint) in zip(4 / np.linspace(0.05, 1, len(draws)), draws.tolist(), strict=True):
        across, down = radius * (0.5 + 1.5 * stretch), radius / (0.5 + 1.5 * stretch)
        color = tuple(int(170 * light + 85 * each) for each in tint)
        shape = draw.ellipse if int(1000 * x) % 2 else draw.rectangle
        shape((x * width - across, y * height - down, x * width + across, y * height + down), color)
    return image.filter(ImageFilter.GaussianBlur(1))
