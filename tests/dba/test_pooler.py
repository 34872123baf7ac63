"""Through PgBouncer in transaction mode, commands work and leave nothing in the sessions that other clients get."""

from contextlib import ExitStack

import pytest

from fixtures.database import as_owner, fresh_database
from pgreel.database import indexes
from pgreel.database.access import connect
from pgreel.database.connection import open_connection, scalar
from support.archive import clip
from support.command import Pgreel
from support.pooler import pooling

LEFT_BEHIND = """
    SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'application_name'
    UNION ALL SELECT 'roots' WHERE current_setting('pgreel.roots', true) <> ''
    UNION ALL SELECT statement FROM pg_prepared_statements
    UNION ALL SELECT 'lock' FROM pg_locks WHERE locktype = 'advisory'"""


@pytest.fixture(scope="module")
def through(standalone):
    with pooling(standalone) as through:
        yield through


def left_behind(dsn):
    """What all four of the pool's sessions hold. Calling it also makes the pooler open them."""
    with ExitStack() as stack:
        clients = [stack.enter_context(open_connection(dsn)) for _ in range(4)]
        for client in clients:
            stack.enter_context(client.transaction())
        return [row for client in clients for row in client.execute(LEFT_BEHIND)]


def test_loads(standalone, through, tmp_path):
    for number in range(8):
        clip(tmp_path / "clips" / f"{number}.mp4", number, shots=1, frames=5)
    with fresh_database(standalone) as direct, connect(direct) as db:
        dsn, options = through(direct), ["--features", "color", "--jobs", 1]
        assert left_behind(dsn) == []
        assert "8 loaded" in Pgreel(PGREEL_DSN=dsn)("load", tmp_path / "clips", *options).stderr

        moved = (tmp_path / "clips").rename(tmp_path / "mounted")
        clip(moved / "new.mp4", 9, shots=1, frames=5)
        elsewhere = Pgreel(PGREEL_DSN=dsn, PGREEL_ROOTS=f"clips={moved}")
        assert "1 loaded, 8 unchanged" in elsewhere("load", moved, *options).stderr
        assert scalar(db, "SELECT array_agg(DISTINCT root) FROM reel.videos") == ["clips"]
        assert elsewhere.rows("sql", "SELECT min(path) FROM reel.videos") == [{"min": str(moved / "0.mp4")}]
        assert left_behind(dsn) == []


def test_an_index_is_built_and_renewed(showcase, through):
    dsn = through(showcase.dba)
    assert left_behind(dsn) == []
    with connect(dsn) as db:
        for _ in range(2):
            indexes.build(db, "object")
            assert db.execute("SELECT state FROM reel.indexes('object')").fetchall() == [("ready",)]
        assert indexes.drop(db, "object")
    assert left_behind(dsn) == []


def test_an_upgrade_works_and_a_backup_is_refused(standalone, through, tmp_path):
    with fresh_database(standalone, "template0") as direct:
        dsn = through(as_owner(standalone, direct))
        assert left_behind(dsn) == []
        Pgreel(PGREEL_DSN=dsn)("db", "upgrade")
        assert "pooler" in Pgreel(PGREEL_DSN=dsn)("db", "backup", tmp_path / "dump", status=1).stderr
        assert left_behind(dsn) == []


def test_a_load_says_whom_it_waits_for(standalone, through, tmp_path):
    clip(tmp_path / "a.mp4", 1, shots=1, frames=5)
    with fresh_database(standalone) as direct, connect(as_owner(standalone, direct)) as other:
        with other.transaction():
            other.execute("SET LOCAL application_name = 'psql'; LOCK reel.keyframes IN SHARE MODE")
            load = Pgreel(PGREEL_DSN=through(direct)).start("load", tmp_path, "--features", "color")
            told = next(line for line in load.stderr if line.startswith("Waiting"))
        assert (
            told == f"Waiting for process {other.info.backend_pid} (dba, psql), which has a lock on reel.keyframes.\n"
        )
        assert "1 loaded" in load.communicate()[1]
