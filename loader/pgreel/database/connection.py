"""Connecting to the embedded server or to an existing one."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, TypeAlias

from pgreel.messages import say
from pgreel_extension import __version__
from pgreel_extension.errors import PgreelError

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


def connect(dsn: str | None) -> Connection:
    """An autocommit connection to a database that has this version of pgreel. Rows are named tuples."""
    import psycopg
    from psycopg.rows import namedtuple_row

    connection = psycopg.connect(
        resolve(dsn),
        autocommit=True,
        row_factory=namedtuple_row,
        fallback_application_name="pgreel",
        client_encoding="UTF8",
    )
    try:
        _check_version(connection)
        connection.add_notice_handler(lambda notice: say(notice.message_primary or ""))
        for name, value in _session_settings().items():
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


def scalar(connection: Connection, query: Any, parameters: Any = None) -> Any:
    """The first value of the first row, or None without a row."""
    row = connection.execute(query, parameters).fetchone()
    return None if row is None else row[0]


def client_environment(dsn: str) -> tuple[str, dict[str, str]]:
    """A conninfo for the command line of psql and its kin, and an environment that keeps the password off it."""
    from psycopg.conninfo import conninfo_to_dict, make_conninfo

    parts = {name: str(value) for name, value in conninfo_to_dict(dsn).items()}
    environment = dict(os.environ)
    if password := parts.pop("password", None):
        environment["PGPASSWORD"] = password
    for name, value in _session_settings().items():
        escaped = value.replace("\\", "\\\\").replace(" ", "\\ ")
        parts["options"] = f"{parts.get('options', '')} -c {name}={escaped}"
    return make_conninfo("", **parts), environment


def _session_settings() -> dict[str, str]:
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
