"""Choosing among a file's sound tracks, and joining those that are channels of one recording."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import numpy as np

from pgreel.media.decoding.container import Container, Packet, is_default, seconds
from pgreel.media.decoding.sound import Samples, SoundDecoder, Stretch, downmix

Tracks = dict[int, str | None]
"""By stream index, the channel that a mono track stands for; None for a track that is whole by itself."""

_TRIAL_S = 30.0
_SILENCE = 0.001  # -60 dB
_LONGEST_WAIT_S = 10  # For a track that lags behind the others in the file, or has ended.


class TrackMixer:
    """Turns the packets of the chosen tracks into stretches, as SoundDecoder does for one."""

    def __init__(self, container: Container, tracks: Tracks, origin_s: float, rate: int, channels: int) -> None:
        self._rate = rate
        self._decoders = {
            stream.index: SoundDecoder(stream, origin_s, rate, 1 if tracks[stream.index] else channels)
            for stream in container.sounds
            if stream.index in tracks
        }
        self._weights = dict(zip(tracks, downmix(tuple(map(str, tracks.values())), channels).T, strict=True))
        self._mix: Samples = np.zeros((channels, 0), np.float32)
        self._start = 0  # The position of the mix's first sample.
        self._ends = dict.fromkeys(tracks, 0)

    def decode(self, packet: Packet | None) -> Iterator[Stretch]:
        """Take a packet, or None at the end."""
        for index in self._decoders if packet is None else [packet.stream_index]:
            for time_s, samples in self._decoders[index].decode(packet):
                if len(self._decoders) == 1:
                    yield time_s, samples
                else:
                    yield from self._add(index, round(time_s * self._rate), self._weights[index][:, None] * samples)
        if packet is None:
            yield from self._give(max(self._ends.values()))

    def _add(self, index: int, start: int, samples: Samples) -> Iterator[Stretch]:
        yield from self._give(start - _LONGEST_WAIT_S * self._rate)
        self._ends[index] = start + samples.shape[1]
        if (last := self._ends[index] - self._start) > 0:
            first = max(0, start - self._start)
            self._mix = np.pad(self._mix, ((0, 0), (0, max(0, last - self._mix.shape[1]))))
            self._mix[:, first:last] += samples[:, first - last :]
        yield from self._give(min(self._ends.values()))

    def _give(self, until: int) -> Iterator[Stretch]:
        if until > self._start:
            done, self._mix = np.hsplit(self._mix, [until - self._start])
            for offset in range(0, done.shape[1], self._rate):
                yield (self._start + offset) / self._rate, done[:, offset : offset + self._rate]
            self._start = until


def choose_tracks(path: Path, container: Container) -> Tracks:
    """The first choice that is not silent for its first 30 seconds. Empty for a file without sound."""
    choices = _choices(container)
    if len(choices) < 2:
        return choices[0] if choices else {}
    heard = set()
    with contextlib.closing(Container(path)) as trial:
        decoders = {
            stream.index: SoundDecoder(stream, seconds(stream.start_time or 0, stream), 8000, 2)
            for stream in trial.sounds
        }

        def listen(index: int, packet: Packet | None) -> None:
            if any(np.abs(samples).max() > _SILENCE for _, samples in decoders[index].decode(packet)):
                heard.add(index)

        start_s = seconds(trial.video.start_time or 0, trial.video)
        for packet in trial.packets():
            if packet.stream_index in decoders:
                listen(packet.stream_index, packet)
            if heard & choices[0].keys() or trial.reached_s > start_s + _TRIAL_S:
                break
        for index in decoders:
            listen(index, None)
    return next((tracks for tracks in choices if heard & tracks.keys()), choices[0])


def _choices(container: Container) -> list[Tracks]:
    """Each track by itself, default ones first, unless they are channels: all if they are named, or else in pairs."""
    sounds = container.sounds
    if container.format not in ("mxf", "mov") or not _are_channels(sounds):
        return [{stream.index: None} for stream in sorted(sounds, key=lambda stream: not is_default(stream))]
    names = {stream.index: stream.codec_context.layout.channels[0].name for stream in sounds}
    if len(set(names.values())) == len(names):
        return [{**names}]
    pairs = [sounds[at : at + 2] for at in range(0, len(sounds), 2)]
    return [{pair[0].index: "FL", pair[1].index: "FR"} if pair[1:] else {pair[0].index: None} for pair in pairs]


def _are_channels(sounds: Sequence[av.AudioStream]) -> bool:
    """Cameras and broadcast masters store each channel as an uncompressed mono track."""
    are_plain = all(
        each.codec_context.layout.nb_channels == 1 and each.codec_context.name.startswith("pcm_") for each in sounds
    )
    return are_plain and len(sounds) > 1 and len({each.language for each in sounds} - {None, "und"}) < 2
