"""Object search among 200,000 keyframes: the shortlist beside the scan, and what the index costs.

The logo collection lies among distractors made from the real keyframes of the reference data's films and shots.
Each is a copy in which a different 6% of the 256 bit positions is flipped, in every patch and region alike. They
form shots of three keyframes.
"""

import statistics
import time

import numpy as np
from pgvector import Bit, HalfVector

from benchmarks._harness import report, seconds
from benchmarks._logos import average_precision, read_topics
from pgreel.database import indexes
from pgreel.database.connection import scalar
from pgreel.ingest.features.object import Description, store_descriptions

SEARCH = "SELECT path FROM reel.search_keyframe(%s, %s::int[], collection => 'logos', k => 100)"
SHOTS_OF_A_VIDEO = 500
ADD_VIDEO = """
    WITH video AS (
        INSERT INTO reel.files (collection, relative_path, width, height, features, status)
        VALUES ('logos', gen_random_uuid(), 640, 360, '{object}', 'loaded') RETURNING video_id
    ), shots AS (
        INSERT INTO reel.shots (video_id, number, start_frame, end_frame, start_s, end_s)
        SELECT video_id, n, 3 * n, 3 * n + 3, 3 * n, 3 * n + 3 FROM video, generate_series(1, %s) n RETURNING *)
    INSERT INTO reel.keyframes (shot_id, video_id, frame, time_s, area)
    SELECT shot_id, video_id, start_frame + n, start_s + n, '{0,0,640,360}' FROM shots, generate_series(0, 2) n
    ORDER BY 1, 3 RETURNING keyframe_id, shot_id, video_id"""


def run(bench):
    logos, video = bench.data / "logos", bench.data / "video"
    bench.pgreel("load", logos / "collection", "--collection", "logos", "--features", "object")
    bench.pgreel("load", logos / "examples", "--collection", "examples", "--features", "object")
    footage = bench.data / "shots", video / "films"
    bench.pgreel("load", *footage, "--collection", "footage", "--features", "object")
    with bench.connect() as db:
        queries, copies = keyframe_queries(db, read_topics(logos)), Copies(db, "footage")
        for total in bench.scaled(20_000), bench.scaled(200_000):
            indexes.drop(db, "object")
            copies.fill(total)
            db.execute("VACUUM ANALYZE")
            report(f"building the index for {total:,} keyframes", seconds(lambda: indexes.build(db, "object")), "s")
            search(db, queries)
            times, precisions = search(db, queries)
            report(f"warm top 100 among {total:,}", 1000 * statistics.median(times), "ms")
        compare_with_scan(db, queries, times, precisions)
        deep = "SELECT count(DISTINCT shot_id) FROM reel.search_keyframe(%s, %s::int[], k => 1000)"
        report("a top 1,000", seconds(lambda: scalar(db, deep, queries[0][:2])), "s")
        db.execute("SELECT reel.add_example('timed', %s::bigint, %s::int[])", queries[0][:2])
        report("screen time in all of them", seconds(lambda: db.execute("SELECT reel.appearances('timed')"), 3), "s")
        with bench.connect() as fresh:
            report("first search on a new connection", search(fresh, queries[:1])[0][0], "s")
        indexed = seconds(lambda: copies.fill(total + 3000))
        indexes.drop(db, "object")
        plain = seconds(lambda: copies.fill(total + 6000))
        report("storing a keyframe with the index", indexed / 3, "ms", plain / 3, "without")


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


class Copies:
    def __init__(self, db, collection):
        query = """SELECT network_id, grid_columns, patches, array_agg(bit_send(code) ORDER BY region) AS codes
                   FROM reel.object_descriptors d JOIN reel.object_regions USING (keyframe_id)
                   JOIN reel.files f ON f.video_id = d.video_id
                   WHERE collection = %s GROUP BY d.keyframe_id ORDER BY d.keyframe_id"""
        self.db, self.random = db, np.random.default_rng(0)
        self.sources = db.execute(query, [collection], binary=True).fetchall()

    def fill(self, total):
        while (missing := total - scalar(self.db, "SELECT count(*) FROM reel.keyframes")) > 0:
            ids = self.db.execute(ADD_VIDEO, [min(SHOTS_OF_A_VIDEO, -(-missing // 3))]).fetchall()
            picks = np.repeat(self.random.integers(len(self.sources), size=len(ids) // 3), 3)
            described = [(row, self.copy(self.sources[pick])) for row, pick in zip(ids, picks, strict=True)]
            store_descriptions(self.db, self.sources[0].network_id, described.copy)

    def copy(self, source):
        flips = np.packbits(self.random.random(256) < 0.06)
        cells = np.frombuffer(source.patches, np.uint8).reshape(-1, 35) ^ np.append(flips, np.zeros(3, np.uint8))
        codes = np.frombuffer(b"".join(source.codes), np.uint8).reshape(-1, 36)[:, 4:] ^ flips
        return Description(source.grid_columns, NO_EMBEDDING, cells.tobytes(), [Bit(code.tobytes()) for code in codes])


NO_EMBEDDING = HalfVector(np.zeros(384))
