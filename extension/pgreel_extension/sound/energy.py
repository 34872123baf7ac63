"""The log energy of sound, in all and by frequency band."""

import numpy as np
from numpy.typing import NDArray

SPAN = 400
"""Samples to one measurement: 25 ms at 16 kHz."""
SILENCE = -22.0
"""A log energy below the last bit of 16-bit sound. Encoders and editors pad with it; no microphone records it."""
BAND_EDGES = (1, 3, 6, 12, 25, 50, 100, 150)
"""Where each band starts, in steps of 40 Hz."""


def log_energies(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each whole span, the natural log of its mean square: in all, then in each band. At least SILENCE."""
    spans = np.nan_to_num(samples[: len(samples) // SPAN * SPAN]).clip(-1e3, 1e3).reshape(-1, SPAN)
    spans -= spans.mean(axis=1, keepdims=True)
    power = np.abs(np.fft.rfft(spans * np.hanning(SPAN).astype(np.float32))) ** 2 * (16 / 3 / SPAN**2)
    energies = np.column_stack([np.mean(spans**2, axis=1), np.add.reduceat(power, BAND_EDGES, axis=1)])
    return np.maximum(np.log(energies + 1e-30), SILENCE).astype(np.float32)


def functionals(log_energy: NDArray[np.float32]) -> list[float] | None:
    """Minimum, range, mean and standard deviation of the spans that are not silent; None if there are none."""
    heard = log_energy[log_energy > SILENCE].astype(np.float64)
    return [float(each) for each in (heard.min(), np.ptp(heard), heard.mean(), heard.std())] if len(heard) else None


def log_energy_figures(samples: NDArray[np.float32]) -> list[float] | None:
    """The four figures of a stretch of mono sound at 16 kHz."""
    return functionals(log_energies(samples)[:, 0])
