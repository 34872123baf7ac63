"""The one place where a decoded frame becomes the picture that a player shows."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

import av
import av.filter
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter
from numpy.typing import NDArray

from pgreel.media.decoding import alpha, tones
from pgreel_extension.images.pictures import Box, Picture

THUMBNAIL = (128, 72)

_CAREFUL = Interpolation.AREA | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_HELD_BYTES = 3_300_000  # One 8-bit frame of 1080p.
_HELD_PIXELS = 1280 * 720
# H.273's matrix numbers, as frames carry them.
_MATRICES = {
    1: Colorspace.ITU709,
    4: Colorspace.FCC,
    5: Colorspace.ITU601,
    6: Colorspace.ITU601,
    7: Colorspace.SMPTE240M,
    9: Colorspace.BT2020,
    10: Colorspace.BT2020,
}
_YCGCO = 8
# The shares of red and blue in luma.
_LUMA = {
    Colorspace.ITU709: (0.2126, 0.0722),
    Colorspace.FCC: (0.30, 0.11),
    Colorspace.ITU601: (0.299, 0.114),
    Colorspace.SMPTE240M: (0.212, 0.087),
    Colorspace.BT2020: (0.2627, 0.0593),
}
_PLANAR_BITS = {
    layout.format(chroma): bits
    for layout, bits in {"yuv{}p": 8, "yuvj{}p": 8, "yuv{}p10le": 10, "yuv{}p12le": 12}.items()
    for chroma in (411, 420, 422, 444)
}


class Screen:
    """How one video is shown. Its first frame sets the size and orientation for all. For use by one thread."""

    def __init__(self, first: av.VideoFrame, pixel_aspect: Fraction | None) -> None:
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        # The matrix takes the stored (x, y) to the shown (ax + cy, bx + dy).
        self._transposed = abs(b) > abs(a)
        self._mirrored, self._upside_down = (c < 0, b < 0) if self._transposed else (a < 0, d < 0)
        stretch = pixel_aspect if pixel_aspect and 0.1 < pixel_aspect < 10 else 1
        self.width, self.height = self._stored(max(1, round(first.width * stretch)), first.height)
        self.area = Box(0, 0, self.width, self.height)
        """The part that frames show. The one pass narrows it to leave out black bars."""
        self.backdrop: int | None = None
        """The level of gray that shows through transparent frames. None ignores alpha."""
        # A scaler is set up for one pair of sizes, which takes longer than using it.
        self._scaler = lru_cache(8)(lambda *_: VideoReformatter())
        self._field_filter = lru_cache(1)(_field_filter)

    def _stored(self, width: int, height: int) -> tuple[int, int]:
        return (height, width) if self._transposed else (width, height)

    def render(self, source: av.VideoFrame, area: Box, width: int, height: int, *, rough: bool = False) -> Picture:
        """An area of a frame at a size. A rough picture averages only a few samples for each pixel."""
        source = self._flattened(source)
        whole_width, whole_height = round(width * self.width / area.width), round(height * self.height / area.height)
        mapped = tones.needs_mapping(source.color_trc, source.color_primaries)
        size = self._stored(whole_width, whole_height)
        bits = _PLANAR_BITS.get(source.format.name)
        if rough and bits and source.width > 2 * size[0] and source.planes[0].line_size > 0:
            pixels = _sample(source, size, bits, 12 if mapped else 8)
        else:  # FFmpeg's packed 16-bit output is wrong at some sizes.
            pixels = self._scale(source, *size, "gbrp12le" if mapped else "rgb24", _CAREFUL).to_ndarray()
        if self._transposed:
            pixels = cv2.transpose(pixels)
        if self._mirrored or self._upside_down:
            pixels = cv2.flip(pixels, -1 if self._mirrored and self._upside_down else int(self._mirrored))
        x = min(round(area.x * whole_width / self.width), whole_width - width)
        y = min(round(area.y * whole_height / self.height), whole_height - height)
        pixels = pixels[y : y + height, x : x + width]
        if mapped:
            return tones.to_srgb(pixels.view(np.uint16), source.color_trc, source.color_primaries)
        return np.ascontiguousarray(pixels, np.uint8)

    def lighten(self, source: av.VideoFrame) -> av.VideoFrame:
        """The frame itself, or a smaller copy if many like it would not fit in memory."""
        source = self._flattened(source)
        if sum(plane.buffer_size for plane in source.planes) <= _HELD_BYTES:
            return source
        width, height = fit(source.width, source.height, _HELD_PIXELS)
        layout = "yuv420p10le" if source.format.components[0].bits > 8 else "yuv420p"
        return self._scale(source, width, height, "gbrp" if source.format.is_rgb else layout, Interpolation.AREA)

    def layer(self, source: av.VideoFrame, width: int, height: int) -> alpha.Layer:
        """A frame with its alpha, as it is stored."""
        return np.asarray(self._scale(source, width, height, "rgba", _CAREFUL).to_ndarray(), np.uint8)

    def _flattened(self, source: av.VideoFrame) -> av.VideoFrame:
        """This comes before any scaling, which would mix hidden colors into the edges."""
        if self.backdrop is None or not alpha.has_alpha(source) or alpha.is_plainly_opaque(source):
            return source
        picture = alpha.flatten(self.layer(source, source.width, source.height), self.backdrop)
        flat = av.VideoFrame.from_ndarray(picture, "rgb24")
        flat.color_trc, flat.color_primaries = source.color_trc, source.color_primaries
        return flat

    def _scale(self, source: av.VideoFrame, width: int, height: int, layout: str, method: int) -> av.VideoFrame:
        stored = source.format
        matrix = None if stored.is_rgb or source.colorspace == _YCGCO else _matrix(source)
        levels = _levels(source)
        if source.interlaced_frame and source.height > 2:
            graph = self._field_filter(source.width, source.height, stored.name, source.colorspace, source.color_range)
            graph.vpush(source)
            source = graph.vpull()
        stays_yuv = layout.startswith("yuv")
        return self._scaler(width, height, layout, method).reformat(
            source,
            width,
            height,
            layout,
            src_colorspace=matrix,
            dst_colorspace=matrix if stays_yuv else None,
            src_color_range=levels,
            dst_color_range=levels if stays_yuv else ColorRange.JPEG,
            interpolation=method,
            threads=1,
        )


@dataclass(slots=True)
class VideoFrame:
    """A decoded frame whose pixels are made on request: upright, progressive, sRGB, stretched to any size."""

    source: av.VideoFrame
    screen: Screen
    time_s: float
    duration_s: float
    number: int = 0
    """Counted from where decoding began."""

    def rgb(self, width: int, height: int) -> Picture:
        return self.screen.render(self.source, self.screen.area, width, height)

    def gray(self, width: int, height: int) -> NDArray[np.uint8]:
        return np.asarray(cv2.cvtColor(self.rgb(width, height), cv2.COLOR_RGB2GRAY), np.uint8)


@dataclass(slots=True)
class WatchedFrame(VideoFrame):
    """A frame that serves all small sizes from one thumbnail, since several watchers ask for them."""

    _small: dict[tuple[int, int], Picture] = field(default_factory=dict)

    def rgb(self, width: int, height: int) -> Picture:
        if width > THUMBNAIL[0] or height > THUMBNAIL[1]:
            return VideoFrame.rgb(self, width, height)
        if (picture := self._small.get((width, height))) is None:
            if (width, height) == THUMBNAIL:
                picture = self.screen.render(self.source, self.screen.area, width, height, rough=True)
            else:  # Halving is OpenCV's fastest reduction.
                larger = (
                    (2 * width, 2 * height)
                    if THUMBNAIL[0] % (2 * width) == 0 == THUMBNAIL[1] % (2 * height)
                    else THUMBNAIL
                )
                picture = resize(self.rgb(*larger), width, height)
            self._small[width, height] = picture
        return picture


def resize(picture: Picture, width: int, height: int) -> Picture:
    """Averaging by area is ten times slower than interpolating, and a slight reduction has no need of it."""
    is_slight = picture.shape[1] < 1.5 * width and picture.shape[0] < 1.5 * height
    method = cv2.INTER_LINEAR if is_slight else cv2.INTER_AREA
    return np.asarray(cv2.resize(picture, (width, height), interpolation=method), np.uint8)


def fit(width: int, height: int, pixels: int) -> tuple[int, int]:
    """A size of the same shape with at most about so many pixels."""
    scale = min(1.0, math.sqrt(pixels / (width * height)))
    return max(1, round(width * scale)), max(1, round(height * scale))


def _matrix(source: av.VideoFrame) -> Colorspace:
    """The frame's color matrix, or what players assume without one."""
    if source.colorspace in _MATRICES:
        return _MATRICES[source.colorspace]
    if tones.is_hdr(source.color_trc):
        return Colorspace.BT2020
    return Colorspace.ITU709 if source.width >= 1280 or source.height > 576 else Colorspace.ITU601


