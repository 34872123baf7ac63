"""The default features of a moment: how it looks, moves and sounds.

Every scale here is a constant, so a moment's features never depend on what else was loaded.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.ranking.context import smoothed
from pgreel_extension.ranking.solver import Floats

APPEARANCE, MOTION, SOUND = 384, 33, 14
DIMENSIONS = APPEARANCE + MOTION + SOUND
FLOW_GRID = (32, 18)
SLOW = 0.03
"""Speeds, in picture sizes a second, count in proportion below this and by their logarithm above."""
MOTION_SCALE = 0.3
SOUND_SCALE = 0.1


class Series(NamedTuple):
    """Rows of values that each stand for a stretch of time, in time order."""

    starts: Floats
    ends: Floats
    values: NDArray[np.float32]

    def inside(self, start_s: float, end_s: float) -> NDArray[np.float32]:
        """The rows that lie wholly in a range."""
        return self.values[self.starts.searchsorted(start_s - 1e-6) : self.ends.searchsorted(end_s + 1e-6)]

    def mean(self, start_s: float, end_s: float) -> Floats:
        """The mean over a range, by the time that each row shares with it; zeros without any."""
        rows = slice(self.ends.searchsorted(start_s, "right"), self.starts.searchsorted(end_s))
        shared = np.minimum(self.ends[rows], end_s) - np.maximum(self.starts[rows], start_s)
        return shared @ self.values[rows] / max(shared.sum(), 1e-9)


def flow_figures(flows: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each field of velocities on FLOW_GRID: mean speeds in all, of the camera and of the rest; then details."""
    count, (width, height) = len(flows), FLOW_GRID
    velocity = flows.reshape(count, height * width, 2)
    camera = np.median(velocity, axis=1)
    own = velocity - camera[:, None]
    speed = np.hypot(own[..., 0], own[..., 1])

    places = np.stack(np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height)), axis=-1).reshape(-1, 2)
    zoom, roll = (np.einsum("npc,pc->n", own, field) / len(places) for field in (places, places[:, ::-1] * (1, -1)))
    thirds = speed.reshape(count, height, width)[..., 1:-1].reshape(count, 3, height // 3, 3, width // 3)
    columns = [
        np.hypot(velocity[..., 0], velocity[..., 1]).mean(axis=1),
        np.hypot(*camera.T),
        speed.mean(axis=1),
        np.quantile(speed, 0.98, axis=1),
        np.maximum(np.column_stack([camera, -camera, zoom, -zoom]), 0),
        np.abs(roll),
        np.maximum(np.concatenate([own, -own], axis=2), 0).mean(axis=1),
        thirds.mean(axis=(2, 4)).reshape(count, 9),
    ]
    return np.column_stack(columns).astype(np.float32)


def describe(moments: Sequence[Sequence[float]], looks: Series, flows: Series, energies: Series) -> NDArray[np.float32]:
    """One row for each start and end, from embeddings of keyframes, `flow_figures` and `sound.log_energies`."""
    appearance = np.array([looks.mean(*moment) for moment in moments])
    paces = flows._replace(values=np.log1p(flows.values / SLOW))
    motion = np.array([_motion(paces.mean(*moment), paces.inside(*moment)) for moment in moments])
    sound = np.array([_sound(energies.inside(*moment)) for moment in moments])
    # Cameras differ in gain, so sound counts against the video's own. Without any, a moment is average.
    heard = sound.any(axis=1, keepdims=True)
    sound = heard * (sound - sound.sum(axis=0) / max(heard.sum(), 1))
    features = np.hstack([appearance, MOTION_SCALE * motion, SOUND_SCALE * sound], dtype=np.float32)
    return smoothed(features, np.mean(moments, axis=1))


def _motion(mean: Floats, paces: Floats) -> Floats:
    """The means, and how the three main speeds peak, vary and rise."""
    main = paces[:, :3] if len(paces) else mean[None, :3]
    rise = np.linspace(-1, 1, len(main)) @ (main - main.mean(axis=0)) / len(main)
    return np.concatenate([mean[:4], mean[4:] / 2, np.quantile(main, 0.9, axis=0), main.std(axis=0), rise])


def _sound(energies: Floats) -> Floats:
    """Loudness: its mean, floor, peak, deviation and onsets; then the spectrum's shape and how it changes."""
    if len(energies) < 2:
        return np.zeros(SOUND)
    level, changes = energies[:, 0], np.diff(energies, axis=0)
    loudness = [level.mean(), *np.quantile(level, [0.05, 0.98]), level.std(), np.quantile(changes[:, 0], 0.98)]
    return np.concatenate([loudness, (energies[:, 1:].mean(axis=0) - level.mean()) / 2, [np.abs(changes).mean()]])
