"""What a case is, and how it is timed."""

import re
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

MOST_REPEATS = 9
ENOUGH_S = 0.2


@dataclass(frozen=True)
class Case:
    text: str
    """The command line, call or request. Words in braces are filled in."""
    peer: Callable | None = None
    before: str | None = None
    """Runs before each timing: a command for a command, else a query whose columns fill in the braces."""
    body: dict | str | Callable | None = None
    """What a request sends: JSON, a file, or a function that makes JSON from the values of the braces."""
    scratch: bool = False
    """Each run of the command gets a copy of the database."""
    once: bool = False
    """It is too slow to repeat, and so has no warm figure."""
    sized: bool = True
    """If false, the collection plays no part, and only the small one is timed."""

    @property
    def name(self):
        return re.sub("[{}]", "", self.text)


class Times(NamedTuple):
    cold_s: float
    warm_s: float | None

    @property
    def usual_s(self):
        return self.cold_s if self.warm_s is None else self.warm_s


class Timing(NamedTuple):
    name: str
    times: Times
    baseline_name: str
    baseline: Times
    has_peer: bool


def table(*entries):
    return [Case(entry) if isinstance(entry, str) else entry for entry in entries]


def chosen(bench, cases):
    return [case for case in cases if re.search(bench.options.only, case.name)]


def repeated(attempt, once=False):
    """`attempt` does the work and gives the seconds that count."""
    cold_s, warm = attempt(), []
    while not once and len(warm) < MOST_REPEATS and sum(warm) < ENOUGH_S:
        warm.append(attempt())
    return Times(cold_s, statistics.median(warm) if warm else None)


def beside(bench, case, times, floor):
    """`floor` is a name and its times. A peer's name is its docstring."""
    print(f"{case.name}: {1000 * times.usual_s:.1f} ms", file=sys.stderr, flush=True)
    if case.peer is None:
        return Timing(case.name, times, *floor, False)
    return Timing(case.name, times, case.peer.__doc__, _time_peer(bench, case.peer, case.once), True)


@cache
def _time_peer(bench, peer, once):
    return repeated(peer(bench), once)
