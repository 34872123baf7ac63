"""Choosing the clips of a reel from scored moments: the best ones, without repeats, and of the length asked for."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.ranking.context import unit_rows
from pgreel_extension.ranking.cut_points import REACH_S, Range, Take
from pgreel_extension.ranking.repeats import Frames, shared_s

LEAST_S = 1.5
OTHER_VIEW, SAME_VIEW = 0.55, 0.8
"""Cosines between the looks of two moments."""
OTHER_FRAMING, SAME_FRAMING = 0.4, 0.7
"""Cosines between their mean thumbnails, which stay alike under a fixed camera whoever is in the picture."""
MOST_PENALTY, FILE_USE, OVERLAP_PENALTY = 2.2, 0.25, 1.25
"""In units of the score: what a moment loses if the reel is full of its view, how a clip of its file counts beside
one of its view, and what it loses for owing part of its score to a moment that is already in the reel."""
WEAK_WEIGHT = 3
"""A score below zero counts so many times, so that the wish for variety does not bring in spoiled footage."""
BETTER_COPY = 1.2
_COMPARED = 10


@dataclass(eq=False)
class Moment:
    moment_id: int
    take: Take
    start_s: float
    end_s: float
    score: float | None
    """None for one that the user named, and that was not ranked."""
    look: NDArray[np.float32]
    """The mean embedding of its keyframes, or zeros."""
    wanted: bool | None = None
    """True if the user forced it in, and False if they left it out."""


@dataclass(eq=False)
class Clip:
    take: Take
    range: Range
    moments: list[Moment] = field(default_factory=list)
    forced: list[Range] = field(default_factory=list)
    """The parts that the user forced in."""

    @property
    def length_s(self) -> float:
        return self.range[1] - self.range[0]

    @property
    def best(self) -> Moment:
        return max(self.moments, key=lambda moment: -np.inf if moment.score is None else moment.score)

    @property
    def core(self) -> Range | None:
        """The stretch that trimming must leave."""
        return (min(self.forced)[0], max(end_s for _, end_s in self.forced)) if self.forced else None

    def spare_s(self, least_s: float) -> float:
        start_s, end_s = self.core or (0, 0)
        return max(0, self.length_s - max(least_s, end_s - start_s))


def plan_reel(
    moments: Sequence[Moment],
    length_s: float,
    crossfade_s: float,
    least_unit: float,
    frames_of: Callable[[Moment], Frames | None],
    tick: Callable[[], object] = lambda: None,
) -> list[Clip]:
    """The clips in playing order. `least_unit` is a difference in score that always matters."""
    least_s = min(max(LEAST_S, 2 * crossfade_s), length_s)
    views = _Views(moments, frames_of)
    # Footage that has only brief shots still makes a reel.
    for tidy in True, False:
        reel = _Reel(moments, least_s if tidy else 0, crossfade_s, least_unit, views)
        reel.fill(length_s, tick)
        if reel.clips:
            break
    clips = _trimmed(reel.clips, reel.length_s - length_s, least_s, crossfade_s)
    return _without_jump_cuts(sorted(clips, key=lambda clip: (clip.take.order, clip.range)), views)


class _Views:
    """Tells which moments show the same view."""

    def __init__(self, moments: Sequence[Moment], frames_of: Callable[[Moment], Frames | None]) -> None:
        self.frames_of, self.looks = frames_of, unit_rows(np.array([moment.look for moment in moments]))
        self._numbers = {moment: number for number, moment in enumerate(moments)}
        self._by_take: dict[Take, list[Moment]] = defaultdict(list)
        for moment in moments:
            self._by_take[moment.take].append(moment)
        self._framings = cache(self._framings_of)

    def sameness(self, moment: Moment) -> NDArray[np.float64]:
        """For every moment, from 0 for another view to 1 for this one's."""
        same = np.interp(self.looks @ self.looks[self._numbers[moment]], (OTHER_VIEW, SAME_VIEW), (0, 1))
        numbers, framings = self._framings(moment.take)
        if self._numbers[moment] in numbers:
            cosines = framings @ framings[numbers.index(self._numbers[moment])]
            same[numbers] = np.maximum(same[numbers], np.interp(cosines, (OTHER_FRAMING, SAME_FRAMING), (0, 1)))
        return same

    def jumps(self, first: Clip, second: Clip) -> bool:
        """Whether playing one after the other makes a jump cut."""
        last, coming = max(first.moments, key=attrgetter("end_s")), min(second.moments, key=attrgetter("start_s"))
        return bool(self.sameness(last)[self._numbers[coming]] > 0.5)

    def _framings_of(self, take: Take) -> tuple[list[int], NDArray[np.float32]]:
        found = {self._numbers[each]: self.frames_of(each) for each in self._by_take[take]}
        means = {number: frames.mean(axis=0) for number, frames in found.items() if frames is not None}
        return list(means), unit_rows(np.array([*means.values()], np.float32))


