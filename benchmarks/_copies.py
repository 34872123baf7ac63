"""Any number of keyframes for object search, made from real ones.

A copy has a different 6% of the 256 bit positions flipped, in every patch and region alike, and some noise in its
SigLIP vector. All keyframes of a shot are copies of one real keyframe.
"""

import numpy as np
from pgvector import Bit, HalfVector

from pgreel.database.copy import copy_rows
from pgreel.ingest.features import text
from pgreel.ingest.features.object import Description, store_descriptions
from pgreel_extension.objects.patches import unit
from pgreel_extension.objects.second_opinion import read_embedding
from pgreel_extension.text.siglip import WIDTH

SOURCES = """
    SELECT d.keyframe_id, d.network_id, grid_columns, patches, halfvec_send(d.embedding) AS token,
           t.network_id AS text_network_id, halfvec_send(t.embedding) AS embedding,
           ARRAY(SELECT bit_send(code) FROM reel.object_regions r
                 WHERE r.keyframe_id = d.keyframe_id ORDER BY region) AS codes
    FROM reel.object_descriptors d JOIN reel.text_descriptors t USING (keyframe_id)
    JOIN reel.files f ON f.video_id = d.video_id WHERE collection = %s ORDER BY 1"""
COPY_PICTURES = """
    INSERT INTO reel.keyframe_pictures SELECT new, jpeg
    FROM unnest(%s::bigint[], %s::bigint[]) u (new, keyframe_id) JOIN reel.keyframe_pictures USING (keyframe_id)"""


class Copies:
    def __init__(self, db, collection, rare, rare_share, seed=0):
        """The keyframes in `rare` together make that share of the copies."""
        self.db, self.random = db, np.random.default_rng(seed)
        self.sources = db.execute(SOURCES, [collection], binary=True).fetchall()
        is_rare = np.array([each.keyframe_id in rare for each in self.sources])
        self.chances = np.where(is_rare, rare_share / is_rare.sum(), (1 - rare_share) / (~is_rare).sum())

    def describe(self, ids):
        """Give pictures and descriptors to keyframes, each named by its own id, its shot's and its video's."""
        _, shots = np.unique([shot_id for _, shot_id, _ in ids], return_inverse=True)
        picks = self.random.choice(len(self.sources), shots.max() + 1, p=self.chances)[shots]
        pairs = [(row, self.sources[pick]) for row, pick in zip(ids, picks, strict=True)]
        described = [(row, self._flipped(source)) for row, source in pairs]
        store_descriptions(self.db, self.sources[0].network_id, described.copy)
        vectors = ((*row, source.text_network_id, self._noisy(source.embedding)) for row, source in pairs)
        copy_rows(self.db, "text_descriptors", text.COLUMNS, vectors)
        self.db.execute(COPY_PICTURES, [[row[0] for row in ids], [each.keyframe_id for _, each in pairs]])

    def _flipped(self, source):
        flips = np.packbits(self.random.random(256) < 0.06)
        cells = np.frombuffer(source.patches, np.uint8).reshape(-1, 35) ^ np.append(flips, np.zeros(3, np.uint8))
        codes = np.frombuffer(b"".join(source.codes), np.uint8).reshape(-1, 36)[:, 4:] ^ flips
        token = HalfVector(np.frombuffer(source.token, ">f2", offset=4))
        return Description(source.grid_columns, token, cells.tobytes(), [Bit(code.tobytes()) for code in codes])

    def _noisy(self, embedding):
        return HalfVector(unit(read_embedding(embedding) + self.random.normal(0, 0.005, WIDTH)))
