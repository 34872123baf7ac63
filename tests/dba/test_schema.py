"""What the extension and the migrations put into a database."""

import shutil
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
from alembic import command
from sqlalchemy import NullPool, create_engine

from fixtures.database import as_owner, fresh_database
from pgreel.database import extension, schema
from pgreel.database.server import programs
from pgreel_extension import __version__
from pgreel_migrations import state
from pgreel_migrations.tables import metadata
from pgreel_sql.scripts import DETOUR, scripts
from support.command import Pgreel

ROOT = Path(__file__).parents[2]
FUNCTIONS = "FROM pg_proc p WHERE pronamespace = 'reel'::regnamespace"


def names(db, query):
    return [row[0] for row in db.execute(query)]


@pytest.mark.filterwarnings("ignore:Did not recognize type")
def test_alembic_finds_nothing_to_migrate(module_admin_dsn):
    command.check(schema.alembic_config(module_admin_dsn))


def test_the_migrations_make_exactly_todays_tables(server):
    """Alembic's own comparison passes over checks, defaults and our types."""
    with fresh_database(server, "template0") as migrated, fresh_database(server, "template0") as made:
        migrated, made = as_owner(server, migrated), as_owner(server, made)
        schema.upgrade(migrated)
        with create_engine(
            "postgresql+psycopg://", creator=lambda: psycopg.connect(made), poolclass=NullPool
        ).begin() as db:
            db.exec_driver_sql("CREATE EXTENSION plpython3u; CREATE EXTENSION vector; CREATE EXTENSION pgreel")
            metadata.create_all(db)
        command.stamp(schema.alembic_config(made), "head")
        assert definition(migrated, "--no-privileges") == definition(made, "--no-privileges")


def test_alembics_own_command_works(module_admin_dsn):
    alembic = [sys.executable, "-m", "alembic", "current"]
    printed = subprocess.check_output(alembic, cwd=ROOT, env=Pgreel(PGREEL_DSN=module_admin_dsn).environment, text=True)
    assert printed == f"{state.revisions()[-1]} (head)\n"


def test_the_extension_is_at_the_packages_version_and_holds_no_data(module_db):
    assert f"default_version = '{__version__}'" in scripts()["pgreel.control"]
    owned = """SELECT c.relname FROM pg_depend d JOIN pg_class c ON (d.classid, d.objid) = (c.tableoid, c.oid)
               WHERE deptype = 'e' AND c.relnamespace::regnamespace::text LIKE 'reel%'"""
    assert names(module_db, owned) == []


def test_every_object_has_a_comment(module_db):
    uncommented = f"""
        SELECT p.oid::regprocedure::text {FUNCTIONS} AND obj_description(p.oid, 'pg_proc') IS NULL
        UNION ALL SELECT relname FROM pg_class WHERE relnamespace = 'reel'::regnamespace AND relkind IN ('r', 'v')
            AND relname <> 'alembic_version' AND obj_description(oid, 'pg_class') IS NULL
        UNION ALL SELECT typname FROM pg_type t LEFT JOIN pg_class c ON c.oid = typrelid
            WHERE typnamespace = 'reel'::regnamespace AND (typtype IN ('d', 'e') OR relkind = 'c')
            AND obj_description(t.oid, 'pg_type') IS NULL"""
    assert names(module_db, uncommented) == []


def test_no_function_depends_on_the_callers_search_path(module_db):
    query = f"""SELECT proname {FUNCTIONS} AND prokind <> 'a'
                AND NOT coalesce('search_path=pg_catalog, pg_temp' = ANY (proconfig), false)"""
    assert names(module_db, query) == []


def test_markings_are_true(module_db):
    """No immutable function reads a table, and only a volatile, parallel-unsafe one writes."""
    reads = f"""SELECT proname {FUNCTIONS} AND provolatile = 'i' AND EXISTS (
                    SELECT FROM pg_class WHERE relnamespace = pronamespace AND relkind IN ('r', 'v')
                    AND prosrc ~* ('(FROM|JOIN) reel[.]' || relname || '\\M(?![(])'))"""
    writes = f"""SELECT proname {FUNCTIONS} AND (provolatile <> 'v' OR proparallel <> 'u')
                 AND prosrc ~ '(?n)(^ *|[(])(INSERT INTO|UPDATE|DELETE FROM) reel'"""
    assert names(module_db, reads) == names(module_db, writes) == []


def test_every_reference_has_an_index(module_db):
    """Otherwise removing a video scans a table once for each of its rows."""
    query = """SELECT conname FROM pg_constraint k
               WHERE contype = 'f' AND confrelid::regclass::text ~ '(files|shots|keyframes|moments|scenes)$'
               AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = k.conrelid AND indkey[0] = k.conkey[1])"""
    assert names(module_db, query) == []


def test_every_table_has_a_primary_key(module_db):
    """Without one, a table that is published for logical replication refuses updates and deletes."""
    query = """SELECT name FROM reel._tables() t WHERE NOT EXISTS (
                   SELECT FROM pg_index WHERE indisprimary AND indrelid = (t.schema || '.' || t.name)::regclass)"""
    assert names(module_db, query) == []


