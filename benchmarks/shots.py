"""How well shots are found, beside each of PySceneDetect's detectors."""

import json

import numpy as np

from benchmarks._decks import lecture
from benchmarks._peers import run_scenedetect
from benchmarks._splices import ALL_KINDS, read_frames, splice
from pgreel.media.analysis import analyze
from pgreel.media.decoding.frames import THUMBNAIL, resize
from tests.support.footage import write_video

TOLERANCE = 2
DETECTORS = ("AdaptiveDetector", "ContentDetector", "HashDetector", "HistogramDetector")
# Single takes that the classifiers were not fitted on.
HELD_OUT = (
    "raw/05_default_juggle.mp4",
    "raw/one-by-one-person-detection.mp4",
    "raw/parkour.mp4",
    "variants/chair-orig-22-sd-bar.mp4",
    "variants/doorknob-hd-no-bar.mp4",
    "phone/VID_20191220_170832.mp4",
    "phone/sample_portrait.mp4",
)
PEER = """
import json, sys, scenedetect
print(json.dumps([[start.frame_num for start, _ in scenedetect.detect(path, getattr(scenedetect, sys.argv[1])())][1:]
                  for path in sys.argv[2:]]))
"""


def run(bench):
    labels = json.loads((bench.data / "shots" / "truth.json").read_text())
    compare(
        "labelled videos",
        {
            bench.data / "shots" / name: [(cut, cut) for cut in label["cuts"]] + label["gradual"]
            for name, label in labels.items()
        },
    )
    takes = [read_frames(bench.data / "video" / name, (256, 144), limit=600) for name in HELD_OUT]
    for name, kinds, films in ("splices", ALL_KINDS, 6), ("wipes", ["wipe"], 2):
        spliced = {}
        for seed in range(bench.scaled(films)):
            frames, truth = splice(takes, seed, 50, kinds)
            spliced[write_video(bench.folder / f"{name}{seed}.mp4", frames)] = truth
        compare(f"held-out {name}", spliced)
    small = [np.array([resize(frame, *THUMBNAIL) for frame in take]) for take in takes]
    lectures = {seed: lecture(seed, small) for seed in range(1000, 1000 + bench.scaled(30))}
    compare(
        "held-out lectures",
        {write_video(bench.folder / f"{seed}.mp4", frames, 8): truth for seed, (frames, truth) in lectures.items()},
    )


def compare(title, truths):
    found = {"pgreel": [[shot.start_frame for shot in analyze(path, on_keyframe=id).shots[1:]] for path in truths]}
    found |= {name: json.loads(run_scenedetect("-c", PEER, name, *truths)) for name in DETECTORS}
    total = sum(map(len, truths.values()))
    for name, boundaries in found.items():
        right, claimed = sum(map(count_right, boundaries, truths.values())), sum(map(len, boundaries))
        f1 = 2 * right / (claimed + total)
        print(f"{title}, {name}: F1 {f1:.3f} ({right} of {total} found, {claimed - right} false)", flush=True)


def count_right(found, truth):
    """How many detections lie near a boundary that no earlier one has claimed."""
    unclaimed = sorted(map(tuple, truth))
    for frame in found:
        if near := [(first, last) for first, last in unclaimed if first - TOLERANCE <= frame <= last + TOLERANCE]:
            unclaimed.remove(near[0])
    return len(truth) - len(unclaimed)
