"""Dividing shots into scenes by their similarity to nearby shots, with dynamic programming.

The link between two shots is the similarity of their most similar keyframes. Each shot casts two votes for or against
its scene, one from its links to earlier shots of the scene and one from those to later shots. A vote lies halfway
between the best link and the mean link. The division with the highest sum of votes wins. Links reach over several
shots, so a dialogue stays one scene even if shot and reverse shot look different.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
Evidence = Callable[[Rows, Rows], Floats]
"""For pairs of keyframes: positive if they seem to be from one scene, negative if not."""

REACH = 6
"""Shots are linked to this many shots on either side."""
FADING = 0.005
"""Subtracted from a link for each second between its shots."""
VOTES = (-0.15, 0.3)
"""The bounds of a vote, so that neither one cutaway nor one accidental match decides."""
BRIEF_S, BRIEF_COST = 4.0, 1.0
"""A scene shorter than BRIEF_S loses up to BRIEF_COST votes, so that a brief insert joins a neighboring scene."""
FAR_S = 120.0
"""Keyframes this far apart are mostly from different scenes."""
UNRELATED, MOST_SHARED = -0.12, 0.25
"""If distant keyframes score above UNRELATED, the excess is subtracted from every link, up to MOST_SHARED."""
MOST_KEYFRAMES = 32
"""At most this many evenly spaced keyframes of a shot are compared, since the number of pairs is quadratic."""
_PAIRS = 2048


def linked_scenes(shot_of: Rows, starts_s: Floats, ends_s: Floats, evidence: Evidence) -> list[int]:
    """Scene numbers from 1 for shots in time order. `shot_of` gives each keyframe's shot, in rising order."""
    count = len(starts_s)
    back = _links(shot_of, starts_s, ends_s, evidence) - _shared_look(starts_s[shot_of], evidence)
    ahead = np.full_like(back, -np.inf)
    for lag in range(1, REACH + 1):
        ahead[:-lag, lag - 1] = back[lag:, lag - 1]
    opening, closing = _edge_votes(back).tolist(), _edge_votes(ahead[::-1])[::-1].tolist()
    seconds = np.append(0, np.cumsum(ends_s - starts_s)).tolist()

    # best[n] is the most votes for the first n shots, and first[n] starts the last scene of that division.
    best, first = [0.0], [0]
    starts: list[int] = []
    for last in range(count):
        starts.append(last)
        votes, settled = {}, []
        for start in starts:
            span, length_s = min(last - start, REACH), seconds[last + 1] - seconds[start]
            votes[start] = best[start] + opening[start][span] + closing[last][span]
            votes[start] -= BRIEF_COST * max(0, 1 - length_s / BRIEF_S)
            if span == REACH and length_s >= BRIEF_S:
                settled.append(start)
        first.append(max(votes, key=votes.__getitem__))
        best.append(votes[first[-1]])
        # Among scenes that are long enough, further shots cannot change which start is best.
        starts[: len(settled)] = sorted(settled, key=votes.__getitem__, reverse=True)[:1]

    begins = np.zeros(count, int)
    while count:
        count = first[count]
        begins[count] = 1
    return begins.cumsum().tolist()


def _links(shot_of: Rows, starts_s: Floats, ends_s: Floats, evidence: Evidence) -> Floats:
    """Each shot's links to the shots before it, nearest first."""
    bounds = np.searchsorted(shot_of, np.arange(len(starts_s) + 1))
    rows = np.unique(np.linspace(bounds[:-1], bounds[1:] - 1, MOST_KEYFRAMES).round().astype(np.intp))
    lowest, beyond = np.searchsorted(shot_of[rows], [shot_of[rows] - REACH, shot_of[rows]])
    later = np.repeat(np.arange(len(rows)), beyond - lowest)
    earlier = np.arange(len(later)) + (beyond - np.cumsum(beyond - lowest))[later]
    links = np.full((len(starts_s), REACH), -np.inf)
    for at in range(0, len(later), _PAIRS):
        one, other = rows[later[at : at + _PAIRS]], rows[earlier[at : at + _PAIRS]]
        shots, before = shot_of[one], shot_of[other]
        faded = evidence(one, other) - FADING * (starts_s[shots] - ends_s[before])
        np.maximum.at(links, (shots, shots - before - 1), faded)
    return links


def _shared_look(times_s: Floats, evidence: Evidence) -> float:
    """The similarity that all scenes of a video share, because of its cast, set design or color grading."""
    if np.ptp(times_s) <= FAR_S:
        return 0.0
    one, other = np.random.default_rng(0).integers(len(times_s), size=(2, _PAIRS))
    far = abs(times_s[one] - times_s[other]) > FAR_S
    if far.mean() < 0.2:
        return 0.0
    return float(np.clip(np.median(evidence(one[far], other[far])) - UNRELATED, 0, MOST_SHARED))


def _edge_votes(links: Floats) -> Floats:
    """For each shot as a scene's start, how the votes of its first 1, 2, .. shots change without earlier links."""
    votes = np.zeros((len(links) + REACH, REACH + 1))
    best, mean = np.maximum.accumulate(links, axis=1), links.cumsum(axis=1) / np.arange(1, REACH + 1)
    votes[: len(links), 1:] = np.clip((best + mean) / 2, *VOTES)
    gains = votes - votes[:, -1:]
    return np.cumsum([gains[n : n + len(links), n] for n in range(REACH + 1)], axis=0).T
