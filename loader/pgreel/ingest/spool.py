"""Describing keyframes on threads and keeping the results on disk, so that memory does not grow with a video."""

import pickle
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, Self

from pgreel.media.footage import Keyframe
from pgreel_extension.images.pictures import Box

IN_MEMORY_BYTES = 16 * 2**20


class Entry(NamedTuple):
    time_s: float
    area: Box
    offsets: dict[str, int]


class Spool:
    def __init__(self, describers: Mapping[str, Callable[[Keyframe], Any]], threads: int) -> None:
        self.entries: dict[int, Entry] = {}
        """By frame number, in time order."""
        self._describers = describers
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES, prefix="pgreel-")  # noqa: SIM115
        self._threads = ThreadPoolExecutor(threads) if threads > 1 else None
        self._backlog = 4 * threads
        self._pending: deque[tuple[Keyframe, Future[dict[str, Any]]]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._threads:
            self._threads.shutdown(cancel_futures=True)
        self._file.close()

    def add(self, keyframe: Keyframe) -> None:
        if self._threads is None:
            self._write(keyframe, self._describe(keyframe))
        else:
            self._pending.append((keyframe, self._threads.submit(self._describe, keyframe)))
            self.drain(self._backlog)

    def drain(self, leaving: int = 0) -> None:
        while len(self._pending) > leaving:
            keyframe, future = self._pending.popleft()
            self._write(keyframe, future.result())

    def read(self, name: str, frames: Iterable[int]) -> Iterator[Any]:
        for frame in frames:
            self._file.seek(self.entries[frame].offsets[name])
            yield pickle.load(self._file)

    def _describe(self, keyframe: Keyframe) -> dict[str, Any]:
        return {name: describe(keyframe) for name, describe in self._describers.items()}

    def _write(self, keyframe: Keyframe, descriptions: dict[str, Any]) -> None:
        offsets = {}
        for name, description in descriptions.items():
            offsets[name] = self._file.tell()
            pickle.dump(description, self._file, pickle.HIGHEST_PROTOCOL)
        self.entries[keyframe.frame] = Entry(keyframe.time_s, keyframe.area, offsets)
