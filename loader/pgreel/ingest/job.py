"""What the planner hands to a worker, and what comes back."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from pgreel.ingest.features import Feature
from pgreel.media.footage import GivenShot


class Stamp(NamedTuple):
    """While this stays the same, a file is taken to be unchanged without being read."""

    size_bytes: int
    modified_ns: int

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        found = path.stat()
        return cls(found.st_size, found.st_mtime_ns)


def fingerprint(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@dataclass(frozen=True)
class Job:
    path: Path
    root: str
    relative_path: str
    stamp: Stamp
    features: frozenset[str]
    """All that the video is to have, whether or not it has them already."""
    shots: list[GivenShot] | None = None
    fingerprint: bytes | None = None
    stored: bool = False
    """Whether this content has rows already."""

    @property
    def shots_digest(self) -> bytes | None:
        if self.shots is None:
            return None
        return hashlib.sha256(repr([(shot.start_s, shot.end_s, shot.name) for shot in self.shots]).encode()).digest()

    def has_other_shots(self, row: Any) -> bool:
        """Whether it brings a list of shots that this row of reel.files was not loaded with."""
        return self.shots_digest not in (None, row.shots_digest)


@dataclass(frozen=True)
class Batch:
    """What the jobs of one load share."""

    dsn: str = field(repr=False)
    collection: str
    features: list[Feature]
    force: bool


class Result(StrEnum):
    loaded = "loaded"
    replaced = "replaced"
    extended = "given new features"
    moved = "moved"
    unchanged = "unchanged"
    copy = "skipped as a copy"
    partial = "partial"
    failed = "failed"


@dataclass(frozen=True)
class Outcome:
    path: Path
    result: Result
    reason: str | None = None
    duration_s: float = 0
    shots: int = 0
    keyframes: int = 0
