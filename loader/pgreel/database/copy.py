"""Bulk writes by binary COPY."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pgvector.psycopg import bit, halfvec, vector
from psycopg import sql
from psycopg.types import TypeInfo

from pgreel.database.connection import Connection

_PGVECTOR = {
    "vector": vector.register_vector_info,
    "bit": bit.register_bit_info,
    "halfvec": halfvec.register_halfvec_info,
}
_TYPES = """SELECT typname, t.oid, typarray FROM pg_catalog.pg_type t, pg_catalog.pg_extension e
            WHERE extname = 'vector' AND typname = ANY (%s) AND typnamespace IN (extnamespace,
              'pg_catalog'::regnamespace)"""


def use_pgvector(connection: Connection) -> None:
    """Teach a connection pgvector's types. The package's own `register_vector` looks only on the search path."""
    if connection.adapters.types.get("halfvec") is None:
        for name, oid, array_oid in connection.execute(_TYPES, [list(_PGVECTOR)]).fetchall():
            _PGVECTOR[name](connection, TypeInfo(name, oid, array_oid))


def copy_rows(connection: Connection, table: str, columns: Mapping[str, str], rows: Iterable[Sequence[Any]]) -> None:
    """Stream rows into a table, which is in schema `reel` unless its name says otherwise.

    `columns` maps each name to its type. The types vector, halfvec and bit take pgvector's `Vector`, `HalfVector` and
    `Bit`. `rows` may be lazy, but must not use the connection.
    """
    if not _PGVECTOR.keys().isdisjoint(columns.values()):
        use_pgvector(connection)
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
