"""Joining the picture of one file and the sound of another, without encoding either again."""

import heapq
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from pgreel.common.files import written_whole
from pgreel_extension.runtime.errors import InputError


def join_streams(picture: Path, sound: Path, output: Path) -> None:
    """The output's suffix picks the container. Both streams start at time 0, whatever their files' clocks say."""
    try:
        with (
            av.open(f"file:{picture}") as pictures,
            av.open(f"file:{sound}") as sounds,
            written_whole(output) as unfinished,
            av.open(f"file:{unfinished}", "w") as joined,
        ):
            if not (pictures.streams.video and sounds.streams.audio):
                raise InputError(f"cannot make {output.name}: its picture or its sound is missing")
            parts = (pictures, pictures.streams.video[0]), (sounds, sounds.streams.audio[0])
            copies = [
                _copied(file, stream, joined.add_stream_from_template(stream, opaque=True)) for file, stream in parts
            ]
            for _, packet in heapq.merge(*copies, key=lambda timed: timed[0]):
                joined.mux(packet)
    except (av.FFmpegError, ValueError) as error:
        raise InputError(f"cannot join the picture and the sound of {output.name}: {error}") from None


def _copied(file: InputContainer, stream: Any, target: Any) -> Iterator[tuple[Fraction, Any]]:
    """A stream's packets for the target stream, each with its decoding time in seconds."""
    start = stream.start_time or 0
    for packet in file.demux(stream):
        if not packet.size:
            continue
        packet.pts, packet.dts = (None if stamp is None else stamp - start for stamp in (packet.pts, packet.dts))
        packet.stream = target
        yield (packet.dts or 0) * stream.time_base, packet
