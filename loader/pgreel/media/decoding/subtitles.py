"""Subtitles as plain text with times, from a video's tracks or from the text of a subtitle file."""

from __future__ import annotations

import html
import io
import re
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.stream import Disposition

from pgreel.media.decoding.container import Container, Packet, seconds
from pgreel.media.decoding.reader import open_video

# FFmpeg gives the text of every subtitle format in the markup of ASS.
_DRAWING = re.compile(r"\{[^{}]*\\p[1-9][^{}]*\}[^{]*")
_MARKUP = re.compile(r"\\\{(?:\{\})?|\\\}|\{[^{}]*\}|\\[Nnh]")
_PLAIN = {r"\{": "{", r"\{{}": "{", r"\}": "}", r"\N": "\n", r"\n": "\n", r"\h": " "}
_ENTITY = re.compile(r"&#?\w+;")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\u2060\ufeff]")
_TIME = r"(?:(\d{1,3}):)?(\d\d?):(\d\d?)(?:[.,](\d{1,3}))?"
_TIMES = re.compile(rf"(?m)^[ \t]*{_TIME}[ \t]*-->[ \t]*{_TIME}\b.*")
_VTT_CUE = re.compile(r"(?m)^\d+:\S+ --> .*\n(?:[ \t]+\n)?(?:(?!.*-->).*\S.*\n)*")


class Cue(NamedTuple):
    start_s: float
    end_s: float
    lines: tuple[str, ...]


@dataclass
class Subtitles:
    """One track or file."""

    name: str
    language: str | None = None
    """As the file gives it, such as `ger` or `pt-BR`."""
    forced: bool = False
    cues: list[Cue] = field(default_factory=list)
    problem: str | None = None
    """Why some or all of its cues are missing."""


def read_tracks(path: Path, on_progress: Callable[[float], None]) -> list[Subtitles]:
    """The subtitle tracks of a video, numbered from 1. Only a file that has text tracks is read to its end."""
    with closing(Container(path)) as container:
        tracks, texts = [], {}
        for number, stream in enumerate(container.video.container.streams.subtitles, 1):
            track = Subtitles(f"track {number}", stream.language, bool(stream.disposition & Disposition.forced))
            tracks.append(track)
            if stream.codec_context and stream.codec_context.codec.text_sub:
                texts[stream.index] = track
            else:
                track.problem = "it holds pictures or data, not text"
        if texts:
            with open_video(path) as video:
                origin_s = video.decoder.origin_s or 0.0
            for packet in container.packets():
                on_progress(min(1.0, (packet.pos or 0) / container.size))
                if packet.stream_index in texts:
                    texts[packet.stream_index].cues += _cues(packet, origin_s)
    return tracks


def parse(text: str) -> tuple[list[Cue], str | None]:
    """The cues of an SRT, WebVTT or ASS text, and what is wrong with it, if anything."""
    text, damaged = re.sub(r"\r*\n|\r", "\n", text.replace("\0", "")).strip("\ufeff \n"), []
    if not text:
        return [], None
    format = "ass" if re.search(r"(?im)^\[(script info|events)\]", text) else "srt"
    if format == "srt":
        damaged = [line for line in text.splitlines() if "-->" in line and not _TIMES.match(line)]
        text = _TIMES.sub(_regular_times, text)
    if text.startswith("WEBVTT"):
        # FFmpeg ends silently at the first block that it does not know, where a browser skips it.
        format, text = "webvtt", "\n".join(["WEBVTT\n", *_VTT_CUE.findall(f"{text}\n")])
    cues: list[Cue] = []
    with suppress(av.FFmpegError), av.open(io.BytesIO(f"{text}\n".encode()), "r", format=format) as file:
        for packet in file.demux():
            cues += _cues(packet, 0.0)
    if damaged:
        return cues, f"{len(damaged)} cue(s) have no valid times, first {damaged[0][:60]!r}"
    return cues, None if cues or format == "webvtt" else "it holds no SRT, WebVTT or ASS cues"


def _regular_times(found: re.Match[str]) -> str:
    """Hand-made files leave out hours or milliseconds, which FFmpeg refuses or misreads."""
    parts = found.groups("0")
    return " --> ".join(f"{h:0>2}:{m:0>2}:{s:0>2}.{ms:0<3}" for h, m, s, ms in (parts[:4], parts[4:]))


def _cues(packet: Packet, origin_s: float) -> Iterator[Cue]:
    if not packet.size or packet.pts is None:
        return
    stream: Any = packet.stream
    start_s = seconds(packet.pts, stream) - origin_s
    with suppress(av.FFmpegError):  # A damaged cue is left out.
        for subtitle in stream.decode(packet):
            if lines := _plain_lines(subtitle.ass.decode(errors="replace").split(",", 8)[-1]):
                yield Cue(start_s, start_s + max(0.0, seconds(packet.duration or 0, stream)), lines)


def _plain_lines(markup: str) -> tuple[str, ...]:
    text = _MARKUP.sub(lambda found: _PLAIN.get(found[0], ""), _DRAWING.sub("", markup))
    text = _INVISIBLE.sub("", _ENTITY.sub(lambda found: html.unescape(found[0]), text))
    return tuple(" ".join(words) for line in text.splitlines() if (words := line.split()))
