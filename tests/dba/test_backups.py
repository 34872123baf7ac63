import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from psycopg import sql

from fixtures.database import as_owner, fresh_database
from pgreel.database.access import connect
from pgreel.database.connection import scalar
from pgreel.database.server import programs
from pgreel_migrations import state
from support.command import Pgreel
from support.moments import add_described, publish
from support.showcase import answers
from support.standalone import Standalone

WAITING = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'"


def everything(dsn):
    digest = sql.SQL("SELECT md5(string_agg(md5(t::text), '' ORDER BY md5(t::text))) FROM {} t")
    with connect(dsn) as db:
        tables = db.execute("SELECT * FROM reel._tables()").fetchall()
        return {table: scalar(db, digest.format(sql.Identifier(*table))) for table in tables}, answers(db)


@pytest.fixture(scope="module")
def backup(showcase, tmp_path_factory):
    file = tmp_path_factory.mktemp("backup") / "-a backup.dump"
    Pgreel(PGREEL_DSN=showcase.analyst)("db", "backup", file)
    return file


def test_plain_dump_and_restore_into_a_fresh_cluster(showcase, tmp_path):
    fresh = Standalone()
    try:
        fresh.create()
        subprocess.run([fresh.prefix / "bin/pg_dump", "-Fc", "-Z0", "-f", tmp_path / "dump", showcase.dba], check=True)
        restore = [fresh.prefix / "bin/pg_restore", "--exit-on-error", "-j2", "-d", fresh.url(), tmp_path / "dump"]
        subprocess.run(restore, check=True)
        fresh.add_logins()
        assert everything(fresh.url(user="analyst")) == everything(showcase.analyst)

        Pgreel(PGREEL_DSN=fresh.url(user="loader"))("load", showcase.folder / "new")
        with connect(fresh.url(user="loader")) as db:
            assert any(row.path.endswith("new.mp4") for row in db.execute("SELECT * FROM reel.highlights('taste')"))
            db.execute("SELECT reel.train_ranker('taste', 'default')")
    finally:
        fresh.stop()


def test_a_backup_moves_into_the_embedded_server_and_overwrites_nothing_unasked(showcase, backup, tmp_path):
    pgreel = Pgreel(PGREEL_HOME=tmp_path)
    try:
        pgreel("db", "restore", backup)
        url = pgreel("db", "url").stdout.strip()
        assert everything(url) == everything(showcase.dba)

        pgreel("sql", "SELECT reel.add_topic('later')")
        assert "--force" in pgreel("db", "restore", backup, status=1).stderr
        (tmp_path / "cut.dump").write_bytes(backup.read_bytes()[:-2000])
        assert "as it was" in pgreel("db", "restore", tmp_path / "cut.dump", "--force", status=1).stderr
        assert len(pgreel.rows("topics", "list")) == 2
        pgreel("db", "restore", backup, "--force")
        assert len(pgreel.rows("topics", "list")) == 1
    finally:
        pgreel("db", "stop")


def test_a_backup_is_private_and_replaces_no_file_unasked(showcase, backup):
    assert backup.stat().st_mode & 0o077 == 0
    assert "--force" in Pgreel(PGREEL_DSN=showcase.dba)("db", "backup", backup, status=1).stderr


def test_another_file_is_refused(standalone):
    with fresh_database(standalone) as dsn:
        assert "not a backup" in Pgreel(PGREEL_DSN=dsn)("db", "restore", __file__, status=2).stderr


def test_the_password_stays_off_command_lines(showcase):
    command, environment = programs.command("pg_dump", showcase.dba)
    assert environment["PGPASSWORD"] not in " ".join(command)


def test_a_malformed_dsn_is_not_quoted(tmp_path):
    refusal = Pgreel()("db", "backup", tmp_path / "dump", "--dsn", "postgresql://ana:50%off@/db", status=2).stderr
    assert "malformed" in refusal and "50%off" not in refusal


def test_a_restore_needs_a_superuser_and_drops_nothing_that_the_backup_lacks(standalone, tmp_path):
    with fresh_database(standalone) as dsn, connect(as_owner(standalone, dsn)) as db:
        pgreel, restore = Pgreel(PGREEL_DSN=as_owner(standalone, dsn)), ["db", "restore", tmp_path / "dump", "--force"]
        db.execute(
            "CREATE VIEW earlier AS TABLE reel.videos; CREATE TABLE kept (video_id bigint REFERENCES reel.files)"
        )
        pgreel("db", "backup", tmp_path / "dump")
        assert "needs a superuser" in pgreel(*restore, "--dsn", dsn, status=1).stderr

        db.execute("CREATE VIEW later AS TABLE reel.videos")
        db.execute("CREATE TABLE notes (video_id bigint REFERENCES reel.files, best reel.hit)")
        refusal = pgreel(*restore, status=1).stderr
        assert all(name in refusal for name in ("public.later", "notes_video_id_fkey", "public.notes.best"))
        assert "earlier" not in refusal and "kept" not in refusal
        db.execute("DROP VIEW later; DROP TABLE notes")
        pgreel(*restore)


def test_a_backup_that_starts_during_a_training_holds_the_features(db, dsn, pgreel, tmp_path):
    add_described(db, [[1], [2], [3]])
    with connect(dsn) as trainer, trainer.transaction():
        publish(trainer, "taste", [1])
        running = pgreel.start("db", "backup", tmp_path / "dump")
        while not scalar(db, WAITING) and running.poll() is None:
            time.sleep(0.02)
    assert running.wait() == 0
    unpack = [programs.find("pg_restore"), "--data-only", "--schema", "reel_features", "-f", "-", tmp_path / "dump"]
    assert "[3]" in subprocess.check_output(unpack, text=True)


@pytest.mark.parametrize(
    ("change", "options"),
    [
        ("_publish_model('new', 'made-up', '{1}', 0, NULL, '{}', '{}')", []),
        ("_publish_model('taste', 'made-up', '{2}', 0, NULL, '{}', '{}')", ["--table", "reel_features.set_1"]),
        ("remove_model('taste')", ["--inserts", "--data-only"]),
        ("train_indoor(threshold => -11.5)", ["--format", "custom"]),
    ],
)
def test_a_plain_dump_that_would_miss_the_rewritten_rows_fails(db, admin, admin_dsn, change, options):
    add_described(db, [[1], [2], [3]])
    publish(db, "taste", [1])
    command, environment = programs.command("pg_dump", admin_dsn)
    dump = partial(subprocess.run, env=environment, capture_output=True)
    with ThreadPoolExecutor() as threads, db.transaction():
        db.execute(f"SELECT reel.{change}")
        overtaken = threads.submit(dump, [*command, *options])
        while not scalar(admin, WAITING) and not overtaken.done():
            time.sleep(0.02)
    assert overtaken.result().returncode == 1
    assert b"if_missing_dump_again" in overtaken.result().stderr
    assert b"[3]" in dump(command, check=True).stdout


def test_a_backup_of_a_later_release_changes_nothing(admin, admin_dsn, tmp_path):
    pgreel = Pgreel(PGREEL_DSN=admin_dsn)
    admin.execute("UPDATE reel.alembic_version SET version_num = '9999'")
    pgreel("db", "backup", tmp_path / "dump")
    admin.execute("UPDATE reel.alembic_version SET version_num = %s", [state.revisions()[-1]])
    assert "later release" in pgreel("db", "restore", tmp_path / "dump", status=1).stderr
    assert scalar(admin, "TABLE reel.alembic_version") == state.revisions()[-1]
