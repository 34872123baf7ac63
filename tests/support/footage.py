"""Small generated pictures and videos."""

import av
import cv2
import numpy as np

from pgreel.media.footage import SOUND_RATE


def scenery(seed, width=320, height=180):
    """A picture of colored shapes that shares nothing with that of another seed."""
    random = np.random.default_rng(seed)
    palette = random.integers(0, 256, (5, 3))
    picture = cv2.resize(palette[random.integers(0, 5, (3, 4))].astype(np.uint8), (width, height))
    for _ in range(40):
        x, y = int(random.integers(width)), int(random.integers(height))
        size = max(1, int(random.uniform(0.02, 0.15) * height))
        color = np.clip(palette[random.integers(5)] + random.integers(-30, 31, 3), 0, 255).tolist()
        if random.random() < 0.5:
            cv2.circle(picture, (x, y), size, color, -1)
        else:
            cv2.rectangle(picture, (x, y), (x + 2 * size, y + size), color, -1)
    return picture


def take(seed, frames, width=320, height=180, speed=0.5):
    """The frames of one shot: a pan over a scenery, at so many pixels a frame."""
    wide = scenery(seed, width + int(speed * frames) + 1, height)
    return [np.ascontiguousarray(wide[:, int(speed * n) : int(speed * n) + width]) for n in range(frames)]


def write_video(path, frames, rate=25, sound=None):
    """Encode RGB frames as H.264, with mono float samples at SOUND_RATE if given."""
    with av.open(f"file:{path}", "w") as container:
        video = container.add_stream("libx264", rate=rate, options={"preset": "ultrafast", "crf": "20"})
        video.codec_context.height, video.codec_context.width = frames[0].shape[:2]
        audio = None if sound is None else container.add_stream("aac", rate=SOUND_RATE, layout="mono")
        if audio is not None:  # At its default rate, FFmpeg's encoder can loop for ever on a loud tone.
            audio.codec_context.bit_rate = 48_000
        for picture in frames:
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(video.encode())
        if audio is not None:
            samples = av.AudioFrame.from_ndarray(np.asarray(sound, np.float32)[None], "flt", "mono")
            samples.sample_rate, samples.pts = SOUND_RATE, 0
            container.mux(audio.encode(samples) + audio.encode())
    return path
