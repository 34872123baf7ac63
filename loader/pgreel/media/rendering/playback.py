"""One clip as a film shows it: its pictures at the film's rate and size, and its sound."""

from __future__ import annotations

import itertools
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial

import numpy as np

from pgreel.media.decoding.frames import VideoFrame, resize
from pgreel.media.decoding.reader import Video, open_video
from pgreel.media.decoding.sound import Samples
from pgreel.media.rendering.clips import Clip
from pgreel.media.rendering.framing import between_bars, follow_action, needs_crop
from pgreel.media.rendering.loudness import SAMPLE_RATE, leveling_gain
from pgreel.media.rendering.style import Size
from pgreel_extension.images.pictures import Picture, read_picture
from pgreel_extension.runtime.errors import InputError, PgreelError

_SOUND_STEP = 60 * SAMPLE_RATE


def pictures(clip: Clip, rate: Fraction, size: Size, may_crop: bool) -> Generator[Picture]:
    """For each frame of the film, the source frame that is showing at its middle."""
    source, cropped = clip.source, may_crop and needs_crop(clip.source, size)
    with _opened(clip) as video:
        if video is None:
            render = partial(resize, read_picture(source.path.read_bytes()))
            still = (
                follow_action([(0, render)], source, size).cut(render, 0)
                if cropped
                else between_bars(render, source, size)
            )
            yield from itertools.repeat(still, clip.length(rate))
            return
        shown = ((frame.time_s, frame.rgb) for frame in _shown_frames(video, clip, rate))
        crop = follow_action(shown, source, size) if cropped else None
        rendered = None
        for frame in _shown_frames(video, clip, rate):
            if frame is not rendered:
                picture = crop.cut(frame.rgb, frame.time_s) if crop else between_bars(frame.rgb, source, size)
                rendered = frame
            yield picture


def sound(clip: Clip, rate: Fraction, count: int, level: bool) -> Generator[Samples]:
    """So many stereo samples, in stretches of up to a minute."""
    with _opened(clip) as video:
        gain = leveling_gain(_sound(video, clip, rate, count)) if level else 1
        for samples in _sound(video, clip, rate, count):
            yield samples * np.float32(gain)


@contextmanager
def _opened(clip: Clip) -> Iterator[Video | None]:
    """The clip's video, or None for a still. Any failure names the file."""
    try:
        if clip.source.is_still:
            yield None
        else:
            with open_video(clip.source.path, threads=2) as video:
                yield video
    except InputError as error:
        raise PgreelError(f"{clip.source.path}: {error}") from None


def _sound(video: Video | None, clip: Clip, rate: Fraction, count: int) -> Iterator[Samples]:
    """At the source's own rate, the pictures begin with a whole frame. At another, they begin at the clip's time."""
    start_s = float(clip.start_frame / rate) if rate == clip.source.rate else clip.start_s
    for first in range(0, count, _SOUND_STEP):
        length, from_s = min(_SOUND_STEP, count - first), start_s + first / SAMPLE_RATE
        if video is None:
            yield np.zeros((2, length), np.float32)
        else:
            yield np.nan_to_num(video.sound(from_s, from_s + length / SAMPLE_RATE, SAMPLE_RATE, channels=2))


def _shown_frames(video: Video, clip: Clip, rate: Fraction) -> Iterator[VideoFrame]:
    last_s = max(clip.start_s, clip.end_s - 0.001)
    frames = _frames_from(video, clip.start_s)
    showing, coming = next(frames), next(frames, None)
    for number in range(clip.length(rate)):
        time_s = min(clip.start_s + (number + 0.5) / rate, last_s)
        while coming is not None and coming.time_s <= time_s + 1e-6:
            showing, coming = coming, next(frames, None)
        yield showing


def _frames_from(video: Video, start_s: float) -> Iterator[VideoFrame]:
    """From the frame that is showing at this time. At a variable rate, it may have come up long before."""
    back_s = 0.0
    while True:
        frames = video.frames(max(0.0, start_s - back_s))
        first = next(frames, None)
        if first is not None and (first.time_s <= start_s + 0.001 or back_s >= start_s):
            return itertools.chain([first], frames)
        if back_s >= start_s:
            raise InputError("no frame can be decoded")
        back_s = max(0.1, 8 * back_s)