class _Reel:
    def __init__(
        self,
        moments: Sequence[Moment],
        least_s: float,
        crossfade_s: float,
        least_unit: float,
        views: _Views,
    ) -> None:
        self._moments, self._least_s, self._crossfade_s, self._views = moments, least_s, crossfade_s, views
        self._videos, self._starts, self._ends, self._qualities = np.array(
            [(each.take.video_id, each.start_s, each.end_s, each.take.quality) for each in moments]
        ).T
        scores = np.array([moment.score or 0.0 for moment in moments])
        self._values = np.where(scores < 0, WEAK_WEIGHT * scores, scores) / max(least_unit, scores.std())
        self._open = np.array([moment.wanted is None for moment in moments])
        self._taken = np.array([moment.wanted is not None for moment in moments])
        self._uses, self._overlaps = np.zeros(len(moments)), np.zeros(len(moments), bool)
        self._in_used_file = np.zeros(len(moments), bool)
        self._by_take: dict[Take, list[Clip]] = defaultdict(list)
        self.length_s = crossfade_s

    @property
    def clips(self) -> list[Clip]:
        return [clip for clips in self._by_take.values() for clip in clips]

    def fill(self, length_s: float, tick: Callable[[], object]) -> None:
        for number, moment in enumerate(self._moments):
            if moment.wanted:
                self._add(
                    number, moment.take.between_words(moment.start_s, moment.end_s, moment.end_s - moment.start_s)
                )
        while self._open.any() and (self.length_s < length_s - 0.001 or not self._by_take):
            tick()
            penalties = MOST_PENALTY * -np.expm1(-self._uses) + OVERLAP_PENALTY * self._overlaps
            number = int(np.where(self._open, self._values - penalties, -np.inf).argmax())
            self._open[number] = False
            if (number := self._best_copy(number)) < 0:
                continue
            moment = self._moments[number]
            if (found := self._tidied(moment)) and not moment.take.is_barred(*found) and not self._is_repeat(number):
                self._add(number, found)

    def _tidied(self, moment: Moment) -> Range | None:
        if not self._least_s:
            return moment.start_s, moment.end_s
        start_s, end_s = moment.take.without_flashes(moment.start_s, moment.end_s)
        if end_s - start_s < self._least_s - 0.001:
            return None
        return moment.take.between_words(start_s, end_s, self._least_s)

    def _add(self, number: int, found: Range) -> None:
        moment = self._moments[number]
        clip, clips = Clip(moment.take, found, [moment], [found] if moment.wanted else []), self._by_take[moment.take]
        neighbors = [other for other in clips if moment.take.joins(other.range, found)]
        for other in neighbors:
            clips.remove(other)
            self.length_s -= other.length_s - self._crossfade_s
            clip.range = min(clip.range[0], other.range[0]), max(clip.range[1], other.range[1])
            clip.moments += other.moments
            clip.forced += other.forced
        clips.append(clip)
        self.length_s += clip.length_s - self._crossfade_s
        same_video = self._videos == self._videos[number]
        self._uses += self._views.sameness(moment) + FILE_USE * same_video
        self._overlaps |= same_video & (self._starts < moment.end_s) & (moment.start_s < self._ends)
        self._in_used_file |= same_video
        self._taken[number] = True

    def _best_copy(self, number: int) -> int:
        """The moment itself, or the same footage in a better file; -1 if that has had its turn."""
        better = self._qualities >= BETTER_COPY * self._qualities[number]
        if not (copies := self._copies(number, better)):
            return number
        copy = max(copies, key=lambda other: (self._qualities[other], copies[other]))
        was_open, self._open[copy] = self._open[copy], False
        return copy if was_open else -1

    def _is_repeat(self, number: int) -> bool:
        """Whether it shows again what is in the reel or was left out, or comes from a copy of a file in the reel."""
        same_video = self._videos == self._videos[number]
        is_neighbor = same_video & (self._starts <= self._ends[number]) & (self._starts[number] <= self._ends)
        if self._copies(number, self._taken & ~is_neighbor):
            return True
        as_good = BETTER_COPY * self._qualities > self._qualities[number]
        return not self._in_used_file[number] and bool(self._copies(number, self._in_used_file & as_good))

    def _copies(self, number: int, among: NDArray[np.bool_]) -> dict[int, float]:
        """The seconds that it shares with those that look most like it. A proxy also has the same times."""
        others = np.flatnonzero(among)
        if not len(others) or (own := self._views.frames_of(self._moments[number])) is None:
            return {}
        likeness = self._views.looks[others] @ self._views.looks[number] + 0.3 * (
            np.abs(self._starts[others] - self._starts[number]) < 3
        )
        copies = {}
        for other in others[np.argsort(-likeness)[:_COMPARED]].tolist():
            if (frames := self._views.frames_of(self._moments[other])) is not None and (
                seconds := shared_s(own, frames)
            ):
                copies[other] = seconds
        return copies


