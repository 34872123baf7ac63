"""The everyday benchmark has a case for all that is public, and none for what is gone."""

import re

from benchmarks.everyday import commands, functions, routes
from benchmarks.everyday.cases import Times, Timing
from benchmarks.everyday.report import print_report
from pgreel_review.server import ROUTERS
from support.surface import FUNCTIONS, VIEWS
from support.surface import commands as all_commands


def test_every_command_has_a_case():
    known = all_commands()
    lines = [f"pgreel {case.text} " for case in commands.CASES if case.text != "--help"]
    assert {next((name for name in known if line.startswith(f"{name} ")), line) for line in lines} == set(known)


def test_every_function_and_view_has_a_case(module_db):
    public = {row[0] for query in (FUNCTIONS, VIEWS) for row in module_db.execute(query)}
    assert {re.match(r"\w+", case.text)[0] for case in functions.CASES} == public


def test_every_route_has_a_case():
    served = {f"{method} {route.path}" for router in ROUTERS for route in router.routes for method in route.methods}
    assert {case.text.partition("?")[0] for case in routes.CASES} == served


def test_the_report_ends_with_the_worst_growth(capsys):
    def timings(**seconds):
        return {"Calls": [Timing(name, Times(1, s), "floor", Times(1, 0.001), False) for name, s in seconds.items()]}

    print_report(timings(tiny=0.0001, linear=0.1, square=0.01, alone=5), timings(tiny=0.015, linear=1, square=1))
    assert capsys.readouterr().out.splitlines()[-3:] == [
        "|---|---|---|---|",
        "| `square` | 10 ms | 1.0 s | 100.0 |",
        "| `linear` | 100 ms | 1.0 s | 10.0 |",
    ]
