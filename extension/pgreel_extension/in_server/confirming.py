"""Checking keyframes of a doubtful score against the stencils of a topic's examples, inside the server."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, pairwise
from typing import Any

import plpy

from pgreel_extension.images.marks import Numbers, read_example
from pgreel_extension.images.pictures import read_picture
from pgreel_extension.in_server.objects import parsed, remembered
from pgreel_extension.objects.cells import Cells
from pgreel_extension.objects.cutouts import is_cutout
from pgreel_extension.objects.stencils import Corners, Stencil, shows
from pgreel_extension.runtime.threads import side_by_side

_MOST_EXAMPLES = 4
_BATCH = 64
_EXAMPLES = "SELECT * FROM reel._pictured_examples(reel._topic_examples($1), 'object')"
_KEYFRAMES = """SELECT keyframe_id, patches, grid_columns, jpeg
                FROM reel.object_descriptors JOIN reel.keyframe_pictures USING (keyframe_id)
                WHERE keyframe_id = ANY ($1)"""
_TIMELINES = """SELECT array_agg(keyframe_id ORDER BY time_s) AS keyframe_ids FROM reel.keyframes
                WHERE video_id IN (SELECT video_id FROM reel.keyframes WHERE keyframe_id = ANY ($1))
                GROUP BY video_id HAVING count(*) > 1"""


def confirmed(topic: str, query: bytes, keyframe_ids: list[int]) -> list[int]:
    if (check := _check(topic)) is None:
        return []
    cursor, found = plpy.cursor(plpy.prepare(_KEYFRAMES, ["bigint[]"]), [keyframe_ids]), []
    while rows := cursor.fetch(_BATCH):
        verdicts = side_by_side([partial(check, row["jpeg"], _place(query, row)) for row in rows])
        found += [row["keyframe_id"] for row, verdict in zip(rows, verdicts, strict=True) if verdict]
    return found


def followed(topic: str, query: bytes, keyframe_ids: list[int], barred: list[int]) -> list[int]:
    """The keyframes before and after these, for as long as a stencil fits in the same place. Barred ones end that."""
    if (check := _check(topic)) is None:
        return []
    plan, guides, stops, found = plpy.prepare(_KEYFRAMES, ["bigint[]"]), set(keyframe_ids), set(barred), set()
    for video in plpy.execute(plpy.prepare(_TIMELINES, ["bigint[]"]), [keyframe_ids]):
        for timeline in video["keyframe_ids"], video["keyframe_ids"][::-1]:
            guide = None
            for last, this in pairwise(timeline):
                guide = last if last in guides else guide if last in found else None
                if guide is None or this in guides or this in found or this in stops:
                    continue
                rows = {row["keyframe_id"]: row for row in plpy.execute(plan, [[guide, this]])}
                if len(rows) == 2 and check(rows[this]["jpeg"], _place(query, rows[guide])):
                    found.add(this)
    return list(found)


def _place(query: bytes, keyframe: dict[str, Any]) -> Corners:
    return parsed(query).locate(Cells.read(keyframe["patches"], keyframe["grid_columns"]))


def _check(topic: str) -> Callable[[bytes, Corners], bool] | None:
    """Whether a keyframe's JPEG shows the topic near a place; None if no example is fit for telling."""
    examples = plpy.execute(plpy.prepare(_EXAMPLES, ["text"]), [topic])

    def stencils(negative: bool) -> Iterator[list[Stencil]]:
        chosen = (each for each in examples if each["negative"] == negative)
        return (_stencils(each["image"], each["area"], each["box"], each["mask"]) for each in chosen)

    distinctive = filter(None, ([one for one in each if one.is_distinctive] for each in stencils(False)))
    if not (positives := [one for each in islice(distinctive, _MOST_EXAMPLES) for one in each]):
        return None
    negatives = [one for each in stencils(True) for one in each]
    return lambda jpeg, corners: shows(read_picture(jpeg), corners, positives, negatives)


@remembered
def _stencils(image: bytes, area: Numbers, box: Numbers, mask: bytes | None) -> list[Stencil]:
    marked = read_example(image, area, box, mask)
    return [Stencil(marked), Stencil(marked, by_ink=True)] if is_cutout(marked, mask) else [Stencil(marked)]
