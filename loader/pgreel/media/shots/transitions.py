"""All boundaries in order: cuts, slide changes, dissolves, wipes, and fades through black or white."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pgreel.media.shots import dissolves, wipes
from pgreel.media.shots.slides import SlideChange, SlideFinder
from pgreel.media.shots.thumbnails import Boundary, Thumbnail

LONGEST_S = 3.0

_CLOSEST_S = 1 / 35  # At higher frame rates, frames are skipped.
_BARE_CHANGE = 21.0
_DIP_S = 0.3
_PAUSE_S = 1.5
_ONE_TRANSITION_S = 1.2
_WIPE_ODDS = 50  # Above those of a dissolve, which a wipe somewhat resembles.


class TransitionFinder:
    """Takes frames with their cuts, and gives all boundaries in order, a few seconds late."""

    def __init__(self) -> None:
        self._recent: list[Thumbnail] = []  # Since the last cut.
        self._steps: list[float] = []
        self._seen = 0
        self._gradual: list[tuple[float, Boundary]] = []
        self._offered: deque[Boundary] = deque(maxlen=32)
        self._certain: list[Boundary] = []
        self._slide_finder = SlideFinder()
        self._slides: list[SlideChange] = []
        self._given: deque[Boundary] = deque(maxlen=1)
        self._last_cut_s = 0.0
        self._lit: deque[Thumbnail] = deque(maxlen=3)
        self._fade: _Fade | None = None
        self._fading: Thumbnail | None = None  # The last frame that was faded, or still fading in.
        self._blank_level = 0.0

    def push(self, thumbnail: Thumbnail, is_cut: bool) -> None:
        if is_cut:
            self._certain.append(Boundary(thumbnail.number, thumbnail.time_s))
            self._recent, self._steps, self._last_cut_s = [], [], thumbnail.time_s
        self._slides += self._slide_finder.push(thumbnail)
        self._follow_fade(thumbnail)
        if not self._recent or thumbnail.time_s - self._recent[-1].time_s >= _CLOSEST_S:
            self._try_windows(thumbnail)

    def finish(self, end_s: float) -> None:
        self._slides += self._slide_finder.advance(end_s)

    def settle(self, now_s: float) -> tuple[list[Boundary], float]:
        """The boundaries that no later frame can change, and the time before which there will be no more."""
        settled_s = now_s - LONGEST_S
        self._settle_slides(settled_s)
        ripe = [each for _, each in self._gradual if each.time_s < settled_s]
        self._gradual = [(odds, each) for odds, each in self._gradual if each.time_s >= settled_s]
        waiting = [*(each for _, each in self._gradual), *(each.boundary for each in self._slides)]
        ripe += [each for each in self._certain if each.time_s < settled_s]
        self._certain = [each for each in self._certain if each.time_s >= settled_s]
        ripe.sort(key=lambda each: each.frame)
        self._given += ripe
        return ripe, min([settled_s, *(each.mixed_s[0] for each in waiting)])

    def _settle_slides(self, settled_s: float) -> None:
        """A slide change counts unless it was also found as a boundary of another kind."""
        while self._slides and self._slides[0].boundary.time_s < settled_s:
            boundary, (from_s, to_s) = self._slides.pop(0)
            others = [*self._given, *self._certain, *(each for _, each in self._gradual)]
            if not any(
                from_s < each.time_s <= to_s or each.mixed_s[0] < boundary.time_s < each.mixed_s[1] for each in others
            ):
                self._certain.append(boundary)

    def _try_windows(self, thumbnail: Thumbnail) -> None:
        self._steps.append(thumbnail.difference(self._recent[-1]) if self._recent else 0.0)
        self._recent.append(thumbnail)
        del self._recent[: -max(dissolves.WINDOWS) - 1], self._steps[: -max(dissolves.WINDOWS)]
        self._seen += 1
        earliest_s = max(thumbnail.time_s - LONGEST_S, self._fading.time_s if self._fading else -1)
        self._try_dissolves(earliest_s)
        self._try_wipes(earliest_s)

    def _try_dissolves(self, earliest_s: float) -> None:
        for length, every in dissolves.WINDOWS.items():
            if self._seen % every == 0 and length < len(self._recent):
                window = self._recent[-length - 1 :]
                if window[0].time_s > earliest_s:
                    self._offer(window, dissolves.dissolve_odds(window, self._steps[-length:]))

    def _try_wipes(self, earliest_s: float) -> None:
        for length, every in wipes.WINDOWS.items():
            if self._seen % every == 0:
                wipe = wipes.find_wipe([each for each in self._recent[-length - 1 :] if each.time_s > earliest_s])
                if wipe:
                    self._offer(wipe.frames, _WIPE_ODDS + wipe.fit)

    def _offer(self, window: Sequence[Thumbnail], odds: float) -> None:
        """Keep a gradual transition if it is likelier than those that it overlaps."""
        if odds <= 0 or window[len(window) // 2].time_s - self._last_cut_s < _DIP_S / 2 or _is_pan(window):
            return
        found = _across(window)
        if all(odds > rival_odds for rival_odds, rival in self._gradual if _overlap(rival, found)):
            self._gradual = [*(each for each in self._gradual if not _overlap(each[1], found)), (odds, found)]
        self._offered.append(found)
        self._join_halves()

    def _join_halves(self) -> None:
        """Two windows side by side are one transition if they are brief, or if a longer one was offered over both."""
        if len(self._gradual) < 2:
            return
        *others, early, late = sorted(self._gradual, key=lambda each: each[1].frame)
        (start_s, early_end_s), (late_start_s, end_s) = early[1].mixed_s, late[1].mixed_s
        is_bridged = any(_overlap(each, early[1]) and _overlap(each, late[1]) for each in self._offered)
        if end_s - start_s < _ONE_TRANSITION_S or (is_bridged and late_start_s - early_end_s < _DIP_S):
            odds, likelier = max(early, late, key=lambda each: each[0])
            self._gradual = [*others, (odds, replace(likelier, mixed_s=(start_s, end_s)))]

    def _follow_fade(self, thumbnail: Thumbnail) -> None:
        """A fade ends a shot where the picture returns. A long pause in it is a shot of its own."""
        fade = self._fade
        if thumbnail.faded or (fade and not fade.after and thumbnail.level < min(max(7, fade.start.level + 2), 32)):
            self._fading = thumbnail
            if fade is None or fade.after:
                self._fade = _Fade(thumbnail, list(self._lit), [])
                began_s = _fading_since_s([*self._recent, thumbnail])
                self._gradual = [each for each in self._gradual if each[1].mixed_s[1] < began_s]
            elif fade.before and thumbnail.time_s - fade.start.time_s > _PAUSE_S:
                self._mark(fade.start, thumbnail)
                fade.before = []
            self._blank_level = thumbnail.level
            return
        if (
            self._fading
            and thumbnail.number - self._fading.number <= 2
            and _recedes(self._blank_level, self._fading, thumbnail)
        ):
            self._fading = thumbnail
        self._lit.append(thumbnail)
        if fade is None:
            return
        fade.after.append(thumbnail)
        if len(fade.after) == self._lit.maxlen:
            self._fade, back = None, fade.after[0]
            lasted_s = back.time_s - fade.start.time_s
            if lasted_s > (_DIP_S if fade.before else _PAUSE_S) or (fade.before and not fade.resumes()):
                self._mark(back, thumbnail)

    def _mark(self, start: Thumbnail, now: Thumbnail) -> None:
        if start.time_s - self._last_cut_s > _DIP_S and now.time_s - start.time_s < LONGEST_S:
            self._certain.append(Boundary(start.number, start.time_s))


def _across(window: Sequence[Thumbnail]) -> Boundary:
    middle = window[len(window) // 2]
    return Boundary(middle.number, middle.time_s, (window[0].time_s, window[-1].time_s))


def _is_pan(window: Sequence[Thumbnail]) -> bool:
    """Whether a camera move explains the change in the middle, where a transition would be well under way."""
    length = len(window) - 1
    reach = max(1, length // 16)
    change = window[0].difference(window[-1])
    if change < _BARE_CHANGE and min(window[0].energy, window[-1].energy) < 2:  # Over a bare wall, or sky.
        return True
    due = change * 2 * reach / length
    return window[length // 2 - reach].difference_after_pan(window[length // 2 + reach]) < 0.6 * due


def _recedes(blank_level: float, nearer: Thumbnail, farther: Thumbnail) -> bool:
    return abs(farther.level - blank_level) > 1.005 * abs(nearer.level - blank_level)


def _fading_since_s(thumbnails: list[Thumbnail]) -> float:
    """When the picture began to approach the blank that it ends in."""
    began = blank = thumbnails[-1]
    for thumbnail in reversed(thumbnails):
        if began.time_s - thumbnail.time_s > _DIP_S / 2:
            break
        if _recedes(blank.level, began, thumbnail):
            began = thumbnail
    return began.time_s


@dataclass
class _Fade:
    start: Thumbnail
    before: list[Thumbnail]
    after: list[Thumbnail]

    def resumes(self) -> bool:
        """Whether the same shot goes on, as after a flash or a dropout."""
        return any(one.likeness(other) > 0.5 for one in self.before[::2] for other in self.after[::2])


def _overlap(one: Boundary, other: Boundary) -> bool:
    (a, b), (c, d) = one.mixed_s, other.mixed_s
    return min(b, d) - max(a, c) > 0.3 * min(b - a, d - c)
