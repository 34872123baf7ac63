"""The same jobs on a Dask cluster, whose workers write straight to PostgreSQL."""

from __future__ import annotations

import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import suppress
from dataclasses import dataclass, replace

from pgreel.common.messages import say
from pgreel.ingest import workers
from pgreel.ingest.job import Batch, Job, Outcome
from pgreel.ingest.workers import Lost
from pgreel_extension import __version__
from pgreel_extension.runtime.errors import PgreelError

try:
    from distributed import Client, Future, KilledWorker, WorkerPlugin, as_completed, get_worker
except ImportError:
    raise PgreelError("--scheduler needs Dask; install pgreel with its extra `cluster`") from None


class _Shared(WorkerPlugin):
    """Brings the batch to each worker once, also to those that join later.

    Unlike a task's arguments, which Dask logs when the task fails, it is never printed.
    """

    def __init__(self, batch: Batch) -> None:
        self.batch, self.version = batch, __version__


@dataclass(frozen=True)
class _Hung(Lost):
    worker: str


def run_on_cluster(address: str, batch: Batch, jobs: list[Job]) -> Iterator[tuple[Job, Outcome | Lost]]:
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PgreelError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    name = f"pgreel-{uuid.uuid4().hex}"
    with client:
        if not client.nthreads():
            say(f"The scheduler at {address} has no workers yet; waiting for one.")
        client.register_plugin(_Shared(batch), name=name)
        try:
            jobs = sorted(jobs, key=lambda job: -job.stamp.size_bytes)
            pending = dict(zip(client.map(_work, jobs, plugin=name, key=name, pure=False), jobs, strict=True))
            for future in as_completed(pending, loop=client.loop):
                yield pending.pop(future), _collect(client, future)
        finally:
            with suppress(OSError):
                client.unregister_worker_plugin(name)


def _collect(client: Client, future: Future[Outcome | Lost]) -> Outcome | Lost:
    try:
        result = future.result()
    except KilledWorker:
        result = Lost("every worker that took it died")
    future.release()  # Or Dask would load the file again when its worker goes.
    if isinstance(result, _Hung):
        while future.key in client.has_what().get(result.worker, ()):
            time.sleep(0.05)
        try:
            client.restart_workers([result.worker], timeout=60)
        except (OSError, ValueError, RuntimeError):
            say(f"The Dask worker {result.worker} has a hung thread and could not be restarted; restart it yourself.")
    return result


def _work(job: Job, plugin: str) -> Outcome | Lost:
    from threadpoolctl import threadpool_limits

    from pgreel.ingest.video import load_video

    shared = get_worker().plugins[plugin]
    assert isinstance(shared, _Shared)
    if shared.version != __version__:
        raise PgreelError(f"this is pgreel {shared.version}, but a Dask worker has {__version__}")
    threadpool_limits(1)
    batch = replace(shared.batch, dsn=os.environ.get("PGREEL_DSN") or shared.batch.dsn)
    return _watched(lambda report: load_video(batch, job, 1, report))


def _watched(work: Callable[[workers.Report], Outcome]) -> Outcome | Lost:
    """Work in a thread, and abandon it if it hangs. A Dask worker may not start processes."""
    outcome: futures.Future[Outcome] = futures.Future()
    watchdog, is_abandoned = workers.Watchdog(workers.PATIENCE_S), False

    def report(fraction: float | None) -> None:
        if is_abandoned:
            raise TimeoutError  # Its failure is on record, so it must store nothing.
        watchdog.hear(fraction)

    def run() -> None:
        try:
            outcome.set_result(work(report))
        except Exception as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    while thread.is_alive():
        if is_abandoned := watchdog.has_run_out():
            return _Hung(watchdog.reason, get_worker().address)
        thread.join(workers.CHECK_EVERY_S)
    return outcome.result(0)
