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
from pgreel_extension.images.pictures import Box
from pgreel_extension.in_server.networks import stored_session
from pgreel_extension.objects.cells import Cells
from pgreel_extension.objects.cutouts import in_setting, is_cutout
from pgreel_extension.objects.matching import Query
from pgreel_extension.objects.patches import BITS, NETWORK, Floats
from pgreel_extension.objects.query import example_records, opinion_records
from pgreel_extension.objects.regions import first_probes, next_probe
from pgreel_extension.objects.second_opinion import embed_crop, read_embedding, whitening
from pgreel_extension.runtime.errors import InputError
from pgreel_extension.runtime.network_names import SIGLIP_PICTURES
from pgreel_extension.runtime.threads import side_by_side

Result = TypeVar("Result")

_CACHED = 512  # More than the examples of a query need.
_results: dict[bytes, Any] = {}
_queries: deque[tuple[bytes, Query]] = deque(maxlen=4)


def parsed(query: bytes) -> Query:
    """Each call brings a new copy of the bytes, and comparing them is far quicker than hashing them."""
    for known, earlier in _queries:
        if known == query:
            return earlier
    _queries.appendleft((query, Query(query)))
    return _queries[0][1]


def cached(function: Callable[..., Result]) -> Callable[..., Result]:
    """Cache slow work on an example, by a digest of the arguments. A topic is mostly searched many times."""

    @wraps(function)
    def caching(*arguments: Any) -> Result:
        key = hashlib.sha256(pickle.dumps((function.__name__, arguments))).digest()
        _results[key] = result = _results.pop(key) if key in _results else function(*arguments)
        if len(_results) > _CACHED:
            del _results[next(iter(_results))]
        return result

    return caching


@cached
def example(
    number: int,
    image: bytes,
    area: Numbers,
    box: Numbers,
    mask: bytes | None,
    patches: bytes | None,
    columns: int,
    embedding: bytes | None,
    has_siglip: bool,
) -> bytes:
    """The part of a query for one example. A keyframe comes with its stored patches and, if it has one, embedding."""
    stored = None if patches is None else Cells.read(patches, columns).signs()
    marked, whole = read_example(image, area, box, mask), box is None and mask is None
    shown = in_setting(marked) if is_cutout(marked, mask) else marked
    if whole and stored is not None:
        parts = [example_records(lambda: stored_session(NETWORK), shown, stored, whole)]
        if embedding is not None:
            parts.append(opinion_records(whitening().of_picture(read_embedding(embedding))))
    else:
        dinov2 = stored_session(NETWORK)
        calls: list[Callable[[], Any]] = [partial(example_records, lambda: dinov2, shown, stored, whole)]
        if has_siglip:
            siglip = stored_session(SIGLIP_PICTURES)
            calls.append(lambda: opinion_records(whitening().of_crop(embed_crop(siglip, marked.picture, marked.box))))
        parts = side_by_side(calls)
    records = np.concatenate(parts)
    records["example"] = number
    return records.tobytes()


def score(query: bytes, patches: bytes, columns: int, embedding: bytes) -> float:
    """`embedding` is empty for a keyframe without the feature `text`."""
    return parsed(query).search_score(Cells.read(patches, columns), read_embedding(embedding) if embedding else None)


def box(query: bytes, patches: bytes, columns: int, area: list[int]) -> list[int]:
    x, y, width, height = Box.inside(area, 2**31 - 1, 2**31 - 1)
    (top, left), (bottom, right) = parsed(query).locate(Cells.read(patches, columns)) * [height, width]
    return [x + int(left), y + int(top), math.ceil(right) - int(left), math.ceil(bottom) - int(top)]


def opinion(query: bytes) -> list[float] | None:
    vector = parsed(query).opinion
    return None if vector is None else whitening().shrunk(vector).tolist()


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