def _trimmed(clips: list[Clip], excess_s: float, least_s: float, crossfade_s: float) -> list[Clip]:
    """The weakest clips give up what is too much. Forced moments stay whole, and so do words."""
    clips = sorted(clips, key=lambda clip: clip.best.score or 0)
    weakest = next((clip for clip in clips if not clip.forced), None)
    if len(clips) > 1 and weakest and excess_s > 0.001 + sum(clip.spare_s(least_s) for clip in clips):
        clips.remove(weakest)
        return _trimmed(clips, excess_s - weakest.length_s + crossfade_s, least_s, crossfade_s)
    for mind_words in True, False:
        for clip in clips:
            spare = int(clip.spare_s(least_s) * clip.take.rate + 1e-6)
            if (frames := min(round(excess_s * clip.take.rate), spare)) > 0:
                before_s, middle_s = clip.length_s, (clip.best.start_s + clip.best.end_s) / 2
                clip.range = clip.take.shortened(clip.range, frames, middle_s, mind_words, clip.core)
                excess_s -= before_s - clip.length_s
        if excess_s <= REACH_S:
            break
    return clips


def _without_jump_cuts(clips: list[Clip], views: _Views) -> list[Clip]:
    """Where two neighbors show one view, move the nearest clip of another video between them."""
    for place in range(1, len(clips)):
        if not views.jumps(clips[place - 1], clips[place]):
            continue
        own = clips[place].take
        later = next(
            (n for n in range(place + 1, min(place + _COMPARED, len(clips))) if clips[n].take is not own), None
        )
        earlier = next((n for n in range(place - 2, max(place - _COMPARED, -1), -1) if clips[n].take is not own), None)
        for other in later, earlier:
            if other is None or views.jumps(clips[place - 1], clips[other]) or views.jumps(clips[other], clips[place]):
                continue
            if 0 < other < place and views.jumps(clips[other - 1], clips[other + 1]):
                continue
            clips.insert(place if other > place else place - 1, clips.pop(other))
            break
    return clips
