"""Reading a video's frames and sound, whole or from any time."""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
from av import AudioStream

from pgreel.media.decoding import alpha
from pgreel.media.decoding.ahead import ahead
from pgreel.media.decoding.container import Container, Packet, exact, seconds
from pgreel.media.decoding.decoder import MAX_FRAME_PIXELS, PictureDecoder, Timed, decode_alone
from pgreel.media.decoding.frames import Screen, VideoFrame, WatchedFrame, fit
from pgreel.media.decoding.sound import Samples, Stretch
from pgreel.media.decoding.tracks import TrackMixer, Tracks, choose_tracks
from pgreel.media.footage import SOUND_RATE
from pgreel_extension.runtime.errors import InputError

_SAME_S = 0.0006  # Matroska rounds times to milliseconds.
_SOUND_LEAD_S = 1.0  # An audio decoder needs earlier packets to settle.
_EARLY_PACKETS = 4096
_AHEAD_PIXELS = 24_000_000
_BACKDROP_S = 60.0  # How far to look for something visible, where key frames show too little.


class Video:
    """An open video. Opening decodes the first frame, which fixes time 0, the size and the orientation."""

    def __init__(
        self, path: Path, container: Container, threads: int, fast: bool, on_progress: Callable[[float], None] | None
    ) -> None:
        self.path, self._container, self._threads, self._on_progress = path, container, threads, on_progress
        self._done = 0.0
        self.frame_rate = container.frame_rate
        self.duration_s = container.duration_s
        """The header's estimate, or 0."""
        self.has_sound = bool(container.sounds)
        self.start_timecode = container.start_timecode
        stream = container.video
        width, height = stream.codec_context.width, stream.codec_context.height
        if width * height > MAX_FRAME_PIXELS:
            raise InputError(f"its frames are {width}x{height}; the limit is {MAX_FRAME_PIXELS:,} pixels")
        self.decoder = PictureDecoder(container, threads, fast=fast)
        self._packets = self._read(container)
        self._early_sound: deque[Packet] = deque(maxlen=_EARLY_PACKETS)
        self._first = self._decode_first()
        self._origin_s = self.decoder.origin_s or 0.0
        self.screen = Screen(self._first[0][0], exact(stream.sample_aspect_ratio))
        self.width, self.height = self.screen.width, self.screen.height
        if alpha.has_alpha(first := self._first[0][0]):
            size = fit(first.width, first.height, 640 * 360)
            self.screen.backdrop = alpha.choose_backdrop(
                self.screen.layer(each.source, *size) for each in self._spread()
            )

    def _spread(self) -> Iterator[VideoFrame]:
        """Key frames from all over the video, and then a few frames a second from its start."""
        yield from self.samples(6)
        yield from itertools.islice(self.frames(0, _BACKDROP_S), 1, None, math.ceil(self.frame_rate / 3))

    def _read(self, container: Container) -> Iterator[Packet]:
        for packet in container.packets():
            if self._on_progress:
                if container is self._container:
                    self._done = min(1.0, max(self._done, (packet.pos or 0) / container.size))
                self._on_progress(self._done)
            yield packet

    def _decode_first(self) -> list[Timed]:
        for packet in self._packets:
            if packet.stream_index != self._container.video.index:
                self._early_sound.append(packet)
            elif first := list(self.decoder.decode(packet)):
                return first
        if first := list(self.decoder.decode(None)):
            return first
        reason = self.decoder.error or self._container.error
        raise InputError("no frame could be decoded" + (f": {reason}" if reason else ""))

    @cached_property
    def _tracks(self) -> Tracks:
        return choose_tracks(self.path, self._container)

    def play(self, on_sound: Callable[[Stretch], None] | None) -> Generator[WatchedFrame]:
        """Every frame, and the mono sound as it comes, from one reading of the file. It can be called once."""
        tracks = self._tracks if on_sound else {}
        sound = TrackMixer(self._container, tracks, self._origin_s, SOUND_RATE, 1) if tracks else None
        picture = self._container.video.index

        def decoded() -> Generator[Timed | Packet | None]:
            yield from self._first
            for packet in itertools.chain(self._early_sound, self._packets, [None]):
                if packet is None or packet.stream_index == picture:
                    yield from self.decoder.decode(packet)
                if packet is None or packet.stream_index in tracks:
                    yield packet

        # With a core to spare, the decoder should not stand still while a frame is looked at.
        most = min(_AHEAD_PIXELS // (self.width * self.height), 256)
        numbers = itertools.count()
        with closing(ahead(decoded(), most) if self._threads > 1 else decoded()) as items:
            for item in items:
                if isinstance(item, tuple):
                    yield WatchedFrame(item[0], self.screen, *item[1:], next(numbers))
                elif on_sound and sound:
                    for stretch in sound.decode(item):
                        on_sound(stretch)

    def frames(self, start_s: float = 0.0, end_s: float = math.inf) -> Iterator[VideoFrame]:
        """The frames whose time lies in a range."""
        with self._reopen([self._container.video.index], start_s) as (container, packets):
            decoder = PictureDecoder(container, self._threads, self._origin_s)
            decoded = itertools.chain.from_iterable(map(decoder.decode, itertools.chain(packets, [None])))
            for number, (source, time_s, duration_s) in enumerate(decoded):
                if time_s >= end_s - _SAME_S:
                    return
                if time_s >= start_s - _SAME_S:
                    yield VideoFrame(source, self.screen, time_s, duration_s, number)

    def sound(self, start_s: float, end_s: float, rate: int = SOUND_RATE, channels: int = 1) -> Samples:
        """Mono or stereo sound as channels × samples, with silence where the file has none."""
        samples = np.zeros((channels, max(0, round((end_s - start_s) * rate))), np.float32)
        if not self._tracks:
            return samples
        with self._reopen(self._tracks, start_s - _SOUND_LEAD_S) as (container, packets):
            decoder = TrackMixer(container, self._tracks, self._origin_s, rate, channels)
            for time_s, heard in itertools.chain.from_iterable(map(decoder.decode, itertools.chain(packets, [None]))):
                offset = round(time_s * rate) - round(start_s * rate)
                first, last = max(0, offset), min(samples.shape[1], offset + heard.shape[1])
                if first < last:
                    samples[:, first:last] = heard[:, first - offset : last - offset]
                if last == samples.shape[1]:
                    break
        return samples

    def samples(self, count: int) -> Generator[VideoFrame]:
        """The first frame, then key frames from about so many places, found without regard to exact times."""
        yield VideoFrame(self._first[0][0], self.screen, 0.0, 0.0)
        with closing(Container(self.path)) as container:
            container.codec.context.thread_count = 1
            seen = set()
            for place in sorted(range(count), key=lambda place: abs(2 * place - count)):
                container.seek(self._origin_s + self.duration_s * (place + 0.5) / count)
                packet = next(filter(_is_key, _of([container.video.index], self._read(container))), None)
                if packet is not None and packet.pos not in seen:
                    seen.add(packet.pos)
                    for source in decode_alone(container, packet):
                        yield VideoFrame(source, self.screen, 0.0, 0.0)

    @contextmanager
    def _reopen(self, streams: Collection[int], start_s: float) -> Iterator[tuple[Container, Iterator[Packet]]]:
        """The file opened again, with some streams' packets from the last key packet at or before a time."""
        reordering_s = 0.5 + 4 / self.frame_rate if self._container.lacks_display_times else 0
        stamp_s = self._origin_s + start_s + _SAME_S - reordering_s
        # A seek can land late, so try earlier places. The last resort is to read, without decoding, from the start.
        for lead_s in (0, 2, 20) if self._container.can_seek else ():
            if stamp_s - lead_s > self._origin_s + _SAME_S:
                with closing(Container(self.path)) as container:
                    container.seek(stamp_s - lead_s)
                    packets = _of(streams, container.packets())
                    key = next(filter(_is_key, packets), None)
                    if key is not None and (key_s := _stamp_s(container, key)) is not None and key_s <= stamp_s:
                        yield container, _skip_to(container, itertools.chain([key], packets), stamp_s)
                        return
        with closing(Container(self.path)) as container:
            yield container, _skip_to(container, _of(streams, container.packets()), stamp_s)


@contextmanager
def open_video(
    path: Path, threads: int = 1, *, fast: bool = False, on_progress: Callable[[float], None] | None = None
) -> Iterator[Video]:
    """Open a video, or raise InputError. `fast` lets `play` skip filtering that does not show in a reduced frame."""
    with closing(Container(path)) as container:
        yield Video(path, container, threads, fast, on_progress)


def _of(streams: Collection[int], packets: Iterator[Packet]) -> Iterator[Packet]:
    return (packet for packet in packets if packet.stream_index in streams)


def _is_key(packet: Packet) -> bool:
    return packet.is_keyframe or isinstance(packet.stream, AudioStream)


def _stamp_s(container: Container, packet: Packet) -> float | None:
    stamp = packet.dts if container.lacks_display_times else packet.pts
    return None if stamp is None or packet.stream is None else seconds(stamp, packet.stream)


def _skip_to(container: Container, packets: Iterator[Packet], stamp_s: float) -> Iterator[Packet]:
    """Drop the packets before the last key packet at or before a timestamp."""
    held: list[Packet] = []
    for packet in packets:
        held.append(packet)
        packet_s = _stamp_s(container, packet)  # A program stream stamps only some packets, and a raw stream none.
        if len(held) > _EARLY_PACKETS or (len(held) == 1 if packet_s is None else packet_s > stamp_s):
            break
        if packet_s is not None and _is_key(packet):
            held = [packet]
    yield from held
    yield from packets
