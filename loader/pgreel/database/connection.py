"""Connecting to the embedded server or to an existing one."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, TypeAlias

from pgreel.messages import say
from pgreel_extension import __version__
from pgreel_extension.errors import InputError, PgreelError

if TYPE_CHECKING:
    import psycopg

Connection: TypeAlias = "psycopg.Connection[Any]"


def resolve(dsn: str | None) -> str:
    """The DSN that was given; for none, that of the embedded server, which is started if need be."""
    if dsn:
        return dsn
    from pgreel.server.embedded import Server

    server = Server()
    server.start()
    return server.url()


def open_connection(dsn: str) -> Connection:
    """An autocommit connection to any database. Rows are named tuples."""
    import psycopg
    from psycopg.rows import namedtuple_row

    options: Any = {"fallback_application_name": "pgreel", "client_encoding": "UTF8"}
    try:
        return psycopg.connect(dsn, autocommit=True, row_factory=namedtuple_row, **options)
    except psycopg.ProgrammingError:  # libpq's own message may quote the password.
        raise InputError("the DSN is malformed; it looks like postgresql://USER:PASSWORD@HOST:PORT/DATABASE") from None


def connect(dsn: str | None) -> Connection:
    """A connection to a database that has this version of pgreel."""
    connection = open_connection(resolve(dsn))
    try:
        _check_version(connection)
        connection.add_notice_handler(lambda notice: say(notice.message_primary or ""))
        for name, value in session_settings().items():
            connection.execute("SELECT set_config(%s, %s, false)", [name, value])
    except BaseException:
        connection.close()
        raise
    return connection


def describe(connection: Connection) -> str:
    """Name a database for the user, without credentials."""
    from pgreel.server.places import Places

    info, places = connection.info, Places.default()
    if info.host == str(places.sockets):
        return f"the embedded database in {places.home}"
    return f"database {info.dbname} at {info.host}:{info.port}"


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


def _check_version(connection: Connection) -> None:
    found = scalar(connection, "SELECT extversion FROM pg_catalog.pg_extension WHERE extname = 'pgreel'")
    if found is None:
        raise PgreelError(f"database {connection.info.dbname} does not have pgreel; run: pgreel db upgrade")
    if found != __version__:
        raise PgreelError(
            f"this is pgreel {__version__}, but database {connection.info.dbname} has {found}; "
            "install the same version on both sides, then run: pgreel db upgrade"
        )
