"""A folder of small clips, and a picture of what a load made of it."""

from psycopg import sql

from support.footage import take, write_video


def clip(path, seed, shots=2, frames=20):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_video(path, [frame for shot in range(shots) for frame in take(100 * seed + shot, frames, 160, 96)])


def ids_by_name(db):
    return dict(db.execute("SELECT relative_path, video_id FROM reel.videos WHERE status <> 'failed'").fetchall())


def contents(db):
    """For each video, its rows less ids and dates; and for every table, how many rows it has."""
    with db.transaction():
        db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        videos = db.execute(
            """SELECT relative_path, status, features, frame_count, ARRAY(
                   SELECT (number, start_frame, end_frame, frame, color_layout, md5(jpeg))::text
                   FROM reel.shots s LEFT JOIN reel.keyframes USING (shot_id)
                   LEFT JOIN reel.keyframe_pictures USING (keyframe_id)
                   WHERE s.video_id = v.video_id ORDER BY number, frame) AS keyframes
               FROM reel.videos v ORDER BY 1"""
        ).fetchall()
        count = sql.SQL("SELECT count(*) FROM {}")
        tables = db.execute("SELECT * FROM reel._tables()").fetchall()
        return videos, {t.name: db.execute(count.format(sql.Identifier(*t))).fetchone()[0] for t in tables}
