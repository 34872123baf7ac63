"""Learning from judgments: matches that look like an accepted one become likelier, and like a rejected one less so.

This is Gaussian process classification with the examined log odds as its prior mean, by Laplace's approximation
(Rasmussen and Williams, 2006, section 3.4). A judgment that agrees with a confident prior therefore changes little.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.objects.patches import unit
from pgreel_extension.sightings.footage import Findings
from pgreel_extension.sightings.model import probability

MOST_LESSONS = 300
_VARIANCE, _REACH, _COLOR_REACH = 12.0, 0.3, 40.0
_CHUNK = 2048


def judged_matches(
    findings: Findings, lessons: Iterable[tuple[Sequence[int], bool]]
) -> tuple[Findings, NDArray[np.bool_]]:
    """The match that each judgment teaches through, and its verdict. Lessons are keyframes and a verdict, latest first.

    It is the likeliest match that no later judgment overrules: an accepted shot need not show the topic throughout.
    """
    position = {keyframe_id: number for number, keyframe_id in enumerate(findings["keyframe_id"].tolist())}
    latest: dict[int, bool] = {}
    verdicts: dict[int, bool] = {}
    for keyframe_ids, relevant in lessons:
        matches = [position[each] for each in keyframe_ids if each in position]
        if matches := [each for each in matches if latest.setdefault(each, relevant) == relevant]:
            verdicts[matches[findings["log_odds"][matches].argmax()]] = relevant
    return findings[list(verdicts)], np.array(list(verdicts.values()), bool)


class Teacher:
    def __init__(self, judged: Findings, relevant: NDArray[np.bool_]) -> None:
        self._judged = judged
        kernel, prior, shift = _kernel(judged, judged), judged["log_odds"].astype(float), np.zeros(len(judged))
        self._weights = np.zeros(len(judged))
        for _ in range(30 if len(judged) else 0):  # Newton's method, in half steps so that it cannot overshoot.
            chances = probability(prior + shift)
            curvature = chances * (1 - chances) + 0.01
            system = np.eye(len(judged)) + curvature[:, None] * kernel
            self._weights = (self._weights + np.linalg.solve(system, curvature * shift + relevant - chances)) / 2
            shift = kernel @ self._weights

    def log_odds(self, findings: Findings) -> NDArray[Any]:
        chunks = np.array_split(findings, len(findings) // _CHUNK + 1)
        return findings["log_odds"] + np.concatenate([_kernel(each, self._judged) @ self._weights for each in chunks])


def _kernel(a: Findings, b: Findings) -> NDArray[Any]:
    cosines = unit(a["look"].astype(np.float32)) @ unit(b["look"].astype(np.float32)).T
    colors = (a["color"][:, None].astype(np.float32) - b["color"]) * np.array([0.5, 1, 1], np.float32) / _COLOR_REACH
    return _VARIANCE * np.exp((cosines - 1) / _REACH - (colors**2).sum(axis=2) / 2)
