"""Duplicates: whether an overlay is told from its clean copy, and how the time grows with the footage."""

from collections import Counter

import cv2
import numpy as np

from benchmarks._harness import report, seconds
from benchmarks._signatures import Synthetic, add_video
from pgreel.media.decoding.reader import open_video
from pgreel_extension.frames.overlays import compare_overlays
from pgreel_extension.frames.signatures import shrink

SIZE = (256, 144)
SHOTS = [50] * 11
"""A minute of signatures."""


def run(bench):
    bench.pgreel("load", bench.data / "video" / "variants", "--features", "frames")
    print(bench.pgreel("duplicates"))
    overlays(bench.data)
    with bench.connect() as db:
        growth(bench, db)


def overlays(data):
    """Each copy is also graded and compressed, so that "none" shows the false alarms."""
    random, verdicts = np.random.default_rng(0), Counter()
    clips = [path for folder in ("raw", "films") for path in sorted((data / "video" / folder).iterdir())]
    for path in clips:
        with open_video(path) as video:
            start_s = max(0, video.duration_s / 2 - 2)
            frames = np.array([frame.gray(*SIZE) for frame in video.frames(start_s, start_s + 4)][::3], np.float32)
        clean = np.array([shrink(frame) for frame in frames])
        for kind in ("none", "logo", "faint logo", "caption bar") * 4:
            opacity, level = overlay(kind, random)
            graded = 255 * (frames / 255) ** random.uniform(0.85, 1.15) * random.uniform(0.85, 1)
            stamped = (graded * (1 - opacity) + level * opacity).astype(np.uint8)
            packed = (cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 50])[1] for frame in stamped)
            copy = np.array([shrink(cv2.imdecode(each, cv2.IMREAD_GRAYSCALE)) for each in packed])
            verdicts[
                kind, compare_overlays(copy, clean) if random.random() < 0.5 else -compare_overlays(clean, copy)
            ] += 1
    for kind in dict.fromkeys(kind for kind, _ in verdicts):
        counts = (
            f"{verdicts[kind, 1]} on the copy, {verdicts[kind, 0]} on neither, {verdicts[kind, -1]} on the original"
        )
        print(f"overlay '{kind}' on {len(clips)} clips, found: {counts}")


def overlay(kind, random):
    """Its opacity at each pixel, and its gray level."""
    mask = np.zeros(SIZE[::-1], np.uint8)
    if kind == "caption bar":
        mask[116:136, 20 : random.integers(120, 240)] = 255
    elif kind != "none":
        corner = int(random.choice([8, 200])), int(random.choice([28, 134]))
        cv2.putText(mask, "TV1", corner, cv2.FONT_HERSHEY_DUPLEX, 0.8, 255, 3)
    return mask / np.float32(510 if kind == "faint logo" else 255), random.choice([16, 235])


def growth(bench, db):
    """Videos of a minute. Every fourth has a graded and trimmed copy."""
    random, synthetic, times = np.random.default_rng(0), Synthetic(bench.data, 10_000), []
    db.execute("SELECT reel.duplicates(video_ids => '{}')")  # The server's imports.
    for count in bench.scaled(8), 10 * bench.scaled(8):
        name, pairs = f"{count} videos", set()
        for number in range(count):
            thumbnails = synthetic.thumbnails(SHOTS)
            add_video(db, name, thumbnails, SHOTS)
            if number % 4 == 0:
                copy = (0.8 * thumbnails[100:] + random.normal(20, 1, thumbnails[100:].shape)).astype("u1")
                add_video(db, name, copy, SHOTS[2:])
                latest = db.execute("SELECT video_id FROM reel.files ORDER BY 1 DESC LIMIT 2")
                pairs.add(frozenset(row.video_id for row in latest))
        query, found = "SELECT array_agg(video_id) FROM reel.duplicates(%s) GROUP BY group_id", []
        times.append(seconds(lambda query=query, name=name, found=found: found.extend(db.execute(query, [name]))))
        groups = {frozenset(row[0]) for row in found}
        told = f"{len(groups & pairs)} of {len(pairs)} pairs found, {len(groups - pairs)} other groups"
        report(f"duplicates among {count + len(pairs)} videos, {told}", times[-1], "s")
    report("time for ten times the footage", times[1] / times[0], "times")
