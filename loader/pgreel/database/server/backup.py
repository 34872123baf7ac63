"""Backups, by pg_dump and pg_restore."""

import subprocess
from contextlib import suppress
from pathlib import Path

from psycopg import sql

from pgreel.common.files import written_whole
from pgreel.database import schema
from pgreel.database.connection import Connection, open_connection, scalar
from pgreel.database.outputs import spare_footage
from pgreel.database.server import programs
from pgreel.database.server.places import describe
from pgreel.database.server.status import require_superuser
from pgreel_extension.runtime.errors import InputError, PgreelError
from pgreel_migrations import state

OTHER_RELATIONS = """
    SELECT EXISTS (SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
                   WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')
                     AND n.nspname !~ '^(pg_.*|information_schema|reel|reel_features)$')
"""
DEPENDENTS = """
    SELECT DISTINCT concat_ws(' ', user_of.type, (pg_identify_object(classid, objid, objsubid)).identity) AS object
    FROM pg_depend, pg_identify_object_as_address(classid, objid, objsubid) user_of
    WHERE deptype = 'n' AND (pg_identify_object(refclassid, refobjid, 0)).schema IN ('reel', 'reel_features')
      AND classid = ANY ('{pg_class,pg_attrdef,pg_constraint,pg_policy,pg_proc,pg_rewrite,pg_trigger}'::regclass[])
      AND user_of.object_names[1] !~ '^(pg_.*|reel|reel_features)$'
"""
"""The user's own views, foreign keys, columns and the like that go when pgreel's objects are dropped."""
DROP_PGREEL = f"""
    CREATE TEMPORARY TABLE dependents AS {DEPENDENTS};
    DROP EXTENSION IF EXISTS pgreel CASCADE;
    DROP SCHEMA IF EXISTS reel, reel_features CASCADE;
"""
KEEP_DEPENDENTS = f"""
    DO $$
    DECLARE
        lost text := (SELECT string_agg(object, ', ' ORDER BY object)
                      FROM (TABLE pg_temp.dependents EXCEPT {DEPENDENTS}) l);
    BEGIN
        IF lost IS NOT NULL THEN
            RAISE 'these depend on pgreel and are not in the backup; drop them first: %', lost;
        END IF;
    END $$;
"""
KNOWN_REVISION = """
    DO $$ BEGIN
        IF EXISTS (SELECT FROM reel.alembic_version WHERE version_num <> ALL ({})) THEN
            RAISE 'the backup is from a later release of pgreel; install that one';
        END IF;
    END $$;
"""


def backup(dsn: str, file: Path) -> None:
    with open_connection(dsn) as connection, written_whole(file, mode=0o600) as unfinished:
        if _is_installed(connection):
            spare_footage(connection, file)
        command, environment = programs.command("pg_dump", dsn)
        # Pictures and descriptors hardly shrink, so more effort would only be slower.
        options = ["--format", "custom", "--compress", "1", "--file", str(unfinished)]
        _hold_off_trainings(connection)
        if subprocess.run([*command, *options], env=environment).returncode:
            raise PgreelError("pg_dump failed; no backup was written")


def _hold_off_trainings(connection: Connection) -> None:
    """Until the connection closes. pg_dump takes its snapshot before its locks, and fails if a training
    commits in between.
    """
    connection.execute("SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0; BEGIN")
    query = "SELECT schemaname, tablename FROM pg_tables WHERE schemaname = 'reel_features'"
    for table in connection.execute(query).fetchall():
        connection.execute(sql.SQL("LOCK TABLE {} IN ACCESS SHARE MODE").format(sql.Identifier(*table)))


def restore(dsn: str, file: Path, force: bool) -> None:
    """Restore in one transaction, then bring what was restored to this version."""
    unpack = [programs.find("pg_restore"), str(file.resolve())]
    listing = subprocess.run([*unpack, "--list"], capture_output=True, text=True, errors="replace")
    if listing.returncode or "EXTENSION - pgreel" not in listing.stdout:
        raise InputError(f"{file} is not a backup of a pgreel database. {listing.stderr.strip()}")
    with open_connection(dsn) as connection:
        require_superuser(connection, "a restore")
        shared = scalar(connection, OTHER_RELATIONS)
        if _is_installed(connection) and not force and (shared or _holds_data(connection)):
            raise PgreelError(f"{describe(connection)} is not empty; to replace what it holds, use --force")
    replacing = force or not shared
    before, after = (DROP_PGREEL, KEEP_DEPENDENTS) if replacing else ("", "")
    after += sql.SQL(KNOWN_REVISION).format(state.revisions()).as_string()
    command, environment = programs.command("psql", dsn)
    options = ["--no-psqlrc", "--quiet", "--set", "ON_ERROR_STOP=1", "--set", "SHOW_CONTEXT=never", "--file", "-"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with subprocess.Popen([*command, *options], env=environment, bufsize=0, **pipes) as psql, suppress(BrokenPipeError):  # type: ignore[call-overload]
        psql.stdin.write(f"SET client_min_messages = warning; BEGIN;\n{before}".encode())
        unpack += ["--no-owner", "--file", "-", *(["--clean", "--if-exists"] if replacing else [])]
        whole = subprocess.run(unpack, stdout=psql.stdin).returncode == 0
        if whole:  # psql's own --single-transaction would commit a dump that broke off.
            psql.stdin.write(f"{after}COMMIT;\nANALYZE;\n".encode())
    if psql.returncode or not whole:
        raise PgreelError("the restore failed; the database is as it was")
    schema.upgrade(dsn)


def _is_installed(connection: Connection) -> bool:
    return scalar(connection, "SELECT to_regclass('reel.files') IS NOT NULL")


def _holds_data(connection: Connection) -> bool:
    return any(
        scalar(connection, sql.SQL("SELECT EXISTS (TABLE {})").format(sql.Identifier(*table)))
        for table in connection.execute("SELECT * FROM reel._tables() WHERE name <> 'alembic_version'").fetchall()
    )
