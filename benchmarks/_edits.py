"""Edits cut from real clips, with the changes that editors make, and the truth about each of their frames."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from pgreel.media.decoding.reader import open_video

CHANGES = ("none", "rescaled", "frame rate", "graded", "logo", "bars", "speed", "all", "unrelated")
STYLES = ("fades", "upright crop", "upright on blur")
"""Measured apart from the others."""


def cut_edit(path, sources, strangers, change, random, clips=8):
    """Write an edit of clips in random order. Returns (source or None, time in it) for each frame, and the rate."""

    def has(name):
        return change in (name, "all")

    size = (256, 144) if has("rescaled") else (480, 270)
    size = size[::-1] if change.startswith("upright") else size
    rate = Fraction(random.choice([15, 24, 50])) if has("frame rate") else Fraction(25)
    corner = random.integers(4)
    truth = []
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=rate, options={"preset": "ultrafast", "crf": "28"})
        stream.width, stream.height = size
        stream.thread_count = 1

        def write(picture, source=None, time_s=None):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
            truth.append((source, time_s))

        for _ in range(int(rate) // 2):
            write(np.zeros((size[1], size[0], 3), np.uint8))
        for _ in range(clips):
            pool = strangers if change == "unrelated" or random.random() < 0.12 else sources
            source = list(pool)[random.integers(len(pool))]
            speed = random.choice([0.25, 0.5, 0.75, 1.3, 1.5, 2, 3]) if has("speed") else 1
            length_s = min(random.uniform(1, 6) * speed, 0.8 * pool[source])
            start_s = random.uniform(0, pool[source] - length_s - 0.2)
            grade = _grade(random) if has("graded") else None
            shape = random.choice([0.5625, 4 / 3, 2.39]) if has("bars") else None
            with open_video(Path(source)) as video:
                for time_s, frame in _showing(video, start_s + np.arange(0, length_s, float(speed / rate))):
                    if change.startswith("upright"):
                        picture = _upright(frame, video.width / video.height, size, change == "upright on blur")
                    else:
                        picture = _framed(frame, shape or video.width / video.height, size, grade)
                    if change == "fades":  # Half a second from black, and to it.
                        shown_s = min(time_s - start_s, start_s + length_s - time_s)
                        picture = cv2.convertScaleAbs(picture, alpha=min(1, 2 * shown_s))
                    if has("logo"):
                        _stamp(picture, corner)
                    write(picture, source if pool is sources else None, time_s)
        container.mux(stream.encode())
    return truth, float(rate)


def _showing(video, times):
    frames = video.frames(max(0, times[0] - 0.3))
    frame, coming = next(frames), next(frames, None)
    for time_s in times:
        while coming is not None and coming.time_s <= time_s:
            frame, coming = coming, next(frames, None)
        yield time_s, frame


def _grade(random):
    """A tone curve for each channel, and a saturation."""
    levels = (np.arange(256)[:, None] / 255) ** (random.uniform(0.65, 1.5) * random.uniform(0.9, 1.1, 3))
    levels = (levels - 0.5) * random.uniform(0.75, 1.3) + 0.5 + random.uniform(-0.08, 0.08)
    return (255 * levels).clip(0, 255).astype(np.uint8)[:, None], random.choice([0, 0.6, 1.5])


def _framed(frame, shape, size, grade):
    width, height = min(size[0], round(size[1] * shape)), min(size[1], round(size[0] / shape))
    picture = frame.rgb(width, height)
    if grade is not None:
        gray = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        picture = cv2.LUT(cv2.addWeighted(picture, grade[1], gray, 1 - grade[1], 0), grade[0])
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    return cv2.copyMakeBorder(picture, top, size[1] - height - top, left, size[0] - width - left, cv2.BORDER_CONSTANT)


def _upright(frame, shape, size, on_blur):
    """The middle of a wider frame; or all of it, on a blurred copy of that."""
    width, height = size
    wide = frame.rgb(max(width, round(height * shape)), height)
    picture = wide[:, (wide.shape[1] - width) // 2 :][:, :width].copy()
    if on_blur:
        picture, inner = cv2.blur(picture, (31, 31)), min(height, round(width / shape))
        picture[(height - inner) // 2 :][:inner] = frame.rgb(width, inner)
    return picture


def _stamp(picture, corner):
    """An opaque logo, a fifth as wide and high as the frame."""
    height, width = picture.shape[:2]
    x, y = int(width * (0.03, 0.77)[corner % 2]), int(height * (0.04, 0.76)[corner // 2])
    cv2.rectangle(picture, (x, y), (x + width // 5, y + height // 5), (250, 230, 40), -1)
    cv2.putText(picture, "TV", (x + width // 30, y + height // 6), 0, height / 170, (200, 0, 0), max(1, height // 70))


def score(truth, rate, matches, tolerance_s=0.5):
    """The numbers of an edit's frames that are matched rightly, that are matched, and that have a source.

    A frame is right if its match names its source and puts it within the tolerance of its time there.
    """
    right = matched = 0
    for number, (source, time_s) in enumerate(truth):
        at = (number + 0.5) / rate
        for path, raw_start_s, raw_end_s, start_s, end_s in matches:
            if start_s <= at < end_s:
                placed = raw_start_s + (at - start_s) / (end_s - start_s) * (raw_end_s - raw_start_s)
                matched += 1
                right += path == str(source) and abs(placed - time_s) <= tolerance_s
    return np.array([right, matched, sum(source is not None for source, _ in truth)])
