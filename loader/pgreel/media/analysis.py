"""The one pass over a file."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from pgreel.media.footage import Footage, GivenShot, Keyframe, Shot, Watcher
from pgreel.media.reader import open_video
from pgreel.media.suffixes import STILL_SUFFIXES
from pgreel_extension.errors import InputError
from pgreel_extension.pictures import Box, read_picture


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
    if path.suffix.lower() in STILL_SUFFIXES:
        picture = read_picture(path.read_bytes())
        height, width = picture.shape[:2]
        on_keyframe(Keyframe(0, 0.0, picture, Box(0, 0, width, height)))
        return Footage(width, height, 0.0, 1, None, None, None, False, [Shot(0, 1, 0.0, 0.0)])
    with open_video(path, threads) as video:
        starts, times, before = [0], [], None
        for frame in video.frames():
            small = frame.rgb(32, 18).astype(np.int16)
            if before is not None and np.abs(small - before).mean() > 25:
                starts.append(frame.number)
            before = small
            times.append(frame.time_s)
            if frame.number in keyframes if keyframes is not None else (frame.number - starts[-1]) % 50 == 0:
                area = Box(0, 0, video.width, video.height)
                on_keyframe(Keyframe(frame.number, frame.time_s, frame.rgb(video.width, video.height), area))
            for watcher in watchers:
                watcher.see(frame)
            if on_progress:
                on_progress(min(1.0, frame.time_s / max(video.duration_s, 1.0)))
        if not times:
            raise InputError("no frame could be decoded")
        count = len(times)
        times.append(frame.time_s + frame.duration_s)
        for watcher in watchers:
            if watcher.listens and video.has_sound:
                watcher.hear(0.0, video.sound(0.0, times[-1])[0])
        found = [Shot(a, b, times[a], times[b]) for a, b in zip(starts, [*starts[1:], count], strict=True)]
        return Footage(
            video.width, video.height, times[-1], count, video.frame_rate, None, None, video.has_sound, found
        )
