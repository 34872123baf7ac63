"""Closing the breaks in the timestamps of joined recordings."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import av

    Packet = av.Packet[Any]

_LONGEST_GAP_S = 10.0
_APART_S = 3.0  # Picture and sound that are stored side by side are closer in time than this.
_HELD_PICTURES, _HELD_SOUNDS = 4, 4096


class Timeline:
    """Shifts the picture's timestamps at each break, and the sound's by the same amount."""

    def __init__(self, picture: int, ticks: dict[int, float], period_s: float, *, may_leap: bool) -> None:
        """`ticks` are the units of time of the picture's stream and the sound's, by index."""
        self._picture, self._ticks, self._period_s = picture, ticks, period_s
        self._steps_s = (-0.1, _LONGEST_GAP_S) if may_leap else (-0.5, math.inf)
        self._shifts_s = dict.fromkeys(self._ticks, 0.0)
        self._last_s: dict[int, float] = {}  # These three are times in the file, before any shift.
        self._due_s = 0.0
        self._shown_s = -math.inf
        self._sounds: deque[tuple[int, Packet]] = deque()

    def mend(self, packets: Iterator[Packet]) -> Iterator[Packet]:
        """A picture waits for the next one. Sound waits for a few, since it may meet a break first."""
        held, count, sounds = None, 0, self._sounds
        for packet in packets:
            if packet.stream_index == self._picture:
                if held is not None:
                    yield self._mend_picture(held, self._stamp_s(packet))
                held, count = packet, count + 1
            elif packet.stream_index in self._ticks:
                sounds.append((count + _HELD_PICTURES, packet))
            else:
                yield packet
            while sounds and (sounds[0][0] <= count or len(sounds) > _HELD_SOUNDS):
                yield self._mend_sound(sounds.popleft()[1])
        if held is not None:
            yield self._mend_picture(held, None)
        yield from (self._mend_sound(packet) for _, packet in sounds)

    def _mend_picture(self, packet: Packet, next_s: float | None) -> Packet:
        if (stamp_s := self._stamp_s(packet)) is None:
            return self._shifted(packet)
        last_s, (least_s, most_s) = self._last_s.get(self._picture, stamp_s), self._steps_s
        if next_s is not None and last_s < next_s and not last_s + least_s < stamp_s < next_s - least_s:
            packet.pts = packet.dts = None  # Only this timestamp is wrong. The decoder derives a new one.
            return packet
        if stamp_s - last_s <= least_s or (stamp_s - last_s >= most_s and not self._is_bridged(last_s, stamp_s)):
            self._shifts_s[self._picture] += self._due_s - stamp_s
            self._shown_s = stamp_s
        tick = self._ticks[self._picture]
        self._last_s[self._picture], self._due_s = stamp_s, stamp_s + ((packet.duration or 0) * tick or self._period_s)
        self._shown_s = max(self._shown_s, (packet.pts or 0) * tick)
        return self._shifted(packet)

    def _is_bridged(self, from_s: float, to_s: float) -> bool:
        """Whether the picture only stood still: sound goes on, or a frame from before is shown after."""
        others_s = (self._stamp_s(packet) or from_s for _, packet in self._sounds)
        return self._shown_s > to_s - _APART_S or any(from_s + _APART_S < at_s < to_s - _APART_S for at_s in others_s)

    def _mend_sound(self, packet: Packet) -> Packet:
        if (stamp_s := self._stamp_s(packet)) is not None:
            index = packet.stream_index
            if not 0 < stamp_s - self._last_s.get(index, math.inf) < _APART_S:
                self._shifts_s[index] = self._shifts_s[self._picture]
            self._last_s[index] = stamp_s
        return self._shifted(packet)

    def _stamp_s(self, packet: Packet) -> float | None:
        stamp = packet.pts if packet.dts is None else packet.dts
        return None if stamp is None else stamp * self._ticks[packet.stream_index]

    def _shifted(self, packet: Packet) -> Packet:
        if shift_s := self._shifts_s[packet.stream_index]:
            shift = round(shift_s / self._ticks[packet.stream_index])
            packet.pts = None if packet.pts is None else packet.pts + shift
            packet.dts = None if packet.dts is None else packet.dts + shift
        return packet
