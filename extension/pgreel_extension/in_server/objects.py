"""What the SQL functions of object search call. They run once for each keyframe, so a query is parsed only once."""

import hashlib
import math
import pickle
from collections import deque
from collections.abc import Callable
from functools import lru_cache, partial, wraps
from typing import Any, TypeVar

import numpy as np

from pgreel_extension.images.marks import Numbers, read_example
from pgreel_extension.images.pictures import Box, Picture
from pgreel_extension.in_server.networks import stored_session
from pgreel_extension.objects.cells import Cells, pack
from pgreel_extension.objects.cutouts import STAGED_SHARE, in_setting, is_cutout
from pgreel_extension.objects.matching import Query
from pgreel_extension.objects.patches import BITS, NETWORK, Floats, embed_keyframe
from pgreel_extension.objects.query import example_records
from pgreel_extension.objects.regions import first_probes, next_probe
from pgreel_extension.objects.staging import staged, title_cards
from pgreel_extension.runtime.errors import InputError
from pgreel_extension.runtime.threads import side_by_side

Result = TypeVar("Result")

_REMEMBERED = 512  # More than the examples of a query need.
_results: dict[bytes, Any] = {}
_queries: deque[tuple[bytes, Query]] = deque(maxlen=4)


def parsed(query: bytes) -> Query:
    """Each call brings a new copy of the bytes, and comparing them is far quicker than hashing them."""
    for known, earlier in _queries:
        if known == query:
            return earlier
    _queries.appendleft((query, Query(query)))
    return _queries[0][1]


def remembered(function: Callable[..., Result]) -> Callable[..., Result]:
    """For slow work on an example. A topic is searched again and again, mostly with the same examples.

    The arguments are kept only as a digest, since an image may be large.
    """

    @wraps(function)
    def remembering(*arguments: Any) -> Result:
        key = hashlib.sha256(pickle.dumps((function.__name__, arguments))).digest()
        _results[key] = result = _results.pop(key) if key in _results else function(*arguments)
        if len(_results) > _REMEMBERED:
            del _results[next(iter(_results))]
        return result

    return remembering


@remembered
def example(
    number: int, image: bytes, area: Numbers, box: Numbers, mask: bytes | None, patches: bytes, columns: int
) -> bytes:
    stored = None if patches is None else Cells.read(patches, columns).signs()
    marked = read_example(image, area, box, mask)
    if is_cutout(marked, mask):
        marked = in_setting(marked)
    records = example_records(lambda: stored_session(NETWORK), marked, stored, box is None and mask is None)
    records["example"] = number
    return records.tobytes()


def score(query: bytes, patches: bytes, columns: int) -> float:
    return parsed(query).score(Cells.read(patches, columns))


@remembered
def staged_score(query: bytes, image: bytes, area: Numbers, box: Numbers, mask: bytes | None) -> float:
    marked = read_example(image, area, box, mask)
    frames = _described([staged(marked, share) for share in (0.02, 0.04, 0.08)])
    mean = float(np.mean([parsed(query).score(frame) for frame in frames]))
    return mean * STAGED_SHARE if is_cutout(marked, mask) else mean


def title_score(query: bytes) -> float:
    return max(map(parsed(query).score, _title_cards()))


@remembered
def _title_cards() -> list[Cells]:
    return _described(title_cards())


def _described(frames: list[Picture]) -> list[Cells]:
    network = stored_session(NETWORK)

    def describe(frame: Picture) -> Cells:
        grid = embed_keyframe(network, frame)[1]
        return Cells.read(pack(frame, grid), grid.shape[1])

    return side_by_side(partial(describe, frame) for frame in frames)


def box(query: bytes, patches: bytes, columns: int, area: list[int]) -> list[int]:
    x, y, width, height = Box.inside(area, 2**31 - 1, 2**31 - 1)
    (top, left), (bottom, right) = parsed(query).locate(Cells.read(patches, columns)) * [height, width]
    return [x + int(left), y + int(top), math.ceil(right) - int(left), math.ceil(bottom) - int(top)]


def probes(query: bytes) -> list[str]:
    return [_bit_string(probe) for probe in _first_probes(query)]


def probe_from(query: bytes, codes: list[str]) -> str:
    if not codes or any(not isinstance(code, str) or len(code) != BITS for code in codes):
        raise InputError(f"expected the codes of a keyframe's regions, of {BITS} bits each")
    bits = np.frombuffer("".join(codes).encode(), np.uint8).reshape(-1, BITS) == ord("1")
    return _bit_string(next_probe(_first_probes(query), bits))


@lru_cache(maxsize=4)
def _first_probes(query: bytes) -> Floats:
    return first_probes(parsed(query).positive)


def _bit_string(vector: Floats) -> str:
    return ((vector > 0).astype(np.uint8) + ord("0")).tobytes().decode()
