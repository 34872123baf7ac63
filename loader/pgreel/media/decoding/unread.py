"""The parts of a file that gave no picture. FFmpeg passes over damage, and over streams that start late, in silence."""

from pathlib import Path
from typing import Any

import av

_LEAST_BYTES = 16_384
_LEAST_S = 0.5
_OPENING_PICTURES = 8


class Unread:
    """Keeps the longest run of bytes between packets, in a format that stores them back to back."""

    def __init__(self, path: Path, picture: int, rivals: set[int]) -> None:
        """`rivals` are the video streams that may take over from the `picture` stream, as in joined recordings."""
        self._path, self._picture, self._rivals = path, picture, rivals
        self._pictures, self._rival_bytes, self._picture_s = 0, 0, 0.0
        self._longest_rival = (0, 0.0)
        self._start: int | None = None
        self._end = 0
        self._longest = (0, 0.0, 0)  # Its bytes, time and place.

    def see(self, packet: "av.Packet[Any]", reached_s: float) -> None:
        """Take the next packet, with the time that those before it reach."""
        position = self._end if packet.pos is None else packet.pos
        if self._start is None:
            self._start = self._end = position
        self._longest = max(self._longest, (position - self._end, reached_s, self._end))
        size = packet.size + sum(extra.data_size for extra in packet.iter_sidedata())  # Such as transparency.
        self._end = max(self._end, position + size + size // 16)  # A large frame is stored in many wrapped parts.
        if packet.stream_index == self._picture:
            self._pictures, self._rival_bytes, self._picture_s = self._pictures + 1, 0, reached_s
        elif packet.stream_index in self._rivals:
            self._rival_bytes += size
            self._longest_rival = max(self._longest_rival, (self._rival_bytes, self._picture_s))
            if 0 < self._pictures <= _OPENING_PICTURES:  # It runs alongside, as another program or camera does.
                self._rivals.remove(packet.stream_index)
                self._longest_rival = (0, 0.0)

    def see_rest(self, reached_s: float) -> None:
        """Count what follows the last packet, unless it is the filling of a recorder's file of fixed size."""
        rest = self._path.stat().st_size - self._end
        if len(set(self._sample(self._end, rest))) > 16:
            self._longest = max(self._longest, (rest, reached_s, self._end))

    def loss_at_s(self, duration_s: float) -> float | None:
        """Where a run begins that is too long to be the format's own overhead."""
        run, at_s, place = self._longest
        if run > _LEAST_BYTES and _is_padding(self._sample(place, run)):
            run = 0
        run, at_s = max((run, at_s), self._longest_rival)
        is_long = run > _LEAST_BYTES and run * duration_s > _LEAST_S * (self._end - (self._start or 0))
        return at_s if is_long else None

    def _sample(self, place: int, run: int) -> bytes:
        with self._path.open("rb") as file:
            file.seek(place + run // 2)
            return file.read(4096)


def _is_padding(sample: bytes) -> bool:
    """Whether these are the empty packets that keep up a constant bit rate. A hole of one value has no headers."""
    return len(set(sample)) > 2 and sample.count(0xFF) + sample.count(0) > 0.8 * len(sample)
