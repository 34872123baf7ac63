"""Everyday commands and SQL functions, cold and warm, on a small collection and on ten times that.

The floor for a command is Python connecting with psycopg. A box moves with each call, so that nothing is remembered
of it; a topic stays the same.
"""

import subprocess
import sys

from benchmarks._harness import seconds
from pgreel.media.reader import open_video
from pgreel_extension.pictures import encode_jpeg

BOX = "200,100,160,120"
MOVING = "ARRAY[random(150, 250), random(50, 150), 160, 120]"
FUNCTIONS = {
    **{
        f"search_image, {method}": f"reel.search_image(%(image)b, {MOVING}, '{method}')"
        for method in ("object", "color")
    },
    **{f"search_image, {method}": f"reel.search_image(%(image)b, NULL, '{method}')" for method in ("layout", "frame")},
    "search_keyframe": f"reel.search_keyframe(1, {MOVING})",
    "search_topic": "reel.search_topic('thing')",
    "search_unjudged": "reel.search_unjudged('thing')",
    "appearances": "reel.appearances('thing')",
    "prna": "reel.prna('{2}')",
    "highlights": "reel.highlights('taste')",
    "rough_cut": "reel.rough_cut('taste', 'default', 20)",
    "storage": "reel.storage",
}


def commands(bench, image):
    folder = bench.folder
    return [
        ("--help",),
        ("sql", "SELECT 1"),
        ("load", folder / "footage"),
        ("collections", "list"),
        ("search", image, "--box", BOX),
        ("search", "--topic", "thing", "--sheet", folder / "sheet.jpg"),
        ("topics", "add", "thing", image, "--box", BOX),
        ("highlights", "train", "taste", "--collection", "default"),
        ("highlights", "top", "--model", "taste"),
        ("highlights", "cut", "--collection", "default", "--length", "10", "--output", folder / "reel.mp4"),
        ("index", "list"),
        ("db", "status"),
        ("db", "backup", "--force", folder / "dump"),
    ]


def add_footage(bench, copies):
    """An empty box at the end makes an MP4 file another file with the same pictures."""
    (bench.folder / "footage").mkdir(exist_ok=True)
    for source in sorted((bench.data / "video" / "raw").glob("*.mp4")):
        for copy in copies:
            padding = (8 + copy).to_bytes(4) + b"free" + bytes(copy)
            (bench.folder / "footage" / f"{copy}-{source.name}").write_bytes(source.read_bytes() + padding)
    print(f"loading: {seconds(lambda: bench.pgreel('load', bench.folder / 'footage')):.1f} s")


def run(bench):
    image = bench.folder / "query.jpg"
    with open_video(bench.data / "video" / "raw" / "01_dog.mp4") as video:
        image.write_bytes(encode_jpeg(next(iter(video.frames(3))).rgb(640, 360)))
    connect = [sys.executable, "-c", f"import psycopg; psycopg.connect({bench.server.url()!r})"]
    print(f"Python with psycopg: {seconds(lambda: subprocess.run(connect, check=True), 5):.2f} s")
    for copies in (range(1), range(1, bench.scaled(10))):
        add_footage(bench, copies)
        bench.pgreel("topics", "add", "thing", image, "--box", BOX)
        with bench.connect() as db:
            db.execute("""DELETE FROM reel.kept_ranges; INSERT INTO reel.kept_ranges (video_id, start_s, end_s)
                          SELECT video_id, 0, duration_s / 2 FROM reel.videos""")
            print(db.execute("SELECT videos, duration_s, keyframes FROM reel.collection_contents").fetchone())
        for command in commands(bench, image):
            name = " ".join(word for word in command if isinstance(word, str))
            print(f"pgreel {name}: {seconds(lambda command=command: bench.pgreel(*command), 3):.2f} s", flush=True)
        for name, call in FUNCTIONS.items():
            cold_s, warm_s = time_function(bench, f"SELECT * FROM {call}", {"image": image.read_bytes()})
            print(f"{name}: {1000 * cold_s:.0f} ms on a new connection, {1000 * warm_s:.0f} ms warm", flush=True)


def time_function(bench, query, values):
    with bench.connect() as db:
        db.execute(query, values)  # A machine compiles once.
    with bench.connect() as db:
        return seconds(lambda: db.execute(query, values)), seconds(lambda: db.execute(query, values), 5)
