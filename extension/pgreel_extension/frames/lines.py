"""Fitting lines: a raw video's time as a linear function of an edit's time."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.frames.packs import PACK_S, Pack, Times
from pgreel_extension.frames.signatures import CELLS, Floats, edges
from pgreel_extension.frames.views import View

SPEEDS = np.array([1, 1 / 8, 1 / 4, 1 / 3, 1 / 2, 2 / 3, 0.8, 1.25, 1.5, 1.75, 2, 2.5, 3, 3.5, 4, 5, 6, 8, -1])
FLOOR = 0.001
"""Frames less unlike than this are as good as the same."""

_GRID_S = 0.1
_MARGIN_S = 10
_PEAKS = 16
_STEADY = 0.08  # The weight of a difference that lasts through a window, as a logo or a grade does.
_OTHER_SPEED = 0.15  # The cost of a speed other than 1.


class Video(NamedTuple):
    duration_s: float
    frame_s: float


class Line(NamedTuple):
    video_id: int
    offset_s: float
    speed: float

    def __call__(self, times: Times) -> Times:
        return self.offset_s + self.speed * times


@dataclass(frozen=True)
class Window:
    """About two seconds of an edit, within one shot, without its featureless frames."""

    indexes: NDArray[np.intp]
    times: Times
    """Of the middles of the frames, as all times on a line are."""
    edges: Floats
    weights: Floats
    """The seconds that each signature stands for."""


class RawFootage:
    """The raw videos at any time, in one view."""

    def __init__(self, videos: Mapping[int, Video], pack: Callable[[int, int], Pack | None], view: View) -> None:
        self.videos, self._pack, self._view = videos, pack, view
        self.grid = lru_cache(32)(self._grid)

    def edges(self, video_id: int, times: Times) -> Floats:
        """Zeros outside the video."""
        duration_s, frame_s = self.videos[video_id]
        inside = np.abs(times - duration_s / 2) <= duration_s / 2 + _GRID_S / 2
        shown = np.clip(times - frame_s / 2, 0, max(0, duration_s - frame_s))
        minutes = np.where(inside, shown // PACK_S, -1).astype(int)
        thumbnails = np.zeros((*times.shape, CELLS), np.float32)
        for minute in np.unique(minutes[inside]).tolist():
            if pack := self._pack(video_id, minute):
                thumbnails[minutes == minute] = pack.at(shown[minutes == minute])
        return edges(thumbnails.reshape(-1, CELLS) @ self._view.raw).reshape(*times.shape, -1)

    def _grid(self, video_id: int, minute: int) -> tuple[Times, Floats]:
        end_s = min(PACK_S * (minute + 1) + _MARGIN_S, self.videos[video_id].duration_s)
        times = np.arange(max(0, PACK_S * minute - _MARGIN_S), end_s, _GRID_S) + _GRID_S / 2
        return times, self.edges(video_id, times)


def search(raw: RawFootage, window: Window, packs: Sequence[tuple[int, int]], least: float) -> Line | None:
    """The best line for a window through any of the packs, if it is at least so alike on average."""
    shares = window.weights / window.weights.sum()
    middle = float(window.times @ shares)
    steps = np.rint(SPEEDS[:, None] * (window.times - middle) / _GRID_S).astype(np.intp)
    reach = int(np.abs(steps).max())
    found = []
    for video_id, minute in packs:
        times, grid = raw.grid(video_id, minute)
        alike = window.edges @ grid.T
        if shares @ alike.max(axis=1) < least:
            continue
        # A Hough transform: the mean likeness along the line of each speed through each time.
        shifted = np.lib.stride_tricks.sliding_window_view(np.pad(alike, ((0, 0), (reach, reach))), len(times), axis=1)
        means = shares @ shifted[np.arange(len(shares)), steps + reach]
        least = max(least, float(means.max()) - 0.15)
        normal, other = _peaks(means[0]), _peaks(means.max(axis=0))
        speeds, places = np.r_[np.zeros_like(normal), means.argmax(axis=0)[other]], np.r_[normal, other]
        if (good := means[speeds, places] >= least).any():
            speeds, places = SPEEDS[speeds[good]], places[good]
            offsets = times[places] - speeds * middle
            totals = costs(raw, [window], video_id, offsets, speeds) + speed_cost(speeds)
            for choice in speeds == 1, speeds != 1:
                if choice.any():
                    best = np.flatnonzero(choice)[totals[choice].argmin()]
                    found.append((totals[best], Line(video_id, offsets[best], speeds[best])))
    refined = [refine(raw, [window], line) for _, line in sorted(found)[:3]]
    return min(refined)[1] if refined else None


def _peaks(values: Floats) -> NDArray[np.intp]:
    """The places of the highest values, at most one in any half second."""
    blocks = np.pad(values, (0, -len(values) % 5), constant_values=-1).reshape(-1, 5)
    best = np.argsort(-blocks.max(axis=1), kind="stable")[:_PEAKS]
    return 5 * best + blocks[best].argmax(axis=1)


def costs(raw: RawFootage, windows: Sequence[Window], video_id: int, offsets: Times, speeds: Times) -> Times:
    """For each line, the logarithm of how unlike the frames are, summed over time.

    On that scale a small figure moving in a still scene counts, wherever the copy is clean enough to show it.
    """
    times = np.concatenate([window.times for window in windows])
    along = raw.edges(video_id, offsets[:, None] + speeds[:, None] * times)
    total, first = np.zeros(len(offsets)), 0
    for window in windows:
        others = along[:, first : first + len(window.times)]
        first += len(window.times)
        unlike = 1 - np.einsum("lij,ij->li", others, window.edges)
        changing = window.edges - others
        changing -= (window.weights / window.weights.sum() @ changing)[:, None]
        unlike = _STEADY * unlike + (1 - _STEADY) / 2 * np.einsum("lij,lij->li", changing, changing)
        total += np.log(FLOOR + unlike.clip(0, 0.8)) @ window.weights
    return total


def cost(raw: RawFootage, windows: Sequence[Window], line: Line) -> float:
    return float(costs(raw, windows, line.video_id, np.array([line.offset_s]), np.array([line.speed]))[0])


def speed_cost(speeds: Times) -> Times:
    return (speeds != 1) * _OTHER_SPEED * (1 + np.abs(np.log(np.abs(speeds))) + (speeds < 0))


def refine(raw: RawFootage, windows: Sequence[Window], line: Line) -> tuple[float, Line]:
    """The best line nearby and its cost, by moving its ends in ever smaller steps."""
    ends = np.array([windows[0].times[0], windows[-1].times[-1]])
    span_s = max(ends[1] - ends[0], 1e-3)
    moves = np.array([(0, 0), (1, 1), (-1, -1), (1, 0), (-1, 0), (0, 1), (0, -1), (1, -1), (-1, 1)])
    starts = [(line(ends), moves)]
    if abs(line.speed - 1) < 0.35:
        starts.append((line(ends).mean() - ends.mean() + ends, moves[:3]))
    results = []
    for places, ways in starts:
        step_s, tries = 0.12, 0
        while step_s > 0.01 and (tries := tries + 1) < 16:
            tried = places + step_s * ways
            speeds = np.ones(len(ways)) if len(ways) == 3 else (tried[:, 1] - tried[:, 0]) / span_s
            speeds = np.copysign(np.abs(speeds).clip(1 / 10, 10), line.speed)
            offsets = tried.mean(axis=1) - speeds * ends.mean()
            totals = costs(raw, windows, line.video_id, offsets, speeds)
            best = int(totals.argmin())
            places, step_s = tried[best], step_s if best else step_s / 3
        total = totals[best] + speed_cost(speeds)[best]
        results.append((float(total), Line(line.video_id, float(offsets[best]), float(speeds[best]))))
    return min(results)
