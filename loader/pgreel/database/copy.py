"""Bulk writes by binary COPY."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pgvector.psycopg import bit, halfvec, vector
from psycopg import sql
from psycopg.types import TypeInfo

from pgreel.database.connection import Connection, scalar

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
    target = sql.Identifier(*(table.split(".") if "." in table else ("reel", table)))
    names = sql.SQL(", ").join(map(sql.Identifier, columns))

    def copy_into(destination: sql.Identifier) -> None:
        statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT binary)").format(destination, names)
        with connection.cursor().copy(statement) as copy:
            copy.set_types(list(columns.values()))
            for row in rows:
                copy.write_row(row)

    if not scalar(connection, "SELECT row_security_active(%s::text)", [target.as_string()]):
        copy_into(target)
        return
    # PostgreSQL refuses COPY into a table with row-level security.
    staged = sql.Identifier("pg_temp", "pgreel_staged")
    with connection.transaction():
        connection.execute(sql.SQL("CREATE TABLE {} AS SELECT {} FROM {} WITH NO DATA").format(staged, names, target))
        copy_into(staged)
        connection.execute(sql.SQL("INSERT INTO {0} ({1}) TABLE {2}; DROP TABLE {2}").format(target, names, staged))


def reserve_ids(connection: Connection, table: str, column: str, count: int) -> list[int]:
    """Rising values of an identity column, for rows that others will refer to."""
    query = "SELECT nextval((SELECT pg_get_serial_sequence(%s, %s)::regclass)) FROM generate_series(1, %s)"
    return [row[0] for row in connection.execute(query, [f"reel.{table}", column, count])]
