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


@pytest.mark.parametrize("query", [BEST, "SELECT max(h_factor) FROM reel.model_scores WHERE model = 'mine'"])
def test_a_query_that_waits_for_a_retraining_sees_the_new_model(db, other, pool, query):
    add_described(db, [[1], [2]])
    publish(db, "mine", [1])
    with db.transaction():
        publish(db, "mine", [10])
        waiting = pool.submit(scalar, other, query)
        wait_for(db, other, "relation")
    assert waiting.result() == 20


@pytest.mark.parametrize(
    "query", [BEST, "TABLE reel.model_scores", "SELECT reel.train_ranker('new')", "SELECT * FROM reel.shot_sounds"]
)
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


def test_a_waiting_training_names_the_process_and_has_no_deadline_of_its_own(db, admin, other, pool):
    add_described(db, [[1]])
    notices = []
    other.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    with db.transaction():
        db.execute("SET LOCAL application_name = 'pg_dump'; LOCK reel_features.set_1 IN ACCESS SHARE MODE")
        training = pool.submit(publish, other, "mine", [10])
        for event in ("PgSleep", "relation") * 2:
            wait_for(admin, other, event)
    training.result()
    assert notices == [
        f"Waiting for process {db.info.backend_pid} ({db.info.user}, pg_dump) to finish using reel_features.set_1."
    ]
    assert scalar(db, BEST) == 10


def test_a_training_that_others_wait_for_does_not_wait_for_them_forever(db, admin, other, pool):
    add_described(db, [[1]])
    other.execute("BEGIN; SET LOCAL statement_timeout = '1min'; TABLE reel_features.set_1")
    with db.transaction(force_rollback=True):
        db.execute("SELECT pg_advisory_xact_lock(1)")
        waiting = pool.submit(other.execute, "SELECT pg_advisory_xact_lock(1)")
        wait_for(admin, other, "advisory")
        with pytest.raises(errors.DeadlockDetected, match="waits for this transaction"):
            publish(db, "mine", [1])
    waiting.result()


def test_a_cancel_stops_the_solver(db, other, pool):
    random = np.random.default_rng(0)
    for _ in range(10):
        add_described(db, random.normal(size=(300, 400)), labels=random.random(300) < 0.3)
    reading = "SELECT count(*) FROM pg_locks WHERE pid = %s AND relation = 'reel_features.set_1'::regclass"
    with db.transaction():
        db.execute("SELECT reel._publish_model('a', 'made-up', array_fill(1, '{400}'), 0, NULL, '{}', '{}')")
        training = pool.submit(other.execute, "SELECT reel.train_ranker('mine', feature_set => 'made-up')")
        wait_for(db, other, "relation")
    while scalar(db, reading, [other.info.backend_pid]) and not training.done():
        time.sleep(0.01)
    time.sleep(0.2)
    other.cancel_safe()
    with pytest.raises(errors.QueryCanceled) as canceled:
        training.result()
    # Only a cancel that Python noticed is passed on by _succeeded.
    assert "_succeeded" in canceled.value.diag.context and "_fit_ranker" in canceled.value.diag.context
    assert scalar(db, "SELECT count(*) FROM reel.models WHERE name = 'mine'") == 0
