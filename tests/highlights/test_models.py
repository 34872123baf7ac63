import numpy as np
import pytest

from support.moments import add_described, publish


def scores(db, model, video_id=None):
    query = "SELECT h_factor FROM reel.moment_scores(%s, video_ids => %s::bigint[])"
    return [row.h_factor for row in db.execute(query, [model, video_id and [video_id]])]


@pytest.mark.parametrize("dimensions", [3, 26_000])
def test_old_and_new_moments_are_scored(db, dimensions):
    random = np.random.default_rng(0)
    old, new, weights = (
        random.normal(size=(5, dimensions)),
        random.normal(size=(4, dimensions)),
        random.random(dimensions),
    )
    add_described(db, old)
    publish(db, "mine", weights)
    add_described(db, new)
    assert scores(db, "mine") == pytest.approx(np.vstack([old, new]) @ weights, abs=2e-3)
    assert len(db.execute("SELECT * FROM reel.highlights('mine', 'default', 3)").fetchall()) == 3
    db.execute("SELECT * FROM reel.moment_labels")
