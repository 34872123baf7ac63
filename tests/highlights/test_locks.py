"""Trainings, loads and queries at the same time."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from psycopg import errors

from pgreel.database.access import connect
from pgreel.database.connection import scalar
from support.moments import add_described, add_taste, publish

BEST = "SELECT h_factor FROM reel.highlights('mine', k => 1)"


@pytest.fixture
def other(dsn):
    with connect(dsn) as connection:
        yield connection


@pytest.fixture
def pool():
    with ThreadPoolExecutor(4) as pool:
        yield pool


def wait_for(db, connection, event):
    while scalar(db, "SELECT wait_event FROM pg_stat_get_activity(%s)", [connection.info.backend_pid]) != event:
        db.execute("SELECT pg_stat_clear_snapshot()")
        time.sleep(0.01)


def test_a_query_that_waits_for_a_retraining_sees_the_new_model(db, other, pool):
    add_described(db, [[1], [2]])
    publish(db, "mine", [1])
    with db.transaction():
        publish(db, "mine", [10])
        waiting = pool.submit(scalar, other, BEST)
        wait_for(db, other, "relation")
    assert waiting.result() == 20


@pytest.mark.parametrize("query", [BEST, "SELECT reel.train_ranker('new')", "SELECT * FROM reel.shot_sounds"])
def test_an_older_snapshot_gets_an_error_rather_than_no_rows(db, other, query):
    add_taste(db, videos=2)
    publish(db, "mine", [1] * 6)
    other.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    publish(db, "mine", [2] * 6)
    db.execute("SELECT reel.train_indoor(threshold => -11.5)")
    with pytest.raises(errors.SerializationFailure):
        other.execute(query)


def test_a_waiting_training_holds_up_neither_queries_nor_loads(dsn, db, other, pool):
    add_described(db, [[1]])
    publish(db, "mine", [1])
    with connect(dsn) as third, db.transaction():
        add_described(db, [[2]])
        training = pool.submit(publish, other, "mine", [10])
        wait_for(db, other, "PgSleep")
        assert scalar(third, BEST) == 1
        add_described(third, [[3]])
        assert not training.done()
    training.result()
    assert scalar(db, BEST) == 30


def test_a_training_gives_up_after_lock_timeout(db, other):
    add_described(db, [[1]])
    publish(db, "mine", [1])
    other.execute("SET lock_timeout = '10ms'")
    with db.transaction():
        db.execute(BEST)
        with pytest.raises(errors.LockNotAvailable, match="nothing was changed"):
            publish(other, "mine", [2])
    assert scalar(other, BEST) == 1


def test_fitting_leaves_no_lock_on_the_features(db):
    add_taste(db, videos=2)
    with db.transaction():
        db.execute("""SELECT reel._fit_ranker('made-up', NULL, NULL,
                      '{"method": "ranking", "latent": false, "selection": "paper", "lambda": 1}')""")
        assert scalar(db, "SELECT count(*) FROM pg_locks WHERE relation = 'reel_features.set_1'::regclass") == 0


def test_trainings_loads_and_queries_run_together(dsn, db, pool):
    add_taste(db)
    db.execute("SELECT reel.train_ranker('mine', lambda => 1)")

    def train(name):
        with connect(dsn) as connection:
            for _ in range(4):
                connection.execute("SELECT reel.train_ranker(%s, lambda => 1)", [name])

    def load():
        with connect(dsn) as connection:
            for _ in range(20):
                with connection.transaction():
                    add_described(connection, np.zeros((5, 6)))

    jobs = [pool.submit(train, "mine"), pool.submit(train, "mine"), pool.submit(train, "yours"), pool.submit(load)]
    while not all(job.done() for job in jobs):
        assert scalar(db, BEST) > 1
        time.sleep(0.02)
    assert [job.result() for job in jobs] == [None] * 4
    assert scalar(db, "SELECT count(h_factor) FROM reel.moment_scores('yours')") == 72 + 100


def test_a_training_can_be_canceled(db):
    random = np.random.default_rng(0)
    for _ in range(10):
        add_described(db, random.normal(size=(300, 1000)), labels=random.random(300) < 0.3)
    db.execute("SELECT reel.train_ranker('warm', latent => false, lambda => 0.001)")
    started = time.monotonic()
    db.execute("SELECT reel.train_ranker('whole')")
    db.execute(f"SET statement_timeout = {round(250 * (time.monotonic() - started))}")  # A quarter of the way.
    with pytest.raises(errors.QueryCanceled):
        db.execute("SELECT reel.train_ranker('mine')")
    db.execute("RESET statement_timeout")
    assert scalar(db, "SELECT count(*) FROM reel.models WHERE name = 'mine'") == 0
