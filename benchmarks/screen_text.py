"""Word recall on street photographs, and the CPU time of reading videos, beside RapidOCR at its defaults.

Both run on one thread. The peer reads every fourth keyframe at full size, and its time is scaled to all of them.
"""

import csv
import re
import time
from collections import defaultdict

import cv2
import numpy as np

from benchmarks._harness import report
from pgreel.media.analysis import analyze
from pgreel.media.decoding.reader import open_video
from pgreel_extension.images.pictures import Box

VIDEOS = ("video/films/demo.3gp", "video/films/sintel_trailer.ogv", "video/films/tv_dialogue.webm")
SLIDES = "reported/slides/slides.mp4"


def words(texts):
    return {word for text in texts for word in re.findall(r"\w{3,}", text.casefold())}


def run(bench):
    from rapidocr import RapidOCR

    from pgreel.ingest.screen_text.stills import read_still

    cv2.setNumThreads(1)
    peer = RapidOCR(params={"Global.log_level": "error", "EngineConfig.onnxruntime.intra_op_num_threads": 1})
    truth = defaultdict(list)
    for row in csv.DictReader((bench.data / "screen_text" / "words.csv").read_text().splitlines()):
        truth[row["image"]].append(row["word"])
    recalls = []
    for name in sorted(truth)[: bench.scaled(len(truth))]:
        path = bench.data / "screen_text" / "stills" / name
        read = [line.text for line in read_still(path)], peer(path).txts or ()
        recalls.append([len(words(truth[name]) & words(texts)) for texts in (truth[name], *read)])
    wanted, ours, theirs = np.sum(recalls, axis=0)
    report(f"recall of {wanted} words in {len(recalls)} photographs", ours / wanted)
    report("RapidOCR's recall", theirs / wanted)
    for name in (*VIDEOS, SLIDES):
        ours, theirs = cpu_seconds(bench.data / name, peer)
        report(f"reading {name}", ours, "CPU s", theirs, "RapidOCR on each keyframe")


def cpu_seconds(path, peer):
    from pgreel.ingest.screen_text.watching import TextWatcher

    class Timed(TextWatcher):
        spent = 0.0

        def see(self, frame):
            start = time.process_time()
            super().see(frame)
            self.spent += time.process_time() - start

    times, watcher, spent = [], Timed(), []
    analyze(path, on_keyframe=lambda keyframe: times.append(keyframe.time_s), watchers=[watcher])
    with open_video(path) as video:
        for time_s in times[:: 4 if len(times) > 20 else 1]:
            whole = Box(0, 0, video.width, video.height)
            picture = video.screen.render(next(video.frames(time_s)).source, whole, video.width, video.height)
            start = time.process_time()
            peer(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))
            spent.append(time.process_time() - start)
    return watcher.spent, np.mean(spent) * len(times)
