"""From chains of matches to the best copy of each shared stretch.

The matcher gives each stretch at most one source, which may have a source of its own. Following those chains places
every copy on the timeline of the video at the chain's end. Copies that overlap there show the same footage.
"""

from __future__ import annotations

import bisect
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from pgreel_extension.frames.alignment import SHORTEST_S, Match
from pgreel_extension.frames.overlays import compare_overlays
from pgreel_extension.frames.packs import PACK_S, Fetch, Pack, Row
from pgreel_extension.frames.signatures import Floats

_SAMPLES = 48
_SAMPLED_S = 120  # Of a longer stretch only the middle is checked for an overlay.
_SEAM_S = 0.2
_GRAY_CHROMA = 1.0  # Compression alone moves the codes of a gray picture by less.

# In order of importance: why a copy is worse, the column that says so, and the ratio within which two count as equal.
_MEASURES = (
    ("lower resolution", "pixels", 1.2),
    ("edited", "shot_s", 1.5),
    ("lower bit rate", "bit_rate", 2.0),
    ("shorter", "duration_s", 1.02),
)
_FLAWS = ("file is missing", "gray", "overlay", *(name for name, _, _ in _MEASURES), "lower bit rate")


class Piece(NamedTuple):
    """From `start_s` to `end_s`, a file at time t shows what its `source` shows at `offset_s + speed * t`."""

    file: int
    start_s: float
    end_s: float
    source: int
    offset_s: float = 0.0
    speed: float = 1.0

    def in_source(self, time_s: Any) -> Any:
        return self.offset_s + self.speed * time_s

    def in_file(self, source_s: float) -> float:
        return (source_s - self.offset_s) / self.speed

    @property
    def span(self) -> list[float]:
        """The range in the source."""
        return sorted([self.in_source(self.start_s), self.in_source(self.end_s)])

    def part(self, start_s: float, end_s: float) -> Piece:
        """What shows this range of the source."""
        first, last = sorted([self.in_file(start_s), self.in_file(end_s)])
        return self._replace(start_s=max(first, self.start_s), end_s=min(last, self.end_s))

    def through(self, onward: Piece) -> Piece:
        """This piece in terms of its source's source."""
        offset_s, speed = onward.in_source(self.offset_s), onward.speed * self.speed
        return self._replace(source=onward.source, offset_s=offset_s, speed=speed)

    def inverse(self) -> Piece:
        start_s, end_s = self.span
        return Piece(self.source, start_s, end_s, self.file, self.in_file(0), 1 / self.speed)


def shared_stretches(
    files: Sequence[Row],
    matches: Iterable[tuple[int, Match]],
    min_seconds: float,
    fetch: Fetch,
    pause: Callable[[], object],
) -> Iterator[tuple[Any, ...]]:
    """The rows of reel.shared_footage. Of files with the same `content`, only the first was given to the matcher."""
    copied = _copied_pieces(files, matches, min_seconds)
    groups = DisjointSet(range(len(files)))
    on_timeline = defaultdict(list)
    for piece in (piece for pieces in copied.values() for piece in pieces):
        pause()
        groups.merge(piece.file, piece.source)
        for part in _to_chain_ends(piece, copied):
            on_timeline[part.source].append(part)

    overlaid = _overlaid(files, on_timeline, fetch, pause)
    flaws: dict[int, tuple[float, ...]] = {}
    group_ids: dict[int, int] = {}
    for group in groups.subsets():
        flaws |= _flaws({file: files[file] for file in group}, overlaid)
        group_ids |= dict.fromkeys(group, min(files[file]["video_id"] for file in group))

    found: list[Piece] = []
    for end, pieces in on_timeline.items():
        pause()
        whole = Piece(end, 0.0, _length(files[end]), end)
        found += _to_best(sorted([whole, *pieces], key=lambda piece: (flaws[piece.file], piece.file)))
    for piece in _joined(found):
        own, source = files[piece.file], files[piece.source]
        if own["bytes"] == source["bytes"]:
            difference = "identical file"
        elif piece.end_s - piece.start_s < SHORTEST_S:
            continue
        else:
            worse = zip(_FLAWS, flaws[piece.file], flaws[piece.source], strict=True)
            difference = next((name for name, one, other in worse if one > other), "none found")
        yield (
            group_ids[piece.file],
            *_place(own, [piece.start_s, piece.end_s]),
            *_place(source, piece.span),
            piece.speed,
            difference,
        )


def _length(file: Row) -> float:
    """A still gets a second, so that its copies overlap."""
    return file["duration_s"] or 1.0


def _place(file: Row, times: list[float]) -> tuple[Any, ...]:
    return file["video_id"], file["path"], *(min(max(0.0, float(each)), file["duration_s"]) for each in times)


def _copied_pieces(
    files: Sequence[Row], matches: Iterable[tuple[int, Match]], min_seconds: float
) -> dict[int, list[Piece]]:
    """For each file, its pieces in time order. Files are known by their position in the list."""
    copied = defaultdict(list)
    first_with: dict[int, int] = {}
    for position, file in enumerate(files):
        if (first := first_with.setdefault(file["content"], position)) != position:
            copied[position].append(Piece(position, 0.0, _length(file), first))
    positions = {files[position]["video_id"]: position for position in first_with.values()}
    for video_id, (line, start_s, end_s, *_) in matches:
        own, source = positions[video_id], positions[line.video_id]
        # Nearly all of a very short video is enough.
        if end_s - start_s >= min(min_seconds, 0.9 * _length(files[own]), 0.9 * _length(files[source])):
            copied[own].append(Piece(own, start_s, end_s, source, line.offset_s, line.speed))
    return dict(copied)


