"""Prints the weights in pgreel.media.shots.transitions: `python -m benchmarks._fit_dissolves FOLDER_OF_FILMS`."""

import itertools
import sys
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks._splices import read_frames, splice
from pgreel.media.decoding.frames import THUMBNAIL, resize
from pgreel.media.shots.cuts import CutFinder
from pgreel.media.shots.thumbnails import Glance
from pgreel.media.shots.transitions import UNRELATED, WINDOWS, signs_of

# Openly licensed films, each with the first frame after which it has only cuts, and the rows between its bars.
FILMS = {
    "bbb_480p_30s_video.mp4": (80, np.s_[:]),
    "S02_Sintel_720_10s_1MB.mp4": (0, np.s_[:]),
    "tears-of-steel-battle-clip-medium.webm": (0, np.s_[:]),
    "demo.3gp": (130, np.s_[12:60]),
}
CAUTION = 3  # Taken off the log odds: dissolves are far rarer in footage than here.


def glances(frames):
    def rgb_of(frame):
        return lambda width, height: resize(frame, width, height)

    return [Glance(SimpleNamespace(number=n, time_s=n / 25, rgb=rgb_of(frame))) for n, frame in enumerate(frames)]


def takes_of(path, first, rows):
    frames = np.array([resize(frame[rows], *THUMBNAIL) for frame in read_frames(path, THUMBNAIL)[first:]])
    finder = CutFinder()
    decided = [*itertools.chain.from_iterable(map(finder.push, glances(frames))), *finder.finish()]
    return [take for take in np.split(frames, [glance.number for glance, cut in decided if cut]) if len(take) >= 15]


def examples(frames, truth):
    """Whether each window is a dissolve, and its signs. Windows that hold only part of one are left out."""
    seen = glances(frames)
    steps = [0, *(one.difference(other) for one, other in itertools.pairwise(seen))]
    for length, every in WINDOWS.items():
        for start in range(0, len(seen) - length, max(2, every)):
            end = start + length
            fits = [(min(end, b) - max(start, a - 1)) / (max(end, b) - min(start, a - 1)) for a, b in truth]
            fit = max(fits, default=0)
            if not 0 < fit <= 0.65 and (signs := signs_of(seen[start : end + 1], steps[start + 1 : end + 1])):
                yield fit > 0, *signs._replace(likeness=max(UNRELATED, seen[start].likeness(seen[end])))


def main(folder):
    films = [takes_of(folder / name, *part) for name, part in FILMS.items()]
    takes = [take for film in films for take in film]
    gray = [
        np.array([cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in take])[..., None].repeat(3, 3) for take in takes
    ]
    rows = []
    for seed, (material, count) in enumerate([(takes, 220), (gray, 70), (films[-1], 40)]):
        rows += examples(*splice(material, seed, count, ["dissolve"]))
    for take, speed in itertools.product(takes, (1, 2, 4)):
        rows += examples(take[::speed], [])
    table = np.array(rows)
    model = LogisticRegression(C=10, max_iter=1000).fit(table[:, 1:], table[:, 0])
    print(f"_WEIGHTS = Signs{tuple(model.coef_[0].round(1).tolist())}\n_BIAS = {model.intercept_[0] - CAUTION:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
