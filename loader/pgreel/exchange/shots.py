"""Lists of shots that a user brings."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from pgreel.media.footage import GivenShot
from pgreel_extension.errors import InputError


@dataclass(frozen=True)
class ShotLists:
    by_video: dict[str, list[GivenShot]]

    def for_video(self, video_path: Path, only_video: bool) -> list[GivenShot] | None:
        return self.by_video.get(video_path.stem)


def read_shots(path: Path) -> ShotLists:
    raise InputError(f"{path} is not a list of shots")