def _split(piece: Piece, others: Sequence[Piece], span: Callable[[Piece], Sequence[float]]) -> Iterator[Any]:
    """Cut a piece where its range in the source meets others, which are in order and do not overlap.

    Yields each part with the other that covers it, or with None.
    """
    position_s, end_s = piece.span
    for index in range(bisect.bisect_right(others, position_s, key=lambda other: span(other)[1]), len(others)):
        first_s, last_s = span(others[index])
        if first_s >= end_s:
            break
        if first_s > position_s:
            yield piece.part(position_s, first_s), None
        yield piece.part(max(first_s, position_s), last_s), others[index]
        position_s = last_s
    if position_s < end_s:
        yield piece.part(position_s, end_s), None


def _to_chain_ends(piece: Piece, copied: Mapping[int, list[Piece]]) -> Iterator[Piece]:
    pending = [piece]
    while pending:
        piece = pending.pop()
        for part, onward in _split(piece, copied.get(piece.source, []), lambda other: (other.start_s, other.end_s)):
            if onward is None:
                yield part
            elif part.end_s > part.start_s:
                pending.append(part.through(onward))


def _to_best(best_first: list[Piece]) -> Iterator[Piece]:
    """Of pieces on one timeline, each part for which there is a better one, with that one's file as its source."""
    best: list[Piece] = []
    for piece in best_first:
        for part, better in list(_split(piece, best, lambda other: other.span)):
            if part.end_s - part.start_s < 1e-6:
                continue
            if better is None:
                bisect.insort(best, part, key=lambda other: other.span)
            elif better.file != part.file:
                yield part.through(better.inverse())


def _joined(pieces: list[Piece]) -> list[Piece]:
    """Join the neighbors that only a chain had cut apart."""
    joined: list[Piece] = []
    for piece in sorted(pieces, key=lambda each: (each.file, each.source, each.start_s)):
        last = joined[-1] if joined else None
        if (
            last
            and (last.file, last.source) == (piece.file, piece.source)
            and piece.start_s - last.end_s < _SEAM_S
            and all(
                abs(last.in_source(each) - piece.in_source(each)) < _SEAM_S for each in (piece.start_s, piece.end_s)
            )
        ):
            joined[-1] = last._replace(end_s=max(last.end_s, piece.end_s))
        else:
            joined.append(piece)
    return joined


def _overlaid(
    files: Sequence[Row], on_timeline: Mapping[int, list[Piece]], fetch: Fetch, pause: Callable[[], object]
) -> dict[int, int]:
    """For each content, above 0 if it has an overlay that another copy lacks. Each is compared with its chain's end."""

    @lru_cache(64)
    def pack(video_id: int, minute: int) -> Pack | None:
        return None if (row := fetch(video_id, minute)) is None else Pack.from_row(row)

    def thumbnails(file: int, times: Any) -> Floats | None:
        times = times.clip(0, files[file]["duration_s"] - 1e-3) - (files[file]["frame_s"] or 0) / 2
        packs = [pack(files[file]["video_id"], int(max(0, each) // PACK_S)) for each in times]
        found = [each.at(time_s) for each, time_s in zip(packs, times, strict=True) if each]
        return np.array(found, np.float32) if len(found) == len(times) else None

    def sign(piece: Piece) -> int:
        pause()
        reach_s = 0.45 * min(piece.end_s - piece.start_s, _SAMPLED_S)
        times = (piece.start_s + piece.end_s) / 2 + np.linspace(-reach_s, reach_s, _SAMPLES)
        own, source = thumbnails(piece.file, times), thumbnails(piece.source, piece.in_source(times))
        return 0 if own is None or source is None else compare_overlays(own, source)

    overlaid: dict[int, int] = {}
    for end, pieces in on_timeline.items():
        longest = {files[each.file]["content"]: each for each in sorted(pieces, key=lambda p: p.end_s - p.start_s)}
        longest.pop(files[end]["content"], None)
        signs = {
            content: sign(piece) for content, piece in longest.items() if piece.end_s - piece.start_s >= SHORTEST_S
        }
        signs[files[end]["content"]] = 0
        cleanest = min(signs.values())
        overlaid |= {content: max(value - cleanest, overlaid.get(content, 0)) for content, value in signs.items()}
    return overlaid


def _flaws(group: Mapping[int, Row], overlaid: Mapping[int, int]) -> dict[int, tuple[float, ...]]:
    """For each file of a group, a number for each of _FLAWS. The smaller tuple belongs to the better copy."""
    most = cache(lambda column: max(file[column] for file in group.values()))
    return {
        position: (
            file["is_missing"],
            file["chroma"] < min(_GRAY_CHROMA, most("chroma") / 3),
            overlaid.get(file["content"], 0),
            *(int(math.log((most(name) + 1e-9) / (file[name] + 1e-9), ratio)) for _, name, ratio in _MEASURES),
            -file["bit_rate"],
        )
        for position, file in group.items()
    }
