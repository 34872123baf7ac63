"""Transparent video, laid over one backdrop that is chosen as for a still."""

from __future__ import annotations

import itertools
from collections.abc import Iterable

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pgreel_extension.images.pictures import Picture, backdrop_for

Layer = NDArray[np.uint8]
"""Height × width × RGBA."""

_SAMPLES = 6


def has_alpha(frame: av.VideoFrame) -> bool:
    """Whether its pixel format allows transparency."""
    return frame.format.has_palette or any(component.is_alpha for component in frame.format.components)


def is_plainly_opaque(frame: av.VideoFrame) -> bool:
    """A quick look at planar alpha, which many masters carry without using it."""
    bits = frame.format.components[0].bits
    if len(frame.planes) != 4 or frame.format.is_big_endian or bits > 16 or frame.planes[3].line_size <= 0:
        return False
    levels = np.frombuffer(memoryview(frame.planes[3]), "u1" if bits == 8 else "<u2").reshape(frame.height, -1)
    return bool(levels[:, : frame.width].min() >> (bits - 8) == 255)


def choose_backdrop(layers: Iterable[Layer]) -> int | None:
    """A level of gray, from the first few layers that show anything. None if none does: the channel is unused."""
    if not (samples := list(itertools.islice((layer for layer in layers if layer[..., 3].any()), _SAMPLES))):
        return None
    if not (transparent := [layer for layer in samples if layer[..., 3].min() < 255]):
        return 255
    stack = np.vstack(transparent)
    return backdrop_for(Image.fromarray(stack[..., :3]), stack[..., 3])


def flatten(layer: Layer, backdrop: int) -> Picture:
    image = Image.fromarray(layer)
    flat = Image.new("RGB", image.size, (backdrop,) * 3)
    flat.paste(image, mask=image)
    return np.asarray(flat)
