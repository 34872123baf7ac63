"""Finding, for each of many edits, the stretches that it took from any of many raw videos."""

from __future__ import annotations

import bisect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.frames.alignment import SHORTEST_S, Edit, Match, align
from pgreel_extension.frames.lines import RawFootage, Video
from pgreel_extension.frames.packs import PACK_S, Fetch, Pack, Row, codes_of
from pgreel_extension.frames.seeds import Index, likeliest
from pgreel_extension.frames.signatures import wavelet_codes
from pgreel_extension.frames.views import VIEWS

_PACKS_A_WINDOW = 8
_SETTLED = 0.93  # No other view is tried for a match with this score.


def match_edits(
    videos: Sequence[Row], raw_codes: Iterable[Row], fetch: Fetch, pause: Callable[[], object]
) -> Iterator[tuple[int, float, float, int, float, float, float]]:
    """The rows for reel.edit_matches. `pause` is called often, and may raise to stop.

    Videos have a `video_id`, `duration_s`, `frame_s` and `is_edit`. A raw video can be the source of an edit if its
    `rawness` is greater and its `content` differs.
    """
    by_id = {video["video_id"]: video for video in videos}
    timing = {video_id: Video(video["duration_s"], video["frame_s"]) for video_id, video in by_id.items()}
    codes = {(row["video_id"], row["minute"]): codes_of(row["codes"]) for row in raw_codes if row["video_id"] in by_id}
    if not codes:
        return
    keys = sorted(codes)
    index = Index([codes.pop(key) for key in keys], pause)
    rawness, content = (np.array([by_id[video_id][name] for video_id, _ in keys]) for name in ("rawness", "content"))

    @lru_cache(512)
    def load(video_id: int, minute: int) -> Pack | None:
        return None if (row := fetch(video_id, minute)) is None else Pack.from_row(row)

    footage = [RawFootage(timing, load, view) for view in VIEWS]

    def candidates(
        video: Mapping[str, int], seeds: NDArray[np.uint64], indexes: NDArray[np.intp]
    ) -> list[tuple[int, int]]:
        pause()
        packs, distances = index.neighbors(seeds[:, indexes])
        allowed = (rawness[packs] > video["rawness"]) & (content[packs] != video["content"])
        return [keys[pack] for pack in likeliest(packs[allowed], distances[allowed], _PACKS_A_WINDOW)]

    for video in videos:
        minutes = range(int(video["duration_s"] // PACK_S) + 1 if video["is_edit"] else 0)
        if not (packs := [pack for minute in minutes if (pack := load(video["video_id"], minute))]):
            continue
        matches: list[Match] = []
        for view, raw in zip(VIEWS, footage, strict=True):
            edit = Edit(packs, timing[video["video_id"]], view, [each for each in matches if each.score >= _SETTLED])
            if not edit.featured.any():
                continue
            seeds = np.hstack([wavelet_codes(pack.thumbnails @ view.as_raw) for pack in packs])
            found = align(edit, raw, partial(candidates, video, seeds))
            # A look-alike in the plain view stays, so that a worse fit of it in another view does not pass for a copy.
            matches += [match for match in found if match.is_copy or view is VIEWS[0]]
        for line, start_s, end_s, score, is_copy in _best_first(matches):
            ends = np.sort(line(np.array([start_s, end_s]))).clip(0, timing[line.video_id].duration_s).tolist()
            if is_copy and ends[0] < ends[1]:
                yield line.video_id, ends[0], ends[1], video["video_id"], start_s, end_s, score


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