def _levels(source: av.VideoFrame) -> int:
    return ColorRange.JPEG if source.format.name.startswith("yuvj") else source.color_range


def _sample(source: av.VideoFrame, size: tuple[int, int], bits: int, rgb_bits: int) -> NDArray[Any]:
    """RGB from a few samples of each plane. Every frame gets this, and FFmpeg's scaler takes twice as long."""
    kind, rows = "u1" if bits == 8 else "<u2", 2 if source.interlaced_frame else 1
    luma, *chroma = (
        np.frombuffer(memoryview(plane), kind).reshape(plane.height, -1)[::rows, : plane.width]
        for plane in source.planes
    )
    luma = cv2.resize(cv2.resize(luma, (2 * size[0], 2 * size[1])), size, interpolation=cv2.INTER_AREA)
    samples = cv2.merge([luma, *(cv2.resize(plane, size) for plane in chroma)])
    matrix = _to_rgb(_matrix(source), _levels(source) == ColorRange.JPEG, bits, rgb_bits)
    if bits == rgb_bits == 8:
        return cv2.transform(samples, matrix)
    return cv2.transform(samples.astype(np.uint16, copy=False), matrix).clip(None, 2**rgb_bits - 1)


@cache
def _to_rgb(matrix: Colorspace, full_range: bool, bits: int, rgb_bits: int) -> NDArray[np.float32]:
    """The affine map from Y, Cb and Cr."""
    red, blue = _LUMA[matrix]
    luma = np.array([red, 1 - red - blue, blue])
    from_rgb = np.array([luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])
    step = 2 ** (bits - 8)
    spans = np.full(3, 2**bits - 1) if full_range else step * np.array([219, 224, 224])
    linear = np.linalg.inv(from_rgb) / spans * (2**rgb_bits - 1)
    return np.column_stack([linear, -linear @ [0 if full_range else 16 * step, 128 * step, 128 * step]]).astype(
        np.float32
    )


def _field_filter(width: int, height: int, layout: str, matrix: int, levels: int) -> av.filter.Graph:
    """A filter that keeps the top field, without copying it."""
    graph = av.filter.Graph()
    graph.threads = 1
    shape = f"video_size={width}x{height}:pix_fmt={layout}:time_base=1/1:colorspace={matrix}:range={levels}"
    graph.link_nodes(graph.add("buffer", shape), graph.add("field", "top"), graph.add("buffersink")).configure()
    return graph
