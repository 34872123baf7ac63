"""Packets to frames with their times, carrying on past damage and keeping an account of it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

import av

from pgreel.media.container import Container, Packet

MAX_FRAME_PIXELS = 8192 * 4608
_STRAY_S = 0.5
"""How far a timestamp may step back without starting a new count."""

Timed = tuple[av.VideoFrame, float, float]
"""A frame, its time and how long it is shown."""


class PictureDecoder:
    """Gives frames strictly rising times. Without an origin, the first frame is at time 0."""

    def __init__(
        self, container: Container, threads: int, origin_s: float | None = None, *, hasty: bool = False
    ) -> None:
        self._container, self._stream = container, container.video
        self._period_s = float(1 / container.frame_rate)
        self._ticks = Fraction(self._stream.time_base or 0).as_integer_ratio()
        self._by_decoding_order = container.lacks_display_times
        self.origin_s = origin_s
        self._shift_s = 0.0
        self._latest_packet_s = -math.inf
        self._has_restarted = False
        self._last_s: float | None = None
        self._longest_s = 0.0
        self.end_s = 0.0
        self._faults = 0
        self._first_fault_s = 0.0
        self.error: str | None = None
        codec = self._stream.codec_context
        codec.thread_type = "SLICE" if codec.name == "theora" else "AUTO"  # Its frame threads differ after damage.
        # Spare threads keep the cores busy while the caller works on a frame. Each holds frames of its own.
        codec.thread_count = 1 if threads == 1 else min(3 * threads, 16 if codec.width * codec.height < 4e6 else 6)
        codec.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
        if hasty and codec.name == "h264":  # Nothing is predicted from these frames, so no error builds up.
            codec.options["skip_loop_filter"] = "noref"

    def decode(self, packet: Packet | None) -> Iterator[Timed]:
        """Take a packet, or None at the end."""
        if packet is not None and packet.is_corrupt and not self._container.may_restart:
            self._note_fault()  # The file ends within it.
            return
        if packet is not None and (stamp := packet.pts if packet.dts is None else packet.dts) is not None:
            self._has_restarted |= self._seconds(stamp) <= self._latest_packet_s - _STRAY_S
            self._latest_packet_s = self._seconds(stamp)
        try:
            frames = self._stream.decode(packet)
        except av.EOFError:  # Told of the end twice.
            return
        except av.FFmpegError as error:
            self.error = error.strerror
            self._note_fault()
            return
        for frame in frames:
            time_s = self._time_of(frame)
            if frame.is_corrupt or time_s is None:
                self._note_fault()
            if time_s is None:
                continue
            duration_s = self._seconds(frame.duration) if frame.duration > 0 else self._period_s
            self._longest_s = max(self._longest_s, time_s - (self._last_s or 0))
            self._last_s, self.end_s = time_s, time_s + duration_s
            yield frame, time_s, duration_s

    def _seconds(self, ticks: int) -> float:
        return ticks * self._ticks[0] / self._ticks[1]

    def _time_of(self, frame: av.VideoFrame) -> float | None:
        """None for a frame from before some damage, which the decoder lets go only after later ones."""
        stamp = frame.dts if self._by_decoding_order else frame.pts
        if self.origin_s is None:
            self.origin_s = self._seconds(stamp or 0)
        if stamp is None:
            return self.end_s
        time_s = self._seconds(stamp) - self.origin_s + self._shift_s
        if self._last_s is None or time_s > self._last_s:
            return time_s
        if time_s > self._last_s - _STRAY_S:  # Later frames keep their timestamps.
            return self._last_s + self._period_s / 10
        if not self._has_restarted:
            return None
        self._shift_s += self.end_s - time_s
        return self.end_s

    def _note_fault(self) -> None:
        if self._last_s is not None:  # A capture may well begin between key frames.
            self._first_fault_s = self._first_fault_s if self._faults else self.end_s
            self._faults += 1

    def damage(self) -> str | None:
        """What was lost, once the whole file is decoded."""
        if self._container.is_cut_short(slack_s=0.5 + self._longest_s):
            return f"the file is cut short: it ends at {self.end_s:.2f} s of {self._container.duration_s:.2f} s"
        if self._container.error:
            return f"the file cannot be read past {self.end_s:.2f} s: {self._container.error}"
        if (stamp_s := self._container.passed_over_s(self.end_s)) is not None:
            time_s = max(0, stamp_s - (self.origin_s or 0))
            return f"a stretch from about {time_s:.2f} s cannot be read: it is damaged, or another recording joined on"
        if self._faults:
            return f"some frames are damaged or missing, the first near {self._first_fault_s:.2f} s"
        return None


def decode_alone(container: Container, key: Packet) -> list[av.VideoFrame]:
    """The frame of a key packet that a seek led to, if it is whole."""
    try:
        frames = container.video.decode(key) + container.video.decode(None)
    except av.FFmpegError:
        return []
    return [frame for frame in frames if not frame.is_corrupt]
