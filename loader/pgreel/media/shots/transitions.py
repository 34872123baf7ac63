"""Gradual transitions: dissolves, wipes, and fades through black or white."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pgreel.media.shots import wipes
from pgreel.media.shots.thumbnails import Glance

LONGEST_S = 3.0
WINDOWS = {4: 1, 8: 2, 12: 2, 20: 4, 32: 4, 48: 8, 68: 8}
"""The lengths of dissolve that are tried, and after how many frames each is tried again."""

_CLOSEST_S = 1 / 35  # At higher frame rates, frames are skipped.
UNRELATED = 0.25  # The likeness of unrelated pictures.
_LEAST_CHANGE = 7.0
_DIP_S = 0.3
_PAUSE_S = 1.5
_WIPE_ODDS = 20  # Above those of a dissolve, which a wipe somewhat resembles.


@dataclass(frozen=True)
class Boundary:
    """The first frame of a shot, and the times between which the picture belongs to neither side."""

    frame: int
    time_s: float
    mixed_s: tuple[float, float] = (0.0, 0.0)


class Signs(NamedTuple):
    """What tells a dissolve from motion in a window of frames."""

    recoloring: float
    """The log of how far the colors at the ends differ. Motion keeps most of them."""
    foreignness: float
    """The log of how far the middle frame's colors are from those of the ends blended."""
    misfit: float
    """How far the detail's energy strays from that of a blend, which dips to half in the middle."""
    dip: float
    """The log of the middle's energy over the stronger end's."""
    jerk: float
    """The largest step's share of all the change."""
    lopsidedness: float
    """How far from halfway between the ends the middle frame is."""
    detour: float
    """How far it is from any blend of them."""
    ghost: float
    """How much of an end's detail is still in place in it."""
    likeness: float
    """Of the ends."""

    def odds(self) -> float:
        """The log odds of a dissolve: a logistic regression on dissolves spliced from open films."""
        return _BIAS + sum(weight * sign for weight, sign in zip(_WEIGHTS, self, strict=True))


_WEIGHTS = Signs(2.9, -1.5, -3.1, -3.7, -12.4, -7.3, -3.2, 5.9, -16.1)
_BIAS = 3.8


