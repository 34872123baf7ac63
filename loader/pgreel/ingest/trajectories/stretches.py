"""A worker's job: the trajectories of a few consecutive moments of one video."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np

from pgreel.common.messages import explain
from pgreel.formats.sources import check_unchanged
from pgreel.ingest.workers import Lost, Report
from pgreel.media.decoding.frames import fit
from pgreel.media.decoding.reader import open_video
from pgreel.media.rendering.clips import Source
from pgreel_extension.runtime.errors import PgreelError
from pgreel_extension.trajectories.fisher import Codebook, Floats
from pgreel_extension.trajectories.tracking import STEPS, Tracker

MAX_PIXELS = 320 * 240
MAX_RATE = 33
"""Frames a second. Of faster footage some are skipped, so that a trajectory lasts about half a second there too."""

_SLACK_S = 1e-4


@dataclass(frozen=True)
class Stretch:
    source: Source
    moments: list[tuple[float, float]]
    cuts_s: list[float]

    def trajectories(self, report: Report) -> Iterator[tuple[float, float, Floats]]:
        """For each frame, the times of the first and last frame of the trajectories that end in it, and their rows."""
        source = self.source
        check_unchanged(source)
        size = fit(source.width, source.height, MAX_PIXELS)
        start_s, end_s = self.moments[0][0], max(end for _, end in self.moments)
        times = deque([-math.inf], STEPS + 1)
        tracker, shot = Tracker(), 0
        with open_video(source.path) as video:
            for frame in video.frames(start_s, end_s):
                report(max(0, frame.time_s - start_s) / (end_s - start_s))
                if frame.time_s - times[-1] < 1 / MAX_RATE:
                    continue
                times.append(frame.time_s)
                if (reached := bisect_right(self.cuts_s, frame.time_s + _SLACK_S)) != shot:
                    tracker, shot = Tracker(), reached
                yield times[0], frame.time_s, tracker.see(frame.gray(*size))


def sample(count: int, brief: bool, stretch: Stretch, report: Report) -> Floats | None:
    """At most `count` random trajectories; if `brief`, only of those that begin in the first frame."""
    frames = islice(stretch.trajectories(report), STEPS + 1 if brief else None)
    found = [descriptors for *_, descriptors in frames if len(descriptors)]
    return np.random.default_rng(0).permutation(np.concatenate(found))[:count] if found else None


def encode(codebook: Codebook, folder: Path, stretch: Stretch, report: Report) -> Path:
    """Write a file in the folder with each moment's Fisher vector, of the trajectories that lie wholly in it."""
    starts, ends = np.transpose(stretch.moments) - _SLACK_S
    statistics = np.zeros((len(starts), *codebook.statistics_shape))
    for first_s, last_s, descriptors in stretch.trajectories(report):
        if len(descriptors):
            statistics[(starts <= first_s) & (last_s < ends)] += codebook.statistics(descriptors)
    with NamedTemporaryFile(dir=folder, delete=False) as file:
        np.save(file, [codebook.fisher_vector(each) for each in statistics])
    return Path(file.name)


def attempt(work: Callable[[Stretch, Report], Any], stretch: Stretch, _threads: int, report: Report) -> Any:
    """The result of `sample` or `encode`. A file that cannot be read costs only its own video."""
    try:
        return work(stretch, report)
    except (PgreelError, OSError) as error:
        return Lost(explain(error) or "")
