"""The most memory that any process of `pgreel load` holds, for large frames and for long files."""

import contextlib
import subprocess
import time

import psutil

from benchmarks._harness import PROGRAMS, report
from benchmarks._remux import repeated
from benchmarks._splices import read_frames
from tests.support.footage import write_video


def run(bench):
    videos = bench.data / "video"
    bench.pgreel("load", videos / "phone" / "sample_portrait.mp4")  # Downloads and compiles, once.
    for title, name, length_s in (
        ("4K at 60 a second", "portrait_4k60.mp4", 20),
        ("1080p", "VID_20191220_170832.mp4", 60),
    ):
        path = repeated(videos / "phone" / name, bench.folder / name, bench.scaled(length_s))
        report(f"{title}, default features", peak_megabytes(bench, path), "MB")
    small = write_video(bench.folder / "small.mp4", read_frames(videos / "films" / "tv_dialogue.webm", (256, 144)))
    for minutes in (3, bench.scaled(120)):
        path = repeated(small, bench.folder / f"{minutes}.mp4", 60 * minutes)
        report(f"{minutes} minutes, default features", peak_megabytes(bench, path), "MB")


def peak_megabytes(bench, *arguments):
    command, peak = [PROGRAMS / "pgreel", "load", *arguments], 0
    with psutil.Popen(command, env=bench.environment, stderr=subprocess.DEVNULL) as loader:
        while loader.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, *(each.memory_info().rss for each in [loader, *loader.children(recursive=True)]))
            time.sleep(0.05)
    if loader.returncode:
        raise RuntimeError(f"{command} failed")
    return peak / 1e6
