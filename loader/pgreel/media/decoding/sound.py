"""Sound in any layout, as mono or stereo at one rate, on the picture's timeline."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from functools import cache

import av
import numpy as np
from numpy.typing import NDArray

from pgreel.media.decoding.container import Packet, seconds

Samples = NDArray[np.float32]
Stretch = tuple[float, Samples]
"""A start time, and channels × samples."""

_DRIFT_S = 0.08
_OPENING_DRIFT_S = 0.03  # A fragmented MP4 delays its sound by a gap after the first frame.


class SoundDecoder:
    """Turns one track's packets into stretches of up to a second, which never overlap or precede time 0."""

    def __init__(self, stream: av.AudioStream, origin_s: float, rate: int, channels: int) -> None:
        self._stream, self._origin_s, self._rate, self._channels = stream, origin_s, rate, channels
        self._tick_s = seconds(1, stream)
        self._waiting = av.AudioFifo()  # A call of the resampler costs more than the few samples of one frame.
        self._resampler: av.AudioResampler | None = None
        self._form: tuple[str, str, int] | None = None
        self._due_s = 0.0  # of the next decoded frame
        self._position = 0  # of the next resampled sample
        self._given = 0  # the end of the last stretch

    def decode(self, packet: Packet | None) -> Iterator[Stretch]:
        """Take a packet, or None at the end. A damaged packet leaves a gap."""
        try:
            frames = self._stream.decode(packet)
        except av.FFmpegError:
            frames = []
        for frame in frames:
            time_s = self._due_s if frame.pts is None else frame.pts * self._tick_s - self._origin_s
            form = (frame.format.name, frame.layout.name, frame.sample_rate)
            if form != self._form or abs(time_s - self._due_s) > (_DRIFT_S if self._given else _OPENING_DRIFT_S):
                # Drop buffered samples that a wrong timestamp put ahead: they would hide all sound up to there.
                if self._position <= max(self._given, time_s * self._rate):
                    yield from self._resample(ending=True)
                self._waiting = av.AudioFifo()
                self._resampler = av.AudioResampler("flt", frame.layout, self._rate, frame_size=self._rate)
                self._form, self._due_s, self._position = form, time_s, round(time_s * self._rate)
            self._due_s += frame.samples / frame.sample_rate
            frame.pts = None
            self._waiting.write(frame)
            if self._waiting.samples > frame.sample_rate:
                yield from self._resample()
        if packet is None:
            yield from self._resample(ending=True)

    def _resample(self, *, ending: bool = False) -> Iterator[Stretch]:
        if self._resampler is None:
            return
        parts = []
        with contextlib.suppress(av.FFmpegError):
            if frame := self._waiting.read():
                parts += self._resampler.resample(frame)
            if ending:
                parts += self._resampler.resample(None)
        for part in parts:
            names = tuple(channel.name for channel in part.layout.channels)
            start, self._position = self._position, self._position + part.samples
            if self._position > self._given:
                first = max(start, self._given)
                samples = np.asarray(part.to_ndarray(), np.float32).reshape(-1, len(names))[first - start :]
                samples = np.nan_to_num(samples, posinf=0, neginf=0)
                self._given = self._position
                yield first / self._rate, downmix(names, self._channels) @ samples.T


@cache
def downmix(names: tuple[str, ...], channels: int) -> Samples:
    """Weights that cannot clip: sides go to their side, the center and unnamed channels to both, the LFE nowhere."""
    weights = np.zeros((2, len(names)), np.float32)
    for index, name in enumerate(names):
        side = name.removesuffix("C")[-1:]
        if not name.startswith("LFE") or len(names) == 1:
            weights[:, index] = (side != "R", side != "L")
            weights[:, index] *= 1 if name in ("FL", "FR") else 0.5**0.5
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-6)
    return weights if channels == 2 else weights.mean(axis=0, keepdims=True)
