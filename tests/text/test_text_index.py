"""Ranking, filters and the index, on made-up vectors."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pgreel.database import indexes
from pgreel.database.connection import scalar
from pgreel_extension.runtime.errors import InputError
from pgreel_extension.text import packs, scan
from pgreel_extension.text.confidence import Classifier, reference
from support.text_rows import add_described_video

VIDEOS, SHOTS, CROWD = 6, 200, 1200
TOPICS = np.linalg.qr(np.random.default_rng(0).normal(size=(768, 40)))[0].T
CLASSIFIERS = "ARRAY[(%s::real[], -3, false), (%s::real[], %s, true)]::reel._phrase_classifier[]"


@pytest.fixture(scope="module")
def stored(module_db, module_admin):
    """Shots of two keyframes near one of the topics, and one shot with a crowd. The last video is not indexed."""
    random, ids, vectors = np.random.default_rng(1), [], []
    for video in range(VIDEOS):
        if video == VIDEOS - 1:
            indexes.build(module_admin, "text")
        sizes = [CROWD if video == shot == 0 else 2 for shot in range(SHOTS)]
        weights = [np.eye(40)[n % 40] + random.normal(0, 0.1 * (size == 2), (size, 40)) for n, size in enumerate(sizes)]
        shots = [each / np.linalg.norm(each, axis=1, keepdims=True) @ TOPICS for each in weights]
        ids += add_described_video(module_db, shots, "small" if video < 2 else "large")
        vectors += shots
    return np.array(ids), np.vstack(vectors)


def nearest(db, wanted, unwanted, k, collection=None, video_ids=None, shot_ids=None):
    call = (
        f"SELECT * FROM reel._nearest_text({CLASSIFIERS}, (%s::text, %s::bigint[], %s::bigint[]), %s) ORDER BY 2 DESC"
    )
    return db.execute(
        call, [(5 * wanted).tolist(), (5 * unwanted).tolist(), -2, collection, video_ids, shot_ids, k]
    ).fetchall()


def best_scores(stored, wanted, unwanted, allowed=True):
    """By shot, best first."""
    ids, vectors = stored
    scores, best = 1 / (1 + np.exp(3 - 5 * vectors @ wanted)) / (1 + np.exp(5 * vectors @ unwanted - 2)), {}
    for n in np.argsort(-scores)[np.broadcast_to(allowed, len(ids))[np.argsort(-scores)]]:
        best.setdefault(ids[n, 1], scores[n])
    return best


@settings(max_examples=30)
@given(
    st.integers(0, 38),
    st.sampled_from([0, 1, 5, 300, 2**31 - 1]),
    st.sampled_from([None, "small", "large"]),
    st.none() | st.lists(st.integers(1, VIDEOS)),
    st.none() | st.builds(range, st.integers(1, 500), st.integers(1, 1200), st.sampled_from([1, 7])).map(list),
)
def test_filters_apply_before_the_best_k_are_taken(module_db, stored, topic, k, collection, video_ids, shot_ids):
    _, shots, videos = stored[0].T
    allowed = (collection is None) | ((videos <= 2) == (collection == "small"))
    allowed &= (video_ids is None or np.isin(videos, video_ids)) & (shot_ids is None or np.isin(shots, shot_ids))
    best = best_scores(stored, *TOPICS[topic : topic + 2], allowed)
    matches = nearest(module_db, *TOPICS[topic : topic + 2], k, collection, video_ids, shot_ids)
    assert len({match.shot_id for match in matches}) == len(matches) == min(k, len(best))
    assert [match.score for match in matches] == pytest.approx([best[match.shot_id] for match in matches], abs=1e-3)
    assert [match.score for match in matches] == pytest.approx(list(best.values())[:k], abs=1e-3)


def test_a_shot_with_very_many_keyframes_crowds_out_no_other(module_db, stored):
    matches = nearest(module_db, *TOPICS[:2], 5)
    assert [match.shot_id for match in matches] == list(best_scores(stored, *TOPICS[:2]))[:5]


@pytest.mark.parametrize("exact", [False, True])
def test_the_index_is_read_unless_an_exact_search_is_asked_for(module_db, stored, exact):
    reads = "SELECT seq_scan + idx_scan FROM pg_stat_xact_user_tables WHERE relid = 'reel.text_packs'::regclass"
    with module_db.transaction():
        module_db.execute(f"SET LOCAL pgreel.exact = {exact}")
        before = scalar(module_db, reads)
        nearest(module_db, *TOPICS[1:3], 5)
        assert (scalar(module_db, reads) == before) == exact


def test_a_short_list_holds_the_best_shots():
    random = np.random.default_rng(2)
    vectors = (reference()["picture"] + random.normal(0, 0.025, (5000, 768))).astype(np.float32)
    batches = [pack for _, pack in packs.pack_all([*range(5000)], [*range(5000)], vectors)]
    assert max(map(len, batches)) <= 8112
    found = 0
    for weights in random.normal(0, 2, (10, 768)).astype(np.float32):
        shortlist = scan.shortlist(batches, [Classifier(weights, -7)], [], 200)
        found += len(set(shortlist) & set(np.argsort(-vectors @ weights)[:10].tolist()))
    assert found >= 90


def test_the_index_is_listed_measured_renewed_and_dropped(module_admin, stored):
    def listed():
        return module_admin.execute("SELECT state, kind, table_rows - built_rows FROM reel.indexes('text')").fetchone()

    assert listed() == ("ready", "packs", 2 * SHOTS)
    assert scalar(module_admin, "SELECT worst_recall FROM reel.index_recall('text', 3, 10)") == 1
    with module_admin.transaction(force_rollback=True):
        module_admin.execute("DELETE FROM reel.text_descriptors WHERE video_id = 2")
        assert scalar(module_admin, "SELECT count(*) FROM reel.text_packs WHERE video_id = 2") == 0
        module_admin.execute("DELETE FROM reel.text_packs WHERE video_id = 1")
        assert listed()[0] == "stale"
    assert indexes.drop(module_admin, "text") and listed() == ("not needed", None, None)
    indexes.build(module_admin, "text")
    assert listed() == ("ready", "packs", 0)


def test_a_vector_of_another_length_is_refused():
    with pytest.raises(InputError, match="768 numbers"):
        scan.shortlist([], [Classifier(np.ones(4, np.float32), 0)], [], 5)


def test_an_empty_database_has_no_hits(db):
    assert db.execute("SELECT * FROM reel.search_text('a cat')").fetchall() == []
