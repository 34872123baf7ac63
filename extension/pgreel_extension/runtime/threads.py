"""Using idle cores for a few calls that free the GIL, also inside a server process."""

import gc
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Result = TypeVar("Result")

MOST_THREADS = 5


def side_by_side(calls: Iterable[Callable[[], Result]]) -> list[Result]:
    """The results in order. The calls must leave the server alone. No thread spins, or outlives this function."""
    with _no_garbage_collection(), ThreadPoolExecutor(MOST_THREADS) as pool:
        # PostgreSQL's signal handlers expect the main thread, and a new thread inherits its mask.
        earlier = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            futures = [pool.submit(call) for call in calls]
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, earlier)
    return [future.result() for future in futures]


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """It runs on any thread, and to free a cursor or a plan of PL/Python is to call the server."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
