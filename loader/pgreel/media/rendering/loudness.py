"""Measuring loudness as ITU-R BS.1770 does, and keeping peaks from clipping."""

from collections.abc import Iterable

import numpy as np

from pgreel.media.decoding.sound import Samples

SAMPLE_RATE = 48_000
TARGET_LUFS = -20.0
MAX_BOOST_DB = 24.0
SILENT_LUFS = -60.0
"""Anything quieter is the noise of a silent room, and stays as it is."""
CEILING = 0.84
"""1.5 dB below full scale, since encoding adds to peaks."""

_BLOCK = SAMPLE_RATE // 10
_PEAK_BLOCK = SAMPLE_RATE // 100
_K_FILTERS = (
    ((1.53512485958697, -2.69169618940638, 1.19839281085285), (1, -1.69065929318241, 0.73248077421585)),
    ((1, -2, 1), (1, -1.99004745483398, 0.99007225036621)),
)
_K_WEIGHTS = np.prod([np.abs(np.fft.rfft(b, _BLOCK) / np.fft.rfft(a, _BLOCK)) ** 2 for b, a in _K_FILTERS], axis=0)


def loudness(stretches: Iterable[Samples]) -> float:
    """The gated loudness of stereo sound, in LUFS; minus infinity for silence."""
    tenths = np.concatenate([np.zeros(0), *map(_powers, stretches)])
    powers = np.convolve(tenths, np.full(4, 0.25), "valid") if len(tenths) >= 4 else tenths
    if not len(powers := powers[powers > 1e-7]):
        return -np.inf
    return float(-0.691 + 10 * np.log10(powers[powers > powers.mean() / 10].mean()))


def _powers(samples: Samples) -> Samples:
    blocks = samples[:, : samples.shape[1] // _BLOCK * _BLOCK].reshape(len(samples), -1, _BLOCK)
    return (np.abs(np.fft.rfft(blocks)) ** 2 @ _K_WEIGHTS).sum(axis=0) * 2 / _BLOCK**2


def leveling_gain(stretches: Iterable[Samples]) -> float:
    """The factor that brings sound to TARGET_LUFS."""
    lufs = loudness(stretches)
    return 1.0 if lufs < SILENT_LUFS else gain_of(min(TARGET_LUFS - lufs, MAX_BOOST_DB))


def gain_of(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def limited(samples: Samples) -> Samples:
    """The sound, turned down smoothly round each peak that exceeds CEILING."""
    starts = np.arange(0, samples.shape[1], _PEAK_BLOCK)
    peaks = np.maximum.reduceat(np.abs(samples).max(axis=0), starts)
    if peaks.max() <= CEILING:
        return samples
    allowed = np.pad(CEILING / np.maximum(peaks, CEILING), 5, "edge")
    lowest = np.lib.stride_tricks.sliding_window_view(allowed, 7).min(axis=1)
    gains = np.convolve(lowest, np.full(5, 0.2), "valid")
    return (samples * np.interp(np.arange(samples.shape[1]), starts + _PEAK_BLOCK / 2, gains)).astype(np.float32)
