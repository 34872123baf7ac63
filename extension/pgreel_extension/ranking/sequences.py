"""Pairing each hit of one search with the best hit of another that follows it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pgreel_extension.runtime import interrupts

Row = Mapping[str, Any]


class _Hit(NamedTuple):
    """The fields are in the order that makes the better follower the lesser."""

    rank: int
    start_s: float
    time_s: float
    end_s: float
    shot_id: int
    number: int
    """Its place in the array that it came in, from 1."""


def follower_pairs(
    first: Sequence[Row | None], second: Sequence[Row | None], within_s: float
) -> Iterator[tuple[int, int]]:
    """For each first hit, its number with that of its best follower in its own shot, and in any other shot."""
    followers = _by_video(second)
    for video_id, leaders in _by_video(first).items():
        yield from _pairs_in_video(leaders, followers[video_id], within_s)


def _by_video(rows: Sequence[Row | None]) -> dict[int, list[_Hit]]:
    videos = defaultdict(list)
    for number, row in enumerate(rows, 1):
        if row is not None and None not in (values := [row[name] for name in ("video_id", *_Hit._fields[:-1])]):
            videos[values[0]].append(_Hit._make([*values[1:], number]))
    return videos


def _pairs_in_video(leaders: list[_Hit], followers: list[_Hit], within_s: float) -> Iterator[tuple[int, int]]:
    """Go back in time, and add each follower to the candidates as it is passed."""
    waiting = sorted(followers, key=lambda hit: hit.time_s)
    by_start = _PrefixBest([hit.start_s for hit in followers])
    times_by_shot = defaultdict(list)
    for hit in followers:
        times_by_shot[hit.shot_id].append(hit.time_s)
    by_time = {shot_id: _PrefixBest(times) for shot_id, times in times_by_shot.items()}
    for leader in sorted(leaders, key=lambda hit: -hit.time_s):
        interrupts.check()
        while waiting and waiting[-1].time_s > leader.time_s:
            hit = waiting.pop()
            by_start.add(hit.start_s, hit)
            by_time[hit.shot_id].add(hit.time_s, hit)
        found = [hit for hit in by_start.up_to(leader.end_s + within_s) if hit.shot_id != leader.shot_id][:1]
        if leader.shot_id in by_time:
            found += by_time[leader.shot_id].up_to(leader.time_s + within_s)
        yield from ((leader.number, hit.number) for hit in found)


class _PrefixBest:
    """A Fenwick tree that gives the best hits of two different shots, among those whose key is at most a limit."""

    def __init__(self, keys: list[float]) -> None:
        self._keys = sorted(keys)
        self._nodes: list[list[_Hit]] = [[] for _ in range(len(keys) + 1)]

    def add(self, key: float, hit: _Hit) -> None:
        node = max(1, bisect_right(self._keys, key))
        while node < len(self._nodes):
            self._nodes[node] = _best_two([*self._nodes[node], hit])
            node += node & -node

    def up_to(self, limit: float) -> list[_Hit]:
        node, hits = bisect_right(self._keys, limit), []
        while node:
            hits += self._nodes[node]
            node -= node & -node
        return _best_two(hits)


def _best_two(hits: list[_Hit]) -> list[_Hit]:
    hits.sort()
    return hits[:1] + [hit for hit in hits if hit.shot_id != hits[0].shot_id][:1]
