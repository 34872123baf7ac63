"""The collection that the cases work on, and the files that they read.

`default` holds unedited videos, three clips from phones and a still. No setting that governs speed was chosen on
them, though the edit matcher's thresholds were. `edits` holds a reel cut from them, and `clips` two short videos for
dense trajectories. A larger collection has more copies of each file, and as many times the topics and judgments.
"""

import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from pgreel.database.connection import open_connection
from pgreel.media.decoding.reader import open_video
from pgreel_extension.images.pictures import encode_jpeg

FOOTAGE = "raw/*.mp4", "phone/VID_*", "phone/hdr10-*", "phone/sample_*"
CLIPS = "raw/kite-surf.mp4", "raw/motocross-jump.mp4"
BOX = "200,100,160,120"

WORK = """
    INSERT INTO reel.kept_ranges (video_id, start_s, end_s)
    SELECT video_id, 0, duration_s / 2 FROM reel.videos WHERE collection = 'default' AND duration_s > 0;
    SELECT reel.train_ranker('taste', 'default');
    SELECT reel.label_sound(shot_id, minimum < (SELECT avg(minimum) FROM reel.shot_sounds))
    FROM reel.shot_sounds WHERE minimum IS NOT NULL;
    SELECT reel.train_indoor(threshold => -11.5);
    SELECT reel.add_example('topic' || n, 3 * n::bigint) FROM generate_series(2, 2 * {copies}) n;
    SELECT reel.judge(t.name, h.shot_id, h.rank % 2 = 1, 'ada', h.rank, h.keyframe_id)
    FROM reel.topics t, reel.search_topic(t.name, 'layout', 'default', 4) h;
    SELECT reel.create_run('first', 'layout', 'default');
"""
# Half the shots lie in one long video, and the others in videos of ten. They have pictures, but no descriptors.
CROWD = """
    INSERT INTO reel.collections (name) VALUES ('crowd');
    INSERT INTO reel.files (collection, root, relative_path, width, height, duration_s, frame_count, status,
                            frame_rate_numerator, frame_rate_denominator)
    SELECT 'crowd', (SELECT min(name) FROM reel.roots), md5(n::text) || '.mp4', 640, 360, 2 * shots, 50 * shots,
           'loaded', 25, 1
    FROM generate_series(0, 5000) n, LATERAL (SELECT CASE n WHEN 0 THEN 50000 ELSE 10 END) s (shots);
    INSERT INTO reel.scenes (video_id, number, start_s, end_s)
    SELECT video_id, n, 10 * n - 10, 10 * n FROM reel.files, generate_series(1, frame_count / 250) n
    WHERE collection = 'crowd' ORDER BY 1, 2;
    INSERT INTO reel.shots (video_id, number, start_frame, end_frame, start_s, end_s, scene_id)
    SELECT video_id, n, 50 * n - 50, 50 * n, 2 * n - 2, 2 * n, scene_id
    FROM reel.scenes JOIN reel.files USING (video_id), generate_series(5 * number - 4, 5 * number) n
    WHERE collection = 'crowd' ORDER BY 1, 2;
    CREATE TEMPORARY TABLE crowd AS
    SELECT s.* FROM reel.shots s JOIN reel.files USING (video_id) WHERE collection = 'crowd' ORDER BY shot_id;
    INSERT INTO reel.keyframes (shot_id, video_id, frame, time_s, area)
    SELECT shot_id, video_id, start_frame + 25, start_s + 1, '{0,0,640,360}' FROM crowd;
    INSERT INTO reel.keyframe_pictures SELECT keyframe_id, '\\xffd8' FROM reel.keyframes JOIN crowd USING (shot_id);
    INSERT INTO reel.moments (video_id, start_s, end_s) SELECT video_id, start_s, end_s FROM crowd;
    INSERT INTO reel.moment_motion SELECT moment_id, random() / 10 FROM reel.moments ON CONFLICT DO NOTHING;
    INSERT INTO reel.moment_cues SELECT moment_id, 2 * random(), 0, 0, 0, 0, 0, 0 FROM reel.moments
    ON CONFLICT DO NOTHING;
    ANALYZE;
    SELECT reel.add_example('topic' || n, n::bigint) FROM generate_series(3, 50) n;
    INSERT INTO reel.judgments (topic, shot_id, relevant, imported)
    SELECT t.name, shot_id, shot_id % 7 = 0, true FROM reel.topics t, crowd
    WHERE (shot_id + hashtext(t.name) % 50) % 50 = 0;
    SELECT reel.remove_run('first');
    SELECT reel.add_to_run('first', t.name, ARRAY(SELECT h FROM reel.as_hits(ARRAY(
        SELECT shot_id FROM crowd WHERE (shot_id + hashtext(t.name) % 50) % 25 = 0 ORDER BY random() LIMIT 1000)) h))
    FROM reel.topics t;
"""
WORDS = """
    CREATE TEMPORARY TABLE silent AS SELECT * FROM reel.shots WHERE video_id NOT IN (SELECT video_id FROM reel.speech);
    INSERT INTO reel.speech (video_id, start_s, end_s, text)
    SELECT video_id, start_s, end_s, CASE WHEN shot_id % 100 = 1 THEN 'the dog barks' ELSE 'line ' || shot_id END
    FROM silent;
    INSERT INTO reel.screen_text (video_id, start_s, end_s, text, box)
    SELECT video_id, start_s, end_s, CASE WHEN shot_id % 100 = 1 THEN 'Hot dogs' ELSE 'Sign ' || shot_id END,
           '{0,0,90,20}' FROM silent;
    DROP TABLE silent;
"""
TABLES = {
    "run.txt": "SELECT reel.run_trec('first')",
    "qrels.txt": "SELECT reel.judgments_trec()",
    "sounds.csv": """SELECT E'shot_id,label\n' || string_agg(shot_id || ',' || indoor, E'\n') FROM reel.sound_labels""",
    "kept.csv": """SELECT E'video,start_s,end_s\n' || string_agg(concat_ws(',', path, start_s, end_s), E'\n')
                   FROM reel.kept_ranges JOIN reel.videos USING (video_id)""",
    "topics.csv": f"""SELECT E'topic,image,x,y,width,height\n' || string_agg(name || '-b,query.jpg,{BOX}', E'\n')
                      FROM reel.topics""",
}
TOTALS = """
    SELECT sum(videos) AS videos, sum(duration_s) / 60 AS minutes, sum(shots) AS shots, sum(keyframes) AS keyframes,
           (SELECT count(*) FROM reel.topics) AS topics, (SELECT count(*) FROM reel.run_results) AS results
    FROM reel.collection_contents
"""
# What the braces in the cases stand for.
VALUES = """
    SELECT v.video_id, s.shot_id, k.keyframe_id, v.root, v.path,
           (SELECT min(example_id) FROM reel.examples) AS example_id,
           (SELECT min(video_id) FROM reel.videos WHERE duration_s = 0) AS still_id,
           (SELECT video_id FROM reel.videos ORDER BY duration_s DESC LIMIT 1) AS longest_id,
           (SELECT collection FROM reel.collection_contents ORDER BY videos DESC LIMIT 1) AS largest,
           ARRAY(SELECT h FROM reel.run_hits('first', 'thing') h)::text AS hits,
           ARRAY(SELECT shot_id FROM reel.run_hits('first', 'thing')) AS shot_ids
    FROM reel.videos v JOIN reel.shots s USING (video_id) JOIN reel.keyframes k USING (shot_id)
    WHERE v.collection = 'default' AND v.size_bytes > 0 ORDER BY v.duration_s DESC, k.keyframe_id LIMIT 1
"""


