"""Hundreds of hours of frame signatures without the videos: pans and blends of parts of real pictures."""

import uuid

import cv2
import numpy as np

from benchmarks._archive import HOURS, SHOTS
from pgreel.database.connection import scalar
from pgreel.database.copy import copy_rows
from pgreel.ingest.features.frames import COLUMNS
from pgreel_extension.frames.packs import PACK_S, Pack
from pgreel_extension.frames.signatures import shrink

RATE = 9
"""Signatures a second, as in edited films."""


class Synthetic:
    def __init__(self, data, parts=40_000, seed=0):
        self.random = random = np.random.default_rng(seed)
        photos = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in sorted(data.glob("logos/collection/*"))]
        photos = [cv2.resize(photo, (160, 120), interpolation=cv2.INTER_AREA) for photo in photos if photo is not None]
        pool = []
        for _ in range(parts):
            height = int(random.integers(40, 88))
            x, y = random.integers(160 - height * 16 // 9), random.integers(120 - height)
            part = photos[random.integers(len(photos))][y : y + height, x : x + height * 16 // 9]
            pool.append(shrink(part[:, :: random.choice([1, -1])]))
        self.pool = np.array(pool)

    def thumbnails(self, sizes):
        """Each shot is one part of a photograph, over which a second fades into a third."""
        shots = np.repeat(np.arange(len(sizes)), sizes)
        progress = np.concatenate([np.linspace(0, 0.5, size, dtype=np.float32) for size in sizes])[:, None]
        base, first, last = self.pool[self.random.integers(len(self.pool), size=(3, len(sizes)))]
        return (((base + first) / 2)[shots] + progress * (last - first)[shots]).astype(np.uint8)


def shot_sizes(random, count):
    """The signatures in each of some shots, which on average are as long as the paper's."""
    return (2 + random.exponential(HOURS * 3600 * RATE / SHOTS - 1.5, count)).astype(int).tolist()


def add_video(db, collection, thumbnails, sizes):
    db.execute("INSERT INTO reel.collections (name) VALUES (%s) ON CONFLICT DO NOTHING", [collection])
    video_id = scalar(
        db,
        """INSERT INTO reel.files (collection, relative_path, fingerprint, duration_s, frame_count,
                                   frame_rate_numerator, frame_rate_denominator, features, status)
           VALUES (%s, 'synthetic', %s, %s, %s, %s, 1, '{frames}', 'loaded') RETURNING video_id""",
        [collection, uuid.uuid4().bytes, len(thumbnails) / RATE, len(thumbnails), RATE],
    )
    shots = db.execute(
        """INSERT INTO reel.shots (video_id, number, start_frame, end_frame, start_s, end_s)
           SELECT %(video)s, number, until - size, until, (until - size) / %(rate)s, until / %(rate)s
           FROM unnest(%(sizes)s::int[], %(ends)s::int[]) WITH ORDINALITY AS s (size, until, number)
           RETURNING shot_id""",
        {"video": video_id, "rate": float(RATE), "sizes": list(sizes), "ends": np.cumsum(sizes).tolist()},
    )
    columns = np.arange(len(thumbnails)) / RATE, thumbnails, np.repeat([row[0] for row in shots], sizes)
    minutes = (slice(first, first + PACK_S * RATE) for first in range(0, len(thumbnails), PACK_S * RATE))
    rows = [(video_id, *Pack(*(column[minute] for column in columns)).to_row()) for minute in minutes]
    copy_rows(db, "frame_signatures", COLUMNS, rows)
    return video_id
