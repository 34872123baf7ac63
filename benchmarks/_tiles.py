"""Any number of packs of color tiles, made from real ones."""

from itertools import cycle, islice

import numpy as np

from pgreel.media.decoding.reader import open_video
from pgreel_extension.color.descriptors import channels
from pgreel_extension.color.packs import KeyframeTiles, pack_all


def real_frames(data):
    frames = []
    for path in (data / "video" / "episode.mp4", data / "video" / "films" / "tv_dialogue.webm"):
        with open_video(path) as video:
            frames += [frame.rgb(640, 360) for frame in islice(video.frames(), 0, None, 60)]
    return frames


def perturbed(random, real):
    """One of the real keyframes, in another tint and with each color moved by up to a step."""
    tiles = real[random.integers(len(real))]
    colors = channels(tiles.colors) + random.integers(-2, 3, 3) + random.integers(-1, 2, (66, 8, 3))
    return tiles._replace(colors=(colors.clip(0, 31) << [10, 5, 0]).sum(axis=2).astype(np.uint16))


class VariedPacks:
    """Packs that differ in every color. To save time, they repeat the sizes and shares of a few thousand keyframes."""

    def __init__(self, real, per_video, seed=0):
        self.random = random = np.random.default_rng(seed)
        self.templates = cycle(
            [pack for _, pack in pack_all(KeyframeTiles(0, 0, perturbed(random, real)) for _ in range(per_video))]
            for _ in range(max(1, 3000 // per_video))
        )
        self.steps = (random.integers(-1, 2, (2**16, 3)) << [10, 5, 0]).sum(axis=1).astype(np.uint16)
        self.inner = ((channels(np.arange(2**15)) - 1) % 32 < 30).all(axis=1)

    def of(self, keyframe_ids, shot_ids):
        """One video's packs, each with the id of its last keyframe."""
        first = 0
        for template in next(self.templates):
            pack = bytearray(template)
            planes = np.frombuffer(pack, "<u2", 8).tolist()
            count = planes[0] // 66
            held = slice(first, first := first + count)
            np.frombuffer(pack, "<i8", 2 * count, 16)[:] = np.append(keyframe_ids[held], shot_ids[held])
            colors = np.frombuffer(pack, "<u2", sum(planes), 16 + 16 * count)
            colors += self.steps[self.random.integers(2**15) :][: len(colors)] * self.inner[colors]
            yield int(keyframe_ids[first - 1]), pack