def test_pgspot_finds_nothing(tmp_path):
    script = scripts()[f"pgreel--{__version__}.sql"].replace("@extschema:vector@", "vector_schema")
    (tmp_path / "pgreel.sql").write_text(script.partition("\n")[2])
    pgspot = [Path(sys.executable).with_name("pgspot"), "--ignore-lang", "plpython3u", tmp_path / "pgreel.sql"]
    found = subprocess.run(pgspot, capture_output=True, text=True)
    assert (found.stdout + found.stderr).strip() == "Errors: 0 Warnings: 0 Unknown: 0"


def definition(dsn, *options):
    """Everything but rows, with the extension's members spelled out."""
    dump, environment = programs.command("pg_dump", dsn)
    tables = subprocess.check_output(
        [*dump, "--schema-only", "--restrict-key", "fixed", *options], env=environment, text=True
    )
    with psycopg.connect(dsn) as db:
        query = f"SELECT pg_get_functiondef(p.oid), proacl::text {FUNCTIONS} AND prokind <> 'a' ORDER BY 1"
        return tables, db.execute(query).fetchall()


def test_an_upgraded_database_equals_a_fresh_one(standalone, tmp_path, monkeypatch):
    """Build a second release, with a run-once step, a changed function and a migration."""
    second = tmp_path / "release"
    for folder, package in ((extension.SQL, "pgreel_sql"), (extension.MIGRATIONS, "pgreel_migrations")):
        shutil.copytree(folder, second / package, ignore=shutil.ignore_patterns("__pycache__"))
    (second / "pgreel_sql/steps/99.0.0").mkdir()
    (second / "pgreel_sql/steps/99.0.0/10.sql").write_text("CREATE TYPE reel.mood AS ENUM ('calm');")
    checks = second / "pgreel_sql/functions/core/checks.sql"
    checks.write_text(checks.read_text().replace("there is no", "we know no"))
    (second / "pgreel_migrations/versions/9999.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9999', '{state.revisions()[-1]}'\n"
        "def upgrade(): op.execute('ALTER TABLE reel.shots ADD mood reel.mood')"
    )
    installed = standalone.prefix / "share" / "extension"
    with fresh_database(standalone) as old, fresh_database(standalone, "template0") as new:
        old, new = as_owner(standalone, old), as_owner(standalone, new)
        with psycopg.connect(new) as db:
            db.execute('CREATE SCHEMA "Vector Types"; CREATE EXTENSION vector SCHEMA "Vector Types"')
        Pgreel(PGREEL_DSN=old)("sql", "INSERT INTO reel.collections (name) VALUES ('kept')")
        try:
            extension.write_scripts(installed, second / "pgreel_sql")
            monkeypatch.setattr(state, "SQL", second / "pgreel_sql")
            monkeypatch.setattr(state, "MIGRATIONS", second / "pgreel_migrations")
            for dsn in (old, new):
                config = schema.alembic_config(dsn)
                config.set_main_option("script_location", str(second / "pgreel_migrations"))
                command.upgrade(config, "head")
        finally:
            extension.write_scripts(installed)
            for script in installed.glob("pgreel--*99.0.0.sql"):
                script.unlink()
        assert definition(old) == definition(new)
        assert "we know no" in repr(definition(old)) and "mood reel.mood" in definition(old)[0]
        with psycopg.connect(old) as db:
            assert names(db, "SELECT name FROM reel.collections") == ["kept"]
        refusal = Pgreel(PGREEL_DSN=old)("collections", "list", status=1).stderr
        assert f"this is pgreel {__version__}" in refusal and "has 99.0.0" in refusal


@pytest.mark.parametrize("joins", ["on", "off"])
def test_applying_the_same_sql_again_drops_no_function(admin, joins):
    """Whatever plan compares the old functions with the new ones."""
    query = f"SELECT p.oid {FUNCTIONS} ORDER BY 1"
    before = names(admin, query)
    admin.execute(f"SET enable_hashjoin = {joins}; SET enable_mergejoin = {joins}; SET enable_hashagg = {joins}")
    admin.execute(f"ALTER EXTENSION pgreel UPDATE TO '{__version__}{DETOUR}'; ALTER EXTENSION pgreel UPDATE")
    assert names(admin, query) == before


def test_status_names_the_fix(standalone):
    with fresh_database(standalone, "template0") as dsn:
        pgreel = Pgreel(PGREEL_DSN=as_owner(standalone, dsn))
        assert "pgreel db upgrade" in pgreel("db", "status", status=1).stdout
        assert "pgreel db upgrade" in pgreel("collections", "list", status=1).stderr
        assert "superuser" in Pgreel(PGREEL_DSN=dsn)("db", "upgrade", status=1).stderr
        pgreel("db", "upgrade")
        assert all(check["ok"] for check in Pgreel(PGREEL_DSN=dsn).rows("db", "status"))

        broken = "CREATE OR REPLACE FUNCTION reel.version() RETURNS text LANGUAGE plpython3u AS 'import absent'"
        pgreel("sql", broken)
        assert "virtual environment" in pgreel("db", "upgrade", status=1).stderr
