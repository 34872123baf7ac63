import numpy as np
import pytest
from psycopg import errors

from pgreel.database.connection import scalar
from pgreel.database.feature_sets import FeatureSet, add_moments, moments_of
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


def columns(db):
    query = (
        "SELECT attname, attgenerated FROM pg_attribute WHERE attrelid = 'reel_features.set_1'::regclass AND attnum > 3"
    )
    return [tuple(row) for row in db.execute(query)]


def test_highlights_are_the_best_moments_that_do_not_overlap(db):
    first, _ = add_described(db, [[1], [9], [8], [7], [2]])
    second, _ = add_described(db, [[5], [6]], collection="other")
    publish(db, "mine", [1])

    def best(arguments):
        rows = db.execute(f"SELECT * FROM reel.highlights('mine'{arguments})").fetchall()
        assert [row.rank for row in rows] == list(range(1, len(rows) + 1))
        return [(row.video_id, row.start_s, row.h_factor) for row in rows]

    assert best("") == best(", k => 2147483647") == [(first, 2, 9), (first, 6, 7), (second, 2, 6)]
    assert best(", 'other'") == best(f", video_ids => '{{{second}}}'") == [(second, 2, 6)]
    assert best(", k => 1") == [(first, 2, 9)]
    assert best(", k => 0") == best(", video_ids => '{}'") == []


def test_k_moments_are_found_behind_many_that_overlap(db):
    video_id, _ = add_described(db, [[0]] * 9)
    add_moments(db, video_id, [(n / 100, 3.0) for n in range(1, 50)])
    crowd = [moment.moment_id for moment in moments_of(db, video_id) if moment.end_s == 3]
    FeatureSet.create(db, "made-up", 1, "").store(db, crowd, np.ones((49, 1)))
    publish(db, "mine", [1])
    assert [row.h_factor for row in db.execute("SELECT * FROM reel.highlights('mine', k => 2)")] == [1, 0]


def test_the_best_moments_come_from_the_index(db):
    add_described(db, np.random.default_rng(0).normal(size=(5000, 2)))
    db.execute("ANALYZE")
    publish(db, "mine", [1, 1])
    query = scalar(db, "SELECT reel._scores_query('mine', NULL, NULL)") + " ORDER BY h_factor DESC, moment_id LIMIT 80"
    plan = db.execute("EXPLAIN " + query.replace("$1", "NULL").replace("$2", "NULL")).fetchall()
    assert "Index Scan Backward using set_1_score_1_idx" in str(plan)


def test_columns_are_reused(db):
    _, moment_ids = add_described(db, [[1], [2]])
    FeatureSet.create(db, "wide", 2, "").store(db, moment_ids, [[3, 4], [5, 6]])
    for name, weight in ("a", 1), ("b", 2), ("a", 3):
        publish(db, name, [weight])
    db.execute("SELECT reel.remove_model('b')")
    assert scalar(db, "SELECT count(score_2) FROM reel_features.set_1") == 0
    publish(db, "c", [4])
    assert (scores(db, "a"), scores(db, "c")) == ([3, 6], [4, 8])
    publish(db, "a", [1, 1], "wide")
    publish(db, "d", [5])
    assert (scores(db, "a"), scores(db, "d")) == ([7, 11], [5, 10])
    assert columns(db) == [("score_1", "s"), ("score_2", "s")]


def test_a_name_is_never_sql(db):
    name = "x\"; DROP TABLE reel.moments; --' %s %I $1 日本語" * 3
    add_described(db, [[1], [2]], feature_set=name)
    publish(db, name, [2], name)
    assert scores(db, name) == [2, 4]
    with pytest.raises(errors.DependentObjectsStillExist):
        db.execute("SELECT reel.remove_feature_set(%s)", [name])
    db.execute("SELECT reel.remove_model(%s), reel.remove_feature_set(%s)", [name, name])
    assert db.execute("SELECT name FROM reel.models").fetchall() == [("motion",), ("standout",)]
    assert scalar(db, "SELECT to_regclass('reel_features.set_1')") is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("highlights('nope')", "no model named 'nope'"),
        ("highlights('indoor')", "does not rank"),
        ("highlights('motion', 'nope')", "no collection named"),
        ("highlights(k => -1)", "k is the number"),
        ("remove_model('nope')", "no model named"),
        ("remove_model('motion')", "built in"),
        ("remove_feature_set('nope')", "no feature set named"),
        ("_create_feature_set('one', 2, '')", "has 1 values a moment, not 2"),
        ("_create_feature_set('huge', 128001, '')", "1 to 128,000"),
        ("_publish_model('a', 'one', '{NaN}', 0, NULL, '{}', '{}')", "1 finite weights"),
        ("_publish_model('a', 'one', '{1,2}', 0, NULL, '{}', '{}')", "1 finite weights"),
        ("_publish_model('motion', 'one', '{1}', 0, NULL, '{}', '{}')", "reserved"),
    ],
)
def test_wrong_arguments(module_db, call, message):
    FeatureSet.create(module_db, "one", 1, "")
    with pytest.raises(errors.InvalidParameterValue, match=message):
        module_db.execute(f"SELECT reel.{call}")


@pytest.mark.parametrize("function", ["highlights", "moment_scores", "rough_cut"])
def test_videos_without_the_features_are_never_passed_over(db, function):
    described, _ = add_described(db, [[1]])
    add_described(db, [[1]], feature_set="other", collection="new")
    publish(db, "mine", [1])
    for scope in "", ", 'new'", ", video_ids => '{1,2}'":
        with pytest.raises(errors.ObjectNotInPrerequisiteState, match=r"1 video\(s\).*lack the feature set 'made-up'"):
            db.execute(f"SELECT * FROM reel.{function}('mine'{scope})")
    for scope in "'default'", f"video_ids => '{{{described}}}'":
        assert scalar(db, f"SELECT h_factor FROM reel.{function}('mine', {scope})") == 1
