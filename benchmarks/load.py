"""How long `pgreel load` takes, as a whole process with the server running, beside its peers and a bare decode."""

import itertools
import subprocess
import sys
from functools import partial

from benchmarks._harness import report, seconds
from benchmarks._peers import pixeltable_seconds, run_scenedetect
from benchmarks._remux import clips, repeated
from pgreel.ingest.load import DEFAULT_FEATURES

DEFAULT = ",".join(DEFAULT_FEATURES)
PIXELTABLE_FRAMES = 149
PHONES = ("1080p from a phone", "VID_20191220_170832.mp4", 60), ("4K at 60 a second", "portrait_4k60.mp4", 15)
BARE_DECODE = """
import av, sys
with av.open(sys.argv[1]) as container:
    container.streams.video[0].codec_context.thread_type = "AUTO"
    for frame in container.decode(video=0):
        pass
"""
BYTES_A_KEYFRAME = """
    SELECT table_name, bytes::float8 / keyframes AS bytes
    FROM reel.storage JOIN (SELECT * FROM reel.collection_contents ORDER BY loaded_at DESC LIMIT 1) c USING (collection)
"""
PEER_POOL = """
import multiprocessing, os, pathlib, sys
from scenedetect import AdaptiveDetector, SceneManager, open_video
from scenedetect.output import save_images

def work(path):
    video, manager = open_video(str(path)), SceneManager()
    manager.add_detector(AdaptiveDetector())
    manager.detect_scenes(video)
    save_images(manager.get_scene_list(start_in_scene=True), video, output_dir=sys.argv[2])

with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
    pool.map(work, sorted(pathlib.Path(sys.argv[1]).iterdir()), 1)
"""


def run(bench):
    collections = (f"load{number}" for number in itertools.count())
    videos, images, repeat = bench.data / "video", bench.folder / "images", bench.scaled(3)

    def load(path, features, repeat=1):
        return seconds(
            lambda: bench.pgreel("load", path, "--features", features, "--collection", next(collections)), repeat
        )

    load(videos / "phone" / "sample_portrait.mp4", DEFAULT)  # Downloads and compiles, once.
    run_scenedetect("-m", "scenedetect", "version")

    episode = videos / "episode.mp4"
    arguments = ("-m", "scenedetect", "-q", "-i", episode, "-o", images, "detect-adaptive", "save-images")
    peer = seconds(lambda: run_scenedetect(*arguments), repeat)
    for features in ("color", "color,object", DEFAULT):
        report(f"episode.mp4, {features}", ours := load(episode, features, repeat), "s", peer, "scenedetect")
    report(f"episode.mp4, {DEFAULT}", ours, "s", pixeltable_seconds(bench, episode, PIXELTABLE_FRAMES), "Pixeltable")
    with bench.connect() as db:
        stored = db.execute(BYTES_A_KEYFRAME).fetchall()
    report("stored for a keyframe of it, with every table and index", sum(row.bytes for row in stored) / 1000, "kB")
    report("of which its picture", next(row.bytes for row in stored if "pictures" in row.table_name) / 1000, "kB")

    for kind, name, length_s in PHONES:
        phone = repeated(videos / "phone" / name, bench.folder / name, bench.scaled(length_s))
        peer = seconds(partial(subprocess.run, [sys.executable, "-c", BARE_DECODE, phone], check=True))
        for features in "color", DEFAULT:
            report(f"{bench.scaled(length_s)} s of {kind}, {features}", load(phone, features), "s", peer, "bare decode")

    folder = clips(episode, bench.folder / "clips", bench.scaled(68), least_s=2)
    peer = seconds(lambda: run_scenedetect("-c", PEER_POOL, folder, images))
    report(f"{bench.scaled(68)} short clips, color", load(folder, "color"), "s", peer, "PySceneDetect in a pool")
