"""Whether the confidence of text search tells present phrases from absent ones, and indoor from outdoor."""

import csv
from pathlib import Path

import numpy as np

from benchmarks._harness import report

LABELS = Path(__file__).with_name("description_labels")
PLACE = """SELECT p.place FROM reel.shot_places() p JOIN reel.shots s USING (shot_id, video_id)
           JOIN reel.videos v USING (video_id)
           WHERE split_part(v.path, '/', -1) = %(file)s AND s.start_s <= %(time_s)s::float8 + 0.001
           ORDER BY s.start_s DESC LIMIT 1"""


def labels(name):
    return list(csv.DictReader((LABELS / name).read_text().splitlines()))


def measure(db):
    best = "SELECT score, path, time_s FROM reel.search_text(%s, k => %s)"
    for present in "yes", "no":
        phrases = [row["phrase"] for row in labels("phrases.csv") if row["present"] == present]
        found = np.array([db.execute(best, [phrase, 1]).fetchone().score >= 0.5 for phrase in phrases])
        report(f"right, of {len(phrases)} phrases with present = {present}", np.sum(found == (present == "yes")))
    for hit in db.execute(best, ["a dragon", 3]):
        report(f"'a dragon' in {Path(hit.path).name} at {hit.time_s:.1f} s", hit.score)
    for place in "indoor", "outdoor":
        shots = [row for row in labels("places.csv") if row["place"] == place]
        right = sum(db.execute(PLACE, row).fetchone() == (place,) for row in shots)
        report(f"right, of {len(shots)} {place} shots", right)


def run(bench):
    folders = [bench.data / "video" / name for name in ("films", "raw", "phone", "variants")]
    bench.pgreel("load", *folders, "--features", "text")
    with bench.connect() as db:
        measure(db)
