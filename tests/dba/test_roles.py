import os
import re
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest

from fixtures.database import as_owner, fresh_database
from pgreel.database.access import connect
from pgreel.database.connection import scalar
from support.showcase import IMAGE, answers
from support.standalone import Standalone


def test_an_analyst_searches_in_a_read_only_transaction_whatever_the_search_path(showcase):
    with connect(showcase.analyst) as db, connect(showcase.dba) as dba:
        db.execute("SET default_transaction_read_only = on; SET search_path = ''")
        assert answers(db) == answers(dba)


def test_an_analyst_makes_topics_and_judges(showcase):
    with connect(showcase.analyst) as db, db.transaction(force_rollback=True):
        db.execute("SELECT reel.add_example('mine', %b::bytea)", [IMAGE])
        db.execute("SELECT reel.judge('mine', 1, false)")
        assert scalar(db, "SELECT judged_by FROM reel.judgments WHERE topic = 'mine'") == "analyst"
        db.execute("SELECT reel.remove_topic('mine', force => true)")


def test_a_plain_delete_spares_a_topic_with_judgments(showcase):
    with connect(showcase.analyst) as db, db.transaction(force_rollback=True):
        db.execute("SELECT reel.add_topic('unused'); DELETE FROM reel.topics WHERE name = 'unused'")
        with pytest.raises(psycopg.errors.RestrictViolation, match="'thing' was kept, since it has 1 judgment"):
            db.execute("DELETE FROM reel.topics")


@pytest.mark.parametrize(
    ("role", "statement"),
    [
        ("analyst", "DELETE FROM reel.shots"),
        ("analyst", "SELECT reel.remove_collection('default', true)"),
        ("analyst", "SELECT reel.set_root('raw', '/etc')"),
        ("analyst", "SELECT reel.train_ranker('mine', 'default')"),
        ("analyst", "SELECT reel.remove_model('taste')"),
        ("analyst", "DELETE FROM reel.networks"),
        ("loader", "UPDATE reel.trained_models SET name = 'x'"),
        ("loader", "DELETE FROM reel.feature_sets"),
        ("loader", "CREATE TABLE reel.mine ()"),
        ("loader", "CREATE TABLE reel_features.mine ()"),
        ("loader", "DO 'pass' LANGUAGE plpython3u"),
    ],
)
def test_a_role_stops_at_its_privileges(showcase, role, statement):
    with connect(getattr(showcase, role)) as db, pytest.raises(psycopg.errors.InsufficientPrivilege):
        db.execute(statement)


def test_a_hot_standby_gives_the_same_answers(standalone, showcase):
    standby = Standalone()
    try:
        standby.run("pg_basebackup", "--dbname", standalone.url(), "-R", "--checkpoint", "fast", "--no-sync")
        standby.launch()
        with connect(showcase.analyst.replace(str(standalone.port), str(standby.port))) as db:
            assert scalar(db, "SELECT pg_is_in_recovery()")
            with connect(showcase.analyst) as primary:
                assert answers(db) == answers(primary)
    finally:
        standby.stop()


def test_storage_is_shared_out_by_collection(showcase):
    with connect(showcase.analyst) as db:
        rows = {row.table_name: row for row in db.execute("TABLE reel.storage")}
        size, count = db.execute("SELECT pg_total_relation_size('reel.shots'), count(*) FROM reel.shots").fetchone()
    assert rows["reel.shots"] == ("default", "reel.shots", count, size)
    assert (rows["reel.keyframe_pictures"].collection, rows["reel.networks"].collection) == ("default", None)


def test_the_commands_of_the_dba_page_run(standalone, tmp_path):
    page = "".join((Path(__file__).parents[2] / "docs" / name).read_text() for name in ("dba.md", "access.md"))
    with fresh_database(standalone, "template0") as dsn:
        environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PG_CONFIG": str(standalone.prefix / "bin" / "pg_config"),
            "ADMIN_DSN": as_owner(standalone, dsn),
        }
        script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
        subprocess.run(["bash", "-euc", script], env=environment, cwd=tmp_path, check=True)
        with connect(dsn.replace("loader:s3cret-word", "ana:change-me")) as db:
            assert scalar(db, "SELECT count(*) FROM reel.videos") == 0
