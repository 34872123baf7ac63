"""A little of everything, and the questions whose answers must survive whatever a DBA does."""

import numpy as np

from pgreel_extension.images.pictures import encode_jpeg
from support.archive import clip
from support.footage import take, write_video

IMAGE = encode_jpeg(take(100, 100, 160, 96, speed=0)[0], 95)

FEATURES = "--features", "color,object,highlights"
"""Without `text`, whose networks would make every dump ten times as large."""
QUESTIONS = [
    *(f"SELECT * FROM reel.search_topic('thing', '{method}')" for method in ("object", "color", "layout", "frame")),
    "SELECT * FROM reel.search_keyframe(1, '{20,20,60,40}')",
    "SELECT * FROM reel.appearances('thing')",
    "SELECT * FROM reel.prna('{2}')",
    "SELECT * FROM reel.highlights('motion')",
    "SELECT * FROM reel.highlights('taste')",
    "SELECT * FROM reel.shot_sounds ORDER BY shot_id",
    "SELECT * FROM reel.evaluate_run('first')",
]


def fill(pgreel, db, folder):
    (folder / "raw").mkdir()
    for number in range(3):
        frames = [frame for shot in range(4) for frame in take(100 * number + shot, 100, 160, 96, speed=shot / 2)]
        noise = np.random.default_rng(number).normal(0, 1, (4, 64_000)) * [[0.001], [0.002], [0.1], [0.2]]
        write_video(folder / "raw" / f"{number}.mp4", frames, sound=noise.ravel())
    clip(folder / "new" / "new.mp4", 9, frames=100)
    pgreel("load", folder / "raw", *FEATURES)
    db.execute("SELECT reel.add_example('thing', %b::bytea)", [IMAGE])
    db.execute(
        """SELECT reel.judge('thing', shot_id) FROM reel.search_topic('thing', k => 1);
           INSERT INTO reel.kept_ranges (video_id, start_s, end_s) SELECT video_id, 10, 16 FROM reel.videos;
           SELECT reel.label_sound(shot_id, number < 3) FROM reel.shots"""
    )
    db.execute("SELECT reel.train_ranker('taste', 'default')")
    db.execute("SELECT reel.train_indoor('default')")
    db.execute("SELECT reel.create_run('first')")


def answers(db):
    found = {question: db.execute(question).fetchall() for question in QUESTIONS}
    assert all(found.values()), found
    return found
