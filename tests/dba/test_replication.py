"""A subscriber of logical replication ranks as its publisher does."""

import time

import pytest
from psycopg import errors

from fixtures.database import as_owner, fresh_database
from pgreel.database.access import connect
from pgreel.database.connection import scalar
from support.moments import add_described, publish

SCORES = "SELECT model, moment_id, h_factor FROM reel.model_scores ORDER BY 1, 2"
COPIED = "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel"


@pytest.fixture
def pair(standalone):
    """A publisher with a model, and a subscriber that starts from an empty pgreel database."""
    with fresh_database(standalone) as first, fresh_database(standalone) as second:
        first, second = as_owner(standalone, first), as_owner(standalone, second)
        with connect(first) as publisher, connect(second) as subscriber:
            add_described(publisher, [[1], [2]])
            publish(publisher, "mine", [3])
            publish(publisher, "mine", [1])
            publisher.execute("CREATE PUBLICATION everything FOR TABLES IN SCHEMA reel")
            subscriber.execute("TRUNCATE reel.alembic_version")
            # Within one cluster, CREATE SUBSCRIPTION cannot make its own slot.
            publisher.execute("SELECT pg_create_logical_replication_slot('copy', 'pgoutput')")
            subscriber.execute(
                f"CREATE SUBSCRIPTION copy CONNECTION '{first}' PUBLICATION everything WITH (create_slot = false)"
            )
            try:
                catch_up(publisher, subscriber)
                yield publisher, subscriber
            finally:
                subscriber.execute("DROP SUBSCRIPTION copy")


def catch_up(publisher, subscriber):
    publisher.execute("INSERT INTO reel.collections (name) VALUES (gen_random_uuid())")
    count = "SELECT count(*) FROM reel.collections"
    while not scalar(subscriber, COPIED) or scalar(subscriber, count) != scalar(publisher, count):
        errors_so_far = "SELECT sum(apply_error_count) FROM pg_stat_subscription_stats"
        assert not scalar(subscriber, errors_so_far), "replication has halted"
        time.sleep(0.02)


def test_trainings_and_removals_reach_a_subscriber(pair):
    publisher, subscriber = pair
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="ALTER SUBSCRIPTION copy REFRESH PUBLICATION"):
        subscriber.execute("SELECT * FROM reel.highlights('mine')")
    publisher.execute("ALTER PUBLICATION everything ADD TABLES IN SCHEMA reel_features")
    subscriber.execute("ALTER SUBSCRIPTION copy REFRESH PUBLICATION")

    for change in (
        lambda: None,
        lambda: publish(publisher, "mine", [-0.1]),
        lambda: publish(publisher, "yours", [7]),
        lambda: publisher.execute("SELECT reel.remove_model('mine')"),
        lambda: publish(publisher, "third", [2]),
    ):
        with publisher.transaction():
            add_described(publisher, [[4]])
            change()
            add_described(publisher, [[5]])
        catch_up(publisher, subscriber)
        assert subscriber.execute(SCORES).fetchall() == publisher.execute(SCORES).fetchall() != []

    add_described(publisher, [[1, 2]], "wide", "other")
    publish(publisher, "wide", [1, 1], "wide")
    catch_up(publisher, subscriber)
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match=r"not received the table reel_features\.set_2"):
        subscriber.execute("SELECT * FROM reel.highlights('wide', 'other')")
    subscriber.execute("ALTER SUBSCRIPTION copy REFRESH PUBLICATION")
    catch_up(publisher, subscriber)
    assert scalar(subscriber, "SELECT h_factor FROM reel.highlights('wide', 'other')") == 3

    publisher.execute("SELECT reel.remove_model('wide'), reel.remove_feature_set('wide')")
    catch_up(publisher, subscriber)
    assert scalar(subscriber, "SELECT to_regclass('reel_features.set_2')") is None
