"""The metadata, and the kinds of column that several tables share."""

from typing import Any

from sqlalchemy import DDL, BigInteger, Column, ForeignKey, Identity, MetaData, Table, event
from sqlalchemy.types import UserDefinedType

metadata = MetaData(
    schema="reel",
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
        "ck": "%(table_name)s_%(constraint_name)s_check",
    },
)

ANALYSTS_WRITE = {"writer": "reel_analyst"}
"""The `info` of a table that analysts may change. Every other table is the loader's, unless it is OWNER_WRITES."""

OWNER_WRITES = {"writer": None}
"""The `info` of a table that only SECURITY DEFINER functions may change."""


class Named(UserDefinedType[Any]):
    """One of pgreel's own types, by its SQL name."""

    cache_ok = True

    def __init__(self, name: str) -> None:
        self.name = name

    def get_col_spec(self, **_: Any) -> str:
        return self.name


def identity(name: str) -> Column[int]:
    return Column(name, BigInteger, Identity(), primary_key=True)


def part_of(target: str, name: str | None = None, **options: Any) -> Column[int]:
    """A reference to `table.column` from a computed row, which goes when its target goes."""
    return _reference(target, name, "CASCADE", options)


def entered_for(target: str, name: str | None = None, **options: Any) -> Column[int]:
    """A reference from a row that a person entered. It keeps its target until they agree to lose it."""
    return _reference(target, name, None, options)


def set_storage(table: Table, column: str, storage: str) -> None:
    """Give a column PostgreSQL's storage mode PLAIN or EXTERNAL, for which SQLAlchemy has no option."""
    event.listen(table, "after_create", DDL(f"ALTER TABLE {table.fullname} ALTER {column} SET STORAGE {storage}"))


def _reference(target: str, name: str | None, on_delete: str | None, options: dict[str, Any]) -> Column[int]:
    key = ForeignKey(target, ondelete=on_delete)
    return Column(name or target.partition(".")[2], BigInteger, key, **{"nullable": False, **options})
