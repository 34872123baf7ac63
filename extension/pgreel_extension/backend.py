"""Long computations inside a server process."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def computing(plpy: Any) -> Iterator[Callable[[], Any]]:
    """Keep the loaded libraries to one thread, and give a call in which the server can notice a cancel or a timeout.

    A backend is one of many. On a busy machine, threads that wait for each other make small products ten times slower.
    """
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        yield plpy.prepare("SELECT").execute
