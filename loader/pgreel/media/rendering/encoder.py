"""Joining clips into an MP4 that any player opens: H.264 in BT.709, with stereo AAC."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from pgreel.media.decoding.ahead import ahead
from pgreel.media.decoding.sound import Samples
from pgreel.media.rendering import playback
from pgreel.media.rendering.layout import Slot
from pgreel.media.rendering.loudness import SAMPLE_RATE, limited
from pgreel.media.rendering.music import Music
from pgreel.media.rendering.style import Size, Style
from pgreel_extension.images.pictures import Picture
from pgreel_extension.runtime.errors import PgreelError

_FADE_SAMPLES = 240  # 5 ms at each hard cut, or the join clicks.
_BT709 = 1
_AHEAD = 12  # Pictures that are decoded while earlier ones are encoded.


def write_mp4(
    slots: Sequence[Slot],
    path: Path,
    rate: Fraction,
    size: Size,
    style: Style,
    speech: Sequence[tuple[float, float]],
    advance: Callable[[], None],
) -> None:
    """`speech` has the times in the film at which music gives way. `advance` is called once for each frame."""
    music = style.music and Music(style.music, float(slots[-1].end / rate), speech)
    sound = _sound(slots, rate, style.level)
    try:
        with (
            av.open(f"file:{path}", "w", format="mp4", options={"movflags": "+faststart"}) as container,
            closing(ahead(_pictures(slots, rate, size, may_crop=style.size is not None), _AHEAD)) as pictures,
        ):
            film = _Film(container, rate, *size)
            for picture in pictures:
                # The muxer holds back one stream until the other has caught up, so they take turns.
                while film.samples < _sample(film.frames + 1, rate):
                    samples = music.mixed_with(next(sound), film.samples) if music else next(sound)
                    film.add_sound(limited(samples) if music or style.level else samples)
                film.add_picture(picture)
                advance()
            container.mux([*film.video.encode(), *film.audio.encode()])
    except av.FFmpegError as error:
        raise PgreelError(f"the MP4 could not be written: {error.strerror}") from None


def _pictures(slots: Sequence[Slot], rate: Fraction, size: Size, may_crop: bool) -> Iterator[Picture]:
    leaving: Iterator[Picture] = iter(())
    for slot in slots:
        pictures = playback.pictures(slot.clip, rate, size, may_crop)
        for number, old in enumerate(leaving, 1):
            share = number / (slot.fade_in + 1)
            yield np.asarray(cv2.addWeighted(old, 1 - share, next(pictures), share, 0), np.uint8)
        yield from itertools.islice(pictures, slot.end - slot.start - slot.fade_in - slot.fade_out)
        leaving = pictures


def _sound(slots: Sequence[Slot], rate: Fraction, level: bool) -> Iterator[Samples]:
    """Lengths are counted from the film's start, so the sound never drifts."""
    leaving = np.zeros((2, 0), np.float32)
    for slot in slots:
        start, end = _sample(slot.start, rate), _sample(slot.end, rate)
        count, own = end - start, _sample(slot.end - slot.fade_out, rate) - start
        rise, fall = max(leaving.shape[1], _FADE_SAMPLES), max(count - own, _FADE_SAMPLES)
        first, tails = 0, []
        for samples in playback.sound(slot.clip, rate, count, level):
            numbers = np.arange(first, first + samples.shape[1])
            # Along a sine, two unrelated sounds keep their joint loudness.
            samples *= np.sin(np.pi / 2 * np.minimum(np.minimum(numbers / rise, (count - 1 - numbers) / fall), 1))
            if not first:
                samples[:, : leaving.shape[1]] += leaving
            head, tail = np.hsplit(samples, [max(0, own - first)])
            if head.size:
                yield head
            tails.append(tail)
            first += len(numbers)
        leaving = np.hstack(tails)


def _sample(frame: int, rate: Fraction) -> int:
    return round(frame / rate * SAMPLE_RATE)


class _Film:
    def __init__(self, container: av.container.OutputContainer, rate: Fraction, width: int, height: int) -> None:
        self.container, self.rate = container, rate
        self.video = container.add_stream("libx264", rate=rate, options={"preset": "veryfast", "crf": "19"})
        codec = self.video.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = ColorRange.MPEG
        codec.thread_type = "FRAME"  # PyAV's default, slices, keeps the encoder idle while a frame is decoded.
        # The default coder of newer FFmpeg releases can loop for ever on a loud tone.
        self.audio = container.add_stream("aac", rate=SAMPLE_RATE, layout="stereo", options={"aac_coder": "twoloop"})
        self.audio.codec_context.bit_rate = 160_000
        self.converter = VideoReformatter()
        self.frames = self.samples = 0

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

    def add_sound(self, samples: Samples) -> None:
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", "stereo")
        frame.sample_rate, frame.pts, frame.time_base = SAMPLE_RATE, self.samples, Fraction(1, SAMPLE_RATE)
        self.container.mux(self.audio.encode(frame))
        self.samples += frame.samples
