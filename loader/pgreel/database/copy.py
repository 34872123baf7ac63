"""Bulk writes by binary COPY."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from psycopg import sql

from pgreel.database.connection import Connection


def copy_rows(connection: Connection, table: str, columns: Mapping[str, str], rows: Iterable[Sequence[Any]]) -> None:
    """Stream rows into a table, which is in schema `reel` unless its name says otherwise.

    `columns` maps each name to the type whose binary form is sent. For a type that psycopg does not know, such as
    pgvector's, name `bytea` and give the bytes of that form. `rows` may be lazy, but must not use the connection.
    """
    name = table.split(".") if "." in table else ("reel", table)
    statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT binary)").format(
        sql.Identifier(*name),
        sql.SQL(", ").join(map(sql.Identifier, columns)),
    )
    with connection.cursor().copy(statement) as copy:
        copy.set_types(list(columns.values()))
        for row in rows:
            copy.write_row(row)


def reserve_ids(connection: Connection, table: str, column: str, count: int) -> list[int]:
    """Rising values of an identity column, for rows that others will refer to."""
    query = "SELECT nextval((SELECT pg_get_serial_sequence(%s, %s)::regclass)) FROM generate_series(1, %s)"
    return [row[0] for row in connection.execute(query, [f"reel.{table}", column, count])]
