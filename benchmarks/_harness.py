"""What every benchmark gets: a server and a folder of its own, a clock, and a way to report."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from pgreel.database.access import connect
from pgreel.database.server.embedded import Server
from pgreel.database.server.places import Places

PROGRAMS = Path(sys.executable).parent


def seconds(work, repeat=1):
    """The median wall time of a call."""
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def report(what, value, unit="", peer=None, peer_name="peer"):
    """Print a figure. With `peer`, the same cost for the peer in the same unit, also print the ratio."""
    beside = "" if peer is None else f"   ({peer_name}: {peer:.4g} {unit}, {peer / value:.3g} times ours)"
    print(f"{what}: {value:.4g} {unit}{beside}", flush=True)


class Bench:
    def __init__(self, options):
        self.options, self.data, self.scale = options, options.data.resolve(), options.scale
        self.database = "pgreel"

    def __enter__(self):
        self._temporary = tempfile.TemporaryDirectory(prefix="pgreel-bench-")
        self.folder = (self.options.keep or Path(self._temporary.name)).resolve()
        self.folder.mkdir(exist_ok=True)
        self.server = Server(replace(Places.default(), home=self.folder / "home"))
        self.server.start()
        inherited = {name: value for name, value in os.environ.items() if name != "PGREEL_DSN"}
        self.environment = inherited | {"PGREEL_HOME": str(self.server.places.home)}
        return self

    def __exit__(self, *_):
        self.server.stop()
        self._temporary.cleanup()

    def scaled(self, count):
        return max(1, round(count * self.scale))

    def use(self, database):
        """Have connections and commands go to another database of the server."""
        self.database = database
        self.environment["PGREEL_DSN"] = self.server.url(database)

    def connect(self, database=None):
        return connect(self.server.url(database or self.database))

    def pgreel(self, *arguments):
        """Run the command and return what it printed."""
        command = [PROGRAMS / "pgreel", *map(str, arguments)]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout
