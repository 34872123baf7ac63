"""Labelled material for the shot detector: real takes, joined by cuts, dissolves, wipes and fades at known frames."""

import cv2
import numpy as np

from pgreel.media.decoding.reader import open_video

ALL_KINDS = ("cut", "cut", "rapid", "rapid", "dissolve", "dissolve", "fade", "white")


def read_frames(path, size, limit=None):
    with open_video(path) as video:
        frames = zip(range(limit or 10**9), video.frames(), strict=False)
        return np.array([frame.rgb(*size) for _, frame in frames])


def splice(takes, seed, count, kinds=ALL_KINDS):
    """Frames, and each of `count` boundaries as its first and last frame."""
    random = np.random.default_rng(seed)
    frames, truth, tail, kind, length, previous = [], [], None, None, 0, None
    while len(truth) < count:
        previous = random.choice([index for index in range(len(takes)) if index != previous])
        next_kind = random.choice(kinds)
        next_length = _length(next_kind, random)
        body = random.integers(2, 9) if kind == "rapid" and not next_length else random.integers(8, 70)
        shot = _vary(takes[previous], length + body + next_length, random)
        if body > 30 and random.random() < 0.2:  # A flash.
            start, gain = length + random.integers(8, body - 12), random.uniform(60, 250)
            for offset in range(random.integers(1, 5)):
                shot[start + offset] += gain * random.choice([1, 0.6]) ** offset
        if kind:
            truth.append((len(frames), len(frames) + length))
            shot[:length] = _blend(kind, tail, shot[:length], random)
        frames += list(shot[: length + body].clip(0, 255).round().astype(np.uint8))
        tail, kind, length = shot[length + body :], next_kind, next_length
    return frames, truth


def _length(kind, random):
    if kind in ("dissolve", "wipe"):
        return int(np.exp(random.uniform(np.log(4), np.log(65))))
    return {"fade": 2 * random.integers(3, 25), "white": 2 * random.integers(2, 12)}.get(kind, 0)


def _blend(kind, outgoing, incoming, random):
    share = (np.arange(1, len(incoming) + 1) / (len(incoming) + 1))[:, None, None, None]
    if random.random() < 0.3:
        share = share**2 * (3 - 2 * share)
    if kind == "wipe":
        softness = random.choice([0.002, 0.002, 0.05, 0.15])
        share = np.clip((share * (1 + softness) - _wipe_shape(*incoming.shape[1:3], random)) / softness, 0, 1)
    if kind in ("dissolve", "wipe"):
        return outgoing * (1 - share) + incoming * share
    visible = np.clip(np.abs(2 * share - 1) * 1.15 - 0.15, 0, 1)
    return np.where(share < 0.5, outgoing, incoming) * visible + (1 - visible) * (255 if kind == "white" else 0)


def _wipe_shape(height, width, random):
    """When the edge reaches each pixel, from 0 to 1: sideways, down, at any angle, as doors, an iris or a clock."""
    y, x = np.mgrid[:height, :width] - np.array([height, width])[:, None, None] / 2
    angle = random.uniform(0, np.pi)
    shapes = [x, x, x, y, x * np.cos(angle) + y * np.sin(angle), abs(x), np.hypot(x, y), np.arctan2(-x, y)]
    shape = shapes[random.integers(len(shapes))] * random.choice([-1, 1])
    return ((shape - shape.min()) / np.ptp(shape))[..., None]


def _vary(take, count, random):
    """A stretch of a take, run back and forth if it is short, and perhaps sped up, panned, relit or defocused."""
    speed, period = random.choice([1, 1, 1, 1, 2]), 2 * len(take) - 2
    at = (random.integers(max(1, len(take) - count * speed)) + np.arange(count) * speed) % period
    shot = take[np.minimum(at, period - at)].astype(np.float32) * random.choice([1, 1, 1, 0.6]).astype(np.float32)
    size = shot.shape[2], shot.shape[1]
    if random.random() < 0.4:
        zoom, corner = random.uniform(1, 1.4), random.random(2)
        zooms = np.linspace(zoom, np.clip(zoom + random.normal(0, 0.002) * count, 1, 1.8), count)
        corners = np.linspace(corner, np.clip(corner + random.normal(0, 0.008, 2) * count, 0, 1), count)
        for frame, zoom, corner in zip(shot, zooms, corners, strict=True):
            move = np.column_stack([zoom * np.eye(2), (1 - zoom) * corner * size])
            frame[:] = cv2.warpAffine(frame, move, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    if count > 30 and random.random() < 0.25:
        ramp = np.clip((np.arange(count) - random.integers(count)) / random.integers(4, 40), 0, 1)
        if random.random() < 0.6:
            shot *= np.exp(random.normal(0, 0.5) * ramp)[:, None, None, None]
        else:
            blurs = random.uniform(0.01, 0.03) * size[0] * (ramp if random.random() < 0.5 else np.sin(ramp * np.pi))
            for frame, blur in zip(shot, blurs, strict=True):
                frame[:] = cv2.GaussianBlur(frame, (0, 0), blur + 0.01)
    return shot.clip(0, 255)
