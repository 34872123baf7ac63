"""Joining clips into an MP4 that any player opens: H.264 in BT.709, with stereo AAC."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from numpy.typing import NDArray

from pgreel.media.decoding.frames import VideoFrame, resize
from pgreel.media.decoding.reader import Video, open_video
from pgreel.media.rendering.clips import Clip, Source, prevailing
from pgreel_extension.images.pictures import Picture, read_picture
from pgreel_extension.runtime.errors import InputError, PgreelError

SAMPLE_RATE = 48_000
MAX_SIDE = 4096
_FADE_SAMPLES = 240  # 5 ms at each cut, or the join clicks.
_SOUND_STEP = 60 * SAMPLE_RATE
_BT709 = 1


def write_mp4(
    clips: Sequence[Clip], path: Path, rate: Fraction, max_height: int | None, advance: Callable[[], None]
) -> None:
    """`advance` is called once for each frame."""
    width, height = prevailing(clips, lambda source: (source.width, source.height))
    scale = min(1, (max_height or height) / height, MAX_SIDE / max(width, height))
    try:
        with av.open(f"file:{path}", "w", format="mp4", options={"movflags": "+faststart"}) as container:
            film = _Film(container, rate, _even(width * scale), _even(height * scale))
            for clip in clips:
                try:
                    for picture in film.play(clip):
                        film.add_picture(picture)
                        advance()
                except InputError as error:
                    raise PgreelError(f"{clip.source.path}: {error}") from None
            container.mux([*film.video.encode(), *film.audio.encode()])
    except av.FFmpegError as error:
        raise PgreelError(f"the MP4 could not be written: {error.strerror}") from None


class _Film:
    def __init__(self, container: av.container.OutputContainer, rate: Fraction, width: int, height: int) -> None:
        self.container, self.rate, self.size = container, rate, (width, height)
        self.video = container.add_stream("libx264", rate=rate, options={"preset": "veryfast", "crf": "19"})
        codec = self.video.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = ColorRange.MPEG
        codec.thread_type = "FRAME"  # PyAV's default, slices, keeps the encoder idle while a frame is decoded.
        self.audio = container.add_stream("aac", rate=SAMPLE_RATE, layout="stereo")
        self.audio.codec_context.bit_rate = 160_000
        self.converter = VideoReformatter()
        self.frames = self.samples = 0

    def play(self, clip: Clip) -> Iterator[Picture]:
        """Add a clip's sound, and give its pictures."""
        source, size = clip.source, self.size
        if source.is_still:
            self._add_sound(None, clip)
            still = _fitted(partial(resize, read_picture(source.path.read_bytes())), source, *size)
            yield from itertools.repeat(still, clip.length(self.rate))
            return
        with open_video(source.path) as video:
            self._add_sound(video, clip)
            yield from _pictures(video, clip, self.rate, size)

    def add_picture(self, picture: Picture) -> None:
        frame = self.converter.reformat(
            av.VideoFrame.from_ndarray(picture, "rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        frame.pts, frame.time_base = self.frames, 1 / self.rate
        self.container.mux(self.video.encode(frame))
        self.frames += 1

    def _add_sound(self, video: Video | None, clip: Clip) -> None:
        """Its length is counted from the film's start, so it never drifts."""
        count = round((self.frames + clip.length(self.rate)) / self.rate * SAMPLE_RATE) - self.samples
        for samples in _sound(video, clip, self.rate, count):
            frame = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
            frame.sample_rate, frame.pts, frame.time_base = SAMPLE_RATE, self.samples, Fraction(1, SAMPLE_RATE)
            self.container.mux(self.audio.encode(frame))
            self.samples += frame.samples


def _sound(video: Video | None, clip: Clip, rate: Fraction, count: int) -> Iterator[NDArray[np.float32]]:
    """At the source's own rate, the pictures begin with a whole frame. At another, they begin at the clip's time."""
    start_s = float(clip.start_frame / rate) if rate == clip.source.rate else clip.start_s
    for first in range(0, count, _SOUND_STEP):
        numbers = np.arange(first, min(first + _SOUND_STEP, count))
        if video is None:
            yield np.zeros((2, len(numbers)), np.float32)
            continue
        from_s = start_s + first / SAMPLE_RATE
        samples = video.sound(from_s, from_s + len(numbers) / SAMPLE_RATE, SAMPLE_RATE, channels=2)
        fade = np.minimum(np.minimum(numbers, count - 1 - numbers) / _FADE_SAMPLES, 1)
        yield np.ascontiguousarray(samples * fade, np.float32)


def _pictures(video: Video, clip: Clip, rate: Fraction, size: tuple[int, int]) -> Iterator[Picture]:
    """For each frame of the film, the source frame that is showing at its middle."""
    last_s = max(clip.start_s, clip.end_s - 0.001)
    frames = _frames_from(video, clip.start_s)
    showing, coming, picture = next(frames), next(frames, None), None
    for number in range(clip.length(rate)):
        time_s = min(clip.start_s + (number + 0.5) / rate, last_s)
        while coming is not None and coming.time_s <= time_s + 1e-6:
            showing, coming, picture = coming, next(frames, None), None
        if picture is None:
            picture = _fitted(showing.rgb, clip.source, *size)
        yield picture


def _fitted(render: Callable[[int, int], Picture], source: Source, width: int, height: int) -> Picture:
    """A picture of the source, between black bars if its shape differs."""
    scale = min(width / source.width, height / source.height)
    inner_width, inner_height = (
        whole if whole - side * scale < 2 else _even(side * scale)
        for whole, side in ((width, source.width), (height, source.height))
    )
    top, left = (height - inner_height) // 4 * 2, (width - inner_width) // 4 * 2
    picture = np.zeros((height, width, 3), np.uint8)
    picture[top : top + inner_height, left : left + inner_width] = render(inner_width, inner_height)
    return picture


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


def _even(pixels: float) -> int:
    return max(2, int(pixels + 0.5) // 2 * 2)
