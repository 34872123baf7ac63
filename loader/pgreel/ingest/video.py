"""A worker's job: decode one file, and store it in one transaction."""

import errno
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import psycopg

from pgreel.common.messages import explain
from pgreel.database.access import connect
from pgreel.database.connection import Connection, lock_name, scalar
from pgreel.ingest import store
from pgreel.ingest.features import Feature, FileFeature, StoredKeyframe, StoredVideo, outdated_features
from pgreel.ingest.job import Batch, Job, Outcome, Result, Stamp, fingerprint
from pgreel.ingest.spool import Spool
from pgreel.ingest.workers import Report
from pgreel.media.analysis import analyze
from pgreel.media.decoding.frames import fit, resize
from pgreel.media.footage import Footage, Keyframe
from pgreel_extension.color.layout import color_layout
from pgreel_extension.images.pictures import STORED_PIXELS, encode_jpeg
from pgreel_extension.runtime.errors import InputError, PgreelError

PICTURE_QUALITY = 60

_idle: defaultdict[str, list[Connection]] = defaultdict(list)


def load_video(batch: Batch, job: Job, threads: int, report: Report) -> Outcome:
    """Raises PgreelError if no other file could be loaded either: the server is gone, or a disk is full."""
    try:
        with _connection(batch.dsn) as connection:
            return _Load(connection, batch, job, threads, report).run()
    except psycopg.errors.ProgramLimitExceeded as error:  # An OperationalError, but only this file's.
        return Outcome(job.path, Result.failed, explain(error))
    except (psycopg.OperationalError, psycopg.errors.InsufficientPrivilege, psycopg.InternalError) as error:
        _idle.clear()
        raise PgreelError(f"the load stopped at {job.path}: {explain(error)}") from None
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise PgreelError(f"the load stopped at {job.path}: no space is left for temporary files") from None
        return Outcome(job.path, Result.failed, explain(error) or f"{type(error).__name__}: {error}")


@contextmanager
def _connection(dsn: str) -> Iterator[Connection]:
    """Reuse an idle connection of this process, or open another."""
    try:
        connection = _idle[dsn].pop()
    except IndexError:
        connection = connect(dsn)
    try:
        yield connection
    finally:
        _idle[dsn].append(connection)


def _small_picture(keyframe: Keyframe) -> bytes:
    height, width = keyframe.picture.shape[:2]
    return encode_jpeg(resize(keyframe.picture, *fit(width, height, STORED_PIXELS)), PICTURE_QUALITY)


class _OvertakenError(Exception):
    """Another loader has stored the same content while this one was decoding it."""


