"""Harder material for fitting the shot detector: takes with faults and effects, and edits of them."""

import cv2
import numpy as np

from benchmarks._splices import splice
from tests.support.footage import scenery


def varied(take, random, zoom=None):
    """A stretch of a take, reframed, and perhaps sped up, shaken, graded, flickering or passed by something."""
    speed, period = random.choice([1, 1, 1, 1, 2, 3, 5]), max(1, 2 * len(take) - 2)
    at = (random.integers(len(take)) + np.arange(100) * speed) % period
    frames = take[np.minimum(at, period - at)][:, :, :: random.choice([1, -1])].astype(np.float32)
    frames = _filmed(frames, zoom or random.choice([1, 1, 1.3, 1.7]), random)
    for effect, share in (_flicker, 0.1), (_glare, 0.12), (_passer, 0.1), (_caption, 0.15), (_switch, 0.1):
        if random.random() < share:
            effect(frames, random)
    return frames.clip(0, 255).astype(np.uint8)


def _filmed(frames, zoom, random):
    """Through a moving camera: still, shaking, zooming, or with whip pans that blur the picture."""
    count, height, width = frames.shape[:3]
    kind = random.choice(["still", "shake", "whip", "zoom"], p=[0.6, 0.15, 0.15, 0.1])
    moves, zooms = np.zeros((count, 2)), np.full(count, float(zoom))
    bump = np.exp(-(((np.arange(count) - random.integers(count)) / random.uniform(1, 8)) ** 2))
    if kind == "shake":
        moves = np.diff(random.normal(0, random.uniform(0.3, 3), (count + 1, 2)), axis=0)
    elif kind == "whip":
        moves = bump[:, None] * random.normal(0, [12, 4])
    elif kind == "zoom":
        zooms *= 1 + (bump.cumsum() / bump.sum())[:: random.choice([1, -1])] * random.uniform(0.2, 1)
    anchor, blurs = random.random(2) * (width, height), random.random() < 0.7
    for frame, scale, move, place in zip(frames, zooms, moves, moves.cumsum(axis=0), strict=True):
        matrix = np.column_stack([scale * np.eye(2), (1 - scale) * anchor + place])
        frame[:] = cv2.warpAffine(frame, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)
        if blurs and abs(move).max() > 2:
            frame[:] = cv2.blur(frame, (1 + abs(move) // 2).astype(int).tolist())
    return frames


def _flicker(frames, random):
    frames *= np.exp(random.normal(0, random.uniform(0.03, 0.3), (len(frames), 1, 1, random.choice([1, 3]))))


def _glare(frames, random):
    """Flashes that light part of the picture, as from cameras, guns or a rolling shutter."""
    for start in random.integers(len(frames), size=random.integers(1, 8)):
        shape = cv2.resize(random.random(random.integers(1, 4, 2)) ** 2, frames.shape[2:0:-1])[..., None]
        gain, lift, decay = random.uniform(0, 4), random.uniform(0, 250), random.choice([1, 0.6])
        for age, frame in enumerate(frames[start : start + random.integers(1, 5)]):
            frame += shape * decay**age * (gain * frame + lift)


def _passer(frames, random):
    """Something crosses close to the lens."""
    height, width = frames.shape[1:3]
    look = cv2.resize(random.uniform(0, random.uniform(30, 200), (3, 4, 3)), (width, height))
    start, pace, reach = random.integers(len(frames)), random.uniform(4, 30), random.uniform(10, 60)
    y, x = np.mgrid[:height, :width]
    slanted = x + random.normal(0, 0.3) * y
    for number, frame in enumerate(frames):
        if abs(middle := (number - start) * pace) < 2 * width:
            cover = np.clip((reach - abs(slanted - middle)) / 5, 0, 1)[..., None]
            frame += cover * (np.roll(look, int(middle), axis=1) - frame)


def _caption(frames, random):
    """A lower third or a title that pops or fades on and off."""
    height, width = frames.shape[1:3]
    layer, top = np.zeros((height, width, 4), np.uint8), int(height * random.choice([0.75, 0.8, 0.7, 0.4]))
    if top > height / 2 and random.random() < 0.7:
        layer[top : top + random.integers(8, 18), random.integers(12) :] = [*random.integers(0, 256, 3), 255]
    words = "".join(random.choice(list("ABCDEHKMNORSTaeinost "), 14))
    cv2.putText(layer, words, (10, top + 10), cv2.FONT_HERSHEY_SIMPLEX, random.uniform(0.25, 0.45), (255,) * 4)
    times, start = np.arange(len(frames)), random.integers(len(frames))
    shown = np.clip(np.minimum(times - start, start + 50 - times) / random.choice([1, 1, 8]), 0, 1)
    frames += shown[:, None, None, None] * (layer[..., 3:] / 255) * (layer[..., :3] - frames)


def _switch(frames, random):
    frames[random.integers(len(frames)) :] *= np.exp(random.normal(0, 0.45) + random.normal(0, 0.1, 3))


def edit(takes, seed, count, kinds):
    """Frames and boundaries as from `splice`, graded alike and perhaps under a steady overlay."""
    random = np.random.default_rng(seed)
    frames, truth = splice(takes, seed, count, kinds)
    frames = np.array(frames, np.float32)
    if random.random() < 0.2:
        frames += random.uniform(0.6, 1) * (frames.mean(axis=3, keepdims=True) - frames)
    if random.random() < 0.3:
        frames *= random.uniform(0.2, 0.8, 1) * random.uniform(0.7, 1.3, 3)
    if random.random() < 0.3:  # A ticker, a scoreboard, or a frame around the picture.
        height, width = frames.shape[1:3]
        covered = np.ones((height, width), bool)
        side = random.choice([0, 0, random.integers(30)])
        covered[random.choice([0, 8]) : height - random.integers(16), side : width - side] = False
        frames[:, covered] = takes[0][0][::-1][covered] * random.choice([0, 1, 1])
    frames += random.choice([0, 1, 2]) * random.standard_normal((*frames.shape[:3], 1), np.float32)
    return frames.clip(0, 255).astype(np.uint8), truth


def converted(frames, truth, random):
    """At another frame rate, with repeated or blended frames, as broadcasts and uploads often are."""
    places = np.arange(0, len(frames) - 1, random.choice([1, 1, 1, 0.8, 0.8, 0.5, 0.34]))
    earlier, share = places.astype(int), (places % 1)[:, None, None, None].astype(np.float32)
    result = frames[earlier]
    if random.random() < 0.4 and len(places) < 1.5 * len(frames):
        result = (result * (1 - share) + frames[earlier + 1] * share).astype(np.uint8)
        earlier = (places + 0.5).astype(int)
    return result, np.searchsorted(earlier, truth).tolist()


def montage(photos, seed, lengths):
    """Calm shots with lengths from a choice: photographs, drawings, plain colors, and one layout in changing colors."""
    random = np.random.default_rng(seed)
    kinds = [["photo"], ["drawing"], ["photo", "drawing", "plain"], ["plain"], ["layout"]][seed % 5]
    frames, truth, (left, top) = [], [], random.integers(5, [60, 30])
    for _ in range(random.integers(4, 16)):
        kind, length = random.choice(kinds), random.choice(lengths)
        if kind in ("photo", "drawing"):
            wide = photos[random.integers(len(photos))] if kind == "photo" else scenery(random.integers(1000, 10**6))
            shot = pan(cv2.resize(wide, (160, 72), interpolation=cv2.INTER_AREA), random.choice([0, 0.5, 1]), length)
        else:
            colors = random.choice([0, 128, 255], (2, 3)) if random.random() < 0.6 else random.integers(0, 256, (2, 3))
            picture = np.full((72, 128, 3), colors[0, 0] if random.random() < 0.5 else colors[0], np.uint8)
            if kind == "layout":
                picture[top : top + 30, left : left + random.choice([30, 30, 60])] = colors[1]
            shot = [picture] * max(length, 12 * (max(lengths) > 1))  # Or it would be a flash.
        if not frames or cv2.absdiff(frames[-1], shot[0]).mean() > 15:
            truth += [(len(frames), len(frames))] if frames else []
            frames += shot
    return np.array(frames), truth


def pan(wide, speed, count):
    return [np.ascontiguousarray(wide[:, int(speed * number) :][:, :128]) for number in range(count)]


def long_pan(photos, seed):
    """Over a drawing or a row of photographs, far enough to show something else at the end."""
    random = np.random.default_rng(seed)
    row = np.hstack([photos[index] for index in random.integers(len(photos), size=6)])
    wide = row if seed % 2 else scenery(1000 + seed, random.choice([768, 2000]), 72)
    return np.array(pan(wide, random.uniform(0.5, 4), 160))
