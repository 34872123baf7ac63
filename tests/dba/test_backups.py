import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from psycopg import sql

from fixtures.database import as_owner, fresh_database
from pgreel.database.access import connect
from pgreel.database.connection import scalar
from pgreel.database.server import programs, sparing
from pgreel_migrations import state
from support.command import Pgreel
from support.moments import add_described, publish
from support.showcase import FEATURES, answers
from support.standalone import Standalone

WAITING = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'"
ADDED_LATER = {
    "view public.later": "CREATE VIEW later AS TABLE reel.videos",
    "view public.on_a_view": "CREATE VIEW on_a_view AS TABLE earlier",
    "materialized view public.frozen": "CREATE MATERIALIZED VIEW frozen AS TABLE earlier",
    "function public.counted()": "CREATE FUNCTION counted() RETURNS bigint RETURN (SELECT count(*) FROM earlier)",
    "function reel.mine()": "CREATE FUNCTION reel.mine() RETURNS int LANGUAGE sql AS 'SELECT 1'",
    "notes_video_id_fkey": "CREATE TABLE notes (video_id bigint REFERENCES reel.files)",
    "column public.notes.best": "ALTER TABLE notes ADD best reel.hit",
    "table reel.tags": "CREATE TABLE reel.tags ()",
    "type reel.mood": "CREATE TYPE reel.mood AS ENUM ('calm')",
    "column reel.shots.note": "ALTER TABLE reel.shots ADD note text",
    "column public.kept.note": "ALTER TABLE kept ADD note text",
    "index reel.files_width_idx": "CREATE INDEX ON reel.files (width)",
    "constraint short on reel.shots": "ALTER TABLE reel.shots ADD CONSTRAINT short CHECK (end_s < 1e6)",
    "policy mine on reel.files": "CREATE POLICY mine ON reel.files USING (true)",
    "trigger lazy on reel.files": "CREATE TRIGGER lazy BEFORE UPDATE ON reel.files FOR EACH ROW"
    " EXECUTE FUNCTION suppress_redundant_updates_trigger()",
    "public.sizes": "CREATE STATISTICS sizes ON width, height FROM reel.files",
    "reel.files in publication feed": "CREATE PUBLICATION feed FOR TABLE reel.files",
}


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

        Pgreel(PGREEL_DSN=fresh.url(user="loader"))("load", showcase.folder / "new", *FEATURES)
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
        db.execute("CREATE TABLE unrelated (id int PRIMARY KEY)")
        pgreel(*restore)
        assert "needs a superuser" in pgreel(*restore, "--dsn", dsn, status=1).stderr

        for statement in ADDED_LATER.values():
            db.execute(statement)
        refusal = pgreel(*restore, status=1).stderr
        assert [name for name in ADDED_LATER if name not in refusal] == []
        assert not re.search("public.(earlier|kept|unrelated)( |,|$)", refusal)
        assert scalar(db, "SELECT count(*) FROM on_a_view") == 0


def test_pgreel_knows_its_own_objects(showcase):
    with connect(showcase.dba) as db, db.transaction(force_rollback=True):
        db.execute("SELECT reel.hide_collection('default')")
        for (statement,) in db.execute("SELECT reel.build_index('object')").fetchall():
            db.execute(statement.replace("CONCURRENTLY", ""))
        assert {row.object for row in db.execute(sparing.users_objects())} <= {
            "extension vector",
            "extension plpython3u",
        }


def test_a_restore_keeps_hardening_and_hiding(admin, admin_dsn, tmp_path):
    pgreel, restore = Pgreel(PGREEL_DSN=admin_dsn), ["db", "restore", tmp_path / "dump", "--force"]
    add_described(admin, [[1]], collection="early")
    add_described(admin, [[1]], collection="late")
    admin.execute("REVOKE DELETE ON reel.topics FROM reel_analyst; SELECT reel.hide_collection('early')")
    pgreel("db", "backup", tmp_path / "dump")
    add_described(admin, [[1]], feature_set="newer")
    publish(admin, "newer", [1], "newer")
    admin.execute("SELECT reel.hide_collection('late')")
    assert "the hiding of collection 'late' from public" in pgreel(*restore, status=1).stderr

    admin.execute(
        """SELECT reel.reveal_collection('late');
           REVOKE DELETE ON reel.runs FROM reel_analyst; REVOKE ALL ON FUNCTION reel.keyframe_image FROM PUBLIC;
           ALTER VIEW reel.videos SET (security_barrier)"""
    )
    assert "REVOKE DELETE ON TABLE reel.runs FROM reel_analyst" in pgreel(*restore).stderr
    assert "security_barrier=true" in scalar(admin, "SELECT reloptions FROM pg_class WHERE relname = 'videos'")
    admin.execute("SET ROLE reel_analyst")
    regained = """SELECT has_table_privilege('reel.topics', 'DELETE') OR has_table_privilege('reel.runs', 'DELETE')
                         OR has_function_privilege('reel.keyframe_image'::regproc, 'EXECUTE')"""
    assert not scalar(admin, regained)
    assert admin.execute("SELECT collection FROM reel.videos").fetchall() == [("late",)]


def test_a_restore_keeps_users_as_owners_and_replaces_a_missing_owner_of_the_tables(admin, admin_dsn, tmp_path):
    pgreel = Pgreel(PGREEL_DSN=admin_dsn)
    admin.execute(
        """CREATE ROLE "Former DBA"; ALTER TABLE reel.files OWNER TO "Former DBA";
           CREATE VIEW theirs AS SELECT 1; ALTER VIEW theirs OWNER TO reel_analyst"""
    )
    pgreel("db", "backup", tmp_path / "dump")
    admin.execute('ALTER TABLE reel.files OWNER TO CURRENT_USER; DROP ROLE "Former DBA"')
    pgreel("db", "restore", tmp_path / "dump", "--force")
    owner = "SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = %s::regclass"
    assert [scalar(admin, owner, [name]) for name in ("theirs", "reel.files")] == ["reel_analyst", admin.info.user]
    assert scalar(admin, """SELECT to_regrole('"Former DBA"')""") is None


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
