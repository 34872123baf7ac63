"""Telling whether a database is older or newer than this pgreel. It is quick to import, since every command asks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pgreel_extension import __version__
from pgreel_extension.runtime.digests import digest_of
from pgreel_extension.runtime.errors import PgreelError
from pgreel_migrations import MIGRATIONS
from pgreel_sql import SQL

if TYPE_CHECKING:
    from psycopg import Connection


def revisions() -> list[str]:
    """Alembic's revisions, oldest first. They are read from the file names, because Alembic is slow to import."""
    return sorted(file.name.partition("_")[0] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def is_newer(version: str) -> bool:
    from packaging.version import Version

    return Version(version) > Version(__version__)


def extension_version(database: Connection[Any]) -> str | None:
    return _value(database, "SELECT extversion FROM pg_catalog.pg_extension WHERE extname = 'pgreel'")


def revision(database: Connection[Any]) -> str | None:
    exists = _value(database, "SELECT pg_catalog.to_regclass('reel.alembic_version')")
    return exists and _value(database, "SELECT version_num FROM reel.alembic_version")


def has_current_functions(database: Connection[Any]) -> bool:
    exists = _value(database, "SELECT pg_catalog.to_regproc('reel._sql_digest')")
    return bool(exists) and _value(database, "SELECT reel._sql_digest()") == digest_of(SQL)


def has_current_views(database: Connection[Any]) -> bool:
    query = "SELECT pg_catalog.obj_description(pg_catalog.to_regclass('reel.alembic_version'), 'pg_class')"
    return _value(database, query) == _stamp()


def is_current(database: Connection[Any]) -> bool:
    return has_current_functions(database) and has_current_views(database) and revision(database) == revisions()[-1]


def record(database: Connection[Any]) -> None:
    """Note which build made the views. A comment survives a dump, as the views do."""
    database.execute(f"COMMENT ON TABLE reel.alembic_version IS '{_stamp()}'".encode())


def refuse_newer(database: Connection[Any]) -> None:
    version = extension_version(database)
    if version is not None and version != __version__ and is_newer(version):
        raise too_old(f"database {database.info.dbname}", version)
    if revision(database) not in (None, *revisions()):
        raise too_old(f"database {database.info.dbname}", "the tables of a later release")


def too_old(place: str, found: str) -> PgreelError:
    return PgreelError(f"this is pgreel {__version__}, but {place} has {found}; install that release of pgreel")


def _stamp() -> str:
    return f"Upgraded by pgreel {__version__}, build {digest_of(MIGRATIONS)}."


def _value(database: Connection[Any], query: str) -> Any:
    row = database.execute(query.encode()).fetchone()
    return row and row[0]
