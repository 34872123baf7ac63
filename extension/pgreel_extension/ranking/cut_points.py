"""Where a clip may begin and end: not a few frames from a change of shot, and not in the middle of a word."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from itertools import pairwise

Range = tuple[float, float]

FLASH_S = 0.8
"""Less of a shot than this is a flash."""
JOIN_S = 2.5
"""Leaving out less of a shot than this is a jump cut, so such neighbors become one clip."""
REACH_S = 2.5
"""How far a cut moves to let a sentence finish."""
_SAME_S = 0.002


@dataclass(eq=False)
class Take:
    """A video, with what is known of it round the moments that a reel might use."""

    video_id: int
    order: int
    """Its place in the order of filming."""
    rate: float
    duration_s: float
    quality: float
    """Pixels a second, by which copies are compared."""
    cuts: list[float] = field(default_factory=list)
    """The boundaries of its shots, rising."""
    sentences: list[Range] = field(default_factory=list)
    words: list[Range] = field(default_factory=list)
    """The smallest timed pieces of speech. For subtitles, these are the sentences."""
    barred: list[Range] = field(default_factory=list)
    """What the user has left out."""

    def cuts_inside(self, start_s: float, end_s: float) -> list[float]:
        return self.cuts[bisect_right(self.cuts, start_s + _SAME_S) : bisect_left(self.cuts, end_s - _SAME_S)]

    def is_barred(self, start_s: float, end_s: float) -> bool:
        return any(start_s < end - _SAME_S and start + _SAME_S < end_s for start, end in self.barred)

    def is_one_shot(self, start_s: float, end_s: float) -> bool:
        """Whether the frames just before and just after a gap belong to the same shot."""
        return not self.cuts_inside(start_s - 2 * _SAME_S, end_s + 2 * _SAME_S)

    def joins(self, first: Range, second: Range) -> bool:
        """Whether two clips should play as one."""
        gap = min(first[1], second[1]), max(first[0], second[0])
        if gap[1] - gap[0] <= _SAME_S:
            return True
        return gap[1] - gap[0] <= JOIN_S and self.is_one_shot(*gap) and not self.is_barred(*gap)

    def without_flashes(self, start_s: float, end_s: float) -> Range:
        """The longest part of a range that shows every shot for at least FLASH_S. It may be empty."""
        best, run_start = (start_s, start_s), start_s
        for start, end in pairwise([start_s, *self.cuts_inside(start_s, end_s), end_s]):
            if end - start < FLASH_S - _SAME_S:
                run_start = end
            elif end - run_start > best[1] - best[0]:
                best = run_start, end
        return best

    def between_words(self, start_s: float, end_s: float, least_s: float) -> Range:
        """Move each end out of a sentence if it can go, and otherwise out of a word. Outwards is tried first."""
        for spoken in self.sentences, self.words:
            if around := self._spoken_at(start_s, spoken):
                options = [(self._frame(around[0]), end_s), (self._frame(around[1]), end_s)]
                start_s, _ = self._first_sound(options, (start_s, end_s), least_s)
            if around := self._spoken_at(end_s, spoken):
                options = [(start_s, self._frame(around[1])), (start_s, self._frame(around[0]))]
                _, end_s = self._first_sound(options, (start_s, end_s), least_s)
        return start_s, end_s

    def shortened(self, clip: Range, frames: int, middle_s: float, mind_words: bool, core: Range | None) -> Range:
        """The clip less so many frames, or as nearly so as clean cuts allow. It keeps `core`, and nears `middle_s`."""
        start_s, end_s = clip
        margins_s = (core[0] - start_s, end_s - core[1]) if core else (end_s - start_s,) * 2
        most_head, most_tail = (int(margin_s * self.rate + 1e-6) for margin_s in margins_s)
        for count in range(frames, max(0, frames - round(2 * REACH_S * self.rate)), -1):
            centered = math.floor(count / 2 + (middle_s - (start_s + end_s) / 2) * self.rate + 1e-6)
            low, high = max(0, count - most_tail), min(count, most_head)
            ideal, reach = min(max(centered, low), high), round(REACH_S * self.rate)
            heads = range(max(low, ideal - reach), min(high, ideal + reach) + 1)
            for head in sorted(heads, key=lambda n: abs(n - ideal)):
                start, end = start_s + head / self.rate, end_s - (count - head) / self.rate
                if (not head or self._is_clean(start, start, start + FLASH_S, mind_words)) and (
                    head == count or self._is_clean(end, end - FLASH_S, end, mind_words)
                ):
                    return start, end
        return clip

    def _is_clean(self, time_s: float, from_s: float, until_s: float, mind_words: bool) -> bool:
        return not self.cuts_inside(from_s, until_s) and not (mind_words and self._spoken_at(time_s, self.words))

    def _first_sound(self, options: list[Range], old: Range, least_s: float) -> Range:
        """The first option that is near, long enough, and shows no other shot or flash; else the old range."""
        for option in options:
            start_s, end_s = max(0.0, option[0]), min(self.duration_s, option[1])
            if (
                abs(start_s - old[0]) + abs(end_s - old[1]) <= REACH_S
                and end_s - start_s >= least_s - _SAME_S
                and self.without_flashes(start_s, end_s) == (start_s, end_s)
                and not self.is_barred(start_s, end_s)
            ):
                return start_s, end_s
        return old

    def _spoken_at(self, time_s: float, spoken: list[Range]) -> Range | None:
        """Words that follow each other within a frame can only be parted at the nearest frame."""
        slack_s = min(0.5 / self.rate, 0.03) + _SAME_S
        return next((each for each in spoken if each[0] + slack_s < time_s < each[1] - slack_s), None)

    def _frame(self, time_s: float) -> float:
        return round(time_s * self.rate) / self.rate
