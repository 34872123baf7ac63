"""A media file as streams of packets on one unbroken timeline."""

from __future__ import annotations

import contextlib
import itertools
import statistics
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeAlias

import av
from av.stream import Disposition

from pgreel.media.decoding.codecs import PictureCodec
from pgreel.media.decoding.timecodes import at_picture_rate
from pgreel.media.decoding.timeline import Timeline
from pgreel.media.decoding.unread import Unread
from pgreel_extension.runtime.errors import InputError

Packet: TypeAlias = "av.Packet[Any]"

# Only formats that hold their own media: a playlist or a concat script would open other files, or the network.
_FORMATS = (
    "apng,asf,av1,avi,dhav,dv,flv,gif,gxf,h263,h264,hevc,ivf,m4v,matroska,mov,mpeg,mpegts,mpegvideo,mxf,nut,obu,ogg,"
    "rm,swf,vc1,vvc,webp_anim,wtv,yuv4mpegpipe,aac,aiff,flac,mp3,wav"
)
_BACK_TO_BACK = ("asf", "flv", "matroska", "mpeg", "mpegts", "rm")
_USUAL_RATES = [Fraction(rate) for rate in (24, 25, 30, 48, 50, 60, 100, 120, 240)]
_PROBE_BYTES = 32_000_000  # Streams that FFmpeg does not meet while it probes are never read.


