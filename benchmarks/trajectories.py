"""Dense trajectories and Fisher vectors on one core, beside the time that 320x240 footage takes to play at 30 fps."""

from itertools import cycle, islice

import av

from benchmarks._harness import report, seconds
from pgreel.media.decoding.reader import open_video

RATE = 30
CLIPS = "parkour", "bmx-trees", "kite-surf", "motocross-jump", "paluma_jump"


def write_action(bench, path, count):
    """Action filmed with a moving camera, where nearly every point makes a trajectory."""
    pictures = []
    for name in CLIPS:
        with open_video(bench.data / "video" / "raw" / f"{name}.mp4") as video:
            pictures += [frame.rgb(320, 240) for frame in video.frames(0, 8)]
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=RATE, width=320, height=240, options={"preset": "veryfast"})
        for picture in islice(cycle(pictures), count):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())


def run(bench):
    duration_s = bench.scaled(60)
    path = bench.folder / "action.mp4"
    write_action(bench, path, RATE * duration_s)
    for collection, what in ("first", "learning the codebook, then encoding"), ("second", "encoding with a codebook"):
        bench.pgreel("load", path, "--collection", collection, "--features", "color")
        command = "highlights", "trajectories", "--collection", collection, "--codebook", "first", "--jobs", 1
        report(what, seconds(lambda command=command: bench.pgreel(*command)), "s", duration_s, "playback")
