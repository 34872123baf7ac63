"""The same jobs on a Dask cluster, whose workers write straight to PostgreSQL."""

import os
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from pgreel.ingest.job import Batch, Job, Outcome
from pgreel.workers import Lost
from pgreel_extension import __version__
from pgreel_extension.errors import PgreelError

try:
    from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker
except ImportError:
    raise PgreelError("--scheduler needs Dask; install pgreel with its extra `cluster`") from None


class _Shared(WorkerPlugin):
    """Brings the batch to each worker once, also to those that join later.

    Unlike a task's arguments, which Dask logs when the task fails, it is never printed.
    """

    def __init__(self, batch: Batch) -> None:
        self.batch, self.version = batch, __version__


def run_on_cluster(address: str, batch: Batch, jobs: list[Job]) -> Iterator[tuple[Job, Outcome | Lost]]:
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PgreelError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    name = f"pgreel-{uuid.uuid4().hex}"
    with client:
        client.register_plugin(_Shared(batch), name=name)
        try:
            jobs = sorted(jobs, key=lambda job: -job.stamp.size_bytes)
            futures = dict(zip(client.map(_work, jobs, plugin=name, key=name, pure=False), jobs, strict=True))
            for future in as_completed(futures, loop=client.loop):
                try:
                    yield futures[future], future.result()
                except KilledWorker:
                    yield futures[future], Lost("every worker that took it died")
        finally:
            with suppress(OSError):
                client.unregister_worker_plugin(name)


def _work(job: Job, plugin: str) -> Outcome:
    from threadpoolctl import threadpool_limits

    from pgreel.ingest.video import load_video

    shared = get_worker().plugins[plugin]
    assert isinstance(shared, _Shared)
    if shared.version != __version__:
        raise PgreelError(f"this is pgreel {shared.version}, but a Dask worker has {__version__}")
    threadpool_limits(1)
    batch = replace(shared.batch, dsn=os.environ.get("PGREEL_DSN") or shared.batch.dsn)
    return load_video(batch, job, 1, lambda fraction: None)
