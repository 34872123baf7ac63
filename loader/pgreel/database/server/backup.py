"""Backups, by pg_dump and pg_restore."""

import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from psycopg import sql

from pgreel.common.files import written_whole
from pgreel.database import schema
from pgreel.database.connection import Connection, is_pooled, open_connection, scalar
from pgreel.database.outputs import spare_footage
from pgreel.database.server import programs, sparing
from pgreel.database.server.dumps import Dump
from pgreel.database.server.places import describe
from pgreel.database.server.status import require_superuser
from pgreel.database.waits import reporting_waits
from pgreel_extension.runtime.errors import PgreelError
from pgreel_migrations import state

OTHER_RELATIONS = """
    SELECT EXISTS (SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
                   WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')
                     AND n.nspname !~ '^(pg_.*|information_schema|reel|reel_features)$')
"""
DROP_PGREEL = """
    DROP EXTENSION IF EXISTS pgreel CASCADE;
    DROP SCHEMA IF EXISTS reel, reel_features CASCADE;
"""
KNOWN_REVISION = """
    DO $$ BEGIN
        IF EXISTS (SELECT FROM reel.alembic_version WHERE version_num <> ALL ({})) THEN
            RAISE 'the backup is from a later release of pgreel; install that one';
        END IF;
    END $$;
"""


def backup(dsn: str, file: Path) -> None:
    with (
        reporting_waits(dsn, "backup") as dsn,
        open_connection(dsn) as connection,
        written_whole(file, mode=0o600) as unfinished,
    ):
        _require_direct(connection, "a backup")
        if _is_installed(connection):
            spare_footage(connection, file)
        command, environment = programs.command("pg_dump", dsn)
        # Pictures and descriptors hardly shrink, so more effort would only be slower. gzip takes over twice as long.
        options = ["--format", "custom", "--compress", "zstd:1", "--file", str(unfinished)]
        _hold_off_trainings(connection)
        if subprocess.run([*command, *options], env=environment).returncode:
            raise PgreelError("pg_dump failed; no backup was written")


def _require_direct(connection: Connection, action: str) -> None:
    if is_pooled(connection):
        raise PgreelError(
            f"{action} changes its session's settings, which a pooler would pass on to other clients; "
            "give the DSN of PostgreSQL itself"
        )


def _hold_off_trainings(connection: Connection) -> None:
    """Until the connection closes. pg_dump takes its snapshot before its locks, and fails if a training
    commits in between.
    """
    connection.execute("SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0; BEGIN")
    query = "SELECT schemaname, tablename FROM pg_tables WHERE schemaname = 'reel_features'"
    for table in connection.execute(query).fetchall():
        connection.execute(sql.SQL("LOCK TABLE {} IN ACCESS SHARE MODE").format(sql.Identifier(*table)))


def restore(dsn: str, file: Path, force: bool) -> None:
    """Restore in one transaction, bring what was restored to this version, and fill the materialized views."""
    with TemporaryDirectory() as folder:
        dump = Dump(file, Path(folder))
        _restore_objects(dsn, dump, force)
        try:
            schema.upgrade(dsn)
        except PgreelError as error:
            raise PgreelError(f"the backup was restored, with its materialized views empty. But {error}") from None
        # Their queries may call today's functions, which need today's tables.
        if dump.refreshes:
            command, environment = programs.command("pg_restore", dsn)
            if subprocess.run([*command, *dump.selecting(dump.refreshes)], env=environment).returncode:
                raise PgreelError("the backup was restored, but the materialized views named above are empty")


def _restore_objects(dsn: str, dump: Dump, force: bool) -> None:
    with open_connection(dsn) as connection:
        require_superuser(connection, "a restore")
        _require_direct(connection, "a restore")
        shared = scalar(connection, OTHER_RELATIONS)
        if _is_installed(connection) and not force and (shared or _holds_data(connection)):
            raise PgreelError(f"{describe(connection)} is not empty; to replace what it holds, use --force")
        knows_owner = scalar(connection, "SELECT EXISTS (SELECT FROM pg_roles WHERE rolname = %s)", [dump.owner])
    replacing = force or not shared
    before, after = (sparing.note() + DROP_PGREEL, sparing.CHECK) if replacing else ("", "")
    options = ["--clean", "--if-exists"] if replacing else []
    # Views and SECURITY DEFINER functions run as their owner, so a user's must not pass to a superuser.
    if not dump.has_other_owners:
        options.append("--no-owner")
    elif not knows_owner:
        owner = sql.Identifier(dump.owner).as_string()
        before += f"CREATE ROLE {owner} SUPERUSER;"
        after += f"REASSIGN OWNED BY {owner} TO CURRENT_USER; DROP OWNED BY {owner}; DROP ROLE {owner};"
    after += dump.function_privileges() + (sparing.KEEP_HARDENING if force else "")
    after += sql.SQL(KNOWN_REVISION).format(state.revisions()).as_string()
    with reporting_waits(dsn, "restore") as watched:
        _run_in_transaction(watched, before, [*dump.unpacking(dump.objects), *options], after)


def _run_in_transaction(dsn: str, before: str, unpack: list[str], after: str) -> None:
    """Send psql some SQL, the output of the command `unpack`, and more SQL."""
    command, environment = programs.command("psql", dsn)
    options = ["--no-psqlrc", "--quiet", "--set", "ON_ERROR_STOP=1", "--set", "SHOW_CONTEXT=never", "--file", "-"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with subprocess.Popen([*command, *options], env=environment, bufsize=0, **pipes) as psql, suppress(BrokenPipeError):  # type: ignore[call-overload]
        start = "SET client_encoding = 'UTF8'; SET client_min_messages = warning; SET search_path = ''; BEGIN;"
        psql.stdin.write(f"{start}\n{before}".encode())
        whole = subprocess.run(unpack, stdout=psql.stdin).returncode == 0
        if whole:  # psql's own --single-transaction would commit a dump that broke off.
            psql.stdin.write(f"{after}COMMIT;\nANALYZE;\n".encode())
    if psql.returncode or not whole:
        raise PgreelError("the restore failed; the database is as it was")


def _is_installed(connection: Connection) -> bool:
    return scalar(connection, "SELECT to_regclass('reel.files') IS NOT NULL")


def _holds_data(connection: Connection) -> bool:
    return any(
        scalar(connection, sql.SQL("SELECT EXISTS (TABLE {})").format(sql.Identifier(*table)))
        for table in connection.execute("SELECT * FROM reel._tables() WHERE name <> 'alembic_version'").fetchall()
    )
