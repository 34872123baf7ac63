"""What the benchmarks of scans share: an archive of the paper's shape as rows, and the cost of a query."""

import statistics
import time

import psutil

from benchmarks._harness import report

KEYFRAMES, SHOTS, VIDEOS, HOURS = 1_145_775, 471_526, 244, 464
PER_VIDEO = KEYFRAMES // VIDEOS + 1


def shot_of(keyframe, per_video=PER_VIDEO):
    """Numbers from 0, with the paper's number of keyframes to a shot."""
    return keyframe // per_video * per_video + keyframe % per_video * SHOTS // KEYFRAMES


def add_archive(db, videos, per_video, feature, layout="NULL"):
    """Replace all footage by the collection `synthetic`. `layout` is SQL for the color layout of keyframe number n."""
    db.execute(f"""
        SET client_min_messages = warning;
        SET session_replication_role = replica;
        TRUNCATE reel.collections, reel.roots CASCADE;
        INSERT INTO reel.collections VALUES ('synthetic');
        INSERT INTO reel.roots VALUES ('nowhere', '/nowhere');
        INSERT INTO reel.files (video_id, collection, root, relative_path, features, status)
        SELECT n, 'synthetic', 'nowhere', n || '.mp4', '{{{feature}}}', 'loaded'
        FROM generate_series(0, {videos - 1}) n;
        INSERT INTO reel.keyframes (keyframe_id, shot_id, video_id, frame, time_s, area, color_layout)
        SELECT n, n - place + place * {SHOTS} / {KEYFRAMES}, n / {per_video}, n, n, '{{8,8,1008,560}}', {layout}
        FROM generate_series(0, {videos * per_video - 1}) n CROSS JOIN mod(n::bigint, {per_video}) place;
        INSERT INTO reel.shots (shot_id, video_id, number, start_frame, end_frame, start_s, end_s)
        SELECT shot_id, video_id, shot_id, min(frame), max(frame) + 1, min(time_s), max(time_s) + 1
        FROM reel.keyframes GROUP BY 1, 2 ORDER BY 1""")


def costs(db, query, arguments):
    """Run a warm query once for each list of arguments. Returns the answers, and the costs of one run by name."""
    db.execute("SET max_parallel_workers_per_gather = 0")  # So that the backend's CPU time is all of it.
    db.execute(query, arguments[0])
    [[[plan]]] = db.execute(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {query}", arguments[0]).fetchall()
    backend = psutil.Process(db.info.backend_pid)
    before = sum(backend.cpu_times()[:2])
    answers = [db.execute(query, each).fetchall() for each in arguments]
    cpu = (sum(backend.cpu_times()[:2]) - before) / len(arguments)
    db.execute("RESET max_parallel_workers_per_gather")
    times = []
    for each in arguments[:3]:
        start = time.perf_counter()
        db.execute(query, each)
        times.append(time.perf_counter() - start)
    pages = plan["Plan"]["Shared Hit Blocks"] + plan["Plan"]["Shared Read Blocks"]
    return answers, {"time": 1000 * statistics.median(times), "CPU": 1000 * cpu, "buffers": pages}


def compare(what, ours, scan):
    for name, value in ours.items():
        report(f"{what}, {name}", value, "pages" if name == "buffers" else "ms", scan[name], "the scan")
