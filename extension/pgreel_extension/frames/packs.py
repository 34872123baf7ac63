"""The signatures of one minute of a video, as reel.frame_signatures stores them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.frames.signatures import CELLS, Codes, Floats, wavelet_codes
from pgreel_extension.runtime.errors import InputError

PACK_S = 60
Times = NDArray[np.float64]
Row = Mapping[str, Any]
Fetch = Callable[[int, int], Row | None]
"""The row of reel.frame_signatures for a video and a minute."""


@dataclass(frozen=True)
class Pack:
    times: Times
    """Rising, in seconds from the video's start."""
    thumbnails: NDArray[np.uint8]
    shot_ids: NDArray[np.int64]
    """One for each signature."""

    @classmethod
    def from_row(cls, row: Row) -> Pack:
        count = len(row["times"]) // 4
        shot_ids = shots_of(row)
        if not count or (len(row["times"]), len(row["thumbnails"]), len(shot_ids)) != (4 * count, CELLS * count, count):
            raise _damaged()
        times = PACK_S * row["minute"] + np.frombuffer(row["times"], "<f4").astype(np.float64)
        if not np.isfinite(times).all():
            raise _damaged()
        return cls(times, np.frombuffer(row["thumbnails"], np.uint8).reshape(count, CELLS), shot_ids)

    def to_row(self) -> tuple[int, list[int], list[int], bytes, bytes, bytes]:
        """minute, shot_ids, shot_sizes, codes, times, thumbnails."""
        minute = int(self.times[0] // PACK_S)
        firsts = np.flatnonzero(np.diff(self.shot_ids, prepend=-1))
        return (
            minute,
            self.shot_ids[firsts].tolist(),
            np.diff(firsts, append=len(self.times)).tolist(),
            wavelet_codes(self.thumbnails).tobytes(),
            (self.times - PACK_S * minute).astype("<f4").tobytes(),
            self.thumbnails.tobytes(),
        )

    def at(self, times: Times) -> Floats:
        """The thumbnails at any times, blended from the signatures on both sides."""
        places = np.interp(times, self.times, np.arange(len(self.times)))
        before = places.astype(np.intp)
        after = np.minimum(before + 1, len(self.times) - 1)
        share = (places - before).astype(np.float32)[..., None]
        return self.thumbnails[before] * (1 - share) + self.thumbnails[after] * share


def codes_of(data: bytes) -> Codes:
    if not data or len(data) % 16:
        raise _damaged()
    return np.frombuffer(data, "<u8").reshape(2, -1)


def shots_of(row: Row) -> NDArray[np.int64]:
    sizes = row["shot_sizes"]
    if len(sizes) != len(row["shot_ids"]) or not all(isinstance(size, int) and 0 < size < 2**16 for size in sizes):
        raise _damaged()
    return np.repeat(np.array(row["shot_ids"], np.int64), sizes)


def _damaged() -> InputError:
    return InputError("a row of reel.frame_signatures is damaged")
