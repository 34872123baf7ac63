"""Checking each part that pgreel needs in a server, and naming the fix."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import psycopg
from packaging.version import Version

from pgreel.common.messages import explain
from pgreel.database.connection import Connection, scalar
from pgreel.database.server.install import OLDEST_POSTGRES
from pgreel_extension import __version__
from pgreel_extension.runtime.digests import package_digest
from pgreel_extension.runtime.errors import PgreelError
from pgreel_migrations import state

INSTALL = "on the server's host, run: pgreel db install --pg-config PATH"
# PL/Python takes the first python3 on the server's PATH for its own, and in a virtual environment skips our .pth file.
IMPORT = f"{INSTALL}; if that is done, start the server without a virtual environment on its PATH"
UPGRADE = "as a superuser, run: pgreel db upgrade"

_ROLE = """SELECT role FROM unnest('{reel_loader,reel_analyst,reel_reader}'::text[]) role
           WHERE pg_has_role(to_regrole(role), 'USAGE')"""
_UNSECURED = "SELECT string_agg(relation::text, ', ' ORDER BY relation::text) FROM reel._row_security_changes()"


class Check(NamedTuple):
    part: str
    found: str
    ok: bool
    fix: str | None


def _check(part: str, found: str | None, ok: bool, fix: str) -> Check:
    return Check(part, found or "missing", ok, None if ok else fix)


def require(checks: Iterable[Check]) -> None:
    if failed := [check for check in checks if not check.ok]:
        raise PgreelError("\n".join(f"{check.part}: {check.found}; {check.fix}" for check in failed))


def require_superuser(connection: Connection, action: str) -> None:
    if connection.info.parameter_status("is_superuser") != "on":
        raise PgreelError(f"{action} needs a superuser, and {connection.info.user} is not one")


def installation(connection: Connection) -> Iterator[Check]:
    """What must be on the server's host before a database can be upgraded."""
    major, minor = divmod(connection.info.server_version, 10_000)
    yield _check("PostgreSQL", f"{major}.{minor}", major >= OLDEST_POSTGRES, f"use {OLDEST_POSTGRES} or newer")
    rows = {row.name: row for row in connection.execute("SELECT * FROM pg_available_extensions")}
    language, vector, ours = (rows.get(name) for name in ("plpython3u", "vector", "pgreel"))
    yield _check("PL/Python", language and "available", bool(language), "install PostgreSQL's plpython3u")
    version = vector and (vector.installed_version or vector.default_version)
    recent = bool(version) and Version(str(version)) >= Version("0.8")
    yield _check("pgvector", version, recent, "install pgvector 0.8 or newer; then ALTER EXTENSION vector UPDATE")
    version = ours and ours.default_version
    fix = f"install pgreel {version}" if version and state.is_newer(version) else f"with pgreel {__version__} {INSTALL}"
    yield _check("extension files", version, version == __version__, fix)


def database(connection: Connection) -> Iterator[Check]:
    version = state.extension_version(connection)
    fix = f"install pgreel {version}" if version and state.is_newer(version) else UPGRADE
    yield _check("extension", version, version == __version__, fix)
    if version != __version__:
        return
    role = scalar(connection, _ROLE)
    fix = f"as a superuser: GRANT reel_analyst (or reel_reader, or reel_loader) TO {connection.info.user}"
    yield _check("role", role, bool(role), fix)
    if not role:
        return
    for part, query, wanted, fix in (
        ("server's Python", "SELECT reel.version()", __version__, IMPORT),
        ("server's Python build", "SELECT reel._python_digest()", package_digest(), INSTALL),
        ("server's libraries", "SELECT coalesce(reel._import_problem(), 'complete')", "complete", INSTALL),
        ("tables", "SELECT version_num FROM reel.alembic_version", state.revisions()[-1], UPGRADE),
    ):
        try:
            found = scalar(connection, query)
        except psycopg.Error as error:
            found = explain(error)
        yield _check(part, found, found == wanted, fix)
    current = state.has_current_functions(connection) and state.has_current_views(connection)
    yield _check(
        "functions and views", "current" if current else "of another build", current, f"{INSTALL}; then {UPGRADE}"
    )
    if current and role == "reel_loader" and (unsecured := scalar(connection, _UNSECURED)):
        yield _check("row security", f"out of date on {unsecured}", False, "run: SELECT reel._spread_row_security()")
