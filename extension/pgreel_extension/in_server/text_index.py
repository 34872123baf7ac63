"""Writing and scanning reel.text_packs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plpy

from pgreel_extension.in_server.backend import computing, cursor_over, joined_packs
from pgreel_extension.text.confidence import Classifier
from pgreel_extension.text.packs import pack_all

# Holding one row keeps the video's descriptors from being removed or renewed until its packs are committed.
_HOLD = "SELECT FROM reel.text_descriptors WHERE video_id = $1 LIMIT 1 FOR KEY SHARE"
_VECTORS = """SELECT keyframe_id, shot_id, {vector}.halfvec_send(embedding) AS sent
              FROM (SELECT * FROM reel.text_descriptors WHERE video_id = $1 ORDER BY shot_id, keyframe_id) d"""
_INSERT = "INSERT INTO reel.text_packs (video_id, last_keyframe_id, codes) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING"


def pack_videos(video_ids: Sequence[int]) -> None:
    [schema] = plpy.execute("SELECT extnamespace::regnamespace AS vector FROM pg_extension WHERE extname = 'vector'")
    hold, vectors = plpy.prepare(_HOLD, ["bigint"]), plpy.prepare(_VECTORS.format(**schema), ["bigint"])
    insert = plpy.prepare(_INSERT, ["bigint", "bigint", "bytea"])
    with computing():
        for video_id in video_ids:
            hold.execute([video_id])
            cursor = vectors.cursor([video_id])
            while rows := cursor.fetch(8192):
                # The binary form of a halfvec has two 16-bit numbers before its values.
                sent = np.frombuffer(b"".join([row["sent"] for row in rows]), ">f2").reshape(len(rows), -1)[:, 2:]
                ids = [row["keyframe_id"] for row in rows], [row["shot_id"] for row in rows]
                for pack in pack_all(*ids, sent.astype(np.float32)):
                    insert.execute([video_id, *pack])
            cursor.close()


def shortlist_shots(classifiers: Sequence[Mapping[str, Any]], scope: Mapping[str, Any], count: int) -> list[int]:
    from pgreel_extension.text.scan import shortlist

    positives, negatives = (
        [Classifier(each["weights"], each["bias"]) for each in classifiers if each["negative"] == negative]
        for negative in (False, True)
    )
    packs = joined_packs(cursor_over("SELECT codes AS pack FROM reel.text_packs WHERE {videos}", scope), 2**19)
    return shortlist(packs, positives, negatives, count, scope["shot_ids"])
