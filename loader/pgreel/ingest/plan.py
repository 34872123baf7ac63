"""Comparing the files that were found with a collection's rows: what is unchanged, what moved, what needs work."""

from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import psycopg

from pgreel.common.messages import explain
from pgreel.database.connection import Connection, scalar
from pgreel.ingest.features import outdated_features
from pgreel.ingest.finding import Found
from pgreel.ingest.job import Job, Outcome, Result, Stamp, fingerprint
from pgreel.ingest.store import clear_path
from pgreel.media.footage import GivenShot

ShotsFor = Callable[[Path], list[GivenShot] | None]


class Planner:
    def __init__(self, connection: Connection, collection: str, force: bool) -> None:
        self._connection, self._collection, self._force = connection, collection, force
        query = "SELECT f.*, v.path FROM reel.files f JOIN reel.videos v USING (video_id) WHERE f.collection = %s"
        rows = connection.execute(query, [collection]).fetchall()
        self._by_content = {row.fingerprint: row for row in rows if row.status != "failed" and row.fingerprint}
        self._by_path = defaultdict(list)
        for row in rows:
            self._by_path[Path(row.path)].append(row)
        query = """SELECT c.*, size_bytes, fingerprint FROM reel.copies c JOIN reel.files USING (video_id)
                   WHERE collection = %s"""
        self._old_copies = {Path(row.path): row for row in connection.execute(query, [collection])}
        self.outdated: dict[int, set[str]] = {}
        self._new_copies: list[Job] = []
        self._stale_copies: list[Any] = []
        self._roots = {Path(row.directory): row.name for row in connection.execute("TABLE reel._mounted_roots")}

    def plan(self, found: Found, features: frozenset[str], shots_for: ShotsFor) -> tuple[list[Job], list[Outcome]]:
        """The work that is left, and the outcome of every other file.

        All moves are recorded first, so that a file keeps its rows even if another has taken its old name.
        """
        jobs, outcomes = [], [Outcome(path, Result.failed, reason) for path, reason in found.unreadable.items()]
        for path, folder in found.files.items():
            if problem := _path_problem(path):
                outcomes.append(Outcome(path, Result.failed, problem))
            else:
                jobs.append(Job(path, *self._locate(path, folder), Stamp.of(path), features, shots_for(path)))
        jobs = self._with_fingerprints(jobs)
        jobs += self._surviving_copies(jobs)
        homes = self._record_moves(jobs)
        # Only now, because a moved video's subtitle files are beside its new path.
        self.outdated = outdated_features(self._connection, self._collection)
        self._new_copies = [job for job in jobs if job.fingerprint and homes[job.fingerprint] != job.path]
        seen = {*found.files, *(job.path for job in jobs)}
        self._stale_copies = [row for path, row in self._old_copies.items() if path in seen]
        steps = [self._step(job, homes[job.fingerprint] if job.fingerprint else job.path) for job in jobs]
        work = {step.fingerprint or step.path: step for step in reversed(steps) if isinstance(step, Job)}
        return [*reversed(work.values())], outcomes + [step for step in steps if isinstance(step, Outcome)]

    def record_copies(self) -> None:
        """Once the work is done, note which of the planned files repeat a stored video."""
        with self._connection.transaction(), self._connection.cursor() as cursor:
            cursor.executemany(
                "DELETE FROM reel.file_copies WHERE (video_id, root, relative_path) = (%s, %s, %s)",
                [(row.video_id, row.root, row.relative_path) for row in self._stale_copies],
            )
            cursor.executemany(
                """INSERT INTO reel.file_copies SELECT video_id, %s, %s, %s FROM reel.files
                   WHERE fingerprint = %s AND collection = %s AND status <> 'failed' ON CONFLICT DO NOTHING""",
                [
                    (job.root, job.relative_path, job.stamp.modified_ns, job.fingerprint, self._collection)
                    for job in self._new_copies
                ],
            )

    def _locate(self, path: Path, folder: Path | None) -> tuple[str, str]:
        """A named folder is a root. A named file goes under the nearest root above it, or makes its folder one."""
        folder = folder or next((parent for parent in path.parents if parent in self._roots), path.parent)
        if folder not in self._roots:
            self._roots[folder] = scalar(self._connection, "SELECT reel._add_root(%s)", [str(folder)])
        return self._roots[folder], path.relative_to(folder).as_posix()

    def _with_fingerprints(self, jobs: list[Job]) -> list[Job]:
        """Add fingerprints where they are needed. A file whose size occurs nowhere else is new, and is not read."""
        jobs = [replace(job, fingerprint=self._stored_content(job.path, job.stamp)) for job in jobs]
        sizes = Counter([*(job.stamp.size_bytes for job in jobs), *(r.size_bytes for r in self._by_content.values())])
        unsure = [job.path for job in jobs if sizes[job.stamp.size_bytes] > 1 and not job.fingerprint]
        with ThreadPoolExecutor(4) as threads:
            read = dict(zip(unsure, threads.map(self._content, unsure), strict=True))
        return [replace(job, fingerprint=read[job.path]) if job.path in read else job for job in jobs]

    def _surviving_copies(self, jobs: list[Job]) -> list[Job]:
        """Known copies of files that were overwritten. The rows move to such a copy, even if the load omits it."""
        gone = {row.fingerprint for job in jobs for row in self._by_path.get(job.path, ()) if row.status != "failed"}
        gone -= {job.fingerprint for job in jobs}
        return [
            Job(path, copy.root, copy.relative_path, Stamp.of(path), frozenset(), fingerprint=copy.fingerprint)
            for path, copy in self._old_copies.items()
            if copy.fingerprint in gone and self._content(path) == copy.fingerprint
        ]

    def _stored_content(self, path: Path, stamp: Stamp) -> bytes | None:
        rows = [row for row in self._by_path.get(path, ()) if row.status != "failed"]
        rows += [self._old_copies[path]] if path in self._old_copies else []
        return next((row.fingerprint for row in rows if (row.size_bytes, row.modified_ns) == stamp), None)

    def _content(self, path: Path) -> bytes | None:
        try:
            stamp = Stamp.of(path)
            # Empty files are alike, but each has a failure of its own to report.
            return self._stored_content(path, stamp) or fingerprint(path) if stamp.size_bytes else None
        except OSError:
            return None

    def _record_moves(self, jobs: list[Job]) -> dict[bytes, Path]:
        """Choose the one path that each content is known by, and point stored rows at it."""
        homes: dict[bytes, Path] = {}
        known = {job.path: job.fingerprint for job in jobs}
        with self._connection.transaction():
            for job in jobs:
                if job.fingerprint is None:
                    continue
                row = self._by_content.get(job.fingerprint)
                if job.fingerprint not in homes:
                    old = Path(row.path) if row else job.path
                    stayed = (known[old] if old in known else self._content(old)) == job.fingerprint
                    homes[job.fingerprint] = old if stayed else job.path
                if row and homes[job.fingerprint] == job.path:
                    self._update_path(row, job)
        return homes

    def _update_path(self, row: Any, job: Job) -> None:
        place = (row.root, row.relative_path) if Path(row.path) == job.path else (job.root, job.relative_path)
        if (*place, *job.stamp) != (row.root, row.relative_path, row.size_bytes, row.modified_ns):
            self._connection.execute(
                "UPDATE reel.files SET (root, relative_path, size_bytes, modified_ns) = (%s, %s, %s, %s) "
                "WHERE video_id = %s",
                [*place, *job.stamp, row.video_id],
            )

    def _step(self, job: Job, home: Path) -> Job | Outcome:
        here = self._by_path.get(job.path, [])
        row = self._by_content.get(job.fingerprint)
        if row is None and home == job.path:
            return replace(job, features=job.features.union(*(old.features for old in here)))
        try:
            if any(old is not row for old in here):
                clear_path(self._connection, self._collection, job, self._force)
        except psycopg.IntegrityError as error:
            return Outcome(job.path, Result.failed, explain(error))
        if row and (not job.features <= set(row.features) or row.video_id in self.outdated or job.has_other_shots(row)):
            return replace(job, features=job.features.union(row.features), stored=True)
        if home != job.path:
            return Outcome(job.path, Result.copy, f"the same content as {home}")
        return Outcome(job.path, Result.unchanged if row in here else Result.moved)


def _path_problem(path: Path) -> str | None:
    try:
        str(path).encode()
        path.stat()
    except UnicodeEncodeError:
        return "the path is not valid UTF-8; rename it"
    except OSError as error:
        return error.strerror
    return None if path.is_file() else "not a regular file"
