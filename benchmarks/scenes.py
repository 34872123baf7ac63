"""Scene boundaries on episodes spliced from different real sources, and what grouping adds to a load."""

from fractions import Fraction

import numpy as np

from pgreel.database.connection import scalar
from pgreel.media.decoding.reader import open_video
from pgreel.media.rendering.clips import Clip, Source
from pgreel.media.rendering.encoder import write_mp4

from ._harness import report, seconds

METHODS = ("object", "color", "layout", "advanced_color")
RATE = Fraction(25)
TOLERANCE_S = 0.5

# The files of one entry show the same world. The methods' constants were chosen on other excerpts of the first group.
DEVELOPMENT = (
    ("films/bbb_480p_30s_video.mp4", "films/bbb_trailer.webm"),
    ("films/S02_Sintel_720_10s_1MB.mp4", "films/sintel_trailer.ogv"),
    ("films/tears-of-steel-battle-clip-medium.webm",),
    ("films/demo.3gp",),
)
HELD_OUT = (
    ("films/tv_dialogue.webm",),
    ("films/bbb_full_160x120_4fps.mp4",),
    ("../shots/V022.mp4",),
    ("raw/01_dog.mp4",),
    ("raw/05_default_juggle.mp4",),
    ("raw/bmx-trees.mp4",),
    ("raw/one-by-one-person-detection.mp4",),
    ("raw/paluma_jump.mp4",),
    ("raw/parkour.mp4",),
    ("variants/chair-orig-22-sd-bar.mp4",),
    ("variants/doorknob-hd-no-bar.mp4",),
)


def splice(folder, worlds, random, path):
    """Write eight excerpts of up to 20 s, none from the world of the two before, and return the times of the joins."""
    clips, used = [], []
    for _ in range(8):
        used.append(random.choice([n for n in range(len(worlds)) if n not in used[-2:]]))
        file = folder / random.choice(worlds[used[-1]])
        with open_video(file) as video:
            source = Source(0, file, 480, 270, video.duration_s, video.frame_rate, None, False, False, None)
        length_s = min(source.duration_s, random.uniform(5, 20))
        start_s = random.uniform(0, source.duration_s - length_s)
        clips.append(Clip(source, start_s, start_s + length_s))
    write_mp4(clips, path, RATE, None, lambda: None)
    return np.cumsum([clip.length(RATE) for clip in clips[:-1]]) / float(RATE)


def boundaries(db, name, method):
    rows = db.execute(
        """SELECT min(start_s) FROM reel.videos v, reel.group_shots(v.video_id, %s) JOIN reel.shots USING (shot_id)
           WHERE v.relative_path = %s AND scene > 1 GROUP BY scene ORDER BY scene""",
        [method, name],
    )
    return np.ravel(rows.fetchall())


def run(bench):
    folder, random = bench.data / "video", np.random.default_rng(2)
    episodes = bench.folder / "episodes"
    episodes.mkdir()
    groups = {"development": DEVELOPMENT, "held-out": HELD_OUT}
    joins = {
        group: {
            f"{group}{n}.mp4": splice(folder, worlds, random, episodes / f"{group}{n}.mp4")
            for n in range(bench.scaled(6))
        }
        for group, worlds in groups.items()
    }
    dialogue = folder / "films" / "tv_dialogue.webm"
    load_s = seconds(lambda: bench.pgreel("load", episodes, dialogue, "--features", "color,object"))
    with bench.connect() as db:
        for group, truths in joins.items():
            for method in METHODS:
                right = found = true = 0
                for name, truth in truths.items():
                    starts = boundaries(db, name, method)
                    right += (abs(starts - truth[:, None]) <= TOLERANCE_S).any(axis=1).sum()
                    found, true = found + len(starts), true + len(truth)
                what = f"{group} sources, {method}: {right} of {true} boundaries and {found - right} false ones, F1"
                report(what, 2 * right / (found + true))
        for method in METHODS:
            print(f"dialogue, {method}: scenes start at", boundaries(db, dialogue.name, method).round(1), "s")
        grouping_s = seconds(lambda: scalar(db, "SELECT sum(reel.store_scenes(video_id)) FROM reel.videos"))
        report("storing all scenes", grouping_s, "s", load_s, "the whole load")
