"""What the SQL functions call: the statements that feed signatures to tracing and matching."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import plpy

from pgreel_extension.in_server.backend import computing, cursor_over

if TYPE_CHECKING:
    from pgreel_extension.frames.packs import Fetch, Row
    from pgreel_extension.frames.tracing import Trace

_PACK = "SELECT * FROM reel.frame_signatures WHERE video_id = $1 AND minute = $2"
_KEYFRAME = "SELECT video_id, time_s FROM reel.keyframes WHERE keyframe_id = $1"
_CODES = """
    SELECT video_id, minute, codes,
           CASE WHEN ($1).shot_ids IS NOT NULL THEN shot_ids END AS shot_ids,
           CASE WHEN ($1).shot_ids IS NOT NULL THEN shot_sizes END AS shot_sizes
    FROM reel.frame_signatures WHERE {videos}"""

# Within one collection, the video with the longer shots counts as the raw one.
_VIDEOS = """
    SELECT f.video_id, f.duration_s, f.frame_rate_denominator::float8 / f.frame_rate_numerator AS frame_s,
           f.collection = $2 AS is_edit, coalesce(f.width::float8 / f.height, 1) AS shape,
           dense_rank() OVER (ORDER BY f.fingerprint) AS content,
           CASE WHEN $1 <> $2 THEN (f.collection = $1)::int
                ELSE row_number() OVER (ORDER BY f.duration_s / greatest(1, s.shots), f.video_id DESC) END AS rawness
    FROM reel.files f, LATERAL (SELECT count(*) AS shots FROM reel.shots s WHERE s.video_id = f.video_id) s
    WHERE f.collection IN ($1, $2) AND f.status <> 'failed' AND f.frame_count > 1 AND f.duration_s > 0
      AND f.frame_rate_numerator > 0
    ORDER BY f.video_id"""


def trace_examples(examples: Sequence[Row], scope: Mapping[str, Any], k: int) -> list[Trace]:
    from pgreel_extension.frames.tracing import trace

    keyframe = plpy.prepare(_KEYFRAME, ["bigint"])
    placed = (
        {**example, **(keyframe.execute([example["keyframe_id"]]) or [{"video_id": None}])[0]} for example in examples
    )
    with computing():
        return trace(list(placed), _codes(scope), _fetcher(), scope["shot_ids"], k)


def find_matches(raw: str, edited: str) -> list[tuple[Any, ...]]:
    from pgreel_extension.frames.matching import match_edits

    videos = list(plpy.prepare(_VIDEOS, ["text", "text"]).execute([raw, edited]))
    packs = _codes({"collection": raw, "video_ids": None, "shot_ids": None})
    with computing() as pause:
        return list(match_edits(videos, packs, _fetcher(), pause))


def _codes(scope: Mapping[str, Any]) -> Iterator[Row]:
    cursor = cursor_over(_CODES, scope)
    while rows := cursor.fetch(64):
        yield from rows


def _fetcher() -> Fetch:
    plan = plpy.prepare(_PACK, ["bigint", "integer"])
    return lambda video_id, minute: next(iter(plan.execute([video_id, minute])), None)
