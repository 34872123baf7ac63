"""Running an iterator ahead of its consumer, on a thread of its own."""

import itertools
import queue
import threading
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import TypeVar

Item = TypeVar("Item")


def ahead(items: Iterator[Item], most: int) -> Generator[Item, None, None]:
    """The same items, with about `most` of them made in advance. Once this is closed, `items` is left alone."""
    size = max(1, min(8, most // 4))  # Handing them over singly would cost a switch of threads for each.
    batches: queue.Queue[list[Item] | BaseException] = queue.Queue(max(1, most // size))
    closed = threading.Event()

    def produce() -> None:
        try:
            while not closed.is_set():
                batches.put(batch := list(itertools.islice(items, size)))
                if not batch:
                    return
        except BaseException as error:
            batches.put(error)

    producer = threading.Thread(target=produce, daemon=True)
    producer.start()
    try:
        while batch := batches.get():
            if isinstance(batch, BaseException):
                raise batch
            yield from batch
    finally:
        closed.set()
        with suppress(queue.Empty):
            batches.get_nowait()  # Makes room for the one batch that may still come.
        producer.join()
