"""Dividing the frames of one pass into shots, each with its keyframes."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Sequence

from pgreel.media.decoding.frames import VideoFrame
from pgreel.media.footage import GivenShot, Shot
from pgreel.media.shots.cuts import CutFinder
from pgreel.media.shots.keyframes import Candidate, KeyframePicker
from pgreel.media.shots.thumbnails import Boundary, Thumbnail
from pgreel.media.shots.transitions import TransitionFinder

_CANDIDATE_EVERY_S = 0.155  # Every 4th frame at 24 or 25 a second and every 5th at 30, so one falls on MARGIN.


class Segmenter:
    """Takes every frame, and makes `shots`."""

    def __init__(self, emit: Callable[[Candidate], None]) -> None:
        self.shots: list[Shot] = []
        self._emit = emit
        self._picker = KeyframePicker(emit)
        self._start = Boundary(0, 0.0)
        self._last_held: Thumbnail | None = None

    def see(self, frame: VideoFrame) -> None:
        raise NotImplementedError

    def finish(self, frame_count: int, end_s: float) -> None:
        raise NotImplementedError

    def _hold(self, frame: VideoFrame, thumbnail: Thumbnail, *, starts_shot: bool) -> Candidate | None:
        last = self._last_held
        if (
            starts_shot
            or last is None
            or last.black != thumbnail.black
            or frame.time_s - last.time_s > _CANDIDATE_EVERY_S
        ):
            self._last_held = thumbnail
            return Candidate(thumbnail, frame.screen.lighten(frame.source))
        return None

    def _end_shot(self, end: Boundary, name: str | None = None) -> None:
        if end.frame > self._start.frame:
            self._picker.finish(end.frame, end.time_s)
            self.shots.append(Shot(self._start.frame, end.frame, self._start.time_s, end.time_s, name))
            self._picker, self._start = KeyframePicker(self._emit), end


class DetectedShots(Segmenter):
    """Every frame waits for the cut finder, and candidates then wait for the transition finder."""

    def __init__(self, emit: Callable[[Candidate], None]) -> None:
        super().__init__(emit)
        self._cuts, self._transitions = CutFinder(), TransitionFinder()
        self._frames: deque[VideoFrame] = deque()
        self._candidates: deque[Candidate] = deque()
        self._boundaries: deque[Boundary] = deque()

    def see(self, frame: VideoFrame) -> None:
        self._frames.append(frame)
        for thumbnail, is_cut in self._cuts.push(Thumbnail(frame)):
            self._take(thumbnail, is_cut)

    def finish(self, frame_count: int, end_s: float) -> None:
        for thumbnail, is_cut in self._cuts.finish():
            self._take(thumbnail, is_cut)
        self._transitions.finish(end_s)
        self._settle(math.inf)
        for boundary in [*self._boundaries, Boundary(frame_count, end_s)]:
            self._end_shot(boundary)

    def _take(self, thumbnail: Thumbnail, is_cut: bool) -> None:
        self._transitions.push(thumbnail, is_cut)
        if candidate := self._hold(self._frames.popleft(), thumbnail, starts_shot=is_cut):
            self._candidates.append(candidate)
            self._settle(thumbnail.time_s)

    def _settle(self, now_s: float) -> None:
        boundaries, settled_s = self._transitions.settle(now_s)
        self._boundaries += boundaries
        while self._candidates and self._candidates[0].time_s < settled_s:
            candidate = self._candidates.popleft()
            while self._boundaries and self._boundaries[0].frame <= candidate.number:
                self._end_shot(self._boundaries.popleft())
            spans = [each.mixed_s for each in (self._start, *self._boundaries)]
            self._picker.add(candidate, mixed=any(first < candidate.time_s < last for first, last in spans))


class GivenShots(Segmenter):
    """A frame belongs to the given shot that holds its middle, or to none."""

    def __init__(self, emit: Callable[[Candidate], None], given: Sequence[GivenShot]) -> None:
        super().__init__(emit)
        self.unreached = deque(sorted(given, key=lambda shot: shot.start_s))
        self._current: GivenShot | None = None

    def see(self, frame: VideoFrame) -> None:
        middle_s, shot = frame.time_s + frame.duration_s / 2, self._current
        while self.unreached and self.unreached[0].start_s <= middle_s:
            shot = self.unreached.popleft()
        if shot and shot.end_s <= middle_s:
            shot = None
        if starts_shot := shot is not self._current:
            self.finish(frame.number, frame.time_s)
            self._current, self._start = shot, Boundary(frame.number, frame.time_s)
        if shot and (candidate := self._hold(frame, Thumbnail(frame), starts_shot=starts_shot)):
            self._picker.add(candidate, mixed=False)

    def finish(self, frame_count: int, end_s: float) -> None:
        if self._current:
            self._end_shot(Boundary(frame_count, end_s), self._current.name)
