"""Moments with made-up features, for tests of training and ranking that need no pixels."""

import numpy as np
from psycopg.types.json import Jsonb

from pgreel.database.feature_sets import FeatureSet, add_moments, moments_of
from support.rows import add_video


def add_described(db, vectors, feature_set="made-up", collection="default", labels=None):
    """A video with a moment of 4 s every 2 s, one for each vector. Returns its id and theirs."""
    video_id = add_video(db, [2 * len(vectors) + 2], collection).video_id
    add_moments(db, video_id, [(2.0 * n, 2.0 * n + 4) for n in range(len(vectors))])
    moment_ids = [moment.moment_id for moment in moments_of(db, video_id)]
    FeatureSet.create(db, feature_set, len(vectors[0]), "a test").store(db, moment_ids, np.asarray(vectors))
    if labels is not None:
        query = "INSERT INTO reel.given_labels SELECT * FROM unnest(%s::bigint[], %s::boolean[])"
        db.execute(query, [moment_ids, [bool(label) for label in labels]])
    return video_id, moment_ids


def publish(db, name, weights, feature_set="made-up"):
    query = "SELECT reel._publish_model(%s, %s, %s::real[], 0, NULL, %s, '{}')"
    db.execute(query, [name, feature_set, [float(weight) for weight in weights], Jsonb({"method": "ranking"})])


def add_taste(db, videos=6, column=0, seed=0, **where):
    """Labeled videos in whose highlights one column is high."""
    random = np.random.default_rng(seed)
    for _ in range(videos):
        labels, vectors = random.permutation(12) < 3, random.normal(size=(12, 6))
        vectors[:, column] += 5 * labels
        add_described(db, vectors, labels=labels, **where)
