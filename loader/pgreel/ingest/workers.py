"""A pool of processes in which a crash or a hang costs only the task at hand."""

import gc
import math
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import forkserver
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from pgreel_extension.runtime.errors import PgreelError

Task = TypeVar("Task")
Report = Callable[[float | None], None]
"""Takes the fraction done, or None before a step that may take long without being hung."""

PATIENCE_S = 180
"""How long a task that has begun to report its progress may stay silent."""
CHECK_EVERY_S = 0.5

_ONE_THREAD = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
_context = multiprocessing.get_context("forkserver")


@dataclass(frozen=True)
class Lost:
    """Stands for the result of a task whose worker crashed or hung."""

    reason: str


class Watchdog:
    """Detects a task that has stopped reporting. Time in which this process was paused does not count."""

    def __init__(self, patience_s: float) -> None:
        self.reason = f"its worker made no progress for {patience_s:g} seconds"
        self._patience_s = patience_s
        self.hear(None)

    def hear(self, fraction: float | None) -> None:
        self._left_s, self._checked_at = math.inf if fraction is None else self._patience_s, time.monotonic()

    def has_run_out(self) -> bool:
        """To be asked at least every CHECK_EVERY_S."""
        earlier, self._checked_at = self._checked_at, time.monotonic()
        passed_s = min(self._checked_at - earlier, CHECK_EVERY_S)
        self._left_s -= passed_s
        return self._left_s <= 0


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def warm_up(*modules: str) -> None:
    """Begin importing, in the background, what every worker will need. Call it before the slow imports."""
    os.environ.update(dict.fromkeys(_ONE_THREAD, "1"))
    os.environ["PGREEL_LOADER_PID"] = str(os.getpid())
    _context.set_forkserver_preload(["pgreel.ingest.fork_server", *modules])
    forkserver.ensure_running()


def run_all(
    work: Callable[[Task, int, Report], Any],
    tasks: Sequence[Task],
    size: Callable[[Task], float],
    cores: int,
    on_progress: Callable[[Task, float], None],
    patience_s: float = PATIENCE_S,
) -> Iterator[tuple[Task, Any]]:
    """Yield each task with `work(task, threads, report)`, or with `Lost`, as it ends.

    Large tasks go first, with their share of the cores. A PgreelError from `work` ends the run.
    """
    waiting = sorted(tasks, key=size, reverse=True)[::-1]
    remaining = sum(map(size, tasks))
    idle: list[_Worker] = []
    busy: dict[Any, _Worker] = {}
    try:
        while waiting or busy:
            while waiting and (free := cores - sum(worker.threads for worker in busy.values())) > 0:
                task = waiting.pop()
                share = math.ceil(cores * size(task) / max(remaining, 1) - 0.2)
                worker = idle.pop() if idle else _Worker(work, Watchdog(patience_s))
                worker.begin(task, min(max(share, 1), free))
                busy[worker.pipe] = worker
            ready = wait(list(busy), timeout=CHECK_EVERY_S)
            for worker in list(busy.values()):
                kind, value = worker.receive() if worker.pipe in ready else worker.check()
                if kind == "error":
                    raise PgreelError(value)
                if kind == "progress" and value is not None:
                    on_progress(worker.task, value)
                if kind == "result":
                    del busy[worker.pipe]
                    if not isinstance(value, Lost):
                        idle.append(worker)
                    remaining -= size(worker.task)
                    yield worker.task, value
    finally:
        for worker in idle:
            worker.pipe.close()
        for worker in busy.values():
            worker.process.kill()


class _Worker:
    def __init__(self, work: Callable[..., Any], watchdog: Watchdog) -> None:
        self._watchdog = watchdog
        self.pipe, far_end = _context.Pipe()
        self.process = _context.Process(target=_serve, args=(far_end, work), daemon=True)
        self.process.start()
        far_end.close()

    def begin(self, task: Any, threads: int) -> None:
        self.task, self.threads = task, threads
        with suppress(ConnectionError):  # `receive` will say why.
            self.pipe.send((task, threads))

    def receive(self) -> tuple[str, Any]:
        try:
            kind, value = self.pipe.recv()
        except (EOFError, ConnectionError):
            self.process.join()
            code = self.process.exitcode or 0
            cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            return "result", Lost(f"its worker crashed ({cause})")
        self._watchdog.hear(value if kind == "progress" else None)
        return kind, value

    def check(self) -> tuple[str, Any]:
        if not self._watchdog.has_run_out():
            return "progress", None
        self.process.kill()
        return "result", Lost(self._watchdog.reason)


def _serve(pipe: Connection, work: Callable[..., Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    sys.setswitchinterval(0.0005)  # The thread that feeds a decoder needs the GIL often, and only for an instant.
    gc.freeze()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    reported_at = 0.0

    def report(fraction: float | None) -> None:
        nonlocal reported_at
        if not fraction or time.monotonic() - reported_at > 0.1:
            reported_at = time.monotonic()
            pipe.send(("progress", fraction))

    with suppress(EOFError, ConnectionError):
        while True:
            task, threads = pipe.recv()
            try:
                pipe.send(("result", work(task, threads, report)))
            except PgreelError as error:
                pipe.send(("error", str(error)))


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
