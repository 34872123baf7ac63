"""Everything that an upgrade does before and after Alembic's migrations, in the same transaction."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from psycopg import Connection, errors, sql
from sqlalchemy.exc import DBAPIError

from pgreel_extension import __version__
from pgreel_extension.runtime.errors import PgreelError
from pgreel_migrations import MIGRATIONS, privileges, state, views
from pgreel_sql.scripts import DETOUR

PATIENCE_S = 120
"""How long to wait for other transactions, unless the session has a lock_timeout."""

_LOCK = "hashtextextended('pgreel upgrade', 0)"
_DROP_POLICIES = """SELECT format('DROP POLICY pgreel_hiding ON %I.%I', schemaname, tablename)
                    FROM pg_policies WHERE policyname = 'pgreel_hiding'"""
_ACT_AS_OWNER = """SELECT set_config('role', rolname, true) FROM pg_class c JOIN pg_roles r ON r.oid = c.relowner
                   WHERE c.oid = to_regclass('reel.files') AND r.rolsuper"""
_HOLDERS = """
    SELECT string_agg(
        DISTINCT format('process %%s (%%s)', pid, concat_ws(', ', usename, nullif(application_name, ''))), ', ')
    FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE relation = ANY (%s::regclass[]) AND datname = current_database() AND pid <> pg_backend_pid()"""


def use_vector_schema(database: Connection[Any]) -> None:
    """For this transaction, put only pg_catalog and pgvector's schema on the search path."""
    database.execute(
        """SELECT pg_catalog.set_config('search_path', 'pg_catalog, ' || extnamespace::pg_catalog.regnamespace, true)
           FROM pg_catalog.pg_extension WHERE extname = 'vector'"""
    )


@contextmanager
def upgrading(database: Connection[Any], say: Callable[[str], None]) -> Iterator[None]:
    """Update the extension before the block, and views and privileges after it. A current database is left alone."""
    if not database.execute(f"SELECT WHERE pg_try_advisory_xact_lock({_LOCK})").rowcount:
        say("Waiting for another upgrade of this database to finish.")
        database.execute(f"SELECT pg_advisory_xact_lock({_LOCK})")
    state.refuse_newer(database)
    if state.is_current(database):
        yield
        return
    # Created one by one, because CASCADE would put pgvector into pgreel's schema.
    database.execute("CREATE EXTENSION IF NOT EXISTS plpython3u; CREATE EXTENSION IF NOT EXISTS vector")
    use_vector_schema(database)
    database.execute(_ACT_AS_OWNER)  # So that pgreel's objects keep one owner, whichever superuser upgrades.
    saved = views.find(database)
    before = privileges.find(database)
    had_reader = state.revision(database) != "0001"
    database.execute("DROP EVENT TRIGGER IF EXISTS pgreel_row_security")
    _lock_and_detach(database, saved, say)
    # Like views, these policies pin columns and functions. triggers.sql creates them again.
    for (statement,) in database.execute(_DROP_POLICIES).fetchall():
        database.execute(statement)
    try:
        _update_extension(database)
        yield
        views.renew(database, saved)
    except (errors.Error, DBAPIError) as raised:
        error = getattr(raised, "orig", raised)  # SQLAlchemy wraps the errors of a migration.
        if not isinstance(error, errors.DependentObjectsStillExist | errors.FeatureNotSupported):
            raise
        raise PgreelError(
            f"the upgrade to {__version__} changed nothing, because {error.diag.message_detail or error}.\n"
            "Drop that, upgrade, and create it again."
        ) from None
    privileges.complete(database, before)
    if not had_reader:
        privileges.add_reader(database)
    database.execute((MIGRATIONS / "triggers.sql").read_bytes())
    state.record(database)


def _update_extension(database: Connection[Any]) -> None:
    installed = state.extension_version(database)
    if installed is None:
        database.execute("CREATE EXTENSION pgreel")
    else:
        if installed == __version__:
            database.execute(sql.SQL("ALTER EXTENSION pgreel UPDATE TO {}").format(installed + DETOUR))
        database.execute("ALTER EXTENSION pgreel UPDATE")
    if not state.has_current_functions(database):
        raise PgreelError(
            "the server has the extension files of another build of pgreel; on its host, run: pgreel db install"
        )


def _lock_and_detach(database: Connection[Any], saved: list[views.View], say: Callable[[str], None]) -> None:
    """Lock all tables and views, or none. Each try is brief, because other sessions queue behind a waiting lock."""
    query = "SELECT format('%I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname IN ('reel', 'reel_features')"
    if not (tables := [name for (name,) in database.execute(query)]):
        return
    [(timeout_ms,)] = database.execute("SELECT setting::int FROM pg_settings WHERE name = 'lock_timeout'")
    deadline, told = time.monotonic() + (timeout_ms / 1000 or PATIENCE_S), None
    while True:
        try:
            with database.transaction():
                database.execute("SET LOCAL lock_timeout = '250ms'; SET LOCAL deadlock_timeout = '100ms'")
                database.execute(f"LOCK TABLE {', '.join(tables)}".encode())
                views.detach(database, saved)
                database.execute("SELECT set_config('lock_timeout', %s, true)", [str(timeout_ms)])
            return
        except (errors.LockNotAvailable, errors.DeadlockDetected):
            database.execute("SELECT pg_stat_clear_snapshot()")
            [(holders,)] = database.execute(_HOLDERS, [tables + [view.name for view in saved]])
        if time.monotonic() > deadline:
            raise PgreelError(f"the upgrade changed nothing, because {holders or told} keeps a transaction open")
        if holders and holders != told:
            say(f"The upgrade waits for the open transaction of {holders}.")
            told = holders
        time.sleep(0.5)
