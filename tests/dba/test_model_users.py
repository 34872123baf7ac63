"""Users' own objects that read a model's scores."""

import pytest
from psycopg import errors

from pgreel.database.connection import scalar
from pgreel.database.feature_sets import FeatureSet
from support.moments import add_described, publish


def test_a_model_stays_while_its_column_is_used(db, admin):
    _, moment_ids = add_described(db, [[1], [2]])
    FeatureSet.create(db, "wide", 2, "").store(db, moment_ids, [[3, 4], [5, 6]])
    publish(db, "mine", [1])
    best = "SELECT max(score_1) FROM reel_features.set_1"
    for kind, definition in ("view", "AS "), ("materialized view", "AS "), ("function", "() RETURNS float8 RETURN "):
        admin.execute(f"CREATE {kind} best {definition} ({best})")
        with pytest.raises(errors.DependentObjectsStillExist, match=f"used by: {kind} public.best"):
            db.execute("SELECT reel.remove_model('mine')")
        with pytest.raises(errors.DependentObjectsStillExist):
            publish(db, "mine", [1, 1], "wide")
        publish(db, "mine", [10])
        assert scalar(db, best) == 20
        admin.execute(f"DROP {kind} best")
    db.execute("SELECT reel.remove_model('mine')")

    admin.execute(f"CREATE VIEW late AS {best}")
    publish(db, "next", [3])
    assert scalar(admin, "TABLE late") is None


def test_a_view_on_model_scores_follows_the_models_name(db, admin):
    _, moment_ids = add_described(db, [[1], [2]])
    FeatureSet.create(db, "wide", 2, "").store(db, moment_ids, [[3, 4], [5, 6]])
    admin.execute(
        "CREATE VIEW mine AS SELECT array_agg(h_factor ORDER BY start_s) FROM reel.model_scores WHERE model = 'mine'"
    )
    publish(db, "mine", [1])
    assert scalar(admin, "TABLE mine") == [1, 2]
    publish(db, "mine", [1, 1], "wide")
    publish(db, "next", [5])
    assert scalar(admin, "TABLE mine") == [7, 11]


def test_model_scores_reads_only_the_models_and_videos_asked_for(db):
    videos = [add_described(db, [[n]])[0] for n in range(3)]
    publish(db, "mine", [1])
    query = f"SELECT * FROM reel.model_scores WHERE model = 'mine' AND video_id = {videos[1]}"
    [scan] = [line for (line,) in db.execute(f"EXPLAIN ANALYZE {query}") if "_video_scores" in line]
    assert "loops=1)" in scan
