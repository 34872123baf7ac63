"""Finding, for each of many edits, the stretches that it took from any of many raw videos."""

from __future__ import annotations

import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.frames.alignment import SHORTEST_S, Edit, Match, align
from pgreel_extension.frames.lines import RawFootage, Video
from pgreel_extension.frames.packs import PACK_S, Fetch, Pack, Row, codes_of
from pgreel_extension.frames.seeds import Index, likeliest
from pgreel_extension.frames.signatures import Codes, Floats, wavelet_codes
from pgreel_extension.frames.views import VIEWS, View, reshaped, usual_shape

_PACKS_A_WINDOW = 8
_SETTLED = 0.93  # No other view is tried for a match with this score.

Key = tuple[int, int]
"""The video and minute of a pack."""


class Effort(NamedTuple):
    """How weak a lead is still followed."""

    farthest: int
    """In how many of 127 signs a candidate frame may differ. Unrelated frames differ in about 63."""
    least_similarity: float
    """What a window's first, rough line must reach to be refined."""


THOROUGH = Effort(38, 0.3)
"""For edits, most of which have a source."""
SELECTIVE = Effort(24, 0.55)
"""For an archive, most of which has none. There weak leads are chance, and their number grows with its size."""


def match_edits(
    videos: Sequence[Row], raw_codes: Iterable[Row], fetch: Fetch, pause: Callable[[], object]
) -> Iterator[tuple[int, float, float, int, float, float, float]]:
    """The rows for reel.edit_matches. See `find_copies` for the arguments."""
    durations = {video["video_id"]: video["duration_s"] for video in videos}
    for video_id, (line, start_s, end_s, score, _) in find_copies(videos, raw_codes, fetch, pause, THOROUGH):
        ends = np.sort(line(np.array([start_s, end_s]))).clip(0, durations[line.video_id]).tolist()
        if ends[0] < ends[1]:
            yield line.video_id, ends[0], ends[1], video_id, start_s, end_s, score


def find_copies(
    videos: Sequence[Row], raw_codes: Iterable[Row], fetch: Fetch, pause: Callable[[], object], effort: Effort
) -> Iterator[tuple[int, Match]]:
    """Each edit's video_id with each stretch that it copied, in time order. `pause` is called often, and may raise.

    Videos have a `video_id`, `duration_s`, `frame_s`, `shape` and `is_edit`. A raw video can be the source of an edit
    if its `rawness` is greater and its `content` differs.
    """
    matcher = _Matcher(videos, fetch, pause, effort)
    codes = {(row["video_id"], row["minute"]): codes_of(row["codes"]) for row in raw_codes}
    keys = sorted(key for key in codes if key[0] in matcher.videos)
    edits = [video_id for video_id, video in matcher.videos.items() if video["is_edit"]]
    matcher.search(edits, keys, codes.pop, VIEWS)

    # Between upright and wide pictures too few of the stored signs survive, so each view gets an index of its own.
    shapes = {video_id: usual_shape(video["shape"]) for video_id, video in matcher.videos.items()}
    for edited, raw in sorted(product({shapes[each] for each in edits}, {shapes[video_id] for video_id, _ in keys})):
        for view in reshaped(edited, raw):
            matcher.search(
                [video_id for video_id in edits if shapes[video_id] == edited],
                [key for key in keys if shapes[key[0]] == raw],
                partial(matcher.codes, view.raw),
                [view._replace(as_raw=view.edited, any_speed=False)],
            )

    for video_id in edits:
        yield from ((video_id, match) for match in _best_first(matcher.matches[video_id]) if match.is_copy)


class _Matcher:
    """Gathers each edit's matches over several searches."""

    def __init__(self, videos: Sequence[Row], fetch: Fetch, pause: Callable[[], object], effort: Effort) -> None:
        self.videos = {video["video_id"]: video for video in videos}
        self.timing = {video["video_id"]: Video(video["duration_s"], video["frame_s"]) for video in videos}
        self.matches: dict[int, list[Match]] = defaultdict(list)
        self._pause, self._effort = pause, effort

        @lru_cache(512)
        def load(video_id: int, minute: int) -> Pack | None:
            return None if (row := fetch(video_id, minute)) is None else Pack.from_row(row)

        self._load = load

    def codes(self, matrix: Floats, key: Key) -> Codes:
        self._pause()
        pack = self._load(*key)
        assert pack is not None  # Its codes were read in the same snapshot.
        return wavelet_codes(pack.thumbnails @ matrix)

    def search(self, edits: list[int], keys: list[Key], codes: Callable[[Key], Codes], views: Sequence[View]) -> None:
        """Look for what is still open in the edits among some raw packs, which are indexed by these codes."""
        if not keys:
            return
        index = cache(lambda: Index([codes(key) for key in keys], self._pause))
        rawness, content = (np.array([self.videos[key[0]][name] for key in keys]) for name in ("rawness", "content"))
        footage = [RawFootage(self.timing, self._load, view) for view in views]

        def candidates(video: Row, seeds: Codes, indexes: NDArray[np.intp]) -> list[Key]:
            self._pause()
            packs, distances = index().neighbors(seeds[:, indexes])
            allowed = (rawness[packs] > video["rawness"]) & (content[packs] != video["content"])
            return [
                keys[pack]
                for pack in likeliest(packs[allowed], distances[allowed], _PACKS_A_WINDOW, self._effort.farthest)
            ]

        for video_id in edits:
            timing, matches = self.timing[video_id], self.matches[video_id]
            minutes = range(int(timing.duration_s // PACK_S) + 1)
            if not (packs := [pack for minute in minutes if (pack := self._load(video_id, minute))]):
                continue
            for view, raw in zip(views, footage, strict=True):
                edit = Edit(packs, timing, view, [each for each in matches if each.score >= _SETTLED])
                if not edit.featured.any():
                    continue
                seeds = np.hstack([wavelet_codes(pack.thumbnails @ view.as_raw) for pack in packs])
                found = align(
                    edit, raw, partial(candidates, self.videos[video_id], seeds), self._effort.least_similarity
                )
                found = [match for match in found if view.any_speed or match.line.speed == 1]
                # Keep look-alikes of the plain view, so that a worse fit in another view is not taken for a copy.
                matches += [match for match in found if match.is_copy or view is VIEWS[0]]


def _best_first(matches: list[Match]) -> list[Match]:
    """In time order, each match less the parts that better ones cover; several views may have found one stretch."""
    kept: list[Match] = []
    for match in sorted(matches, key=lambda each: -each.score):
        first = bisect.bisect_right(kept, match.start_s, key=lambda each: each.end_s)
        last = bisect.bisect_left(kept, match.end_s, key=lambda each: each.start_s)
        starts = [match.start_s, *(each.end_s for each in kept[first:last])]
        ends = [*(each.start_s for each in kept[first:last]), match.end_s]
        for start_s, end_s in zip(starts, ends, strict=True):
            if end_s - start_s >= SHORTEST_S:
                bisect.insort(kept, match._replace(start_s=start_s, end_s=end_s), key=lambda each: each.start_s)
    return kept
