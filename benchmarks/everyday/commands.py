"""The commands. Each run is a new process with a new connection, to a server that is running."""

import shlex
import threading
import time
from contextlib import contextmanager, nullcontext
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks._harness import seconds
from benchmarks.everyday import peers
from benchmarks.everyday.cases import Case, beside, chosen, repeated, table
from benchmarks.everyday.collection import BOX, copy_of_database, values
from benchmarks.everyday.routes import Client
from pgreel.database.server.places import POSTGRES_MAJOR
from pgreel.database.server.runtime import install_postgres
from tests.support.browser import reviewing

writing = partial(Case, scratch=True)

# This makes the collection, so it always runs.
LOAD = Case("load footage", peers.decoding("footage"), once=True)
CASES = table(
    Case("--help", peers.importing_typer),
    "sql 'SELECT 1'",
    "load footage --collection default",  # Nothing is new.
    writing("demo", once=True, sized=False),
    Case("review", peers.importing_fastapi),
    "collections list",
    writing("collections remove default --force"),
    "roots list",
    writing("roots set {root} footage"),
    # Searching
    f"search query.jpg --box {BOX} --collection default",
    f"search query.jpg --box {BOX} --collection default --method color",
    "search --text 'a dog' --collection default",
    "search --topic thing --collection default --sheet sheet.jpg",
    "search --said dog --collection default",
    "duplicates --collection default",
    "report thing --collection default --output report.html",
    "sql 'SELECT * FROM reel.shots LIMIT 20' --sheet rows.jpg",
    "transcript {path}",
    "index list",
    writing("index build object"),
    writing("index drop object", before="index build object"),
    writing("index recall object", before="index build object"),
    # Topics and runs
    writing(f"topics add new query.jpg --box {BOX}"),
    writing("topics import topics.csv"),
    "topics list",
    writing("topics rename thing other"),
    writing("topics remove thing --force"),
    writing("runs create second --collection default", once=True),
    Case("runs evaluate first", peers.evaluating_files),
    "runs export first --output run.xml",
    "runs export-judgments",
    writing("runs import second run.txt"),
    writing("runs import-judgments qrels.txt --replace"),
    "runs list",
    "runs recipes",
    writing("runs remove first"),
    # Highlights and sound
    Case("highlights cut --collection default --length 10 --output reel.mp4", peers.encoding),
    "highlights cut --collection default --length 10 --output reel.otio",
    "highlights cut --collection default --length 10 --size 360x640 --crossfade 0.3 --output upright.mp4",
    writing("highlights harvest {download} --collection web", peers.downloading, once=True, sized=False),
    writing("highlights import moments.npz --collection imported"),
    "highlights list",
    writing("highlights match --raw default --edited edits"),
    writing("highlights match --raw default --timeline kept.csv"),
    writing("highlights remove taste"),
    "highlights top --model taste --collection default",
    writing("highlights train taste --collection default"),
    writing("highlights trajectories --collection clips", peers.decoding("clips"), once=True),
    writing("sound label sounds.csv"),
    "sound list",
    writing("sound train"),
    # The database
    Case("db backup --force backup.dump", peers.dumping),
    Case("db install --pg-config postgres/bin/pg_config", once=True, sized=False),
    writing("db restore --force backup.dump", peers.restoring),
    Case("db start", before="db stop", sized=False),
    "db status",
    Case("db stop", before="db start", sized=False),
    "db upgrade",
    "db url",
)


def load(bench, case):
    times = repeated(partial(attempt, bench, case, {}), once=True)
    return beside(bench, case, times, None)


def measure(bench, is_first):
    cases = [case for case in chosen(bench, CASES) if case.sized or is_first]
    if any(case.text.startswith("db install") for case in cases):
        install_postgres(Path("postgres").resolve(), POSTGRES_MAJOR, bench.server.places.cache / "packages")
    floor, timings = (peers.connecting.__doc__, repeated(peers.connecting(bench))), []
    with serving("edits") as address:
        bench.download = f"{address}/0-reel.mp4"
        with bench.connect() as db:
            filling = values(db) | {"download": bench.download}
        for case in cases:
            times = repeated(partial(attempt, bench, case, filling), case.once)
            bench.server.start()
            timings.append(beside(bench, case, times, floor))
    return timings


def attempt(bench, case, filling):
    if case.text == "review":  # Until it has answered the page's first question.
        start = time.perf_counter()
        with reviewing(bench.environment) as address:
            Client(address).send("GET /overview")
            return time.perf_counter() - start
    with copy_of_database(bench) if case.scratch else nullcontext() as dsn:
        where = ["--dsn", dsn] if dsn else []
        if case.before:
            bench.pgreel(*where, *shlex.split(case.before))
        return seconds(lambda: bench.pgreel(*where, *shlex.split(case.text.format_map(filling))))


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=folder)) as server:
        server.handle_error = lambda *_: None  # yt-dlp hangs up after a first look.
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
