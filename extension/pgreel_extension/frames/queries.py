"""What the SQL functions call: the statements that feed signatures to tracing and matching."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pgreel_extension.frames.packs import Fetch, Row
    from pgreel_extension.frames.tracing import Trace

_PACK = "SELECT * FROM reel.frame_signatures WHERE video_id = $1 AND minute = $2"
_KEYFRAME = "SELECT video_id, time_s FROM reel.keyframes WHERE keyframe_id = $1"
_CODES = """
    SELECT p.video_id, p.minute, p.codes,
           CASE WHEN $3 IS NOT NULL THEN p.shot_ids END AS shot_ids,
           CASE WHEN $3 IS NOT NULL THEN p.shot_sizes END AS shot_sizes
    FROM reel.frame_signatures p
    WHERE ($1 IS NULL OR p.video_id IN (SELECT f.video_id FROM reel.files f WHERE f.collection = $1))
      AND ($2 IS NULL OR p.video_id = ANY ($2))
      AND ($3 IS NULL OR p.video_id IN (SELECT s.video_id FROM reel.shots s WHERE s.shot_id = ANY ($3)))"""


def trace_examples(plpy: Any, examples: Sequence[Row], scope: Mapping[str, Any], k: int) -> list[Trace]:
    from pgreel_extension.frames.tracing import trace

    keyframe = plpy.prepare(_KEYFRAME, ["bigint"])
    placed = (
        {**example, **(keyframe.execute([example["keyframe_id"]]) or [{"video_id": None}])[0]} for example in examples
    )
    packs = _codes(plpy, scope["collection"], scope["video_ids"], scope["shot_ids"])
    return trace(list(placed), packs, _fetcher(plpy), scope["shot_ids"], k)


def _codes(plpy: Any, collection: str | None, video_ids: list[int] | None, shot_ids: list[int] | None) -> Iterator[Row]:
    cursor = plpy.prepare(_CODES, ["text", "bigint[]", "bigint[]"]).cursor([collection, video_ids, shot_ids])
    while rows := cursor.fetch(64):
        yield from rows


def _fetcher(plpy: Any) -> Fetch:
    plan = plpy.prepare(_PACK, ["bigint", "integer"])
    return lambda video_id, minute: next(iter(plan.execute([video_id, minute])), None)
