"""One database of the paper's size with all default features: its tables, and every function, view and route on it.

It holds the footage and the work of `everyday`, the logo collection, and 244 episodes (see _episodes.py). One keyframe
in a thousand shows the topic `thing`. A second database stops at 100,000 keyframes, to show how each time grows.
Together they need 45 GB of disk. `--keep FOLDER` saves building them for each run.
"""

import multiprocessing
import re
import statistics
from contextlib import chdir
from functools import partial

import psutil

from benchmarks import _screen_time as labeled
from benchmarks import object_scale
from benchmarks._archive import VIDEOS
from benchmarks._episodes import Episodes
from benchmarks._harness import report, seconds
from benchmarks._logos import read_topics
from benchmarks.everyday import collection, functions, routes
from benchmarks.everyday.report import print_report
from pgreel.database import indexes, schema
from pgreel.database.access import connect
from pgreel.database.connection import open_connection, scalar
from pgreel.ingest.workers import available_cores

FEWER_EPISODES = 21
SCANNED = 12
"""One object query in so many is also answered by a scan."""
LEFT_OUT = "duplicates|shared_footage|remove_collection|index_recall|match_edits"
"""The first three take minutes to hours. The others are run once."""
ONCE = "match_edits('default', 'edits')", "index_recall('object', 3)", "index_recall('text', 3)"
SIZES = """
    SELECT table_name, sum(bytes)::float8 AS bytes, (SELECT count(*) FROM reel.keyframes) AS keyframes
    FROM reel.storage GROUP BY 1 HAVING sum(bytes) > 1e7 ORDER BY 2 DESC"""
EPISODES = "SELECT count(*) FROM reel.files WHERE relative_path LIKE 'episode-%%'"


def run(bench):
    with chdir(bench.folder):
        if not (bench.folder / "built").exists():
            build(bench)
            (bench.folder / "built").touch()
        schema.upgrade(bench.server.url("smaller"))
        print_report(measure(bench, "smaller"), measure(bench, "pgreel"))
        if not bench.options.only:
            measure_the_rest(bench)


def measure(bench, database):
    bench.use(database)
    with bench.connect() as db:
        keyframes = scalar(db, "SELECT count(*) FROM reel.keyframes")
        if not bench.options.only:
            db.execute("DELETE FROM reel.topic_checks")
        first_s = seconds(lambda: db.execute("SELECT FROM reel.appearances('thing')"))
        report(f"screen time among {keyframes:,} keyframes, first call", first_s, "s")
    cases = [case for case in functions.CASES if not re.match(LEFT_OUT, case.text)]
    return {"SQL functions and views": functions.measure(bench, cases), "Routes": routes.measure(bench)}


def measure_the_rest(bench):
    with bench.connect() as db:
        for row in db.execute(SIZES):
            report(row.table_name, row.bytes / 1e9, f"GB, {row.bytes / row.keyframes:,.0f} bytes a keyframe")
        for row in db.execute("SELECT * FROM reel.indexes()"):
            report(f"of that, the {row.name} index", row.size_bytes / 1e9, "GB")
        report("the database", scalar(db, "SELECT pg_database_size(current_database())") / 1e9, "GB")
        queries = object_scale.keyframe_queries(db, read_topics(bench.data / "logos"))
        object_scale.search(db, queries)
        times, precisions = object_scale.search(db, queries)
        report(f"object search, top 100, {len(queries)} queries", 1000 * statistics.median(times), "ms")
        db.execute("SELECT reel.search_text('a dog', 'default'); SELECT reel.appearances('thing')")
        memory = psutil.Process(db.info.backend_pid).memory_info()
        report("a connection's own memory, after searches by object and text", (memory.rss - memory.shared) / 1e6, "MB")
        object_scale.compare_with_scan(db, queries[::SCANNED], times[::SCANNED], precisions[::SCANNED])
        for call in ONCE:
            with db.transaction(force_rollback=True):
                report(call, seconds(partial(db.execute, f"SELECT * FROM reel.{call}")), "s")


def build(bench):
    logos, films = bench.data / "logos", [bench.data / each for each in labeled.COLLECTIONS["films"]]
    collection.gather_footage(bench, copies=1)
    bench.pgreel("load", "footage")
    collection.add_work(bench, copies=1, crowded=False)
    bench.pgreel("load", logos / "collection")
    bench.pgreel("load", logos / "examples", "--collection", "examples")
    bench.pgreel("load", *films, "--collection", "films")
    grow(bench, bench.scaled(FEWER_EPISODES))
    with open_connection(bench.server.url("postgres")) as admin:
        admin.execute("CREATE DATABASE smaller TEMPLATE pgreel STRATEGY file_copy")
    grow(bench, bench.scaled(VIDEOS))


def grow(bench, episodes):
    with bench.connect() as db:
        rare = {row.keyframe_id for row in db.execute("SELECT * FROM reel.sightings('thing', 0.2, 'films')")}
        for name in "object", "text":
            indexes.drop(db, name)
        numbers, cores = range(scalar(db, EPISODES), episodes), available_cores()
        parts = [(bench.server.url(), bench.data, rare, numbers[core::cores]) for core in range(cores)]
        with multiprocessing.get_context("spawn").Pool(cores) as pool:
            pool.starmap(add_episodes, [part for part in parts if part[-1]])
        db.execute(collection.WORDS)
        db.execute("VACUUM ANALYZE")
        for name in "object", "text":
            report(f"{episodes} episodes: building the {name} index", seconds(lambda n=name: indexes.build(db, n)), "s")
        db.execute("CHECKPOINT")


def add_episodes(dsn, data, rare, numbers):
    with connect(dsn) as db:
        episodes = Episodes(db, data, "films", rare, 0.001, seed=numbers[0])
        for _ in numbers:
            episodes.add("default")
