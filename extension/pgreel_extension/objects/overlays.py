"""Finding overlays, such as a channel's logo: edges that stay in place while the picture under them changes.

A translucent logo is too faint to match in any one keyframe, but is clear in the median of several.
"""

from __future__ import annotations

import io
import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pgreel_extension.images.pictures import Box

Edges = NDArray[Any]

FEWEST_KEYFRAMES = 5
_WINDOW, _STRIDE = 12, 6
"""Overlays are looked for in each run of so many keyframes, or in a whole video that has fewer."""
_LEAST_LEVEL = 2.0
_LEAST_PIXELS = 40
_MOST_COVERAGE = 0.1
"""If more of the picture stays in place, the camera is fixed."""
_MOST_NEW, _MOST_ACTIVE = 4, 16
_LEAST_AGREEMENT, _SHARE_OF_USUAL = 0.25, 0.6
"""A keyframe shows an overlay if it agrees with it so well, and by that share of what its clearest keyframes do."""


class StoredOverlay(NamedTuple):
    """A row of reel.overlays."""

    png: bytes
    area: Sequence[int]
    """The box of the frame that the PNG shows."""
    box: Sequence[int]
    keyframe_ids: list[int]

    def agreement(self, part: Box, jpeg: bytes, area: Sequence[int]) -> float:
        """How far a keyframe, which shows that area of the frame, has the edges of a part of the overlay."""
        edges, own = _edges(jpeg), np.asarray(Image.open(io.BytesIO(self.png), formats=["PNG"]), np.float32) - 128
        left, top = (
            math.ceil((self.area[axis] - area[axis]) * edges.shape[1 - axis] / area[2 + axis]) for axis in (0, 1)
        )
        inner = part._replace(x=part.x - self.area[0], y=part.y - self.area[1]).scaled(self.area[2:], own.shape[::-1])
        own, edges = inner.cut(own), inner.cut(edges[top:, left:][: len(own), : own.shape[1]])
        return _agreement(edges, own * (abs(own) > abs(own).max() / 4)) if edges.shape == own.shape else 0.0


@dataclass(eq=False)
class _Overlay:
    box: Box
    """In pixels of the keyframes' pictures."""
    edges: Edges
    """The median edges in the box, and zero where they do not stay."""
    picture: NDArray[np.uint8]
    """The median edges of the box and its surroundings, as a gray picture."""
    around: Box
    """What `picture` shows."""
    size: tuple[int, int]
    """The width and height of the keyframes' pictures."""
    agreements: dict[int, float] = field(default_factory=dict)

    def agreement(self, edges: Edges) -> float:
        return _agreement(self.box.cut(edges), self.edges)


def showing(agreements: dict[int, float]) -> list[int]:
    """Of keyframes in time order, those that show an overlay. A doubtful one between two that do counts as well."""
    values = np.array([0, *agreements.values(), 0])
    least = max(_LEAST_AGREEMENT, _SHARE_OF_USUAL * np.sort(values)[-FEWEST_KEYFRAMES:][0])
    bridged = np.maximum(values[1:-1], np.minimum(values[:-2], values[2:]) * (values[1:-1] > 0))
    return [each for each, value in zip(agreements, bridged, strict=True) if value >= least]


def _agreement(edges: Edges, overlay: Edges) -> float:
    """From -1 to 1: how far a keyframe's edges have the overlay's signs. Strong edges count no more than weak."""
    return float((np.tanh(edges / _LEAST_LEVEL) * overlay).sum() / (abs(overlay).sum() + 1e-9))


def _edges(jpeg: bytes) -> Edges:
    image = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
    image.draft("L", image.size)
    levels = np.asarray(image, np.float32)
    return cv2.GaussianBlur(levels, (3, 3), 0.6) - cv2.blur(levels, (9, 9))


