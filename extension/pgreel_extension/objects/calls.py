"""What the SQL functions of object search call. They run once for each keyframe, so a query is parsed only once."""

from functools import lru_cache
from typing import Any

from pgreel_extension.marks import Numbers, read_marked
from pgreel_extension.networks import stored_session
from pgreel_extension.objects.matching import Query
from pgreel_extension.objects.patches import NETWORK, read_bits
from pgreel_extension.objects.query import example_records

_parsed = lru_cache(maxsize=4)(Query)


def example(
    plpy: Any, number: int, image: bytes, area: Numbers, box: Numbers, mask: bytes | None, patches: bytes, columns: int
) -> bytes:
    stored = None if patches is None else 2 * read_bits(patches, columns) - 1
    marked = read_marked(image, area, box, mask)
    records = example_records(lambda: stored_session(plpy, NETWORK), marked, stored, box is None and mask is None)
    records["example"] = number
    return records.tobytes()


def score(query: bytes, patches: bytes, columns: int) -> float:
    return _parsed(query).score(read_bits(patches, columns))


def box(query: bytes, patches: bytes, columns: int, area: list[int]) -> list[int]:
    bits = read_bits(patches, columns)
    column, row, across, down = _parsed(query).locate(bits)
    x, y, width, height = area
    left, top = column * width // columns, row * height // len(bits)
    right, bottom = -(-(column + across) * width // columns), -(-(row + down) * height // len(bits))
    return [x + left, y + top, right - left, bottom - top]
