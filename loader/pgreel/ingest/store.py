"""A video's own rows: its file, shots, keyframes and their pictures."""

from bisect import bisect_right
from typing import Any

from psycopg import sql

from pgreel.database.connection import Connection, scalar
from pgreel.database.copy import copy_rows, reserve_ids
from pgreel.ingest.features import StoredKeyframe
from pgreel.ingest.job import Job
from pgreel.ingest.spool import Spool
from pgreel.media.footage import Footage, Shot
from pgreel_extension.images.pictures import Box

SHOT_COLUMNS = {
    "shot_id": "int8",
    "video_id": "int8",
    "number": "int4",
    "name": "text",
    "start_frame": "int4",
    "end_frame": "int4",
    "start_s": "float8",
    "end_s": "float8",
}
KEYFRAME_COLUMNS = {
    "keyframe_id": "int8",
    "shot_id": "int8",
    "video_id": "int8",
    "frame": "int4",
    "time_s": "float8",
    "area": "int4[]",
    "color_layout": "int2[]",
}


def plan_anew(connection: Connection) -> None:
    """Call before each video. Cached plans, also those of foreign keys, scan a table that was small at first."""
    connection.execute("DISCARD PLANS")


def clear_path(connection: Connection, collection: str, job: Job, force: bool) -> int:
    """Remove the rows of whatever else used to lie at a job's path. Returns how many of them had been loaded."""
    return scalar(
        connection,
        "SELECT reel._remove_videos(ARRAY(SELECT video_id FROM reel._files_at(%s, %s, %s) "
        "WHERE status = 'failed' OR fingerprint IS DISTINCT FROM %s), %s)",
        [collection, job.root, job.relative_path, job.fingerprint, force],
    )


def record_failure(connection: Connection, collection: str, job: Job, reason: str) -> None:
    """Rows loaded from this path earlier stay until a readable file replaces them."""
    with connection.transaction():
        connection.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"pgreel path {job.path}"])
        connection.execute(
            "DELETE FROM reel.files WHERE video_id IN "
            "(SELECT video_id FROM reel._files_at(%s, %s, %s) WHERE status = 'failed')",
            [collection, job.root, job.relative_path],
        )
        _insert_file(connection, collection, job, status="failed", error=reason)


def insert_video(connection: Connection, collection: str, job: Job, footage: Footage) -> int:
    rate = footage.frame_rate
    return _insert_file(
        connection,
        collection,
        job,
        width=footage.width,
        height=footage.height,
        duration_s=footage.duration_s,
        frame_count=footage.frame_count,
        frame_rate_numerator=rate.numerator if rate else None,
        frame_rate_denominator=rate.denominator if rate else None,
        start_timecode=footage.start_timecode,
        has_sound=footage.has_sound,
        features=sorted(job.features),
        shots_digest=job.shots_digest,
        status="partial" if footage.damage else "loaded",
        error=footage.damage,
    )


def _insert_file(connection: Connection, collection: str, job: Job, **values: Any) -> int:
    values |= {"collection": collection, "root": job.root, "relative_path": job.relative_path}
    values |= {"fingerprint": job.fingerprint, **job.stamp._asdict()}
    statement = sql.SQL("INSERT INTO reel.files ({}) VALUES ({}) RETURNING video_id").format(
        sql.SQL(", ").join(map(sql.Identifier, values)), sql.SQL(", ").join(map(sql.Placeholder, values))
    )
    return scalar(connection, statement, values)


def insert_shots(connection: Connection, video_id: int, shots: list[Shot]) -> list[int]:
    ids = reserve_ids(connection, "shots", "shot_id", len(shots))
    rows = (
        (shot_id, video_id, number, shot.name, shot.start_frame, shot.end_frame, shot.start_s, shot.end_s)
        for number, (shot_id, shot) in enumerate(zip(ids, shots, strict=True), 1)
    )
    copy_rows(connection, "shots", SHOT_COLUMNS, rows)
    return ids


def insert_keyframes(
    connection: Connection, video_id: int, shots: list[Shot], shot_ids: list[int], spool: Spool
) -> list[StoredKeyframe]:
    """Store the spooled keyframes that lie in a shot."""
    starts = [shot.start_frame for shot in shots]
    nearest = {frame: bisect_right(starts, frame) - 1 for frame in spool.entries}
    frames = [frame for frame, index in nearest.items() if index >= 0 and frame < shots[index].end_frame]
    ids = reserve_ids(connection, "keyframes", "keyframe_id", len(frames))
    keyframes = [
        StoredKeyframe(keyframe_id, shot_ids[nearest[frame]], frame, *spool.entries[frame][:2])
        for keyframe_id, frame in zip(ids, frames, strict=True)
    ]
    rows = (
        (each.keyframe_id, each.shot_id, video_id, each.frame, each.time_s, list(each.area), layout)
        for each, layout in zip(keyframes, spool.read("layout", frames), strict=True)
    )
    copy_rows(connection, "keyframes", KEYFRAME_COLUMNS, rows)
    connection.execute("SELECT reel._pack_layouts(%s::bigint[])", [[video_id]])
    pictures = zip(ids, spool.read("picture", frames), strict=True)
    copy_rows(connection, "keyframe_pictures", {"keyframe_id": "int8", "jpeg": "bytea"}, pictures)
    return keyframes


def read_shots(connection: Connection, video_id: int) -> tuple[list[Shot], list[int]]:
    rows = connection.execute("SELECT * FROM reel.shots WHERE video_id = %s ORDER BY number", [video_id]).fetchall()
    shots = [Shot(row.start_frame, row.end_frame, row.start_s, row.end_s, row.name) for row in rows]
    return shots, [row.shot_id for row in rows]


def read_keyframes(connection: Connection, video_id: int) -> list[StoredKeyframe]:
    rows = connection.execute("SELECT * FROM reel.keyframes WHERE video_id = %s ORDER BY frame", [video_id])
    return [StoredKeyframe(row.keyframe_id, row.shot_id, row.frame, row.time_s, Box(*row.area)) for row in rows]
