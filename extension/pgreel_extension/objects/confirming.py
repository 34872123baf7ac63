"""Checking keyframes of a doubtful score against the stencils of a topic's examples, inside the server."""

from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from pgreel_extension.marks import Numbers, read_example
from pgreel_extension.objects.calls import parsed, remembered
from pgreel_extension.objects.cells import Cells
from pgreel_extension.objects.stencils import Stencil, shows
from pgreel_extension.pictures import open_image
from pgreel_extension.threads import side_by_side

_MOST_STENCILS = 4
_BATCH = 64
_EXAMPLES = "SELECT * FROM reel._pictured_examples(reel._topic_examples($1), 'object')"
_KEYFRAMES = """SELECT keyframe_id, patches, grid_columns, jpeg
                FROM reel.object_descriptors JOIN reel.keyframe_pictures USING (keyframe_id)
                WHERE keyframe_id = ANY ($1)"""


def confirmed(plpy: Any, topic: str, query: bytes, keyframe_ids: list[int]) -> list[int]:
    examples = plpy.execute(plpy.prepare(_EXAMPLES, ["text"]), [topic])

    def stencils(negative: bool) -> Any:
        chosen = (each for each in examples if each["negative"] == negative)
        return (_stencil(plpy, each["image"], each["area"], each["box"], each["mask"]) for each in chosen)

    if not (positives := list(islice((each for each in stencils(False) if each.is_distinctive), _MOST_STENCILS))):
        return []
    negatives, found = list(stencils(True)), []

    def check(jpeg: bytes, corners: Any) -> bool:
        with open_image(jpeg) as image:
            image.draft("L", None)
            return shows(np.asarray(image.convert("L")), corners, positives, negatives)

    cursor = plpy.cursor(plpy.prepare(_KEYFRAMES, ["bigint[]"]), [keyframe_ids])
    while rows := cursor.fetch(_BATCH):
        boxes = [parsed(query).locate(Cells.read(row["patches"], row["grid_columns"])) for row in rows]
        verdicts = side_by_side(partial(check, row["jpeg"], box) for row, box in zip(rows, boxes, strict=True))
        found += [row["keyframe_id"] for row, verdict in zip(rows, verdicts, strict=True) if verdict]
    return found


@remembered
def _stencil(plpy: Any, image: bytes, area: Numbers, box: Numbers, mask: bytes | None) -> Stencil:
    return Stencil(read_example(image, area, box, mask))
