"""What code that runs inside a server process asks of the server."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import plpy


@contextmanager
def computing() -> Iterator[Callable[[], Any]]:
    """Keep the loaded libraries to one thread, and give a call in which the server can notice a cancel or a timeout.

    A backend is one of many. On a busy machine, threads that wait for each other make small products ten times slower.
    """
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        yield plpy.prepare("SELECT").execute


def cursor_over(statement: str, scope: Mapping[str, Any]) -> Any:
    """Run a statement in which $1 is a search's scope, and {videos} the condition that keeps its videos."""
    [videos] = plpy.prepare("SELECT reel._scope_condition($1, true) AS videos", ["reel._scope"]).execute([scope])
    return plpy.prepare(statement.format(**videos), ["reel._scope"]).cursor([scope])


def joined_packs(cursor: Any, batch_bytes: int) -> Iterator[bytes]:
    """The column `pack` of a cursor's rows, joined into batches that grow to about a size."""
    count = 16
    while batch := b"".join([row["pack"] for row in cursor.fetch(count)]):
        yield batch
        count = min(max(count * batch_bytes // len(batch), 1), 2 * count, 1024)