def copy_videos(sources, folder, copies):
    """An empty box at the end makes an MP4 file another file with the same pictures."""
    Path(folder).mkdir()
    for source in sources:
        for copy in range(copies):
            padding = (8 + copy).to_bytes(4) + b"free" + bytes(copy)
            Path(folder, f"{copy}-{source.name}").write_bytes(source.read_bytes() + padding)


def gather_footage(bench, copies):
    videos = bench.data / "video"
    for folder, patterns in ("footage", FOOTAGE), ("clips", CLIPS):
        copy_videos([path for pattern in patterns for path in sorted(videos.glob(pattern))], folder, copies)
    with open_video(videos / "raw" / "01_dog.mp4") as video:
        Path("query.jpg").write_bytes(encode_jpeg(next(iter(video.frames(3))).rgb(640, 360)))
    shutil.copy("query.jpg", "footage/still.jpg")
    # This also has the loader compile.
    bench.pgreel("load", "clips", "--collection", "clips", "--features", "color,highlights")


def add_work(bench, copies, crowded):
    """What people add to loaded footage: labels, models, an edit, topics, judgments and a run."""
    bench.pgreel("topics", "add", "thing", "query.jpg", "--box", BOX)
    bench.pgreel("highlights", "cut", "--collection", "default", "--length", 10, "--output", "reel.mp4")
    copy_videos([Path("reel.mp4")], "edits", 1)
    bench.pgreel("load", "edits", "--collection", "edits")
    generator, moments = np.random.default_rng(0), np.arange(200 * copies)
    ranges = {"video": (moments // 20).astype(str), "start_s": moments % 20, "end_s": moments % 20 + 1}
    np.savez("moments.npz", **ranges, label=moments % 2, rgb=generator.random((len(moments), 512)))
    with bench.connect() as db:
        db.execute(WORK.format(copies=copies))
        if crowded:
            db.execute(CROWD)
        db.execute(WORDS)
        db.execute("VACUUM ANALYZE")
        for name, query in TABLES.items():
            Path(name).write_text(db.execute(query).fetchone()[0])
        line = "{:,} videos, {:,.0f} minutes, {:,} shots, {:,} keyframes, {} topics, {:,} results in a run"
        print(line.format(*db.execute(TOTALS).fetchone()), flush=True)
    bench.pgreel("db", "backup", "backup.dump")


def values(db):
    return db.execute(VALUES).fetchone()._asdict()


@contextmanager
def copy_of_database(bench, template="pgreel"):
    with open_connection(bench.server.url("postgres")) as admin:
        admin.execute(f"CREATE DATABASE scratch TEMPLATE {template}")
        try:
            yield bench.server.url("scratch")
        finally:
            admin.execute("DROP DATABASE scratch WITH (FORCE)")
