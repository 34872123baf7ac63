"""Videos that exist only as rows, for tests of SQL that need no pixels."""

import uuid
from typing import NamedTuple

from pgreel.database.connection import scalar


class Video(NamedTuple):
    video_id: int
    shot_ids: list[int]
    keyframe_ids: list[int]


def add_video(db, shot_lengths_s=(2, 2), collection="default", name=None, features=()):
    """A 640x360 video at 25 fps, with one keyframe in the middle of each shot."""
    db.execute("INSERT INTO reel.collections (name) VALUES (%s) ON CONFLICT DO NOTHING", [collection])
    db.execute("INSERT INTO reel.roots VALUES ('nowhere', '/nowhere') ON CONFLICT DO NOTHING")
    lengths = [round(25 * length) for length in shot_lengths_s]
    video_id = scalar(
        db,
        """INSERT INTO reel.files (collection, root, relative_path, fingerprint, width, height, duration_s, frame_count,
                                   frame_rate_numerator, frame_rate_denominator, has_sound, features, status)
           VALUES (%s, 'nowhere', %s, %s, 640, 360, %s, %s, 25, 1, false, %s, 'loaded') RETURNING video_id""",
        [collection, name or f"{uuid.uuid4()}.mp4", uuid.uuid4().bytes, sum(lengths) / 25, sum(lengths), [*features]],
    )
    rows = db.execute(
        """WITH shots AS (
               INSERT INTO reel.shots (video_id, number, start_frame, end_frame, start_s, end_s)
               SELECT %s, number, until - length, until, (until - length) / 25.0, until / 25.0
               FROM (SELECT *, sum(length) OVER (ORDER BY number) AS until
                     FROM unnest(%s::int[]) WITH ORDINALITY AS l (length, number)) l
               RETURNING *, (start_frame + end_frame) / 2 AS middle)
           INSERT INTO reel.keyframes (shot_id, video_id, frame, time_s, area)
           SELECT shot_id, video_id, middle, middle / 25.0, '{0,0,640,360}' FROM shots ORDER BY number
           RETURNING shot_id, keyframe_id""",
        [video_id, lengths],
    ).fetchall()
    return Video(video_id, [row.shot_id for row in rows], [row.keyframe_id for row in rows])
