"""A video stream's decoder, with what FFmpeg leaves to the player: the clean aperture, and separate alpha."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator
from typing import Any

import av
import numpy as np

_WITH_ALPHA = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own decoders drop WebM's alpha.


class PictureCodec:
    def __init__(self, stream: av.VideoStream, opacities: Callable[[], Iterator[av.VideoFrame]] | None) -> None:
        """`opacities` reads a second stream that holds the first one's alpha, from its start."""
        self.context: Any = stream.codec_context
        self._size = self.context.width, self.context.height
        self._margins = _margins(self.context)
        tags = {name.lower(): value for name, value in stream.metadata.items()}
        if tags.get("alpha_mode") == "1" and (name := _WITH_ALPHA.get(self.context.name)) in av.codecs_available:
            self.context = av.CodecContext.create(name, "r")
            for color in "colorspace", "color_range", "color_primaries", "color_trc":
                setattr(self.context, color, getattr(stream.codec_context, color))
        self._read_opacities = opacities
        self._opacities: Iterator[av.VideoFrame] | None = None

    def decode(self, packet: av.Packet[Any] | None) -> list[av.VideoFrame]:
        return [self._cropped(self._with_opacity(frame)) for frame in self.context.decode(packet)]

    def _cropped(self, frame: av.VideoFrame) -> av.VideoFrame:
        if self._margins and (frame.width, frame.height) == self._size:
            frame.crop_top, frame.crop_bottom, frame.crop_left, frame.crop_right = self._margins
            frame.apply_cropping(unaligned=True)
        return frame

    def _with_opacity(self, frame: av.VideoFrame) -> av.VideoFrame:
        if self._read_opacities is None:
            return frame
        self._opacities = self._opacities or self._read_opacities()
        opacity = next((each for each in self._opacities if (each.pts or 0) >= (frame.pts or 0)), None)
        if opacity is None:
            return frame
        merged = frame.reformat(format="rgba", threads=1)
        pixels = np.frombuffer(memoryview(merged.planes[0]), np.uint8).reshape(merged.height, -1)
        pixels[:, 3 : 4 * merged.width : 4] = opacity.to_ndarray(
            width=merged.width, height=merged.height, format="gray"
        )
        return merged


def _margins(context: Any) -> tuple[int, ...] | None:
    """Top, bottom, left and right, from a MOV's or an MP4's clean aperture or from Matroska's crop."""
    data = context.coded_side_data.get("frame_cropping", b"")
    if len(data) < 16:
        return None
    top, bottom, left, right = margins = struct.unpack_from("<4I", data)
    return margins if top + bottom < context.height and left + right < context.width else None
