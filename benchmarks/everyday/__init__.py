"""Every command, public SQL function, view and route, cold and warm, on a small collection and on ten times that.

Cold is a function's first call on a connection, a route's first request to a server, and a command's first run. Warm
is the median of the next ones. Each case stands beside a baseline from the same run: a peer that does the core of the
job, or else the floor for its kind. Compiling and downloading, which a machine does once, are not timed, except that
the first `highlights trajectories` of a checkout compiles, and a machine's first `load --features text` downloads.

`--only PATTERN` picks cases by name. `--crowded` makes the second collection one of many rows, not of more footage.
"""

from contextlib import chdir

from benchmarks._harness import Bench
from benchmarks.everyday import collection, commands, functions, routes
from benchmarks.everyday.report import print_report


def run(bench):
    options = bench.options
    small = measure(bench, copies=1)
    bench.server.stop()
    with Bench(options) as second:
        large = measure(second, 1, crowded=True) if options.crowded else measure(second, bench.scaled(10))
    print_report(small, large)


def measure(bench, copies, crowded=False):
    """The timings of each kind of case. Cases name their files relative to the benchmark's folder."""
    with chdir(bench.folder):
        collection.gather_footage(bench, copies)
        loads = [commands.load(bench, commands.LOAD)]
        collection.add_work(bench, copies, crowded)
        is_first = copies == 1 and not crowded
        in_sql = functions.measure(bench)  # First, since it has the server compile.
        with bench.connect() as db:
            db.execute("VACUUM ANALYZE")
        return {
            "Commands": loads + commands.measure(bench, is_first),
            "SQL functions and views": in_sql,
            "Routes of the review page": routes.measure(bench),
        }
