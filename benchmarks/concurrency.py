"""Eight clients search for two minutes, during a load, an index build, a backup and two retrainings."""

import itertools
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks._harness import report

CLIENTS = 8
QUERIES = [
    """SELECT h.* FROM reel.keyframes f,
           reel.search_keyframe(f.keyframe_id, area[:2] || ARRAY[random(50, 150), 80]) h
       WHERE f.keyframe_id = %(keyframe)s""",
    "SELECT * FROM reel.search_keyframe(%(keyframe)s, method => 'color')",
    "SELECT * FROM reel.search_keyframe(%(keyframe)s, method => 'layout')",
    "SELECT * FROM reel.highlights('taste', 'films')",
]
HALF_LOADED = """
    SELECT count(*) FROM reel.files f WHERE status <> 'failed' AND (
        NOT EXISTS (SELECT FROM reel.shots s WHERE s.video_id = f.video_id)
        OR EXISTS (SELECT FROM reel.keyframes k WHERE k.video_id = f.video_id
                   AND NOT EXISTS (SELECT FROM reel.object_descriptors o WHERE o.keyframe_id = k.keyframe_id)))
"""


def run(bench):
    bench.pgreel("load", bench.data / "video/films", "--collection", "films", "--exclude", "bbb_full*")
    with bench.connect() as db:
        db.execute("INSERT INTO reel.kept_ranges (video_id, start_s, end_s) SELECT video_id, 0, 8 FROM reel.videos")
        keyframes = [row[0] for row in db.execute("SELECT keyframe_id FROM reel.keyframes")]
    train = ("highlights", "train", "taste", "--collection", "films")
    bench.pgreel(*train)
    duration_s = 120 * bench.scale
    chores = [
        lambda: bench.pgreel("load", bench.data / "video/raw", "--collection", "raw"),
        lambda: [bench.pgreel(*step) for step in (train, ("index", "build", "object"), train)],
        lambda: bench.pgreel("db", "backup", bench.folder / "dump"),
    ]

    def search(seed):
        chance, times = random.Random(seed), []
        with bench.connect() as db:
            for query in itertools.cycle(QUERIES):
                if time.monotonic() > deadline and all(chore.done() for chore in busy):
                    break
                start = time.perf_counter()
                assert len(db.execute(query, {"keyframe": chance.choice(keyframes)}).fetchall()) == 20
                times.append(time.perf_counter() - start)
                assert db.execute(HALF_LOADED).fetchone() == (0,)
        return times

    with ThreadPoolExecutor(CLIENTS + len(chores)) as threads:
        started = time.monotonic()
        deadline = started + duration_s
        busy = [threads.submit(chore) for chore in chores]
        times = [taken for client in threads.map(search, range(CLIENTS)) for taken in client]
        for chore in busy:
            chore.result()
    assert "object_regions" in bench.pgreel("index", "list")
    elapsed_s = time.monotonic() - started
    report(f"searches a second over {elapsed_s:.0f} s, with no error and no half-loaded video", len(times) / elapsed_s)
    report("median", 1000 * statistics.median(times), "ms")
    report("99th percentile", 1000 * statistics.quantiles(times, n=100)[98], "ms")
