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
        self._k, self._parts, self._until_sort = k, list[bytes](), k

    def add(self, candidates: NDArray[Any]) -> None:
        if len(self.allowed):
            ids = candidates["shot_id"]
            candidates = candidates[self.allowed.take(self.allowed.searchsorted(ids), mode="clip") == ids]
        self._parts.append(candidates.tobytes())
        self._until_sort -= len(candidates)
        if self._until_sort <= 0:
            self.ranked()

    def ranked(self) -> NDArray[Any]:
        """The best so far, as rows of CANDIDATE."""
        found = np.frombuffer(b"".join(self._parts), CANDIDATE)  # Much quicker than concatenating records.
        found = found[np.lexsort((found["keyframe_id"], found["shot_id"], found["distance"]))]
        best = found[np.sort(np.unique(found["shot_id"], return_index=True)[1])[: self._k]]
        self._parts, self._until_sort = [best.tobytes()], self._k + 1
        if 0 < len(best) == self._k:
            self.worst, self.worst_shot = best[-1].item()[:2]
        return best