def stored_overlays(jpegs: Iterable[tuple[int, bytes]], area: Sequence[int]) -> Iterator[StoredOverlay]:
    """The overlays in a video's keyframes that show one area of the frame. They come with their ids, in time order."""
    for overlay in _find((keyframe_id, _edges(jpeg)) for keyframe_id, jpeg in jpegs):
        Image.fromarray(overlay.picture).save(png := io.BytesIO(), "PNG")
        scaled = (each.scaled(overlay.size, area[2:]) for each in (overlay.around, overlay.box))
        around, box = ([area[0] + x, area[1] + y, width, height] for x, y, width, height in scaled)
        yield StoredOverlay(png.getvalue(), around, box, showing(overlay.agreements))


def _find(keyframes: Iterable[tuple[int, Edges]]) -> list[_Overlay]:
    recent: deque[tuple[int, Edges]] = deque(maxlen=3 * _WINDOW)
    found: list[_Overlay] = []
    active: deque[_Overlay] = deque(maxlen=_MOST_ACTIVE)

    def look() -> None:
        window = [edges for _, edges in recent][-_WINDOW:]
        for overlay in _in_window(window):
            if known := next((each for each in active if _is_same(each, overlay)), None):
                active.remove(known)
            else:
                overlay.agreements = {keyframe_id: overlay.agreement(edges) for keyframe_id, edges in recent}
                found.append(overlay)
            active.append(known or overlay)

    count = 0
    for count, (keyframe_id, edges) in enumerate(keyframes, 1):
        recent.append((keyframe_id, edges))
        for overlay in active:
            overlay.agreements[keyframe_id] = overlay.agreement(edges)
        if count >= _WINDOW and count % _STRIDE == 0:
            look()
    if count >= FEWEST_KEYFRAMES and (count < _WINDOW or count % _STRIDE):
        look()
    return [overlay for overlay in found if showing(overlay.agreements)]


def _in_window(window: list[Edges]) -> list[_Overlay]:
    """The largest groups of pixels that have an edge of one sign in four of five keyframes."""
    needed = len(window) - len(window) // 5
    light = np.add.reduce([each > _LEAST_LEVEL for each in window], dtype=np.uint8)
    dark = np.add.reduce([each < -_LEAST_LEVEL for each in window], dtype=np.uint8)
    stays = (np.maximum(light, dark) >= needed).view(np.uint8)
    if not _LEAST_PIXELS <= stays.sum() <= _MOST_COVERAGE * stays.size:
        return []
    count, labels = cv2.connectedComponents(cv2.dilate(stays, np.ones((9, 13), np.uint8)))
    sizes = np.bincount(labels[stays > 0], minlength=count)
    whole, overlays = Box(0, 0, *stays.shape[::-1]), []
    for label in np.argsort(-sizes)[:_MOST_NEW]:
        member = (labels == label) & (stays > 0)
        if sizes[label] >= _LEAST_PIXELS and (box := Box.around(member)) and _has_a_logos_size(box, whole):
            room = max(box[2:]) // 2 + 8
            around = Box(box.x - room, box.y - room, box.width + 2 * room, box.height + 2 * room).within(whole) or box
            median = np.sort([around.cut(each) for each in window], axis=0)[len(window) // 2]
            inner = box._replace(x=box.x - around.x, y=box.y - around.y).cut(median)
            picture = (128 + 127 * median / abs(inner).max()).clip(0, 255).astype(np.uint8)
            overlays.append(_Overlay(box, inner * box.cut(member), picture, around, (whole.width, whole.height)))
    return overlays


def _has_a_logos_size(box: Box, picture: Box) -> bool:
    return min(box[2:]) >= 6 and 4 * box.width * box.height <= picture.width * picture.height


def _is_same(known: _Overlay, new: _Overlay) -> bool:
    if (shared := known.box.within(new.box)) is None:
        return False
    a, b = (shared._replace(x=shared.x - each.box.x, y=shared.y - each.box.y).cut(each.edges) for each in (known, new))
    return (a * b).sum() > 0.6 * np.linalg.norm(known.edges) * np.linalg.norm(new.edges)
