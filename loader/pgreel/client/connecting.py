"""Ordinary psycopg connections and SQLAlchemy engines that take images and boxes, and pass on the server's warnings."""

from __future__ import annotations

import os
import sys
import warnings
from collections import namedtuple
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Self

import psycopg
from psycopg.errors import Diagnostic
from psycopg.rows import tuple_row

from pgreel.client import adapters
from pgreel.database.access import apply_settings, resolve
from pgreel.database.connection import Connection, open_connection
from pgreel.database.schema import check_version

if TYPE_CHECKING:
    from sqlalchemy import Engine

_LIBRARIES = ("pgreel.", "psycopg", "sqlalchemy", "pandas", "contextlib")
_held: ContextVar[list[str] | None] = ContextVar("held", default=None)

latest_dsn: str | None = None
"""Of the last call of `connect` or `engine`, for `show`."""


class ServerWarning(UserWarning):
    """A WARNING from PostgreSQL, such as that files failed to load and so an answer may be incomplete."""


def connect(dsn: str | None = None) -> Connection:
    """Connect to the database at `dsn`, else at $PGREEL_DSN, else to the embedded one, which is started if needed.

    The connection commits each statement, and gives rows as named tuples. A `pathlib.Path`, a PIL image or an RGB array
    is passed as an image, and a tuple of four numbers as a box. The server's warnings become `ServerWarning`.
    """
    global latest_dsn
    dsn = dsn or os.environ.get("PGREEL_DSN") or ""
    connection, latest_dsn = open_client(dsn), dsn
    return connection


def engine(dsn: str | None = None, **options: Any) -> Engine:
    """A SQLAlchemy engine, for `pandas.read_sql` too, whose connections take and warn as those of `connect` do.

    `options` go to `sqlalchemy.create_engine`.
    """
    from sqlalchemy import create_engine

    connect(dsn).close()  # A wrong DSN fails here, not at the first query.
    target = latest_dsn or ""

    def create() -> Connection:
        connection = open_client(target)
        connection.autocommit, connection.row_factory = False, tuple_row
        return connection

    return create_engine("postgresql+psycopg://", creator=create, **{"pool_pre_ping": True} | options)


def open_client(dsn: str) -> Connection:
    """An empty DSN stands for the embedded database."""
    connection = open_connection(resolve(dsn))
    try:
        check_version(connection)
        apply_settings(connection)
    except BaseException:
        connection.close()
        raise
    adapters.register(connection.adapters)
    connection.add_notice_handler(_on_notice)
    connection.cursor_factory, connection.row_factory = _with_warnings(connection.cursor_factory), _named_rows
    return connection


def _named_rows(cursor: Any) -> Callable[[Sequence[Any]], Any]:
    """Unlike psycopg's named tuples, these allow a join to repeat a column's name."""
    return _row_type(tuple(column.name for column in cursor.description or ()))._make


@lru_cache(256)
def _row_type(names: tuple[str, ...]) -> Any:
    return namedtuple("Row", names, rename=True)


def _with_warnings(cursor_class: type) -> Any:
    """Behind a pooler, the connection already has a cursor class of its own."""
    return type("Cursor", (_WarningCursor, cursor_class), {})


class _WarningCursor(psycopg.Cursor[Any]):
    def execute(self, *arguments: Any, **named: Any) -> Self:
        with _warning_afterwards():
            return super().execute(*arguments, **named)

    def executemany(self, *arguments: Any, **named: Any) -> None:
        with _warning_afterwards():
            super().executemany(*arguments, **named)


@contextmanager
def _warning_afterwards() -> Iterator[None]:
    """psycopg swallows what a notice handler raises, so a warning from there could not be made an error."""
    messages: list[str] = []
    token = _held.set(messages)
    try:
        yield
    finally:
        _held.reset(token)
    for message in dict.fromkeys(messages):
        _warn(message)


def _on_notice(notice: Diagnostic) -> None:
    if notice.severity_nonlocalized == "WARNING":
        message = "\n".join(filter(None, [notice.message_primary, notice.message_detail, notice.message_hint]))
        if (held := _held.get()) is None:
            _warn(message)
        else:
            held.append(message)


def _warn(message: str) -> None:
    """At the user's own line, and every time: a cell that is run again may have the same problem."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_LIBRARIES):
        frame = frame.f_back
    module = frame.f_globals.get("__name__", "")
    warnings.warn_explicit(message, ServerWarning, frame.f_code.co_filename, frame.f_lineno, module)
