"""Connections to any database, and their settings."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, TypeAlias

from pgreel_extension.runtime.errors import InputError, PgreelError

if TYPE_CHECKING:
    import psycopg

Connection: TypeAlias = "psycopg.Connection[Any]"


def open_connection(dsn: str) -> Connection:
    """An autocommit connection to any database. Rows are named tuples."""
    import psycopg
    from psycopg.rows import namedtuple_row

    # A prepared statement would be lost behind a pooler, where each transaction may get another session.
    options: Any = {"fallback_application_name": "pgreel", "client_encoding": "UTF8", "prepare_threshold": None}
    parse_dsn(dsn)
    return psycopg.connect(dsn, autocommit=True, row_factory=namedtuple_row, **options)


def parse_dsn(dsn: str) -> dict[str, str]:
    import psycopg

    try:
        return {name: str(value) for name, value in psycopg.conninfo.conninfo_to_dict(dsn).items()}
    except psycopg.ProgrammingError:  # libpq's own message may quote the password.
        raise InputError("the DSN is malformed; it looks like postgresql://USER:PASSWORD@HOST:PORT/DATABASE") from None


def scalar(connection: Connection, query: Any, parameters: Any = None, *, binary: bool = False) -> Any:
    """The first value of the first row, or None without a row."""
    row = connection.execute(query, parameters, binary=binary).fetchone()
    return None if row is None else row[0]


def is_pooled(connection: Connection) -> bool:
    """Whether a pooler such as PgBouncer is in between. It gives its clients a made-up process id."""
    return bool(scalar(connection, "SELECT pg_catalog.pg_backend_pid()") != connection.info.backend_pid)


def lock_name(connection: Connection, name: str) -> None:
    """Wait for other transactions that have locked this name, and keep them out until this one ends."""
    connection.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"pgreel {name}"])


def session_settings() -> dict[str, str]:
    """PGREEL_ROOTS is NAME=DIR, or several joined by colons: where this machine mounts those roots."""
    import json

    if not (text := os.environ.get("PGREEL_ROOTS")):
        return {}
    roots = {}
    for entry in text.split(os.pathsep):
        name, _, directory = entry.partition("=")
        if not name or not directory:
            raise PgreelError(f"PGREEL_ROOTS holds {entry!r}; expected NAME=DIR, or several joined by colons")
        roots[name] = os.path.realpath(directory)
    return {"pgreel.roots": json.dumps(roots)}


def open_another(connection: Connection) -> Connection:
    """A second connection like this one, for work on a thread."""
    from psycopg.conninfo import make_conninfo

    return open_connection(make_conninfo(connection.info.dsn, password=connection.info.password or None))
