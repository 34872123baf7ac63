"""Text search: encoding a keyframe beside the publisher's model, and searching 200,000 keyframes beside a scan."""

import statistics
from itertools import product

import numpy as np
import psutil
from pgvector import HalfVector

from benchmarks._harness import report, seconds
from benchmarks._siglip_publisher import ask_publisher
from pgreel.database import indexes
from pgreel.database.connection import scalar
from pgreel.database.copy import copy_rows
from pgreel.ingest.features import text as feature
from pgreel_extension.images.pictures import read_picture
from pgreel_extension.text.siglip import embed_picture

SUBJECTS = "a dragon", "a red car", "people talking", "a shop sign", "a dog", "a cup of coffee"
PHRASES = [" ".join(each) for each in product(SUBJECTS, ["in the sky", "at night", "on a street", "indoors"])]
VIDEO_KEYFRAMES, SHOT_KEYFRAMES = 400, 2


def synthetic(real, count, clustered):
    """Vectors with the mean and covariance of the real ones: blends of three, or without any cluster."""
    random, mean = np.random.default_rng(0), real.mean(0)
    for _ in range(count // VIDEO_KEYFRAMES):
        weights = random.standard_normal((VIDEO_KEYFRAMES, len(real)), np.float32)
        if clustered:
            weights = np.abs(weights) * (random.random(weights.shape).argsort() < 3)
        batch = mean + weights / np.linalg.norm(weights, axis=1, keepdims=True) @ (real - mean)
        yield from batch / np.linalg.norm(batch, axis=1, keepdims=True)


def add_keyframes(connection, count):
    connection.execute("INSERT INTO reel.collections (name) VALUES ('default')")
    connection.execute(
        """WITH files AS (
               INSERT INTO reel.files (collection, relative_path, status, features)
               SELECT 'default', n, 'loaded', '{text}' FROM generate_series(1, %s) n RETURNING video_id),
           shots AS (
               INSERT INTO reel.shots (video_id, number, start_frame, end_frame, start_s, end_s)
               SELECT video_id, n, n, n + 1, n, n + 1 FROM files, generate_series(1, %s) n ORDER BY 1, 2 RETURNING *)
           INSERT INTO reel.keyframes (shot_id, video_id, frame, time_s, area)
           SELECT shot_id, video_id, number, number, '{0,0,1,1}' FROM shots, generate_series(1, %s) ORDER BY 1""",
        [count // VIDEO_KEYFRAMES, VIDEO_KEYFRAMES // SHOT_KEYFRAMES, SHOT_KEYFRAMES],
    )
    return connection.execute("SELECT keyframe_id, shot_id, video_id FROM reel.keyframes ORDER BY 1").fetchall()


def search_all(connection):
    """The 100 best shots for each phrase, and the median time."""
    found, query = [], "SELECT ARRAY(SELECT shot_id FROM reel.search_text(%s, k => 100))"
    times = [seconds(lambda each=each: found.append(set(scalar(connection, query, [each])))) for each in PHRASES]
    return found, 1000 * statistics.median(times)


def run(bench):
    paths = sorted((bench.data / "logos" / "collection").iterdir())[: bench.scaled(500)]
    with bench.connect() as connection:
        text = feature.Text()
        text.prepare(connection)
        session, real, times = text.network.session(connection), [], []
        for picture in (read_picture(path.read_bytes()) for path in paths):
            times.append(seconds(lambda picture=picture: real.append(embed_picture(session, picture))))
        peer = (published := ask_publisher(paths[:12])) and 1000 * statistics.median(published["seconds"])
        report("encoding a keyframe on one core", 1000 * statistics.median(times[:12]), "ms", peer, "PyTorch")

        keyframes = add_keyframes(connection, bench.scaled(200_000))
        for clustered, kind in (True, "blends of pictures"), (False, "vectors without clusters"):
            indexes.drop(connection, "text")
            connection.execute("TRUNCATE reel.text_descriptors")
            embeddings = map(HalfVector, synthetic(np.array(real), len(keyframes), clustered))
            rows = ((*ids, text.network.network_id, each) for ids, each in zip(keyframes, embeddings, strict=True))
            copy_rows(connection, "text_descriptors", feature.COLUMNS, rows)
            connection.execute("VACUUM ANALYZE")
            exact, exact_ms = search_all(connection)
            indexes.build(connection, "text")
            found, ms = search_all(connection)
            report(f"warm search among {len(keyframes):,} {kind}", ms, "ms", exact_ms, "without the index")
            report("  recall at 100", np.mean([len(a & b) / len(b) for a, b in zip(found, exact, strict=True)]))

    with bench.connect() as connection:
        first = seconds(lambda: connection.execute("SELECT * FROM reel.search_text('a lighthouse', k => 100)"))
        report("first search on a connection", first, "s")
        memory = psutil.Process(connection.info.backend_pid).memory_info()
        report(
            "memory that it then holds, besides shared buffers and libraries", (memory.rss - memory.shared) / 1e6, "MB"
        )