class Container:
    """An open file. Its packets can be read once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self.size = path.stat().st_size
            if not self.size:
                raise InputError("the file is empty")
            self._file = _open(path)
        except OSError as error:
            raise _out_of_reach(error) from None
        except av.FFmpegError:
            raise InputError(_why_unreadable(path)) from None
        self.format = self._file.format.name.partition(",")[0]
        self.reached_s = 0.0
        """The latest time of any packet so far."""
        self.error: str | None = None
        """The damage that ended the reading early."""
        try:
            self.video = self._main_video()
        except InputError:
            self.close()
            raise
        self.sounds = self._own_sounds()
        self.metadata = self._file.metadata
        rivals = {stream.index for stream in self._file.streams.video if self.may_restart} - {self.video.index}
        self._unread = Unread(path, self.video.index, rivals)

    def close(self) -> None:
        self._file.close()

    def _main_video(self) -> av.VideoStream:
        videos = [stream for stream in self._file.streams.video if not stream.disposition & Disposition.attached_pic]
        if not videos:
            raise InputError("no video stream")
        if not (videos := [stream for stream in videos if stream.codec_context]):
            raise InputError("there is no decoder for its video codec")
        if self._is_avif:  # It has a still picture too, and its alpha comes after its color.
            return max(videos, key=lambda each: each.frames)
        return max(videos, key=lambda each: (each.codec_context.width * each.codec_context.height, is_default(each)))

    @property
    def _is_avif(self) -> bool:
        return self._file.metadata.get("major_brand") in ("avis", "avif")

    @cached_property
    def codec(self) -> PictureCodec:
        """The picture's decoder."""
        later = [each for each in self._file.streams.video if each.index > self.video.index]
        alpha = next((each.index for each in later if self._is_avif and each.frames == self.video.frames), None)
        return PictureCodec(self.video, None if alpha is None else partial(_frames, self._path, alpha))

    def _own_sounds(self) -> list[av.AudioStream]:
        """A broadcast has several programs, and each lists its picture before its sound."""
        sounds = [stream for stream in self._file.streams.audio if stream.codec_context]
        if self.format != "mpegts" or len(self._file.streams.video) == 1:
            return sounds
        following = list(self._file.streams)[self.video.index + 1 :]
        program = {stream.index for stream in itertools.takewhile(lambda each: each.type != "video", following)}
        return [stream for stream in sounds if stream.index in program] or sounds

    @property
    def lacks_display_times(self) -> bool:
        """Whether the format stamps packets in decoding order only."""
        return self.format in ("avi", "asf")

    @property
    def may_restart(self) -> bool:
        """Whether files of this format can be joined end to end, so that a timestamp does not identify a place."""
        return self.format in ("mpeg", "mpegts", "mpegvideo", "ogg")

    @property
    def can_seek(self) -> bool:
        """Whether a timestamp identifies a place. A live recording may start again after a lost connection."""
        return not (self.may_restart or self.format == "flv" or (self.format == "matroska" and not self.duration_s))

    @property
    def frame_rate(self) -> Fraction:
        """The exact rate, or the nominal one if it varies."""
        rates = [rate for rate in (self.video.guessed_rate, self.video.average_rate) if rate and rate < 1000]
        rate = exact(rates[0]) if rates else Fraction(25)
        if self.format == "mov" and rate != self.video.average_rate:  # One odd frame can raise FFmpeg's guess.
            stamps = [entry.timestamp for entry in itertools.islice(self.video.index_entries, 300)]
            steps = [later - earlier for earlier, later in itertools.pairwise(stamps) if later > earlier]
            if steps and (usual_rate := 1 / seconds(statistics.median_low(steps), self.video)) < 0.9 * rate:
                rate = Fraction(usual_rate).limit_denominator(100_000)
        if rate != self.video.average_rate and rate.denominator not in (1, 1001):
            nearby = [each for usual in _USUAL_RATES for each in (usual, usual * Fraction(1000, 1001))]
            nearest = min(nearby, key=lambda each: abs(each - rate))
            return nearest if abs(nearest / rate - 1) < 0.01 else rate
        return rate

    @property
    def duration_s(self) -> float:
        """The duration from the header, or FFmpeg's estimate; 0 if there is neither."""
        if self.format == "avi":  # FFmpeg shortens the duration to fit a truncated file, but not the count.
            return seconds(self.video.frames, self.video)
        return max(0, self._file.duration or 0) / av.time_base

    def tags(self, *names: str) -> Iterator[str]:
        """The values of these tags in the file and its streams, by order of name."""
        holders: list[Any] = [self.video, self._file, *self._file.streams]
        for name, holder in itertools.product(names, holders):
            yield from (value for key, value in holder.metadata.items() if key.lower() == name)

    @property
    def start_timecode(self) -> str | None:
        timecode = next(self.tags("timecode"), None)
        return timecode and at_picture_rate(timecode, self._path, self.format, self.frame_rate)

    def is_cut_short(self, slack_s: float) -> bool:
        """Whether the file is shorter than its header says, once all packets are read."""
        if self.format == "mov":
            entries = self.video.index_entries
            return len(entries) > 0 and entries[-1].pos + entries[-1].size > self.size
        states_duration = self.format in ("matroska", "avi", "flv", "asf", "mxf", "rm")
        return states_duration and self.reached_s < self.duration_s - slack_s

    def passed_over_s(self, duration_s: float) -> float | None:
        """The timestamp before a long stretch that gave no picture, once all packets are read."""
        if self.format not in _BACK_TO_BACK:
            return None
        if self.may_restart:  # The others end with an index.
            self._unread.see_rest(self.reached_s)
        return self._unread.loss_at_s(duration_s)

    def seek(self, stamp_s: float) -> None:
        """Go to a key frame near a timestamp, if the file allows it."""
        with contextlib.suppress(av.FFmpegError):
            self._file.seek(int(stamp_s / (self.video.time_base or 1)), stream=self.video)

    def packets(self) -> Iterator[Packet]:
        """The packets of all streams. Where timestamps restart or leap, they are shifted to carry on."""
        own = {stream.index: seconds(1, stream) for stream in (self.video, *self.sounds)}
        every = {stream.index: seconds(1, stream) for stream in self._file.streams}
        ticks = own if self.may_restart else every  # Programs differ in clock.
        packets = self._demux()
        # Timestamps may rightly step back for an edit list, or where FFmpeg guesses the order of decoding.
        may_step_back = self.format == "mov" or (self.format != "flv" and self.video.codec_context.has_b_frames)
        if self.may_restart or not may_step_back:
            timeline = Timeline(self.video.index, own, float(1 / self.frame_rate), may_leap=self.may_restart)
            packets = timeline.mend(packets)
        for packet in packets:
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                end_s = (stamp + (packet.duration or 0)) * ticks.get(packet.stream_index, 0)
                self.reached_s = max(self.reached_s, end_s)
            yield packet

    def _demux(self) -> Iterator[Packet]:
        while True:
            try:
                for packet in self._file.demux():
                    if packet.size:
                        if self.format in _BACK_TO_BACK:
                            self._unread.see(packet, self.reached_s)
                        yield packet
            except BlockingIOError:  # FFmpeg has skipped some damage, and asks to be called again.
                continue
            except IndexError:  # PyAV, after the last packet, if a stream began later than the file.
                pass
            except OSError as error:  # A disk or network error may be temporary, so fail and keep nothing.
                raise _out_of_reach(error) from None
            except av.FFmpegError as error:
                self.error = error.strerror
            return


def _open(path: Path) -> av.container.InputContainer:
    options = {"format_whitelist": _FORMATS, "protocol_whitelist": "file", "probesize": str(_PROBE_BYTES)}
    return av.open(f"file:{path.absolute()}", container_options={**options})


def _frames(path: Path, index: int) -> Iterator[av.VideoFrame]:
    """One video stream's frames, from a reading of their own."""
    with _open(path) as file:
        yield from file.decode(next(each for each in file.streams.video if each.index == index))


def exact(ratio: Any) -> Fraction:
    """One of FFmpeg's ratios as a fraction, or 0 if it is unknown."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio else Fraction(0)


def seconds(ticks: int, stream: av.stream.Stream) -> float:
    base = stream.time_base
    return ticks * base.numerator / base.denominator if base else 0.0


def is_default(stream: av.stream.Stream) -> bool:
    return bool(stream.disposition & Disposition.default)


def _out_of_reach(error: OSError) -> InputError:
    return InputError(f"the file cannot be read: {error.strerror}")


def _why_unreadable(path: Path) -> str:
    with path.open("rb") as file:
        if file.read(8)[4:] == b"ftyp":
            return "its index (the moov atom) is missing or damaged, as when a recording or a copy is interrupted"
    return "not a video in a supported format, or its header is damaged"
