"""Carrying views, pgreel's and the users', through an upgrade. The SQL files here define pgreel's, in name order.

A view pins the functions and columns that it uses. So before an upgrade each view is replaced by one that has the same
columns and uses nothing, and afterwards it gets its query back. It keeps its owner, privileges, triggers and
dependents.
"""

import re
from pathlib import Path
from typing import Any, NamedTuple

import psycopg
from psycopg import Connection
from psycopg.rows import class_row

from pgreel_extension import __version__
from pgreel_extension.runtime.errors import PgreelError

_DEFINITION = re.compile(r"^(CREATE OR REPLACE VIEW (\S+) .*?^COMMENT ON VIEW .*?';)$", re.MULTILINE | re.DOTALL)
_USING_PGREEL = """
    SELECT format('%s.%I', c.relnamespace::regnamespace, c.relname) AS name, pg_get_viewdef(c.oid) AS query,
           (SELECT string_agg(format('%I = %L', option_name, option_value), ', ')
             FROM pg_options_to_table(c.reloptions))
               AS options,
           (SELECT string_agg(format('NULL::%s %s AS %I', format_type(atttypid, atttypmod),
                                     'COLLATE ' || nullif(attcollation, 0)::regcollation, attname), ', '
                                       ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = c.oid) AS nulls,
           (SELECT string_agg(format('%I::%s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = c.oid) AS casts
    FROM pg_class c
    WHERE c.relkind = 'v' AND c.relpersistence <> 't' AND c.oid IN (
        SELECT r.ev_class FROM pg_rewrite r JOIN pg_depend d ON (d.classid, d.objid) = (r.tableoid, r.oid)
        WHERE (pg_identify_object(d.refclassid, d.refobjid, 0)).schema IN ('reel', 'reel_features'))
    ORDER BY c.oid"""


class View(NamedTuple):
    """A view as it was before the upgrade. Each field is SQL."""

    name: str
    query: str
    options: str | None
    nulls: str | None
    """A NULL of the right type for each column."""
    casts: str | None
    """Each column, cast to its type."""


def definitions() -> dict[str, str]:
    """The statements that create each of pgreel's views, by its name."""
    text = "\n".join(file.read_text(encoding="utf-8") for file in sorted(Path(__file__).parent.glob("*.sql")))
    return {name: statements for statements, name in _DEFINITION.findall(text)}


def find(database: Connection[Any]) -> list[View]:
    """The views that use a table, view, function or type of pgreel."""
    return database.cursor(row_factory=class_row(View)).execute(_USING_PGREEL).fetchall()


def detach(database: Connection[Any], views: list[View]) -> None:
    for view in views:
        database.execute(f"CREATE OR REPLACE VIEW {view.name} AS SELECT {view.nulls or ''}".encode())


def renew(database: Connection[Any], views: list[View]) -> None:
    """Create today's views, and give all the others their queries back."""
    ours = definitions()
    for name, statements in ours.items():
        try:
            with database.transaction():
                database.execute(statements.encode())
        except psycopg.errors.InvalidTableDefinition:  # A column was changed or removed.
            database.execute(f"DROP VIEW {name}; {statements}".encode())
    for view in views:
        if not database.execute("SELECT WHERE to_regclass(%s) IS NOT NULL", [view.name]).rowcount:
            continue  # A migration has removed it.
        if view.name not in ours:
            _restore(database, view)
        if view.options:
            database.execute(f"ALTER VIEW {view.name} SET ({view.options})".encode())


def _restore(database: Connection[Any], view: View) -> None:
    try:
        try:
            with database.transaction():
                database.execute(f"CREATE OR REPLACE VIEW {view.name} AS {view.query}".encode())
        except psycopg.errors.InvalidTableDefinition:  # A column that it uses has a new type. The view keeps the old.
            query = f"SELECT {view.casts} FROM ({view.query.rstrip().rstrip(';')}) original"
            database.execute(f"CREATE OR REPLACE VIEW {view.name} AS {query}".encode())
    except psycopg.ProgrammingError as error:
        raise PgreelError(
            f"the upgrade to {__version__} changed nothing, because the view {view.name} would no longer work: "
            f"{error.diag.message_primary}.\nDrop that view, upgrade, and create it again."
        ) from None
