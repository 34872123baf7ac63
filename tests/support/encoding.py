"""Videos with a chosen awkwardness, and what one pass finds in them."""

from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np

from pgreel.media.analysis import analyze
from pgreel.media.footage import SOUND_RATE, Watcher
from support.footage import take


def two_shots(width=160, height=120, frames=25):
    return take(1, frames, width, height) + take(2, frames, width, height)


def encode(path, frames, codec="libx264", rate=25, times=None, prepare=None, convert=None, tracks=(), **muxing):
    """Write RGB frames. `prepare` takes the video stream, `convert` each frame; a track is a layout and its samples."""
    with av.open(f"file:{path}", "w", **muxing) as container:
        video = container.add_stream(codec, rate=rate)
        video.height, video.width = frames[0].shape[:2]
        video.bit_rate = 2_000_000
        video.codec_context.gop_size = 12
        video.codec_context.thread_count = 1
        if codec == "libx264":
            video.options = {"preset": "veryfast", "crf": "16"}
        if times is not None:
            video.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(video)
        sound_codec = {".mkv": "pcm_s16le", ".ts": "mp2", ".mpg": "mp2", ".avi": "mp2"}.get(path.suffix, "aac")
        sounds = [container.add_stream(sound_codec, rate=48_000, layout=layout) for layout, _ in tracks]
        for number, picture in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame = convert(frame) if convert else frame
            frame.pts, frame.time_base = number, 1 / Fraction(rate)
            if times is not None:
                frame.pts, frame.time_base = round(1000 * times[number]), Fraction(1, 1000)
            container.mux(video.encode(frame))
        container.mux(video.encode())
        for stream, (layout, samples) in zip(sounds, tracks, strict=True):
            sound = av.AudioFrame.from_ndarray(np.float32(samples).T.reshape(1, -1).copy(), "flt", layout)
            sound.sample_rate, sound.pts = 48_000, round(48_000 * (times[0] if times is not None else 0))
            container.mux(stream.encode(sound) + stream.encode())
    return path


def beep(length_s, start_s, end_s):
    """One channel at 48 kHz, silent but for a tone."""
    times = np.arange(round(48_000 * length_s)) / 48_000
    return 0.5 * np.sin(2 * np.pi * 440 * times) * ((start_s <= times) & (times < end_s))


def audible_s(samples):
    """When mono sound at SOUND_RATE is first and last loud."""
    loud = np.flatnonzero(np.abs(samples) > 0.3 * np.abs(samples).max())
    return loud[0] / SOUND_RATE, loud[-1] / SOUND_RATE


class Recorder(Watcher):
    listens = True

    def __init__(self):
        self.times, self.thumbnails, self.sound = [], [], np.zeros(0, np.float32)

    def see(self, frame):
        self.times.append(frame.time_s)
        self.thumbnails.append(frame.rgb(32, 18))

    def hear(self, time_s, samples):
        gap = np.zeros(round(time_s * SOUND_RATE) - len(self.sound), np.float32)
        self.sound = np.concatenate([self.sound, gap, samples])


def follow(path, **options):
    keyframes, recorder = [], Recorder()
    footage = analyze(path, on_keyframe=keyframes.append, watchers=[recorder], **options)
    cuts = [shot.start_frame for shot in footage.shots[1:]]
    return SimpleNamespace(**vars(footage), **vars(recorder), keyframes=keyframes, cuts=cuts)


def apart(one, other):
    """The mean difference of two pictures in levels."""
    return np.abs(np.asarray(one, float) - other).mean()
