"""The log energy of each shot's sound, from which a model tells indoor from outdoor."""

import numpy as np
from numpy.typing import NDArray
from pgvector import Vector

from pgreel.database.connection import Connection
from pgreel.database.copy import copy_rows
from pgreel.ingest.features import Feature, StoredVideo
from pgreel.media.footage import SOUND_RATE, Watcher
from pgreel_extension.ranking.description import Series
from pgreel_extension.sound import energy as sound


class Listener(Watcher):
    listens = True

    def __init__(self) -> None:
        self._measured: list[Series] = []
        self._waiting: list[NDArray[np.float32]] = [np.zeros(0, np.float32)]
        self._start_s, self._count = 0.0, 0

    def hear(self, time_s: float, samples: NDArray[np.float32]) -> None:
        if abs(self._start_s + self._count / SOUND_RATE - time_s) > 0.05:  # A gap in the track.
            self._measure()
            self._waiting, self._start_s, self._count = [], time_s, 0
        self._waiting.append(samples)
        self._count += len(samples)
        if self._count > 10 * SOUND_RATE:
            self._measure()

    def _measure(self) -> None:
        samples = np.concatenate(self._waiting)
        energies = sound.log_energies(samples)
        edges = self._start_s + np.arange(len(energies) + 1) * sound.SPAN / SOUND_RATE
        self._measured.append(Series(edges[:-1], edges[1:], energies))
        rest = samples[len(energies) * sound.SPAN :]
        self._waiting, self._start_s, self._count = [rest], edges[-1], len(rest)

    def energies(self) -> Series:
        """The log energies of all that was heard."""
        self._measure()
        starts, ends, values = (np.concatenate(part) for part in zip(*self._measured, strict=True))
        order = np.argsort(starts, kind="stable")
        return Series(starts[order], ends[order], values[order])


class Sound(Feature):
    name = "sound"
    always = True

    def watch(self) -> Listener:
        return Listener()

    def store(self, connection: Connection, video: StoredVideo) -> None:
        energies = video.watcher.energies()
        rows = []
        for shot_id, shot in zip(video.shot_ids, video.footage.shots, strict=True):
            if figures := sound.functionals(energies.inside(shot.start_s, shot.end_s)[:, 0]):
                rows.append((shot_id, Vector(np.array(figures))))
        if rows:
            copy_rows(connection, "reel_features.sound", {"shot_id": "int8", "part_1": "vector"}, rows)


FEATURE = Sound
