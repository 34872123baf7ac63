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

    options: Any = {"fallback_application_name": "pgreel", "client_encoding": "UTF8"}
    try:
        return psycopg.connect(dsn, autocommit=True, row_factory=namedtuple_row, **options)
    except psycopg.ProgrammingError:  # libpq's own message may quote the password.
        raise InputError("the DSN is malformed; it looks like postgresql://USER:PASSWORD@HOST:PORT/DATABASE") from None


def scalar(connection: Connection, query: Any, parameters: Any = None, *, binary: bool = False) -> Any:
    """The first value of the first row, or None without a row."""
    row = connection.execute(query, parameters, binary=binary).fetchone()
    return None if row is None else row[0]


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
