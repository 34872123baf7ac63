"""A music track under a film."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import av
import numpy as np

from pgreel.media.decoding.sound import Samples, SoundDecoder
from pgreel.media.rendering.loudness import SAMPLE_RATE, gain_of, leveling_gain
from pgreel_extension.runtime.errors import InputError

MAX_MUSIC_S = 1200
"""A longer track starts again from here, since it is held in memory."""
FADE_OUT_S = 2.0
FOOTAGE_DB, UNDER_SPEECH_DB = -8.0, -14.0
"""How much quieter the footage is while the music leads, and the music while someone speaks."""

# Only formats that hold their own sound: a playlist would open other files, or the network.
_FORMATS = "aac,ac3,aiff,ape,asf,au,caf,eac3,flac,matroska,mov,mp3,ogg,w64,wav,wv"
_DUCKING_S = 0.3


def read_music(path: Path, length_s: float) -> Samples:
    """Up to so many seconds of a file's first sound track, in stereo."""
    options = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
    parts: list[Samples] = []
    try:
        with av.open(f"file:{path.absolute()}", container_options=options) as file:
            if not file.streams.audio:
                raise InputError(f"{path} has no sound to use as music")
            stream, count = file.streams.audio[0], 0
            decoder = SoundDecoder(stream, 0.0, SAMPLE_RATE, 2)
            for packet in file.demux(stream):
                for _, samples in decoder.decode(packet if packet.size else None):
                    parts.append(samples)
                    count += samples.shape[1]
                if count >= min(length_s, MAX_MUSIC_S) * SAMPLE_RATE:
                    break
    except av.FFmpegError as error:
        raise InputError(f"{path} cannot be read as music: {error.strerror}") from None
    if not parts:
        raise InputError(f"{path} has no sound to use as music")
    return np.hstack(parts)


class Music:
    """A track that repeats as often as needed, gives way to speech, and fades out with the film."""

    def __init__(self, path: Path, length_s: float, speech: Sequence[tuple[float, float]]) -> None:
        self._samples, self._length_s, self._speech = read_music(path, length_s), length_s, speech
        self._samples *= leveling_gain(np.array_split(self._samples, 1 + self._samples.shape[1] // 2**21, axis=1))

    def mixed_with(self, footage: Samples, first: int) -> Samples:
        """Add the music to the film's sound, given from sample `first` on."""
        numbers = np.arange(first, first + footage.shape[1])
        times = numbers / SAMPLE_RATE
        spoken = np.zeros(len(times))
        for start_s, end_s in self._speech:
            if start_s - _DUCKING_S < times[-1] and times[0] < end_s + _DUCKING_S:
                spoken = np.maximum(spoken, np.clip(1 + np.minimum(times - start_s, end_s - times) / _DUCKING_S, 0, 1))
        fade = np.clip((self._length_s - times) / min(FADE_OUT_S, self._length_s / 4), 0, 1)
        music = self._samples.take(numbers, axis=1, mode="wrap") * fade
        music *= np.interp(spoken, (0, 1), (1, gain_of(UNDER_SPEECH_DB)))
        return (music + footage * np.interp(spoken, (0, 1), (gain_of(FOOTAGE_DB), 1))).astype(np.float32)
