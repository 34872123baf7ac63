"""Aligning one edit with the raw footage: a line for each window, joined into stretches, whose ends are then set."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.frames.lines import FLOOR, Line, RawFootage, Video, Window, cost, refine, search, speed_cost
from pgreel_extension.frames.packs import Pack
from pgreel_extension.frames.signatures import edges
from pgreel_extension.frames.views import View

_WINDOW_S = 2.0
SHORTEST_S = 0.3
_REACH_S = 2.5  # How far a stretch may grow beyond its windows.
_LEAST_ALIKE = 0.55  # A frame less alike than this is better left unmatched.
_NEW_LINE = 0.6  # The cost of starting another line within a shot.
_AT_A_CUT = 0.05
_TRANSITION_S = 0.7  # How much of each end of a stretch may be blended with its neighbor.
_LEAST_MIDDLE_S = 1.0
_MIDDLE_SCORE = 0.98  # What the middle alone must score. With less, another take of the scene would pass.

Candidates = Callable[[NDArray[np.intp]], Sequence[tuple[int, int]]]
"""The videos and minutes to search for some signatures of the edit."""


class Match(NamedTuple):
    """A stretch of an edit, and the line that takes it to its source."""

    line: Line
    start_s: float
    end_s: float
    score: float
    is_copy: bool
    """False if it only looks similar, as another take from the same tripod does."""


@dataclass
class _Stretch:
    windows: list[Window]
    line: Line


class Edit:
    """An edit in one view. The stretches in `settled` count as featureless, so that they are left alone."""

    def __init__(self, packs: Sequence[Pack], video: Video, view: View, settled: Sequence[Match]) -> None:
        self.times = np.concatenate([pack.times for pack in packs]) + video.frame_s / 2
        self.edges = np.concatenate([edges(pack.thumbnails @ view.edited) for pack in packs])
        self.featured = np.asarray(self.edges.any(axis=1))
        for match in settled:
            self.featured[slice(*np.searchsorted(self.times, [match.start_s, match.end_s]))] = False
        self.bounds = np.r_[0, (self.times[1:] + self.times[:-1]) / 2, max(video.duration_s, self.times[-1])]
        self.weights = np.diff(self.bounds).clip(1e-3, 0.5).astype(np.float32)
        shot_ids = np.concatenate([pack.shot_ids for pack in packs])
        alike = np.r_[1, np.einsum("ij,ij->i", self.edges[1:], self.edges[:-1]), 1]
        jumps = (alike[1:-1] < 0.25) & (np.minimum(alike[:-2], alike[2:]) > 0.7)  # Fast action differs on every frame.
        self.cuts = np.r_[True, (np.diff(shot_ids) != 0) | (jumps & (np.diff(self.times) < 1.5 * video.frame_s))]
        """Whether there is a cut before each signature."""

    def windows(self, start: int, end: int) -> Iterator[Window]:
        for shot in np.split(np.arange(start, end), 1 + np.flatnonzero(self.cuts[start + 1 : end])):
            if len(shot := shot[self.featured[shot]]):
                seconds = np.cumsum(self.weights[shot])
                parts = np.linspace(0, seconds[-1], max(1, round(seconds[-1] / _WINDOW_S)) + 1)[1:-1]
                for part in np.split(shot, np.searchsorted(seconds, parts)):
                    yield Window(part, self.times[part], self.edges[part], self.weights[part])


def align(edit: Edit, raw: RawFootage, candidates: Candidates, least: float) -> list[Match]:
    """A window gets a line only if its frames are on average at least so similar to those on it."""
    stretches = []
    for window in edit.windows(0, len(edit.times)):
        if len(window.times) > 1 and (line := search(raw, window, candidates(window.indexes), least)):
            stretches.append(_Stretch([window], line))
    for _ in range(2):
        stretches = _set_ends(edit, raw, _join(edit, raw, stretches))
    return [_match(edit, raw, stretch) for stretch in _join(edit, raw, stretches)]


def _join(edit: Edit, raw: RawFootage, stretches: list[_Stretch]) -> list[_Stretch]:
    """Join neighbors wherever one line fits both about as well. That places a still passage by the action around it."""
    joined: list[_Stretch] = []
    for stretch in stretches:
        while joined and (both := _as_one(edit, raw, joined[-1], stretch)):
            joined.pop()
            stretch = both
        joined.append(stretch)
    return joined


def _as_one(edit: Edit, raw: RawFootage, left: _Stretch, right: _Stretch) -> _Stretch | None:
    last, first = left.windows[-1].indexes[-1], right.windows[0].indexes[0]
    if edit.weights[last + 1 : first] @ edit.featured[last + 1 : first] > SHORTEST_S:
        return None
    samples = _spread(left.windows), _spread(right.windows)
    own = [cost(raw, windows, stretch.line) for windows, stretch in zip(samples, (left, right), strict=True)]
    allowed = sum(own) + speed_cost(np.array([left.line.speed, right.line.speed])).sum()
    seam = edit.bounds[[first]]
    meet = left.line.video_id == right.line.video_id and abs(left.line(seam) - right.line(seam))[0] < 0.15
    allowed += _NEW_LINE if meet or not edit.cuts[last + 1 : first + 1].any() else _AT_A_CUT
    windows = samples[0] + samples[1]
    for stretch, other in sorted([(left, 1), (right, 0)], key=lambda pair: -len(pair[0].windows)):
        seconds = sum(window.weights.sum() for window in samples[other])
        if meet or cost(raw, samples[other], stretch.line) < own[other] + 2 * seconds:
            total, line = refine(raw, windows, stretch.line)
            if total < allowed:
                return _Stretch(left.windows + right.windows, line)
    return None


def _spread(windows: list[Window], count: int = 4) -> list[Window]:
    """An even sample of the windows, so that a long stretch costs no more to fit than a short one."""
    return [windows[index] for index in np.linspace(0, len(windows) - 1, min(count, len(windows))).round().astype(int)]


def _set_ends(edit: Edit, raw: RawFootage, stretches: list[_Stretch]) -> list[_Stretch]:
    """Give each signature to one of the lines near it or to none, by the cheapest path through them (Viterbi)."""
    unmatched = float(np.log(1 - _LEAST_ALIKE))
    options: list[dict[int, float]] = [{-1: unmatched * weight} for weight in edit.weights.tolist()]
    for number, stretch in enumerate(stretches):
        reach = stretch.windows[0].times[0] - _REACH_S, stretch.windows[-1].times[-1] + _REACH_S
        near = slice(*np.searchsorted(edit.times, reach).tolist())
        alike = np.einsum(
            "ij,ij->i", edit.edges[near], raw.edges(stretch.line.video_id, stretch.line(edit.times[near]))
        )
        each = np.where(edit.featured[near], np.log(FLOOR + (1 - alike).clip(0, 1)), unmatched + 0.01)
        for index, value in enumerate((each * edit.weights[near]).tolist(), near.start):
            options[index][number] = value

    totals, steps = {-1: 0.0}, []
    for option, cut in zip(options, edit.cuts.tolist(), strict=True):
        best = min(totals, key=totals.__getitem__)
        switched = totals[best] + (_AT_A_CUT if cut else _NEW_LINE / 2)
        steps.append({state: state if totals.get(state, np.inf) <= switched else best for state in option})
        totals = {state: min(totals.get(state, np.inf), switched) + value for state, value in option.items()}
    path = [min(totals, key=totals.__getitem__)]
    for step in steps[:0:-1]:
        path.append(step[path[-1]])

    result, start = [], 0
    for number, run in itertools.groupby(reversed(path)):
        end = start + len(list(run))
        if number >= 0 and (windows := list(edit.windows(start, end))):
            result.append(_Stretch(windows, refine(raw, _spread(windows, 8), stretches[number].line)[1]))
        start = end
    return result


def _match(edit: Edit, raw: RawFootage, stretch: _Stretch) -> Match:
    """Judge a stretch. If it fails, judge its middle alone, since a dissolve or a fade may have changed its ends."""
    line, windows = stretch.line, stretch.windows
    start_s, end_s = edit.bounds[[windows[0].indexes[0], windows[-1].indexes[-1] + 1]].tolist()
    match = Match(line, start_s, end_s, *_judge(edit, raw, windows, line))
    rim_s = min(_TRANSITION_S, (end_s - start_s - _LEAST_MIDDLE_S) / 2)
    if match.is_copy or rim_s <= 0:
        return match
    if middle := list(edit.windows(*np.searchsorted(edit.times, [start_s + rim_s, end_s - rim_s]).tolist())):
        line = refine(raw, _spread(middle, 8), line)[1]
        inner = Match(line, start_s, end_s, *_judge(edit, raw, middle, line))
        if inner.is_copy and line.speed == 1 and inner.score >= _MIDDLE_SCORE:
            return inner
    return match


def _judge(edit: Edit, raw: RawFootage, windows: list[Window], line: Line) -> tuple[float, bool]:
    """The score, and whether it is a copy: then what moves in the edit also moves in the raw video."""
    sums = np.zeros(5)
    asides = np.array([-1, 0, 1]) * max(0.05, raw.videos[line.video_id].frame_s / 2)
    for first in range(0, len(windows), 4):
        indexes = np.concatenate([window.indexes for window in windows[first : first + 4]])
        own, weights = edit.edges[indexes], edit.weights[indexes]
        before, other, after = raw.edges(line.video_id, line(edit.times[indexes]) + asides[:, None])
        own_moves, other_moves = (each - weights @ each / weights.sum() for each in (own, other))
        terms = own * other, own_moves**2 + other_moves**2, (own_moves - other_moves) ** 2, (after - before) ** 2
        sums += [weights.sum(), *(weights @ term.sum(axis=1) for term in terms)]
    seconds, (score, moving, unexplained, uncertain) = sums[0], sums[1:] / sums[0]
    # `uncertain` is the change between two raw signatures, which a blend of them cannot be expected to explain.
    allowed = max(0.3 * moving, min(0.55 * moving, uncertain))
    if line.speed != 1:
        # Other speeds fit more often by chance, so allow less, except for fast motion or a constant difference.
        steady = 2 * (1 - score) - unexplained
        allowed = max(0.2 * moving, min(0.55 * moving, uncertain, 0.6 * uncertain**1.5 + 0.5 * steady))
    both_still = score >= 0.82 and unexplained <= 0.008 + 0.3 * min(uncertain, 0.05)
    is_copy = seconds >= SHORTEST_S and score >= _LEAST_ALIKE and (unexplained <= allowed or both_still)
    return min(float(score), 1.0), bool(is_copy)
