"""Keeping the k best shots during a scan."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.runtime.errors import InputError

CANDIDATE = np.dtype([("distance", "f8"), ("shot_id", "i8"), ("keyframe_id", "i8"), ("tile", "i8")])


def candidates_of(distances: Any, shot_ids: Any, keyframe_ids: Any = 0) -> NDArray[Any]:
    candidates = np.zeros(len(distances), CANDIDATE)
    candidates["distance"], candidates["shot_id"], candidates["keyframe_id"] = distances, shot_ids, keyframe_ids
    return candidates


class BestShots:
    """The nearest candidate of each of the k nearest shots. Equal distances go by shot id, and then by keyframe id."""

    def __init__(self, k: int, shot_ids: Sequence[int | None] | None = None) -> None:
        if k < 0:
            raise InputError(f"k is the number of results and cannot be {k}")
        self.allowed = np.unique(np.array([each for each in shot_ids or () if each is not None], np.int64))
        """The only shots that count, in rising order. Empty for all."""
        self.wants_none = k == 0 or (shot_ids is not None and not len(self.allowed))
        self.worst, self.worst_shot = np.inf, int(np.iinfo(np.int64).max)
        """A candidate that comes after this distance and shot cannot be among the best, so a scan may skip it."""
        self._k, self._parts, self._room = k, list[bytes](), k

    def add(self, candidates: NDArray[Any]) -> None:
        if len(self.allowed):
            ids = candidates["shot_id"]
            candidates = candidates[self.allowed.take(self.allowed.searchsorted(ids), mode="clip") == ids]
        self._parts.append(candidates.tobytes())
        self._room -= len(candidates)
        if self._room <= 0:
            self._prune()

    def ranked(self) -> NDArray[Any]:
        """The best so far, as rows of CANDIDATE."""
        found = self._prune()
        found = found.take(np.lexsort((found["keyframe_id"], found["shot_id"], found["distance"])))
        return found.take(np.sort(np.unique(found["shot_id"], return_index=True)[1])[: self._k])

    def _prune(self) -> NDArray[Any]:
        """Keep only the nearest candidates of the k nearest shots. It sorts by shot alone, which is nearly done."""
        found = np.frombuffer(b"".join(self._parts), CANDIDATE)  # Much quicker than concatenating records.
        order = found["shot_id"].argsort(kind="stable")
        shot_ids, distances = found["shot_id"][order], found["distance"][order]
        starts = np.flatnonzero(np.diff(shot_ids, prepend=shot_ids[:1] - 1))
        least = np.minimum.reduceat(distances, starts)
        if 0 < self._k <= len(least):
            self.worst = float(np.partition(least, self._k - 1)[self._k - 1])
            tied = shot_ids[starts[least == self.worst]]
            self.worst_shot = int(tied[self._k - np.count_nonzero(least < self.worst) - 1])
        is_kept = distances == least.repeat(np.diff(starts, append=len(found)))
        is_kept &= (distances < self.worst) | ((distances == self.worst) & (shot_ids <= self.worst_shot))
        kept = found.take(order[is_kept])
        self._parts, self._room = [kept.tobytes()], max(self._k, len(kept)) + 1
        return kept
