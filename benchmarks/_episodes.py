"""Episodes of the paper's series, with every row that a default load stores, but without a video file.

An episode has 1.9 hours, 1,933 shots and 4,696 keyframes. Its descriptors are varied copies of those of real footage.
"""

import numpy as np

from benchmarks._archive import PER_VIDEO, shot_of
from benchmarks._copies import Copies
from benchmarks._signatures import RATE, Synthetic, add_video, shot_sizes
from benchmarks._tiles import VariedPacks, real_frames
from pgreel.database.connection import scalar
from pgreel.database.copy import copy_rows
from pgreel.database.feature_sets import add_moments
from pgreel.ingest.features.color import PACK_COLUMNS
from pgreel_extension.color.dominant import describe_tiles
from pgreel_extension.ranking.moments import cut_moments

SHOTS_OF_KEYFRAMES = shot_of(np.arange(PER_VIDEO))

FILE = """
    UPDATE reel.files f SET (root, width, height, has_sound, features, codec, relative_path) = (
        SELECT root, 640, 360, true, features, codec, 'episode-' || f.video_id || '.mp4'
        FROM reel.files WHERE collection = %(sources)s AND has_sound LIMIT 1)
    WHERE video_id = %(video)s"""
SCENES = """
    WITH scenes AS (
        INSERT INTO reel.scenes (video_id, number, start_s, end_s)
        SELECT video_id, (number + 11) / 12, min(start_s), max(end_s) FROM reel.shots WHERE video_id = %(video)s
        GROUP BY 1, 2 ORDER BY 2 RETURNING *)
    UPDATE reel.shots s SET scene_id = c.scene_id FROM scenes c
    WHERE s.video_id = %(video)s AND c.number = (s.number + 11) / 12"""
# A layout is a real one with each code moved by up to three steps.
KEYFRAMES = """
    INSERT INTO reel.keyframes (shot_id, video_id, frame, time_s, area, color_layout)
    SELECT shot_id, video_id, start_frame + n - 1, start_s + (end_s - start_s) * (n - 0.5) / count, '{0,0,640,360}',
           ARRAY(SELECT greatest(0, least(CASE WHEN i IN (1, 7, 10) THEN 63 ELSE 31 END, code + random(-3, 3)))
                 FROM unnest(f.color_layout) WITH ORDINALITY c (code, i) WHERE n > 0)::smallint[]
    FROM unnest(%(counts)s::int[], %(keyframes)s::bigint[]) WITH ORDINALITY u (count, source, number)
    JOIN reel.shots USING (number) CROSS JOIN generate_series(1, count) n,
    LATERAL (SELECT color_layout FROM reel.keyframes WHERE keyframe_id = source) f
    WHERE video_id = %(video)s ORDER BY 1, 3 RETURNING keyframe_id, shot_id, video_id"""
REAL = """
    WITH videos AS (SELECT video_id FROM reel.files WHERE collection = %(sources)s)
    SELECT ARRAY(SELECT moment_id FROM reel.moments JOIN videos USING (video_id)) AS moments,
           ARRAY(SELECT shot_id FROM reel_features.sound JOIN reel.shots USING (shot_id) JOIN videos USING (video_id))
               AS sounds,
           (SELECT 'reel_features.set_' || feature_set_id FROM reel.feature_sets WHERE name = 'default') AS features"""
OF_MOMENTS = """
    WITH pairs AS (
        SELECT m.moment_id AS new, (%(moments)s::bigint[])[random(1, cardinality(%(moments)s::bigint[]))] AS moment_id
        FROM reel.moments m WHERE video_id = %(video)s
    ), motion AS (
        INSERT INTO reel.moment_motion
        SELECT new, motion * (0.5 + random()) FROM pairs JOIN reel.moment_motion USING (moment_id) ORDER BY 1
    ), cues AS (
        INSERT INTO reel.moment_cues
        SELECT new, action * (0.5 + random()), burst, rarity, sound_peak, shake, blur, darkness
        FROM pairs JOIN reel.moment_cues USING (moment_id) ORDER BY 1)
    INSERT INTO {table} (moment_id, part_1) SELECT new, part_1 FROM pairs JOIN {table} USING (moment_id) ORDER BY 1"""
SOUNDS = """
    WITH pairs AS (
        SELECT s.shot_id AS new, (%(sounds)s::bigint[])[random(1, cardinality(%(sounds)s::bigint[]))] AS shot_id
        FROM reel.shots s WHERE video_id = %(video)s)
    INSERT INTO reel_features.sound (shot_id, part_1)
    SELECT new, part_1 FROM pairs JOIN reel_features.sound USING (shot_id) ORDER BY 1"""


class Episodes:
    def __init__(self, db, data, sources, rare, rare_share, seed):
        """`sources` names the collection of real footage. See Copies for its `rare` keyframes."""
        self.db, self.random = db, np.random.default_rng(seed)
        self.copies, self.signatures = Copies(db, sources, rare, rare_share, seed), Synthetic(data, seed=seed)
        self.packs = VariedPacks([describe_tiles(frame) for frame in real_frames(data)], PER_VIDEO, seed)
        moments, sounds, self.table = db.execute(REAL, {"sources": sources}).fetchone()
        self.real = {"sources": sources, "moments": moments, "sounds": sounds}
        db.execute("SET session_replication_role = replica; SET synchronous_commit = off")  # No keys are checked.

    def add(self, collection):
        db, counts = self.db, np.bincount(SHOTS_OF_KEYFRAMES).tolist()
        sizes = [max(size, count) for size, count in zip(shot_sizes(self.random, len(counts)), counts, strict=True)]
        video_id = add_video(db, collection, self.signatures.thumbnails(sizes), sizes)
        layouts = self.random.choice([each.keyframe_id for each in self.copies.sources], len(counts)).tolist()
        values = self.real | {"video": video_id, "counts": counts, "keyframes": layouts}
        db.execute(FILE, values)
        db.execute(SCENES, values)
        ids = db.execute(KEYFRAMES, values).fetchall()
        self.copies.describe(ids)
        keyframe_ids, shot_ids, _ = np.array(ids).T
        packs = ((video_id, *pack) for pack in self.packs.of(keyframe_ids, shot_ids))
        copy_rows(db, "tile_packs", PACK_COLUMNS, packs)
        scalar(db, "SELECT reel._pack_layouts(%s)", [[video_id]])
        cuts_s = np.cumsum(sizes) / RATE
        add_moments(db, video_id, cut_moments(np.arange(sum(sizes)) / RATE, cuts_s[-1], RATE, cuts_s))
        db.execute(OF_MOMENTS.format(table=self.table), values)
        db.execute(SOUNDS, values)
