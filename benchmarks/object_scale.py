"""Object search and screen time among 200,000 keyframes: the shortlist beside the scan, and what the index costs.

The logo collection lies among distractors, which are varied copies of the real keyframes of the reference data's
videos (see _copies.py). They form shots of three keyframes, and one in a hundred shows the lamp whose screen time is
measured.
"""

import statistics
import time

from benchmarks import _screen_time as labeled
from benchmarks._copies import Copies
from benchmarks._harness import report, seconds
from benchmarks._logos import average_precision, read_topics
from pgreel.database import indexes
from pgreel.database.connection import scalar

SEARCH = "SELECT path FROM reel.search_keyframe(%s, %s::int[], collection => 'default', k => 100)"
SHOTS_OF_A_VIDEO = 500
ADD_VIDEO = """
    WITH video AS (
        INSERT INTO reel.files (collection, relative_path, width, height, features, status)
        VALUES ('default', gen_random_uuid(), 640, 360, '{object,text}', 'loaded') RETURNING video_id
    ), shots AS (
        INSERT INTO reel.shots (video_id, number, start_frame, end_frame, start_s, end_s)
        SELECT video_id, n, 3 * n, 3 * n + 3, 3 * n, 3 * n + 3 FROM video, generate_series(1, %s) n RETURNING *)
    INSERT INTO reel.keyframes (shot_id, video_id, frame, time_s, area)
    SELECT shot_id, video_id, start_frame + n, start_s + n, '{0,0,640,360}' FROM shots, generate_series(0, 2) n
    ORDER BY 1, 3 RETURNING keyframe_id, shot_id, video_id"""


def run(bench):
    logos, films = bench.data / "logos", [bench.data / each for each in labeled.COLLECTIONS["films"]]
    for collection, paths in {
        "default": [logos / "collection"],
        "examples": [logos / "examples"],
        "films": films,
    }.items():
        bench.pgreel("load", *paths, "--collection", collection, "--features", "object,text")
    with bench.connect() as db:
        lamp = labeled.films(bench.data)[0]
        db.execute("SELECT reel.add_example('timed', %s, box => %s::int[])", [lamp.image, lamp.box])
        shown = {row.keyframe_id for row in db.execute("SELECT * FROM reel.sightings('timed', 0.5, 'films')")}
        queries, copies = keyframe_queries(db, read_topics(logos)), Copies(db, "films", shown, 0.01)
        fill(db, copies, 3000)
        screen_time(bench, 3000)
        for total in bench.scaled(20_000), bench.scaled(200_000):
            indexes.drop(db, "object")
            fill(db, copies, total)
            db.execute("VACUUM ANALYZE")
            report(f"building the index for {total:,} keyframes", seconds(lambda: indexes.build(db, "object")), "s")
            indexes.build(db, "text")
            search(db, queries[:5])
            times, precisions = search(db, queries)
            report(f"warm top 100 among {total:,}", 1000 * statistics.median(times), "ms")
        compare_with_scan(db, queries[::4], times[::4], precisions[::4])
        deep = "SELECT count(DISTINCT shot_id) FROM reel.search_keyframe(%s, %s::int[], k => 1000)"
        report("a top 1,000", seconds(lambda: scalar(db, deep, queries[0][:2])), "s")
        screen_time(bench, total)
        with bench.connect() as fresh:
            report("first search on a new connection", search(fresh, queries[:1])[0][0], "s")
        indexed = seconds(lambda: fill(db, copies, total + 3000))
        indexes.drop(db, "object")
        plain = seconds(lambda: fill(db, copies, total + 6000))
        report("storing a keyframe with the index", indexed / 3, "ms", plain / 3, "without")


def screen_time(bench, total):
    """The first call is also the first on its connection."""
    query = "SELECT count(*) FROM reel.appearances('timed')"
    with bench.connect() as db:
        db.execute("DELETE FROM reel.topic_checks; ANALYZE")
        report(f"screen time among {total:,}, first call", seconds(lambda: db.execute(query)), "s")
        report(f"screen time among {total:,}, repeated", 1000 * seconds(lambda: db.execute(query), 5), "ms")
        report("keyframes that count", scalar(db, "SELECT count(*) FROM reel.sightings('timed')"))


def keyframe_queries(db, topics):
    query = """SELECT keyframe_id FROM reel.keyframes JOIN reel.videos USING (video_id)
               WHERE collection = 'examples' AND relative_path = %s"""
    found = [
        (scalar(db, query, [image.name]), box, topic) for topic in topics.values() for image, box in topic.examples
    ]
    return [each for each in found if each[0] is not None]


def search(db, queries):
    times, precisions = [], []
    for keyframe_id, box, topic in queries:
        start = time.perf_counter()
        hits = db.execute(SEARCH, [keyframe_id, box]).fetchall()
        times.append(time.perf_counter() - start)
        precisions.append(average_precision(hits, topic))
    return times, precisions


def compare_with_scan(db, queries, times, precisions):
    db.execute("SET pgreel.exact = on")
    scan_times, scan_precisions = search(db, queries)
    db.execute("RESET pgreel.exact")
    report("shortlist", statistics.median(times), "s", statistics.median(scan_times), "scan")
    report(f"MAP of the top 100, {len(queries)} queries", statistics.mean(precisions))
    report("share of the scan's MAP", sum(precisions) / sum(scan_precisions))


def fill(db, copies, total):
    while (missing := total - scalar(db, "SELECT count(*) FROM reel.keyframes")) > 0:
        copies.describe(db.execute(ADD_VIDEO, [min(SHOTS_OF_A_VIDEO, -(-missing // 3))]).fetchall())
