"""Packets to frames with their times, carrying on past damage and recording it."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import av

from pgreel.media.decoding.container import Container, Packet, exact

MAX_FRAME_PIXELS = 8192 * 4608
_STRAY_S = 0.5
"""How far a timestamp may be out of line and still be believed."""

Timed = tuple[av.VideoFrame, float, float]
"""A frame, its time and how long it is shown."""


class PictureDecoder:
    """Gives frames strictly rising times. Without an origin, the first frame is at time 0."""

    def __init__(
        self, container: Container, threads: int, origin_s: float | None = None, *, fast: bool = False
    ) -> None:
        self._container, self._stream = container, container.video
        self._period_s = float(1 / container.frame_rate)
        self._ticks = exact(self._stream.time_base).as_integer_ratio()
        self._by_decoding_order = container.lacks_display_times
        self.origin_s = origin_s
        self._latest_stamp: int | None = None
        self._leaping: av.VideoFrame | None = None
        self._last_s: float | None = None
        self._longest_s = 0.0
        self.end_s = 0.0
        self._faults = 0
        self._first_fault_s = 0.0
        self.error: str | None = None
        codec = container.codec.context
        codec.thread_type = "SLICE" if codec.name == "theora" else "AUTO"  # Its frame threads differ after damage.
        # Spare threads keep the cores busy while the caller works on a frame. Each holds frames of its own.
        codec.thread_count = 1 if threads == 1 else min(3 * threads, 16 if codec.width * codec.height < 4e6 else 6)
        codec.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
        if fast and codec.name in ("h264", "hevc") and _is_camera_original(container):
            codec.options["skip_loop_filter"] = "all"
        elif fast and codec.name == "h264":  # Nothing is predicted from these frames, so no error builds up.
            codec.options["skip_loop_filter"] = "noref"

    def decode(self, packet: Packet | None) -> Iterator[Timed]:
        """Take a packet, or None at the end."""
        for frame in self._frames_of(packet):
            if self._leaping is not None:
                yield from self._timed(self._leaping, is_stray=self._is_stray(self._leaping, frame))
                self._leaping = None
            if self._last_s is not None and self._time_of(frame) > self._last_s + _STRAY_S:
                self._leaping = frame  # The next frame shows whether its timestamp is right.
            else:
                yield from self._timed(frame)
        if packet is None and self._leaping is not None:
            yield from self._timed(self._leaping)
            self._leaping = None

    def _frames_of(self, packet: Packet | None) -> list[av.VideoFrame]:
        if packet is not None:
            if packet.is_corrupt and not self._container.may_restart:
                self._note_fault()  # The file ends within it.
                return []
            self._latest_stamp = packet.pts
        try:
            return self._container.codec.decode(packet)
        except av.EOFError:  # The decoder was already flushed.
            pass
        except av.FFmpegError as error:
            self.error = error.strerror
            self._note_fault()
        return []

    def _is_stray(self, frame: av.VideoFrame, following: av.VideoFrame) -> bool:
        """Whether neither the next frame nor the packets have followed a leap."""
        if frame.pts is None or following.pts is None or self._latest_stamp is None or self._by_decoding_order:
            return False
        return self._seconds(frame.pts - max(following.pts, self._latest_stamp)) > _STRAY_S

    def _timed(self, frame: av.VideoFrame, *, is_stray: bool = False) -> list[Timed]:
        time_s = self.end_s if is_stray else self._time_of(frame)
        if self._last_s is not None and time_s <= self._last_s:
            if time_s <= self._last_s - _STRAY_S:  # A frame from before some damage, which the decoder gave late.
                self._note_fault()
                return []
            time_s = self._last_s + self._period_s / 10  # Later frames keep their timestamps.
        if frame.is_corrupt:
            self._note_fault()
        duration_s = self._seconds(frame.duration) if frame.duration > 0 else self._period_s
        self._longest_s = max(self._longest_s, time_s - (self._last_s or 0))
        self._last_s, self.end_s = time_s, time_s + duration_s
        return [(frame, time_s, duration_s)]

    def _seconds(self, ticks: int) -> float:
        return ticks * self._ticks[0] / self._ticks[1]

    def _time_of(self, frame: av.VideoFrame) -> float:
        stamp = frame.dts if self._by_decoding_order else frame.pts
        if self.origin_s is None:
            self.origin_s = self._seconds(stamp or 0)
        return self.end_s if stamp is None else self._seconds(stamp) - self.origin_s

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


def _is_camera_original(container: Container) -> bool:
    """Large frames, a high bit rate and frequent key frames: deblocking then hardly shows in a reduced picture."""
    codec, rate = container.video.codec_context, container.frame_rate
    pixels = codec.width * codec.height
    if container.format != "mov" or pixels < 1920 * 1080 or (codec.bit_rate or 0) < 0.1 * pixels * rate:
        return False
    entries = list(itertools.islice(container.video.index_entries, round(10 * rate)))
    keys = [number for number, entry in enumerate(entries) if entry.is_keyframe]
    return all(later - earlier <= 2 * rate + 1 for earlier, later in itertools.pairwise([*keys, len(entries)]))


def decode_alone(container: Container, key: Packet) -> list[av.VideoFrame]:
    """The frame of a key packet that a seek led to, if it is whole."""
    try:
        frames = container.codec.decode(key) + container.codec.decode(None)
    except av.FFmpegError:
        return []
    return [frame for frame in frames if not frame.is_corrupt]
