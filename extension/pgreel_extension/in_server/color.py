"""Feeding the stored tiles or layouts in a search's scope to their scan."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from pgreel_extension.in_server.backend import cursor_over, joined_packs

_MANY_SHOTS = 10_000
"""For more shots, looking up their packs costs more than reading all packs of their videos."""

_TILES = "SELECT tiles AS pack FROM reel.tile_packs WHERE {videos}"
_OF_SHOTS = """ AND (video_id, last_keyframe_id) IN (
    SELECT f.video_id, (SELECT min(p.last_keyframe_id) FROM reel.tile_packs p
                        WHERE p.video_id = f.video_id AND p.last_keyframe_id >= f.keyframe_id)
    FROM reel.keyframes f WHERE f.shot_id = ANY (($1).shot_ids))"""

_LAYOUTS = "SELECT codes AS pack FROM reel.layout_packs WHERE {videos}"
_UNPACKED_LAYOUTS = """SELECT codes AS pack FROM reel._layout_packs_of(ARRAY(
    SELECT video_id FROM reel.files f
    WHERE {videos} AND NOT EXISTS (SELECT FROM reel.layout_packs p WHERE p.video_id = f.video_id)))"""


def scan_packs(
    positives: Sequence[Mapping[str, Any]], negatives: Sequence[Mapping[str, Any]], scope: Mapping[str, Any], k: int
) -> list[tuple[int, int, int, float]]:
    from pgreel_extension.color.scan import nearest_tiles

    few_shots = scope["shot_ids"] is not None and len(scope["shot_ids"]) <= _MANY_SHOTS
    packs = joined_packs(cursor_over(_TILES + _OF_SHOTS if few_shots else _TILES, scope), 2**17)
    return nearest_tiles(packs, positives, negatives, k, scope["shot_ids"])


def scan_layouts(
    positives: Sequence[list[int]], negatives: Sequence[list[int]], scope: Mapping[str, Any], k: int
) -> list[tuple[int, int, float]]:
    from pgreel_extension.color.layout_scan import nearest_layouts

    packs = chain.from_iterable(joined_packs(cursor_over(each, scope), 2**19) for each in (_LAYOUTS, _UNPACKED_LAYOUTS))
    return nearest_layouts(packs, positives, negatives, k, scope["shot_ids"])
