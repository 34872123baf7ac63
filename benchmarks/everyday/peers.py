"""Other programs that do the core of a job. Each function prepares, and gives what `cases.repeated` times."""

import subprocess
import sys
from functools import cache, partial
from pathlib import Path

import pytrec_eval
from PIL import Image

from benchmarks._harness import seconds
from benchmarks.everyday.collection import copy_of_database, values
from pgreel.database.server.programs import find
from pgreel_review.watching import MAX_PREVIEW_S

DECODE = """import av, pathlib, sys
for path in pathlib.Path(sys.argv[1]).glob("*.mp4"):
    with av.open(path) as video:
        video.streams.video[0].codec_context.thread_type = "AUTO"
        for frame in video.decode(video=0): pass"""
ENCODE = """import av, sys
with av.open(sys.argv[1]) as video, av.open("bare.mp4", "w") as film:
    source = video.streams.video[0]
    source.codec_context.thread_type = "AUTO"
    stream = film.add_stream("libx264", source.average_rate, {"preset": "veryfast", "crf": "19"})
    codec = stream.codec_context
    codec.thread_type, codec.width, codec.height = "AUTO", source.codec_context.width, source.codec_context.height
    for frame in video.decode(source):
        if frame.time >= float(sys.argv[2]): break
        frame.pict_type = 0
        film.mux(stream.encode(frame))
    film.mux(stream.encode())"""
EVALUATE = """import pytrec_eval as p
key, results = p.parse_qrel(open("qrels.txt")), p.parse_run(open("run.txt"))
p.RelevanceEvaluator(key, {"map", "P_10", "Rprec"}).evaluate(results)"""


def timed(work):
    return partial(seconds, work)


def program(*command):
    return timed(partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL))


def python(script, *arguments):
    return program(sys.executable, "-c", script, *arguments)


def connecting(bench):
    """Python connecting"""
    return python(f"import psycopg; psycopg.connect({bench.server.url()!r})")


def importing_typer(bench):
    """Python importing Typer"""
    return python("import typer")


def importing_fastapi(bench):
    """Python importing FastAPI"""
    return python("import fastapi, psycopg, uvicorn")


@cache
def decoding(folder):
    def peer(bench):
        """PyAV decoding"""
        return python(DECODE, folder)

    return peer


def encoding(bench):
    """PyAV encoding the reel again"""
    return python(ENCODE, "edits/0-reel.mp4", "inf")


def encoding_preview(bench):
    """PyAV encoding as much"""
    with bench.connect() as db:
        return python(ENCODE, values(db)["path"], str(MAX_PREVIEW_S))


def downloading(bench):
    """yt-dlp"""
    return program(sys.executable, "-m", "yt_dlp", "--quiet", "--no-warnings", "--force-overwrites", bench.download)


def dumping(bench):
    """pg_dump"""
    return program(find("pg_dump"), "--format=custom", "--compress=1", "--file=bare.dump", bench.server.url())


def restoring(bench):
    """pg_restore"""

    def attempt():
        with copy_of_database(bench, "template0") as dsn:
            return program(find("pg_restore"), "--single-transaction", "--dbname", dsn, "backup.dump")()

    return attempt


def evaluating_files(bench):
    """Python with pytrec_eval"""
    return python(EVALUATE)


def evaluating(topic=None):
    def peer(bench):
        """pytrec_eval, in memory"""
        with Path("qrels.txt").open() as qrels, Path("run.txt").open() as run:
            key, results = pytrec_eval.parse_qrel(qrels), pytrec_eval.parse_run(run)
        key = {topic: key[topic]} if topic else key
        results = {name: results[name] for name in key}
        return timed(lambda: pytrec_eval.RelevanceEvaluator(key, {"map", "P_10", "Rprec"}).evaluate(results))

    return peer


def opening(bench):
    """Pillow decoding the image"""
    return timed(lambda: Image.open("query.jpg").load())
