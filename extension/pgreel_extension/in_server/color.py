"""Feeding the stored tiles in a search's scope to the color scan."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pgreel_extension.color.scan import nearest_tiles
from pgreel_extension.in_server.backend import cursor_over

_BATCH_BYTES = 2**17
_MANY_SHOTS = 10_000
"""For more shots, looking up their packs costs more than reading all packs of their videos."""

_PACKS = "SELECT tiles FROM reel.tile_packs WHERE {videos}"
_OF_SHOTS = """ AND (video_id, last_keyframe_id) IN (
    SELECT f.video_id, (SELECT min(p.last_keyframe_id) FROM reel.tile_packs p
                        WHERE p.video_id = f.video_id AND p.last_keyframe_id >= f.keyframe_id)
    FROM reel.keyframes f WHERE f.shot_id = ANY (($1).shot_ids))"""


def scan_packs(
    positives: Sequence[Mapping[str, Any]], negatives: Sequence[Mapping[str, Any]], scope: Mapping[str, Any], k: int
) -> list[tuple[int, int, int, float]]:
    return nearest_tiles(_packs_in(scope), positives, negatives, k, scope["shot_ids"])


def _packs_in(scope: Mapping[str, Any]) -> Iterator[bytes]:
    """Packs that hold the scope and perhaps other shots, joined a few at a time so that they stay in the cache."""
    few_shots = scope["shot_ids"] is not None and len(scope["shot_ids"]) <= _MANY_SHOTS
    cursor, count = cursor_over(_PACKS + _OF_SHOTS if few_shots else _PACKS, scope), 16
    while batch := b"".join([row["tiles"] for row in cursor.fetch(count)]):
        yield batch
        count = min(max(count * _BATCH_BYTES // len(batch), 1), 256)
