"""Lets long computations notice a cancel or a timeout, which the server only does during a call to it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_INTERVAL_S = 0.05

_checks: list[Callable[[], object]] = []
_due = 0.0


@contextmanager
def checked_by(ask_server: Callable[[], object]) -> Iterator[None]:
    """Within this block, `check` calls a function that raises if the statement was canceled."""
    global _due
    _due = time.monotonic() + _INTERVAL_S if not _checks else _due
    _checks.append(ask_server)
    try:
        yield
    finally:
        _checks.pop()


def check() -> None:
    """Raise if the statement was canceled. It is cheap enough for any loop.

    It does nothing outside the server, nor in a helper thread, since only the main thread may call the server.
    """
    global _due
    if _checks and (now := time.monotonic()) >= _due and threading.current_thread() is threading.main_thread():
        _due = now + _INTERVAL_S
        _checks[-1]()
