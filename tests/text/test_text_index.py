"""Ranking, filters and the index, on made-up vectors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pgvector import HalfVector

from pgreel.database import indexes
from pgreel.database.connection import scalar
from pgreel.database.copy import copy_rows
from pgreel.ingest.features.text import COLUMNS
from support.rows import add_video
from support.seeding import seeded

VIDEOS, SHOTS, CROWD = 10, 200, 1500
TOPICS = np.linalg.qr(np.random.default_rng(0).normal(size=(768, 40)))[0].T


@pytest.fixture(scope="module")
def stored(module_db):
    """Shots of two keyframes near one of the topics. The first shot has a crowd of them, right on the first topic."""
    db, random = module_db, np.random.default_rng(1)
    for number in range(VIDEOS):
        add_video(db, [1] * SHOTS, collection="small" if number < 2 else "large", features=["text"])
    db.execute(
        """INSERT INTO reel.keyframes (shot_id, video_id, frame, time_s, area)
           SELECT shot_id, video_id, frame, time_s, area
           FROM reel.keyframes, generate_series(1, CASE shot_id WHEN 1 THEN %s ELSE 1 END)""",
        [CROWD],
    )
    ids = np.array(db.execute("SELECT keyframe_id, shot_id, video_id FROM reel.keyframes ORDER BY 1").fetchall())
    weights = np.eye(40)[(ids[:, 1] - 1) % 40] + random.normal(0, 0.1, (len(ids), 40)) * (ids[:, 1:2] > 1)
    embeddings = (weights / np.linalg.norm(weights, axis=1, keepdims=True) @ TOPICS).astype(np.float16)
    network_id = scalar(db, "INSERT INTO reel.networks (name, graph) VALUES ('none', '') RETURNING network_id")
    rows = ((*row, network_id, HalfVector(each)) for row, each in zip(ids.tolist(), embeddings, strict=True))
    copy_rows(db, "text_descriptors", COLUMNS, rows)
    return ids, embeddings.astype(np.float32)


@pytest.fixture(scope="module")
def indexed(stored, module_admin):
    indexes.build(seeded(module_admin), "text")
    return stored


def nearest(db, query, k, collection=None, video_ids=None, shot_ids=None):
    """The matches, and how often the index was read for them."""
    scans = """SELECT pg_stat_get_xact_numscans(indexrelid) FROM pg_index
               WHERE indrelid = 'reel.text_descriptors'::regclass AND pg_get_indexdef(indexrelid) ~ 'ivfflat'"""
    with db.transaction():
        before = scalar(db, scans)
        call = (
            "SELECT * FROM reel._nearest_text(%s::real[], (%s::text, %s::bigint[], %s::bigint[]), %s) ORDER BY 2 DESC"
        )
        matches = db.execute(call, [query.tolist(), collection, video_ids, shot_ids, k]).fetchall()
        return matches, scalar(db, scans) - before


def best_scores(stored, query, allowed=True):
    """By shot, best first."""
    ids, embeddings = stored
    scores, best = embeddings @ query.astype(np.float16), {}
    for n in np.argsort(-scores)[np.broadcast_to(allowed, len(ids))[np.argsort(-scores)]]:
        best.setdefault(ids[n, 1], scores[n])
    return best


@given(
    st.integers(0, 39),
    st.sampled_from([0, 1, 5, 300, 2**31 - 1]),
    st.sampled_from([None, "small", "large"]),
    st.none() | st.lists(st.integers(1, VIDEOS)),
    st.none() | st.builds(range, st.integers(1, 500), st.integers(1, 2000), st.sampled_from([1, 7])).map(list),
)
def test_filters_apply_before_the_best_k_are_taken(module_db, indexed, topic, k, collection, video_ids, shot_ids):
    _, shots, videos = indexed[0].T
    allowed = (collection is None) | ((videos <= 2) == (collection == "small"))
    allowed &= (video_ids is None or np.isin(videos, video_ids)) & (shot_ids is None or np.isin(shots, shot_ids))
    best = best_scores(indexed, TOPICS[topic], allowed)
    matches, _ = nearest(module_db, TOPICS[topic], k, collection, video_ids, shot_ids)
    assert len({match.shot_id for match in matches}) == len(matches) == min(k, len(best))
    assert [match.score for match in matches] == pytest.approx([best[match.shot_id] for match in matches], abs=1e-3)
    assert [match.score for match in matches] == pytest.approx(list(best.values())[:k], abs=1e-3)


def test_the_index_serves_wide_scopes_with_high_recall(module_db, indexed):
    found = 0
    for query in np.random.default_rng(2).normal(0, 0.1, (40, 40)) @ TOPICS:
        matches, scans = nearest(module_db, query, 5)
        assert scans == 1
        found += len({match.shot_id for match in matches} & set(list(best_scores(indexed, query))[:5]))
    assert found >= 0.95 * 200
    assert nearest(module_db, TOPICS[1], 5, "large")[1] == 1
    assert nearest(module_db, TOPICS[1], 5, "small")[1] == 0


def test_a_shot_with_very_many_keyframes_crowds_out_no_other(module_db, indexed):
    matches, _ = nearest(module_db, TOPICS[0], 5)
    assert [match.shot_id for match in matches] == list(best_scores(indexed, TOPICS[0]))[:5]


def test_an_exact_search_can_be_asked_for(module_db, indexed):
    with module_db.transaction():
        module_db.execute("SET LOCAL pgreel.exact = on")
        assert nearest(module_db, TOPICS[1], 5)[1] == 0


def test_an_empty_database_has_no_hits(db):
    assert db.execute("SELECT * FROM reel.search_text('a cat')").fetchall() == []
