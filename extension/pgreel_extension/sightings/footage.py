"""What the decision reads of the stored footage, and what it finds there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.objects.cells import Cells
from pgreel_extension.objects.overlays import StoredOverlay
from pgreel_extension.objects.patches import BITS, Floats

FINDING = np.dtype(
    [
        ("video_id", "<i8"),
        ("shot_id", "<i8"),
        ("keyframe_id", "<i8"),
        ("log_odds", "<f4"),
        ("box", "<i4", 4),
        ("look", "i1", BITS),
        ("color", "u1", 3),
    ]
)
"""A keyframe that may show the topic. `look` and `color` are the means of the box's cells."""
Findings = NDArray[Any]


class Keyframe(NamedTuple):
    keyframe_id: int
    shot_id: int
    video_id: int
    time_s: float
    area: Sequence[int]
    cells: Cells
    class_token: Floats
    """DINOv2's vector of the whole picture."""
    embedding: Floats | None
    """SigLIP's, if the video has the feature `text`."""
    jpeg: bytes
    """Empty in a scan."""


class Footage(Protocol):
    """Some whole videos."""

    def scan(self) -> Iterator[list[Keyframe]]:
        """All their keyframes, in batches and without pictures."""

    def fetch(self, keyframe_ids: Sequence[int]) -> list[Keyframe]:
        """Those of these keyframes that have a picture."""

    def overlays(self) -> Iterator[list[StoredOverlay]]:
        """Their overlays, in batches."""
