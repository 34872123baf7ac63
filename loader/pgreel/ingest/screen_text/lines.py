"""Lines of screen text: which readings are the same line, and which line continues another."""

from __future__ import annotations

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from pgreel_extension.images.pictures import Box

SURE = 0.95
"""A reading with this confidence is seldom wrong, even by a letter."""


@dataclass(eq=False)
class WrittenLine:
    text: str
    confidence: float
    box: Box
    time_s: float = 0.0
    start_s: float = 0.0
    end_s: float = 0.0
    next_text: str | None = None
    next_box: Box | None = None

    @property
    def letters(self) -> str:
        return "".join(filter(str.isalnum, self.text.casefold()))

    def reads_like(self, other: WrittenLine, *, is_misread: bool = False) -> bool:
        """Whether two readings are of one text. Two sure ones must agree, since a caption may change by a letter."""
        if self.letters == other.letters:
            return True
        is_misread = is_misread or min(self.confidence, other.confidence) < SURE
        if not is_misread or _digits(self.text) != _digits(other.text):
            return False
        return SequenceMatcher(None, self.letters, other.letters).ratio() >= 0.75

    def absorb(self, other: WrittenLine) -> None:
        """Take in another sighting of this line, and keep the reading with more right letters."""
        self.start_s, self.end_s = min(self.start_s, other.start_s), max(self.end_s, other.end_s)
        if other.confidence * len(other.letters) > self.confidence * len(self.letters):
            self.text, self.confidence, self.box, self.time_s = other.text, other.confidence, other.box, other.time_s
            self.next_text = self.next_box = None


def link(placed: list[tuple[WrittenLine, Box]]) -> None:
    """Tell each line which one follows it: the next in its row, or else the one below. Boxes are of one moment."""
    for line, box in placed:
        beside = [(b.x, n) for n, (_, b) in enumerate(placed) if _is_beside(box, b)]
        below = [(b.y + b.x / 10, n) for n, (_, b) in enumerate(placed) if _is_below(box, b)]
        if beside or below:
            following, there = placed[min(beside or below)[1]]
            line.next_text = following.text
            line.next_box = Box(there.x + line.box.x - box.x, there.y + line.box.y - box.y, there.width, there.height)


def covered(box: Box, other: Box) -> float:
    """The share of a box that lies in another."""
    return max(0, _shared(box, other, 0)) * max(0, _shared(box, other, 1)) / (box.width * box.height)


def _shared(a: Box, b: Box, axis: int) -> int:
    """How far two boxes overlap across (0) or down (1). A gap is negative."""
    return min(a[axis] + a[axis + 2], b[axis] + b[axis + 2]) - max(a[axis], b[axis])


def _is_beside(a: Box, b: Box) -> bool:
    height = min(a.height, b.height)
    return b.x > a.x + a.width / 2 and _shared(a, b, 1) > height / 2 and _shared(a, b, 0) > -1.5 * height


def _is_below(a: Box, b: Box) -> bool:
    return b.y > a.y + a.height / 2 and _shared(a, b, 0) > 0 and _shared(a, b, 1) > -min(a.height, b.height)


def _digits(text: str) -> list[str]:
    """Those of numbers. A digit among letters is more likely a misreading."""
    return re.findall(r"\b\d+\b", text)
