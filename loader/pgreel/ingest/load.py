"""A whole load: plan, hand out the files, and report."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pgreel.common.messages import printable, progress, say
from pgreel.database.access import connect, resolve
from pgreel.database.connection import Connection
from pgreel.database.server.places import describe
from pgreel.database.waits import reporting_waits
from pgreel.ingest import workers
from pgreel.ingest.features import choose
from pgreel.ingest.finding import Found, find
from pgreel.ingest.job import Batch, Job, Outcome, Result
from pgreel.ingest.missing import is_absent
from pgreel.ingest.plan import Planner, ShotsFor
from pgreel.ingest.store import record_failure
from pgreel_extension.runtime.errors import InputError

DEFAULT_FEATURES = ("color", "object", "highlights", "text")
LONGEST_RELATIVE_PATH = 1800
"""In bytes. An index entry holds 2,700, and also has the name of a collection or a root."""


@dataclass(frozen=True)
class Request:
    paths: Sequence[Path]
    """If empty, the files that the collection already has."""
    collection: str
    features: Sequence[str] | None = None
    shots: Path | None = None
    exclude: Sequence[str] = ()
    jobs: int | None = None
    force: bool = False
    scheduler: str | None = None
    found: Found | None = None
    """The files to load, if the caller has already chosen them from `paths`."""


def load(dsn: str | None, request: Request) -> bool:
    """True unless a file failed, or could be read only in part."""
    started, collection = time.monotonic(), request.collection
    choose(request.features or ())  # A misspelled name should not cost a server's start.
    with reporting_waits(resolve(dsn), "load") as dsn, connect(dsn) as connection:
        found = request.found or _find(connection, request)
        _shorten(found)
        shots_for = _given_shots(request.shots, found)
        connection.execute("SELECT reel._add_collection(%s)", [collection])
        say(printable(f"Loading {len(found.files):,} file(s) into collection {collection} of {describe(connection)}."))
        wanted = frozenset(
            feature.name for feature in choose(DEFAULT_FEATURES if request.features is None else request.features)
        )
        planner = Planner(connection, collection, request.force)
        jobs, outcomes = planner.plan(found, wanted, shots_for)
        for outcome in outcomes:
            _tell(outcome)
        features = choose(sorted(wanted.union(*(job.features for job in jobs))))
        if jobs:
            for feature in features:
                feature.prepare(connection)
            outcomes += _run(connection, Batch(dsn, collection, features, request.force), jobs, request)
            connection.execute("SELECT reel._finish_load(%s)", [collection])
        planner.record_copies()
        for feature in features:
            feature.finish(connection, any(feature.name in names for names in planner.outdated.values()))
    _summarize(outcomes, found, time.monotonic() - started)
    return not any(outcome.result in (Result.failed, Result.partial) for outcome in outcomes)


def _find(connection: Connection, request: Request) -> Found:
    paths = request.paths
    if not paths:
        query = "SELECT DISTINCT path FROM reel.videos WHERE collection = %s AND root IS NOT NULL ORDER BY 1"
        paths = [Path(row.path) for row in connection.execute(query, [request.collection])]
        if not paths:
            raise InputError(f"name the videos, stills or folders to load; collection {request.collection} has none")
        # Files that are gone are no failures. `report_missing` marks and reports them.
        return find([path for path in paths if not is_absent(path)], request.exclude)
    found = find(paths, request.exclude)
    if not found.files and not found.unreadable:
        others = f" (only {', '.join(found.other_suffixes)})" if found.other_suffixes else ""
        raise InputError(f"found no videos or stills in {', '.join(map(str, paths[:5]))}{others}")
    return found


def _shorten(found: Found) -> None:
    """Make its own folder the root of a file whose path under the named one would be too long to index."""
    for path, folder in found.files.items():
        if len(bytes(path)) - len(bytes(folder or Path())) > LONGEST_RELATIVE_PATH:
            found.files[path] = path.parent


def _given_shots(file: Path | None, found: Found) -> ShotsFor:
    if file is None:
        return lambda path: None
    from pgreel.formats.shots import read_shots

    shots = read_shots(file).for_videos(list(found.files))
    unlisted = [path for path, given in shots.items() if given is None]
    if len(unlisted) == len(shots):
        raise InputError(f"{file} lists the shots of none of these files")
    if unlisted:
        say(printable(f"{file} has no shots for {len(unlisted)} file(s), such as {unlisted[0].name}: detecting them."))
    return shots.get


def _run(connection: Connection, batch: Batch, jobs: list[Job], request: Request) -> Iterator[Outcome]:
    done: dict[Path, float] = {}
    with progress() as display:
        bar = display.add_task("", total=sum(map(_size, jobs)))

        def advance(job: Job, fraction: float) -> None:
            step, done[job.path] = fraction - done.get(job.path, 0), fraction
            display.update(bar, advance=step * _size(job), description=printable(job.path.name[-40:]))

        if request.scheduler is None:
            cores = request.jobs or workers.available_cores()
            results = workers.run_all(partial(_work, batch), jobs, _size, cores, advance)
        else:
            from pgreel.ingest.cluster import run_on_cluster

            results = run_on_cluster(request.scheduler, batch, jobs)
        for job, result in results:
            outcome = Outcome(job.path, Result.failed, result.reason) if isinstance(result, workers.Lost) else result
            if outcome.result is Result.failed and not job.stored:
                record_failure(connection, batch.collection, job, printable(outcome.reason or ""))
            advance(job, 1)
            _tell(outcome)
            yield outcome


def _work(batch: Batch, job: Job, threads: int, report: workers.Report) -> Outcome:
    from pgreel.ingest.video import load_video  # Only workers pay for the decoder's imports.

    return load_video(batch, job, threads, report)


def _size(job: Job) -> int:
    return job.stamp.size_bytes + 1


def _tell(outcome: Outcome) -> None:
    if outcome.reason:
        say(printable(f"{outcome.path}: {outcome.result}: {' '.join(outcome.reason.splitlines())}"))


def _summarize(outcomes: list[Outcome], found: Found, elapsed_s: float) -> None:
    counts = Counter(outcome.result for outcome in outcomes)
    results = ", ".join(f"{counts[result]:,} {result}" for result in Result if counts[result])
    say(f"Done in {elapsed_s:.1f} s: {results or 'nothing to load'}.")
    if shots := sum(outcome.shots for outcome in outcomes):
        keyframes, duration_s = sum(each.keyframes for each in outcomes), sum(each.duration_s for each in outcomes)
        say(f"Stored {shots:,} shot(s) and {keyframes:,} keyframe(s) from {duration_s:,.0f} s of footage.")
    if others := found.other_suffixes:
        kinds = ", ".join(suffix for suffix, _ in others.most_common(8))
        say(printable(f"Passed over {others.total():,} file(s) of other kinds ({kinds})."))
