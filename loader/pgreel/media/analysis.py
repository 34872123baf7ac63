"""The one pass over a file: each frame is decoded once, for the shots, the keyframes and every watcher."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import av
import numpy as np

from pgreel.media.decoding.frames import THUMBNAIL, Screen, fit
from pgreel.media.decoding.reader import Video, open_video
from pgreel.media.decoding.sound import Stretch
from pgreel.media.decoding.stills import analyze_still, is_still
from pgreel.media.footage import Footage, GivenShot, Keyframe, Watcher
from pgreel.media.shots.keyframes import Candidate
from pgreel.media.shots.segmenting import DetectedShots, GivenShots, Segmenter
from pgreel_extension.images.bars import inside_bars, may_have_bars
from pgreel_extension.images.pictures import Box, Picture
from pgreel_extension.runtime.errors import InputError

KEYFRAME_PIXELS = 640 * 360
BORDER = 8
"""Pixels left off each side of a keyframe, where capture and compression leave their marks."""

_BARS_SAMPLES = 6
_BARS_PIXELS = 640 * 360


def analyze(
    path: Path,
    *,
    on_keyframe: Callable[[Keyframe], None],
    watchers: Sequence[Watcher] = (),
    shots: Sequence[GivenShot] | None = None,
    keyframes: Sequence[int] | None = None,
    threads: int = 1,
    on_progress: Callable[[float], None] | None = None,
) -> Footage:
    """Follow a video or a still from start to end, or raise InputError if it yields no frame.

    Watchers and `on_keyframe` run in the calling thread, in time order. `shots` replaces detection.
    `keyframes` asks for the pictures of an earlier pass by frame number, and for no shots.
    """
    if is_still(path):
        return analyze_still(path, on_keyframe, watchers, shots[0].name if shots else None)
    try:
        with open_video(path, threads, fast=True, on_progress=on_progress) as video:
            video.screen.area = _inside_steady_bars(video)
            return _follow(video, on_keyframe, watchers, shots, keyframes)
    except av.FFmpegError as error:
        raise InputError(f"its frames cannot be converted: {error.strerror}") from None


def _follow(
    video: Video,
    on_keyframe: Callable[[Keyframe], None],
    watchers: Sequence[Watcher],
    shots: Sequence[GivenShot] | None,
    keyframes: Sequence[int] | None,
) -> Footage:
    def emit(candidate: Candidate) -> None:
        on_keyframe(Keyframe(candidate.number, candidate.time_s, *_keyframe_picture(video.screen, candidate.source)))

    def hear(stretch: Stretch) -> None:
        for watcher in listeners:
            watcher.hear(stretch[0], stretch[1][0])

    listeners = [watcher for watcher in watchers if watcher.listens]
    wanted = set(keyframes or ())
    segmenter: Segmenter | None = None
    if keyframes is None:
        segmenter = DetectedShots(emit) if shots is None else GivenShots(emit, shots)
    with closing(video.play(hear if listeners else None)) as frames:
        for frame in frames:
            for watcher in watchers:
                watcher.see(frame)
            if segmenter:
                segmenter.see(frame)
            elif frame.number in wanted:
                source = video.screen.lighten(frame.source)
                on_keyframe(Keyframe(frame.number, frame.time_s, *_keyframe_picture(video.screen, source)))
    frame_count, end_s, damage = frame.number + 1, video.decoder.end_s, video.decoder.damage()
    if segmenter:
        segmenter.finish(frame_count, end_s)
    if isinstance(segmenter, GivenShots):
        if not segmenter.shots:
            raise InputError(f"none of its given shots lies within its {end_s:.2f} s")
        if late := sum(shot.start_s > end_s + 1 for shot in segmenter.unreached):
            damage = damage or f"it ends at {end_s:.2f} s, before {late} of its given shots"
    return Footage(
        width=video.width,
        height=video.height,
        duration_s=end_s,
        frame_count=frame_count,
        frame_rate=video.frame_rate,
        start_timecode=video.start_timecode,
        has_sound=video.has_sound,
        shots=segmenter.shots if segmenter else [],
        damage=damage,
    )


def _inside_steady_bars(video: Video) -> Box:
    """The area within the bars that frames from all over the video have in common."""
    whole = video.screen.area
    if video.screen.backdrop == 0:  # Transparent margins would pass for bars.
        return whole
    size = fit(whole.width, whole.height, _BARS_PIXELS)
    brightest = np.zeros((size[1], size[0], 3), np.uint8)
    with closing(video.samples(_BARS_SAMPLES)) as frames:
        for frame in frames:
            brightest = np.maximum(brightest, frame.rgb(*size))
            if not may_have_bars(brightest):  # The first frame usually shows that there are none.
                return whole
    return _part(whole, inside_bars(brightest), size)


def _keyframe_picture(screen: Screen, source: av.VideoFrame) -> tuple[Picture, Box]:
    """A keyframe's bars may differ from the steady ones, as when a film mixes upright and wide shots."""
    area, whole = screen.area, Box(0, 0, screen.width, screen.height)
    if area != whole and not may_have_bars(screen.render(source, whole, *THUMBNAIL, rough=True)):
        area = whole
    area = _without_border(area)
    size = fit(area.width, area.height, KEYFRAME_PIXELS)
    picture = screen.render(source, area, *size)
    if screen.backdrop != 0 and (inner := _part(area, inside_bars(picture), size)) != area:
        trimmed = _without_border(inner)
        across, down = trimmed if inner.width < area.width else area, trimmed if inner.height < area.height else area
        area = Box(across.x, down.y, across.width, down.height)
        picture = screen.render(source, area, *fit(area.width, area.height, KEYFRAME_PIXELS))
    return picture, area


def _without_border(area: Box) -> Box:
    border = min(BORDER, min(area.width, area.height) // 8)
    return Box(area.x + border, area.y + border, area.width - 2 * border, area.height - 2 * border)


def _part(area: Box, box: Box, size: tuple[int, int]) -> Box:
    """A box in a picture of an area, in the area's own pixels."""
    across, down = area.width / size[0], area.height / size[1]
    left, top = round(box.x * across), round(box.y * down)
    right, bottom = round((box.x + box.width) * across), round((box.y + box.height) * down)
    return Box(area.x + left, area.y + top, right - left, bottom - top)
