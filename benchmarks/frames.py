"""Tracing 120 re-encoded frames among as many shots as TRECVID's 471,526, and refusing frames from elsewhere."""

from pathlib import Path

import av
import numpy as np

from benchmarks._archive import SHOTS, VIDEOS
from benchmarks._harness import report, seconds
from benchmarks._signatures import Synthetic, add_video, shot_sizes
from pgreel.media.decoding.reader import open_video
from pgreel_extension.images.pictures import encode_jpeg

LOADED = "raw/*", "films/tv_dialogue.webm", "films/demo.3gp", "films/tears-*", "films/bbb_480p_*", "films/sintel_*"
ELSEWHERE = "../shots/*.mp4", "variants/chair-orig-*", "variants/doorknob-*", "phone/VID_*"
PAPER_S = 200
TRACE = """SELECT t.number, t.path, s.start_s, s.end_s FROM reel.trace_frames(%b) t JOIN reel.shots s USING (shot_id)"""


def run(bench):
    loaded, elsewhere = (
        [path for pattern in patterns for path in sorted((bench.data / "video").glob(pattern))]
        for patterns in (LOADED, ELSEWHERE)
    )
    bench.pgreel("load", *loaded, "--features", "frames")
    random, synthetic = np.random.default_rng(0), Synthetic(bench.data)
    with bench.connect() as db:
        size = """SELECT 600 * sum(pg_column_size(p.*)) / (SELECT sum(duration_s) FROM reel.files)
                  FROM reel.frame_signatures p"""
        report("signatures of ten minutes", db.execute(size).fetchone()[0] / 1e6, "MB")
        # Any frame of any shot that has a picture, with every shot as likely as any other.
        shots = db.execute(
            """SELECT path, start_s, end_s FROM reel.shots s JOIN reel.videos USING (video_id)
               WHERE EXISTS (SELECT FROM reel.keyframes f WHERE f.shot_id = s.shot_id) ORDER BY 1, 2"""
        ).fetchall()
        picks = [shots[index] for index in random.integers(len(shots), size=480)]
        own = stills([(shot.path, random.uniform(shot.start_s, shot.end_s - 0.05)) for shot in picks], random)
        foreign = stills([(path, random.uniform(0, length_s(path) - 0.3)) for path in elsewhere * 14], random)

        for _ in range(bench.scaled(VIDEOS)):
            sizes = shot_sizes(random, SHOTS // VIDEOS)
            add_video(db, "synthetic", synthetic.thumbnails(sizes), sizes)
        db.execute("VACUUM ANALYZE")
        report("shots", db.execute("SELECT count(*) FROM reel.shots").fetchone()[0] / 1000, "thousand")

        def trace(some, connection=db):
            return connection.execute(TRACE, [[image for image, _, _ in some]]).fetchall()

        rows = trace(own)
        right = sum(
            row.path == own[row.number - 1][1] and row.start_s <= own[row.number - 1][2] < row.end_s for row in rows
        )
        report(f"of {len(own)} frames, traced to their shot", 100 * right / len(own), "%")
        report("traced to another shot", len(rows) - right)
        report(f"of {len(foreign)} frames from elsewhere, traced", len(trace(foreign)))
        report("120 frames", seconds(lambda: trace(own[:120]), 3), "s", PAPER_S, "the paper")
        with bench.connect() as fresh:
            report("120 frames, new connection", seconds(lambda: trace(own[:120], fresh)), "s", PAPER_S, "the paper")
        report("one frame", seconds(lambda: trace(own[:1]), 3), "s")


def length_s(path):
    with open_video(Path(path)) as video:
        return video.duration_s


def stills(places, random):
    """For each place, the frame there at another size, through H.264 and then JPEG, with its path and time."""
    result = []
    for path in sorted({path for path, _ in places}):
        times = sorted(time_s for each, time_s in places if each == path)
        with open_video(Path(path)) as video:
            for frame in video.frames():
                while times and times[0] < frame.time_s + frame.duration_s:
                    width = int(random.choice([320, 480, 640]))
                    picture = frame.rgb(width, round(width * video.height / video.width / 2) * 2)
                    if picture.std() > 4:  # A black or blank frame has no source.
                        result.append((encode_jpeg(through_h264(picture), 70), str(path), frame.time_s + 0.001))
                    times.pop(0)
    return [result[index] for index in random.permutation(len(result))]


def through_h264(picture):
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.height, encoder.width = picture.shape[:2]
    encoder.pix_fmt, encoder.options = "yuv420p", {"preset": "ultrafast", "qp": "32"}
    packets = encoder.encode(av.VideoFrame.from_ndarray(picture, "rgb24")) + encoder.encode()
    return next(frame for packet in [*packets, None] for frame in decoder.decode(packet)).to_ndarray(format="rgb24")
