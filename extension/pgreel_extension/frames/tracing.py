"""Finding the shots that stills were taken from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pgreel_extension.frames.packs import PACK_S, Fetch, Pack, Row, codes_of, shots_of
from pgreel_extension.frames.sampling import GRAY_SIZE
from pgreel_extension.frames.scan import nearest_distances
from pgreel_extension.frames.signatures import CELLS, Codes, Floats, edges, hamming, shrink, wavelet_codes
from pgreel_extension.images.bars import inside_bars, inside_faint_bars, inside_graded_bars
from pgreel_extension.images.margins import inside_margins
from pgreel_extension.images.pictures import Box, Picture
from pgreel_extension.images.queries import read_query
from pgreel_extension.runtime import interrupts
from pgreel_extension.runtime.errors import InputError

MAX_STILLS = 2000

_FARTHEST = 40  # Of 127 signs. Unrelated frames differ in about 63.
_NEAR = 14  # A signature this many signs behind the best of its pack may still be the closer one.
_PATIENCE = 8  # Packs in a row without a match, before a still's search ends.
_FEWEST_PACKS = 48
_NOISE = 0.07  # How unlike its source a re-encoded frame may be...
_MOTION = 0.6  # ...plus this share of how unlike the signatures on both sides of it are...
_LOOSEST = 0.27  # ...up to this.


class Trace(NamedTuple):
    number: int
    """Which still, from 1."""
    shot_id: int
    time_s: float
    score: float


def trace(
    examples: Sequence[Row], packs: Iterable[Row], fetch: Fetch, shot_ids: list[int] | None, k: int
) -> list[Trace]:
    """The best k source shots of each example, from one pass over the codes of `packs`.

    An example has an `image` and a `box`, or the `video_id` and `time_s` of a keyframe.
    """
    if len(examples) > MAX_STILLS:
        raise InputError(f"at most {MAX_STILLS:,} frames can be traced in one call; got {len(examples):,}")
    views = [
        _views(example, fetch, number if len(examples) > 1 else None) for number, example in enumerate(examples, 1)
    ]
    if not k or not any(map(len, views)):
        return []
    allowed = None if shot_ids is None else np.unique(np.array([each for each in shot_ids if each], np.int64))
    keys, distances = _scan(wavelet_codes(np.concatenate(views)), packs, allowed)

    @lru_cache(256)
    def load(index: int) -> tuple[Pack, Codes]:
        row = fetch(*keys[index])
        assert row is not None  # The scan saw it, in the same snapshot.
        return Pack.from_row(row), codes_of(row["codes"])

    traces, first = [], 0
    for number, thumbnails in enumerate(views, 1):
        interrupts.check()
        nearest = distances[:, first : first + len(thumbnails)].min(axis=1, initial=255)
        first += len(thumbnails)
        candidates = np.flatnonzero(nearest <= _FARTHEST)
        found, misses = [], 0
        for tried, index in enumerate(candidates[np.argsort(nearest[candidates], kind="stable")].tolist()):
            interrupts.check()
            matches = [(*match, keys[index][0]) for match in _verify(thumbnails, *load(index), allowed)]
            found += matches
            misses = 0 if matches else misses + 1
            if misses == _PATIENCE or tried >= max(_FEWEST_PACKS, 2 * k):
                break
        traces += [Trace(number, shot_id, time_s, score) for score, shot_id, time_s in _sources(found)[:k]]
    return traces


def _views(example: Row, fetch: Fetch, number: int | None) -> Floats:
    """The thumbnails that an example's source may have. A featureless example has none."""
    if example["video_id"] is not None:
        row = fetch(example["video_id"], int(example["time_s"] // PACK_S))
        thumbnails = [] if row is None else [Pack.from_row(row).at(np.array(example["time_s"]))]
    else:
        try:
            picture, size, _ = read_query(example["image"])
        except InputError as error:
            raise InputError(f"image {number}: {error}" if number else str(error)) from None
        thumbnails = list(_framings(picture))
        if example["box"] is not None:  # It may mark an object in the frame, or the frame in a screenshot.
            thumbnails += _framings(Box.inside(example["box"], *size).scaled(size, picture.shape[1::-1]).cut(picture))
    views = np.array(thumbnails, np.float32).reshape(-1, CELLS)
    return views[edges(views).any(axis=1)]


def _framings(picture: Picture) -> Iterator[Floats]:
    """Thumbnails of a still, with and without whatever may be bars or margins."""
    gray = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)
    boxes = [Box(0, 0, *gray.shape[::-1]), inside_bars(picture), *inside_faint_bars(gray)]
    if (content := inside_margins(picture)) is not None and content.contrast.size > gray.size / 10:
        boxes.append(content.box)
    for box in dict.fromkeys(boxes):
        small = np.asarray(cv2.resize(box.cut(gray), GRAY_SIZE, interpolation=cv2.INTER_AREA), np.uint8)
        yield shrink(small)
        if (inner := inside_graded_bars(small))[2:] != GRAY_SIZE:
            yield shrink(inner.cut(small))


def _scan(
    queries: Codes, packs: Iterable[Row], allowed: NDArray[np.int64] | None
) -> tuple[list[Any], NDArray[np.uint8]]:
    """The keys of the packs, and each one's least distance to every query."""
    keys, distances, nearest = [], bytearray(), np.empty(queries.shape[1], np.uint8)
    for row in packs:
        interrupts.check()
        codes = codes_of(row["codes"])
        if allowed is not None:
            codes = codes.compress(_among(shots_of(row), allowed), axis=1)
        nearest_distances(codes, queries, nearest)
        keys.append((row["video_id"], row["minute"]))
        distances += nearest.data
    return keys, np.frombuffer(distances, np.uint8).reshape(len(keys), len(nearest))


def _among(shot_ids: NDArray[np.int64], allowed: NDArray[np.int64]) -> NDArray[np.bool_]:
    return np.searchsorted(allowed, shot_ids, "right") > np.searchsorted(allowed, shot_ids)


def _verify(
    views: Floats, pack: Pack, codes: Codes, allowed: NDArray[np.int64] | None
) -> list[tuple[float, int, float]]:
    """The score, shot and time of the best place in each shot of a pack that a still can have come from."""
    distances = hamming(wavelet_codes(views)[:, :, None], codes[:, None]).min(axis=0).astype(int)
    distances[pack.shot_ids == 0 if allowed is None else ~_among(pack.shot_ids, allowed)] = 1000
    near = np.flatnonzero(distances <= min(distances.min() + _NEAR, _FARTHEST))
    wanted, matches = edges(views).T, []
    scores = (edges(pack.thumbnails[near]) @ wanted).max(axis=1)
    for shot_id in np.unique(pack.shot_ids[near[scores > 0.5]]).tolist():
        best = near[np.argmax(np.where(pack.shot_ids[near] == shot_id, scores, -1))]
        around = [each for each in (best - 1, best, best + 1) if 0 <= each < len(pack.times)]
        around = [each for each in around if pack.shot_ids[each] == shot_id]
        times = np.interp(np.arange(0, len(around) - 0.9, 0.25), range(len(around)), pack.times[around])
        between = edges(pack.at(times))
        likeness = (between @ wanted).max(axis=1)
        top = int(likeness.argmax())
        signed = between[::4]
        motion = 1 - (signed[1:] * signed[:-1]).sum(axis=1).min(initial=1)
        if 1 - likeness[top] <= min(_NOISE + _MOTION * motion, _LOOSEST):
            matches.append((min(1.0, float(likeness[top])), shot_id, float(times[top])))
    return matches


def _sources(found: list[tuple[float, int, float, int]]) -> list[tuple[float, int, float]]:
    """The best match of each shot, best first.

    A dialogue returns to the same view again and again, so within a video only shots that match as well count.
    """
    best_of_video: dict[int, float] = {}
    shots: dict[int, tuple[float, int, float]] = {}
    for score, shot_id, time_s, video_id in sorted(found, key=lambda match: (-match[0], match[1])):
        if 1 - score <= 1.5 * (1 - best_of_video.setdefault(video_id, score)) + 0.001:
            shots.setdefault(shot_id, (score, shot_id, time_s))
    return list(shots.values())
