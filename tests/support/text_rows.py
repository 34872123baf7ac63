"""Videos with given SigLIP vectors, without any file or network."""

import numpy as np
from pgvector import HalfVector

from pgreel.database.connection import scalar
from pgreel.database.copy import copy_rows
from pgreel.ingest.features.text import COLUMNS
from pgreel_extension.text.siglip import PICTURES
from support.rows import add_video


def add_described_video(db, shots, collection="default"):
    """`shots` has a list of vectors for each shot. Returns the keyframe, shot and video id of each vector."""
    video = add_video(db, [1] * len(shots), collection=collection, features=["text"])
    db.execute(
        """INSERT INTO reel.keyframes (shot_id, video_id, frame, time_s, area)
           SELECT shot_id, video_id, frame, time_s, area
           FROM unnest(%s::bigint[], %s::integer[]) s (shot_id, size) JOIN reel.keyframes USING (shot_id),
                generate_series(2, size)""",
        [video.shot_ids, [len(shot) for shot in shots]],
    )
    query = "SELECT keyframe_id, shot_id, video_id FROM reel.keyframes WHERE video_id = %s ORDER BY 2, 1"
    ids = db.execute(query, [video.video_id]).fetchall()
    db.execute("INSERT INTO reel.networks (name, graph) VALUES (%s, '') ON CONFLICT DO NOTHING", [PICTURES])
    network_id = scalar(db, "SELECT network_id FROM reel.networks WHERE name = %s", [PICTURES])
    vectors = (HalfVector(vector / np.linalg.norm(vector)) for shot in shots for vector in shot)
    copy_rows(
        db, "text_descriptors", COLUMNS, ((*row, network_id, each) for row, each in zip(ids, vectors, strict=True))
    )
    return ids
