"""Describing an image file, or the marked part of a query's example."""

from typing import Any

from pgreel_extension.color.layout import color_layout
from pgreel_extension.images.margins import without_bars
from pgreel_extension.images.marks import Marked, Numbers, read_example, read_marked
from pgreel_extension.images.queries import read_query
from pgreel_extension.runtime.errors import InputError

LAYOUT_LENGTHS = ((6, 3), (21, 6), (64, 28), (64, 64))


def dominant_color_of(image: bytes) -> dict[str, Any]:
    return _dominant_color(read_marked(image, None, None, None))


def example_dominant_color(image: bytes, area: Numbers, box: Numbers, mask: bytes | None) -> dict[str, Any]:
    return _dominant_color(read_example(image, area, box, mask, cut_out=False))


def _dominant_color(marked: Marked) -> dict[str, Any]:
    from pgreel_extension.color.dominant import dominant_color

    return dominant_color(marked.box.cut(marked.picture), marked.seen).to_sql()[0]


def layout_of(image: bytes, luma: int, chroma: int) -> list[int]:
    if (luma, chroma) not in LAYOUT_LENGTHS:
        raise InputError(f"luma and chroma are one of {', '.join(map(str, LAYOUT_LENGTHS))}; got {(luma, chroma)}")
    return color_layout(read_query(image).picture, luma, chroma)


def example_layouts(image: bytes, area: Numbers, box: Numbers, mask: bytes | None) -> list[list[int]]:
    """The layouts to search with. A whole image gets one with its bars and one without.

    Both are needed because a still is stored with its bars, and a video without them.
    """
    picture, part, seen = read_marked(image, area, box, mask)
    layouts = [color_layout(part.cut(picture), mask=seen)]
    if area is None and box is None and mask is None:
        # A transparent still is stored with its backdrop.
        whole = without_bars(picture) if seen is None else picture
        if seen is not None or whole.shape != picture.shape:
            layouts.append(color_layout(whole))
    return layouts
