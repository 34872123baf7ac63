"""Describing an image file, or the marked part of a query's example."""

from typing import Any

from pgreel_extension.color.layout import color_layout
from pgreel_extension.errors import InputError
from pgreel_extension.marks import Numbers, read_marked

LAYOUT_LENGTHS = ((6, 3), (21, 6), (64, 28), (64, 64))


def dominant_color_of(
    image: bytes, area: Numbers = None, box: Numbers = None, mask: bytes | None = None
) -> dict[str, Any]:
    picture, part, seen = read_marked(image, area, box, mask)
    from pgreel_extension.color.dominant import dominant_color

    return dominant_color(part.cut(picture), seen).to_sql()[0]


def layout_of(
    image: bytes, area: Numbers = None, box: Numbers = None, mask: bytes | None = None, luma: int = 6, chroma: int = 3
) -> list[int]:
    if (luma, chroma) not in LAYOUT_LENGTHS:
        raise InputError(f"luma and chroma are one of {', '.join(map(str, LAYOUT_LENGTHS))}; got {(luma, chroma)}")
    picture, part, seen = read_marked(image, area, box, mask)
    return color_layout(part.cut(picture), luma, chroma, seen)
