"""How often a box cut from a film's frame finds its own shot by dominant color, and a whole frame by either method."""

from pathlib import Path

import numpy as np

from pgreel.media.decoding.reader import open_video
from pgreel_extension.images.pictures import encode_jpeg

from ._harness import report


def queries(db, random, share):
    """For some of the keyframes: the shot, the frame as a player shows it, and a box of 15% to 50% of each side."""
    for video_id, path in db.execute("SELECT video_id, path FROM reel.videos ORDER BY path").fetchall():
        rows = db.execute("SELECT * FROM reel.keyframes WHERE video_id = %s ORDER BY frame", [video_id])
        wanted = [row for row in rows if random.random() < share]
        with open_video(Path(path)) as video:
            for frame in video.frames():
                if wanted and frame.time_s >= wanted[0].time_s - 1e-4:
                    row = wanted.pop(0)
                    corner, size = np.reshape(row.area, (2, 2))
                    sides = (size * random.uniform(0.15, 0.5, 2)).astype(int)
                    box = [*(corner + random.integers(size - sides)).tolist(), *sides.tolist()]
                    yield row.shot_id, encode_jpeg(frame.rgb(video.width, video.height), 95), box


def run(bench):
    bench.pgreel("load", bench.data / "video" / "films", "--features", "color")
    ranks = {"a box by color": [], "a frame by color": [], "a frame by layout": []}
    query = "SELECT coalesce(min(rank), 11) FROM reel.search_image(%s, %s, %s, k => 10) WHERE shot_id = %s"
    with bench.connect() as db:
        for shot_id, image, box in queries(db, np.random.default_rng(0), 0.5 * bench.scale):
            for found, arguments in zip(
                ranks.values(), [(box, "color"), (None, "color"), (None, "layout")], strict=True
            ):
                found += db.execute(query, [image, *arguments, shot_id]).fetchone()
        report("shots", db.execute("SELECT count(*) FROM reel.shots").fetchone()[0])
    for what, found in ranks.items():
        for top in (1, 5):
            report(
                f"{what}, {len(found)} queries: own shot among the first {top}",
                100 * np.mean(np.array(found) <= top),
                "%",
            )
