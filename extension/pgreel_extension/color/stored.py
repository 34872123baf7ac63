"""Reading the packs of a search's scope, inside the server."""

from collections.abc import Iterator
from typing import Any

_BATCH_BYTES = 2**17
_MANY_SHOTS = 10_000
"""For more shots, looking up their packs costs more than reading all packs of their videos."""

_IN_COLLECTION = "video_id IN (SELECT f.video_id FROM reel.files f WHERE f.collection = $1)"
_IN_VIDEOS = "video_id = ANY ($2)"
_IN_VIDEOS_OF_SHOTS = "video_id IN (SELECT s.video_id FROM reel.shots s WHERE s.shot_id = ANY ($3))"
_HOLDS_SHOTS = """(video_id, last_keyframe_id) IN (
    SELECT f.video_id, (SELECT min(p.last_keyframe_id) FROM reel.tile_packs p
                        WHERE p.video_id = f.video_id AND p.last_keyframe_id >= f.keyframe_id)
    FROM reel.keyframes f WHERE f.shot_id = ANY ($3))"""


def packs_in(
    plpy: Any, collection: str | None, video_ids: list[int] | None, shot_ids: list[int] | None
) -> Iterator[bytes]:
    """Packs that hold the scope and perhaps other shots, joined a few at a time so that they stay in the cache."""
    arguments = [collection, video_ids, shot_ids]
    conditions = [
        _IN_COLLECTION,
        _IN_VIDEOS,
        _IN_VIDEOS_OF_SHOTS if len(shot_ids or ()) > _MANY_SHOTS else _HOLDS_SHOTS,
    ]
    where = " AND ".join(each for each, argument in zip(conditions, arguments, strict=True) if argument is not None)
    plan = plpy.prepare(f"SELECT tiles FROM reel.tile_packs WHERE {where or 'true'}", ["text", "bigint[]", "bigint[]"])
    cursor, count = plan.cursor(arguments), 16
    while batch := b"".join([row["tiles"] for row in cursor.fetch(count)]):
        yield batch
        count = min(max(count * _BATCH_BYTES // len(batch), 1), 256)
