"""Using idle cores for a few calls that free the GIL, also inside a server process."""

import gc
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue
from typing import TypeVar

Result = TypeVar("Result")

MOST_THREADS = 5


def side_by_side(calls: Iterable[Callable[[], Result]]) -> list[Result]:
    """The results in order. The calls must leave the server alone. No thread spins, or outlives this function."""
    with _running(calls) as futures:
        return [future.result() for future in futures]


def fed(consume: Callable[[Iterator[bytes]], Result], batches: Iterable[bytes]) -> Result:
    """`consume(batches)` on another thread, so that this one can fetch the next batch from the server meanwhile.

    The server holds the GIL while it fetches. So each fetch waits until the consumer has taken the batch before, and
    with it the GIL, which it keeps until its compiled loop begins.
    """
    given: SimpleQueue[bytes | None] = SimpleQueue()
    wants_more: SimpleQueue[bool] = SimpleQueue()

    def taken() -> Iterator[bytes]:
        for batch in iter(given.get, None):
            wants_more.put(True)
            yield batch

    with _running([lambda: consume(taken())]) as [future]:
        future.add_done_callback(lambda _: wants_more.put(False))
        try:
            for batch in batches:
                given.put(batch)
                if not wants_more.get():
                    break
        finally:
            given.put(None)
        return future.result()


@contextmanager
def _running(calls: Iterable[Callable[[], Result]]) -> Iterator[list[Future[Result]]]:
    with _no_garbage_collection(), ThreadPoolExecutor(MOST_THREADS) as pool:
        # PostgreSQL's signal handlers expect the main thread, and a new thread inherits its mask.
        earlier = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            futures = [pool.submit(call) for call in calls]
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, earlier)
        yield futures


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
