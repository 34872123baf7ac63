"""The parts of a file that gave no picture. FFmpeg passes over damage, and over streams that start late, in silence."""

from pathlib import Path
from typing import Any

import av

_LEAST_BYTES = 16_384
_LEAST_S = 0.5


class Unread:
    """Keeps the longest run of bytes between packets, in a format that stores them back to back."""

    def __init__(self, path: Path, picture: int, rivals: set[int]) -> None:
        """`rivals` are the video streams that may take over from the `picture` stream, as in joined recordings."""
        self._path, self._picture, self._rivals = path, picture, rivals
        self._rival_bytes, self._picture_s = 0, 0.0
        self._start: int | None = None
        self._end = 0
        self._longest = (0, 0.0)

    def see(self, packet: "av.Packet[Any]", reached_s: float) -> None:
        """Take the next packet, with the time that those before it reach."""
        position = self._end if packet.pos is None else packet.pos
        if self._start is None:
            self._start = self._end = position
        self._longest = max(self._longest, (position - self._end, reached_s))
        size = packet.size + sum(extra.data_size for extra in packet.iter_sidedata())  # Such as transparency.
        self._end = max(self._end, position + size)
        if packet.stream_index == self._picture:
            self._rival_bytes, self._picture_s = 0, reached_s
        elif packet.stream_index in self._rivals:
            self._rival_bytes += size
            self._longest = max(self._longest, (self._rival_bytes, self._picture_s))

    def see_rest(self, reached_s: float) -> None:
        """Count what follows the last packet, unless it is the filling of a recorder's file of fixed size."""
        rest = self._path.stat().st_size - self._end
        with self._path.open("rb") as file:
            file.seek(self._end + rest // 2)
            if len(set(file.read(4096))) > 16:
                self._longest = max(self._longest, (rest, reached_s))

    def loss_at_s(self, duration_s: float) -> float | None:
        """Where a run begins that is too long to be the format's own overhead."""
        run, at_s = self._longest
        is_long = run > _LEAST_BYTES and run * duration_s > _LEAST_S * (self._end - (self._start or 0))
        return at_s if is_long else None
