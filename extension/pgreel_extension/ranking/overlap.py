"""Choosing moments that do not overlap. Free of NumPy, whose import would take longer than the query."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable


def apart(ranges: Iterable[tuple[int, float, float]], k: int) -> list[int]:
    """The positions of the first k of (video, start, end) that overlap no range chosen before them."""
    edges: dict[int, list[float]] = defaultdict(list)
    chosen: list[int] = []
    for position, (video, start, end) in enumerate(ranges):
        if len(chosen) == k:
            break
        taken = edges[video]
        at = bisect_right(taken, start)
        if at % 2 == 0 and (at == len(taken) or end <= taken[at]):
            taken[at:at] = start, end
            chosen.append(position)
    return chosen
