"""One small archive for the tests of sheets, reports and the Python interface."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from fixtures.database import fresh_database
from pgreel.database.access import connect
from support.command import Pgreel
from support.footage import scenery, write_video

HOSTILE = "=1+1 <img src=x onerror=\"document.title='hacked'\"> {{7*7}} $a$ & 日本語.mp4"


def clouds(seed):
    """A soft background in one hue, which looks nothing like the sharp shapes of a scenery."""
    random = np.random.default_rng(seed)
    levels = cv2.resize(random.uniform(0.3, 1, (9, 16)), (320, 180), interpolation=cv2.INTER_CUBIC).clip(0, 1)
    return (levels[..., None] * np.roll([70, 130, 230], seed)).astype(np.uint8)


@dataclass
class Archive:
    folder: Path
    dsn: str
    pgreel: Pgreel
    hostile: str = HOSTILE


@pytest.fixture(scope="package")
def archive(server, tmp_path_factory):
    """`thing.png` fills the box 160, 20, 128, 96 from 2 s to 4 s of one video. `fade.mp4` has the gray level 50 × t."""
    folder = tmp_path_factory.mktemp("archive")
    (folder / "videos").mkdir()
    thing, shots = scenery(77, 128, 96), [[clouds(seed) for _ in range(20)] for seed in (1, 2, 3)]
    Image.fromarray(thing).save(folder / "thing.png")
    for frame in shots[1]:
        frame[20:116, 160:288] = thing
    write_video(folder / "videos" / HOSTILE, [frame for shot in shots for frame in shot], rate=10)
    fade = [clouds(4) for _ in range(40)]
    for number, frame in enumerate(fade):
        frame[60:120, 130:190] = np.uint8(5 * number)
    write_video(folder / "videos" / "fade.mp4", fade, rate=10)
    with fresh_database(server) as dsn:
        pgreel = Pgreel(PGREEL_DSN=dsn)
        pgreel("load", folder / "videos", "--features", "object", "--jobs", "1")
        yield Archive(folder, dsn, pgreel)


@pytest.fixture(scope="package")
def archive_db(archive):
    with connect(archive.dsn) as connection:
        yield connection