def signs_of(window: Sequence[Glance], steps: Sequence[float]) -> Signs | None:
    """The signs in a window, with unrelated ends assumed; None if it is plainly no dissolve."""
    first, middle, last = window[0], window[len(window) // 2], window[-1]
    path = sum(steps)
    if path < _LEAST_CHANGE or first.faded or last.faded or first.difference(last) < _LEAST_CHANGE:
        return None
    dip = math.log(middle.energy / max(first.energy, last.energy))
    if (dip > -0.15 and not middle.blank) or (recoloring := first.recoloring(last)) < 0.03:
        return None
    whole, near, far = first.squared_distance(last), first.squared_distance(middle), middle.squared_distance(last)
    share = (whole + near - far) / (2 * whole)
    detour = math.sqrt(max(0, near / whole - share**2))
    if detour > 0.8 or first.correlation(last) > 0.7:
        return None
    length = len(window) - 1
    strays = [
        math.log(window[at].energy / ((1 - at / length) ** 2 * first.energy + (at / length) ** 2 * last.energy))
        for at in range(0, length + 1, max(1, length // 8))
    ]
    return Signs(
        recoloring=math.log(recoloring + 0.01),
        foreignness=math.log(middle.colors_foreign_to_blend(first, last) + 0.01),
        misfit=math.dist(strays, [sum(strays) / len(strays)] * len(strays)) / math.sqrt(len(strays)),
        dip=max(-1.5, dip),
        jerk=max(steps) / path,
        lopsidedness=abs(share - 0.5),
        detour=detour,
        ghost=max(middle.correlation(first), middle.correlation(last)),
        likeness=UNRELATED,
    )


class TransitionFinder:
    """Takes frames with their cuts, and gives all boundaries in order, a few seconds late."""

    def __init__(self) -> None:
        self._recent: list[Glance] = []  # Since the last cut.
        self._steps: list[float] = []
        self._seen = 0
        self._gradual: list[tuple[float, Boundary]] = []
        self._certain: list[Boundary] = []
        self._last_cut_s = 0.0
        self._lit: deque[Glance] = deque(maxlen=3)
        self._fade: _Fade | None = None
        self._fading: Glance | None = None  # The last frame that was faded, or still fading in.
        self._blank_level = 0.0

    def push(self, glance: Glance, is_cut: bool) -> None:
        if is_cut:
            self._certain.append(Boundary(glance.number, glance.time_s))
            self._recent, self._steps, self._last_cut_s = [], [], glance.time_s
        self._follow_fade(glance)
        if not self._recent or glance.time_s - self._recent[-1].time_s >= _CLOSEST_S:
            self._try_windows(glance)

    def settle(self, now_s: float) -> tuple[list[Boundary], float]:
        """The boundaries that no later frame can change, and the time before which there will be no more."""
        settled_s = now_s - LONGEST_S
        ripe = [each for _, each in self._gradual if each.time_s < settled_s]
        self._gradual = [(odds, each) for odds, each in self._gradual if each.time_s >= settled_s]
        settled_s = min([settled_s, *(each.mixed_s[0] for _, each in self._gradual)])
        ripe += [each for each in self._certain if each.time_s < settled_s]
        self._certain = [each for each in self._certain if each.time_s >= settled_s]
        return sorted(ripe, key=lambda each: each.frame), settled_s

    def _try_windows(self, glance: Glance) -> None:
        self._steps.append(glance.difference(self._recent[-1]) if self._recent else 0.0)
        self._recent.append(glance)
        del self._recent[: -max(WINDOWS) - 1], self._steps[: -max(WINDOWS)]
        self._seen += 1
        earliest_s = max(glance.time_s - LONGEST_S, self._fading.time_s if self._fading else -1)
        self._try_dissolves(glance, earliest_s)
        self._try_wipes(earliest_s)

    def _try_dissolves(self, glance: Glance, earliest_s: float) -> None:
        for length, every in WINDOWS.items():
            if self._seen % every or length >= len(self._recent):
                continue
            window = self._recent[-length - 1 :]
            first = window[0]
            signs = signs_of(window, self._steps[-length:]) if first.time_s > earliest_s else None
            if signs is None or signs.odds() <= 0:
                continue
            found = _across(window)
            # Only now is the costly sign worth finding.
            if signs.odds() > self._odds_to_beat(found) and not _is_pan(window):
                self._offer(found, signs._replace(likeness=max(UNRELATED, first.likeness(glance))).odds())

    def _try_wipes(self, earliest_s: float) -> None:
        for length, every in wipes.WINDOWS.items():
            if self._seen % every == 0:
                wipe = wipes.find_wipe([each for each in self._recent[-length - 1 :] if each.time_s > earliest_s])
                if wipe and not _is_pan(wipe.frames):
                    self._offer(_across(wipe.frames), _WIPE_ODDS + wipe.fit)

    def _odds_to_beat(self, found: Boundary) -> float:
        return max([0.0, *(odds for odds, rival in self._gradual if _overlap(rival, found))])

    def _offer(self, found: Boundary, odds: float) -> None:
        if odds > self._odds_to_beat(found):
            self._gradual = [*(each for each in self._gradual if not _overlap(each[1], found)), (odds, found)]

    def _follow_fade(self, glance: Glance) -> None:
        """A fade ends a shot where the picture returns. A long pause in it is a shot of its own."""
        fade = self._fade
        if glance.faded or (fade and not fade.after and glance.level < min(max(7, fade.start.level + 2), 32)):
            self._fading = glance
            if fade is None or fade.after:
                self._fade = _Fade(glance, list(self._lit), [])
                began_s = _fading_since_s([*self._recent, glance])
                self._gradual = [each for each in self._gradual if each[1].mixed_s[1] < began_s]
            elif fade.before and glance.time_s - fade.start.time_s > _PAUSE_S:
                self._mark(fade.start, glance)
                fade.before = []
            self._blank_level = glance.level
            return
        if (
            self._fading
            and glance.number - self._fading.number <= 2
            and _recedes(self._blank_level, self._fading, glance)
        ):
            self._fading = glance
        self._lit.append(glance)
        if fade is None:
            return
        fade.after.append(glance)
        if len(fade.after) == self._lit.maxlen:
            self._fade, back = None, fade.after[0]
            lasted_s = back.time_s - fade.start.time_s
            if lasted_s > (_DIP_S if fade.before else _PAUSE_S) or (fade.before and not fade.resumes()):
                self._mark(back, glance)

    def _mark(self, start: Glance, now: Glance) -> None:
        if start.time_s - self._last_cut_s > _DIP_S and now.time_s - start.time_s < LONGEST_S:
            self._certain.append(Boundary(start.number, start.time_s))


def _across(window: Sequence[Glance]) -> Boundary:
    middle = window[len(window) // 2]
    return Boundary(middle.number, middle.time_s, (window[0].time_s, window[-1].time_s))


def _is_pan(window: Sequence[Glance]) -> bool:
    """Whether a camera move explains the change in the middle, where a dissolve would be well under way."""
    length = len(window) - 1
    reach = max(1, length // 16)
    change = window[0].difference(window[-1])
    if change < 3 * _LEAST_CHANGE and min(window[0].energy, window[-1].energy) < 2:  # Over a bare wall, or sky.
        return True
    due = change * 2 * reach / length
    return window[length // 2 - reach].difference_after_pan(window[length // 2 + reach]) < 0.6 * due


def _recedes(blank_level: float, nearer: Glance, farther: Glance) -> bool:
    return abs(farther.level - blank_level) > 1.005 * abs(nearer.level - blank_level)


def _fading_since_s(glances: list[Glance]) -> float:
    """When the picture began to approach the blank that it ends in."""
    began = blank = glances[-1]
    for glance in reversed(glances):
        if began.time_s - glance.time_s > _DIP_S / 2:
            break
        if _recedes(blank.level, began, glance):
            began = glance
    return began.time_s


@dataclass
class _Fade:
    start: Glance
    before: list[Glance]
    after: list[Glance]

    def resumes(self) -> bool:
        """Whether the same shot goes on, as after a flash or a dropout."""
        return any(one.likeness(other) > 0.5 for one in self.before[::2] for other in self.after[::2])


def _overlap(one: Boundary, other: Boundary) -> bool:
    (a, b), (c, d) = one.mixed_s, other.mixed_s
    return min(b, d) - max(a, c) > 0.3 * min(b - a, d - c)
