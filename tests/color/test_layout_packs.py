"""The layout search gives the same hits from packs as the distance in SQL does."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pgreel.database.connection import scalar
from support.rows import add_video

PLAIN = """
    SELECT shot_id, 1 / (1 + min(CASE WHEN n IS NULL OR n >= p THEN p WHEN n > 0 THEN p * p / n ELSE 'Infinity' END))
    FROM (SELECT f.shot_id, min(d) FILTER (WHERE NOT e.negative), min(d) FILTER (WHERE e.negative)
          FROM reel.keyframes f, unnest(%(ids)s::bigint[], %(negatives)s::boolean[]) e (id, negative)
          JOIN reel.keyframes x ON x.keyframe_id = e.id, reel.color_layout_distance(f.color_layout, x.color_layout) d
          WHERE coalesce(f.shot_id = ANY (%(shots)s::bigint[]), true) GROUP BY f.keyframe_id) f (shot_id, p, n)
    GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT %(k)s"""
SEARCH = """
    SELECT shot_id, score FROM reel._search(
        ARRAY(SELECT (NULL, id, NULL, NULL, NULL, negative)::reel._example
              FROM unnest(%(ids)s::bigint[], %(negatives)s::boolean[]) e (id, negative)),
        'layout', (NULL, NULL, %(shots)s::bigint[]), %(k)s)"""


@pytest.fixture(scope="module")
def db(module_db):
    """A video of several packs, and one without packs. Many layouts are equal."""
    ids = [each for shots in (620, 30) for each in add_video(module_db, [1] * shots).keyframe_ids]
    layouts = np.random.default_rng(0).integers(13, 18, (200, 12))[np.arange(len(ids)) % 200]
    layouts[::7, [0, 6, 9]] = 63
    update = "UPDATE reel.keyframes SET color_layout = %s::smallint[] WHERE keyframe_id = %s"
    module_db.cursor().executemany(update, zip(layouts.tolist(), ids, strict=True))
    module_db.execute("SELECT reel._pack_layouts('{1}')")
    return module_db


@settings(max_examples=20)
@given(
    st.lists(st.integers(1, 650), min_size=1, max_size=3),
    st.booleans(),
    st.sampled_from([0, 1, 7, 2**31 - 1]),
    st.none() | st.lists(st.integers(1, 650)),
)
def test_packs_and_unpacked_videos_rank_as_the_distance_does(db, ids, has_negative, k, shots):
    values = {"ids": ids, "negatives": [has_negative and n == 1 for n in range(len(ids))], "k": k, "shots": shots}
    assert db.execute(SEARCH, values).fetchall() == db.execute(PLAIN, values).fetchall()


def test_packs_fill_their_pages_and_go_with_their_keyframes(db):
    assert scalar(db, "SELECT array_agg(length(codes) / 28 ORDER BY 1) FROM reel.layout_packs") == [289, 289, 42]
    with db.transaction(force_rollback=True):
        db.execute("DELETE FROM reel.shots WHERE video_id = 1")
        assert scalar(db, "SELECT count(*) FROM reel.layout_packs") == 0
