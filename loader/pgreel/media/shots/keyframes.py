"""Choosing a shot's keyframes as it goes by, from a bounded number of held frames."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import av

from pgreel.media.shots.thumbnails import Thumbnail

MARGIN = 20
"""Frames between a shot's ends and its outer keyframes."""

_EXTRA_EVERY_S = 3.0
_WIDEST_GAP_S = 4.0
_HELD_MIDDLE = 28
_HELD_EXTRAS = 16


@dataclass(eq=False)
class Candidate:
    """A frame that is held because it may become a keyframe."""

    thumbnail: Thumbnail
    source: av.VideoFrame

    @property
    def number(self) -> int:
        return self.thumbnail.number

    @property
    def time_s(self) -> float:
        return self.thumbnail.time_s


def paper_positions(frames: int, duration_s: float) -> list[int]:
    """The paper's keyframes, counted from the shot's start. At low frame rates the margin shrinks."""
    middle = frames // 2
    if duration_s < 2 - 1e-3:
        return [middle]
    if duration_s <= 5 + 1e-3:
        margin = min(MARGIN, frames * 5 // 12)
        return [margin, middle, frames - 1 - margin]
    margin = min(MARGIN, frames // 6)
    return [margin, frames // 4, middle, frames * 3 // 4, frames - 1 - margin]


class KeyframePicker:
    """Follows one shot. Black at either end does not count towards its length."""

    def __init__(self, emit: Callable[[Candidate], None]) -> None:
        self._emit = emit
        self._first: Thumbnail | None = None
        self._black_from: Thumbnail | None = None
        self._spread: list[Candidate] = []  # for the paper's positions, which are known only at the end
        self._extras: list[Candidate] = []
        self._reference: Thumbnail | None = None  # the picture that the next extra keyframe must differ from
        self._emitted: Thumbnail | None = None
        self._last_resort: Candidate | None = None

    def add(self, candidate: Candidate, *, mixed: bool) -> None:
        """Take a frame. A mixed one shows two shots at once."""
        thumbnail = candidate.thumbnail
        if thumbnail.black:
            self._black_from = self._black_from or thumbnail
            return
        self._first, self._black_from = self._first or thumbnail, None
        if mixed or (thumbnail.blank and thumbnail.faded):
            if self._last_resort is None or thumbnail.energy > self._last_resort.thumbnail.energy:
                self._last_resort = candidate
            return
        self._reference = self._reference or thumbnail
        self._consider_latest(self._first.number, shown_until_s=thumbnail.time_s)
        self._spread.append(candidate)
        self._thin(self._first.number)

    def _consider_latest(self, start: int, shown_until_s: float) -> None:
        """Make the latest frame an extra if it is due. In a screen recording, one frame may stand for minutes."""
        if not self._spread or self._reference is None:
            return
        latest = self._spread[-1]
        if shown_until_s - self._reference.time_s > _EXTRA_EVERY_S and latest.thumbnail.has_moved_on_from(
            self._reference
        ):
            self._reference = latest.thumbnail
            self._extras.append(latest)
        if len(self._extras) > _HELD_EXTRAS:  # With so many, the extras replace the paper's inner positions.
            oldest = self._extras.pop(0)
            opening = [] if self._emitted else [self._nearest(start + MARGIN)]
            for each in [*(each for each in opening if each.number < oldest.number), oldest]:
                self._give(each)

    def finish(self, end_frame: int, end_s: float) -> None:
        if self._first is None or not self._spread:
            if self._last_resort:
                self._give(self._last_resort)
            return
        if self._black_from:
            end_frame, end_s = self._black_from.number, self._black_from.time_s
        start = self._first.number
        self._consider_latest(start, end_s)
        papers = {
            self._nearest(start + each) for each in paper_positions(end_frame - start, end_s - self._first.time_s)
        }
        given_until = self._emitted.number if self._emitted else -1
        queue = sorted({*papers, *self._extras}, key=lambda each: each.number)
        queue = [each for each in queue if each.number > given_until]
        for index, candidate in enumerate(queue):
            next_s = queue[index + 1].time_s if index + 1 < len(queue) else end_s
            last = self._emitted
            if (
                candidate in papers
                or last is None
                or (next_s - last.time_s > _WIDEST_GAP_S and candidate.thumbnail.has_moved_on_from(last))
            ):
                self._give(candidate)

    def _give(self, candidate: Candidate) -> None:
        self._emitted = candidate.thumbnail
        self._emit(candidate)

    def _nearest(self, number: int) -> Candidate:
        return min(self._spread, key=lambda each: abs(each.number - number))

    def _thin(self, start: int) -> None:
        """Keep the frames near both ends, and between them drop the one that leaves the smallest gap."""
        numbers = [each.number for each in self._spread]
        inner = [
            index
            for index in range(1, len(numbers) - 1)
            if numbers[index - 1] >= start + MARGIN and numbers[index + 1] < numbers[-1] - MARGIN
        ]
        if len(inner) > _HELD_MIDDLE:
            quarter = start + (numbers[-1] - start) // 4  # No position before this one can come up any more.

            def loss(index: int) -> float:
                before, after = numbers[index - 1], numbers[index + 1]
                return 0 if after <= quarter else after - before

            del self._spread[min(inner, key=loss)]
