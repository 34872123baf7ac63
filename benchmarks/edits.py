"""Edit matching: precision and recall on edits cut from real clips, and how its time grows with the footage."""

import numpy as np

from benchmarks._edits import CHANGES, STYLES, cut_edit, score
from benchmarks._harness import report, seconds
from benchmarks._signatures import Synthetic, add_video

SOURCES = "raw/*", "films/tv_dialogue.webm", "films/demo.3gp", "films/tears-*", "variants/chair-orig-*"
STRANGERS = "films/bbb_480p_*", "films/S02_*", "variants/doorknob-*"
MATCHES = """
    SELECT r.path, raw_start_s, raw_end_s, edited_start_s, edited_end_s
    FROM reel.edit_matches JOIN reel.videos r ON r.video_id = raw_video_id
    JOIN reel.videos e ON e.video_id = edited_video_id WHERE e.relative_path = %s"""


def run(bench):
    with bench.connect() as db:
        accuracy(bench, db)
        growth(bench, db)


def accuracy(bench, db):
    pools = []
    for collection, patterns in ("raw", SOURCES), ("strangers", STRANGERS):
        files = [path for pattern in patterns for path in sorted((bench.data / "video").glob(pattern))]
        bench.pgreel("load", *files, "--collection", collection, "--features", "frames")
        query = "SELECT path, duration_s FROM reel.videos WHERE collection = %s ORDER BY 1"
        pools.append(dict(db.execute(query, [collection]).fetchall()))
    folder = bench.folder / "edits"
    folder.mkdir()
    truths = {
        (change, name): cut_edit(folder / name, *pools, change, np.random.default_rng([700 + number, kind]))
        for kind, change in enumerate(CHANGES + STYLES)
        for number in range(bench.scaled(3))
        for name in [f"{change}-{number}.mp4"]
    }
    bench.pgreel("load", folder, "--collection", "edited", "--features", "frames")
    db.execute("SELECT reel.match_edits('raw', 'edited')")
    counts = dict.fromkeys(CHANGES + STYLES, 0)
    for (change, name), (truth, rate) in truths.items():
        counts[change] += score(truth, rate, db.execute(MATCHES, [name]).fetchall())
    report("frames of unrelated edits that were matched", counts["unrelated"][1])
    for change, (right, matched, true) in (counts | {"all but the styles": sum(map(counts.get, CHANGES))}).items():
        if true:
            print(f"{change}: precision {right / max(1, matched):.3f}, recall {right / true:.3f} of {true} frames")


def growth(bench, db):
    """Raw videos of ten minutes, with a one-minute edit for each, in pieces of 4 s from any of them."""
    random, synthetic, times = np.random.default_rng(0), Synthetic(bench.data), []
    db.execute("SELECT reel.match_edits('strangers', 'strangers')")  # The server's imports.
    for count in bench.scaled(6), 10 * bench.scaled(6):
        raws = [synthetic.thumbnails([50] * 108) for _ in range(count)]
        for raw in raws:
            add_video(db, f"raw {count}", raw, [50] * 108)
            starts = random.integers(0, len(raw) - 36, 15)
            edit = np.concatenate([raws[random.integers(count)][start : start + 36] for start in starts])
            add_video(db, f"edited {count}", (0.8 * edit + random.normal(20, 1, edit.shape)).astype("u1"), [36] * 15)
        query = f"SELECT avg(traced) FROM reel.match_edits('raw {count}', 'edited {count}')"
        traced = []
        times.append(seconds(lambda query=query, traced=traced: traced.extend(db.execute(query).fetchone())))
        report(f"matching {count} min of edits to {count / 6:.3g} h, {traced[0]:.1%} traced", times[-1], "s")
    report("time for ten times the footage", times[1] / times[0], "times")