class _Load:
    def __init__(self, connection: Connection, batch: Batch, job: Job, threads: int, report: Report) -> None:
        self.connection, self.batch, self.job, self.threads, self.report = connection, batch, job, threads, report
        # On a cluster, this machine may mount the root elsewhere.
        directory = scalar(connection, "SELECT directory FROM reel._mounted_roots WHERE name = %s", [job.root])
        self.path = Path(directory, job.relative_path)
        self.watchers: dict[str, Any] = {}

    def run(self) -> Outcome:
        job = self.job = replace(self.job, fingerprint=self.job.fingerprint or fingerprint(self.path))
        while True:
            self.planned = row, missing = self._stored()
            with suppress(_OvertakenError):
                if row is None or job.has_other_shots(row):
                    return self._load(old_id=row.video_id if row else None)
                return self._extend(row.video_id, missing) if missing else Outcome(job.path, Result.unchanged)

    def _stored(self) -> tuple[Any, frozenset[str]]:
        """The row that this content already has, if any, and the features that it still needs."""
        row = self.connection.execute(
            "SELECT video_id, features, shots_digest FROM reel.files"
            " WHERE fingerprint = %s AND collection = %s AND status <> 'failed'",
            [self.job.fingerprint, self.batch.collection],
        ).fetchone()
        if row is None:
            return None, self.job.features
        outdated = outdated_features(self.connection, self.batch.collection, [row.video_id], self.batch.features)
        return row, self.job.features - (set(row.features) - outdated[row.video_id])

    def _load(self, old_id: int | None) -> Outcome:
        connection, batch, job = self.connection, self.batch, self.job
        features = [feature for feature in batch.features if feature.name in job.features]
        own = {"picture": _small_picture, "layout": lambda keyframe: color_layout(keyframe.picture)}
        with self._decoded(features, own, shots=job.shots) as (footage, spool), self._storing():
            replaced = store.clear_path(connection, batch.collection, job, batch.force)
            if old_id is not None:
                replaced += scalar(connection, "SELECT reel._remove_videos(%s, %s)", [[old_id], batch.force])
            video_id = store.insert_video(connection, batch.collection, job, footage)
            shot_ids = store.insert_shots(connection, video_id, footage.shots)
            keyframes = store.insert_keyframes(connection, video_id, footage.shots, shot_ids, spool)
            self._store(features, video_id, footage, shot_ids, keyframes, spool)
        result = Result.partial if footage.damage else Result.replaced if replaced else Result.loaded
        return Outcome(job.path, result, footage.damage, footage.duration_s, len(shot_ids), len(keyframes))

    def _extend(self, video_id: int, missing: frozenset[str]) -> Outcome:
        connection = self.connection
        features = [feature for feature in self.batch.features if missing & {feature.name, *feature.gains_from}]
        if all(isinstance(feature, FileFeature) for feature in features):
            found = self._read(features)
            self.report(None)
            with self._storing():
                self._renew(video_id, missing, features)
                for feature in features:
                    assert isinstance(feature, FileFeature)
                    feature.write(connection, video_id, found[feature.name])
            return Outcome(self.job.path, Result.extended)
        shots, shot_ids = store.read_shots(connection, video_id)
        keyframes = store.read_keyframes(connection, video_id)
        frames = [keyframe.frame for keyframe in keyframes]
        with self._decoded(features, {}, keyframes=frames) as (footage, spool), self._storing():
            if list(spool.entries) != frames:
                raise InputError("the file no longer decodes to the stored keyframes")
            self._renew(video_id, missing, features)
            self._store(features, video_id, replace(footage, shots=shots), shot_ids, keyframes, spool)
        return Outcome(self.job.path, Result.extended)

    def _read(self, features: list[Feature]) -> dict[str, Any]:
        readers = [feature for feature in features if isinstance(feature, FileFeature)]
        for feature in readers:
            feature.open(self.connection)
        return {feature.name: feature.read(self.path, self.threads, self.report) for feature in readers}

    def _renew(self, video_id: int, missing: frozenset[str], features: list[Feature]) -> None:
        """Record the added features, and delete the rows that are about to be stored again."""
        self.connection.execute(
            "UPDATE reel.files SET features = ARRAY(SELECT DISTINCT unnest(features || %s) ORDER BY 1)"
            " WHERE video_id = %s",
            [list(missing), video_id],
        )
        for feature in features:
            feature.clear(self.connection, video_id)

    @contextmanager
    def _decoded(self, features: list[Feature], own: dict[str, Any], **given: Any) -> Iterator[tuple[Footage, Spool]]:
        self.watchers = {feature.name: watcher for feature in features if (watcher := feature.watch()) is not None}
        describers = {feature.name: partial(feature.describe, self.connection) for feature in features}
        with Spool(own | describers, self.threads) as spool:
            self.report(0)
            footage = analyze(
                self.path,
                on_keyframe=spool.add,
                watchers=list(self.watchers.values()),
                threads=self.threads,
                on_progress=self.report,
                **given,
            )
            spool.drain()
            self.watchers |= self._read(features)
            self.report(None)
            # Machines may read different times off one shared file, so only the planner's own path can be compared.
            if self.path == self.job.path and Stamp.of(self.path) != self.job.stamp:
                raise InputError("the file changed while it was being read; load it again")
            yield footage, spool

    def _store(
        self,
        features: list[Feature],
        video_id: int,
        footage: Footage,
        shot_ids: list[int],
        keyframes: list[StoredKeyframe],
        spool: Spool,
    ) -> None:
        for feature in features:

            def described(name: str = feature.name) -> Iterator[tuple[StoredKeyframe, Any]]:
                return zip(keyframes, spool.read(name, (keyframe.frame for keyframe in keyframes)), strict=True)

            watcher = self.watchers.get(feature.name)
            video = StoredVideo(video_id, self.batch.collection, footage, shot_ids, described, watcher)
            feature.store(self.connection, video)

    @contextmanager
    def _storing(self) -> Iterator[None]:
        """The video's transaction. Its lock and setting end with it, so they hold behind a pooler too."""
        with self.connection.transaction():
            store.plan_anew(self.connection)
            # A crash then loses whole videos at worst, and the load ends with a commit that waits for them all.
            self.connection.execute("SET LOCAL synchronous_commit = off")
            lock_name(self.connection, f"content {self.batch.collection} {self.job.fingerprint!r}")
            if self._stored() != self.planned:
                raise _OvertakenError
            yield
