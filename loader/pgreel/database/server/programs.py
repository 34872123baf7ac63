"""Running PostgreSQL's own client programs."""

import os
import shutil

from psycopg.conninfo import make_conninfo

from pgreel.database.connection import parse_dsn, session_settings
from pgreel.database.server.places import POSTGRES_MAJOR, Places, readable_by_all


def find(program: str) -> str:
    """The embedded server's copy, which is never too old for a supported server, or else the one on PATH."""
    places = Places.default()
    if found := shutil.which(program, path=places.runtime / "bin") or shutil.which(program):
        return found
    from pgreel.database.server.runtime import install_postgres

    with readable_by_all():
        install_postgres(places.runtime, POSTGRES_MAJOR, places.cache / "packages")
    return str(places.runtime / "bin" / program)


def command(program: str, dsn: str) -> tuple[list[str], dict[str, str]]:
    """The start of a command line that connects, and an environment that keeps the password off that line."""
    parts = parse_dsn(dsn)
    environment = dict(os.environ)
    if password := parts.pop("password", None):
        environment["PGPASSWORD"] = password
    for name, value in session_settings().items():
        escaped = value.replace("\\", "\\\\").replace(" ", "\\ ")
        parts["options"] = f"{parts.get('options', '')} -c {name}={escaped}"
    return [find(program), "--dbname", make_conninfo("", **parts)], environment
