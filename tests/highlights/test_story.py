"""From raw and edited files to a rough cut of a new one, with the default feature set."""

import cv2
import numpy as np
import pytest

from pgreel.media.decoding.reader import open_video
from pgreel.media.footage import SOUND_RATE
from support.footage import scenery, write_video

RATE, LENGTH_S, EVENT_S = 10, 30, 6
BALL = (255, 30, 30)


def filmed(seed, ball_s, pan_s):
    """A slow drift over a scenery. A ball bounces from ball_s on; from pan_s on, the camera swings much more."""
    times = np.arange(LENGTH_S * RATE) / RATE
    offsets = np.cumsum(np.where((pan_s <= times) & (times < pan_s + EVENT_S), 6, 1))
    wide = np.hstack([scenery(100 * seed + n, 192, 108) for n in range(5)]) // 2 + 40
    frames = [wide[:, offset : offset + 192].copy() for offset in offsets]
    for frame, time_s in zip(frames, times, strict=True):
        if ball_s <= time_s < ball_s + EVENT_S:
            cv2.circle(frame, (int(96 + 40 * np.sin(time_s)), int(80 - 50 * abs(np.sin(3 * time_s)))), 16, BALL, -1)
    return frames


def test_the_editors_taste_picks_the_reel(db, pgreel, tmp_path):
    def write(folder, name, frames):
        (tmp_path / folder).mkdir(exist_ok=True)
        hum = np.random.default_rng(0).normal(0, 0.01, len(frames) * SOUND_RATE // RATE)
        write_video(tmp_path / folder / name, frames, RATE, hum)

    edit = []
    for seed, (ball_s, pan_s) in enumerate([(4, 18), (20, 6), (12, 22)]):
        frames = filmed(seed, ball_s, pan_s)
        write("raw", f"{seed}.mp4", frames)
        edit += frames[ball_s * RATE : (ball_s + EVENT_S) * RATE]
    write("edited", "film.mp4", edit)
    write("new", "today.mp4", filmed(9, ball_s=16, pan_s=4))
    pgreel("load", tmp_path / "raw", "--collection", "raw", "--features", "highlights")
    pgreel("load", tmp_path / "edited", "--collection", "edited", "--features", "highlights")
    pgreel("highlights", "match", "--raw", "raw", "--edited", "edited")
    model = db.execute("SELECT * FROM reel.train_ranker('mine', 'raw')").fetchone()
    assert (model.feature_set, model.videos) == ("default", 3)
    assert model.validation > 0.9 > model.baseline

    pgreel("load", tmp_path / "new", "--collection", "new", "--features", "highlights")
    for name, event_s in ("mine", 16), ("motion", 4):
        best = db.execute("SELECT * FROM reel.highlights(%s, 'new', 1)", [name]).fetchone()
        assert event_s - 0.5 <= best.start_s < best.end_s <= event_s + EVENT_S + 0.5

    reel = tmp_path / "reel.mp4"
    pgreel("highlights", "cut", "--model", "mine", "--collection", "new", "--length", "4", "--output", reel)
    with open_video(reel) as video:
        assert (video.has_sound, video.duration_s) == (True, pytest.approx(4, abs=0.2))
        assert all((frame.rgb(96, 54)[..., 0] > 220).sum() > 100 for frame in video.frames())
