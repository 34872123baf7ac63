"""Reading a video's frames and sound."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from pgreel.media.footage import SOUND_RATE
from pgreel_extension.errors import InputError
from pgreel_extension.pictures import Picture


@dataclass
class VideoFrame:
    source: av.VideoFrame
    time_s: float
    duration_s: float
    number: int = 0

    def rgb(self, width: int, height: int) -> Picture:
        return self.source.to_ndarray(width=width, height=height, format="rgb24", interpolation="AREA")

    def gray(self, width: int, height: int) -> NDArray[np.uint8]:
        return self.source.to_ndarray(width=width, height=height, format="gray", interpolation="AREA")


class Video:
    def __init__(self, path: Path) -> None:
        self.path = path
        with av.open(f"file:{path}") as container:
            if not container.streams.video:
                raise InputError("no video stream")
            stream = container.streams.video[0]
            self.width, self.height = stream.width, stream.height
            self.frame_rate = Fraction(stream.guessed_rate or 25)
            self.has_sound = bool(container.streams.audio)
            self.duration_s = (container.duration or 0) / av.time_base

    def frames(self, start_s: float = 0.0, end_s: float = math.inf) -> Iterator[VideoFrame]:
        with av.open(f"file:{self.path}") as container:
            for number, frame in enumerate(container.decode(video=0)):
                time_s = float(number / self.frame_rate)
                if time_s >= end_s - 1e-4:
                    return
                if time_s >= start_s - 1e-4:
                    yield VideoFrame(frame, time_s, float(1 / self.frame_rate), number)

    def sound(self, start_s: float, end_s: float, rate: int = SOUND_RATE, channels: int = 1) -> NDArray[np.float32]:
        samples = np.zeros((channels, round((end_s - start_s) * rate)), np.float32)
        if self.has_sound:
            resampler = av.AudioResampler("fltp", "mono" if channels == 1 else "stereo", rate)
            with av.open(f"file:{self.path}") as container:
                parts = [part.to_ndarray() for frame in container.decode(audio=0) for part in resampler.resample(frame)]
            heard = np.hstack(parts)[:, round(start_s * rate) :][:, : samples.shape[1]]
            samples[:, : heard.shape[1]] = heard
        return samples


@contextmanager
def open_video(path: Path, threads: int = 1) -> Iterator[Video]:
    try:
        yield Video(path)
    except av.FFmpegError as error:
        raise InputError(error.strerror) from None
