"""PRNA for four seeds and 1,000 results among as many shots as TRECVID's EastEnders has, with its shot lengths."""

import csv
import itertools
import random

from benchmarks._harness import report, seconds
from pgreel.formats.timecode import parse_timecode

SHOTS, VIDEOS, SCENE_SHOTS = 471_526, 244, 15

# The same walk, written the usual way: one shot a step.
STEPWISE = """
    WITH RECURSIVE walk AS (
        SELECT shot_id, video_id, number, step, 0 AS distance, 0::float8 AS length_s
        FROM reel.shots, unnest('{-1,1}'::int[]) step WHERE shot_id = ANY (%(seeds)s)
        UNION ALL
        SELECT s.shot_id, s.video_id, s.number, w.step, w.distance + 1, s.end_s - s.start_s
        FROM walk w JOIN reel.shots s ON s.video_id = w.video_id AND s.number = w.number + w.step)
    SELECT h.*
    FROM (SELECT array_agg(shot_id) AS ids, array_agg(score) AS scores
          FROM (SELECT shot_id, sum(CASE WHEN distance = 0 THEN 1e9 ELSE length_s / distance END) AS score
                FROM walk GROUP BY 1 ORDER BY 2 DESC LIMIT 1000) best) best, reel._shot_hits(ids, scores) h"""


def fill(db, lengths, shots, videos):
    db.execute("INSERT INTO reel.collections (name) VALUES ('soap'); INSERT INTO reel.roots VALUES ('soap', '/soap')")
    db.execute(
        """INSERT INTO reel.files (collection, root, relative_path, status)
           SELECT 'soap', 'soap', n || '.mp4', 'loaded' FROM generate_series(1, %s) n""",
        [videos],
    )
    db.execute(
        """INSERT INTO reel.scenes (scene_id, video_id, number, start_s, end_s)
           SELECT v * 1000 + n, v, n, 0, 0 FROM generate_series(1, %s) v, generate_series(0, %s) n""",
        [videos, shots // videos // SCENE_SHOTS + 1],
    )
    lengths = itertools.cycle(lengths)
    columns = "video_id, number, start_frame, end_frame, start_s, end_s, scene_id"
    with db.cursor().copy(f"COPY reel.shots ({columns}) FROM STDIN") as copy:
        for video in range(1, videos + 1):
            ends = itertools.accumulate(itertools.islice(lengths, (shots + video - 1) // videos), initial=0)
            for number, (start, end) in enumerate(itertools.pairwise(ends), 1):
                copy.write_row((video, number, start, end, start / 25, end / 25, video * 1000 + number // SCENE_SHOTS))
    db.execute(
        """INSERT INTO reel.keyframes (shot_id, video_id, frame, time_s, area)
           SELECT shot_id, video_id, frame, frame / 25.0, '{0,0,1024,576}'
           FROM reel.shots,
                generate_series(start_frame, end_frame - 1, greatest(40, (end_frame - start_frame) / 4)) frame"""
    )
    db.execute("VACUUM ANALYZE")


def run(bench):
    with (bench.data / "trec" / "memad_mastershot_timing.csv").open() as file:
        lengths = [
            parse_timecode(row["end"], 25) + 1 - parse_timecode(row["start"], 25) for row in csv.DictReader(file)
        ]
    shots, rng = bench.scaled(SHOTS), random.Random(0)
    topics = [{"seeds": rng.sample(range(1, shots + 1), 4)} for _ in range(30)]
    with bench.connect() as db:
        fill(db, [length for length in lengths if length > 0], shots, bench.scaled(VIDEOS))

        def milliseconds(query):
            each = itertools.cycle(topics)
            assert len(db.execute(query, topics[0]).fetchall()) == 1000
            return 1000 * seconds(lambda: db.execute(query, next(each), prepare=False).fetchall(), repeat=len(topics))

        ours = milliseconds("SELECT * FROM reel.prna(%(seeds)s::bigint[], 1000)")
        report(f"4 seeds, 1,000 hits, {shots:,} shots", ours, "ms", milliseconds(STEPWISE), "one shot a step")
        report(
            "within scenes, filled up",
            milliseconds("SELECT * FROM reel.prna(%(seeds)s::bigint[], 1000, true, true)"),
            "ms",
        )
