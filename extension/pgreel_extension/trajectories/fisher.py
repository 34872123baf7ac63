"""A codebook (PCA, then a Gaussian mixture with diagonal covariances) and the Fisher vectors that it gives."""

from __future__ import annotations

import io
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

COMPONENTS = 200
REDUCED = 65
"""With COMPONENTS, this gives the paper's 26,000 values."""
MAX_ROUNDS = 40
TOLERANCE = 0.01
"""Fitting ends when a round raises the mean log-likelihood by less than this."""
MIN_VARIANCE = 0.01
"""The floor of a component's variance, as a share of the sample's variance along the same axis."""

_BATCH = 2048

Floats = NDArray[np.float32]
Statistics = NDArray[np.float64]
"""For each component, the posterior-weighted sums of 1, x and x² over descriptors. They add up over sets."""


class Codebook(NamedTuple):
    center: Floats
    axes: Floats
    """Descriptor values × reduced values, weakest first, scaled so that the sample has unit variance along each."""
    weights: Floats
    means: Floats
    variances: Floats

    @classmethod
    def fit(cls, sample: Floats, components: int = COMPONENTS, reduced: int = REDUCED) -> Codebook:
        """Learn from at least `components` descriptors, by EM from randomly drawn ones. It is deterministic."""
        center = sample.mean(0, dtype=np.float64).astype(np.float32)
        centered = sample - center
        spreads, axes = np.linalg.eigh((centered.T @ centered).astype(np.float64) / len(sample))
        spreads = np.maximum(spreads, 1e-8)
        scales = spreads[-reduced:] ** -0.5
        axes = (axes[:, -reduced:] * scales).astype(np.float32)
        points = centered @ axes
        means = points[np.random.default_rng(0).choice(len(points), components, replace=False)]
        # These variances undo the whitening, so the first round assigns points by the descriptors' own distance.
        variances = np.tile(scales**2 * spreads.sum() / reduced, (components, 1)).astype(np.float32)
        codebook = cls(center, axes, np.full(components, 1 / components, np.float32), means, variances)
        previous = -np.inf
        for _ in range(MAX_ROUNDS):
            statistics, likelihood = codebook._expect(points)
            counts, sums, squares = _parts(statistics)
            counts = counts + 1e-3  # A component may have lost all its points.
            means = sums / counts
            mixture = counts[:, 0] / counts.sum(), means, np.maximum(squares / counts - means**2, MIN_VARIANCE)
            codebook = cls(center, axes, *(part.astype(np.float32) for part in mixture))
            if likelihood - previous < TOLERANCE * len(points):
                break
            previous = likelihood
        return codebook

    @property
    def statistics_shape(self) -> tuple[int, int]:
        return len(self.means), 1 + 2 * self.means.shape[1]

    def statistics(self, descriptors: Floats) -> Statistics:
        return self._expect((descriptors - self.center) @ self.axes)[0]

    def fisher_vector(self, statistics: Statistics) -> Floats:
        """Each component's share, and the gradients by the means and the deviations; zeros for no descriptor.

        If a motion has components of its own, its gradients vanish and only the shares show it. So the shares replace
        the weakest axis's deviations. The three parts are square-rooted and given equal length.
        """
        counts, sums, squares = _parts(statistics)
        means, weights = self.means.astype(np.float64), self.weights[:, None]
        by_mean = (sums - counts * means) / np.sqrt(self.variances * weights)
        by_deviation = ((squares - 2 * means * sums + counts * means**2) / self.variances - counts) / np.sqrt(
            2 * weights
        )
        rooted = [np.sign(part) * np.sqrt(np.abs(part)) for part in (counts, by_mean, by_deviation[:, 1:])]
        scaled = [part / (3**0.5 * np.linalg.norm(part) or 1) for part in rooted]
        return np.concatenate(scaled, axis=None).astype(np.float32)

    def _expect(self, points: Floats) -> tuple[Statistics, float]:
        """The statistics of reduced descriptors, and their log-likelihood up to a constant."""
        offsets = np.log(self.weights) - (self.means**2 / self.variances + np.log(self.variances)).sum(1) / 2
        coefficients = np.hstack([offsets[:, None], self.means / self.variances, -0.5 / self.variances])
        statistics, likelihood = np.zeros(self.statistics_shape), 0.0
        for start in range(0, len(points), _BATCH):
            batch = points[start : start + _BATCH]
            powers = np.hstack([np.ones((len(batch), 1), np.float32), batch, batch**2])
            logs = powers @ coefficients.T
            best = logs.max(1, keepdims=True)
            logs -= best
            # Exact zeros for far components: subnormal numbers are slow, and a square root would magnify them.
            shares = np.exp(np.maximum(logs, -20)) * (logs > -20)
            totals = shares.sum(1, keepdims=True)
            statistics += shares.T @ (powers / totals)
            likelihood += float((best + np.log(totals)).sum(dtype=np.float64))
        return statistics, likelihood

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, **self._asdict())
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Codebook:
        return cls(**np.load(io.BytesIO(data)))


def _parts(statistics: Statistics) -> list[Statistics]:
    return np.hsplit(statistics, [1, 1 + statistics.shape[1] // 2])
